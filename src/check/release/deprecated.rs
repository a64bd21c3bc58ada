//! What the API server warns of as deprecated.

use super::places::{pod_of, visit};
use crate::check::server::containers;
use crate::object::{GroupKind, Object, join_api_version};
use crate::problem::{Code, Findings, Problem};
use crate::schema::Catalog;
use crate::text::shorten;
use crate::value::{FieldPath, Value};

/// In characters. The server takes no longer `deprecationWarning`.
const LONGEST_WARNING: usize = 256;
const CLASS_ANNOTATION: &str = "volume.beta.kubernetes.io/storage-class";

pub fn check<'v>(minor: u32, object: &'v Object, findings: &mut Findings<'v>) {
    let value = &object.value;
    if let Some(pod) = pod_of(object) {
        check_pod(pod, findings);
    }
    match object.id.of.kind.as_str() {
        "CSIStorageCapacity" => {
            check_label_keys(&value["nodeTopology"]["matchLabels"], findings);
            check_labels_at(value, "nodeTopology.matchExpressions.key", findings);
        }
        "Endpoints" => {
            let problem = deprecated("`Endpoints` is deprecated since Kubernetes 1.33");
            findings.add(
                &value["kind"],
                problem.hint("use `EndpointSlice` of `discovery.k8s.io/v1`"),
            );
        }
        "Ingress" if value["spec"]["ingressClassName"].is_null() => {
            check_annotation(
                value,
                "kubernetes.io/ingress.class",
                "set `spec.ingressClassName`",
                findings,
            );
        }
        "PersistentVolume" => check_volume(value, findings),
        "PersistentVolumeClaim" => check_annotation(
            value,
            CLASS_ANNOTATION,
            "set `spec.storageClassName`",
            findings,
        ),
        "RuntimeClass" => check_label_keys(&value["scheduling"]["nodeSelector"], findings),
        "Service" => check_service(minor, value, findings),
        "ServiceAccount" => {
            let hint = "keep Secrets apart by namespaces";
            check_annotation(
                value,
                "kubernetes.io/enforce-mountable-secrets",
                hint,
                findings,
            );
        }
        "StorageClass" => check_labels_at(
            value,
            "allowedTopologies.matchLabelExpressions.key",
            findings,
        ),
        _ => {}
    }
}

/// A version that its CRD marks as deprecated.
pub fn custom_version(catalog: &Catalog, object: &Object) -> Option<Problem> {
    let of = &object.id.of;
    let crd = catalog.crd(of)?;
    let deprecation_of = |name: &str| match crd.version(name) {
        Ok(Some(version)) => version.deprecation.as_ref(),
        Ok(None) | Err(_) => None,
    };
    let warning = deprecation_of(object.version())?;
    let mut current: Vec<&str> = crd.served.iter().map(|name| name.as_str()).collect();
    current.retain(|name| deprecation_of(name).is_none());
    Some(deprecated_version(of, object.version(), warning, &current))
}

/// `warning` is the version's `deprecationWarning`, and `current` has the versions to use instead. Either may be empty.
pub fn deprecated_version(
    of: &GroupKind,
    version: &str,
    warning: &str,
    current: &[&str],
) -> Problem {
    let api_version = join_api_version(&of.group, version);
    let problem =
        deprecated(format!("`{}` is deprecated in `{api_version}`", of.kind)).field("apiVersion");
    if !warning.is_empty() {
        let line = shorten(warning, LONGEST_WARNING).replace(char::is_control, " ");
        return problem.hint(format!("its CRD says: {line}"));
    }
    let mut choices: Vec<String> = current
        .iter()
        .map(|name| format!("`{}`", join_api_version(&of.group, name)))
        .collect();
    if choices.is_empty() {
        return problem;
    }
    choices.sort();
    problem.hint(format!("use {}", choices.join(" or ")))
}

