//! The requests and limits that LimitRanges give to containers that state none.

use std::collections::BTreeMap;

use super::Item;
use crate::admission::UNKNOWN;
use crate::admission::pod::Side;
use crate::quantity::Quantity;
use crate::value::Value;

/// The server says here what it added.
pub(super) const ANNOTATION: &str = "kubernetes.io/limit-ranger";

/// Each is copied into each container, so huge inputs would multiply.
const MOST_DEFAULTS: usize = 64;

/// The field of an item that has the defaults for this side.
pub(super) fn field_for(side: Side) -> &'static str {
    match side {
        Side::Requests => "defaultRequest",
        Side::Limits => "default",
    }
}

pub(super) fn fill(items: &[Item], pod: &mut Value) {
    let requests = defaults(items, Side::Requests);
    let limits = defaults(items, Side::Limits);
    if requests.is_empty() && limits.is_empty() {
        return;
    }
    let Some(spec) = pod.get_mut("spec") else {
        return;
    };
    let mut notes = Vec::new();
    for (list, noun) in [
        ("containers", "container"),
        ("initContainers", "init container"),
    ] {
        let Some(containers) = spec.get_mut(list) else {
            continue;
        };
        for container in containers.items_mut() {
            for (side, defaults) in [(Side::Requests, &requests), (Side::Limits, &limits)] {
                let added = add(container, side, defaults).join(", ");
                if !added.is_empty() {
                    let name = container["name"].text();
                    notes.push(format!("{added} {} for {noun} {name}", side.noun()));
                }
            }
        }
    }
    if !notes.is_empty() {
        annotate(items, pod, &notes);
    }
}

/// By resource. The server takes the ranges in no fixed order, so `None` stands where they disagree.
type Defaults<'a> = BTreeMap<&'a str, Option<&'a Value>>;

fn defaults<'a>(items: &[Item<'a>], side: Side) -> Defaults<'a> {
    let mut defaults = Defaults::new();
    for item in items.iter().filter(|item| item.is_for("Container")) {
        for (resource, amount) in item.value[field_for(side)].entries() {
            let chosen = defaults.entry(resource).or_insert(Some(amount));
            if chosen.is_some_and(|other| !is_same(other, amount)) {
                *chosen = None;
            }
        }
    }
    defaults
}

fn is_same(one: &Value, other: &Value) -> bool {
    one == other || Quantity::of(one) == Quantity::of(other)
}

/// Gives the names of the resources that it added.
fn add<'a>(container: &mut Value, side: Side, defaults: &Defaults<'a>) -> Vec<&'a str> {
    let mut added = Vec::new();
    let resources = &container["resources"];
    let is_unknown =
        resources == UNKNOWN || resources["limits"] == UNKNOWN || resources[side.key()] == UNKNOWN;
    if container.as_map().is_none() || is_unknown {
        return added;
    }
    if defaults.len() > MOST_DEFAULTS {
        container.set("resources", UNKNOWN);
        return added;
    }
    for (resource, amount) in defaults {
        if container["resources"][side.key()].get(resource).is_none() {
            let amount = amount.cloned().unwrap_or(UNKNOWN.into());
            let list = container.entry("resources").entry(side.key());
            list.set(resource, amount);
            added.push(*resource);
        }
    }
    added
}

/// Each range that adds something overwrites the annotation, so with several it is not known.
fn annotate(items: &[Item], pod: &mut Value, notes: &[String]) {
    let ranges = items.iter().filter(|item| item.is_for("Container"));
    let mut text = format!("LimitRanger plugin set: {}", notes.join("; "));
    if ranges.count() > 1 || text.contains(UNKNOWN) {
        text = UNKNOWN.into();
    }
    let annotations = pod.entry("metadata").entry("annotations");
    if *annotations != UNKNOWN {
        annotations.set(ANNOTATION, text);
    }
}
