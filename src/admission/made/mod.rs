//! The objects that a workload's controller will create.

use crate::object::{GroupKind, Object};
use crate::value::FieldPath;

pub struct Made {
    /// As the controller sends it, without defaults.
    pub object: Object,
    /// How many such it wants at one time. It is never 0.
    pub count: u64,
    /// Set for a StatefulSet's claims, whose names are known: each replica's, in order. One that exists is taken over.
    pub names: Vec<String>,
}

impl Made {
    /// The field of the maker that a field of this object comes from, or else the nearest one.
    pub fn source_of(&self, path: &FieldPath) -> FieldPath {
        path.clone()
    }
}

/// Whether objects of this kind may make others.
pub fn is_maker(_kind: &GroupKind) -> bool {
    false
}

/// Only what it makes itself, in that order: a Deployment makes a ReplicaSet. `maker` is as the server stores it.
pub fn made_by(_maker: &Object) -> Vec<Made> {
    Vec::new()
}
