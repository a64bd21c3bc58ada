//! One create or update, as the validating steps of admission see it.

use crate::object::Object;

/// Stands for a value that only the cluster knows, such as a `uid`, an allocated port or what is encrypted. The field
/// is there, but nothing can be said of a rule that depends on its value or on its type.
pub const UNKNOWN: &str = "\0unknown";

pub struct Request<'a> {
    /// With its defaults, and with what admission has added.
    pub object: &'a Object,
    /// `None` for a create.
    pub old: Option<&'a Object>,
    pub sender: Sender,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sender {
    /// Flux or Argo CD, by server-side apply.
    Applier,
    /// A workload's controller, by a plain create.
    Controller,
}

impl Request<'_> {
    pub fn to_create(object: &Object, sender: Sender) -> Request<'_> {
        Request {
            object,
            old: None,
            sender,
        }
    }
}
