//! What to say of a source that no file defines. It may exist in the cluster alone, or its name may be a slip.

use super::declared::name_of;
use crate::logic::Context;
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::text::nearest;

const KINDS: [&str; 5] = [
    "GitRepository",
    "HelmRepository",
    "OCIRepository",
    "HelmChart",
    "Bucket",
];

pub fn source(context: &Context, wanted: &Id) -> Problem {
    let mut others = Vec::new();
    for kind in KINDS {
        let of = super::id(kind, "", "").of;
        for input in context.surroundings.list(&of) {
            others.push(input.object.id.clone());
        }
    }
    among(wanted, &others)
}

/// `others` are the sources that the environment has.
pub fn among(wanted: &Id, others: &[Id]) -> Problem {
    let name = name_of(wanted);
    match probably_meant(wanted, others) {
        Some(hint) => {
            let message = format!("there is no {name}, and Flux applies nothing without it");
            Problem::new(Code::NotFollowed, message).hint(hint)
        }
        None => {
            let message = format!("{name} is not in this environment, so its files are not known");
            Problem::new(Code::NotFollowed, message)
                .hint("if it was made by hand, put its manifest where Flux applies it")
        }
    }
}

fn probably_meant(wanted: &Id, others: &[Id]) -> Option<String> {
    let mut neighbours = Vec::new();
    for other in others {
        let has_kind = other.of == wanted.of;
        let has_namespace = other.namespace == wanted.namespace;
        if other.name == wanted.name && has_kind {
            return Some(format!("did you mean `namespace: {}`?", other.namespace));
        }
        if other.name == wanted.name && has_namespace {
            return Some(format!("did you mean `kind: {}`?", other.of.kind));
        }
        if has_kind && has_namespace {
            neighbours.push(other.name.as_str());
        }
    }
    let meant = nearest(&wanted.name, neighbours)?;
    Some(format!("did you mean `{meant}`?"))
}
