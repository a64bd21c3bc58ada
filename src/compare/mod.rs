//! What changes in the cluster between a baseline and what is wanted, and the risks of each change.

mod admission;
mod change;
mod copies;
mod folder;
mod judge;
mod moves;
mod outcomes;
mod pruning;
mod renames;
mod returns;
mod risks;
mod stages;
mod warnings;

use rayon::prelude::*;

pub use change::{Action, Change, Consequence, Difference, OwnedManifest, Owner, ParentState};
pub use returns::{Departed, History, mark_returns};

use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::{BlindSpot, Cluster, Contents, Origin, Rendered};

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
}

pub fn compare(comparison: &Comparison, problems: &mut Vec<Problem>) -> Result<Compared, Problem> {
    let Comparison {
        baseline, wanted, ..
    } = comparison;
    let folders = wanted.folders_with(baseline);
    let by_folder: Vec<Found> = folders
        .into_par_iter()
        .map(|folder| folder::changes(comparison, baseline.family(folder), wanted.family(folder)))
        .collect();

    let mut changes = Vec::with_capacity(by_folder.iter().map(|found| found.changes.len()).sum());
    let mut blind_spots = Vec::new();
    for found in by_folder {
        blind_spots.extend(found.blind_spots);
        changes.extend(found.changes);
        problems.extend(found.problems);
    }
    moves::join(comparison, &mut changes, problems);
    copies::drop_removals(comparison, &mut changes);
    renames::mark(comparison, &mut changes);
    risks::across::mark(comparison, &mut changes, problems)?;

    let of_appliers = folder::changes(
        comparison,
        baseline.appliers.as_ref(),
        wanted.appliers.as_ref(),
    );
    changes.extend(of_appliers.changes);
    problems.extend(of_appliers.problems);
    blind_spots.extend(of_appliers.blind_spots);
    admission::mark(comparison, &mut changes, problems)?;
    stages::mark(comparison, &mut changes, problems)?;
    pruning::revise(comparison, &mut changes);
    Ok(Compared {
        changes,
        blind_spots,
    })
}

impl Comparison<'_> {
    fn origin(&self, owner: &Owner) -> &Origin {
        match self.wanted.family(&owner.folder) {
            Some(family) => &family.origin,
            None => &Origin::Stored,
        }
    }

    /// A warning about a wanted object, at the level that is asked for, and placed at its input.
    fn warn(&self, owner: &Owner, object: &Object, warning: Problem) -> Option<Problem> {
        self.origin(owner)
            .warn(&self.cluster.levels, object, warning)
    }
}

/// The positions of the changes with one action.
fn positions(changes: &[Change], action: Action) -> Vec<usize> {
    (0..changes.len())
        .filter(|index| changes[*index].action == action)
        .collect()
}
