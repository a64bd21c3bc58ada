//! The fields that the server and well-known controllers add to an object, for when the holder does not tell enough.

use crate::object::GroupKind;
use crate::pattern::wildcard;
use crate::value::{FieldPath, Step, Value};

/// A field and all that is inside it. An item of a list is no step of the path.
struct Fields {
    /// With its group, or empty for any.
    kind: &'static str,
    /// Keys with dots between them.
    path: &'static str,
}

const fn of(kind: &'static str, path: &'static str) -> Fields {
    Fields { kind, path }
}

/// The server picks these once, and nobody can change them.
const ASSIGNED: &[Fields] = &[
    of("Job.batch", "spec.selector"),
    of("Namespace", "spec.finalizers"),
    of("PersistentVolumeClaim", "spec.volumeName"),
    of("Service", "spec.clusterIPs"),
    // It asks for one sync, and is gone when that is done.
    of("Application.argoproj.io", "operation"),
];

/// Labels and annotations, of the object or of a template in it, that are ordinary even if a person wrote them: the
/// server's, and those that ask a controller to do something once.
const PASSING_KEYS: &[&str] = &[
    "argocd.argoproj.io/hydrate",
    "argocd.argoproj.io/refresh",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "cattle.io/timestamp",
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "force-sync",
    "kubectl.kubernetes.io/restartedAt",
    "kubernetes.io/change-cause",
    "kubernetes.io/metadata.name",
    "reconcile.fluxcd.io/forceAt",
    "reconcile.fluxcd.io/requestedAt",
    "reconcile.fluxcd.io/resetAt",
];

/// What is ordinary unless a person or the applier has set it.
const USUAL: &[Fields] = &[
    of("", "metadata.finalizers"),
    of("APIService.apiregistration.k8s.io", "spec.caBundle"),
    of(
        "CustomResourceDefinition.apiextensions.k8s.io",
        "spec.conversion.webhook.clientConfig.caBundle",
    ),
    of("Ingress.networking.k8s.io", "spec.ingressClassName"),
    of(
        "MutatingWebhookConfiguration.admissionregistration.k8s.io",
        "webhooks.clientConfig.caBundle",
    ),
    of("PersistentVolume", "spec.claimRef"),
    of("PersistentVolumeClaim", "spec.dataSource"),
    of("PersistentVolumeClaim", "spec.dataSourceRef"),
    of("PersistentVolumeClaim", "spec.storageClassName"),
    of("PersistentVolumeClaim", "spec.volumeAttributesClassName"),
    of("Rollout.argoproj.io", "spec.restartAt"),
    of("Service", "spec.healthCheckNodePort"),
    of("Service", "spec.ipFamilies"),
    of("Service", "spec.ipFamilyPolicy"),
    of("Service", "spec.loadBalancerClass"),
    of("Service", "spec.ports.nodePort"),
    of("ServiceAccount", "imagePullSecrets"),
    of("ServiceAccount", "secrets"),
    of(
        "ValidatingWebhookConfiguration.admissionregistration.k8s.io",
        "webhooks.clientConfig.caBundle",
    ),
];

/// The same for labels and annotations.
const USUAL_KEYS: &[&str] = &[
    "*.cattle.io/*",
    "*.openshift.io/*",
    "autoscaling.alpha.kubernetes.io/*",
    "cattle.io/*",
    "cloud.google.com/neg*",
    "cni.projectcalico.org/*",
    "control-plane.alpha.kubernetes.io/leader",
    "controller.cert-manager.io/*",
    "cronworkflows.argoproj.io/*",
    "crossplane.io/external-*",
    "endpoints.kubernetes.io/*",
    "k8s.ovn.org/*",
    "k8s.v1.cni.cncf.io/network*-status",
    "kubernetes.azure.com/*",
    "kubernetes.io/legacy-token-*",
    "kubernetes.io/service-account.uid",
    "kubesphere.io/*",
    "metallb.*/ip-allocated-from-pool",
    "notified.notifications.argoproj.io",
    "olm.operatorgroup.uid/*",
    "openshift.io/*",
    "policies.kyverno.io/*",
    "pv.kubernetes.io/*",
    "reloader.stakater.com/last-reloaded-from",
    "scaledobject.keda.sh/name",
    "service.kubernetes.io/*-id",
    "velero.io/*-name",
    "volume.*kubernetes.io/*",
    "workflows.argoproj.io/*",
];

