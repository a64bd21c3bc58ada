//! Where a setting stands in beget.yaml, so that a problem can point at it.

use std::sync::Arc;

use crate::problem::{Code, Location, Problem};
use crate::value::{FieldPath, Step, Value};
use crate::yaml::{Document, Source};

/// A setting, and where it is written.
#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

/// Where a setting stands in beget.yaml: in the environment if it is set there, else where it is inherited from.
#[derive(Clone)]
pub struct Place {
    document: Arc<Document>,
    /// Where it may be written. Of two that are, the first counts.
    candidates: Vec<FieldPath>,
}

impl Place {
    pub(super) fn top(document: Document) -> Place {
        Place {
            document: Arc::new(document),
            candidates: vec![FieldPath::default()],
        }
    }

    /// The whole of beget.yaml.
    pub(super) fn document(&self) -> &Document {
        &self.document
    }

    /// This place, or `fallback` for a setting that is not written here.
    pub(super) fn or(&self, fallback: &Place) -> Place {
        let mut place = self.clone();
        place.candidates.extend_from_slice(&fallback.candidates);
        place
    }

    pub fn below(&self, path: impl Into<FieldPath>) -> Place {
        let path = path.into();
        let candidates = self
            .candidates
            .iter()
            .map(|start| start.clone().join(&path));
        Place {
            document: self.document.clone(),
            candidates: candidates.collect(),
        }
    }

    /// Unlike [`Place::below`], it takes a key that may hold dots.
    pub(super) fn below_key(&self, key: &str) -> Place {
        self.below(FieldPath::default().key(key))
    }

    pub(super) fn item(&self, index: usize) -> Place {
        self.below(FieldPath::default().index(index))
    }

    /// The field that is written, or the nearest one above it.
    pub fn location(&self) -> Location {
        self.document.source.find_value(&self.nearest())
    }

    /// For an object that this setting stands for. Any problem with it points here.
    pub fn source(&self) -> Source {
        self.document.source.within(&self.nearest())
    }

    fn nearest(&self) -> FieldPath {
        let candidates = self.candidates.iter();
        let nearest = candidates.min_by_key(|path| unwritten_steps(path, &self.document.value));
        nearest.cloned().unwrap_or_default()
    }

    /// Whether the setting is there, if only as null.
    pub(super) fn is_written(&self) -> bool {
        let mut candidates = self.candidates.iter();
        candidates.any(|path| path.follow(&self.document.value).is_some())
    }

    pub fn is_at_top_level(&self) -> bool {
        let mut candidates = self.candidates.iter();
        !candidates.any(|path| path.starts_with("environments"))
    }

    /// The environment in which it is written, for a setting that is not merged.
    pub fn environment(&self) -> Option<String> {
        let path = self.nearest();
        match path.0.get(1) {
            Some(Step::Key(name)) if path.starts_with("environments") => Some(name.to_string()),
            _ => None,
        }
    }

    /// Points a problem here, unless it has a location.
    pub fn blame(&self, problem: Problem) -> Problem {
        if problem.location.is_some() {
            problem
        } else {
            problem.at(self.location())
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        self.blame(Problem::new(Code::Config, message))
    }
}

/// How many steps at the end of a path lead to nothing.
fn unwritten_steps(path: &FieldPath, root: &Value) -> usize {
    let mut written = path.clone();
    while written.follow(root).is_none() {
        written.0.pop();
    }
    path.0.len() - written.0.len()
}
