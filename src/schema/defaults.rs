//! The walk that fills in a schema's defaults.

use super::{Dialect, Others, Shape, validate};
use crate::value::{MAX_DEPTH, Value};

pub(super) fn apply(shape: Shape, value: &mut Value, drop_nulls: bool) {
    if shape.schema.definitions.dialect != Dialect::Native {
        fill(shape, value, drop_nulls, 0);
    }
}

fn fill(shape: Shape, value: &mut Value, drop_nulls: bool, depth: usize) {
    let node = shape.node;
    // A recursive schema can have a default that never ends.
    if !(node.has_defaults || drop_nulls)
        || depth > MAX_DEPTH
        || !matches!(value, Value::Map(_) | Value::List(_))
    {
        return;
    }
    if value.as_map().is_some() {
        for (key, field) in &node.properties {
            let default =
                field
                    .default
                    .as_ref()
                    .or(shape.with(field).resolved().node.default.as_ref());
            let is_null = value.get(key).is_some_and(Value::is_null);
            if is_null
                && (drop_nulls || default.is_some())
                && !validate::passes(shape.with(field), &Value::Null)
            {
                value.remove(key);
            }
            if let (None, Some(default)) = (value.get(key), default) {
                value.set(key, default.clone());
            }
        }
    }
    if let Value::Map(map) = value {
        let each = if let Others::Each(each) = &node.others {
            Some(shape.with(each))
        } else {
            None
        };
        for (key, field) in map.iter_mut() {
            if let Some(inner) = shape.property(key).or(each) {
                fill(inner, field, drop_nulls, depth + 1);
            }
        }
    }
    if let Some(each) = &node.items {
        value
            .items_mut()
            .iter_mut()
            .for_each(|item| fill(shape.with(each), item, drop_nulls, depth + 1));
    }
    if shape.schema.definitions.dialect != Dialect::Json {
        return;
    }
    for part in shape
        .target()
        .into_iter()
        .chain(node.all_of.iter().map(|part| shape.with(part)))
    {
        fill(part, value, drop_nulls, depth);
    }
    // Of alternatives, only the one that fits has a say.
    let filled = |branch: Shape| {
        let mut copy = value.clone();
        fill(branch, &mut copy, drop_nulls, depth);
        validate::passes(branch, &copy).then_some(copy)
    };
    if let Some(fitting) = shape.alternatives().find_map(filled) {
        *value = fitting;
    }
}
