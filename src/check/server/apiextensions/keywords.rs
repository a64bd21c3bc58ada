//! What holds for every node of a CRD's schema, wherever it is: which keywords it may have, and of which types.

use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::schema::{Type, fault_in_pattern};
use crate::value::Value;

pub const EMBEDDED: &str = "x-kubernetes-embedded-resource";
pub const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub const LIST_TYPE: &str = "x-kubernetes-list-type";
pub const MAP_KEYS: &str = "x-kubernetes-list-map-keys";
pub const MAP_TYPE: &str = "x-kubernetes-map-type";
pub const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
pub const VALIDATIONS: &str = "x-kubernetes-validations";

const TYPES: &[&str] = &[
    "", "array", "boolean", "integer", "number", "object", "string",
];
const UNSUPPORTED: &[&str] = &[
    "$ref",
    "$schema",
    "additionalItems",
    "definitions",
    "dependencies",
    "id",
    "patternProperties",
];

pub fn check<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    check_type(node, Type::Object, findings);
    for (keyword, value) in node.entries() {
        if let Some(wanted) = type_of(keyword) {
            check_type(value, wanted, findings);
        }
    }
    for name in node["required"].items() {
        check_type(name, Type::String, findings);
    }
    findings.one_of(&node["type"], TYPES);
    forbid(node, UNSUPPORTED, "in a CRD", findings);
    check_refused_values(node, findings);
    if let Some(pattern) = node["pattern"].as_str()
        && let Some(fault) = fault_in_pattern(pattern)
    {
        let message = format!("this pattern has {fault}");
        let problem = Problem::new(Code::Pattern, message).hint("the server reads it as Go's RE2");
        findings.add(&node["pattern"], problem);
    }
}

/// `why` completes "cannot be set".
pub fn forbid<'v>(node: &'v Value, keywords: &[&str], why: &str, findings: &mut Findings<'v>) {
    for (keyword, _) in node.entries() {
        if keywords.contains(&keyword.as_str()) && has(node, keyword) {
            findings.field(
                Code::Conflict,
                node,
                keyword,
                format!("cannot be set {why}"),
            );
        }
    }
}

/// Whether the server sees a keyword. For most of them, it takes false or an empty value for none.
pub fn has(node: &Value, keyword: &str) -> bool {
    let value = &node[keyword];
    match keyword {
        "$ref" | "additionalItems" | "additionalProperties" | "default" | "items" | "not" => {
            value.is_set()
        }
        _ => match value {
            Value::Null | Value::Bool(false) => false,
            Value::Str(text) => !text.is_empty(),
            Value::List(items) => !items.is_empty(),
            Value::Map(map) => !map.is_empty(),
            Value::Bool(true) | Value::Int(_) | Value::Float(_) => true,
        },
    }
}

fn check_refused_values<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    if node["uniqueItems"].is_true() {
        let problem = Problem::new(Code::Conflict, "`uniqueItems` cannot be true in a CRD");
        let hint = format!("use `{LIST_TYPE}: set`");
        findings.add(&node["uniqueItems"], problem.hint(hint));
    }
    if node[PRESERVE] == Value::Bool(false) {
        findings.field(Code::Conflict, node, PRESERVE, "must be true or left out");
    }
    if !node["items"].items().is_empty() {
        findings.field(
            Code::WrongType,
            node,
            "items",
            "must be one schema, not a list",
        );
    }
    let others = &node["additionalProperties"];
    if !matches!(others, Value::Null | Value::Bool(_) | Value::Map(_)) {
        let complaint = "must be a schema or a boolean";
        findings.field(Code::WrongType, node, "additionalProperties", complaint);
    } else if has(node, "properties") && others.is_set() && !others.is_true() {
        let message = "`additionalProperties` cannot be set together with `properties`";
        let problem = Problem::new(Code::Conflict, message)
            .key("additionalProperties")
            .hint("remove one of them; the server allows no other fields than `properties` anyway");
        findings.add(node, problem);
    }
}

/// Kubernetes' published schema for a CRD ends at `items` and `additionalProperties`, but its decoder goes on.
fn type_of(keyword: &str) -> Option<Type> {
    match keyword {
        "description" | "format" | "pattern" | "title" | "type" | LIST_TYPE | MAP_TYPE => {
            Some(Type::String)
        }
        "exclusiveMaximum" | "exclusiveMinimum" | "nullable" | "uniqueItems" | EMBEDDED
        | INT_OR_STRING | PRESERVE => Some(Type::Boolean),
        "maxItems" | "maxLength" | "maxProperties" | "minItems" | "minLength" | "minProperties" => {
            Some(Type::Integer)
        }
        "maximum" | "minimum" | "multipleOf" => Some(Type::Number),
        "allOf" | "anyOf" | "enum" | "oneOf" | "required" | MAP_KEYS | VALIDATIONS => {
            Some(Type::Array)
        }
        "properties" => Some(Type::Object),
        _ => None,
    }
}

fn check_type<'v>(value: &'v Value, wanted: Type, findings: &mut Findings<'v>) {
    if value.is_set() && !wanted.admits(value) {
        let message = format!(
            "expected {}, found {}",
            wanted.described(),
            value.type_name()
        );
        findings.add(value, Problem::new(Code::WrongType, message));
    }
}
