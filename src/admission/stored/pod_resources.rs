//! What the server derives from a Pod's resources: the defaults of its own, and its class of service.

use std::collections::BTreeSet;

use super::amounts::written_like;
use super::edit::{fill, is_unknown};
use crate::admission::UNKNOWN;
use crate::quantity::Quantity;
use crate::value::{Str, Value};

/// `spec.resources` gets what it lacks from the containers, and then requests from its own limits.
pub fn default_pod_level(spec: &mut Value, minor: u32) {
    if spec["resources"].entries().is_empty() {
        return;
    }
    for name in names_in_containers(spec, "limits") {
        if is_huge_pages(&name) && spec.at("resources.requests")[&name].is_null() {
            let total = total(spec, "limits", &name);
            fill(spec.entry("resources").entry("limits"), &name, total);
        }
    }
    let limits = spec.at("resources.limits").clone();
    if limits.is_null() && minor < 37 {
        return;
    }
    for name in names_in_containers(spec, "requests") {
        if name == "cpu" || name == "memory" {
            let total = total(spec, "requests", &name);
            fill(spec.entry("resources").entry("requests"), &name, total);
        }
    }
    for (name, limit) in limits.entries() {
        fill(
            spec.entry("resources").entry("requests"),
            name,
            limit.clone(),
        );
    }
    if minor >= 37 {
        limit_as_containers_do(spec);
    }
}

/// A resource that every container limits gets their total as its limit, or the pod's request if that is more.
fn limit_as_containers_do(spec: &mut Value) {
    for name in ["cpu", "memory"] {
        if containers(spec).any(|container| container.at("resources.limits")[name].is_null()) {
            continue;
        }
        let mut limit = total(spec, "limits", name);
        let request = &spec.at("resources.requests")[name];
        if !is_unknown(&limit) && Quantity::of(request) > Quantity::of(&limit) {
            limit = request.clone();
        }
        fill(spec.entry("resources").entry("limits"), name, limit);
    }
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    (spec["containers"].items().iter()).chain(spec["initContainers"].items())
}

/// `list` is `requests` or `limits`.
fn names_in_containers(spec: &Value, list: &str) -> BTreeSet<Str> {
    let mut names = BTreeSet::new();
    for container in containers(spec) {
        for (name, _) in container["resources"][list].entries() {
            names.insert(name.clone());
        }
    }
    names
}

/// The most that runs at one time: all containers with the sidecars, or one init container with the sidecars before it.
fn total(spec: &Value, list: &str, name: &str) -> Value {
    let mut first = &Value::Null;
    for container in containers(spec) {
        let written = &container["resources"][list][name];
        if is_unknown(written) {
            return UNKNOWN.into();
        }
        if first.is_null() {
            first = written;
        }
    }
    let amount = |container: &Value| {
        Quantity::of(&container["resources"][list][name]).unwrap_or(Quantity::ZERO)
    };
    let mut sidecars = Quantity::ZERO;
    let mut while_starting = Quantity::ZERO;
    for container in spec["initContainers"].items() {
        if container["restartPolicy"] == "Always" {
            sidecars = sidecars + amount(container);
        } else {
            while_starting = while_starting.max(sidecars + amount(container));
        }
    }
    let running = spec["containers"]
        .items()
        .iter()
        .map(amount)
        .sum::<Quantity>()
        + sidecars;
    written_like(running.max(while_starting), first)
}

pub fn qos_class(spec: &Value) -> &'static str {
    let mut class = Class::default();
    if spec["resources"].entries().is_empty() {
        for container in containers(spec) {
            class.add(&container["resources"]);
        }
    } else {
        class.add(&spec["resources"]);
    }
    if class.has_unknown {
        UNKNOWN
    } else if !class.has_amount {
        "BestEffort"
    } else if class.may_burst {
        "Burstable"
    } else {
        "Guaranteed"
    }
}

#[derive(Default)]
struct Class {
    has_unknown: bool,
    has_amount: bool,
    may_burst: bool,
}

impl Class {
    fn add(&mut self, resources: &Value) {
        for name in ["cpu", "memory"] {
            let request = self.read(&resources["requests"][name]);
            let limit = self.read(&resources["limits"][name]);
            self.may_burst |= limit == Quantity::ZERO || request != limit;
        }
    }

    fn read(&mut self, written: &Value) -> Quantity {
        let amount = Quantity::of(written).unwrap_or(Quantity::ZERO);
        self.has_unknown |= is_unknown(written);
        self.has_amount |= amount > Quantity::ZERO;
        amount
    }
}
