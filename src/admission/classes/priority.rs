//! A pod's `priority` and `preemptionPolicy`, which only its PriorityClass may decide.

use super::{conflict, missing, names, set_unknown_if_absent};
use crate::admission::{Finding, Request, Rule, UNKNOWN, World};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::value::{Str, Value};

const CLUSTER_CRITICAL: &str = "system-cluster-critical";
const NODE_CRITICAL: &str = "system-node-critical";
const USUAL_POLICY: &str = "PreemptLowerPriority";

/// What a class gives to a pod.
struct Class<'a> {
    /// Empty for a pod without a class.
    name: &'a str,
    priority: Value,
    policy: &'a str,
    /// `None` if it is not one of the repository's.
    id: Option<&'a Id>,
}

impl<'a> Class<'a> {
    fn of(object: &'a Object) -> Class<'a> {
        let priority = object.value.get("value").cloned();
        Class {
            name: &object.id.name,
            priority: priority.unwrap_or(Value::Int(0)),
            policy: (object.value["preemptionPolicy"].as_str()).unwrap_or(USUAL_POLICY),
            id: Some(&object.id),
        }
    }

    fn built_in(name: &'a str, priority: i64) -> Class<'a> {
        Class {
            name,
            priority: priority.into(),
            policy: USUAL_POLICY,
            id: None,
        }
    }
}

pub(super) fn fill(world: &World, spec: &mut Value, findings: &mut Vec<Finding>) {
    let kind = GroupKind::new("scheduling.k8s.io", "PriorityClass");
    let name = Str::from(spec["priorityClassName"].text());
    let class = match name.as_str() {
        "" => Some(default_class(&world.all(&kind, ""))),
        CLUSTER_CRITICAL => Some(Class::built_in(CLUSTER_CRITICAL, 2_000_000_000)),
        NODE_CRITICAL => Some(Class::built_in(NODE_CRITICAL, 2_000_001_000)),
        _ => world.get(&kind, "", &name).map(Class::of),
    };
    if let Some(class) = class {
        apply(&class, spec, findings);
        return;
    }
    set_unknown_if_absent(spec, "priority");
    set_unknown_if_absent(spec, "preemptionPolicy");
    if name != UNKNOWN {
        let mut others = names(&world.all(&kind, ""));
        others.extend([CLUSTER_CRITICAL, NODE_CRITICAL]);
        let id = Id {
            of: kind,
            namespace: Str::default(),
            name,
        };
        findings.push(missing(id, "priorityClassName", others));
    }
}

pub(super) fn second_default(world: &World, request: &Request) -> Option<Finding> {
    let class = request.object;
    let is_default = |object: &Object| object.value["globalDefault"].is_true();
    if !is_default(class) || request.old.is_some_and(is_default) {
        return None;
    }
    let classes = world.all(&class.id.of, "");
    let other = classes
        .iter()
        .find(|other| is_default(other) && other.id != class.id)?;
    let message = format!("only one class can be the default, and {} is", other.id);
    let problem = Problem::new(Code::Policy, message).field("globalDefault");
    Some(conflict(
        problem,
        Some(Rule::new(&other.id, "globalDefault")),
    ))
}

/// The server refuses a second default, and which came first is not known.
fn default_class<'a>(classes: &[&'a Object]) -> Class<'a> {
    let mut defaults = (classes.iter()).filter(|class| class.value["globalDefault"].is_true());
    match (defaults.next(), defaults.next()) {
        (None, _) => Class::built_in("", 0),
        (Some(only), None) => Class::of(only),
        (Some(_), Some(_)) => Class {
            name: UNKNOWN,
            priority: UNKNOWN.into(),
            policy: UNKNOWN,
            id: None,
        },
    }
}

fn apply(class: &Class, spec: &mut Value, findings: &mut Vec<Finding>) {
    if !class.name.is_empty() {
        spec.set("priorityClassName", class.name);
    }
    let priority = Setting {
        in_pod: "priority",
        in_class: "value",
        value: class.priority.clone(),
    };
    let policy = Setting {
        in_pod: "preemptionPolicy",
        in_class: "preemptionPolicy",
        value: class.policy.into(),
    };
    for setting in [priority, policy] {
        let written = &spec[setting.in_pod];
        let is_known = written != UNKNOWN && setting.value != UNKNOWN;
        if written.is_set() && is_known && *written != setting.value {
            findings.push(describe(class, &setting, written));
        }
        spec.set(setting.in_pod, setting.value);
    }
}

struct Setting {
    in_pod: &'static str,
    in_class: &'static str,
    value: Value,
}

fn describe(class: &Class, setting: &Setting, written: &Value) -> Finding {
    let field = setting.in_pod;
    let source = match class.name {
        "" => "a pod without a class has".to_owned(),
        name => format!("PriorityClass {name} gives"),
    };
    let message = format!("{field} is {written}, but {source} {}", setting.value);
    let problem = Problem::new(Code::Policy, message)
        .field(format!("spec.{field}"))
        .hint("remove it, and choose a class with `priorityClassName`");
    conflict(problem, class.id.map(|id| Rule::new(id, setting.in_class)))
}
