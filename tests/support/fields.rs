//! Compares the fields in the API server's messages with beget's, which are spelled differently.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::items;

/// The keys and indexes that lead to a field. A key with dots counts as several, as the server may not set it apart.
pub type Steps = Vec<String>;

/// Validation says `KIND "NAME" is invalid: FIELD: Forbidden: ...`, or has several such errors in brackets.
static INVALID: LazyLock<Regex> = LazyLock::new(|| {
    let errors = "Invalid value|Required value|Unsupported value|Duplicate value|Forbidden|Not found|Too long|Too many";
    Regex::new(&format!(r"(?:is invalid: \[?|, )([a-z]\S*): (?:{errors})")).unwrap()
});

/// Server-side apply says `failed to create typed patch object (OBJECT): .FIELD: ...`.
static UNTYPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\): \.(\S+): ").unwrap());

/// A key, or what stands between brackets.
static STEP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[[^\]]*\]|[^.\[]+").unwrap());

/// The fields of an object that the server's message names.
pub fn named_in(message: &str, object: &Value) -> Vec<Steps> {
    INVALID
        .captures_iter(message)
        .chain(UNTYPED.captures_iter(message))
        .map(|found| steps(&with_indexes(&found[1], object)))
        .collect()
}

/// Whether beget's field is one of the server's, or a part of one. The server often names only the whole that it compared.
pub fn is_within_any(ours: &str, theirs: &[Steps]) -> bool {
    let ours = steps(ours);
    theirs.iter().any(|field| is_within(&ours, field))
}

fn is_within(ours: &[String], theirs: &[String]) -> bool {
    let Some((their_step, their_rest)) = theirs.split_first() else {
        return true;
    };
    let Some((our_step, our_rest)) = ours.split_first() else {
        return false;
    };
    if our_step == their_step {
        return is_within(our_rest, their_rest);
    }
    server_may_omit(our_step) && is_within(our_rest, theirs)
}

/// As in `volumeMode` for `spec.volumeMode`, `spec.template.labels`, and `volumeMounts.subPath`.
fn server_may_omit(step: &str) -> bool {
    step == "spec" || step == "metadata" || step.parse::<usize>().is_ok()
}

fn steps(field: &str) -> Steps {
    // The server checks its own form of an object: it has merged `stringData` into `data`, copied `clusterIP` to
    // `clusterIPs`, and has one name for whichever source a volume has.
    field
        .replace("stringData", "data")
        .replace("clusterIPs[0]", "clusterIP")
        .replace("clusterIPs", "clusterIP")
        .replace(".persistentvolumesource", "")
        .split(['.', '[', ']', '"'])
        .filter(|step| !step.is_empty())
        .map(String::from)
        .collect()
}

/// Server-side apply names a list's item by its keys. This turns `ports[port=80,protocol="TCP"]` into `ports[0]`.
fn with_indexes(field: &str, object: &Value) -> String {
    let mut result = field.to_owned();
    let mut value = object;
    for step in STEP.find_iter(field) {
        let step = step.as_str().trim_matches(['[', ']']);
        if let Ok(index) = step.parse::<usize>() {
            value = &value[index];
        } else if let Some(index) = items(value).iter().position(|item| has_keys(item, step)) {
            value = &value[index];
            result = result.replacen(step, &index.to_string(), 1);
        } else {
            value = &value[step];
        }
    }
    result
}

/// A key that the item lacks has its default, which the server has filled in.
fn has_keys(item: &Value, keys: &str) -> bool {
    keys.split(',').all(|key| match key.split_once('=') {
        Some((name, wanted)) => item
            .get(name)
            .map(Value::to_string)
            .is_none_or(|given| given == wanted),
        None => false,
    })
}
