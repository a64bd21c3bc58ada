//! What the API server's admission makes of one request, given the other objects that the cluster holds.
//!
//! A false refusal is worse than a miss. Where the answer depends on what is not in Git, a finding says so.

pub mod cel;
mod classes;
mod demand;
mod finding;
mod limit_range;
pub mod made;
mod objection;
#[cfg(test)]
mod plugin_tests;
mod pod;
pub mod pod_security;
pub mod policy;
pub mod quota;
mod request;
mod scaling;
pub mod stored;
mod subject;
mod sum;
#[cfg(test)]
mod sum_tests;
mod walk;
mod workflows;
mod world;

pub use finding::{Finding, Rule, Verdict};
pub use objection::{Doubt, Objection, Stops};
pub use request::{Request, Sender, UNKNOWN};
pub use scaling::Minimums;
pub use subject::{Judged, Past, Setting, Standing, is_counted, judge};
pub use sum::{Shortage, When, shortages};
pub use world::{Objects, World, built_in, is_local_rule, is_shared_rule};

use self::classes::Classes;
use crate::object::Object;

struct Admitted {
    /// As the server would store it.
    object: Object,
    findings: Vec<Finding>,
}

/// Takes a new object through the server's steps, but for a quota's sum.
fn admit(world: &World, sent: Object, sender: Sender) -> Admitted {
    let mut findings = Vec::new();
    let object = as_stored(world, sent, &mut findings);
    validate(world, &Request::to_create(&object, sender), &mut findings);
    Admitted { object, findings }
}

/// The steps that change an object. What they add when it is created stays in it.
fn as_stored(world: &World, sent: Object, findings: &mut Vec<Finding>) -> Object {
    let mut object = stored::with_defaults(world.catalog, sent);
    limit_range::fill(world, &mut object);
    classes::fill(world, &mut object, findings);
    stored::prepare(world.catalog, &mut object);
    object
}

fn validate(world: &World, request: &Request, findings: &mut Vec<Finding>) {
    limit_range::check(world, request, findings);
    classes::check(world, request, findings);
    pod_security::check(world, request, findings);
    findings.extend(check_policies(world, request));
    quota::check_specified(world, request, findings);
}

/// A refusal is not certain if a default class from outside Git would prevent it.
fn check_policies(world: &World, request: &Request) -> Vec<Finding> {
    let mut findings = Vec::new();
    world.policies.check(world, request, &mut findings);
    if findings.is_empty() {
        return findings;
    }
    let Some(classes) = Classes::lacking_in(request.object) else {
        return findings;
    };
    let mut object = request.object.clone();
    classes.set(&mut object, UNKNOWN);
    let with_class = Request {
        object: &object,
        ..*request
    };
    let mut remaining = Vec::new();
    world.policies.check(world, &with_class, &mut remaining);
    for finding in &mut findings {
        let is_same =
            |other: &Finding| other.verdict == finding.verdict && other.rules == finding.rules;
        if finding.verdict == Verdict::Refused && !remaining.iter().any(is_same) {
            let note = format!(
                "it may pass if the cluster has a default {}",
                classes.kind().kind
            );
            finding.problem.notes.push(note);
            finding.verdict = Verdict::RefusedWithoutClass;
        }
    }
    findings
}