fn deprecated(message: impl Into<String>) -> Problem {
    Problem::new(Code::Deprecated, message)
}

fn add_on_key<'v>(holder: &'v Value, key: &str, problem: Problem, findings: &mut Findings<'v>) {
    findings.add(holder, problem.key(FieldPath::default().key(key)));
}

fn check_annotation<'v>(object: &'v Value, key: &str, hint: &str, findings: &mut Findings<'v>) {
    let annotations = &object["metadata"]["annotations"];
    if annotations.get(key).is_some() {
        let problem = deprecated(format!("the annotation `{key}` is deprecated")).hint(hint);
        add_on_key(annotations, key, problem, findings);
    }
}

fn check_service<'v>(minor: u32, service: &'v Value, findings: &mut Findings<'v>) {
    let hint = "use `service.kubernetes.io/topology-mode`";
    check_annotation(
        service,
        "service.kubernetes.io/topology-aware-hints",
        hint,
        findings,
    );
    let spec = &service["spec"];
    if minor >= 35 && spec["trafficDistribution"] == "PreferClose" {
        let problem = deprecated("`PreferClose` is deprecated since Kubernetes 1.35");
        findings.add(
            &spec["trafficDistribution"],
            problem.hint("use `PreferSameZone`, which means the same"),
        );
    }
    let is_proxied = spec["clusterIP"] != "None" && spec["type"] != "ExternalName";
    if minor >= 36 && is_proxied && !spec["externalIPs"].items().is_empty() {
        let problem = deprecated(
            "`externalIPs` is deprecated since Kubernetes 1.36, and some clusters ignore it",
        )
        .hint("use `type: LoadBalancer`, or a Gateway");
        add_on_key(spec, "externalIPs", problem, findings);
    }
}

fn check_volume<'v>(volume: &'v Value, findings: &mut Findings<'v>) {
    check_annotation(
        volume,
        CLASS_ANNOTATION,
        "set `spec.storageClassName`",
        findings,
    );
    check_annotation(
        volume,
        "volume.beta.kubernetes.io/mount-options",
        "set `spec.mountOptions`",
        findings,
    );
    let spec = &volume["spec"];
    let policy = &spec["persistentVolumeReclaimPolicy"];
    if policy == "Recycle" {
        let hint = "use `Retain`, or let a StorageClass provision volumes";
        findings.add(policy, deprecated("`Recycle` is deprecated").hint(hint));
    }
    // The server warns of Flocker only in a pod.
    if spec["flocker"].is_null() {
        check_volume_source(spec, findings);
    }
    check_labels_at(
        spec,
        "nodeAffinity.required.nodeSelectorTerms.matchExpressions.key",
        findings,
    );
}

/// `holder` is a pod's volume, or a PersistentVolume's `spec`.
fn check_volume_source<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    for (key, source) in holder.entries() {
        let removed_in = match key.as_str() {
            "photonPersistentDisk" => 16,
            "scaleIO" => 22,
            "flocker" | "quobyte" | "storageos" => 25,
            "glusterfs" => 26,
            "cephfs" | "rbd" => 31,
            _ => continue,
        };
        if source.is_set() {
            let message = format!(
                "`{key}` volumes are deprecated, and have not worked since Kubernetes 1.{removed_in}"
            );
            add_on_key(
                holder,
                key,
                deprecated(message).hint("use a CSI driver"),
                findings,
            );
        }
    }
}

