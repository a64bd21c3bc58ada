//! The defaults that depend on nothing.

use crate::admission::stored::go_types::Fallback;
use crate::value::from_json;

/// A Go type, and the defaults of its fields as JSON.
#[rustfmt::skip]
pub const CONSTANTS: &[(&str, &str)] = &[
    ("admissionregistration.v1.MatchResources", r#"{
        "matchPolicy": "Equivalent",
        "namespaceSelector": {},
        "objectSelector": {}
    }"#),
    ("admissionregistration.v1.MutatingAdmissionPolicySpec", r#"{"failurePolicy": "Fail"}"#),
    ("admissionregistration.v1.MutatingWebhook", r#"{
        "failurePolicy": "Fail",
        "matchPolicy": "Equivalent",
        "namespaceSelector": {},
        "objectSelector": {},
        "reinvocationPolicy": "Never",
        "timeoutSeconds": 10
    }"#),
    ("admissionregistration.v1.NamedRuleWithOperations", r#"{"scope": "*"}"#),
    ("admissionregistration.v1.RuleWithOperations", r#"{"scope": "*"}"#),
    ("admissionregistration.v1.ServiceReference", r#"{"port": 443}"#),
    ("admissionregistration.v1.ValidatingAdmissionPolicySpec", r#"{"failurePolicy": "Fail"}"#),
    ("admissionregistration.v1.ValidatingWebhook", r#"{
        "failurePolicy": "Fail",
        "matchPolicy": "Equivalent",
        "namespaceSelector": {},
        "objectSelector": {},
        "timeoutSeconds": 10
    }"#),
    ("apiextensions.v1.Spec", r#"{"conversion": {"strategy": "None"}}"#),
    ("apps.v1.DaemonSetSpec", r#"{"revisionHistoryLimit": 10}"#),
    ("apps.v1.DaemonSetUpdateStrategy", r#"{"type": "RollingUpdate"}"#),
    ("apps.v1.DeploymentSpec", r#"{"progressDeadlineSeconds": 600, "replicas": 1, "revisionHistoryLimit": 10}"#),
    ("apps.v1.DeploymentStrategy", r#"{"type": "RollingUpdate"}"#),
    ("apps.v1.ReplicaSetSpec", r#"{"replicas": 1}"#),
    ("apps.v1.StatefulSetPersistentVolumeClaimRetentionPolicy", r#"{"whenDeleted": "Retain", "whenScaled": "Retain"}"#),
    ("apps.v1.StatefulSetSpec", r#"{
        "persistentVolumeClaimRetentionPolicy": {},
        "podManagementPolicy": "OrderedReady",
        "replicas": 1,
        "revisionHistoryLimit": 10
    }"#),
    ("autoscaling.v1.HorizontalPodAutoscalerSpec", r#"{"minReplicas": 1, "targetCPUUtilizationPercentage": 80}"#),
    ("autoscaling.v2.HorizontalPodAutoscalerSpec", r#"{
        "metrics": [{"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 80}}}],
        "minReplicas": 1
    }"#),
    ("batch.v1.CronJobSpec", r#"{
        "concurrencyPolicy": "Allow",
        "failedJobsHistoryLimit": 1,
        "successfulJobsHistoryLimit": 3,
        "suspend": false
    }"#),
    ("batch.v1.PodFailurePolicyOnPodConditionsPattern", r#"{"status": "True"}"#),
    ("core.v1.AzureDiskVolumeSource", r#"{
        "cachingMode": "ReadWrite",
        "fsType": "ext4",
        "kind": "Shared",
        "readOnly": false
    }"#),
    ("core.v1.ConfigMapVolumeSource", r#"{"defaultMode": 420}"#),
    ("core.v1.Container", r#"{"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File"}"#),
    ("core.v1.ContainerPort", r#"{"protocol": "TCP"}"#),
    ("core.v1.DownwardAPIVolumeSource", r#"{"defaultMode": 420}"#),
    ("core.v1.EndpointPort", r#"{"protocol": "TCP"}"#),
    ("core.v1.EphemeralContainer", r#"{
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File"
    }"#),
    ("core.v1.FileKeySelector", r#"{"optional": false}"#),
    ("core.v1.GRPCAction", r#"{"service": ""}"#),
    ("core.v1.HTTPGetAction", r#"{"path": "/", "scheme": "HTTP"}"#),
    ("core.v1.HostPathVolumeSource", r#"{"type": ""}"#),
    ("core.v1.ISCSIPersistentVolumeSource", r#"{"iscsiInterface": "default"}"#),
    ("core.v1.ISCSIVolumeSource", r#"{"iscsiInterface": "default"}"#),
    ("core.v1.NamespaceStatus", r#"{"phase": "Active"}"#),
    ("core.v1.ObjectFieldSelector", r#"{"apiVersion": "v1"}"#),
    ("core.v1.PersistentVolumeClaimSpec", r#"{"volumeMode": "Filesystem"}"#),
    ("core.v1.PersistentVolumeClaimStatus", r#"{"phase": "Pending"}"#),
    ("core.v1.PersistentVolumeSpec", r#"{"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"}"#),
    ("core.v1.PersistentVolumeStatus", r#"{"phase": "Pending"}"#),
    ("core.v1.PodSpec", r#"{
        "dnsPolicy": "ClusterFirst",
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "terminationGracePeriodSeconds": 30
    }"#),
    ("core.v1.Probe", r#"{"failureThreshold": 3, "periodSeconds": 10, "successThreshold": 1, "timeoutSeconds": 1}"#),
    ("core.v1.ProjectedVolumeSource", r#"{"defaultMode": 420}"#),
    ("core.v1.RBDPersistentVolumeSource", r#"{"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"}"#),
    ("core.v1.RBDVolumeSource", r#"{"keyring": "/etc/ceph/keyring", "pool": "rbd", "user": "admin"}"#),
    ("core.v1.ReplicationControllerSpec", r#"{"replicas": 1}"#),
    ("core.v1.ScaleIOPersistentVolumeSource", r#"{"fsType": "xfs", "storageMode": "ThinProvisioned"}"#),
    ("core.v1.ScaleIOVolumeSource", r#"{"fsType": "xfs", "storageMode": "ThinProvisioned"}"#),
    ("core.v1.Secret", r#"{"type": "Opaque"}"#),
    ("core.v1.SecretVolumeSource", r#"{"defaultMode": 420}"#),
    ("core.v1.ServiceAccountTokenProjection", r#"{"expirationSeconds": 3600}"#),
    ("core.v1.ServicePort", r#"{"protocol": "TCP"}"#),
    ("core.v1.ServiceSpec", r#"{"sessionAffinity": "None", "type": "ClusterIP"}"#),
    ("discovery.v1.EndpointPort", r#"{"name": "", "protocol": "TCP"}"#),
    ("flowcontrol.v1.ExemptPriorityLevelConfiguration", r#"{"lendablePercent": 0, "nominalConcurrencyShares": 0}"#),
    ("flowcontrol.v1.FlowSchemaSpec", r#"{"matchingPrecedence": 1000}"#),
    ("flowcontrol.v1.LimitedPriorityLevelConfiguration", r#"{"lendablePercent": 0, "nominalConcurrencyShares": 30}"#),
    ("flowcontrol.v1.QueuingConfiguration", r#"{"handSize": 8, "queueLengthLimit": 50, "queues": 64}"#),
    ("networking.v1.IngressClassParametersReference", r#"{"scope": "Cluster"}"#),
    ("networking.v1.NetworkPolicyPort", r#"{"protocol": "TCP"}"#),
    ("rbac.v1.RoleRef", r#"{"apiGroup": "rbac.authorization.k8s.io"}"#),
    ("resource.v1.DeviceSubRequest", r#"{"allocationMode": "ExactCount"}"#),
    ("resource.v1.DeviceToleration", r#"{"operator": "Equal"}"#),
    ("resource.v1.ExactDeviceRequest", r#"{"allocationMode": "ExactCount"}"#),
    ("scheduling.v1.PriorityClass", r#"{"preemptionPolicy": "PreemptLowerPriority"}"#),
    ("storage.v1.CSIDriverSpec", r#"{
        "attachRequired": true,
        "fsGroupPolicy": "ReadWriteOnceWithFSType",
        "podInfoOnMount": false,
        "requiresRepublish": false,
        "seLinuxMount": false,
        "storageCapacity": false,
        "volumeLifecycleModes": ["Persistent"]
    }"#),
    ("storage.v1.StorageClass", r#"{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"}"#),
];

pub fn constants(go_type: &str) -> Vec<Fallback> {
    let Some((_, json)) = CONSTANTS.iter().find(|(name, _)| *name == go_type) else {
        return Vec::new();
    };
    let defaults = from_json(json.as_bytes()).expect("the defaults are JSON");
    let mut fallbacks = Vec::new();
    for (name, value) in defaults.entries() {
        fallbacks.push(Fallback {
            name: name.clone(),
            value: value.clone(),
        });
    }
    fallbacks
}
