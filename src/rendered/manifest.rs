//! One object of the output, kept as text, which takes far less room than its value.

use super::{PackedText, Packer, objects_in};
use crate::layout;
use crate::object::{Id, Object, join_api_version};
use crate::value::{Str, value};

pub struct Manifest {
    pub id: Id,
    pub version: Str,
    pub file: PackedText,
    /// Set only if it is known that an applier creates the object once and then leaves it alone.
    pub is_ordinary: bool,
    /// Set for a parent whose update is refused. It is in a report, but in no file of the output.
    pub is_unwritten: bool,
}

impl Manifest {
    pub fn new(object: &Object, file: PackedText) -> Manifest {
        Manifest {
            id: object.id.clone(),
            version: object.version().into(),
            file,
            is_ordinary: false,
            is_unwritten: false,
        }
    }

    /// For an object that is in no file yet, with the text that the output would have.
    pub fn as_written(object: &Object, parent: Option<&Id>) -> Manifest {
        let text = layout::object_text(object, parent);
        Manifest::new(object, Packer::without_dictionary().pack_text(&text))
    }

    /// The whole file that it is in.
    pub fn text(&self) -> String {
        self.file.unpack()
    }

    pub fn api_version(&self) -> String {
        join_api_version(&self.id.of.group, &self.version)
    }

    /// `None` if the file is damaged beyond reading.
    pub fn parse(&self) -> Option<Object> {
        let is_this =
            |object: &Object| object.id.of == self.id.of && object.id.name == self.id.name;
        let object = objects_in(&self.text()).into_iter().find(is_this)?;
        Some(Object {
            id: self.id.clone(),
            value: object.value,
        })
    }

    /// The object, or only its identity if the file is damaged.
    pub fn object(&self) -> Object {
        self.parse().unwrap_or_else(|| Object {
            id: self.id.clone(),
            value: value!({
                "apiVersion": self.api_version(),
                "kind": self.id.of.kind,
                "metadata": {"name": self.id.name},
            }),
        })
    }
}
