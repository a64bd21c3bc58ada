//! The tolerations that a new pod gets.

use super::append;
use crate::admission::UNKNOWN;
use crate::admission::pod::holds_unknown;
use crate::value::Value;

/// Merging compares every pair.
const MOST_MERGED: usize = 200;

/// A pod stays for five minutes on a node that is down, unless it says otherwise.
pub(super) fn add_defaults(spec: &mut Value) {
    if holds_unknown(&spec["tolerations"]) {
        append(spec, "tolerations", UNKNOWN.into());
        return;
    }
    for taint in [
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
    ] {
        let is_about_it = |toleration: &Value| {
            let key = toleration["key"].text();
            (key == taint || key.is_empty())
                && matches!(toleration["effect"].text(), "NoExecute" | "")
        };
        if !spec["tolerations"].items().iter().any(is_about_it) {
            let toleration = Value::from_iter([
                ("effect", "NoExecute".into()),
                ("key", taint.into()),
                ("operator", "Exists".into()),
                ("tolerationSeconds", Value::Int(300)),
            ]);
            append(spec, "tolerations", toleration);
        }
    }
}

/// Adds those of a RuntimeClass, and drops each that another covers.
pub(super) fn merge(spec: &mut Value, added: &Value) {
    let own = &spec["tolerations"];
    let all = [own.items(), added.items()].concat();
    if all.len() > MOST_MERGED || holds_unknown(own) || holds_unknown(added) {
        spec.set("tolerations", UNKNOWN);
        return;
    }
    let mut kept: Vec<Value> = Vec::new();
    for (index, toleration) in all.iter().enumerate() {
        let mut later = all[index + 1..].iter().filter(|other| *other != toleration);
        let is_covered = kept.iter().any(|other| covers(other, toleration))
            || later.any(|other| covers(other, toleration));
        if !is_covered {
            kept.push(toleration.clone());
        }
    }
    spec.set("tolerations", kept);
}

/// Whether a pod that was created with `written` and a RuntimeClass's `added` holds more than `written` would give it
/// in an update. There, only the seconds may differ.
pub(super) fn lacks_any(written: &Value, added: &Value) -> bool {
    if written.is_null() {
        return false;
    }
    let mut updated = Value::from_iter([("tolerations", written.clone())]);
    add_defaults(&mut updated);
    let mut created = updated.clone();
    merge(&mut created, added);
    let is_kept = |old: &Value| {
        let mut all = updated["tolerations"].items().iter();
        all.any(|new| is_same_but_for_seconds(old, new))
    };
    !created["tolerations"].items().iter().all(is_kept)
}

fn is_same_but_for_seconds(one: &Value, other: &Value) -> bool {
    let fields = ["effect", "key", "operator", "value"];
    fields
        .into_iter()
        .all(|field| one[field].text() == other[field].text())
}

fn covers(wide: &Value, narrow: &Value) -> bool {
    if wide == narrow {
        return true;
    }
    let is_same = |field: &str| wide[field].text() == narrow[field].text();
    let takes_any_value = wide["operator"] == "Exists";
    let covers_key = is_same("key") || wide["key"].text().is_empty() && takes_any_value;
    let covers_effect = is_same("effect") || wide["effect"].text().is_empty();
    let seconds = |toleration: &Value| toleration["tolerationSeconds"].as_int().unwrap_or(i64::MAX);
    let covers_time = wide["effect"] != "NoExecute" || seconds(narrow) <= seconds(wide);
    let covers_value = takes_any_value
        || matches!(wide["operator"].text(), "Equal" | "")
            && narrow["operator"] == "Equal"
            && is_same("value");
    covers_key && covers_effect && covers_time && covers_value
}
