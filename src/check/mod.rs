//! The API server's answer, worked out offline. A false refusal is worse than a miss.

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
pub mod tree;
mod update;

use std::borrow::Cow;

pub use meta::metadata;

use self::core::{config as data, quota, service, storage};
use self::update::Update;
use crate::config::{self, Levels};
use crate::findings::Findings;
use crate::object::{GroupKind, Object, Scope};
use crate::problem::Problem;
use crate::schema::{Catalog, Lookup, Schema};
use crate::value::{FieldPath, Value};

/// An object's own levels, such as `unknown-field=off, enum=warning`.
pub const ANNOTATION: &str = "beget.dev/checks";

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

/// Why the server would refuse to create this object. Paths are the object's.
pub fn object(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    let (mut problems, schema) = match catalog.lookup(of, object.version()) {
        Lookup::Found {
            schema,
            ignores_status,
        } => (Vec::new(), Some((schema, ignores_status))),
        Lookup::Refused(problem) => (vec![problem], None),
        Lookup::Unknown => {
            let resource = format!("{}.{}", catalog.plural(of), of.group);
            let note = Problem::note(
                "no-schema",
                format!("`{of}` is not checked, as its CRD is not in `crds`"),
            );
            (
                vec![note.hint(format!(
                    "kubectl get crd {resource} -o yaml > crds/{of}.yaml"
                ))],
                None,
            )
        }
    };
    if object.id.namespace.is_empty() && catalog.scope(of) == Some(Scope::Namespaced) {
        let problem = Problem::error(
            "missing-namespace",
            format!(
                "`{}` is a namespaced kind, and this one has no namespace",
                of.kind
            ),
        );
        problems.push(
            problem
                .key("metadata")
                .hint("set `metadata.namespace`; otherwise the applier picks one, or fails"),
        );
    }
    let mut findings = Findings::new(of.is_secret());
    metadata(object, &mut findings);
    problems.extend(findings.finish(&object.value));
    if let Some((schema, ignores_status)) = schema.filter(|_| !object.is_encrypted()) {
        let value = as_stored(&object.value, schema, ignores_status);
        let mut findings = Findings::new(of.is_secret());
        schema.validate(&value, &mut findings);
        problems.extend(findings.finish(&value));
        let mut findings = Findings::new(of.is_secret());
        rules(of).0.inspect(|rules| rules(&value, &mut findings));
        for problem in findings.finish(&value) {
            if !problems
                .iter()
                .any(|earlier| earlier.is_error() && explains(earlier, &problem))
            {
                problems.push(problem);
            }
        }
    }
    problems.extend(tree::plain_secret(object));
    adjust(levels, object, problems)
}

/// Whether a rule's finding only follows from an earlier one.
fn explains(earlier: &Problem, later: &Problem) -> bool {
    let beside = &earlier.path.0[..earlier.path.0.len().saturating_sub(1)];
    let is_mistyped = earlier.code == "unknown-field"
        && later.code == "required"
        && later.path.0.starts_with(beside)
        && later.path.0.len() <= beside.len() + 1;
    is_mistyped || (!earlier.path.is_empty() && later.path.0.starts_with(&earlier.path.0))
}

/// Why the server would refuse to change `before` into `after`.
pub fn update(catalog: &Catalog, before: &Object, after: &Object, levels: &Levels) -> Vec<Problem> {
    let Lookup::Found {
        schema,
        ignores_status,
    } = catalog.lookup(&after.id.of, after.version())
    else {
        return Vec::new();
    };
    // How a version converts to another, and what is encrypted, cannot be known.
    if before.version() != after.version() || before.is_encrypted() || after.is_encrypted() {
        return Vec::new();
    }
    let (old, new) = (
        as_stored(&before.value, schema, ignores_status),
        as_stored(&after.value, schema, ignores_status),
    );
    let mut findings = Findings::new(after.id.of.is_secret());
    schema.validate_update(&old, &new, &mut findings);
    rules(&after.id.of).1.inspect(|rules| {
        rules(
            Update {
                old: &old,
                new: &new,
            },
            &mut findings,
        )
    });
    adjust(levels, after, findings.finish(&new))
}

/// Why the server would refuse this object only because it is new: a CEL rule with `optionalOldSelf`.
pub fn creation(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let found = catalog
        .crd(&object.id.of)
        .filter(|_| !object.is_encrypted())
        .map(|_| catalog.lookup(&object.id.of, object.version()));
    let Some(Lookup::Found {
        schema,
        ignores_status,
    }) = found
    else {
        return Vec::new();
    };
    let (new, mut findings) = (
        as_stored(&object.value, schema, ignores_status),
        Findings::default(),
    );
    schema.validate_update(&Value::Null, &new, &mut findings);
    adjust(levels, object, findings.finish(&new))
        .into_iter()
        .filter(|problem| problem.is_error() && problem.code != "config")
        .collect()
}

/// A custom resource as the server validates it: with its defaults, and without a status that it cannot set.
fn as_stored<'a>(value: &'a Value, schema: &Schema, ignores_status: bool) -> Cow<'a, Value> {
    let mut value = Cow::Borrowed(value);
    if schema.has_defaults() {
        schema.apply_defaults(value.to_mut());
    }
    if ignores_status && value.get("status").is_some() {
        value.to_mut().remove("status");
    }
    value
}

/// Turns problems down or off, as the repository and the object ask.
pub fn adjust(levels: &Levels, object: &Object, mut problems: Vec<Problem>) -> Vec<Problem> {
    let mut own = Levels::new();
    for entry in object
        .annotation(ANNOTATION)
        .split(',')
        .filter(|entry| !entry.trim().is_empty())
    {
        let (code, name) = entry.split_once('=').unwrap_or((entry, ""));
        match config::level(code.trim(), name.trim()) {
            Ok((code, level)) => drop(own.insert(code, level)),
            Err(problem) => problems
                .push(problem.field(FieldPath::from("metadata.annotations").key(ANNOTATION))),
        }
    }
    problems.retain_mut(
        |problem| match own.get(problem.code).or(levels.get(problem.code)) {
            Some(level) => level.inspect(|level| problem.severity = *level).is_some(),
            None => true,
        },
    );
    problems
}
