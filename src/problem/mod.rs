//! Bad input as data. Problems are collected here, and worded for a terminal or a report at the edge.

mod code;
mod findings;
mod levels;
pub mod slips;

use std::collections::HashMap;
use std::fmt;
use std::io;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

pub use code::Code;
pub use findings::Findings;
pub use levels::{ANNOTATION as LEVELS_ANNOTATION, Levels};

use crate::text::{Choices, LONGEST_NAME, listing, nearest, reason, shorten};
use crate::value::{FieldPath, Step};

const MOST_CHOICES_LISTED: usize = 12;
/// In characters. Only a message that quotes a huge key or value is longer.
const LONGEST_MESSAGE: usize = 4000;

/// Behind a pointer, so that a `Result` that may hold one stays small. Clones share it until one is changed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem(Arc<Details>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Details {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
    /// The kind whose CRD is missing, so that a report can name all such kinds in one note.
    pub kind_without_crd: Option<KindName>,
    /// The field, within `object` if there is one, else within the document at `location`.
    pub path: FieldPath,
    /// Whether the fault is in the field's key rather than its value.
    pub on_key: bool,
    /// The child or plain object at fault.
    pub object: Option<String>,
    pub location: Option<Location>,
    pub related: Vec<Related>,
    /// A traceback, or the tail of a program's stderr.
    pub notes: Vec<String>,
    pub environments: Vec<String>,
    /// Whether it says only that beget could not look, as when a program is missing or a hook is down.
    pub is_circumstantial: bool,
    /// Whether it is about what a controller makes, and beget only previews.
    pub is_in_preview: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct KindName {
    /// Without the group, unless that would pass for one of Kubernetes' own kinds.
    pub short: String,
    /// `Kind.group`.
    pub full: String,
}

