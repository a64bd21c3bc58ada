//! The path to a field, printed as `spec.ports[0].name` or `spec.hard["requests.cpu"]`.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Str, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct FieldPath(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Step {
    Key(Str),
    Index(usize),
    /// A list item by its keys, such as `name=web`.
    Item(Str),
}

/// The keys and indexes in a JSON Pointer or a `$ref`, without the escapes of RFC 6901.
pub fn pointer_steps(pointer: &str) -> impl Iterator<Item = String> {
    let steps = pointer.split('/').skip(1);
    steps.map(|step| step.replace("~1", "/").replace("~0", "~"))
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
        let parts = text.split(['.', '[']).filter(|part| !part.is_empty());
        FieldPath(parts.map(parse_step).collect())
    }
}

/// `2]` is an index, and anything else a key.
fn parse_step(part: &str) -> Step {
    match part.strip_suffix(']').and_then(|index| index.parse().ok()) {
        Some(index) => Step::Index(index),
        None => Step::Key(part.into()),
    }
}

impl From<String> for FieldPath {
    fn from(text: String) -> FieldPath {
        text.as_str().into()
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match step {
                Step::Key(key) if needs_quotes(key) => {
                    write!(f, "[{}]", Value::from(key.as_str()))?
                }
                Step::Key(key) if position == 0 => write!(f, "{key}")?,
                Step::Key(key) => write!(f, ".{key}")?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Item(keys) => write!(f, "[{keys}]")?,
            }
        }
        Ok(())
    }
}

fn needs_quotes(key: &str) -> bool {
    let is_word_byte = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    key.is_empty() || !key.bytes().all(is_word_byte)
}
