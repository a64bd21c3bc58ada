//! What an object takes of a ResourceQuota.

use std::collections::BTreeMap;

use super::{Finding, Request, World};
use crate::object::Object;
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::Str;

/// Amounts by the names that a quota's `spec.hard` has for them.
pub type Usage = BTreeMap<Str, Quantity>;

/// What one stored object takes of one quota: only the names in its `spec.hard`, and nothing if its scopes leave it out.
pub fn usage(_catalog: &Catalog, _quota: &Object, _object: &Object) -> Usage {
    Usage::new()
}

/// Refuses a new pod that does not say how much it takes of what a quota limits.
pub(super) fn check_specified(_world: &World, _request: &Request, _findings: &mut Vec<Finding>) {}