/// Another place that matters to a problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Related {
    pub label: String,
    pub location: Location,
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
    /// A problem at its code's default level.
    pub fn new(code: Code, message: impl Into<String>) -> Problem {
        Problem::with_severity(code.default_level(), code, message)
    }

    pub fn with_severity(severity: Severity, code: Code, message: impl Into<String>) -> Problem {
        Problem(Arc::new(Details {
            severity,
            code,
            message: message.into(),
            hint: None,
            kind_without_crd: None,
            path: FieldPath::default(),
            on_key: false,
            object: None,
            location: None,
            related: Vec::new(),
            notes: Vec::new(),
            environments: Vec::new(),
            is_circumstantial: false,
            is_in_preview: false,
        }))
    }

    /// For a code whose default is another level.
    pub fn warning(code: Code, message: impl Into<String>) -> Problem {
        Problem::with_severity(Severity::Warning, code, message)
    }

    /// For a code whose default is another level.
    pub fn note(code: Code, message: impl Into<String>) -> Problem {
        Problem::with_severity(Severity::Note, code, message)
    }

    /// A file that cannot be read or written.
    pub fn io(doing: &str, file: &str, error: &io::Error) -> Problem {
        if let Some(known) = error.get_ref().and_then(|inner| inner.downcast_ref()) {
            return Problem::clone(known);
        }
        // A limit of the system's has this kind too, but it comes with a number.
        let is_over_our_limit =
            error.kind() == io::ErrorKind::FileTooLarge && error.raw_os_error().is_none();
        let code = if is_over_our_limit {
            Code::Limit
        } else {
            Code::Io
        };
        Problem::new(code, format!("cannot {doing} `{file}`: {}", reason(error)))
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Problem {
        self.hint = Some(hint.into());
        self
    }

    pub fn circumstantial(mut self) -> Problem {
        self.is_circumstantial = true;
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
        self.expect_one_of(&candidates).suggest(word, candidates)
    }

    /// The same, in a time that hardly depends on how many there are.
    pub fn choose_among(self, word: &str, choices: &Choices) -> Problem {
        self.expect_one_of(choices.sorted())
            .suggest(word, choices.nearest(word))
    }

    fn expect_one_of(self, candidates: &[&str]) -> Problem {
        if candidates.is_empty() {
            return self;
        }
        let quoted = candidates
            .iter()
            .map(|candidate| format!("`{}`", shorten(candidate, LONGEST_NAME)));
        let listed = listing(quoted, MOST_CHOICES_LISTED);
        self.hint(format!("expected one of {listed}"))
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
        self.related.push(Related {
            label: label.into(),
            location,
        });
        self
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Problem {
        self.notes.push(note.into());
        self
    }

    /// The object, the field, the message and the hint, where there is no room for more.
    pub fn in_one_line(&self) -> String {
        let mut line = String::new();
        if let Some(object) = &self.object {
            line += &format!("{object}: ");
        }
        if !self.path.is_empty() {
            line += &format!("{}: ", self.path);
        }
        line += &self.message;
        if let Some(hint) = &self.hint {
            line += &format!(" ({hint})");
        }
        line.replace('\n', " ")
    }

    fn name_slip(&mut self) {
        let Some(cause) = slips::cause(self) else {
            return;
        };
        match &self.hint {
            None => self.hint = Some(cause),
            // A problem may be tidied twice.
            Some(hint) if *hint == cause || self.notes.contains(&cause) => {}
            Some(_) => self.notes.push(cause),
        }
    }

    /// The middle goes, as a message's own words are at its ends.
    fn cut_message(&mut self) {
        let length = self.message.chars().count();
        if length <= LONGEST_MESSAGE {
            return;
        }
        let kept = LONGEST_MESSAGE / 10;
        let end: String = self.message.chars().skip(length - kept).collect();
        self.message = shorten(&self.message, kept) + &end;
    }

    /// Cuts what quotes a huge key or value, so that many such problems can be kept. It must have its place already.
    /// It leaves far more than is shown, as Secrets have yet to be hidden.
    pub fn cut_huge_parts(&mut self) {
        // A Secret that logic has printed is known by its `kind`, which may be anywhere in the text.
        if !self.may_quote_logic() {
            cut_middle(&mut self.message);
        }
        if let Some(object) = &mut self.object {
            cut_middle(object);
        }
        for step in &mut self.path.0 {
            if let Step::Key(key) = step
                && key.len() > LONGEST_MESSAGE
            {
                *key = shorten(key, LONGEST_MESSAGE).into();
            }
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let mut bytes = size_of::<Details>() + self.message.len();
        for text in self.hint.iter().chain(&self.object).chain(&self.notes) {
            bytes += text.len();
        }
        for step in &self.path.0 {
            bytes += size_of::<Step>();
            if let Step::Key(text) | Step::Item(text) = step {
                bytes += text.len();
            }
        }
        let related = self.related.iter().map(|one| &one.location);
        for location in self.location.iter().chain(related) {
            bytes += location.file.len() + location.text.as_ref().map_or(0, String::len);
        }
        bytes
    }

    /// Whether a kind's logic may have said this, or caused it.
    pub fn is_from_logic(&self) -> bool {
        matches!(self.code, Code::Logic | Code::Limit)
    }

    /// Whether its words may be those of a kind's logic.
    pub fn may_quote_logic(&self) -> bool {
        self.is_from_logic() || matches!(self.code, Code::Print | Code::LogicWarning)
    }

    /// Such a note gets no place, so that those on all objects of one kind come out as one.
    pub fn is_note_on_a_kind(&self) -> bool {
        let is_about_kind = match self.code {
            Code::NoSchema => true,
            Code::NotChecked => self.path == FieldPath::from("kind"),
            _ => false,
        };
        is_about_kind && self.severity == Severity::Note
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Leaves `LONGEST_MESSAGE` bytes at each end.
fn cut_middle(text: &mut String) {
    if text.len() <= 4 * LONGEST_MESSAGE {
        return;
    }
    let start = &text[..text.floor_char_boundary(LONGEST_MESSAGE)];
    let end = &text[text.floor_char_boundary(text.len() - LONGEST_MESSAGE)..];
    *text = format!("{start}…{end}");
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

/// A tree that knows just what is wrong puts a problem in its `io::Error`, and `Problem::io` takes it out again.
impl std::error::Error for Problem {}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.in_one_line())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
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
        Arc::make_mut(&mut self.0)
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

/// Makes problems ready to be shown: sorted by severity and then place, with one for the same one met in several
/// environments. It may cut a message, so Secrets must have been hidden.
pub fn tidy(mut problems: Vec<Problem>) -> Vec<Problem> {
    let mut environments = Vec::with_capacity(problems.len());
    for problem in &mut problems {
        environments.push(std::mem::take(&mut problem.environments));
    }
    let positions = positions_without_repeats(&problems);
    let mut kept: Vec<Problem> = Vec::new();
    for ((problem, position), environments) in problems.into_iter().zip(positions).zip(environments)
    {
        if position == kept.len() {
            kept.push(problem);
        }
        let known = &mut kept[position].environments;
        for environment in environments {
            if !known.contains(&environment) {
                known.push(environment);
            }
        }
    }
    for problem in &mut kept {
        problem.name_slip();
        problem.cut_message();
    }
    kept.sort_by(|a, b| (a.severity, &a.location).cmp(&(b.severity, &b.location)));
    kept
}

/// The same for the problems of so many environments. One that all of them have does not list them.
pub fn tidy_across(problems: Vec<Problem>, environments: usize) -> Vec<Problem> {
    let mut problems = tidy(problems);
    for problem in &mut problems {
        if problem.environments.len() == environments {
            problem.environments.clear();
        }
    }
    problems
}

/// Where each problem would be in a list that has only the first of those that are equal.
fn positions_without_repeats(problems: &[Problem]) -> Vec<usize> {
    let mut known: HashMap<&Problem, usize> = HashMap::new();
    let mut positions = Vec::with_capacity(problems.len());
    for problem in problems {
        let next = known.len();
        positions.push(*known.entry(problem).or_insert(next));
    }
    positions
}
