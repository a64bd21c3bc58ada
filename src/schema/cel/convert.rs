//! A value as the API server presents it to a CEL rule.

use std::collections::HashMap;
use std::sync::Arc;

use cel::Value as Cel;

use crate::schema::{List, Shape, Type};
use crate::syntax;
use crate::value::{Map, Value};

/// The order of the items of sets and keyed lists. An atomic list always keeps its own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ItemOrder {
    AsWritten,
    Sorted,
}

pub(super) fn to_cel(shape: Option<Shape>, value: &Value, order: ItemOrder) -> Cel {
    let shape = shape.map(Shape::resolved);
    match value {
        Value::Null => Cel::Null,
        Value::Bool(value) => Cel::Bool(*value),
        Value::Int(number) if shape.is_some_and(|shape| shape.node.types == [Type::Number]) => {
            Cel::Float(*number as f64)
        }
        Value::Int(number) => Cel::Int(*number),
        Value::Float(number) => Cel::Float(*number),
        Value::Str(text) => {
            let typed = shape.and_then(|shape| parse_format(&shape.node.format, text));
            typed.unwrap_or_else(|| text.as_str().into())
        }
        Value::List(items) => list(shape, items, order),
        Value::Map(map) => mapping(shape, map, order),
    }
}

/// A string whose `format` gives it another type in CEL.
fn parse_format(format: &str, text: &str) -> Option<Cel> {
    match format {
        "date-time" => timestamp(text),
        "date" => timestamp(&format!("{text}T00:00:00Z")),
        "duration" => {
            let seconds = syntax::duration(text)?;
            let nanoseconds = (seconds * 1e9).round() as i64;
            Some(Cel::Duration(chrono::Duration::nanoseconds(nanoseconds)))
        }
        "byte" => Some(Cel::Bytes(syntax::base64(text)?.into())),
        _ => None,
    }
}

fn timestamp(text: &str) -> Option<Cel> {
    let time = chrono::DateTime::parse_from_rfc3339(text).ok()?;
    Some(Cel::Timestamp(time))
}

fn list(shape: Option<Shape>, items: &[Value], order: ItemOrder) -> Cel {
    let mut items: Vec<&Value> = items.iter().collect();
    let is_unordered = shape.is_some_and(|shape| !matches!(shape.node.list, List::Atomic));
    if order == ItemOrder::Sorted && is_unordered {
        items.sort_by_cached_key(|item| item.to_string());
    }
    let item_shape = shape.and_then(Shape::item);
    let converted = items
        .into_iter()
        .map(|item| to_cel(item_shape, item, order));
    Cel::List(Arc::new(converted.collect()))
}

fn mapping(shape: Option<Shape>, map: &Map, order: ItemOrder) -> Cel {
    let mut fields: HashMap<String, Cel> = HashMap::new();
    for (key, field) in map.iter() {
        let is_property = shape.is_some_and(|shape| shape.property(key).is_some());
        // To a rule, a property that is null is absent.
        if is_property && field.is_null() {
            continue;
        }
        let converted = to_cel(shape.and_then(|shape| shape.field(key)), field, order);
        if is_property && let Some(escaped) = escape(key) {
            fields.insert(escaped, converted.clone());
        }
        fields.insert(key.to_string(), converted);
    }
    Cel::Map(fields.into())
}

/// The other spelling of a property whose name is not a CEL identifier.
pub(super) fn escape(key: &str) -> Option<String> {
    if syntax::CEL_RESERVED_WORDS.contains(&key) {
        return Some(format!("__{key}__"));
    }
    let escaped = key
        .replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__");
    (escaped != key).then_some(escaped)
}
