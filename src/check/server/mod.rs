//! What the API server's own code checks, beyond the schema: a file for each API group.
//!
//! A kind has `check_KIND`, written with [`field_checks::FieldChecks`], and if some of its fields cannot change,
//! `check_KIND_update`, written with [`Update`]. [`rules_for`] lists them. `docs/architecture.md` says how to add one.
//!
//! A rule also runs on an object that fails its schema, so any field may be missing or have the wrong type. Report on a
//! reference into the object, never on a copy or a missing field: the path is found from the value's address.

mod admission_registration;
mod api_registration;
mod apiextensions;
mod apps;
mod autoscaling;
mod batch;
mod coordination;
mod core;
mod csi;
pub mod custom_resource;
mod devices;
mod endpoints;
mod expression;
mod feature;
mod field;
mod field_checks;
mod flow_control;
mod meta;
mod networking;
mod node;
mod normalize;
mod pod;
mod policy;
mod rbac;
mod service_cidr;
mod update;

pub use meta::check_metadata;
pub use pod::containers;

use self::admission_registration::{policy as admission_policy, webhook};
use self::core::{account, config, quota, replication, service, storage};
use self::update::Update;
use crate::object::GroupKind;
use crate::problem::{Code, Findings, Problem};
use crate::schema::Release;
use crate::value::Value;

pub fn check<'v>(of: &GroupKind, value: &'v Value, findings: &mut Findings<'v>) {
    if let Some(rules) = rules_for(of) {
        (rules.check)(value, findings);
    }
}

pub fn check_update<'v>(of: &GroupKind, old: &Value, new: &'v Value, findings: &mut Findings<'v>) {
    if let Some(rules) = rules_for(of)
        && let Some(check_update) = rules.check_update
    {
        check_update(Update { old, new }, findings);
    }
}

/// The note on one of Kubernetes' own kinds for which there are no rules here.
pub fn unchecked_kind(release: &Release, of: &GroupKind) -> Option<Problem> {
    if rules_for(of).is_some() || !release.has(of) {
        return None;
    }
    let message =
        format!("`{of}` is checked against its schema, but not by the server's own rules");
    let hint = "`kubectl apply --server-side --dry-run=server` asks a cluster";
    Some(
        Problem::new(Code::NotChecked, message)
            .field("kind")
            .hint(hint),
    )
}

/// Of the release of Kubernetes whose rules apply, such as 34.
fn minor(findings: &Findings) -> u32 {
    findings.minor().unwrap_or(Release::DEFAULT_MINOR)
}

