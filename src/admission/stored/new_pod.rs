//! What the registry does to a new Pod.

use super::edit::{at_mut, is_unknown, items_at, mapping, push, put};
use super::pod_resources::{default_pod_level, qos_class};
use crate::admission::UNKNOWN;
use crate::value::{Value, value};

const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

pub fn prepare(pod: &mut Value, minor: u32) {
    // From 1.37 on, a pod's own resources see what a LimitRange has added.
    if minor >= 37
        && let Some(spec) = pod.get_mut("spec")
    {
        default_pod_level(spec, minor);
    }
    pod.set("status", status(&pod["spec"]));
    let Some(mut spec) = pod.remove("spec") else {
        return;
    };
    let labels = pod.at("metadata.labels");
    for key in ["affinity.podAffinity", "affinity.podAntiAffinity"] {
        if let Some(affinity) = at_mut(&mut spec, key) {
            merge_into_affinity(affinity, labels);
        }
    }
    if minor >= 34 {
        for constraint in items_at(&mut spec, "topologySpreadConstraints") {
            merge_label_keys(constraint, labels);
        }
    }
    if spec.at("os.name") != "windows" {
        read_app_armor_annotations(&mut spec, pod.at("metadata.annotations"));
    }
    pod.set("spec", spec);
}

fn status(spec: &Value) -> Value {
    let mut status = mapping([
        ("phase", "Pending".into()),
        ("qosClass", qos_class(spec).into()),
    ]);
    if spec["schedulingGates"].is_set() {
        let gated = value!({
            "lastProbeTime": null,
            "lastTransitionTime": UNKNOWN,
            "message": "Scheduling is blocked due to non-empty scheduling gates",
            "reason": "SchedulingGated",
            "status": "False",
            "type": "PodScheduled",
        });
        status.set("conditions", vec![gated]);
    }
    status
}

fn merge_into_affinity(affinity: &mut Value, labels: &Value) {
    for term in items_at(affinity, "requiredDuringSchedulingIgnoredDuringExecution") {
        merge_label_keys(term, labels);
    }
    for weighted in items_at(affinity, "preferredDuringSchedulingIgnoredDuringExecution") {
        if let Some(term) = weighted.get_mut("podAffinityTerm") {
            merge_label_keys(term, labels);
        }
    }
}

/// Each key of `matchLabelKeys` that the pod has as a label becomes a requirement of the selector.
fn merge_label_keys(term: &mut Value, labels: &Value) {
    if term["labelSelector"].as_map().is_none() {
        return;
    }
    for (list, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
        let keys = term[list].clone();
        for key in keys.items() {
            if let Some(label) = labels.get(key.text()) {
                let requirement = value!({"key": key, "operator": operator, "values": [label]});
                push(
                    term.entry("labelSelector").entry("matchExpressions"),
                    requirement,
                );
            }
        }
    }
}

/// A container without a profile gets the one that its annotation names, unless that is the pod's.
fn read_app_armor_annotations(spec: &mut Value, annotations: &Value) {
    let is_app_armor = |key: &str| key.starts_with(APP_ARMOR_ANNOTATION);
    if !annotations
        .entries()
        .iter()
        .any(|(key, _)| is_app_armor(key))
    {
        return;
    }
    let of_pod = spec.at("securityContext.appArmorProfile").clone();
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            let key = format!("{APP_ARMOR_ANNOTATION}{}", container["name"].text());
            if container.at("securityContext.appArmorProfile").is_null()
                && let Some(profile) = app_armor_profile(&annotations[&key])
                && profile != of_pod
            {
                put(
                    container.entry("securityContext"),
                    "appArmorProfile",
                    profile,
                );
            }
        }
    }
}

fn app_armor_profile(annotation: &Value) -> Option<Value> {
    match annotation.text() {
        _ if is_unknown(annotation) => Some(UNKNOWN.into()),
        "runtime/default" => Some(value!({"type": "RuntimeDefault"})),
        "unconfined" => Some(value!({"type": "Unconfined"})),
        other => {
            let name = other.strip_prefix("localhost/")?;
            let is_valid = !name.is_empty() && name.trim() == name;
            is_valid.then(|| value!({"type": "Localhost", "localhostProfile": name}))
        }
    }
}
