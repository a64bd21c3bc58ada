//! When a Namespace's labels weaken Pod Security Admission. Only `enforce` refuses a pod.

use crate::admission::pod_security::{Level, enforced_level, enforced_version};
use crate::object::Object;
use crate::rendered::Cluster;

/// From the weakest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Privileged,
    /// Most clusters' is `privileged`, but one may have been given a stricter one.
    ClustersDefault,
    Enforcing(Level),
}

pub fn of_addition(namespace: &Object) -> Option<&'static str> {
    (strength(namespace) == Strength::Privileged).then_some("admits privileged pods.")
}

pub fn of_update(cluster: &Cluster, old: &Object, new: &Object) -> Option<&'static str> {
    let before = strength(old);
    let after = strength(new);
    if after < before {
        return Some("weakens its Pod Security level.");
    }
    let is_same_standard = after == before && after > Strength::ClustersDefault;
    if is_same_standard && minor_version(cluster, new) < minor_version(cluster, old) {
        return Some("goes back to an earlier version of its Pod Security level.");
    }
    None
}

fn strength(namespace: &Object) -> Strength {
    match enforced_level(namespace) {
        None => Strength::ClustersDefault,
        Some(Level::Privileged) => Strength::Privileged,
        Some(level) => Strength::Enforcing(level),
    }
}

fn minor_version(cluster: &Cluster, namespace: &Object) -> u32 {
    let latest = cluster.catalog.release().minor();
    enforced_version(namespace, latest).unwrap_or(latest)
}
