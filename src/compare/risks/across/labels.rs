//! Labels that decide who may do what, because something selects by them: a ClusterRole's and a Namespace's.

use std::collections::HashSet;

use super::lookup::{self, Search};
use super::selectors::{
    CILIUM_PREFIX, IN_DOUBT, Relabelling, Selectors, is_policy_mentioning, label_keys,
};
use crate::compare::{Action, Change, Comparison, Consequence};
use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::File;
use crate::risk::Risk;
use crate::value::{FieldPath, Value, value};

const CLUSTER_ROLE: &str = "ClusterRole.rbac.authorization.k8s.io";
/// The server's own roles select the labels that start with this.
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to-";
/// The server gives it to every Namespace.
const NAME_LABEL: &str = "kubernetes.io/metadata.name";
/// A part of the kind or the group of each policy that selects namespaces.
const POLICIES: [&str; 5] = [
    "networkpolicy",
    "webhookconfiguration",
    "admissionpolicy",
    "kyverno.io",
    "gatekeeper.sh",
];

struct Relabelled<'a> {
    change: &'a mut Change,
    labels: Relabelling,
}

struct AggregationRules;

/// The policies whose text has one of some labels' keys.
struct PoliciesMentioning(HashSet<String>);

/// How a policy selects namespaces.
enum Selection {
    ForConnections(Value),
    ForAdmission(Value),
    /// A key that it asks about in a language of its own, as Calico and Cilium do.
    ByKey(String),
}

struct NamespacePolicies {
    connections: Selectors,
    admission: Selectors,
    keys: HashSet<String>,
}

pub fn mark(comparison: &Comparison, changes: &mut [Change]) -> Result<(), Problem> {
    // In a new environment, each policy is judged as it is added.
    if comparison.baseline.is_empty() {
        return Ok(());
    }
    mark_cluster_roles(comparison, relabelled(comparison, changes, CLUSTER_ROLE))?;
    mark_namespaces(comparison, relabelled(comparison, changes, "Namespace"))
}

/// The changes to the labels of a kind that are not yet `access`.
fn relabelled<'a>(
    comparison: &Comparison,
    changes: &'a mut [Change],
    kind: &str,
) -> Vec<Relabelled<'a>> {
    let field = FieldPath::from("metadata.labels");
    let mut found = Vec::new();
    for change in changes {
        if !change.id().of.is(kind) || change.is_removal() || change.has_risk(Risk::Access) {
            continue;
        }
        if change.action == Action::Changed && !change.touches(&field) {
            continue;
        }
        let object = change.object.object();
        let mut labels = Relabelling {
            before: value!({}),
            after: object.value.at("metadata.labels").clone(),
        };
        if let Some(earlier) = change.earlier() {
            labels.before = earlier.object().value.at("metadata.labels").clone();
        }
        if object.id.of.is("Namespace") {
            labels.before.set(NAME_LABEL, object.id.name.clone());
            labels.after.set(NAME_LABEL, object.id.name.clone());
        }
        let handler = change.owner().handler(comparison.cluster);
        if labels.before != labels.after && handler.builds(&object) {
            found.push(Relabelled { change, labels });
        }
    }
    found
}

fn mark_cluster_roles(comparison: &Comparison, roles: Vec<Relabelled>) -> Result<(), Problem> {
    if roles.is_empty() {
        return Ok(());
    }
    let rules = lookup::everywhere(comparison, comparison.wanted, &AggregationRules)?;
    let selectors = Selectors::new(rules.found.into_iter().collect());
    for Relabelled { change, labels } in roles {
        let effect = if is_aggregated_otherwise_by_the_server(&labels)
            || selectors.any_selects_otherwise(&labels)
        {
            "changes rights in the cluster, as another ClusterRole aggregates by its labels."
        } else if !rules.is_complete {
            IN_DOUBT
        } else {
            continue;
        };
        change.add_risk(Consequence::new(Risk::Access, effect));
    }
    Ok(())
}

