//! The objects that admission reads when it judges a request in one namespace.

use std::collections::BTreeMap;

use super::made::ArgoConfigs;
use super::policy::Policies;
use crate::object::{GroupKind, Id, Object};
use crate::schema::Catalog;
use crate::value::value;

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

/// Whether this object bears on the requests in every namespace.
pub fn is_shared_rule(id: &Id) -> bool {
    let kind = &id.of;
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("scheduling.k8s.io", "PriorityClass")
        | ("node.k8s.io", "RuntimeClass")
        | ("storage.k8s.io", "StorageClass")
        | ("networking.k8s.io", "IngressClass") => true,
        _ => Policies::reads(kind) || ArgoConfigs::reads(id),
    }
}

/// Whether objects of this kind bear on the requests in their own namespace.
pub fn is_local_rule(kind: &GroupKind) -> bool {
    matches!(
        (kind.group.as_str(), kind.kind.as_str()),
        (
            "",
            "Namespace" | "ResourceQuota" | "LimitRange" | "ServiceAccount"
        ) | ("autoscaling", "HorizontalPodAutoscaler")
    )
}

/// An object that Kubernetes puts in every namespace.
pub fn built_in(kind: &str, namespace: &str, name: &str) -> Option<Object> {
    let metadata = value!({"name": name, "namespace": namespace});
    Object::new(value!({"apiVersion": "v1", "kind": kind, "metadata": metadata})).ok()
}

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

    fn get(&self, kind: &GroupKind, namespace: &str, name: &str) -> Option<&Object> {
        let objects = self.of_kind(kind);
        let found = objects.binary_search_by(|object| {
            let by_namespace = object.id.namespace.as_str().cmp(namespace);
            by_namespace.then_with(|| object.id.name.as_str().cmp(name))
        });
        Some(&objects[found.ok()?])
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
        let in_local = self.local.get(kind, namespace, name);
        in_local.or_else(|| self.shared.get(kind, namespace, name))
    }

    /// `None` if it is not in the repository, so that nothing is known of its labels or of what else it holds.
    pub fn namespace(&self, name: &str) -> Option<&'a Object> {
        self.get(&GroupKind::new("", "Namespace"), "", name)
    }
}
