//! What server-side apply makes of a stored custom resource and a new manifest, where one applier has written it all.
//!
//! The server lays the manifest over the object, and then takes away what only the last manifest had. So a default
//! stays, and a mapping or a list from which all is taken becomes null.

use std::collections::{HashMap, HashSet};

use super::Shape;
use crate::value::{Str, Value};

#[derive(Clone, Copy)]
pub struct Merge<'v> {
    /// The stored object, with its defaults.
    pub live: &'v Value,
    /// The manifest that was applied last.
    pub last: &'v Value,
    pub new: &'v Value,
}

/// One field or item, in each of the three that has it.
#[derive(Clone, Copy)]
struct Part<'v> {
    live: Option<&'v Value>,
    last: Option<&'v Value>,
    new: Option<&'v Value>,
}

pub(super) fn merged(shape: Option<Shape>, merge: Merge) -> Value {
    let merged = match (merge.live, merge.new) {
        (Value::Map(live), Value::Map(_) | Value::Null)
            if !live.is_empty() && !shape.is_some_and(Shape::is_atomic_mapping) =>
        {
            mapping(shape, merge)
        }
        (Value::List(live), Value::List(_) | Value::Null) if !live.is_empty() => match shape {
            Some(shape) if shape.list_keys().is_some() => list(shape, merge),
            _ => merge.new.clone(),
        },
        _ => merge.new.clone(),
    };
    if merged.is_null()
        && let Some(shape) = shape
        && !shape.node.nullable
        && let Some(default) = &shape.node.default
    {
        return default.clone();
    }
    merged
}

fn mapping(shape: Option<Shape>, merge: Merge) -> Value {
    let only_live = merge
        .live
        .entries()
        .iter()
        .filter(|(key, _)| merge.new.get(key).is_none());
    let mut fields: Vec<(Str, Value)> = Vec::new();
    for (key, _) in merge.new.entries().iter().chain(only_live) {
        let part = Part {
            live: merge.live.get(key),
            last: merge.last.get(key),
            new: merge.new.get(key),
        };
        if let Some(value) = field(shape, key, part) {
            fields.push((key.clone(), value));
        }
    }
    if fields.is_empty() {
        return Value::Null;
    }
    Value::Map(fields.into())
}

/// `None` if the field is taken away.
fn field(holder: Option<Shape>, key: &str, part: Part) -> Option<Value> {
    // In `metadata`, the server takes null for "not set".
    if key == "metadata" && holder.is_some_and(|holder| holder.node.is_resource) {
        return part.new.cloned();
    }
    let is_claimed_by = |manifest: Option<&Value>| match manifest {
        Some(value) => claims(holder, key, value),
        None => false,
    };
    if is_claimed_by(part.last) && !is_claimed_by(part.new) {
        return None;
    }
    kept(holder.and_then(|holder| holder.field(key)), part)
}

fn kept(shape: Option<Shape>, part: Part) -> Option<Value> {
    let Some(new) = part.new else {
        return part.live.cloned();
    };
    let merge = Merge {
        live: part.live.unwrap_or(&Value::Null),
        last: part.last.unwrap_or(&Value::Null),
        new,
    };
    Some(merged(shape, merge))
}

/// Whether a manifest with this field is on record as its manager. An empty set or keyed list claims nothing, and nor
/// does a mapping of only such lists.
fn claims(holder: Option<Shape>, key: &str, value: &Value) -> bool {
    let Some(shape) = holder.and_then(|holder| holder.property(key)) else {
        return true;
    };
    match value {
        Value::List(items) => !items.is_empty() || shape.list_keys().is_none(),
        Value::Map(map) if !map.is_empty() && !shape.is_atomic_mapping() => map
            .iter()
            .any(|(key, field)| claims(Some(shape), key, field)),
        _ => true,
    }
}

/// The new manifest's items come first, so that a path means the same in both.
fn list(shape: Shape, merge: Merge) -> Value {
    let live = by_identity(shape, merge.live);
    let last = by_identity(shape, merge.last);
    let mut written = HashSet::new();
    let mut items = Vec::new();
    for item in merge.new.items() {
        let identity = identity(shape, item);
        let part = Part {
            live: live.get(&identity).copied(),
            last: last.get(&identity).copied(),
            new: Some(item),
        };
        items.extend(kept(shape.item(), part));
        written.insert(identity);
    }
    for item in merge.live.items() {
        let identity = identity(shape, item);
        if !written.contains(&identity) && !last.contains_key(&identity) {
            items.push(item.clone());
        }
    }
    if items.is_empty() {
        return Value::Null;
    }
    Value::List(items)
}

fn by_identity<'v>(shape: Shape<'v>, list: &'v Value) -> HashMap<Vec<&'v Value>, &'v Value> {
    let items = list.items().iter();
    items.map(|item| (identity(shape, item), item)).collect()
}

fn identity<'v>(list: Shape<'v>, item: &'v Value) -> Vec<&'v Value> {
    match list.list_keys() {
        None | Some([]) => vec![item],
        Some(keys) => list.item_key(keys, item),
    }
}
