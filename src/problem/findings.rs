//! Collects the problems in one object. A check names the value at fault, and its path is worked out at the end.

use super::{Code, Levels, Problem};
use crate::text::shorten;
use crate::value::{FieldPath, Value};

const MOST_PER_OBJECT: usize = 100;
const LONGEST_QUOTE: usize = 80;

#[derive(Default)]
pub struct Findings<'a> {
    found: Vec<Finding<'a>>,
    secret: bool,
    is_fork: bool,
    /// Of the release of Kubernetes whose rules apply.
    minor: Option<u32>,
    /// They decide only what counts as an error so far. The problems keep their own levels.
    levels: Levels,
    /// How many of those found are errors at these levels.
    error_count: usize,
    /// How many values have been checked in forks, which is how a schema's alternatives are tried.
    pub attempts: usize,
}

pub struct Finding<'a> {
    pub at: &'a Value,
    /// Its path is relative to `at`.
    pub problem: Problem,
}

impl<'a> Findings<'a> {
    /// For a Secret, whose values are never quoted.
    pub fn for_secret() -> Findings<'a> {
        Findings {
            secret: true,
            ..Findings::default()
        }
    }

    pub fn with_levels(self, levels: &Levels) -> Findings<'a> {
        Findings {
            levels: levels.clone(),
            ..self
        }
    }

    /// `minor` is such as 34.
    pub fn in_release(self, minor: u32) -> Findings<'a> {
        Findings {
            minor: Some(minor),
            ..self
        }
    }

    pub fn minor(&self) -> Option<u32> {
        self.minor
    }

    /// An empty collection for the same object. It has no levels, as it is for asking whether a value fits a schema.
    pub fn fork(&self) -> Findings<'a> {
        Findings {
            secret: self.secret,
            is_fork: true,
            minor: self.minor,
            attempts: self.attempts,
            ..Findings::default()
        }
    }

    pub fn is_fork(&self) -> bool {
        self.is_fork
    }

    pub fn add(&mut self, at: &'a Value, problem: Problem) {
        // What is turned down must not crowd out an error.
        let is_error = self.levels.is_error(&problem);
        let alike = if is_error {
            self.error_count
        } else {
            self.found.len() - self.error_count
        };
        if alike < MOST_PER_OBJECT {
            if is_error {
                self.error_count += 1;
            }
            self.found.push(Finding { at, problem });
        }
    }

    /// Whether a further problem with this code would be dropped, so that it need not be worded.
    pub fn is_full(&self, code: Code) -> bool {
        if self.found.len() < MOST_PER_OBJECT {
            return false;
        }
        if self.levels.is_error(&Problem::new(code, "")) {
            self.error_count >= MOST_PER_OBJECT
        } else {
            self.found.len() - self.error_count >= MOST_PER_OBJECT
        }
    }

    /// Says what is wrong with a value: `"Always " must be…`.
    pub fn invalid(&mut self, code: Code, value: &'a Value, complaint: impl AsRef<str>) {
        let message = format!("{} {}", self.quote(value), complaint.as_ref());
        self.add(value, Problem::new(code, message));
    }

    /// Says what is wrong with the field `key` of `holder`, which need not be there.
    pub fn field(&mut self, code: Code, holder: &'a Value, key: &str, complaint: impl AsRef<str>) {
        let problem = Problem::new(code, format!("`{key}` {}", complaint.as_ref()));
        self.add(holder, problem.key(FieldPath::default().key(key)));
    }

    pub fn quote(&self, value: &Value) -> String {
        match value {
            Value::List(_) => "this list".into(),
            Value::Map(_) => "this mapping".into(),
            _ if self.secret => "this value".into(),
            Value::Str(text) if text.is_empty() => "an empty string".into(),
            Value::Str(text) => format!("`{}`", shorten(text, LONGEST_QUOTE)),
            _ => format!("`{value}`"),
        }
    }

    pub fn absorb(&mut self, other: Findings<'a>) {
        for finding in other.found {
            self.add(finding.at, finding.problem);
        }
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding<'a>> {
        self.found
            .iter()
            .filter(|finding| self.levels.is_error(&finding.problem))
    }

    /// Whether a problem would count as an error, at the levels that are asked for.
    pub fn is_error(&self, problem: &Problem) -> bool {
        self.levels.is_error(problem)
    }

    pub fn is_clean(&self) -> bool {
        self.error_count == 0
    }

    /// The problems, with paths from `root`.
    pub fn finish(self, root: &Value) -> Vec<Problem> {
        let mut problems = Vec::with_capacity(self.found.len());
        for Finding { at, mut problem } in self.found {
            problem.path = root.path_of(at).unwrap_or_default().join(&problem.path);
            problems.push(problem);
        }
        problems
    }
}