fn is_aggregated_otherwise_by_the_server(labels: &Relabelling) -> bool {
    labels.changed_keys().into_iter().any(|key| {
        key.starts_with(AGGREGATE_TO)
            && (labels.before[key] == "true" || labels.after[key] == "true")
    })
}

fn mark_namespaces(comparison: &Comparison, namespaces: Vec<Relabelled>) -> Result<(), Problem> {
    if namespaces.is_empty() {
        return Ok(());
    }
    let keys = namespaces
        .iter()
        .flat_map(|namespace| namespace.labels.changed_keys());
    let search = PoliciesMentioning(keys.map(String::from).collect());
    let selections = lookup::everywhere(comparison, comparison.wanted, &search)?;
    let policies = NamespacePolicies::new(selections.found);
    for Relabelled { change, labels } in namespaces {
        let effect = match policies.effect(change.action, &labels) {
            Some(effect) => effect,
            None if !selections.is_complete => IN_DOUBT,
            None => continue,
        };
        change.add_risk(Consequence::new(Risk::Access, effect));
    }
    Ok(())
}

impl NamespacePolicies {
    fn new(selections: Vec<Selection>) -> NamespacePolicies {
        let mut connections = HashSet::new();
        let mut admission = HashSet::new();
        let mut keys = HashSet::new();
        for selection in selections {
            match selection {
                Selection::ForConnections(selector) => connections.insert(selector),
                Selection::ForAdmission(selector) => admission.insert(selector),
                Selection::ByKey(key) => keys.insert(key),
            };
        }
        NamespacePolicies {
            connections: Selectors::new(connections),
            admission: Selectors::new(admission),
            keys,
        }
    }

    fn effect(&self, action: Action, labels: &Relabelling) -> Option<&'static str> {
        if self.connections.any_selects_otherwise(labels)
            || labels
                .changed_keys()
                .iter()
                .any(|key| self.keys.contains(*key))
        {
            return Some("changes who may connect, as a network policy selects by its labels.");
        }
        // A new namespace that opts in to a policy weakens nothing.
        let is_other_scope = match action {
            Action::Added => self.admission.any_ceases_to_select(labels),
            _ => self.admission.any_selects_otherwise(labels),
        };
        if is_other_scope {
            return Some("changes what it admits, as an admission policy selects by its labels.");
        }
        None
    }
}

impl Search for AggregationRules {
    type Found = Value;

    fn may_be_in(&self, file: &File) -> bool {
        lookup::kind_label(file) == "clusterrole" && file.text.contains("aggregationRule")
    }

    fn read(&self, role: &Object) -> Vec<Value> {
        role.value
            .at("aggregationRule.clusterRoleSelectors")
            .items()
            .to_vec()
    }
}

impl Search for PoliciesMentioning {
    type Found = Selection;

    fn may_be_in(&self, file: &File) -> bool {
        is_policy_mentioning(file, &POLICIES, &self.0)
    }

    fn read(&self, policy: &Object) -> Vec<Selection> {
        let mut found = Vec::new();
        add_selections(policy, &policy.value["spec"], &mut found);
        add_selections(policy, &policy.value["specs"], &mut found);
        add_selections(policy, &policy.value["webhooks"], &mut found);
        found
    }
}

fn add_selections(policy: &Object, part: &Value, found: &mut Vec<Selection>) {
    if let Some((_, key)) = part.text().split_once(CILIUM_PREFIX) {
        found.push(Selection::ByKey(key.into()));
    }
    for item in part.items() {
        add_selections(policy, item, found);
    }
    for (name, field) in part.entries() {
        if let Some((_, key)) = name.split_once(CILIUM_PREFIX) {
            found.push(Selection::ByKey(key.into()));
        } else if name != "namespaceSelector" && name != "namespaces" {
            add_selections(policy, field, found);
        } else if let Some(expression) = field.as_str() {
            found.extend(label_keys(expression).map(|key| Selection::ByKey(key.into())));
        } else if policy.id.of.kind.ends_with("NetworkPolicy") {
            found.push(Selection::ForConnections(field.clone()));
        } else {
            found.push(Selection::ForAdmission(field.clone()));
        }
    }
}
