//! What stands for a value that is encrypted, that exists only in the cluster, or that varies from run to run.
//!
//! A placeholder is a lower-case DNS label, so that it passes through Kustomize, YAML and most templates as a string.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::Regex;

use crate::digest::sha256;
use crate::object::Object;
use crate::secrets::PLACEHOLDER_PREFIX as PREFIX;
use crate::value::Value;

const LONGEST_NAME: usize = 16;
const HASH_DIGITS: usize = 6;

/// For a value that differs each time that its logic runs.
pub const VARYING: &str = "beget-unknown-varies";

/// The first group is all but the hash.
static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let named = format!("({PREFIX}[a-z0-9-]{{0,{LONGEST_NAME}}})-[0-9a-f]{{{HASH_DIGITS}}}");
    Regex::new(&format!("{named}|{VARYING}")).expect("the pattern is valid")
});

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

/// Whether a text is one placeholder and nothing else.
pub fn is_whole(text: &str) -> bool {
    all_in(text).next() == Some(text)
}

pub fn all_in(text: &str) -> impl Iterator<Item = &str> {
    PATTERN.find_iter(text).map(|found| found.as_str())
}

/// Whether an object has this very placeholder among its strings.
pub fn shows_in(object: &Object, placeholder: &str) -> bool {
    let has_it =
        |text: &str| text.contains(placeholder) || decoded(object, text).contains(placeholder);
    object
        .value
        .find(&mut |value| has_it(value.text()))
        .is_some()
}

/// Whether two texts differ at most in what changes when a file is encrypted anew.
pub fn is_same_but_for_hashes(one: &str, other: &str) -> bool {
    PATTERN.replace_all(one, "$1") == PATTERN.replace_all(other, "$1")
}

/// Whether the real values behind two texts can be equal, going by how each starts and ends.
pub fn may_be_same(one: &str, other: &str) -> bool {
    if !is_in_text(one) && !is_in_text(other) {
        return one == other;
    }
    let ones: Vec<&str> = PATTERN.split(one).collect();
    let others: Vec<&str> = PATTERN.split(other).collect();
    if all_in(one).eq(all_in(other)) {
        return ones == others;
    }
    let starts = [ones[0], others[0]];
    let ends = [ones[ones.len() - 1], others[others.len() - 1]];
    (starts[0].starts_with(starts[1]) || starts[1].starts_with(starts[0]))
        && (ends[0].ends_with(ends[1]) || ends[1].ends_with(ends[0]))
}

/// Whether some values in place of a text's placeholders make it the `real` one.
pub fn fits(text: &str, real: &str) -> bool {
    let known: Vec<&str> = PATTERN.split(text).collect();
    let [first, between @ .., last] = &known[..] else {
        return text == real;
    };
    let Some(mut rest) = real.strip_prefix(first) else {
        return false;
    };
    for part in between {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

/// It is empty unless the object is a Secret, and the text is base64.
pub fn decoded(object: &Object, text: &str) -> String {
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
