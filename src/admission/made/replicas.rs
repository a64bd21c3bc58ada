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
const HASH_LABEL: &str = "pod-template-hash";
/// As long as most hashes of a template are.
const HASH_IN_NAME: &str = "5555555555";
const LONGEST_NAME: usize = 253;

pub fn replica_set(deployment: &Object) -> Vec<Made> {
    let spec = &deployment.value["spec"];
    let Some(replicas) = child::wanted(&spec["replicas"]) else {
        return Vec::new();
    };
    if child::may_be_on(&spec["paused"]) {
        return Vec::new();
    }
    let mut own_spec = Value::Null;
    for key in ["minReadySeconds", "replicas", "selector", "template"] {
        child::copy(spec, key, &mut own_spec);
    }
    put(
        own_spec.entry("selector").entry("matchLabels"),
        HASH_LABEL,
        UNKNOWN,
    );
    let labels = own_spec.entry("template").entry("metadata").entry("labels");
    put(labels, HASH_LABEL, UNKNOWN);
    let labels = labels.clone();

    let stem = child::cut(&deployment.id.name, LONGEST_NAME - HASH_IN_NAME.len() - 1);
    let name = format!("{stem}-{HASH_IN_NAME}");
    let mut set = child::with_spec(deployment, REPLICA_SET, &name, own_spec);
    child::metadata(&mut set).set("labels", labels);
    child::metadata(&mut set).set("annotations", annotations(deployment, replicas));
    child::set_owner(&mut set, deployment);

    let mut sources = Sources::template("");
    sources.copied("metadata.labels", "spec.template.metadata.labels");
    vec![Made::new(set, 1, sources)]
}

fn annotations(deployment: &Object, replicas: u64) -> Value {
    let mut annotations = deployment.value.at("metadata.annotations").clone();
    annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    put(
        &mut annotations,
        "deployment.kubernetes.io/desired-replicas",
        replicas.to_string(),
    );
    put(
        &mut annotations,
        "deployment.kubernetes.io/max-replicas",
        UNKNOWN,
    );
    put(&mut annotations, DEPLOYMENT_REVISION, UNKNOWN);
    annotations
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
