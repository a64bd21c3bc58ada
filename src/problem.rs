//! Bad input as data. Problems are collected here, and worded for a terminal or a report at the edge.

use std::ops::{Deref, DerefMut};

use crate::value::FieldPath;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Details {
    pub severity: Severity,
    /// Stable, and listed in `docs/problems.md`.
    pub code: &'static str,
    pub message: String,
    pub hint: Option<String>,
    /// The field, within `object` if there is one, else within the document at `location`.
    pub path: FieldPath,
    /// Whether the fault is in the field's key rather than its value.
    pub on_key: bool,
    /// The child or plain object at fault.
    pub object: Option<String>,
    pub location: Option<Location>,
    /// Other places that matter, each with a label.
    pub related: Vec<(String, Location)>,
    /// A traceback, or the tail of a program's stderr.
    pub notes: Vec<String>,
    pub environments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    pub file: String,
    /// From 1. It is 0 when the whole file is meant.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub width: usize,
    /// The source line, unless it may hold a Secret's value.
    pub text: Option<String>,
}

impl Problem {
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Problem {
        Problem(Box::new(Details {
            severity,
            code,
            message: message.into(),
            hint: None,
            path: FieldPath::default(),
            on_key: false,
            object: None,
            location: None,
            related: Vec::new(),
            notes: Vec::new(),
            environments: Vec::new(),
        }))
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Error, code, message)
    }

    pub fn warning(code: &'static str, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Warning, code, message)
    }

    pub fn note(code: &'static str, message: impl Into<String>) -> Problem {
        Problem::new(Severity::Note, code, message)
    }

    /// A file that cannot be read or written.
    pub fn io(doing: &str, file: &str, error: &std::io::Error) -> Problem {
        let code =
            if error.kind() == std::io::ErrorKind::FileTooLarge && error.raw_os_error().is_none() {
                "limit"
            } else {
                "io"
            };
        Problem::error(code, format!("cannot {doing} `{file}`: {}", reason(error)))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Problem {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate that `word` is probably a typo of, if there is one.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Problem {
        match nearest(word, candidates) {
            Some(meant) => self.hint(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Hints at the nearest candidate, or else lists them.
    pub fn choose_from<'a>(
        self,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Problem {
        let candidates: Vec<&str> = candidates.into_iter().collect();
        if candidates.is_empty() {
            return self;
        }
        let listed = listing(
            candidates.iter().map(|candidate| format!("`{candidate}`")),
            12,
        );
        self.hint(format!("expected one of {listed}"))
            .suggest(word, candidates)
    }

    pub fn field(mut self, path: impl Into<FieldPath>) -> Problem {
        self.path = path.into();
        self
    }

    pub fn key(mut self, path: impl Into<FieldPath>) -> Problem {
        self.on_key = true;
        self.field(path)
    }

    pub fn at(mut self, location: Location) -> Problem {
        self.location = Some(location);
        self
    }

    pub fn in_file(self, file: &str) -> Problem {
        self.at(Location {
            file: file.into(),
            ..Location::default()
        })
    }

    pub fn also(mut self, label: impl Into<String>, location: Location) -> Problem {
        self.related.push((label.into(), location));
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Problem {
        self.notes.push(note.into());
        self
    }

    /// The object, the field, the message and the hint, where there is no room for more.
    pub fn in_one_line(&self) -> String {
        let field = (!self.path.is_empty()).then(|| self.path.to_string());
        let line = self
            .object
            .iter()
            .chain(&field)
            .chain([&self.message])
            .cloned()
            .collect::<Vec<_>>()
            .join(": ");
        self.hint
            .as_ref()
            .map_or(line.clone(), |hint| format!("{line} ({hint})"))
            .replace('\n', " ")
    }

    /// Whether a kind's logic may have said this, or caused it.
    pub fn is_from_logic(&self) -> bool {
        matches!(self.code, "logic" | "limit")
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.line == 0 {
            f.write_str(&self.file)
        } else {
            write!(f, "{}:{}:{}", self.file, self.line, self.column)
        }
    }
}

impl Deref for Problem {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Problem {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

/// Lets `?` pass one problem up to a caller that collects several.
impl From<Problem> for Vec<Problem> {
    fn from(problem: Problem) -> Vec<Problem> {
        vec![problem]
    }
}

pub fn has_errors(problems: &[Problem]) -> bool {
    problems.iter().any(Problem::is_error)
}

/// Sorts by place, and makes one problem of the same one met in several environments.
pub fn tidy(problems: Vec<Problem>) -> Vec<Problem> {
    let mut seen = std::collections::HashMap::new();
    let mut kept: Vec<Problem> = Vec::new();
    for mut problem in problems {
        let environments = std::mem::take(&mut problem.environments);
        let index = *seen.entry(problem.clone()).or_insert(kept.len());
        if index == kept.len() {
            kept.push(problem);
        }
        for environment in environments {
            if !kept[index].environments.contains(&environment) {
                kept[index].environments.push(environment);
            }
        }
    }
    kept.sort_by(|a, b| (a.severity, &a.location).cmp(&(b.severity, &b.location)));
    kept
}

/// Whether two words are within two edits, whatever their case.
pub fn is_near(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 2
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 2
}

pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > 253 {
        return None;
    }
    let (word, allowed) = (word.to_lowercase(), (word.len() / 3).clamp(1, 3));
    let scored = candidates
        .into_iter()
        .map(|other| (strsim::osa_distance(&word, &other.to_lowercase()), other));
    scored
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, other)| other)
}

/// `a, b, c and 5 more`.
pub fn listing(names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let most = if names.len() == most + 1 {
        most + 1
    } else {
        most
    };
    let more = names.len().saturating_sub(most);
    let shown = names.take(most).collect::<Vec<_>>().join(", ");
    if more == 0 {
        shown
    } else {
        format!("{shown} and {} more", thousands(more))
    }
}

/// `1 object`, `3,000 Ingresses`.
pub fn count(number: usize, noun: &str) -> String {
    format!(
        "{} {}",
        thousands(number),
        if number == 1 {
            noun.into()
        } else {
            plural(noun)
        }
    )
}

pub fn plural(noun: &str) -> String {
    match noun.strip_suffix('y') {
        _ if noun == "Endpoints" => noun.into(),
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => format!("{stem}ies"),
        _ if noun.ends_with(['s', 'x']) || noun.ends_with("ch") || noun.ends_with("sh") => {
            format!("{noun}es")
        }
        _ => format!("{noun}s"),
    }
}

pub fn thousands(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}

/// Cuts a text to `most` characters, with an ellipsis.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An I/O error without its number.
pub fn reason(error: &std::io::Error) -> String {
    error
        .to_string()
        .split(" (os error")
        .next()
        .unwrap_or_default()
        .into()
}

/// Takes `user:password@` out of every URL in a text.
pub fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| {
        let authority = part.split(['/', ' ', '\n']).next().unwrap_or_default();
        format!(
            "{all}://{}",
            &part[authority.rfind('@').map_or(0, |at| at + 1)..]
        )
    })
}
