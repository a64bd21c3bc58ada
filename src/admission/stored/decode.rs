//! The walk that makes of a value what Go's decoding, defaulting and encoding make of it.

use super::amounts;
use super::edit::entries_mut;
use super::go_types::{GoType, GoTypes, Holds};
use crate::value::{Map, Value};

/// A value of the wrong type stays as it is, and so does one that is not known.
pub fn decode(types: &GoTypes, go_type: &GoType, value: &mut Value) {
    let Value::Map(map) = value else { return };
    map.retain(|name, field| is_kept(go_type, name, field));
    for fallback in &go_type.fallbacks {
        let field = value.entry(&fallback.name);
        if field.is_null() {
            *field = fallback.value.clone();
        }
    }
    for (name, field) in entries_mut(value) {
        let holds = go_type
            .field(name)
            .map_or(Holds::Plain, |found| found.holds);
        match holds {
            Holds::Quantity => amounts::make_canonical(field),
            _ if field.is_scalar() => {}
            _ => decode_collection(types, holds, field),
        }
    }
    if let Some(defaulter) = go_type.defaulter {
        defaulter(value, types.minor);
    }
}

fn is_kept(go_type: &GoType, name: &str, value: &Value) -> bool {
    if value.is_null() || go_type.disabled.contains(&name) {
        return false;
    }
    !is_empty(value) || go_type.field(name).is_some_and(|field| field.keeps_empty)
}

/// What `omitempty` leaves out.
pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Int(number) => *number == 0,
        Value::Float(_) => false,
        Value::Str(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Map(map) => map.is_empty(),
    }
}

fn decode_collection(types: &GoTypes, holds: Holds, collection: &mut Value) {
    match holds {
        Holds::Struct(index) => decode(types, types.get(index), collection),
        Holds::ListOf(index) | Holds::MapOf(index) => each_member(collection, |member| {
            if member.is_null() {
                *member = Map::default().into();
            }
            decode(types, types.get(index), member);
        }),
        Holds::Resources => each_member(collection, amounts::round_up),
        Holds::Quantity | Holds::Quantities => each_member(collection, amounts::make_canonical),
        Holds::Plain => each_member(collection, |member| {
            if member.is_null() {
                *member = "".into();
            }
        }),
    }
}

fn each_member(collection: &mut Value, change: impl Fn(&mut Value)) {
    for item in collection.items_mut() {
        change(item);
    }
    for (_, value) in entries_mut(collection) {
        change(value);
    }
}
