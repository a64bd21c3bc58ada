//! What several steps of admission read from a pod: its containers, and how much it asks for in all.

use super::UNKNOWN;
use crate::quantity::Quantity;
use crate::value::Value;

/// One half of a `resources` field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Requests,
    Limits,
}

impl Side {
    pub fn key(self) -> &'static str {
        match self {
            Side::Requests => "requests",
            Side::Limits => "limits",
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Side::Requests => "request",
            Side::Limits => "limit",
        }
    }
}

/// How much of a resource something states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Amount {
    Unstated,
    Exactly(Quantity),
    /// A part of it is not known.
    AtLeast(Quantity),
}

impl Amount {
    /// From a container or a pod's `spec`.
    pub fn stated_by(holder: &Value, side: Side, resource: &str) -> Amount {
        let resources = &holder["resources"];
        if resources == UNKNOWN || holder == UNKNOWN {
            return Amount::AtLeast(Quantity::ZERO);
        }
        match Amount::in_list(&resources[side.key()], resource) {
            // A limit stands for a request that is absent.
            Amount::Unstated if resources["limits"] == UNKNOWN => Amount::AtLeast(Quantity::ZERO),
            amount => amount,
        }
    }

    pub fn in_list(list: &Value, resource: &str) -> Amount {
        if list == UNKNOWN {
            return Amount::AtLeast(Quantity::ZERO);
        }
        let Some(written) = list.get(resource) else {
            return Amount::Unstated;
        };
        match Quantity::of(written) {
            Some(amount) => Amount::Exactly(amount),
            None => Amount::AtLeast(Quantity::ZERO),
        }
    }

    pub fn least(self) -> Quantity {
        match self {
            Amount::Unstated => Quantity::ZERO,
            Amount::Exactly(amount) | Amount::AtLeast(amount) => amount,
        }
    }

    fn plus(self, other: Amount) -> Amount {
        self.combine(other, self.least() + other.least())
    }

    fn or_greater(self, other: Amount) -> Amount {
        self.combine(other, self.least().max(other.least()))
    }

    fn combine(self, other: Amount, result: Quantity) -> Amount {
        match (self, other) {
            (Amount::Unstated, Amount::Unstated) => Amount::Unstated,
            (Amount::AtLeast(_), _) | (_, Amount::AtLeast(_)) => Amount::AtLeast(result),
            _ => Amount::Exactly(result),
        }
    }
}

/// In the order in which they start. A new pod has no ephemeral ones.
pub(super) fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    let init = spec["initContainers"].items();
    init.iter().chain(spec["containers"].items())
}

/// A pod's own `resources`. Before 1.34 the server drops the field.
pub(super) fn own_resources(spec: &Value, minor: u32) -> Option<&Value> {
    if minor < 34 {
        return None;
    }
    spec.get("resources").filter(|own| own.is_set())
}

/// The most that a pod holds at one time, without its overhead. What it states for itself overrides its containers.
pub(super) fn total(spec: &Value, minor: u32, side: Side, resource: &str) -> Amount {
    if own_resources(spec, minor).is_some() && is_for_whole_pods(resource) {
        let own = Amount::stated_by(spec, side, resource);
        if own != Amount::Unstated {
            return own;
        }
    }
    total_of_containers(spec, side, resource)
}

/// With what its runtime takes, which is added to a limit only if there is one.
pub(super) fn total_with_overhead(spec: &Value, minor: u32, side: Side, resource: &str) -> Amount {
    let total = total(spec, minor, side, resource);
    if side == Side::Limits && total.least() == Quantity::ZERO {
        return total;
    }
    total.plus(Amount::in_list(&spec["overhead"], resource))
}

/// Each init container runs beside the sidecars before it, and the others run beside all of those.
pub(super) fn total_of_containers(spec: &Value, side: Side, resource: &str) -> Amount {
    let mut running = Amount::Unstated;
    if spec["containers"] == UNKNOWN || spec["initContainers"] == UNKNOWN {
        running = Amount::AtLeast(Quantity::ZERO);
    }
    let mut peak = Amount::Unstated;
    for container in spec["initContainers"].items() {
        let with_it = running.plus(Amount::stated_by(container, side, resource));
        peak = peak.or_greater(with_it);
        let restart = &container["restartPolicy"];
        if restart == "Always" {
            running = with_it;
        } else if restart == UNKNOWN {
            running = Amount::AtLeast(running.least());
        }
    }
    for container in spec["containers"].items() {
        running = running.plus(Amount::stated_by(container, side, resource));
    }
    running.or_greater(peak)
}

pub(super) fn is_for_whole_pods(resource: &str) -> bool {
    matches!(resource, "cpu" | "memory") || is_huge_pages(resource)
}

pub(super) fn is_huge_pages(resource: &str) -> bool {
    resource.starts_with("hugepages-")
}

/// Such as `nvidia.com/gpu`.
pub(super) fn is_extended(resource: &str) -> bool {
    resource.contains('/') && !resource.contains("kubernetes.io/")
}

pub(super) fn holds_unknown(value: &Value) -> bool {
    value.find(&mut |part| part == UNKNOWN).is_some()
}

/// Follows dotted keys. What is below an unknown value is unknown too.
pub(super) fn reach<'a>(mut value: &'a Value, keys: &str) -> &'a Value {
    for key in keys.split('.') {
        if value.is_null() || value == UNKNOWN {
            break;
        }
        value = &value[key];
    }
    value
}

/// `None` for what is absent, empty or not known.
pub(super) fn known_text(value: &Value) -> Option<&str> {
    (value.as_str()).filter(|text| !text.is_empty() && *text != UNKNOWN)
}
