//! Pod Security Admission, from the labels of a pod's Namespace.

mod baseline;
mod inspection;
mod labels;
mod restricted;

pub use labels::{Level, enforced_level, enforced_version};

use super::{Finding, Request, Rule, UNKNOWN, World, pod};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::text;
use inspection::{Fault, Inspection};

const MOST_CONTAINERS_NAMED: usize = 2;

pub(super) fn check(world: &World, request: &Request, findings: &mut Vec<Finding>) {
    let kind = &request.object.id.of;
    if kind.is("Namespace") {
        labels::check(request, findings);
    } else if kind.is("Pod") {
        findings.extend(check_pod(world, request));
    }
}

fn check_pod(world: &World, request: &Request) -> Option<Finding> {
    let pod = request.object;
    let namespace = world.namespace(&pod.id.namespace)?;
    let level = enforced_level(namespace)?;
    if level == Level::Privileged || request.old.is_some_and(|old| !changes_images(old, pod)) {
        return None;
    }
    let version = enforced_version(namespace, world.catalog.release().minor())?;
    let mut inspection = Inspection::new(&pod.value, level, version);
    baseline::check(&mut inspection);
    if level == Level::Restricted {
        restricted::check(&mut inspection);
    }
    let faults = inspection.into_faults();
    let path = pod.value.path_of(faults.first()?.place);
    let message = format!(
        "the pod breaks the level {} (v1.{version}) that Namespace {} enforces: {}",
        level.name(),
        namespace.id.name,
        describe(&faults),
    );
    let problem = Problem::new(Code::PodSecurity, message)
        .field(path.unwrap_or_default())
        .hint(advise(&faults));
    let rule = Rule::new(&namespace.id, labels::path_of(labels::ENFORCE));
    Some(Finding::refused(problem, rule))
}

/// The server lets any other update of a pod pass.
fn changes_images(old: &Object, new: &Object) -> bool {
    match (images(old), images(new)) {
        (Some(before), Some(after)) => before != after,
        _ => false,
    }
}

/// `None` if one is not known.
fn images(pod: &Object) -> Option<Vec<&str>> {
    let mut images = Vec::new();
    for list in ["spec.initContainers", "spec.containers"] {
        let containers = pod::reach(&pod.value, list);
        if containers == UNKNOWN {
            return None;
        }
        for container in containers.items() {
            images.push(pod::known_text(&container["image"])?);
        }
    }
    Some(images)
}

fn describe(faults: &[Fault]) -> String {
    let mut parts = Vec::new();
    for fault in faults {
        if fault.containers.is_empty() {
            parts.push(fault.what.clone());
            continue;
        }
        let names = fault.containers.iter().map(|name| format!("`{name}`"));
        let names = text::listing(names, MOST_CONTAINERS_NAMED);
        parts.push(format!("{} in {names}", fault.what));
    }
    parts.join("; ")
}

fn advise(faults: &[Fault]) -> String {
    let mut fixes = Vec::new();
    for fault in faults {
        if !fixes.contains(&fault.fix) {
            fixes.push(fault.fix);
        }
    }
    fixes.join("; ")
}
