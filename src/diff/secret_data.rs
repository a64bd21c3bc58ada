//! The API server folds a Secret's `stringData` into its `data`, so it makes no difference which of them holds a key.

use std::borrow::Cow;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::object::Object;
use crate::value::Value;

const FIELDS: [&str; 2] = ["data", "stringData"];

/// The earlier version, with each key that it shares with the later one written as that has it. A value that is not
/// the same still differs.
pub fn aligned<'o>(before: &'o Object, after: &Object) -> Cow<'o, Value> {
    let mut aligned = Cow::Borrowed(&before.value);
    if !before.id.of.is_secret() || !after.id.of.is_secret() {
        return aligned;
    }
    for field in FIELDS {
        for (key, _) in after.value[field].entries() {
            let (Some(old), Some(new)) = (stored(before, key), stored(after, key)) else {
                continue;
            };
            write_like(aligned.to_mut(), after, key, old == new);
        }
    }
    aligned
}

/// The bytes that the server keeps for a key, if they can be known.
fn stored(secret: &Object, key: &str) -> Option<Vec<u8>> {
    if let Some(text) = secret.value["stringData"].get(key) {
        // Flux may substitute a variable in text, but not within base64.
        let text = text.as_str().filter(|text| !text.contains("${"))?;
        return Some(text.into());
    }
    // Go's decoder skips line ends.
    let encoded = secret.value["data"][key]
        .as_str()?
        .replace(['\r', '\n'], "");
    BASE64_STANDARD.decode(encoded).ok()
}

fn write_like(secret: &mut Value, model: &Object, key: &str, is_same: bool) {
    for field in FIELDS {
        match model.value[field].get(key) {
            Some(value) if is_same => secret.entry(field).set(key, value.clone()),
            // No value is ever shown, so any other will do.
            Some(value) => secret.entry(field).set(key, vec![value.clone()]),
            None => remove_key(secret, field, key, model),
        }
    }
}

fn remove_key(secret: &mut Value, field: &str, key: &str, model: &Object) {
    let Some(mapping) = secret.get_mut(field) else {
        return;
    };
    let was_there = mapping.remove(key).is_some();
    if was_there && mapping.entries().is_empty() && model.value.get(field).is_none() {
        secret.remove(field);
    }
}
