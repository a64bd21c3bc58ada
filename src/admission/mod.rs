//! What the API server's admission makes of one request, given the other objects that the cluster holds.
//!
//! A false refusal is worse than a miss. Where the answer depends on what is not in Git, a finding says so.

pub mod cel;
mod classes;
mod finding;
mod limit_range;
pub mod made;
mod pod;
pub mod pod_security;
pub mod policy;
pub mod quota;
mod request;
pub mod stored;
mod world;

pub use finding::{Finding, Rule, Verdict};
pub use request::{Request, Sender, UNKNOWN};
pub use world::{Objects, World};

use crate::object::Object;

pub struct Admitted {
    /// As the server would store it.
    pub object: Object,
    pub findings: Vec<Finding>,
}

/// Takes an object through the server's steps, but for a quota's sum. `old` is what the cluster has, as stored.
pub fn admit(world: &World, sent: Object, old: Option<&Object>, sender: Sender) -> Admitted {
    let mut findings = Vec::new();
    let mut object = stored::with_defaults(world.catalog, sent);
    // What admission adds to an object when it is created stays in it.
    let mut of_creation = Vec::new();
    limit_range::fill(world, &mut object);
    classes::fill(world, &mut object, &mut of_creation);
    if old.is_none() {
        findings.extend(of_creation);
    }
    stored::prepare(world.catalog, &mut object);

    let request = Request {
        object: &object,
        old,
        sender,
    };
    limit_range::check(world, &request, &mut findings);
    pod_security::check(world, &request, &mut findings);
    world.policies.check(world, &request, &mut findings);
    quota::check_specified(world, &request, &mut findings);
    Admitted { object, findings }
}
