//! Which changes lose data, as far as the object alone says.

use super::ManifestUpdate;
use crate::applier::{Kind, nested};
use crate::compare::{Comparison, OwnedManifest, previews};
use crate::object::{Id, Object};
use crate::rendered::Cluster;
use crate::stakes::{Stake, stateful_set};

/// What goes with an object of the baseline when it is deleted, as the end of a sentence.
pub fn lost_with(
    cluster: &Cluster,
    manifest: &OwnedManifest,
    object: &Object,
) -> Option<&'static str> {
    at_stake(cluster, manifest, object).map(Stake::loss)
}

pub fn at_stake(cluster: &Cluster, manifest: &OwnedManifest, object: &Object) -> Option<Stake> {
    let owner = &manifest.owner;
    // What one of these has applied is in the output, where each object is judged for itself.
    if owner.holds_appliers() && Kind::of(object).is_some() {
        return None;
    }
    // Its kind may have left beget.yaml with it.
    if owner
        .parent
        .as_ref()
        .is_some_and(|parent| is_same(parent, &object.id))
    {
        return Some(Stake::Children);
    }
    Stake::of(cluster, object)
}

pub fn of_update(comparison: &Comparison, update: &ManifestUpdate) -> Option<String> {
    let old = &update.old.object;
    let new = &update.new.object;
    if stateful_set::loses_claims(old, new) {
        let effect = "loses pods, and their claims go with them, because of `whenScaled: Delete`.";
        return Some(effect.into());
    }
    if update.new.manifest.owner.holds_appliers() {
        return None;
    }
    let field = nested::redirects(old, new)?;
    if previews::sees_both_sides(comparison, &new.id) {
        return None;
    }
    Some(format!(
        "gets another `{field}`, so what it has installed until now may be deleted, claims included."
    ))
}

/// Once its kind is gone, nothing says that a cluster-scoped parent's namespace does not count.
fn is_same(parent: &Id, object: &Id) -> bool {
    parent.of == object.of
        && parent.name == object.name
        && (parent.namespace.is_empty() || parent.namespace == object.namespace)
}
