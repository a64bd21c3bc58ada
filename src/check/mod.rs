//! What is wrong with an environment's objects.
//!
//! `render` asks [`object`] and [`family`] while the objects are still values, and keeps the answers in each family's
//! summary. [`environment`] collects those, and adds what shows only across families.

mod across;
mod build;
mod custom_update;
mod encrypted;
mod family;
mod object;
mod release;
mod server;
mod size;
mod tenants;

use std::collections::HashSet;

pub use across::obstacles;
pub use build::{misreadings, parent_name};
pub use family::family;
pub use object::{creation, object, update, waived_errors};
pub use server::check_metadata;
pub use tenants::{own_object, taken_namespaces};

use crate::problem::{Problem, has_errors};
use crate::rendered::{Cluster, Rendered};

/// Adds every problem with what was rendered. `problems` holds those that rendering met.
pub fn environment(rendered: &Rendered, cluster: &Cluster, problems: &mut Vec<Problem>) {
    let has_workflow = rendered
        .families
        .iter()
        .any(|family| family.summary.has_workflow);
    // A fleet has the same note on thousands of objects.
    let mut seen = HashSet::new();
    for family in rendered.families.iter().chain(&rendered.appliers) {
        for problem in family
            .summary
            .verdicts
            .iter()
            .chain(&family.summary.warnings)
        {
            if seen.insert(problem) {
                problems.push(problem.clone());
            }
        }
    }
    // What seems to be missing may be among the objects that are not here.
    let is_complete = !rendered.is_partial && !has_errors(problems);

    problems.extend(across::duplicate_objects(rendered, cluster));
    problems.extend(across::duplicate_claims(rendered));
    if has_workflow {
        for family in &rendered.families {
            problems.extend(family.summary.warnings_for_workflows.iter().cloned());
        }
    }
    if is_complete {
        problems.extend(across::references(rendered, cluster));
    }
    for obstacle in obstacles(rendered, cluster) {
        problems.push(obstacle.warning);
    }
}