fn check_pod<'v>(pod: &'v Value, findings: &mut Findings<'v>) {
    let spec = &pod["spec"];
    check_label_keys(&spec["nodeSelector"], findings);
    let affinity = &spec["affinity"]["nodeAffinity"];
    if affinity.is_set() {
        let required = &affinity["requiredDuringSchedulingIgnoredDuringExecution"];
        check_labels_at(required, "nodeSelectorTerms.matchExpressions.key", findings);
        for preferred in affinity["preferredDuringSchedulingIgnoredDuringExecution"].items() {
            check_labels_at(preferred, "preference.matchExpressions.key", findings);
        }
    }
    check_labels_at(spec, "topologySpreadConstraints.topologyKey", findings);
    for volume in spec["volumes"].items() {
        check_volume_source(volume, findings);
        if volume["gitRepo"].is_set() {
            let problem = deprecated(
                "`gitRepo` volumes are deprecated, and are off by default since Kubernetes 1.33",
            )
            .hint("clone into an `emptyDir` from an init container");
            add_on_key(volume, "gitRepo", problem, findings);
        }
    }
    for (key, _) in pod["metadata"]["annotations"].entries() {
        if !findings.is_full(Code::Deprecated)
            && let Some(hint) = hint_for_pod_annotation(key, pod)
        {
            check_annotation(pod, key, hint, findings);
        }
    }
}

/// `None` if the annotation is not deprecated, or stands beside the field that replaces it.
fn hint_for_pod_annotation(key: &str, pod: &Value) -> Option<&'static str> {
    const SECCOMP: &str =
        "it has had no effect since Kubernetes 1.27; set `securityContext.seccompProfile`";
    let spec = &pod["spec"];
    let (prefix, name) = key.split_once('/')?;
    let container = || containers(spec).find(|container| container["name"] == name);
    match (prefix, name) {
        ("scheduler.alpha.kubernetes.io", "critical-pod") => {
            Some("it has had no effect since Kubernetes 1.16; set `priorityClassName`")
        }
        ("security.alpha.kubernetes.io", "sysctls" | "unsafe-sysctls") => {
            Some("it has had no effect since Kubernetes 1.11; set `securityContext.sysctls`")
        }
        ("seccomp.security.alpha.kubernetes.io", "pod") => {
            lacks(spec, "seccompProfile").then_some(SECCOMP)
        }
        ("container.seccomp.security.alpha.kubernetes.io", _) => {
            lacks(container()?, "seccompProfile").then_some(SECCOMP)
        }
        ("container.apparmor.security.beta.kubernetes.io", _) => {
            let has_no_field =
                lacks(container()?, "appArmorProfile") && lacks(spec, "appArmorProfile");
            has_no_field.then_some("set `securityContext.appArmorProfile`")
        }
        _ => None,
    }
}

/// `holder` is a pod's `spec`, or a container.
fn lacks(holder: &Value, profile: &str) -> bool {
    holder["securityContext"][profile].is_null()
}

fn check_label_keys<'v>(labels: &'v Value, findings: &mut Findings<'v>) {
    for (key, _) in labels.entries() {
        if let Some(problem) = of_node_label(key) {
            add_on_key(labels, key, problem, findings);
        }
    }
}

fn check_labels_at<'v>(holder: &'v Value, path: &str, findings: &mut Findings<'v>) {
    visit(holder, path, &mut |label| {
        if let Some(problem) = of_node_label(label.text()) {
            findings.add(label, problem);
        }
    });
}

fn of_node_label(label: &str) -> Option<Problem> {
    let hint = match label {
        "beta.kubernetes.io/arch" => "use `kubernetes.io/arch`",
        "beta.kubernetes.io/os" => "use `kubernetes.io/os`",
        "beta.kubernetes.io/instance-type" => "use `node.kubernetes.io/instance-type`",
        "failure-domain.beta.kubernetes.io/region" => "use `topology.kubernetes.io/region`",
        "failure-domain.beta.kubernetes.io/zone" => "use `topology.kubernetes.io/zone`",
        "node-role.kubernetes.io/master" => "use `node-role.kubernetes.io/control-plane`",
        "scheduler.alpha.kubernetes.io/preferAvoidPods" => "use taints and tolerations",
        "app.kubernetes.io/created-by" => "select nodes by a label of your own",
        _ => return None,
    };
    Some(deprecated(format!("the node label `{label}` is deprecated")).hint(hint))
}
