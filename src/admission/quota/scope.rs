//! Which objects a quota's `scopes` and `scopeSelector` include.

use crate::admission::UNKNOWN;
use crate::admission::pod::{self, Amount, Side};
use crate::object::Object;
use crate::quantity::Quantity;
use crate::value::Value;

/// False where that is not known.
pub(super) fn includes(quota: &Object, object: &Object, minor: u32) -> bool {
    let spec = &quota.value["spec"];
    if pod::holds_unknown(&spec["scopes"]) || pod::holds_unknown(&spec["scopeSelector"]) {
        return false;
    }
    for scope in spec["scopes"].items() {
        let requirement = Requirement {
            scope: scope.text(),
            operator: "Exists",
            values: &[],
        };
        if !requirement.is_met_by(object, minor) {
            return false;
        }
    }
    for expression in spec.at("scopeSelector.matchExpressions").items() {
        let requirement = Requirement {
            scope: expression["scopeName"].text(),
            operator: expression["operator"].text(),
            values: expression["values"].items(),
        };
        if !requirement.is_met_by(object, minor) {
            return false;
        }
    }
    true
}

struct Requirement<'a> {
    scope: &'a str,
    operator: &'a str,
    values: &'a [Value],
}

impl Requirement<'_> {
    fn is_met_by(&self, object: &Object, minor: u32) -> bool {
        let spec = &object.value["spec"];
        if spec == UNKNOWN {
            return false;
        }
        if object.id.of.is("PersistentVolumeClaim") {
            return minor >= 34
                && self.scope == "VolumeAttributesClass"
                && self.selects(spec["volumeAttributesClassName"].text());
        }
        if !object.id.of.is("Pod") {
            return false;
        }
        let deadline = &spec["activeDeadlineSeconds"];
        match self.scope {
            "Terminating" => deadline.is_set(),
            "NotTerminating" => deadline.is_null(),
            "BestEffort" => is_best_effort(spec, minor) == Some(true),
            "NotBestEffort" => is_best_effort(spec, minor) == Some(false),
            "PriorityClass" => self.selects(spec["priorityClassName"].text()),
            "CrossNamespacePodAffinity" => has_affinity_across_namespaces(spec),
            _ => false,
        }
    }

    /// `class` is empty if the object has none.
    fn selects(&self, class: &str) -> bool {
        if class == UNKNOWN {
            return false;
        }
        let is_listed = !class.is_empty() && self.values.iter().any(|value| value == class);
        match self.operator {
            "Exists" => !class.is_empty(),
            "DoesNotExist" => class.is_empty(),
            "In" => is_listed,
            "NotIn" => !is_listed,
            _ => false,
        }
    }
}

/// Whether it asks for no CPU and no memory. `None` if that is not known.
fn is_best_effort(spec: &Value, minor: u32) -> Option<bool> {
    // Before 1.37 a pod's own `resources` hide its containers', even if they are empty.
    let has_only_own = minor < 37 && pod::own_resources(spec, minor).is_some();
    let mut answer = Some(true);
    for side in [Side::Requests, Side::Limits] {
        for resource in ["cpu", "memory"] {
            let amount = if has_only_own {
                Amount::stated_by(spec, side, resource)
            } else {
                pod::total(spec, minor, side, resource)
            };
            if amount.least() > Quantity::ZERO {
                return Some(false);
            }
            if matches!(amount, Amount::AtLeast(_)) {
                answer = None;
            }
        }
    }
    answer
}

fn has_affinity_across_namespaces(spec: &Value) -> bool {
    let reaches_out =
        |term: &Value| !term["namespaces"].items().is_empty() || term["namespaceSelector"].is_set();
    for side in ["podAffinity", "podAntiAffinity"] {
        let affinity = &spec["affinity"][side];
        let required = affinity["requiredDuringSchedulingIgnoredDuringExecution"].items();
        let preferred = affinity["preferredDuringSchedulingIgnoredDuringExecution"].items();
        let preferred = preferred
            .iter()
            .map(|weighted| &weighted["podAffinityTerm"]);
        if required.iter().chain(preferred).any(reaches_out) {
            return true;
        }
    }
    false
}
