//! What a RuntimeClass adds to a pod: its overhead, and where it may run.

use super::{append, conflict, missing, names, set_unknown_if_absent, tolerations};
use crate::admission::pod::holds_unknown;
use crate::admission::{Finding, Rule, UNKNOWN, World};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::value::{FieldPath, Str, Value};

pub(super) fn fill(world: &World, spec: &mut Value, findings: &mut Vec<Finding>) {
    let name = Str::from(spec["runtimeClassName"].text());
    if name.is_empty() {
        if !spec["overhead"].entries().is_empty() {
            let message = "overhead is set, but the pod has no RuntimeClass to give it";
            findings.push(conflict(overhead_problem(message.into()), None));
        }
        return;
    }
    let kind = kind();
    if let Some(class) = world.get(&kind, "", &name) {
        add_overhead(class, spec, findings);
        add_node_selector(class, spec, findings);
        if let Some(scheduling) = class.value.get("scheduling") {
            tolerations::merge(spec, &scheduling["tolerations"]);
        }
        return;
    }
    set_unknown_if_absent(spec, "overhead");
    spec.set("nodeSelector", UNKNOWN);
    append(spec, "tolerations", UNKNOWN.into());
    if name != UNKNOWN {
        let others = names(&world.all(&kind, ""));
        let id = Id {
            of: kind,
            namespace: Str::default(),
            name,
        };
        findings.push(missing(id, "runtimeClassName", others));
    }
}

/// A class adds to these fields only when a Pod is created. A later apply replaces each as a whole, which the server
/// refuses. `pod` is as the applier sends it.
pub fn undone_by_apply(world: &World, pod: &Object) -> Vec<Finding> {
    let written = &pod.value["spec"];
    let Some(class) = world.get(&kind(), "", written["runtimeClassName"].text()) else {
        return Vec::new();
    };
    let scheduling = &class.value["scheduling"];
    let mut findings = Vec::new();
    if lacks_a_label(&written["nodeSelector"], &scheduling["nodeSelector"]) {
        findings.push(undone(class, "nodeSelector"));
    }
    if tolerations::lacks_any(&written["tolerations"], &scheduling["tolerations"]) {
        findings.push(undone(class, "tolerations"));
    }
    findings
}

fn lacks_a_label(written: &Value, given: &Value) -> bool {
    let is_lacking = |(label, _): &(Str, Value)| written[label.as_str()].is_null();
    matches!(written, Value::Map(_)) && given.entries().iter().any(is_lacking)
}

fn undone(class: &Object, field: &str) -> Finding {
    let name = &class.id.name;
    let message = format!(
        "applying it again would remove what RuntimeClass {name} added to `{field}`, which is immutable"
    );
    let problem = Problem::new(Code::Policy, message)
        .field(format!("spec.{field}"))
        .hint("write the class's entries in the Pod too, and give it a new name");
    Finding::refused(problem, Rule::new(&class.id, format!("scheduling.{field}")))
}

fn kind() -> GroupKind {
    GroupKind::new("node.k8s.io", "RuntimeClass")
}

fn add_overhead(class: &Object, spec: &mut Value, findings: &mut Vec<Finding>) {
    let given = class.value.at("overhead.podFixed");
    let written = &spec["overhead"];
    let is_known = !holds_unknown(written) && !holds_unknown(&class.value["overhead"]);
    if is_known && !written.entries().is_empty() && !has_same_amounts(written, given) {
        let shown = match given {
            Value::Null => "none".to_owned(),
            given => given.to_string(),
        };
        let name = &class.id.name;
        let message = format!("overhead is {written}, but RuntimeClass {name} gives {shown}");
        let rule = Rule::new(&class.id, "overhead.podFixed");
        findings.push(Finding::refused(overhead_problem(message), rule));
    }
    if given.is_set() {
        spec.set("overhead", given.clone());
    }
}

fn has_same_amounts(one: &Value, other: &Value) -> bool {
    let is_in_other = |(resource, amount): &(Str, Value)| {
        Quantity::of(amount) == Quantity::of(&other[resource.as_str()])
    };
    one.entries().len() == other.entries().len() && one.entries().iter().all(is_in_other)
}

fn overhead_problem(message: String) -> Problem {
    Problem::new(Code::Policy, message)
        .field("spec.overhead")
        .hint("remove it, as the server takes it from the class")
}

fn add_node_selector(class: &Object, spec: &mut Value, findings: &mut Vec<Finding>) {
    let selector = class.value.at("scheduling.nodeSelector");
    if selector.entries().is_empty() || spec["nodeSelector"] == UNKNOWN {
        return;
    }
    for (label, given) in selector.entries() {
        let written = &spec["nodeSelector"][label.as_str()];
        if written.is_null() || written == given || written == UNKNOWN || given == UNKNOWN {
            continue;
        }
        let name = &class.id.name;
        let message = format!(
            "the pod selects nodes whose {label} is {written}, but RuntimeClass {name} needs {given}"
        );
        let problem = Problem::new(Code::Policy, message)
            .field(FieldPath::from("spec.nodeSelector").key(label))
            .hint("remove the label, or choose another class");
        let path = FieldPath::from("scheduling.nodeSelector").key(label);
        findings.push(Finding::refused(problem, Rule::new(&class.id, path)));
        break;
    }
    spec.entry("nodeSelector").merge(selector);
}
