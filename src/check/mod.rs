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
mod previewed;
mod release;
mod server;
mod size;
mod target_ports;
mod tenants;

use std::collections::HashSet;

pub use across::obstacles;
pub use build::{misreadings, parent_name};
pub use family::family;
pub use object::{creation, object, update, waived_errors};
pub use previewed::{doubt_for_unknown_values, holds_in_preview};
pub use release::deprecated_version;
pub use server::check_metadata;
pub use tenants::{own_object, taken_namespaces};

use crate::problem::{Problem, has_errors};
use crate::rendered::{Cluster, Rendered};

/// Whether all of an environment's objects are there. If not, what seems to be missing may be among the others.
#[derive(Clone, Copy, PartialEq)]
pub enum Objects {
    All,
    Some,
}

/// Adds every problem with what was rendered. `problems` holds those that rendering met.
pub fn environment(rendered: &Rendered, cluster: &Cluster, problems: &mut Vec<Problem>) {
    of_families(rendered, problems);
    across_families(
        rendered,
        cluster,
        Objects::after(rendered, problems),
        problems,
    );
}

impl Objects {
    pub fn after(rendered: &Rendered, problems: &[Problem]) -> Objects {
        if rendered.is_partial || has_errors(problems) {
            Objects::Some
        } else {
            Objects::All
        }
    }
}

/// Adds what was found while the objects were values.
pub fn of_families(rendered: &Rendered, problems: &mut Vec<Problem>) {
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
                let mut problem = problem.clone();
                problem.is_in_preview = family.preview.is_some() && !problem.is_note_on_a_kind();
                problems.push(problem);
            }
        }
    }
}

pub fn across_families(
    rendered: &Rendered,
    cluster: &Cluster,
    objects: Objects,
    problems: &mut Vec<Problem>,
) {
    let has_workflow = rendered
        .families
        .iter()
        .any(|family| family.summary.has_workflow);
    problems.extend(across::duplicate_objects(rendered, cluster));
    problems.extend(across::duplicate_claims(rendered));
    if has_workflow {
        for family in &rendered.families {
            problems.extend(family.summary.warnings_for_workflows.iter().cloned());
        }
    }
    if objects == Objects::All {
        problems.extend(across::references(rendered, cluster));
    }
    for obstacle in obstacles(rendered, cluster) {
        problems.push(obstacle.warning);
    }
}
