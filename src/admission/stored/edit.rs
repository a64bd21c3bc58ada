//! Small edits that leave alone what is not known.

use crate::admission::UNKNOWN;
use crate::value::{Str, Value};

pub fn is_unknown(value: &Value) -> bool {
    value == UNKNOWN
}

/// The mapping's entries, or none for anything else.
pub fn entries_mut(mapping: &mut Value) -> impl Iterator<Item = (&Str, &mut Value)> {
    let map = match mapping {
        Value::Map(map) => Some(map),
        _ => None,
    };
    map.into_iter().flat_map(|map| map.iter_mut())
}

/// The items of the list under `key`, or none.
pub fn items_at<'a>(holder: &'a mut Value, key: &str) -> &'a mut [Value] {
    match holder.get_mut(key) {
        Some(list) => list.items_mut(),
        None => &mut [],
    }
}

/// Follows dotted keys, and adds none.
pub fn at_mut<'a>(mut value: &'a mut Value, keys: &str) -> Option<&'a mut Value> {
    for key in keys.split('.') {
        value = value.get_mut(key)?;
    }
    Some(value)
}

/// Sets a field, unless the mapping is not known.
pub fn put(mapping: &mut Value, key: &str, value: impl Into<Value>) {
    if !is_unknown(mapping) {
        mapping.set(key, value);
    }
}

/// Sets a field that is not set.
pub fn fill(mapping: &mut Value, key: &str, value: impl Into<Value>) {
    if mapping[key].is_null() {
        put(mapping, key, value);
    }
}

/// Gives the mapping under `key` those of `entries` that it lacks. It adds no empty mapping.
pub fn fill_from(holder: &mut Value, key: &str, entries: &Value) {
    for (name, value) in entries.entries() {
        fill(holder.entry(key), name, value.clone());
    }
}

/// Adds an item to a list, which may be missing.
pub fn push(list: &mut Value, item: Value) {
    match list {
        Value::List(items) => items.push(item),
        Value::Null => *list = Value::List(vec![item]),
        _ => {}
    }
}

/// Adds an item to a list that lacks it.
pub fn include(list: &mut Value, item: Value) {
    if !list.items().contains(&item) {
        push(list, item);
    }
}

/// A mapping, built without the detour through `serde_json` that `value!` takes.
pub fn mapping<const N: usize>(entries: [(&str, Value); N]) -> Value {
    Value::from_iter(entries)
}
