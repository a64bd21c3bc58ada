//! Which updates restart pods.

use super::ManifestUpdate;
use super::defaults::{POD, without_defaults};
use crate::admission::stored::pull_policy;
use crate::diff;
use crate::object::Object;
use crate::value::{FieldPath, Value};

pub fn of_update(update: &ManifestUpdate) -> Option<&'static str> {
    let of = &update.new.object.id.of;
    match (of.group.as_str(), of.kind.as_str()) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") | ("argoproj.io", "Rollout") => {
            of_workload(update)
        }
        ("", "Pod")
            if touches(update, "spec.containers") || touches(update, "spec.initContainers") =>
        {
            Some("restarts its containers.")
        }
        _ => None,
    }
}

fn of_workload(update: &ManifestUpdate) -> Option<&'static str> {
    let old = &update.old.object;
    let new = &update.new.object;
    if has_no_pods(old) || has_no_pods(new) || holds_back(new) {
        return None;
    }
    if touches(update, "spec.template") {
        if new.value.at("spec.strategy.type") == "Recreate" {
            return Some("stops all its pods, and then starts new ones.");
        }
        return Some("rolls its pods.");
    }
    if holds_back(old) {
        return Some("rolls its pods, if their template has changed while it held them back.");
    }
    None
}

fn has_no_pods(workload: &Object) -> bool {
    workload.value.at("spec.replicas").as_int() == Some(0)
}

/// With `OnDelete`, the controller waits for someone to delete each pod.
fn holds_back(workload: &Object) -> bool {
    let spec = &workload.value["spec"];
    spec["paused"].is_true() || spec.at("updateStrategy.type") == "OnDelete"
}

/// Whether the server stores anything else at or below a field, if only in another order.
fn touches(update: &ManifestUpdate, field: &str) -> bool {
    let old = &update.old.object;
    let new = &update.new.object;
    if old.value.at(field) == new.value.at(field) {
        return false;
    }
    let old = as_stored(old, field);
    let new = as_stored(new, field);
    !diff::compare_exactly(&old, &new, update.shape).is_empty()
}

/// The object with only one field.
fn as_stored(object: &Object, field: &str) -> Object {
    let mut value = Value::Null;
    let mut place = &mut value;
    for key in field.split('.') {
        place = place.entry(key);
    }
    *place = object.value.at(field).clone();
    // The server fills in no pod's defaults in a custom resource.
    if object.id.of.kind != "Rollout" {
        for path in ["spec", "spec.template.spec"] {
            if let Some(pod) = FieldPath::from(path).follow_mut(&mut value) {
                drop_dependent_defaults(pod);
            }
        }
        value = without_defaults(&value, POD);
    }
    Object {
        id: object.id.clone(),
        value,
    }
}

/// The defaults of a pod's `spec` that depend on other fields.
fn drop_dependent_defaults(pod: &mut Value) {
    if let Some(older_spelling) = pod.remove("serviceAccount")
        && pod["serviceAccountName"].text().is_empty()
    {
        pod.set("serviceAccountName", older_spelling);
    }
    for key in ["initContainers", "containers"] {
        let Some(containers) = pod.get_mut(key) else {
            continue;
        };
        for container in containers.items_mut() {
            if container["imagePullPolicy"] == pull_policy(&container["image"]) {
                container.remove("imagePullPolicy");
            }
        }
    }
}
