//! The defaults in a CRD's schema. Each must be valid as it stands, without the defaults of its own fields.

use crate::check::server::custom_resource::check_embedded;
use crate::problem::{Code, Findings, Problem};
use crate::schema::Schema;
use crate::value::Value;

use super::keywords::EMBEDDED;

/// Whether the server would drop a field that the schema lacks.
#[derive(Clone, Copy, PartialEq)]
enum UnknownFields {
    Pruned,
    /// In an embedded resource's `metadata`, which has Kubernetes' own schema.
    Kept,
}

pub fn check<'v>(root: &'v Value, findings: &mut Findings<'v>) {
    for (_, property) in root["properties"].entries() {
        walk(property, UnknownFields::Pruned, findings);
    }
}

/// The server does not look below `additionalProperties`.
fn walk<'v>(node: &'v Value, unknown: UnknownFields, findings: &mut Findings<'v>) {
    if node["default"].is_set() {
        check_default(node, unknown, findings);
    }
    for (name, property) in node["properties"].entries() {
        if name == "metadata" && node[EMBEDDED].is_true() {
            walk(property, UnknownFields::Kept, findings);
        } else {
            walk(property, unknown, findings);
        }
    }
    if let Some(items) = node.get("items") {
        walk(items, unknown, findings);
    }
}

fn check_default<'v>(node: &'v Value, unknown: UnknownFields, findings: &mut Findings<'v>) {
    let default = &node["default"];
    let schema = Schema::from_structural(node);
    let mut found = findings.fork();
    if unknown == UnknownFields::Pruned {
        for path in schema.prune(&mut default.clone()) {
            let problem = Problem::new(Code::UnknownField, "the schema has no such field");
            found.add(default, problem.key(path));
        }
    }
    if node["additionalProperties"] == Value::Bool(false) && !default.entries().is_empty() {
        let problem = Problem::new(Code::UnknownField, "the schema allows no fields");
        found.add(default, problem);
    }
    check_embedded(&schema, default, &mut found);
    let mut of_schema = findings.fork();
    schema.validate(default, &mut of_schema);
    for error in of_schema.errors() {
        // Pruning has found the unknown fields, and the server does not look for an item that is there twice.
        if !matches!(error.problem.code, Code::UnknownField | Code::Duplicate) {
            found.add(error.at, error.problem.clone());
        }
    }
    if found.is_clean() {
        schema.validate_update(default, default, &mut found);
    }
    for error in found.errors() {
        let mut problem = error.problem.clone();
        problem.message = format!("the default does not fit its schema: {}", problem.message);
        findings.add(error.at, problem);
    }
}
