//! What may change in a Pod, and the form in which two pod specs are compared.

use crate::admission::stored::pull_policy;
use crate::check::server::field::{is_given, or_default};
use crate::check::server::normalize::normalized;
use crate::check::server::update::Update;
use crate::problem::Findings;
use crate::value::Value;

const NEW_POD_HINT: &str = "give the Pod a new name, or let a Deployment own it";
const CONTAINER_LISTS: [&str; 2] = ["initContainers", "containers"];

pub fn check_pod_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    if deadline(new) > deadline(old) {
        let message = "a Pod's deadline can only be shortened";
        update.refuse(
            "spec.activeDeadlineSeconds",
            message,
            NEW_POD_HINT,
            findings,
        );
    }
    if !is_subset(&old["tolerations"], &new["tolerations"]) {
        let message = "a Pod's `tolerations` can only be added to";
        update.refuse("spec.tolerations", message, NEW_POD_HINT, findings);
    }
    if !is_subset(&new["schedulingGates"], &old["schedulingGates"]) {
        let message = "a Pod's `schedulingGates` can only be taken from";
        update.refuse("spec.schedulingGates", message, NEW_POD_HINT, findings);
    }
    let spec = |pod: &Value| immutable_spec(&pod["spec"], old);
    update.forbid_change_by("spec", spec, NEW_POD_HINT, findings);
}

/// A pod's `spec` without the defaults that depend on other fields, and then [`normalized`].
pub fn normalized_spec(mut spec: Value) -> Value {
    let older_spelling = spec.remove("serviceAccount").unwrap_or_default();
    let account = or_default(&spec["serviceAccountName"], older_spelling.text()).to_owned();
    spec.set("serviceAccountName", account);
    for key in CONTAINER_LISTS {
        for container in list_mut(&mut spec, key) {
            if container["imagePullPolicy"] == pull_policy(&container["image"]) {
                container.remove("imagePullPolicy");
            }
            // `Always` is the default for a pod, but not for a container. In a list, it is not taken for one.
            if container["restartPolicy"].is_set() {
                container.set("restartPolicy", vec![container["restartPolicy"].clone()]);
            }
        }
    }
    normalized(&spec)
}

fn deadline(spec: &Value) -> i64 {
    spec["activeDeadlineSeconds"].as_int().unwrap_or(i64::MAX)
}

/// For two lists of tolerations, or of scheduling gates.
fn is_subset(part: &Value, whole: &Value) -> bool {
    let whole: Vec<Value> = whole.items().iter().map(immutable_item).collect();
    part.items()
        .iter()
        .all(|item| whole.contains(&immutable_item(item)))
}

/// How long a toleration lasts may change.
fn immutable_item(item: &Value) -> Value {
    let fields = item.entries().iter();
    let kept = fields.filter(|(key, _)| key != "tolerationSeconds");
    normalized(&kept.cloned().collect())
}

/// The part of a `spec` that cannot change in a Pod whose earlier one is `old_spec`.
fn immutable_spec(spec: &Value, old_spec: &Value) -> Value {
    let mut spec = spec.clone();
    for key in ["activeDeadlineSeconds", "tolerations", "schedulingGates"] {
        spec.remove(key);
    }
    // Until it is scheduled, a gated pod's placement may be narrowed.
    if is_given(&old_spec["schedulingGates"]) {
        spec.remove("nodeSelector");
        spec.remove("affinity");
    }
    // An account that is left out stays, through its older spelling.
    let names_account = is_given(&spec["serviceAccountName"]) || is_given(&spec["serviceAccount"]);
    if !names_account && !is_given(&old_spec["serviceAccount"]) {
        spec.set("serviceAccountName", old_spec["serviceAccountName"].clone());
    }
    let has_service_links = spec["enableServiceLinks"] != Value::Bool(false);
    spec.set("enableServiceLinks", has_service_links);
    for key in CONTAINER_LISTS {
        let containers = list_mut(&mut spec, key);
        for (container, old_container) in containers.iter_mut().zip(old_spec[key].items()) {
            // The image may change.
            container.set("image", old_container["image"].clone());
            fill_in_requests(container.entry("resources"));
        }
    }
    normalized_spec(spec)
}

/// In a Pod, though not in a template, the requests default to the limits.
fn fill_in_requests(resources: &mut Value) {
    let mut requests = resources["limits"].clone();
    if resources["requests"].is_set() {
        requests.merge(&resources["requests"]);
    }
    resources.set("requests", requests);
}

fn list_mut<'a>(holder: &'a mut Value, key: &str) -> &'a mut [Value] {
    match holder.get_mut(key) {
        Some(list) => list.items_mut(),
        None => &mut [],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_latest_image_is_always_pulled() {
        let cases = [
            ("web", "Always"),
            ("web:latest", "Always"),
            ("web:1", "IfNotPresent"),
            ("registry:5000/web", "Always"),
            ("web@sha256:00", "IfNotPresent"),
            ("web:latest@sha256:00", "Always"),
        ];
        for (image, expected) in cases {
            assert_eq!(pull_policy(&image.into()), expected, "{image}");
        }
    }
}
