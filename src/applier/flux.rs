//! The rules of Flux's kustomize-controller. `settings` is a Kustomization's `spec`, or null.

use super::Kind::Flux;
use super::{Effect, Leaving, Outcome, PlainUpdate, Reason};
use crate::object::Object;
use crate::value::Value;

const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
pub const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";

pub fn update(settings: &Value, old: &Object, new: &Object, plain: PlainUpdate) -> Outcome {
    if let Some(reason) = ignores(new).or_else(|| marked(new, SSA, "IfNotPresent")) {
        return Flux.outcome(Effect::Skips, reason);
    }
    if plain == PlainUpdate::Refused
        && let Some(reason) = forces(settings, old, new)
    {
        return Flux.outcome(Effect::Recreates, reason);
    }
    Flux.outcome(Effect::Updates, Reason::Default)
}

pub fn ignores(object: &Object) -> Option<Reason> {
    marked(object, RECONCILE, "disabled").or_else(|| marked(object, SSA, "Ignore"))
}

pub fn spares(settings: &Value, object: &Object, leaving: Leaving) -> Option<Reason> {
    match leaving {
        Leaving::Pruned => spares_from_pruning(settings, object),
        Leaving::PrunedPerhapsBy(earlier) => {
            spares_from_pruning(earlier, object)?;
            spares_from_pruning(settings, object)
        }
        Leaving::With(kustomization) => spares_from_deletion(kustomization, object),
    }
}

/// `reconcile: disabled` would protect too, but Flux never applies an object that has it, so the cluster's may lack it.
fn spares_from_pruning(settings: &Value, object: &Object) -> Option<Reason> {
    if let Some(reason) = marked(object, PRUNE, "disabled") {
        return Some(reason);
    }
    if !prunes(settings) {
        return Some(Reason::Setting("`prune: false`"));
    }
    None
}

fn spares_from_deletion(kustomization: &Object, object: &Object) -> Option<Reason> {
    if let Some(reason) = marked(object, PRUNE, "disabled") {
        return Some(reason);
    }
    if is_suspended(kustomization) {
        return Some(Reason::Setting("`suspend`"));
    }
    if !has_cascading_policy(kustomization) {
        return Some(Reason::Setting("`prune` or `deletionPolicy`"));
    }
    None
}

pub fn prunes(settings: &Value) -> bool {
    settings["prune"] != Value::Bool(false)
}

pub fn cascades(kustomization: &Object) -> bool {
    has_cascading_policy(kustomization) && !is_suspended(kustomization)
}

/// Flux deletes nothing with a Kustomization or a HelmRelease that is suspended.
pub fn is_suspended(object: &Object) -> bool {
    object.value.at("spec.suspend").is_true()
}

pub fn has_cascading_policy(kustomization: &Object) -> bool {
    let spec = &kustomization.value["spec"];
    match spec["deletionPolicy"].text() {
        "Orphan" => false,
        "Delete" | "WaitForTermination" => true,
        _ => spec["prune"].is_true(),
    }
}

/// Why Flux would delete an object whose update the server refuses, and create it again.
fn forces(settings: &Value, old: &Object, new: &Object) -> Option<Reason> {
    // The object in the cluster counts too, so taking the annotation away in the same change does not help.
    if let Some(reason) = marked(new, FORCE, "enabled").or_else(|| marked(old, FORCE, "enabled")) {
        return Some(reason);
    }
    if settings["force"].is_true() {
        return Some(Reason::Setting("`force`"));
    }
    None
}

/// Flux takes a label as it does an annotation, and the value in any letter case.
fn marked(object: &Object, key: &str, value: &str) -> Option<Reason> {
    let metadata = &object.value["metadata"];
    let written = [
        metadata["annotations"][key].text(),
        metadata["labels"][key].text(),
    ];
    let found = written
        .into_iter()
        .find(|written| written.eq_ignore_ascii_case(value))?;
    Some(Reason::Marked(format!("{key}: {found}")))
}
