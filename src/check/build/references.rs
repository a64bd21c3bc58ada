//! The fields in which Kustomize looks for other objects' names. It does so in every build, goes by the kind's name in
//! whichever group, and fails if it meets what it does not expect.

use crate::object::{GroupKind, Object};
use crate::problem::{Code, Problem};
use crate::text::cut;
use crate::value::Value;

const RBAC: &str = "rbac.authorization.k8s.io";

const IN_CONTAINER: &[&str] = &[
    "env.valueFrom.configMapKeyRef.name",
    "env.valueFrom.secretKeyRef.name",
    "envFrom.configMapRef.name",
    "envFrom.secretRef.name",
];
const IN_POD: &[&str] = &[
    "imagePullSecrets.name",
    "priorityClassName",
    "serviceAccountName",
    "volumes.configMap.name",
    "volumes.persistentVolumeClaim.claimName",
    "volumes.projected.sources.configMap.name",
    "volumes.projected.sources.secret.name",
    "volumes.secret.secretName",
];

pub fn unfollowable(object: &Object) -> Option<Problem> {
    let root = &object.value;
    let at = first_obstacle(&object.id.of, root)?;
    let message = format!(
        "Kustomize looks here for a name in every `{}`, and fails on {}",
        object.id.of.kind,
        match at {
            Value::Map(_) => "a mapping without `name`",
            other => other.type_name(),
        }
    );
    Some(Problem::new(Code::BreaksBuild, message).field(root.path_of(at).unwrap_or_default()))
}

fn first_obstacle<'v>(of: &GroupKind, root: &'v Value) -> Option<&'v Value> {
    if let Some(path) = pod_path(of)
        && let Some(obstacle) = follow(root, path, &in_pod)
    {
        return Some(obstacle);
    }
    if of.is("RoleBinding.rbac.authorization.k8s.io")
        && let Some(obstacle) = root["subjects"].items().iter().find_map(in_subject)
    {
        return Some(obstacle);
    }
    in_any(root, other_paths(of))
}

fn pod_path(of: &GroupKind) -> Option<&'static str> {
    match of.kind.as_str() {
        "Pod" => Some("spec"),
        "PodTemplate" => Some("template.spec"),
        "CronJob" => Some("spec.jobTemplate.spec.template.spec"),
        "DaemonSet"
        | "Deployment"
        | "Job"
        | "ReplicaSet"
        | "ReplicationController"
        | "StatefulSet" => Some("spec.template.spec"),
        _ => None,
    }
}

fn other_paths(of: &GroupKind) -> &'static [&'static str] {
    match (of.group.as_str(), of.kind.as_str()) {
        (_, "HorizontalPodAutoscaler") => &["spec.scaleTargetRef.name"],
        (_, "Ingress") => &[
            "spec.backend.serviceName",
            "spec.defaultBackend.service.name",
            "spec.ingressClassName",
            "spec.rules.http.paths.backend.service.name",
            "spec.rules.http.paths.backend.serviceName",
            "spec.tls.secretName",
        ],
        (_, "Node") => &["spec.configSource.configMap"],
        (_, "PersistentVolume") => &["spec.azureFile.secretName", "spec.storageClassName"],
        (_, "PersistentVolumeClaim") => &["spec.storageClassName", "spec.volumeName"],
        (_, "Role" | "ClusterRole") => &["rules.resourceNames"],
        (_, "ServiceAccount") => &["imagePullSecrets.name"],
        ("apps", "StatefulSet") => &[
            "spec.serviceName",
            "spec.volumeClaimTemplates.spec.storageClassName",
        ],
        (_, "StatefulSet") => &["spec.volumeClaimTemplates.spec.storageClassName"],
        (_, "StorageClass") => &[
            "parameters.adminSecretName",
            "parameters.secretName",
            "parameters.secretRef",
            "parameters.userSecretName",
        ],
        (RBAC, "RoleBinding" | "ClusterRoleBinding") => &["roleRef.name", "subjects"],
        ("admissionregistration.k8s.io", _) => {
            &["spec.policyName", "webhooks.clientConfig.service"]
        }
        ("apiregistration.k8s.io", "APIService") => &["spec.service.name"],
        ("serving.knative.dev", "Service") => {
            &["spec.template.spec.containers.env.valueFrom.secretKeyRef.name"]
        }
        _ => &[],
    }
}

fn in_pod(pod: &Value) -> Option<&Value> {
    for list in ["containers", "initContainers"] {
        if let Some(obstacle) = follow(pod, list, &|containers| in_any(containers, IN_CONTAINER)) {
            return Some(obstacle);
        }
    }
    in_any(pod, IN_POD)
}

fn in_any<'v>(value: &'v Value, paths: &[&str]) -> Option<&'v Value> {
    paths.iter().find_map(|path| follow(value, path, &in_name))
}

/// Follows dotted keys into every item of a list on the way. A scalar is an obstacle, and `at_end` says what else is.
fn follow<'v>(
    value: &'v Value,
    path: &str,
    at_end: &dyn Fn(&'v Value) -> Option<&'v Value>,
) -> Option<&'v Value> {
    if path.is_empty() {
        return at_end(value);
    }
    match value {
        Value::Null => None,
        Value::List(items) => items.iter().find_map(|item| follow(item, path, at_end)),
        Value::Map(map) => {
            let (key, rest) = cut(path, b'.').unwrap_or((path, ""));
            follow(map.get(key)?, rest, at_end)
        }
        _ => Some(value),
    }
}

/// Kustomize takes a name, a mapping with a `name`, or a list of those.
fn in_name(value: &Value) -> Option<&Value> {
    let is_obstacle = |one: &&Value| match one {
        Value::Map(map) => map.get("name").is_none(),
        Value::List(_) => true,
        _ => false,
    };
    match value {
        Value::List(items) => items.iter().find(is_obstacle),
        _ => Some(value).filter(is_obstacle),
    }
}

/// It reads a RoleBinding's subjects once more, for the namespaces that they name.
fn in_subject(subject: &Value) -> Option<&Value> {
    if subject.as_map().is_none() {
        return Some(subject);
    }
    let namespace = subject.get("namespace")?;
    let kind = subject.get("kind")?;
    match kind.as_str() {
        None => Some(kind),
        Some("ServiceAccount") if namespace.as_str().is_none() => Some(namespace),
        Some(_) => None,
    }
}
