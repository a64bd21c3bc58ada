//! Whether two versions of an object that governs rights say the same.

use super::defaults::{ADMISSION, NETWORK_POLICY, RBAC, without_defaults};
use crate::diff;
use crate::object::Object;
use crate::schema::{Catalog, Lookup};
use crate::value::{FieldPath, Value, value};

/// The annotations that decide whether, or for what, a policy is enforced.
const SWITCHES: [&str; 2] = [
    "istio.io/dry-run",
    "pod-policies.kyverno.io/autogen-controllers",
];
/// The fields of a `spec` that are only for people to read.
const FOR_PEOPLE: [&str; 5] = [
    "description",
    "displayHtmlName",
    "displayName",
    "localization",
    "themes",
];
/// A role with more combinations of group, resource and verb is compared by its rules as they are written.
const MOST_GRANTS: usize = 10_000;

pub fn differ(catalog: &Catalog, old: &Object, new: &Object) -> bool {
    let before = essence(catalog, old);
    let after = essence(catalog, new);
    SWITCHES
        .iter()
        .any(|key| old.annotation(key) != new.annotation(key))
        || diff::differ_in_rights(&before, &after, catalog.shape(new))
}

fn essence(catalog: &Catalog, object: &Object) -> Object {
    let of = &object.id.of;
    let mut value = object.value.clone();
    if let Lookup::Found(served) = catalog.lookup(of, object.version()) {
        served.schema.apply_defaults(&mut value);
    }
    for key in ["apiVersion", "metadata", "status"] {
        value.remove(key);
    }
    match of.group.as_str() {
        "rbac.authorization.k8s.io" => value = of_rbac(&value, &object.id.namespace),
        "networking.k8s.io" => value = of_network_policy(&value),
        "admissionregistration.k8s.io" => value = of_admission(&value),
        _ => drop_what_is_for_people(object, &mut value),
    }
    Object {
        id: object.id.clone(),
        value,
    }
}

fn drop_what_is_for_people(object: &Object, value: &mut Value) {
    for path in ["spec", "spec.forProvider"] {
        if let Some(spec) = FieldPath::from(path).follow_mut(value) {
            for key in FOR_PEOPLE {
                spec.remove(key);
            }
            // Its identity is `clientId`.
            if object.id.of.kind == "KeycloakClient" {
                spec.remove("name");
            }
        }
    }
}

fn of_rbac(written: &Value, namespace: &str) -> Value {
    let mut value = without_defaults(written, RBAC);
    if let Some(subjects) = value.get_mut("subjects") {
        for subject in subjects.items_mut() {
            if subject["kind"] != "ServiceAccount" || subject["namespace"] == namespace {
                subject.remove("namespace");
            }
        }
    }
    if let Some(grants) = grants(value["rules"].items()) {
        value.set("rules", grants);
    }
    make_sets(&mut value);
    value
}

/// A rule for each thing that some rules allow, so that it makes no difference how they are grouped.
fn grants(rules: &[Value]) -> Option<Vec<Value>> {
    let mut all = Vec::new();
    for rule in rules {
        let mut partial = vec![value!({})];
        for (key, choices) in rule.entries() {
            if all.len() + partial.len() * choices.items().len() > MOST_GRANTS {
                return None;
            }
            let mut longer = Vec::new();
            for start in &partial {
                for choice in choices.items() {
                    let mut grant = start.clone();
                    grant.set(key, vec![choice.clone()]);
                    longer.push(grant);
                }
            }
            partial = longer;
        }
        all.extend(partial);
    }
    Some(all)
}

fn of_network_policy(written: &Value) -> Value {
    let mut value = without_defaults(written, NETWORK_POLICY);
    let spec = value.entry("spec");
    if spec["policyTypes"].is_null() {
        let types = if spec["egress"].is_set() {
            value!(["Ingress", "Egress"])
        } else {
            value!(["Ingress"])
        };
        spec.set("policyTypes", types);
    }
    make_sets(&mut value);
    value
}

fn of_admission(written: &Value) -> Value {
    let mut value = without_defaults(written, ADMISSION);
    if let Some(webhooks) = value.get_mut("webhooks") {
        for webhook in webhooks.items_mut() {
            // Certificates are renewed all the time, and decide nothing about what is admitted.
            webhook.entry("clientConfig").remove("caBundle");
            make_sets(webhook.entry("rules"));
        }
    }
    let spec = value.entry("spec");
    for key in ["matchConstraints", "matchResources", "validationActions"] {
        make_sets(spec.entry(key));
    }
    for validation in spec.entry("validations").items_mut() {
        validation.remove("message");
        validation.remove("messageExpression");
    }
    value
}

/// Sorts every list in a tree, and drops what it repeats.
fn make_sets(value: &mut Value) {
    match value {
        Value::List(items) => {
            for item in items.iter_mut() {
                make_sets(item);
            }
            items.sort_by_cached_key(Value::to_string);
            items.dedup();
        }
        Value::Map(map) => {
            for (_, field) in map.iter_mut() {
                make_sets(field);
            }
        }
        _ => {}
    }
}
