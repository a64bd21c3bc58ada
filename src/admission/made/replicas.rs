//! A Deployment's ReplicaSet, the pods of that, and the claims of a pod's ephemeral volumes.

use super::child::{self, CLAIM, Kind};
use super::{Made, Sources};
use crate::admission::UNKNOWN;
use crate::admission::stored::DEPLOYMENT_REVISION;
use crate::admission::stored::edit::put;
use crate::object::Object;
use crate::value::Value;

const REPLICA_SET: Kind = Kind {
    api_version: "apps/v1",
    name: "ReplicaSet",
};
/// As long as most hashes of a template are.
const HASH_IN_NAME: &str = "5555555555";
const LONGEST_NAME: usize = 253;

pub fn replica_set(deployment: &Object) -> Vec<Made> {
    let Some(replicas) = child::wanted(deployment.value.at("spec.replicas")) else {
        return Vec::new();
    };
    let Some(mut made) = hashed_set(deployment, "pod-template-hash") else {
        return Vec::new();
    };
    let set = &mut made.object;
    child::annotate(
        set,
        "deployment.kubernetes.io/desired-replicas",
        replicas.to_string(),
    );
    child::annotate(set, "deployment.kubernetes.io/max-replicas", UNKNOWN);
    child::annotate(set, DEPLOYMENT_REVISION, UNKNOWN);
    vec![made]
}

/// Of Argo Rollouts. One with a `workloadRef` has no template, and makes nothing here.
pub fn rollout_replica_set(rollout: &Object) -> Vec<Made> {
    let replicas = rollout.value.at("spec.replicas");
    if replicas.is_set() && child::wanted(replicas).is_none() {
        return Vec::new();
    }
    let Some(mut made) = hashed_set(rollout, "rollouts-pod-template-hash") else {
        return Vec::new();
    };
    for key in [
        "rollout.argoproj.io/desired-replicas",
        "rollout.argoproj.io/revision",
    ] {
        child::annotate(&mut made.object, key, UNKNOWN);
    }
    vec![made]
}

fn hashed_set(maker: &Object, hash_label: &str) -> Option<Made> {
    let spec = &maker.value["spec"];
    if child::may_be_on(&spec["paused"]) || spec.at("template.spec.containers").items().is_empty() {
        return None;
    }
    let mut own_spec = Value::Null;
    for key in ["minReadySeconds", "replicas", "selector", "template"] {
        child::copy(spec, key, &mut own_spec);
    }
    put(
        own_spec.entry("selector").entry("matchLabels"),
        hash_label,
        UNKNOWN,
    );
    let labels = own_spec.entry("template").entry("metadata").entry("labels");
    put(labels, hash_label, UNKNOWN);
    let labels = labels.clone();

    let stem = child::cut(&maker.id.name, LONGEST_NAME - HASH_IN_NAME.len() - 1);
    let name = format!("{stem}-{HASH_IN_NAME}");
    let mut set = child::with_spec(maker, REPLICA_SET, &name, own_spec);
    let metadata = child::metadata(&mut set);
    metadata.set("labels", labels);
    child::copy(&maker.value["metadata"], "annotations", metadata);
    metadata
        .entry("annotations")
        .remove("kubectl.kubernetes.io/last-applied-configuration");
    child::set_owner(&mut set, maker);

    let mut sources = Sources::template("");
    sources.copied("metadata.labels", "spec.template.metadata.labels");
    Some(Made::new(set, 1, sources))
}

pub fn pods(set: &Object) -> Vec<Made> {
    let Some(count) = child::wanted(set.value.at("spec.replicas")) else {
        return Vec::new();
    };
    let Some(pod) = child::pod(set, &format!("{}-", set.id.name)) else {
        return Vec::new();
    };
    vec![Made::new(pod, count, Sources::template("spec.template"))]
}

pub fn ephemeral_claims(pod: &Object) -> Vec<Made> {
    let mut claims = Vec::new();
    for (index, volume) in pod.value.at("spec.volumes").items().iter().enumerate() {
        let template = volume.at("ephemeral.volumeClaimTemplate");
        if template.as_map().is_none() {
            continue;
        }
        let name = format!("{}-{}", pod.id.name, volume["name"].text());
        let mut claim = child::from_template(pod, CLAIM, &name, template);
        child::set_owner(&mut claim, pod);
        let path = format!("spec.volumes[{index}].ephemeral.volumeClaimTemplate");
        claims.push(Made::new(claim, 1, Sources::template(path)));
    }
    claims
}
