//! The children of parents that come or go, by name and with what each grants, in place of their text.

mod child;
mod cohort;
mod family;
#[cfg(test)]
mod tests;
pub mod unlike;

use std::collections::BTreeMap;

use super::block::ChangeBlock;
use super::digest::is_large_crd;
use super::fold::LEAST_FOLDED;
use super::shown::Successions;
use crate::compare::{Action, Change, ParentState};
use crate::object::GroupKind;

/// New children with no more lines than this are as quickly read whole.
const MOST_LINES_SHOWN_WHOLE: usize = 30;
/// Up to this many removed children of one or two parents get a line each, which needs no summary.
const MOST_REMOVALS_LISTED: usize = 40;

#[derive(Default)]
pub struct Summaries<'a> {
    pub blocks: Vec<ChangeBlock<'a>>,
    /// The changes that are in no summary.
    pub rest: Vec<&'a Change>,
}

/// One parent's children. Never empty.
type Family<'a> = Vec<&'a Change>;

/// Families may fold if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CohortKey<'a> {
    action: Action,
    parent_kind: &'a GroupKind,
    is_previewed: bool,
}

impl<'a> Summaries<'a> {
    /// `changes` are of objects that come or go as a whole.
    pub fn of(changes: Vec<&'a Change>, successions: &Successions<'a>) -> Summaries<'a> {
        let mut summaries = Summaries::default();
        let mut cohorts: BTreeMap<CohortKey, BTreeMap<&str, Family>> = BTreeMap::new();
        for change in changes {
            match CohortKey::of(change) {
                Some(key) => {
                    let families = cohorts.entry(key).or_default();
                    families
                        .entry(&change.owner().path)
                        .or_default()
                        .push(change);
                }
                None => summaries.rest.push(change),
            }
        }
        for families in cohorts.into_values() {
            summaries.add_cohort(families.into_values().collect(), successions);
        }
        summaries.add_new_crds(successions);
        summaries
    }

    /// A large CRD takes a line, whatever has become of its parent.
    fn add_new_crds(&mut self, successions: &Successions<'a>) {
        let is_meant = |change: &mut &Change| !change.is_removal() && is_large_crd(change);
        let mut families: BTreeMap<&str, Family> = BTreeMap::new();
        for change in self.rest.extract_if(.., is_meant) {
            families
                .entry(&change.owner().path)
                .or_default()
                .push(change);
        }
        for family in families.into_values() {
            let heading = "CustomResourceDefinitions, summarised";
            self.blocks
                .push(family::block(heading, family, successions));
        }
    }

    fn add_cohort(&mut self, mut families: Vec<Family<'a>>, successions: &Successions<'a>) {
        for family in &mut families {
            family.sort_by_key(|change| change.id());
        }
        if families.len() >= LEAST_FOLDED && !is_short(&families.concat()) {
            self.blocks.extend(cohort::blocks(&families, successions));
            return;
        }
        for family in families {
            if is_short(&family) {
                self.rest.extend(family);
            } else {
                let heading = "its children, summarised";
                self.blocks
                    .push(family::block(heading, family, successions));
            }
        }
    }
}

impl<'a> CohortKey<'a> {
    fn of(change: &'a Change) -> Option<CohortKey<'a>> {
        let owner = change.owner();
        let is_with_its_parent = matches!(
            (change.action, owner.state),
            (Action::Added, ParentState::New) | (Action::Removed, ParentState::Gone)
        );
        if !is_with_its_parent {
            return None;
        }
        Some(CohortKey {
            action: change.action,
            parent_kind: &owner.parent.as_ref()?.of,
            is_previewed: change.is_previewed(),
        })
    }
}

/// Whether a summary would save nothing.
fn is_short(children: &[&Change]) -> bool {
    if children[0].is_removal() {
        return children.len() <= MOST_REMOVALS_LISTED;
    }
    let mut length = 0;
    for child in children {
        let text = child.object.text();
        length += text.lines().filter(|line| !line.starts_with('#')).count();
        if length > MOST_LINES_SHOWN_WHOLE {
            return false;
        }
    }
    true
}
