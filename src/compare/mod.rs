//! What changes in the cluster between a baseline and what is wanted, and the risks of each change.

mod admission;
mod bindings;
mod cause;
mod change;
mod copies;
mod finding;
mod folder;
mod judge;
mod left_behind;
mod losses;
mod moves;
mod outcomes;
mod parents;
mod previews;
mod pruning;
mod renames;
mod returns;
mod risks;
mod secret_keys;
mod stages;
mod version_labels;
mod warnings;

use std::collections::HashMap;

use rayon::prelude::*;

pub use cause::{Cause, Event, Explanation};
pub use change::{Action, Change, Consequence, Difference, OwnedManifest, Owner, ParentState};
pub use finding::{Drift, FieldDrift, Finding};
pub use left_behind::LeftBehind;
pub use parents::{ParentUpdate, applied_earlier};
pub use previews::{Previewed, makes_secret};
pub use returns::{Departed, History, mark_returns};
pub use version_labels::{APP_VERSION_LABEL, CHART_LABELS, SelectedLabels};

use crate::layout::Folder;
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::rendered::{BlindSpot, Cluster, Contents, Family, Origin, Rendered};

/// So many folders are compared or scanned at a time, to keep little in memory.
const FOLDERS_AT_A_TIME: usize = 512;

pub struct Comparison<'a> {
    pub baseline: &'a Rendered,
    pub wanted: &'a Rendered,
    pub cluster: &'a Cluster,
    /// Reads the folders below a top folder that a partial baseline leaves out. A quota counts their objects too.
    pub left_out_below: &'a (dyn Fn(&str) -> Result<Vec<Contents>, Problem> + Sync),
}

/// Some changes, with the warnings that came up on the way.
#[derive(Default)]
struct Found {
    changes: Vec<Change>,
    problems: Vec<Problem>,
    blind_spots: Vec<BlindSpot>,
}

pub struct Compared {
    /// By folder, and then by object. The appliers' come last.
    pub changes: Vec<Change>,
    /// The files of the baseline that could not be read.
    pub blind_spots: Vec<BlindSpot>,
    /// By their old names.
    pub left_behind: HashMap<Id, LeftBehind>,
    pub selected_labels: SelectedLabels,
}

pub fn compare(comparison: &Comparison, problems: &mut Vec<Problem>) -> Result<Compared, Problem> {
    let Comparison {
        baseline, wanted, ..
    } = comparison;
    let folders = wanted.folders_with(baseline);
    let mut found = Found::default();
    if baseline.is_empty() {
        let objects = wanted.families.iter().map(Family::size).sum();
        found.changes.reserve_exact(objects);
    }
    for some in folders.chunks(FOLDERS_AT_A_TIME) {
        let in_folder = |folder: &&Folder| {
            folder::changes(comparison, baseline.family(folder), wanted.family(folder))
        };
        for one in some.par_iter().map(in_folder).collect::<Vec<Found>>() {
            found.extend(one);
        }
    }
    let judged = judge_together(comparison, &mut found);
    problems.append(&mut found.problems);
    judged?;
    Ok(Compared {
        left_behind: left_behind::among(comparison, &found.changes),
        selected_labels: SelectedLabels::among(wanted, &found.changes),
        changes: found.changes,
        blind_spots: found.blind_spots,
    })
}

fn judge_together(comparison: &Comparison, found: &mut Found) -> Result<(), Problem> {
    moves::join(comparison, &mut found.changes, &mut found.problems);
    copies::drop_removals(comparison, &mut found.changes);
    renames::mark(comparison, &mut found.changes);
    risks::across::mark(comparison, &mut found.changes, &mut found.problems)?;

    found.extend(folder::changes(
        comparison,
        comparison.baseline.appliers.as_ref(),
        comparison.wanted.appliers.as_ref(),
    ));
    admission::mark(comparison, &mut found.changes, &mut found.problems)?;
    stages::mark(comparison, &mut found.changes, &mut found.problems)?;
    pruning::revise(comparison, &mut found.changes);
    previews::revise(comparison, found);
    Ok(())
}

impl Found {
    fn extend(&mut self, other: Found) {
        self.changes.extend(other.changes);
        self.problems.extend(other.problems);
        self.blind_spots.extend(other.blind_spots);
    }
}

impl Comparison<'_> {
    fn has_previews(&self) -> bool {
        let mut families = self.wanted.families.iter().chain(&self.baseline.families);
        families.any(|family| family.preview.is_some())
    }

    fn origin(&self, owner: &Owner) -> &Origin {
        match self.wanted.family(&owner.folder) {
            Some(family) => &family.origin,
            None => &Origin::Stored,
        }
    }

    /// A warning about a wanted object, at the level that is asked for, and placed at its input.
    fn warn(&self, owner: &Owner, object: &Object, warning: Problem) -> Option<Problem> {
        let origin = self.origin(owner);
        let mut warning = origin.warn(&self.cluster.levels, object, warning)?;
        warning.is_in_preview = owner.preview.is_some();
        Some(warning)
    }
}

/// The positions of the changes with one action.
fn positions(changes: &[Change], action: Action) -> Vec<usize> {
    (0..changes.len())
        .filter(|index| changes[*index].action == action)
        .collect()
}
