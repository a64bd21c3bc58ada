//! A quota of CPU or memory makes every container say how much of it it takes.

use super::measure::Measure;
use crate::admission::pod::{self, Amount, Side};
use crate::admission::{Finding, Rule};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::text;
use crate::value::{FieldPath, Value};

/// A request or a limit that a quota needs and a container lacks.
struct Lack<'a> {
    /// As `spec.hard` has it.
    name: &'a str,
    side: Side,
    resource: &'a str,
    container: &'a Value,
}

pub(super) fn check(quota: &Object, pod: &Object, minor: u32) -> Option<Finding> {
    let spec = &pod.value["spec"];
    if pod::own_resources(spec, minor).is_some_and(states_any) {
        return None;
    }
    let mut lacks = Vec::new();
    for container in pod::containers(spec) {
        for (name, _) in quota.value.at("spec.hard").entries() {
            let Some(Measure::Compute { side, resource }) = Measure::of_compute(name) else {
                continue;
            };
            let is_needed = matches!(resource, "cpu" | "memory");
            if is_needed && Amount::stated_by(container, side, resource) == Amount::Unstated {
                lacks.push(Lack {
                    name,
                    side,
                    resource,
                    container,
                });
            }
        }
    }
    let first = lacks.first()?;
    let rule = Rule::new(&quota.id, FieldPath::from("spec.hard").key(first.name));
    let path = pod.value.path_of(first.container)?;
    Some(Finding::refused(describe(quota, &lacks).field(path), rule))
}

fn states_any(own: &Value) -> bool {
    let mut stated = (own["requests"].entries().iter()).chain(own["limits"].entries());
    stated.any(|(resource, _)| pod::is_for_whole_pods(resource)) || pod::holds_unknown(own)
}

fn describe(quota: &Object, lacks: &[Lack]) -> Problem {
    let mut fields = Vec::new();
    let mut containers = Vec::new();
    for lack in lacks {
        fields.push(format!("{}.{}", lack.side.key(), lack.resource));
        containers.push(format!("`{}`", lack.container["name"].text()));
    }
    fields.sort();
    fields.dedup();
    containers.dedup();
    let message = format!(
        "ResourceQuota {} needs every container to specify {}, which {} {} not",
        quota.id.name,
        fields.join(", "),
        text::listing(containers.iter().cloned(), 3),
        if containers.len() == 1 { "does" } else { "do" },
    );
    Problem::new(Code::Quota, message)
        .hint("set that in `resources`, or give the namespace a LimitRange with defaults")
}
