//! `allOf`, `anyOf`, `oneOf` and `not` in a CRD's schema. They may narrow values, but not say what a field is.

use super::keywords::{
    self, EMBEDDED, INT_OR_STRING, LIST_TYPE, MAP_KEYS, MAP_TYPE, PRESERVE, VALIDATIONS, has,
};
use crate::problem::{Code, Findings};
use crate::value::Value;

const WITHIN: &str = "within `allOf`, `anyOf`, `oneOf` or `not`";

const OF_STRUCTURE: &[&str] = &[
    "default",
    "description",
    "nullable",
    "title",
    "type",
    EMBEDDED,
    INT_OR_STRING,
    LIST_TYPE,
    MAP_KEYS,
    MAP_TYPE,
    PRESERVE,
    VALIDATIONS,
];

/// Checks the branches of a node of the structure.
pub fn check<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    let mut exempt = Vec::new();
    for holder in [node].into_iter().chain(node["allOf"].items().first()) {
        if spells_int_or_string(&holder["anyOf"]) {
            exempt.extend(holder["anyOf"].items());
        }
    }
    for branch in branches(node) {
        check_branch(branch, &exempt, findings);
    }
}

/// A field that a branch narrows must be in the structure too. The server asks this only of the root's branches.
pub fn check_fields_are_declared<'v>(
    narrowing: &'v Value,
    structure: &Value,
    findings: &mut Findings<'v>,
) {
    for branch in branches(narrowing) {
        check_branch_is_declared(branch, structure, findings);
    }
}

fn check_branch_is_declared<'v>(branch: &'v Value, structure: &Value, findings: &mut Findings<'v>) {
    let complaint = format!("is {WITHIN}, so it must be outside them too");
    check_fields_are_declared(branch, structure, findings);
    let properties = &branch["properties"];
    for (name, property) in properties.entries() {
        match structure["properties"].get(name) {
            Some(declared) => check_branch_is_declared(property, declared, findings),
            None => findings.field(Code::Dangling, properties, name, &complaint),
        }
    }
    if let Some(items) = branch.get("items").filter(|items| items.is_set()) {
        match structure.get("items") {
            Some(declared) => check_branch_is_declared(items, declared, findings),
            None => findings.field(Code::Dangling, branch, "items", &complaint),
        }
    }
}

fn check_branch<'v>(branch: &'v Value, exempt: &[&Value], findings: &mut Findings<'v>) {
    if exempt.iter().any(|other| std::ptr::eq(*other, branch)) {
        return;
    }
    keywords::check(branch, findings);
    keywords::forbid(branch, OF_STRUCTURE, WITHIN, findings);
    // The server lets `false` pass.
    if branch["additionalProperties"] != Value::Bool(false) {
        keywords::forbid(branch, &["additionalProperties"], WITHIN, findings);
    }
    let properties = &branch["properties"];
    if properties.get("metadata").is_some() {
        let complaint = format!("cannot be narrowed {WITHIN}");
        findings.field(Code::Conflict, properties, "metadata", complaint);
    }
    for (_, property) in properties.entries() {
        check_branch(property, exempt, findings);
    }
    if branch["items"].as_map().is_some() {
        check_branch(&branch["items"], exempt, findings);
    }
    for inner in branches(branch) {
        check_branch(inner, exempt, findings);
    }
}

fn branches(node: &Value) -> impl Iterator<Item = &Value> {
    let listed = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .flat_map(|keyword| node[keyword].items());
    listed.chain(node.get("not"))
}

/// The one place where a branch may have a type: `[{type: integer}, {type: string}]`, in this order.
fn spells_int_or_string(any_of: &Value) -> bool {
    let [first, second] = any_of.items() else {
        return false;
    };
    has_only_type(first, "integer") && has_only_type(second, "string")
}

fn has_only_type(branch: &Value, wanted: &str) -> bool {
    let mut keywords = branch.entries().iter();
    branch["type"] == wanted && keywords.all(|(key, _)| key == "type" || !has(branch, key))
}
