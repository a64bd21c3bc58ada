//! What an object takes of a ResourceQuota.

mod measure;
mod scope;
mod specified;

use std::collections::BTreeMap;

use super::{Finding, Request, World};
use crate::object::{GroupKind, Object};
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::Str;
use measure::Measure;

/// Amounts by the names that a quota's `spec.hard` has for them.
pub type Usage = BTreeMap<Str, Quantity>;

/// What one stored object takes of one quota: only the names in its `spec.hard`, and nothing if its scopes leave it out.
/// What is not known counts as nothing, and no amount is 0.
pub fn usage(catalog: &Catalog, quota: &Object, object: &Object) -> Usage {
    let minor = catalog.release().minor();
    let mut usage = Usage::new();
    if !scope::includes(quota, object, minor) {
        return usage;
    }
    for (name, _) in quota.value.at("spec.hard").entries() {
        let Some(measure) = Measure::named(catalog, name, &object.id.of) else {
            continue;
        };
        let amount = measure.of(object, minor);
        if amount > Quantity::ZERO {
            usage.insert(name.clone(), amount);
        }
    }
    usage
}

/// False if no object of this kind can take anything of the quota.
pub fn may_count(catalog: &Catalog, quota: &Object, kind: &GroupKind) -> bool {
    let mut limits = quota.value.at("spec.hard").entries().iter();
    limits.any(|(name, _)| Measure::named(catalog, name, kind).is_some())
}

/// An amount as one would write it for this resource, such as `1500m`, `3Gi` or `4`.
pub fn show(resource: &str, amount: Quantity) -> String {
    if is_in_bytes(resource) {
        amount.show_as_bytes()
    } else {
        amount.show_as_number()
    }
}

fn is_in_bytes(resource: &str) -> bool {
    if resource.ends_with("requests.storage") {
        return true;
    }
    let bare = (resource.strip_prefix("requests."))
        .or(resource.strip_prefix("limits."))
        .unwrap_or(resource);
    matches!(bare, "memory" | "storage" | "ephemeral-storage") || super::pod::is_huge_pages(bare)
}

/// Refuses a new pod that does not say how much it takes of what a quota limits.
pub(super) fn check_specified(world: &World, request: &Request, findings: &mut Vec<Finding>) {
    let pod = request.object;
    if request.old.is_some() || !pod.id.of.is("Pod") {
        return;
    }
    let minor = world.catalog.release().minor();
    for quota in world.all(&GroupKind::new("", "ResourceQuota"), &pod.id.namespace) {
        if scope::includes(quota, pod, minor) {
            findings.extend(specified::check(quota, pod, minor));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_shown_as_one_writes_them() {
        for (resource, amount, shown) in [
            ("requests.cpu", "1.5", "1500m"),
            ("cpu", "0", "0"),
            ("pods", "2k", "2000"),
            ("pods", "1024", "1024"),
            ("limits.memory", "3072Mi", "3Gi"),
            ("memory", "500M", "500M"),
            ("memory", "1000Mi", "1000Mi"),
            ("memory", "0Gi", "0"),
            (
                "a.storageclass.storage.k8s.io/requests.storage",
                "1.5Ti",
                "1536Gi",
            ),
        ] {
            assert_eq!(show(resource, Quantity::parse(amount).unwrap()), shown);
        }
    }
}