struct KindRules {
    /// What must hold for any object of the kind.
    check: for<'v> fn(&'v Value, &mut Findings<'v>),
    /// What must hold between an object and its earlier version.
    check_update: Option<for<'o, 'v> fn(Update<'o, 'v>, &mut Findings<'v>)>,
}

/// `None` for a custom kind, and for one whose rules beget does not have.
fn rules_for(of: &GroupKind) -> Option<KindRules> {
    let rules = match (of.group.as_str(), of.kind.as_str()) {
        ("", "Pod") => KindRules {
            check: pod::check_pod,
            check_update: Some(pod::check_pod_update),
        },
        ("", "Service") => KindRules {
            check: service::check_service,
            check_update: Some(service::check_service_update),
        },
        ("", "ConfigMap") => KindRules {
            check: config::check_config_map,
            check_update: Some(config::check_config_map_update),
        },
        ("", "Secret") => KindRules {
            check: config::check_secret,
            check_update: Some(config::check_secret_update),
        },
        ("", "Namespace") => KindRules {
            check: config::check_namespace,
            check_update: None,
        },
        ("", "ResourceQuota") => KindRules {
            check: quota::check_quota,
            check_update: Some(quota::check_quota_update),
        },
        ("", "LimitRange") => KindRules {
            check: quota::check_limit_range,
            check_update: None,
        },
        ("", "PersistentVolume") => KindRules {
            check: storage::check_volume,
            check_update: Some(storage::check_volume_update),
        },
        ("", "PersistentVolumeClaim") => KindRules {
            check: storage::check_claim,
            check_update: Some(storage::check_claim_update),
        },
        ("storage.k8s.io", "StorageClass") => KindRules {
            check: storage::check_class,
            check_update: Some(storage::check_class_update),
        },
        ("apps", "Deployment") => KindRules {
            check: apps::check_deployment,
            check_update: Some(apps::check_deployment_update),
        },
        ("apps", "ReplicaSet") => KindRules {
            check: apps::check_workload,
            check_update: Some(apps::check_workload_update),
        },
        ("apps", "DaemonSet") => KindRules {
            check: apps::check_daemon_set,
            check_update: Some(apps::check_workload_update),
        },
        ("apps", "StatefulSet") => KindRules {
            check: apps::check_stateful_set,
            check_update: Some(apps::check_stateful_set_update),
        },
        ("batch", "Job") => KindRules {
            check: batch::check_job,
            check_update: Some(batch::check_job_update),
        },
        ("batch", "CronJob") => KindRules {
            check: batch::check_cron_job,
            check_update: None,
        },
        ("networking.k8s.io", "Ingress") => KindRules {
            check: networking::check_ingress,
            check_update: None,
        },
        ("networking.k8s.io", "IngressClass") => KindRules {
            check: networking::check_ingress_class,
            check_update: Some(networking::check_ingress_class_update),
        },
        ("networking.k8s.io", "NetworkPolicy") => KindRules {
            check: networking::check_network_policy,
            check_update: None,
        },
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => KindRules {
            check: rbac::check_role,
            check_update: None,
        },
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => KindRules {
            check: rbac::check_binding,
            check_update: Some(rbac::check_binding_update),
        },
        ("autoscaling", "HorizontalPodAutoscaler") => KindRules {
            check: autoscaling::check_autoscaler,
            check_update: None,
        },
        ("policy", "PodDisruptionBudget") => KindRules {
            check: policy::check_disruption_budget,
            check_update: None,
        },
        ("scheduling.k8s.io", "PriorityClass") => KindRules {
            check: policy::check_priority_class,
            check_update: Some(policy::check_priority_class_update),
        },
        ("apiextensions.k8s.io", "CustomResourceDefinition") => KindRules {
            check: apiextensions::check_definition,
            check_update: Some(apiextensions::check_definition_update),
        },
        ("", "ServiceAccount") => KindRules {
            check: account::check_service_account,
            check_update: None,
        },
        ("", "ReplicationController") => KindRules {
            check: replication::check_controller,
            check_update: Some(replication::check_controller_update),
        },
        ("", "PodTemplate") => KindRules {
            check: replication::check_pod_template,
            check_update: None,
        },
        ("", "Endpoints") => KindRules {
            check: endpoints::check_endpoints,
            check_update: None,
        },
        ("discovery.k8s.io", "EndpointSlice") => KindRules {
            check: endpoints::check_slice,
            check_update: Some(endpoints::check_slice_update),
        },
        ("networking.k8s.io", "ServiceCIDR") => KindRules {
            check: service_cidr::check_service_cidr,
            check_update: Some(service_cidr::check_service_cidr_update),
        },
        ("storage.k8s.io", "CSIDriver") => KindRules {
            check: csi::check_driver,
            check_update: Some(csi::check_driver_update),
        },
        ("storage.k8s.io", "VolumeAttributesClass") => KindRules {
            check: csi::check_attributes_class,
            check_update: Some(csi::check_attributes_class_update),
        },
        (
            "admissionregistration.k8s.io",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        ) => KindRules {
            check: webhook::check_configuration,
            check_update: None,
        },
        ("admissionregistration.k8s.io", "ValidatingAdmissionPolicy") => KindRules {
            check: admission_policy::check_validating_policy,
            check_update: None,
        },
        ("admissionregistration.k8s.io", "ValidatingAdmissionPolicyBinding") => KindRules {
            check: admission_policy::check_validating_binding,
            check_update: None,
        },
        ("admissionregistration.k8s.io", "MutatingAdmissionPolicy") => KindRules {
            check: admission_policy::check_mutating_policy,
            check_update: None,
        },
        ("admissionregistration.k8s.io", "MutatingAdmissionPolicyBinding") => KindRules {
            check: admission_policy::check_mutating_binding,
            check_update: None,
        },
        ("apiregistration.k8s.io", "APIService") => KindRules {
            check: api_registration::check_api_service,
            check_update: None,
        },
        ("node.k8s.io", "RuntimeClass") => KindRules {
            check: node::check_runtime_class,
            check_update: Some(node::check_runtime_class_update),
        },
        ("coordination.k8s.io", "Lease") => KindRules {
            check: coordination::check_lease,
            check_update: None,
        },
        ("flowcontrol.apiserver.k8s.io", "FlowSchema") => KindRules {
            check: flow_control::check_flow_schema,
            check_update: None,
        },
        ("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration") => KindRules {
            check: flow_control::check_priority_level,
            check_update: None,
        },
        ("resource.k8s.io", "DeviceClass") => KindRules {
            check: devices::check_class,
            check_update: None,
        },
        ("resource.k8s.io", "ResourceClaim") => KindRules {
            check: devices::check_claim,
            check_update: Some(devices::check_spec_update),
        },
        ("resource.k8s.io", "ResourceClaimTemplate") => KindRules {
            check: devices::check_template,
            check_update: Some(devices::check_spec_update),
        },
        _ => return None,
    };
    Some(rules)
}
