//! Checks the fields of a mapping and the items of a list.

use std::collections::HashSet;

use super::{check, means_unset, walk};
use crate::problem::{Code, Findings, Problem};
use crate::schema::{Dialect, List, Others, Shape};
use crate::text::{nearest, shorten};
use crate::value::{FieldPath, Value};

/// In characters, for a hint that quotes a field's description.
const LONGEST_DESCRIPTION: usize = 160;

pub(super) fn check_mapping<'v>(
    shape: Shape,
    outer: Shape,
    mapping: &'v Value,
    findings: &mut Findings<'v>,
) {
    // A required field that is mistyped is reported once, as the unknown field, unless that is turned down.
    let mut mistyped = Vec::new();
    for (key, field) in mapping.entries() {
        let is_declared = check_if_declared(shape, key, field, findings);
        if is_declared {
            continue;
        }
        match &shape.node.others {
            Others::Any => {}
            Others::Each(each) => walk(shape.with(each), field, findings),
            Others::Undeclared if declares(outer, key) => {}
            Others::Undeclared | Others::Nothing if findings.is_full(Code::UnknownField) => {}
            Others::Undeclared | Others::Nothing => {
                let candidates = absent_properties(shape, mapping);
                let meant = nearest(key, candidates.iter().copied());
                let problem = Problem::new(Code::UnknownField, format!("unknown field `{key}`"))
                    .key(FieldPath::default().key(key))
                    .choose_from(key, candidates);
                if findings.is_error(&problem) {
                    mistyped.extend(meant);
                }
                findings.add(mapping, problem);
            }
        }
    }
    for key in &shape.node.required {
        let is_absent = mapping
            .get(key)
            .is_none_or(|field| means_unset(field, shape.dialect()));
        if is_absent && !mistyped.contains(&key.as_str()) {
            findings.add(mapping, missing_required(shape, key));
        }
    }
}

/// Checks a field against each schema that this node has for its key. Returns whether the node knows the key.
fn check_if_declared<'v>(
    shape: Shape,
    key: &str,
    field: &'v Value,
    findings: &mut Findings<'v>,
) -> bool {
    let node = shape.node;
    let mut is_declared = node.is_resource && matches!(key, "apiVersion" | "kind" | "metadata");
    // A CRD's `metadata` only narrows the standard one.
    let object_meta = if node.is_resource && key == "metadata" {
        shape.object_meta()
    } else {
        None
    };
    if let Some(object_meta) = object_meta {
        walk(object_meta, field, findings);
    }
    if let Some(property) = shape.property(key) {
        check(property, object_meta, field, findings);
        is_declared = true;
    }
    if let Some(limits) = &node.limits {
        for property in &limits.pattern_properties {
            if property.key.matches(key) == Some(true) {
                check(shape.with(&property.node), object_meta, field, findings);
                is_declared = true;
            }
        }
    }
    is_declared
}

/// Whether a schema, or one combined into it, has this property.
fn declares(shape: Shape, key: &str) -> bool {
    if shape.property(key).is_some() {
        return true;
    }
    if shape
        .parts()
        .chain(shape.alternatives())
        .any(|part| declares(part, key))
    {
        return true;
    }
    let Some(limits) = &shape.node.limits else {
        return false;
    };
    let Some(condition) = &limits.condition else {
        return false;
    };
    [&condition.test, &condition.then, &condition.otherwise]
        .into_iter()
        .any(|node| declares(shape.with(node), key))
}

/// Defaults have been filled in by now, so one that has its default may not have been written.
fn absent_properties<'a>(shape: Shape<'a>, mapping: &Value) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (name, property) in &shape.node.properties {
        let value = mapping.get(name);
        if value.is_none() || value == property.default.as_ref() {
            names.push(name.as_str());
        }
    }
    names
}

fn missing_required(shape: Shape, key: &str) -> Problem {
    let problem = Problem::new(Code::Required, format!("`{key}` is required"))
        .key(FieldPath::default().key(key));
    let Some(property) = shape.property(key) else {
        return problem;
    };
    let first_paragraph = property
        .node
        .description
        .split("\n\n")
        .next()
        .unwrap_or_default();
    if first_paragraph.is_empty() {
        return problem;
    }
    problem.hint(shorten(
        &first_paragraph.replace('\n', " "),
        LONGEST_DESCRIPTION,
    ))
}

pub(super) fn check_list<'v>(shape: Shape, items: &'v [Value], findings: &mut Findings<'v>) {
    let prefix_items = match &shape.node.limits {
        Some(limits) => limits.prefix_items.as_slice(),
        None => &[],
    };
    for (index, item) in items.iter().enumerate() {
        if let Some(node) = prefix_items.get(index).or(shape.node.items.as_deref()) {
            walk(shape.with(node), item, findings);
        }
    }
    check_uniqueness(shape, items, findings);
}

fn check_uniqueness<'v>(shape: Shape, items: &'v [Value], findings: &mut Findings<'v>) {
    let keys = match &shape.node.list {
        List::Atomic => return,
        List::Set => &[],
        List::Map(keys) => keys.as_slice(),
    };
    let mut seen_items = HashSet::new();
    let mut seen_keys = HashSet::new();
    for item in items {
        if item.is_null() && shape.dialect() == Dialect::Native {
            findings.add(
                item,
                Problem::new(Code::WrongType, "this list cannot hold null"),
            );
            continue;
        }
        // Many lists have one item, and need no table.
        if items.len() == 1 {
            return;
        }
        if keys.is_empty() {
            if !seen_items.insert(item) {
                findings.invalid(Code::Duplicate, item, "is in this list twice");
            }
        } else if !seen_keys.insert(shape.item_key(keys, item)) {
            let message = format!("another item has the same `{}`", keys.join("` and `"));
            let first_key = FieldPath::default().key(&keys[0]);
            findings.add(
                item,
                Problem::new(Code::Duplicate, message).field(first_key),
            );
        }
    }
}
