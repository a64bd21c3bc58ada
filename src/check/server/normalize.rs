//! Gives one form to values that the server stores alike: without defaults, and with quantities by size.
//!
//! The form is only for comparing, and is never shown.

use crate::quantity::Quantity;
use crate::value::Value;

use Scalar::{False, Number, Text};

/// The values that mean the same as leaving a field out, by the field's name. A name alone is enough, as it means one
/// thing in all that is compared.
const DEFAULTS: &[(&str, Scalar)] = &[
    // A pod
    ("dnsPolicy", Text("ClusterFirst")),
    ("hostIPC", False),
    ("hostNetwork", False),
    ("hostPID", False),
    ("preemptionPolicy", Text("PreemptLowerPriority")),
    ("priority", Number(0)),
    ("restartPolicy", Text("Always")),
    ("schedulerName", Text("default-scheduler")),
    ("terminationGracePeriodSeconds", Number(30)),
    // A container
    ("divisor", Number(0)),
    ("hostPort", Number(0)),
    ("protocol", Text("TCP")),
    ("stdin", False),
    ("stdinOnce", False),
    ("terminationMessagePath", Text("/dev/termination-log")),
    ("terminationMessagePolicy", Text("File")),
    ("tty", False),
    // A probe, in which the server takes 0 for "not set"
    ("failureThreshold", Number(0)),
    ("failureThreshold", Number(3)),
    ("initialDelaySeconds", Number(0)),
    ("periodSeconds", Number(0)),
    ("periodSeconds", Number(10)),
    ("scheme", Text("HTTP")),
    ("successThreshold", Number(0)),
    ("successThreshold", Number(1)),
    ("timeoutSeconds", Number(0)),
    ("timeoutSeconds", Number(1)),
    // Volumes and storage
    ("defaultMode", Number(0o644)),
    ("expirationSeconds", Number(3600)),
    ("iscsiInterface", Text("default")),
    ("lun", Number(0)),
    ("partition", Number(0)),
    ("readOnly", False),
    ("reclaimPolicy", Text("Delete")),
    ("volumeBindingMode", Text("Immediate")),
    ("volumeMode", Text("Filesystem")),
    // A StatefulSet
    ("podManagementPolicy", Text("OrderedReady")),
    // A Job, and a condition in its `podFailurePolicy`
    ("completionMode", Text("NonIndexed")),
    ("status", Text("True")),
];

/// Mappings of strings whose keys are the user's, so that no default applies in them.
const STRING_MAPS: &[&str] = &[
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "parameters",
    "volumeAttributes",
    "options",
];
const QUANTITY_MAPS: &[&str] = &["requests", "limits", "overhead"];
const QUANTITY_FIELDS: &[&str] = &["sizeLimit", "divisor"];

#[derive(Clone, Copy)]
enum Scalar {
    Text(&'static str),
    Number(i64),
    False,
}

impl Scalar {
    /// Quotes make no difference: a quantity may be `0` or `"0"`.
    fn matches(self, value: &Value) -> bool {
        match self {
            Text(text) => value == text,
            Number(number) => *value == Value::Int(number) || *value == *number.to_string(),
            False => *value == Value::Bool(false) || value == "false",
        }
    }
}

/// For a mapping or a list whose own name makes no difference. Null if nothing is left.
pub fn normalized(value: &Value) -> Value {
    normalized_field("", value)
}

/// The value of a field named `key`. Null if nothing is left.
pub fn normalized_field(key: &str, value: &Value) -> Value {
    match value {
        Value::Map(_) => normalized_mapping(key, value),
        Value::List(items) if items.is_empty() => Value::Null,
        Value::List(items) => Value::List(items.iter().map(normalized_item).collect()),
        _ if is_default(key, value) => Value::Null,
        _ if QUANTITY_FIELDS.contains(&key) => normalized_quantity(value),
        _ => value.clone(),
    }
}

fn normalized_mapping(key: &str, mapping: &Value) -> Value {
    let mut kept = Vec::new();
    for (name, field) in mapping.entries() {
        let field = if STRING_MAPS.contains(&key) {
            field.text().into()
        } else if QUANTITY_MAPS.contains(&key) {
            normalized_quantity(field)
        } else if is_default_within(key, name, field) {
            Value::Null
        } else {
            normalized_field(name, field)
        };
        if field.is_set() {
            kept.push((name.clone(), field));
        }
    }
    if kept.is_empty() {
        return Value::Null;
    }
    Value::Map(kept.into())
}

/// An empty string in a list, such as an argument, is a value like any other.
fn normalized_item(item: &Value) -> Value {
    match item {
        Value::Map(_) => normalized(item),
        _ => item.clone(),
    }
}

fn normalized_quantity(value: &Value) -> Value {
    match Quantity::of(value) {
        Some(size) => format!("{size:?}").into(),
        None => value.clone(),
    }
}

fn is_default(key: &str, value: &Value) -> bool {
    if value == "" {
        // An empty class asks for none, while a missing one asks for the cluster's default.
        return key != "storageClassName";
    }
    DEFAULTS
        .iter()
        .any(|(name, default)| *name == key && default.matches(value))
}

/// For the names that have a default only in one kind of mapping.
fn is_default_within(holder: &str, key: &str, value: &Value) -> bool {
    match (holder, key) {
        ("fieldRef", "apiVersion") => value == "v1",
        ("httpGet", "path") => value == "/",
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn only_what_means_nothing_is_dropped() {
        let cases = [
            (
                "defaults of each type",
                value!({"protocol": "TCP", "defaultMode": 420, "tty": false, "divisor": "0"}),
                value!(null),
            ),
            (
                "other values",
                value!({"protocol": "UDP", "defaultMode": 256, "tty": true}),
                value!({"protocol": "UDP", "defaultMode": 256, "tty": true}),
            ),
            (
                "empty values",
                value!({"name": "", "env": [], "resources": {"limits": {}}, "storageClassName": ""}),
                value!({"storageClassName": ""}),
            ),
            (
                "the user's keys",
                value!({"labels": {"protocol": "TCP", "empty": ""}}),
                value!({"labels": {"protocol": "TCP", "empty": ""}}),
            ),
            (
                "a default in one mapping only",
                value!({"httpGet": {"path": "/"}, "hostPath": {"path": "/"}}),
                value!({"hostPath": {"path": "/"}}),
            ),
            (
                "each mapping's own default",
                value!({"fieldRef": {"apiVersion": "v1"}, "httpGet": {"path": "v1"}}),
                value!({"httpGet": {"path": "v1"}}),
            ),
            (
                "another mapping's default",
                value!({"fieldRef": {"apiVersion": "/"}}),
                value!({"fieldRef": {"apiVersion": "/"}}),
            ),
            (
                "items",
                value!({"args": [""], "ports": [{"name": "web", "hostPort": 0}]}),
                value!({"args": [""], "ports": [{"name": "web"}]}),
            ),
        ];
        for (name, written, expected) in cases {
            assert_eq!(normalized(&written), expected, "{name}");
        }
    }

    #[test]
    fn quantities_compare_by_size() {
        let sized = |size| normalized(&value!({"limits": {"memory": size}, "sizeLimit": size}));
        assert_eq!(sized("1Gi"), sized("1024Mi"));
        assert_ne!(sized("1Gi"), sized("1G"));
    }
}
