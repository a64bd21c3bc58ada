//! Changes to a FluxInstance after which Flux applies nothing more.

use crate::object::{FLUX_INSTANCE, Object};

/// The operator installs these if `components` names none.
const CONTROLLERS: [&str; 3] = [
    "source-controller",
    "kustomize-controller",
    "helm-controller",
];

pub fn of_removal(object: &Object) -> Option<&'static str> {
    let effect = "is removed, so the operator uninstalls Flux, and no later change is applied.";
    object.id.of.is(FLUX_INSTANCE).then_some(effect)
}

pub fn of_update(old: &Object, new: &Object) -> Option<String> {
    if !new.id.of.is(FLUX_INSTANCE) {
        return None;
    }
    let is_dropped = |name: &&str| installs(old, name) && !installs(new, name);
    let dropped = CONTROLLERS.into_iter().find(is_dropped)?;
    Some(format!(
        "loses {dropped}, so the operator deletes that, and its objects are no longer reconciled."
    ))
}

fn installs(instance: &Object, controller: &str) -> bool {
    let components = instance.value.at("spec.components").items();
    components.is_empty() || components.iter().any(|name| *name == controller)
}
