//! The fields of a Go type, as far as they matter to what Flux builds.

use crate::value::{FieldPath, Step, Value};

pub enum Shape {
    Text,
    Flag,
    /// Its content is not looked at.
    Any,
    List(&'static Shape),
    TextsByKey,
    Fields(&'static [(&'static str, Shape)]),
}

pub const TEXTS: Shape = Shape::List(&Shape::Text);

pub const SELECTOR: Shape = Shape::Fields(&[
    ("group", Shape::Text),
    ("version", Shape::Text),
    ("kind", Shape::Text),
    ("name", Shape::Text),
    ("namespace", Shape::Text),
    ("labelSelector", Shape::Text),
    ("annotationSelector", Shape::Text),
]);

/// A field that does not fit.
pub struct Misfit {
    pub path: FieldPath,
    pub fault: Fault,
}

pub enum Fault {
    /// With the fields that are known there.
    Unknown(Vec<&'static str>),
    NotText,
    /// With the name of the type that is wanted.
    OtherType(&'static str),
}

impl Shape {
    /// A null fits everywhere.
    pub fn misfits(&self, value: &Value) -> Vec<Misfit> {
        let mut found = Vec::new();
        self.compare(value, FieldPath::default(), &mut found);
        found
    }

    fn compare(&self, value: &Value, path: FieldPath, found: &mut Vec<Misfit>) {
        let fault = match (self, value) {
            (Shape::Any, _)
            | (_, Value::Null)
            | (Shape::Text, Value::Str(_))
            | (Shape::Flag, Value::Bool(_)) => return,
            (Shape::List(item_shape), Value::List(items)) => {
                for (index, item) in items.iter().enumerate() {
                    item_shape.compare(item, path.clone().index(index), found);
                }
                return;
            }
            (Shape::TextsByKey, Value::Map(entries)) => {
                for (key, entry) in entries.iter() {
                    Shape::Text.compare(entry, path.clone().key(key), found);
                }
                return;
            }
            (Shape::Fields(fields), Value::Map(entries)) => {
                for (key, entry) in entries.iter() {
                    let path = path.clone().key(key);
                    match fields.iter().find(|(name, _)| key == name) {
                        Some((_, shape)) => shape.compare(entry, path, found),
                        None => {
                            let known = fields.iter().map(|(name, _)| *name).collect();
                            let fault = Fault::Unknown(known);
                            found.push(Misfit { path, fault });
                        }
                    }
                }
                return;
            }
            (Shape::Text, _) => Fault::NotText,
            (Shape::Flag, _) => Fault::OtherType("a boolean"),
            (Shape::List(_), _) => Fault::OtherType("a list"),
            (Shape::TextsByKey | Shape::Fields(_), _) => Fault::OtherType("a mapping"),
        };
        found.push(Misfit { path, fault });
    }
}

/// Takes a field out of the mapping that holds it.
pub fn take(root: &mut Value, path: &FieldPath) -> Option<Value> {
    let holder = holder_of(path).follow_mut(root)?;
    holder.remove(last_key(path))
}

pub fn holder_of(path: &FieldPath) -> FieldPath {
    let mut holder = path.clone();
    holder.0.pop();
    holder
}

pub fn last_key(path: &FieldPath) -> &str {
    match path.0.last() {
        Some(Step::Key(key)) => key,
        _ => "",
    }
}
