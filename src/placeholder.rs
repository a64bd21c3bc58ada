//! What stands for a value that is encrypted, that exists only in the cluster, or that varies from run to run.
//!
//! A placeholder is a lower-case DNS label, so that it passes through Kustomize, YAML and most templates as a string.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::digest::sha256;
use crate::object::Object;
use crate::secrets::PLACEHOLDER_PREFIX as PREFIX;
use crate::value::Value;

const LONGEST_NAME: usize = 16;
const HASH_DIGITS: usize = 6;

/// For a value that differs each time that its logic runs.
pub const VARYING: &str = "beget-unknown-varies";

/// `name` is for people. `identity` is what changes when the value does, such as its ciphertext, or else where it is.
pub fn new(name: &str, identity: &str) -> String {
    let mut words = String::new();
    for character in name.chars().take(LONGEST_NAME) {
        if character.is_ascii_alphanumeric() {
            words.push(character.to_ascii_lowercase());
        } else {
            words.push('-');
        }
    }
    let hash = sha256(identity);
    format!("{PREFIX}{words}-{}", &hash[..HASH_DIGITS])
}

pub fn is_in_text(text: &str) -> bool {
    text.contains(PREFIX)
}

/// In a string or a key, at any depth.
pub fn is_in(value: &Value) -> bool {
    match value {
        Value::Str(text) => is_in_text(text),
        Value::List(items) => items.iter().any(is_in),
        Value::Map(fields) => fields
            .iter()
            .any(|(key, field)| is_in_text(key) || is_in(field)),
        _ => false,
    }
}

/// Also where a Secret has it in base64.
pub fn is_in_object(object: &Object) -> bool {
    let mut data = object.value["data"].entries().iter();
    is_in(&object.value) || data.any(|(_, value)| is_in_field(object, value.text()))
}

/// For one of an object's strings, which in a Secret may be base64.
pub fn is_in_field(object: &Object, text: &str) -> bool {
    is_in_text(text) || is_in_text(&decoded(object, text))
}

/// It is empty unless the object is a Secret, and the text is base64.
fn decoded(object: &Object, text: &str) -> String {
    if !object.id.of.is_secret() {
        return String::new();
    }
    let bytes = STANDARD.decode(text.replace('\n', "")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into()
}

/// An object as SOPS would decrypt it, with a placeholder for each value that it would reveal.
pub fn decrypted(encrypted: &Object) -> Object {
    let mut object = encrypted.clone();
    object.value.remove("sops");
    if object.id.of.is_secret()
        && let Some(Value::Map(data)) = object.value.get_mut("data")
    {
        for (key, value) in data.iter_mut() {
            if is_ciphertext(value.text()) {
                *value = STANDARD.encode(new(key, value.text())).into();
            }
        }
    }
    replace_ciphertext("", &mut object.value);
    object
}

fn is_ciphertext(text: &str) -> bool {
    text.starts_with("ENC[")
}

fn replace_ciphertext(key: &str, value: &mut Value) {
    match value {
        Value::Str(text) if is_ciphertext(text) => *value = new(key, text).into(),
        Value::Map(fields) => {
            for (key, field) in fields.iter_mut() {
                replace_ciphertext(key, field);
            }
        }
        _ => {
            for item in value.items_mut() {
                replace_ciphertext(key, item);
            }
        }
    }
}
