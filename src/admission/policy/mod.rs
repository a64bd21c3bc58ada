//! ValidatingAdmissionPolicies with their bindings, and what may alter an object before they see it.

use super::{Finding, Request, World};
use crate::object::{GroupKind, Id, Object};
use crate::schema::Catalog;
use crate::value::Str;

/// Compiled once for an environment, and shared by threads.
#[derive(Default)]
pub struct Policies {}

/// Where a binding looks for its parameters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParamSource {
    pub kind: GroupKind,
    /// Empty for a cluster-scoped kind. `None` for the namespace of each request.
    pub namespace: Option<Str>,
}

impl Policies {
    /// Whether `new` wants the objects of this kind: a policy, a binding, or what mutates.
    pub fn reads(_kind: &GroupKind) -> bool {
        false
    }

    /// `objects` have their defaults.
    pub fn new(_catalog: &Catalog, _objects: &[Object]) -> Policies {
        Policies {}
    }

    pub fn params(&self) -> Vec<ParamSource> {
        Vec::new()
    }

    /// False if no policy can refuse an object of this kind, whatever it holds.
    pub fn may_refuse(&self, _catalog: &Catalog, _kind: &GroupKind) -> bool {
        false
    }

    /// A webhook or a mutating policy that may alter the object, so that a refusal is not certain.
    pub fn mutator(&self, _world: &World, _request: &Request) -> Option<Id> {
        None
    }

    pub(super) fn check(&self, _world: &World, _request: &Request, _findings: &mut Vec<Finding>) {}
}
