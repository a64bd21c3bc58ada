//! The path to a field, printed as `spec.ports[0].name` or `spec.hard["requests.cpu"]`.

use std::fmt;

use super::{Str, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPath(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Key(Str),
    Index(usize),
    /// A list item by its keys, such as `name=web`.
    Item(Str),
}

impl FieldPath {
    pub fn key(mut self, key: &str) -> FieldPath {
        self.0.push(Step::Key(key.into()));
        self
    }

    pub fn index(mut self, index: usize) -> FieldPath {
        self.0.push(Step::Index(index));
        self
    }

    pub fn join(mut self, rest: &FieldPath) -> FieldPath {
        self.0.extend_from_slice(&rest.0);
        self
    }

    /// This path as seen from one level up.
    pub fn below(mut self, step: Step) -> FieldPath {
        self.0.insert(0, step);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, key: &str) -> bool {
        matches!(self.0.first(), Some(Step::Key(first)) if first == key)
    }

    pub fn follow_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Index(index) => value.items_mut().get_mut(*index),
            Step::Item(_) => None,
        })
    }

    pub fn follow<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| match step {
            Step::Key(key) => value.get(key),
            Step::Index(index) => value.items().get(*index),
            Step::Item(_) => None,
        })
    }
}

/// Reads `spec.steps[2].needs`. For paths written in code, whose keys hold no dot.
impl From<&str> for FieldPath {
    fn from(text: &str) -> FieldPath {
        let step = |part: &str| match part.strip_suffix(']').and_then(|index| index.parse().ok()) {
            Some(index) => Step::Index(index),
            None => Step::Key(part.into()),
        };
        FieldPath(
            text.split(['.', '['])
                .filter(|part| !part.is_empty())
                .map(step)
                .collect(),
        )
    }
}

impl From<String> for FieldPath {
    fn from(text: String) -> FieldPath {
        text.as_str().into()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bare = |key: &str| {
            !key.is_empty()
                && key
                    .bytes()
                    .all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
        };
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if bare(key) => {
                    write!(f, "{}{key}", if position == 0 { "" } else { "." })?
                }
                Step::Key(key) => write!(f, "[{}]", Value::from(key.as_str()))?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Item(keys) => write!(f, "[{keys}]")?,
            }
        }
        Ok(())
    }
}
