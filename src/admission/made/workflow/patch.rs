//! A `podSpecPatch`, as far as it is known before the Workflow runs.

use super::executor::is_executor;
use super::merge::{merge, merge_key};
use super::tags::Tags;
use crate::admission::UNKNOWN;
use crate::admission::made::Sources;
use crate::admission::stored::edit::entries_mut;
use crate::value::Value;
use crate::yaml;

/// Stands for a tag while the patch is parsed. It is a plain scalar in YAML, with or without quotes.
const STAND_IN: &str = "beget-unknown-tag";
const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

pub struct Patch(Value);

impl Patch {
    /// `None` if even its shape is not known.
    pub fn read(written: &Value, tags: &Tags) -> Option<Patch> {
        let text = tags.replace(written.as_str()?, STAND_IN);
        let mut value = yaml::read_one("", text.as_bytes()).ok()?.value;
        if value.as_map().is_none() || value.find(&mut hides_shape).is_some() {
            return None;
        }
        mark_unknown(&mut value);
        Some(Patch(value))
    }

    /// `path` is where the patch is written.
    pub fn apply(mut self, spec: &mut Value, path: &str, sources: &mut Sources) {
        // A patch for all of a Workflow's pods may name one of Argo's containers that this pod lacks.
        for list in CONTAINER_LISTS {
            let present = spec[list].items();
            let is_present = |one: &Value| present.iter().any(|other| other["name"] == one["name"]);
            if let Some(Value::List(containers)) = self.0.get_mut(list) {
                containers.retain(|container| !is_executor(container) || is_present(container));
            }
        }
        merge(spec, &self.0);
        for (name, value) in self.0.entries() {
            let Some(key) = merge_key(name) else {
                sources.caused(format!("spec.{name}"), path.to_owned());
                continue;
            };
            for item in value.items() {
                let mut merged = spec[name].items().iter();
                let Some(index) = merged.position(|other| other[key] == item[key]) else {
                    continue;
                };
                for (field, _) in item.entries() {
                    sources.caused(format!("spec.{name}[{index}].{field}"), path.to_owned());
                }
            }
        }
    }
}

/// Whether a mapping has a directive such as `$patch`, or a tag where it decides what is merged with what.
fn hides_shape(mapping: &Value) -> bool {
    for (name, value) in mapping.entries() {
        if name.starts_with('$') || name.contains(STAND_IN) {
            return true;
        }
        let Some(key) = merge_key(name) else { continue };
        let is_open = |value: &Value| value.text().contains(STAND_IN);
        if is_open(value)
            || value
                .items()
                .iter()
                .any(|item| is_open(item) || is_open(&item[key]))
        {
            return true;
        }
    }
    false
}

fn mark_unknown(value: &mut Value) {
    if value.text().contains(STAND_IN) {
        *value = UNKNOWN.into();
    }
    for item in value.items_mut() {
        mark_unknown(item);
    }
    for (_, field) in entries_mut(value) {
        mark_unknown(field);
    }
}
