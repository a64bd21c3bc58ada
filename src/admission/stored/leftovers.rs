//! Defaults that outlive their reason. An apply leaves alone the fields that it never set, so a default that the server
//! once derived from another field stays when that field changes.

use super::defaults::pull_policy;
use super::edit::{at_mut, fill, items_at};
use crate::object::Object;
use crate::value::Value;

/// Both are as they are written.
pub fn keep_earlier_defaults(old: &Object, new: &mut Object) {
    let path = match (new.id.of.group.as_str(), new.id.of.kind.as_str()) {
        ("", "Pod") => "spec",
        ("", "ReplicationController") | ("apps", _) | ("batch", "Job") => "spec.template.spec",
        ("batch", "CronJob") => "spec.jobTemplate.spec.template.spec",
        _ => return,
    };
    let old_spec = old.value.at(path);
    let Some(spec) = at_mut(&mut new.value, path) else {
        return;
    };
    // An account has two fields, and the server copies it from the one that is set to the other.
    for (written, copy) in [
        ("serviceAccountName", "serviceAccount"),
        ("serviceAccount", "serviceAccountName"),
    ] {
        if old_spec[written].is_set() && old_spec[copy].is_null() {
            fill(spec, copy, old_spec[written].clone());
        }
    }
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            keep_pull_policy(old_spec[list].items(), container);
        }
    }
}

fn keep_pull_policy(earlier: &[Value], container: &mut Value) {
    let namesake = earlier.iter().find(|old| old["name"] == container["name"]);
    if let Some(old) = namesake
        && old["imagePullPolicy"].is_null()
    {
        fill(container, "imagePullPolicy", pull_policy(&old["image"]));
    }
}
