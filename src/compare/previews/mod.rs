//! What happens to previewed objects that shows only beside what happens to their parents, and to each other.

mod controllers;
mod fates;
mod handovers;
mod held;
mod namespaces;
mod needs;
mod previewed;
mod recipients;
mod removals;
mod stale_crds;
mod stalls;
mod stock;
mod unknown_values;
mod unknowns;

use std::collections::HashMap;

pub use fates::{Deletion, Fate};
pub use previewed::Previewed;
pub use stock::makes_secret;
pub use unknowns::excuse_refusals;

use self::fates::Fates;
use self::held::Held;
use self::stock::Stock;
use super::{Change, Comparison, Found};
use crate::layout::Folder;
use crate::object::Id;
use crate::problem::Problem;
use crate::rendered::{Preview, Rendered};

/// How many objects a warning names.
const MOST_NAMED: usize = 3;

/// It comes last, as it takes the risks away from what does not happen.
pub fn revise(comparison: &Comparison, found: &mut Found) {
    if !comparison.has_previews() {
        return;
    }
    found.blind_spots.extend(held::resumed(comparison));
    let spots = controllers::blind_spots(comparison, &found.changes);
    found.blind_spots.extend(spots);
    let held = Held::among(comparison, &found.changes);
    let fates = Fates::among(comparison, &found.changes, &held);
    let handovers = handovers::judge(comparison, &found.changes, &fates);
    stale_crds::mark(comparison, &mut found.changes, &held);
    removals::revise(comparison, found, &fates, &held);
    handovers.add_to(found);
    let stock = Stock::of(comparison.wanted, comparison.cluster);
    stalls::mark(comparison, found, &stock, &fates);
    namespaces::warn_of_missing(comparison, found, &stock);
    unknowns::excuse_losses(comparison, found);
    unknown_values::warn_of_changed(comparison, found);
    recipients::warn_of_changed(comparison, found);
    held.revise(comparison, found);
}

/// What becomes of each object that is removed, previewed or not.
pub fn fates(comparison: &Comparison, changes: &[Change]) -> Fates {
    Fates::among(comparison, changes, &Held::among(comparison, changes))
}

/// Whether beget sees the children of a parent both before and after the change.
pub fn sees_both_sides(comparison: &Comparison, parent: &Id) -> bool {
    preview_of(comparison.baseline, parent).is_some()
        && preview_of(comparison.wanted, parent).is_some()
}

fn preview_of<'a>(rendered: &'a Rendered, parent: &Id) -> Option<&'a Preview> {
    let family = rendered.family(&Folder::of_preview(parent))?;
    let preview = family.preview.as_deref()?;
    (preview.parent.object.id == *parent).then_some(preview)
}

fn by_id(changes: &[Change]) -> HashMap<&Id, &Change> {
    changes.iter().map(|change| (change.id(), change)).collect()
}

/// A warning at a previewed parent, at the level that it asks for.
fn warn(comparison: &Comparison, preview: &Preview, warning: Problem) -> Option<Problem> {
    let parent = &preview.parent;
    let levels = parent.levels_for(&parent.object, &comparison.cluster.levels);
    let mut warning = parent.object.levels(&levels).apply(warning)?;
    warning.is_in_preview = true;
    let is_gone = preview_of(comparison.wanted, &parent.object.id).is_none();
    // The lines of the baseline's file are not today's.
    if is_gone {
        return Some(warning);
    }
    Some(warning.at(parent.location()))
}

#[cfg(test)]
mod tests;
