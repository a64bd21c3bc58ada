//! One environment's changes as a reviewer reads them: folded, grouped by parent, and cut to size.

use super::added_removed::AddedAndRemoved;
use super::block::ChangeBlock;
use super::group::{self, OwnerGroup};
use super::lines::Sign;
use super::phrases::{held_parents, not_shown};
use super::{Detail, fold};
use crate::compare::Change;
use crate::plan::Plan;

/// How large a section may be in a brief report.
const MOST_LINES: usize = 1500;
/// What a block takes besides its own lines: its title, and perhaps its group's.
const TITLE_LINES: usize = 2;

pub struct Section<'a> {
    pub groups: Vec<OwnerGroup<'a>>,
    /// A sentence for each held parent.
    pub held: Vec<String>,
    /// What was left out, if anything.
    pub omission: Option<String>,
}

impl<'a> Section<'a> {
    pub fn new(plan: &'a Plan, detail: Detail) -> Section<'a> {
        let bundles = fold::edits(&plan.changes, detail);
        let AddedAndRemoved {
            mut blocks,
            mut is_summarised,
        } = AddedAndRemoved::of(&plan.changes, detail);
        is_summarised |= bundles.iter().any(|bundle| bundle.is_abridged);
        blocks.extend(edit_blocks(&plan.changes, bundles));
        let held = held_parents(plan, detail);
        if detail != Detail::Brief {
            return Section {
                groups: group::by_owner(blocks),
                held,
                omission: None,
            };
        }
        for block in &mut blocks {
            is_summarised |= block.shorten();
        }
        let mut groups = group::by_owner(blocks);
        let dropped = drop_what_does_not_fit(&mut groups);
        let omission = if !dropped.is_empty() {
            Some(not_shown(dropped))
        } else if is_summarised {
            Some("Some objects are summarised".into())
        } else {
            None
        };
        Section {
            groups,
            held,
            omission,
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &ChangeBlock<'a>> {
        self.groups.iter().flat_map(|group| &group.blocks)
    }
}

fn edit_blocks(changes: &[Change], bundles: Vec<fold::Bundle>) -> Vec<ChangeBlock<'_>> {
    bundles
        .into_iter()
        .map(|bundle| {
            let members = bundle.members.iter().map(|index| &changes[*index]);
            ChangeBlock::new(Sign::Changed, members.collect(), bundle.lines)
        })
        .collect()
}

/// Keeps blocks until one does not fit, and gives the changes of the rest.
fn drop_what_does_not_fit<'a>(groups: &mut Vec<OwnerGroup<'a>>) -> Vec<&'a Change> {
    let mut length = 0;
    let mut dropped = Vec::new();
    for group in groups.iter_mut() {
        for block in std::mem::take(&mut group.blocks) {
            length += TITLE_LINES + block.lines.len();
            if length < MOST_LINES {
                group.blocks.push(block);
            } else {
                dropped.extend(block.members);
            }
        }
    }
    groups.retain(|group| !group.blocks.is_empty());
    dropped
}
