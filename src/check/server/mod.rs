//! What the API server's own code checks, beyond the schema: a file for each API group.

mod apiextensions;
mod apps;
mod autoscaling;
mod batch;
mod core;
mod cron;
mod meta;
mod networking;
mod pod;
mod policy;
mod rbac;
mod rules;
mod update;

pub use meta::metadata;
pub use pod::containers;

use self::core::{config as data, quota, service, storage};
use self::update::Update;
use crate::object::GroupKind;
use crate::problem::Findings;
use crate::value::Value;

pub fn check<'v>(of: &GroupKind, value: &'v Value, findings: &mut Findings<'v>) {
    if let Some(rules) = rules(of).0 {
        rules(value, findings);
    }
}

pub fn check_update<'v>(of: &GroupKind, old: &Value, new: &'v Value, findings: &mut Findings<'v>) {
    if let Some(rules) = rules(of).1 {
        rules(Update { old, new }, findings);
    }
}

type Rules = for<'v> fn(&'v Value, &mut Findings<'v>);
type UpdateRules = for<'o, 'v> fn(Update<'o, 'v>, &mut Findings<'v>);

/// What the server's own code checks for a kind, beyond its schema.
fn rules(of: &GroupKind) -> (Option<Rules>, Option<UpdateRules>) {
    let (rules, update): (Rules, Option<UpdateRules>) = match (of.group.as_str(), of.kind.as_str())
    {
        ("", "Pod") => (pod::pod, Some(pod::update)),
        ("", "Service") => (service::check, Some(service::update)),
        ("", "ConfigMap") => (data::config_map, Some(data::update_config_map)),
        ("", "Secret") => (data::secret, Some(data::update_secret)),
        ("", "Namespace") => (data::namespace, None),
        ("", "ResourceQuota") => (quota::quota, Some(quota::update_quota)),
        ("", "LimitRange") => (quota::limit_range, None),
        ("", "PersistentVolume") => (storage::volume, Some(storage::update_volume)),
        ("", "PersistentVolumeClaim") => (storage::claim, Some(storage::update_claim)),
        ("storage.k8s.io", "StorageClass") => (storage::class, Some(storage::update_class)),
        ("apps", "Deployment") => (apps::deployment, Some(apps::update_deployment)),
        ("apps", "ReplicaSet") => (apps::workload, Some(apps::update_workload)),
        ("apps", "DaemonSet") => (apps::daemon_set, Some(apps::update_workload)),
        ("apps", "StatefulSet") => (apps::stateful_set, Some(apps::update_stateful_set)),
        ("batch", "Job") => (batch::job, Some(batch::update_job)),
        ("batch", "CronJob") => (batch::cron_job, None),
        ("networking.k8s.io", "Ingress") => (networking::ingress, None),
        ("networking.k8s.io", "IngressClass") => (
            networking::ingress_class,
            Some(networking::update_ingress_class),
        ),
        ("networking.k8s.io", "NetworkPolicy") => (networking::network_policy, None),
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => (rbac::role, None),
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => {
            (rbac::binding, Some(rbac::update_binding))
        }
        ("autoscaling", "HorizontalPodAutoscaler") => (autoscaling::autoscaler, None),
        ("policy", "PodDisruptionBudget") => (policy::disruption_budget, None),
        ("scheduling.k8s.io", "PriorityClass") => {
            (policy::priority_class, Some(policy::update_priority_class))
        }
        ("apiextensions.k8s.io", "CustomResourceDefinition") => (
            apiextensions::definition,
            Some(apiextensions::update_definition),
        ),
        _ => return (None, None),
    };
    (Some(rules), update)
}
