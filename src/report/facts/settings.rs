//! The fields of a kind that has no words of its own here, as `key: value`.

use super::{Fact, MOST_KEYS, cloud, plain, walk, without_digits, words};
use crate::text::{listing, shorten};
use crate::value::Value;

const NO_SETTINGS: [&str; 5] = ["apiVersion", "kind", "metadata", "status", "sops"];
/// Short settings share a phrase of at most this length.
const LONGEST_PHRASE: usize = 100;
const LONGEST_SETTING: usize = 600;

/// For a kind that governs rights, where any field may be the one that grants.
pub fn all(object: &Value) -> Vec<Fact> {
    let body = body(object);
    let mut rest = body.clone();
    remove_policies(&mut rest);
    let mut facts = Vec::new();
    let mut phrases: Vec<String> = Vec::new();
    for (key, value) in rest.entries() {
        let setting = format!("{key}: {}", plain(value));
        if is_broad(value) {
            facts.push(Fact::broad(setting));
        } else if let Some(last) = phrases.last_mut()
            && last.len() + setting.len() <= LONGEST_PHRASE
        {
            *last += &format!(", {setting}");
        } else {
            phrases.push(setting);
        }
    }
    for phrase in phrases {
        facts.push(Fact::shaped(shorten(&phrase, LONGEST_SETTING), phrase));
    }
    facts.extend(cloud::of_policies_in(&body));
    facts
}

/// As many of the plain settings as fit a phrase.
pub fn first_few(object: &Value) -> Vec<Fact> {
    let body = body(object);
    let mut shown = Vec::new();
    let mut room = LONGEST_PHRASE;
    let mut shape = String::new();
    let mut entries: Vec<_> = body.entries().iter().collect();
    entries.sort_by_key(|(_, value)| (!value.is_scalar(), !value.is_true()));
    for (key, value) in &entries {
        let setting = format!("{key}: {}", plain(value));
        if setting.len() > room {
            continue;
        }
        room -= setting.len();
        shape += &match value {
            Value::Bool(_) => setting.clone(),
            _ if value.as_number().is_some() => without_digits(&setting),
            _ => key.to_string(),
        };
        shown.push(setting);
    }
    if entries.is_empty() {
        return Vec::new();
    }
    if shown.is_empty() {
        let keys = entries.iter().map(|(key, _)| format!("{key}: …"));
        return vec![Fact::new(listing(keys, MOST_KEYS))];
    }
    if shown.len() < entries.len() {
        shown.push("…".into());
    }
    vec![Fact::shaped(shown.join(", "), shape)]
}

/// The fields of `spec` and those beside it. Crossplane has a resource's own a level further down.
fn body(object: &Value) -> Value {
    let mut body = object.clone();
    for key in NO_SETTINGS {
        body.remove(key);
    }
    for wrapper in ["spec", "forProvider"] {
        if body[wrapper].as_map().is_some()
            && let Some(inner) = body.remove(wrapper)
        {
            for (key, value) in inner.entries() {
                body.set(key, value.clone());
            }
        }
    }
    body
}

/// Also removes the mappings that held nothing else.
fn remove_policies(tree: &mut Value) {
    for item in tree.items_mut() {
        remove_policies(item);
    }
    let Value::Map(map) = tree else {
        return;
    };
    let mut emptied = Vec::new();
    map.retain(|_, value| cloud::as_policy(value).is_none());
    for (key, value) in map.iter_mut() {
        let had_entries = !value.entries().is_empty();
        remove_policies(value);
        if had_entries && value.entries().is_empty() {
            emptied.push(key.clone());
        }
    }
    map.retain(|key, _| !emptied.iter().any(|other| other == key));
}

fn is_broad(setting: &Value) -> bool {
    let has_broad_word = |value: &Value| {
        words(value).iter().any(|word| {
            word == "*" || word.contains("system:masters") || cloud::is_broad_role(word)
        })
    };
    let mut is_broad = has_broad_word(setting);
    walk(setting, &mut |_, value| is_broad |= has_broad_word(value));
    is_broad
}
