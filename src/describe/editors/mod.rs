//! The JSON Schemas that an editor is pointed at: one of beget.yaml, one of each kind, and one that picks among those.

mod adapt;

use std::collections::BTreeMap;

use super::schemas::DRAFT;
use crate::config;
use crate::object::GroupKind;
use crate::value::{Value, value};

pub const FOLDER: &str = ".beget/schemas";
/// Each file has it as its `$comment`, which tells it from a file of someone else's.
pub const MARK: &str = "Written by `beget schema --for-editors`. Do not edit.";

/// By the file's name. `kinds` has each kind's JSON Schema.
pub fn files(kinds: BTreeMap<GroupKind, Value>) -> BTreeMap<String, Value> {
    let mut files = BTreeMap::new();
    let mut branches = Vec::new();
    for (of, schema) in kinds {
        // With its group, it is never one of the two other names.
        let name = format!("{}.{}.json", of.kind, of.group).to_lowercase();
        branches.push(value!({"if": is_of(&of), "then": {"$ref": name}}));
        files.insert(name, adapt::for_editors(schema));
    }
    let mut parents = value!({"$schema": DRAFT, "title": "A parent, or any other manifest"});
    if !branches.is_empty() {
        parents.set("allOf", branches);
    }
    files.insert("parents.json".into(), parents);
    files.insert("beget.json".into(), config::json_schema());
    for schema in files.values_mut() {
        schema.set("$comment", MARK);
    }
    files
}

/// `Job` is also a kind of Kubernetes', so the group counts.
fn is_of(of: &GroupKind) -> Value {
    let api_version = match of.group.as_str() {
        "" => "^[^/]*$".into(),
        group => format!("^{}/", group.replace('.', r"\.")),
    };
    value!({
        "required": ["apiVersion", "kind"],
        "properties": {"apiVersion": {"pattern": api_version}, "kind": {"const": of.kind}},
    })
}
