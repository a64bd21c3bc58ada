//! The class that a claim or an Ingress gets if it names none.

use crate::admission::{UNKNOWN, World};
use crate::object::{GroupKind, Object};
use crate::value::Value;

/// A cluster mostly comes with a default StorageClass that is not in Git.
pub(super) fn fill_claim(world: &World, claim: &mut Object) {
    if has_class(
        claim,
        "storageClassName",
        "volume.beta.kubernetes.io/storage-class",
    ) {
        return;
    }
    let mut classes = world.all(&GroupKind::new("storage.k8s.io", "StorageClass"), "");
    classes.retain(|class| {
        class.annotation("storageclass.kubernetes.io/is-default-class") == "true"
            || class.annotation("storageclass.beta.kubernetes.io/is-default-class") == "true"
    });
    set_class(claim, "storageClassName", &classes);
}

/// A repository that has IngressClasses is taken to have them all.
pub(super) fn fill_ingress(world: &World, ingress: &mut Object) {
    if has_class(ingress, "ingressClassName", "kubernetes.io/ingress.class") {
        return;
    }
    let all = world.all(&GroupKind::new("networking.k8s.io", "IngressClass"), "");
    let mut defaults = all.clone();
    defaults
        .retain(|class| class.annotation("ingressclass.kubernetes.io/is-default-class") == "true");
    if all.is_empty() || !defaults.is_empty() {
        set_class(ingress, "ingressClassName", &defaults);
    }
}

fn has_class(object: &Object, field: &str, annotation: &str) -> bool {
    let annotations = object.value.at("metadata.annotations");
    object.value["spec"][field].is_set() || annotations.get(annotation).is_some()
}

/// Of several defaults the server takes the newest, which Git does not tell.
fn set_class(object: &mut Object, field: &str, defaults: &[&Object]) {
    let name = match defaults {
        [only] => only.id.name.as_str(),
        _ => UNKNOWN,
    };
    if let Some(spec @ Value::Map(_)) = object.value.get_mut("spec") {
        spec.set(field, name);
    }
}
