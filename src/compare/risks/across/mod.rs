//! The risks that show only beside other changes, or beside objects that do not change.
//!
//! Each looks at the rest of the environment only if there is a change that it could bear on.

mod autoscalers;
mod claims;
mod labels;
mod lookup;
mod owners;
mod pod_labels;
mod reruns;
mod resizes;
mod selectors;
mod stateful;
pub mod unbuilt;

pub use lookup::MOST_TOPS_TO_READ;

use crate::compare::{Change, Comparison};
use crate::problem::Problem;

/// Moves must have been joined, and renames marked.
pub fn mark(
    comparison: &Comparison,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    for change in changes.iter_mut() {
        unbuilt::reclassify(comparison, change, problems);
    }
    reruns::mark(comparison, changes);
    owners::mark(comparison, changes);
    stateful::mark(comparison, changes, problems);
    resizes::mark(comparison, changes, problems)?;
    autoscalers::mark(comparison, changes)?;
    claims::mark(comparison, changes)?;
    pod_labels::mark(comparison, changes)?;
    labels::mark(comparison, changes)
}
