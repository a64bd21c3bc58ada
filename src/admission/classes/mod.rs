//! What admission looks up by name and adds to a new object: its account, and its priority, runtime and storage classes.

mod account;
mod default_class;
mod priority;
mod runtime;
mod tolerations;

pub(super) use default_class::Classes;
pub(super) use runtime::undone_by_apply;

use super::{Finding, Request, Rule, UNKNOWN, Verdict, World};
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::text::{LONGEST_NAME, shorten};
use crate::value::Value;

pub(super) fn fill(world: &World, object: &mut Object, findings: &mut Vec<Finding>) {
    let kind = &object.id.of;
    if kind.is("Pod") {
        fill_pod(world, object, findings);
    } else if kind.is("PersistentVolumeClaim") {
        protect(object, "kubernetes.io/pvc-protection");
    } else if kind.is("PersistentVolume") {
        protect(object, "kubernetes.io/pv-protection");
    } else if kind.is("VolumeAttributesClass.storage.k8s.io") {
        protect(object, "kubernetes.io/vac-protection");
    }
    if let Some(classes) = Classes::lacking_in(object) {
        classes.fill(world, object);
    }
}

pub(super) fn check(world: &World, request: &Request, findings: &mut Vec<Finding>) {
    if request.object.id.of.is("PriorityClass.scheduling.k8s.io") {
        findings.extend(priority::second_default(world, request));
    }
}

/// In the order of the server's plugins.
fn fill_pod(world: &World, pod: &mut Object, findings: &mut Vec<Finding>) {
    let annotations = pod.value.at("metadata.annotations");
    let is_mirror = annotations.get("kubernetes.io/config.mirror").is_some();
    let Some(spec @ Value::Map(_)) = pod.value.get_mut("spec") else {
        return;
    };
    if !is_mirror {
        account::fill(world, &pod.id.namespace, spec, findings);
    }
    priority::fill(world, spec, findings);
    tolerations::add_defaults(spec);
    runtime::fill(world, spec, findings);
}

fn protect(object: &mut Object, finalizer: &str) {
    let metadata = object.value.entry("metadata");
    let finalizers = metadata["finalizers"].items();
    if !finalizers.iter().any(|other| other == finalizer) {
        append(metadata, "finalizers", finalizer.into());
    }
}

/// A list that is not known stays so.
fn append(holder: &mut Value, key: &str, item: Value) {
    match holder.entry(key) {
        Value::List(items) => items.push(item),
        absent @ Value::Null => *absent = Value::List(vec![item]),
        _ => {}
    }
}

fn set_unknown_if_absent(holder: &mut Value, key: &str) {
    if holder[key].is_null() {
        holder.set(key, UNKNOWN);
    }
}

/// `field` of the pod's `spec` names `id`, and `others` are the names that it could have.
fn missing<'a>(id: Id, field: &str, others: impl IntoIterator<Item = &'a str>) -> Finding {
    let name = shorten(&id.name, LONGEST_NAME);
    let message = format!(
        "{} `{name}` is not in the repository, and the pod is refused without it",
        id.of.kind
    );
    let problem = Problem::new(Code::MissingReference, message)
        .field(format!("spec.{field}"))
        .hint("add it, unless the cluster has it from somewhere else")
        .suggest(&name, others);
    Finding {
        verdict: Verdict::Missing(id),
        problem,
        rules: Vec::new(),
    }
}

/// `rule` is `None` where no object of the repository has a say.
fn conflict(problem: Problem, rule: Option<Rule>) -> Finding {
    Finding {
        verdict: Verdict::Refused,
        problem,
        rules: rule.into_iter().collect(),
    }
}

fn names<'a>(objects: &[&'a Object]) -> Vec<&'a str> {
    objects.iter().map(|one| one.id.name.as_str()).collect()
}
