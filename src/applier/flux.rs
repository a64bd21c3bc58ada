//! The rules of Flux's kustomize-controller. `settings` is a Kustomization's `spec`, or null.

use super::{Effect, Kind, Outcome, Reason};
use crate::object::Object;
use crate::value::Value;

const FORCE: &str = "kustomize.toolkit.fluxcd.io/force";
const PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const RECONCILE: &str = "kustomize.toolkit.fluxcd.io/reconcile";
const SSA: &str = "kustomize.toolkit.fluxcd.io/ssa";

pub fn update(settings: &Value, old: &Object, new: &Object, is_refused: bool) -> Outcome {
    let outcome = |effect, reason| Outcome {
        by: Kind::Flux,
        effect,
        reason,
    };
    if let Some(reason) = ignores(new).or_else(|| marked(new, SSA, "IfNotPresent")) {
        return outcome(Effect::Skips, reason);
    }
    // The object in the cluster counts too, so taking the annotation away in the same change does not help.
    let forced = marked(new, FORCE, "enabled").or_else(|| marked(old, FORCE, "enabled"));
    let forced = forced.or_else(|| {
        settings["force"]
            .is_true()
            .then_some(Reason::Setting("`force`"))
    });
    match forced {
        Some(reason) if is_refused => outcome(Effect::Recreates, reason),
        _ => outcome(Effect::Updates, Reason::Default),
    }
}

pub fn ignores(object: &Object) -> Option<Reason> {
    marked(object, RECONCILE, "disabled").or_else(|| marked(object, SSA, "Ignore"))
}

/// `reconcile: disabled` would protect too, but Flux never applies an object that has it, so the cluster's may lack it.
pub fn spares_from_pruning(settings: &Value, object: &Object) -> Option<Reason> {
    let is_off = settings["prune"] == Value::Bool(false);
    marked(object, PRUNE, "disabled")
        .or_else(|| is_off.then_some(Reason::Setting("`prune: false`")))
}

pub fn spares_from_deletion(kustomization: &Object, object: &Object) -> Option<Reason> {
    let orphans = !cascades(kustomization);
    marked(object, PRUNE, "disabled")
        .or_else(|| orphans.then_some(Reason::Setting("`prune` or `deletionPolicy`")))
}

pub fn cascades(kustomization: &Object) -> bool {
    let spec = &kustomization.value["spec"];
    match spec["deletionPolicy"].text() {
        "Orphan" => false,
        "Delete" | "WaitForTermination" => true,
        _ => spec["prune"].is_true(),
    }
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
