//! The folder `_appliers`: a Kustomization or an Application for each top folder.

use std::collections::HashMap;

use super::{Contents, LaidOut};
use crate::applier::Template;
use crate::layout::Record;
use crate::object::Object;
use crate::problem::{Code, Problem};

pub fn objects(template: &Template, tops: &[String]) -> Result<Vec<Object>, Problem> {
    let objects = template.fill(tops)?;
    let mut taken = HashMap::new();
    for (top, object) in tops.iter().zip(&objects) {
        if let Some(other) = taken.insert(&object.id, top) {
            let message = format!(
                "the folders `{other}` and `{top}` would both get {}",
                object.id
            );
            let problem = Problem::new(Code::DuplicateObject, message)
                .field("metadata.name")
                .hint("rename one of them");
            return Err(template.place(problem));
        }
    }
    Ok(objects)
}

pub fn contents(objects: &[Object]) -> Contents {
    let mut contents = LaidOut::unencrypted(objects, None).contents;
    contents.list(&Record::default());
    contents
}
