//! Reads one field as Kubernetes' own types do, to which null, `""` and `[]` all mean "not set".

use crate::value::Value;

/// Stricter than [`Value::is_set`], which only asks for more than null.
pub fn is_given(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Str(text) => !text.is_empty(),
        Value::List(items) => !items.is_empty(),
        _ => true,
    }
}

/// A string, or what the server fills in without it.
pub fn or_default<'a>(value: &'a Value, default: &'a str) -> &'a str {
    match value.text() {
        "" => default,
        text => text,
    }
}

/// The 25 of `25%`.
pub fn percentage(value: &Value) -> Option<i64> {
    let digits = value.text().strip_suffix('%')?;
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    digits.parse().ok()
}

/// The field `key` of each item of a list.
pub fn field_of_each<'v>(list: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> {
    list.items().iter().map(move |item| &item[key])
}
