//! The objects that admission reads when it judges a request in one namespace.

use std::collections::BTreeMap;

use super::policy::Policies;
use crate::object::{GroupKind, Object};
use crate::schema::Catalog;

#[derive(Clone, Copy)]
pub struct World<'a> {
    pub catalog: &'a Catalog,
    pub policies: &'a Policies,
    /// The classes, and the parameters that are the same for every namespace, with the Namespaces that those are in.
    pub shared: &'a Objects,
    /// The request's Namespace, and its quotas, limit ranges, accounts and parameters.
    pub local: &'a Objects,
}

/// Objects with their defaults, by kind, and then sorted by namespace and name.
#[derive(Default)]
pub struct Objects(BTreeMap<GroupKind, Vec<Object>>);

impl Objects {
    pub fn new(objects: impl IntoIterator<Item = Object>) -> Objects {
        let mut by_kind: BTreeMap<GroupKind, Vec<Object>> = BTreeMap::new();
        for object in objects {
            by_kind
                .entry(object.id.of.clone())
                .or_default()
                .push(object);
        }
        for of_kind in by_kind.values_mut() {
            of_kind.sort_by(|one, other| one.id.cmp(&other.id));
        }
        Objects(by_kind)
    }

    pub fn of_kind(&self, kind: &GroupKind) -> &[Object] {
        self.0.get(kind).map_or(&[], Vec::as_slice)
    }
}

impl<'a> World<'a> {
    /// The namespace of a cluster-scoped kind is empty.
    pub fn all(&self, kind: &GroupKind, namespace: &str) -> Vec<&'a Object> {
        for objects in [self.local, self.shared] {
            let mut found: Vec<&Object> = objects.of_kind(kind).iter().collect();
            found.retain(|object| object.id.namespace == namespace);
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    pub fn get(&self, kind: &GroupKind, namespace: &str, name: &str) -> Option<&'a Object> {
        let mut objects = (self.local.of_kind(kind).iter()).chain(self.shared.of_kind(kind));
        objects.find(|object| object.id.name == name && object.id.namespace == namespace)
    }

    /// `None` if it is not in the repository, so that nothing is known of its labels or of what else it holds.
    pub fn namespace(&self, name: &str) -> Option<&'a Object> {
        self.get(&GroupKind::new("", "Namespace"), "", name)
    }
}
