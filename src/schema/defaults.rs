//! The walk that fills in a schema's defaults.

use super::{Dialect, Shape, validate};
use crate::value::{MAX_DEPTH, Value};

/// What becomes of a null in a field that allows none and has no default. A default replaces it either way.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nulls {
    Keep,
    Drop,
}

pub(super) fn apply(shape: Shape, value: &mut Value, nulls: Nulls) {
    if shape.dialect() != Dialect::Native {
        fill(shape, value, nulls, 0);
    }
}

fn fill(shape: Shape, value: &mut Value, nulls: Nulls, depth: usize) {
    let has_work = shape.node.has_defaults || nulls == Nulls::Drop;
    // A recursive schema can have a default that never ends.
    if !has_work || depth > MAX_DEPTH {
        return;
    }
    match value {
        Value::Map(_) => {
            set_missing_properties(shape, value, nulls);
            fill_fields(shape, value, nulls, depth + 1);
        }
        Value::List(items) => fill_items(shape, items, nulls, depth + 1),
        _ => return,
    }
    // A CRD has no `$ref`, and may have no default under `allOf`, `anyOf` or `oneOf`.
    if shape.dialect() == Dialect::Json {
        for part in shape.parts() {
            fill(part, value, nulls, depth);
        }
        fill_from_first_fitting_alternative(shape, value, nulls, depth);
    }
}

fn set_missing_properties(shape: Shape, mapping: &mut Value, nulls: Nulls) {
    for (key, node) in &shape.node.properties {
        let property = shape.with(node);
        let default = node
            .default
            .as_ref()
            .or(property.resolved().node.default.as_ref());
        let is_null = mapping.get(key).is_some_and(Value::is_null);
        let may_drop = nulls == Nulls::Drop || default.is_some();
        if is_null && may_drop && !validate::passes(property, &Value::Null) {
            mapping.remove(key);
        }
        if let Some(default) = default
            && mapping.get(key).is_none()
        {
            mapping.set(key, default.clone());
        }
    }
}

fn fill_fields(shape: Shape, mapping: &mut Value, nulls: Nulls, depth: usize) {
    let Value::Map(map) = mapping else { return };
    let each_value = shape.node.others.each().map(|node| shape.with(node));
    for (key, field) in map.iter_mut() {
        if let Some(field_shape) = shape.property(key).or(each_value) {
            fill(field_shape, field, nulls, depth);
        }
    }
}

fn fill_items(shape: Shape, items: &mut [Value], nulls: Nulls, depth: usize) {
    let Some(node) = &shape.node.items else {
        return;
    };
    for item in items {
        fill(shape.with(node), item, nulls, depth);
    }
}

fn fill_from_first_fitting_alternative(
    shape: Shape,
    value: &mut Value,
    nulls: Nulls,
    depth: usize,
) {
    for branch in shape.alternatives() {
        let mut filled = value.clone();
        fill(branch, &mut filled, nulls, depth);
        if validate::passes(branch, &filled) {
            *value = filled;
            return;
        }
    }
}
