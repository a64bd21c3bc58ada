//! What the registry adds to a new object of one of Kubernetes' own kinds.

use super::edit::{at_mut, fill, include, items_at, put};
use super::new_pod;
use crate::admission::UNKNOWN;
use crate::object::Object;
use crate::value::{Value, value};

pub fn prepare(object: &mut Object, minor: u32) {
    let Object { id, value } = object;
    if has_generation(&id.of.kind, minor) {
        put(value.entry("metadata"), "generation", 1);
    }
    match id.of.kind.as_str() {
        "APIService" | "CustomResourceDefinition" => value.set("status", UNKNOWN),
        "CertificateSigningRequest" => name_requester(value.entry("spec")),
        "DaemonSet" => {
            let annotations = value.entry("metadata").entry("annotations");
            fill(annotations, super::TEMPLATE_GENERATION, "1");
        }
        "Job" => select_own_pods(value),
        "Namespace" => include(value.entry("spec").entry("finalizers"), "kubernetes".into()),
        "PersistentVolume" => {
            protect(value, "kubernetes.io/pv-protection");
            put(value.entry("status"), "lastPhaseTransitionTime", UNKNOWN);
        }
        "PersistentVolumeClaim" => {
            protect(value, "kubernetes.io/pvc-protection");
            mirror_data_source(value.entry("spec"));
        }
        "Pod" => new_pod::prepare(value, minor),
        "Service" => allocate(value.entry("spec")),
        "ServiceAccount" => {
            for secret in items_at(value, "secrets") {
                if let Value::Map(reference) = secret {
                    reference.retain(|key, _| key == "name");
                }
            }
        }
        "VolumeAttributesClass" if minor >= 34 => protect(value, "kubernetes.io/vac-protection"),
        _ => {}
    }
}

fn has_generation(kind: &str, minor: u32) -> bool {
    match kind {
        "CronJob"
        | "CustomResourceDefinition"
        | "DaemonSet"
        | "Deployment"
        | "DeviceClass"
        | "EndpointSlice"
        | "FlowSchema"
        | "Ingress"
        | "IngressClass"
        | "Job"
        | "MutatingAdmissionPolicy"
        | "MutatingAdmissionPolicyBinding"
        | "MutatingWebhookConfiguration"
        | "NetworkPolicy"
        | "Pod"
        | "PodDisruptionBudget"
        | "PodTemplate"
        | "PriorityClass"
        | "PriorityLevelConfiguration"
        | "ReplicaSet"
        | "ReplicationController"
        | "ResourceSlice"
        | "StatefulSet"
        | "ValidatingAdmissionPolicy"
        | "ValidatingAdmissionPolicyBinding"
        | "ValidatingWebhookConfiguration" => true,
        "HorizontalPodAutoscaler" => minor >= 37,
        _ => false,
    }
}

fn protect(object: &mut Value, finalizer: &str) {
    include(
        object.entry("metadata").entry("finalizers"),
        finalizer.into(),
    );
}

fn name_requester(spec: &mut Value) {
    for key in ["extra", "groups", "uid", "username"] {
        put(spec, key, UNKNOWN);
    }
}

fn select_own_pods(job: &mut Value) {
    if job.at("spec.manualSelector") != &Value::Bool(false) {
        return;
    }
    let name = job.at("metadata.name").clone();
    let Some(metadata) = at_mut(job, "spec.template.metadata") else {
        return;
    };
    let labels = metadata.entry("labels");
    add_job_labels(labels, name);
    let selector = job.entry("spec").entry("selector").entry("matchLabels");
    fill(selector, "batch.kubernetes.io/controller-uid", UNKNOWN);
}

pub fn add_job_labels(labels: &mut Value, name: Value) {
    fill(labels, "batch.kubernetes.io/controller-uid", UNKNOWN);
    fill(labels, "batch.kubernetes.io/job-name", name.clone());
    fill(labels, "controller-uid", UNKNOWN);
    fill(labels, "job-name", name);
}

/// `dataSource` and `dataSourceRef` stand for each other.
fn mirror_data_source(spec: &mut Value) {
    let reference = spec["dataSourceRef"].clone();
    if reference.is_set() {
        if reference["namespace"].is_null() {
            fill(spec, "dataSource", reference);
        }
        return;
    }
    let Some(source) = spec.remove("dataSource") else {
        return;
    };
    // The server ignores any other kind in the older field.
    let is_claim =
        source["kind"] == "PersistentVolumeClaim" && source["apiGroup"].text().is_empty();
    let is_snapshot =
        source["kind"] == "VolumeSnapshot" && source["apiGroup"] == "snapshot.storage.k8s.io";
    if is_claim || is_snapshot {
        spec.set("dataSource", source.clone());
        spec.set("dataSourceRef", source);
    }
}

fn allocate(spec: &mut Value) {
    if spec["type"] == "ExternalName" {
        return;
    }
    allocate_addresses(spec);
    let is_balancer = spec["type"] == "LoadBalancer";
    if spec["type"] == "NodePort"
        || (is_balancer && spec["allocateLoadBalancerNodePorts"].is_true())
    {
        for port in items_at(spec, "ports") {
            fill(port, "nodePort", UNKNOWN);
        }
    }
    if is_balancer && spec["externalTrafficPolicy"] == "Local" {
        fill(spec, "healthCheckNodePort", UNKNOWN);
    }
}

/// Which families of addresses the cluster has is not known.
fn allocate_addresses(spec: &mut Value) {
    fill(spec, "clusterIP", UNKNOWN);
    let address = spec["clusterIP"].clone();
    let is_headless = address == "None";
    if is_headless && spec["selector"].is_null() {
        fill(spec, "ipFamilyPolicy", "RequireDualStack");
    }
    fill(spec, "ipFamilyPolicy", "SingleStack");
    if spec["ipFamilyPolicy"] == "SingleStack" {
        fill(spec, "clusterIPs", vec![address]);
        fill(spec, "ipFamilies", vec![Value::from(UNKNOWN)]);
        return;
    }
    if is_headless {
        fill(spec, "clusterIPs", value!(["None"]));
    } else if spec["clusterIPs"].items().len() < 2 {
        put(spec, "clusterIPs", UNKNOWN);
    }
    if spec["ipFamilies"].items().len() < 2 {
        put(spec, "ipFamilies", UNKNOWN);
    }
}
