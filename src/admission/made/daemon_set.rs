//! A DaemonSet's pod. How many nodes want one is not known, so it counts once.

use super::{Made, Sources, child};
use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{mapping, push, put};
use crate::object::Object;
use crate::value::{Value, value};

/// The taints that every daemon tolerates, with their effects.
const TOLERATED: [(&str, &str); 6] = [
    ("node.kubernetes.io/not-ready", "NoExecute"),
    ("node.kubernetes.io/unreachable", "NoExecute"),
    ("node.kubernetes.io/disk-pressure", "NoSchedule"),
    ("node.kubernetes.io/memory-pressure", "NoSchedule"),
    ("node.kubernetes.io/pid-pressure", "NoSchedule"),
    ("node.kubernetes.io/unschedulable", "NoSchedule"),
];

pub fn pods(set: &Object) -> Vec<Made> {
    let Some(mut pod) = child::pod(set, &format!("{}-", set.id.name)) else {
        return Vec::new();
    };
    child::label(&mut pod, "controller-revision-hash", UNKNOWN);
    child::label(&mut pod, "pod-template-generation", UNKNOWN);
    let spec = pod.value.entry("spec");
    for (key, effect) in TOLERATED {
        tolerate(spec, key, effect);
    }
    if spec["hostNetwork"].is_true() {
        tolerate(spec, "node.kubernetes.io/network-unavailable", "NoSchedule");
    }
    let one_node = value!({"key": "metadata.name", "operator": "In", "values": [UNKNOWN]});
    put(
        spec.entry("affinity").entry("nodeAffinity"),
        "requiredDuringSchedulingIgnoredDuringExecution",
        value!({"nodeSelectorTerms": [{"matchFields": [one_node]}]}),
    );
    vec![Made::new(pod, 1, Sources::template("spec.template"))]
}

/// It replaces one that differs only in its `tolerationSeconds`.
fn tolerate(spec: &mut Value, key: &str, effect: &str) {
    let toleration = mapping([
        ("effect", effect.into()),
        ("key", key.into()),
        ("operator", "Exists".into()),
    ]);
    let tolerations = spec.entry("tolerations");
    let mut is_there = false;
    for written in tolerations.items_mut() {
        if written["key"] == key && written["effect"] == effect && written["operator"] == "Exists" {
            *written = toleration.clone();
            is_there = true;
        }
    }
    if !is_there {
        push(tolerations, toleration);
    }
}
