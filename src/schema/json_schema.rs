//! Reads a JSON Schema that a user wrote: refuses what is not one, and follows its `$ref`s.

use std::collections::BTreeMap;

use super::compile::{self, combined, one_or_many};
use super::definitions::{Body, NamedSchemas};
use super::{Dialect, Schema, Type};
use crate::problem::{Code, Problem};
use crate::value::{Value, pointer_steps};

/// A longer chain of `$ref`s and combined schemas counts as a loop.
const LONGEST_CHAIN: usize = 64;

/// The text of each `$ref`, and the schema that it names.
type References<'a> = BTreeMap<&'a str, &'a Value>;

pub(super) fn compile(schema: &Value) -> Result<Schema, Problem> {
    let mut references = References::new();
    check_and_collect(schema, schema, &mut references)?;
    for (name, body) in &references {
        if leads_to(name, body, &references, 0) {
            let message = format!("`{name}` refers to itself without going into a field");
            return Err(Problem::new(Code::Schema, message));
        }
    }
    let bodies = references
        .into_iter()
        .map(|(name, body)| (name.to_owned(), Body::Parsed(body.clone())));
    let definitions = NamedSchemas::new(Dialect::Json, bodies);
    Ok(Schema {
        root: compile::node(schema, &definitions),
        definitions,
        object_meta: None,
    })
}

/// Whether a schema applies the reference `name` to the same value, at once or through others.
fn leads_to(name: &str, schema: &Value, references: &References, depth: usize) -> bool {
    if schema["$ref"] == name || depth > LONGEST_CHAIN {
        return true;
    }
    let referenced = references.get(schema["$ref"].text()).copied();
    referenced
        .into_iter()
        .chain(combined(schema))
        .any(|next| leads_to(name, next, references, depth + 1))
}

/// Refuses what is not a schema, and collects what `$ref`s name.
fn check_and_collect<'a>(
    root: &'a Value,
    schema: &'a Value,
    references: &mut References<'a>,
) -> Result<(), Problem> {
    if !matches!(schema, Value::Map(_) | Value::Bool(_)) {
        let message = format!("expected a schema, found {}", schema.type_name());
        return Err(fault(root, schema, message));
    }
    for name in one_or_many(&schema["type"]) {
        if Type::from_name(name.text()).is_none() {
            let problem = fault(root, name, format!("{name} is not a type"));
            return Err(problem.choose_from(name.text(), Type::ALL.map(Type::name)));
        }
    }
    if let Some(reference) = schema["$ref"].as_str()
        && !references.contains_key(reference)
    {
        let Some(referenced) = follow(root, reference) else {
            let message = format!("`{reference}` is not in this file");
            return Err(fault(root, &schema["$ref"], message)
                .hint("a `$ref` must start with `#/`, as in `#/$defs/Volume`"));
        };
        references.insert(reference, referenced);
        check_and_collect(root, referenced, references)?;
    }
    for subschema in subschemas(schema) {
        check_and_collect(root, subschema, references)?;
    }
    Ok(())
}

fn fault(root: &Value, at: &Value, message: String) -> Problem {
    Problem::new(Code::Schema, message).field(root.path_of(at).unwrap_or_default())
}

fn subschemas(schema: &Value) -> Vec<&Value> {
    let mut found = Vec::new();
    for keyword in ["properties", "patternProperties"] {
        found.extend(schema[keyword].entries().iter().map(|(_, value)| value));
    }
    for keyword in [
        "items",
        "prefixItems",
        "additionalProperties",
        "propertyNames",
        "contains",
    ] {
        found.extend(one_or_many(&schema[keyword]));
    }
    found.extend(combined(schema));
    found
}

/// Follows a reference within one file: `#` and a JSON Pointer.
pub(super) fn follow<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    if reference != "#" && !reference.starts_with("#/") {
        return None;
    }
    let mut value = root;
    for step in pointer_steps(reference) {
        value = match value {
            Value::List(items) => items.get(step.parse::<usize>().ok()?)?,
            _ => value.get(&step)?,
        };
    }
    Some(value)
}

/// For a schema that has moved within its file: each `$ref` to `from`, or to what is below it, gets `to` in its place.
pub fn rebase_references(schema: &mut Value, from: &str, to: &str) {
    if let Some(rest) = schema["$ref"].text().strip_prefix(from)
        && (rest.is_empty() || rest.starts_with('/'))
    {
        schema.set("$ref", format!("{to}{rest}"));
    }
    for item in schema.items_mut() {
        rebase_references(item, from, to);
    }
    if let Value::Map(map) = schema {
        for (_, below) in map.iter_mut() {
            rebase_references(below, from, to);
        }
    }
}