/// What lets someone in, and so counts even if a controller holds it.
const GRANTS: &[Fields] = &[
    of("ClusterRole.rbac.authorization.k8s.io", "rules"),
    of("ClusterRoleBinding.rbac.authorization.k8s.io", "subjects"),
    of("NetworkPolicy.networking.k8s.io", "spec"),
    of("Role.rbac.authorization.k8s.io", "rules"),
    of("RoleBinding.rbac.authorization.k8s.io", "subjects"),
];

/// What stops a controller's work. No controller sets these for its own ends, but for a queue that holds a Job back.
const HALTS: [&str; 3] = ["spec.paused", "spec.shutdown", "spec.suspend"];

/// Where a field is: in which kind, and below which keys.
pub struct Site<'a> {
    pub of: &'a GroupKind,
    keys: Vec<&'a str>,
}

impl<'a> Site<'a> {
    pub fn new(of: &'a GroupKind, path: &'a FieldPath) -> Site<'a> {
        let mut keys = Vec::new();
        for step in &path.0 {
            if let Step::Key(key) = step {
                keys.push(key.as_str());
            }
        }
        Site { of, keys }
    }

    pub fn keys(&self) -> &[&'a str] {
        &self.keys
    }

    /// Whether it is this field, or inside it.
    pub fn is_within(&self, path: &str) -> bool {
        let mut keys = self.keys.iter();
        path.split('.').all(|key| keys.next() == Some(&key))
    }

    pub fn is_in_pod_spec(&self) -> bool {
        self.of.is("Pod") && self.is_within("spec")
    }

    /// Whether it is ordinary whoever holds it.
    pub fn is_assigned(&self, value: &Value) -> bool {
        if self.of.is("Service") && self.is_within("spec.clusterIP") {
            return value != "None";
        }
        if self.of.is("Job.batch") && self.has_key_like(&["controller-uid", "job-name"]) {
            return true;
        }
        self.is_among(ASSIGNED) || self.has_key_like(PASSING_KEYS)
    }

    pub fn is_usual(&self) -> bool {
        self.is_among(USUAL) || self.has_key_like(USUAL_KEYS)
    }

    pub fn grants(&self) -> bool {
        self.is_among(GRANTS)
    }

    pub fn halts(&self, value: &Value) -> bool {
        let is_on = value.is_true() || !value.text().is_empty();
        is_on && HALTS.iter().any(|path| self.is_within(path))
    }

    /// Whether it stands for a whole container in a workload's template.
    pub fn names_container(&self) -> bool {
        matches!(
            self.keys[..],
            [
                ..,
                "template",
                "spec",
                "containers" | "initContainers",
                "name"
            ]
        )
    }

    /// Whether it counts even if nobody holds it. It was then left behind when its manager's entry was removed.
    pub fn is_never_a_default(&self) -> bool {
        let is_data = self.is_within("data") || self.is_within("binaryData");
        (is_data && (self.of.is("ConfigMap") || self.of.is_secret()))
            || self.is_within("metadata.ownerReferences")
            // The server copies it back from the older `serviceAccount`, which an apply does not remove.
            || matches!(self.keys[..], [.., "template", "spec", "serviceAccountName"])
    }

    fn is_among(&self, table: &[Fields]) -> bool {
        let mut rows = table.iter();
        rows.any(|row| (row.kind.is_empty() || self.of.is(row.kind)) && self.is_within(row.path))
    }

    fn has_key_like(&self, patterns: &[&str]) -> bool {
        match self.keys[..] {
            [.., "metadata", "annotations" | "labels", key] => {
                patterns.iter().any(|pattern| wildcard(pattern, key))
            }
            _ => false,
        }
    }
}
