//! The annotations in which a client keeps the manifest that it last applied. That of a Secret has its values.

use super::forms::Forms;
use crate::applier::Handler;
use crate::object::Object;
use crate::placeholder;
use crate::secrets::HIDDEN;
use crate::value::{Value, from_json};

const OF_KUBECTL: &str = "kubectl.kubernetes.io/last-applied-configuration";
pub const OF_METACONTROLLER: &str = "metacontroller.k8s.io/last-applied-configuration";
/// Those without `last-applied` in their key.
const OF_OTHERS: [&str; 2] = ["kapp.k14s.io/original", "objectset.rio.cattle.io/applied"];
/// A shorter value turns up in other text by chance.
const SHORTEST_QUOTED: usize = 4;
/// A shorter label or annotation, such as `true`, is part of a value by chance.
const SHORTEST_PART: usize = 8;

/// A copy that can be read.
pub struct LastApplied {
    pub annotation: &'static str,
    pub manifest: Value,
}

pub fn read(live: &Object) -> Vec<LastApplied> {
    let mut copies = Vec::new();
    for annotation in [OF_KUBECTL, OF_METACONTROLLER] {
        if let Ok(manifest) = from_json(live.annotation(annotation).as_bytes()) {
            copies.push(LastApplied {
                annotation,
                manifest,
            });
        }
    }
    copies
}

pub fn remove(object: &mut Object) {
    if let Some(Value::Map(annotations)) = object.value.entry("metadata").get_mut("annotations") {
        annotations.retain(|key, value| !is_copy(key, value));
    }
}

fn is_copy(key: &str, value: &Value) -> bool {
    // Some compress it, and `last-applied-by: me` is no copy.
    let is_named_so = key.ends_with("last-applied")
        || (key.contains("last-applied") && value.text().starts_with('{'));
    is_named_so || key == OF_KUBECTL || key == OF_METACONTROLLER || OF_OTHERS.contains(&key)
}

/// No other applier updates or removes Metacontroller's.
pub fn leftover(live: &Object, handler: Handler) -> Option<String> {
    if handler.owns_children() || live.annotation(OF_METACONTROLLER).is_empty() {
        return None;
    }
    Some(OF_METACONTROLLER.to_owned())
}

/// Hides each label and annotation of a Secret in the cluster that quotes one of its values, or a part of one.
pub fn hide_values_in_metadata(trimmed: &mut Object, forms: &Forms) {
    if !trimmed.id.of.is_secret() {
        return;
    }
    let mut values = Vec::new();
    for secret in [&forms.live, &forms.wanted] {
        for (_, encoded) in secret.value["data"].entries() {
            values.push(encoded.text().to_owned());
            let decoded = placeholder::decoded(secret, encoded.text());
            values.push(decoded.trim().to_owned());
        }
    }
    values.retain(|value| value.len() >= SHORTEST_QUOTED);
    for part in ["annotations", "labels"] {
        let Some(Value::Map(entries)) = trimmed.value.entry("metadata").get_mut(part) else {
            continue;
        };
        for (key, text) in entries.iter_mut() {
            let is_in_git = forms.wanted.value["metadata"][part][key.as_str()] == *text;
            if !is_in_git && values.iter().any(|value| quotes(text.text(), value)) {
                *text = HIDDEN.into();
            }
        }
    }
}

/// A value may be a whole file, of which a password is only a part.
fn quotes(text: &str, value: &str) -> bool {
    text.contains(value) || (text.len() >= SHORTEST_PART && value.contains(text))
}
