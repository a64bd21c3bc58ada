//! Changes as a reviewer reads them: folded, grouped by parent, and cut to size.

use super::block::ChangeBlock;
use super::cut::{self, Room};
use super::group;
use super::lines::{Line, Sign};
use super::phrases::{held_sentences, not_shown};
use super::{Detail, added_removed, drift, edits};
use crate::compare::Change;
use crate::plan::Plan;

/// How large a section may be in a brief report.
const MOST_LINES: usize = 1500;
/// What an entry takes besides its own lines: its title, and perhaps its group's.
const TITLE_LINES: usize = 2;

/// What changes in one environment, or in each of several.
pub struct Section<'a> {
    /// Names the environments.
    pub heading: String,
    pub groups: Vec<Group<'a>>,
    /// A sentence for each held parent.
    pub held: Vec<String>,
    /// What was left out, if anything.
    pub omission: Option<String>,
}

/// One parent's entries, or those that many parents share.
pub struct Group<'a> {
    pub title: String,
    /// Why it changes.
    pub remark: String,
    /// The same for the environments that have another cause.
    pub other_remarks: Vec<String>,
    pub entries: Vec<Entry<'a>>,
}

/// A block as it is written.
pub struct Entry<'a> {
    pub sign: Sign,
    pub title: String,
    /// Of all the section's environments.
    pub members: Vec<&'a Change>,
    pub lines: Vec<Line>,
}

/// One environment's block, before it is cut.
pub struct Part<'a> {
    pub plan: &'a Plan,
    pub block: ChangeBlock<'a>,
    /// Whether something of it is left out all the same.
    pub is_summarised: bool,
}

impl<'a> Part<'a> {
    pub fn all_of(plan: &'a Plan, detail: Detail) -> Vec<Part<'a>> {
        let mut blocks = added_removed::blocks(&plan.changes, detail);
        blocks.extend(edits::blocks(plan, detail));
        let mut parts = Vec::new();
        for shown in blocks {
            parts.push(Part {
                plan,
                block: shown.block,
                is_summarised: shown.is_abridged,
            });
        }
        parts
    }

    pub fn environment(&self) -> &'a str {
        &self.plan.environment
    }
}

impl<'a> Section<'a> {
    /// For one environment.
    pub fn new(plan: &'a Plan, detail: Detail) -> Section<'a> {
        if let Some(context) = &plan.context {
            return drift::section(plan, context, detail);
        }
        let parts = Part::all_of(plan, detail);
        let heading = plan.environment.clone();
        let held = held_sentences(&Vec::from_iter(&plan.held), detail);
        if detail == Detail::Brief {
            return Section::of_parts(heading, parts, held);
        }
        Section {
            heading,
            groups: groups(parts.into_iter().map(|part| part.block).collect()),
            held,
            omission: None,
        }
    }

    /// A brief section with some of one environment's blocks.
    pub fn of_parts(heading: String, parts: Vec<Part<'a>>, held: Vec<String>) -> Section<'a> {
        let mut is_summarised = false;
        let mut blocks = Vec::new();
        for mut part in parts {
            is_summarised |= part.block.shorten();
            is_summarised |= part.is_summarised;
            blocks.push(part.block);
        }
        Section::cut_to_size(heading, groups(blocks), held, is_summarised)
    }

    pub fn cut_to_size(
        heading: String,
        mut groups: Vec<Group<'a>>,
        held: Vec<String>,
        is_summarised: bool,
    ) -> Section<'a> {
        let dropped = drop_what_does_not_fit(&mut groups);
        let omission = if !dropped.is_empty() {
            Some(not_shown(dropped))
        } else if is_summarised {
            Some("Some objects are summarised".into())
        } else {
            None
        };
        Section {
            heading,
            groups,
            held,
            omission,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.groups.iter().flat_map(|group| &group.entries)
    }

    /// Whether an entry has a word in its title or its lines.
    pub fn mentions(&self, word: &str) -> bool {
        self.entries().any(|entry| {
            entry.title.contains(word) || entry.lines.iter().any(|line| line.text.contains(word))
        })
    }
}

impl<'a> Entry<'a> {
    pub fn of(block: ChangeBlock<'a>) -> Entry<'a> {
        Entry {
            sign: block.sign,
            title: block.title(),
            members: block.members,
            lines: block.lines,
        }
    }

    pub fn is_folded(&self) -> bool {
        self.members.len() > 1
    }
}

fn groups(blocks: Vec<ChangeBlock<'_>>) -> Vec<Group<'_>> {
    let mut groups = Vec::new();
    for group in group::by_owner(blocks) {
        groups.push(Group {
            remark: group.remark(),
            title: group.title,
            other_remarks: Vec::new(),
            entries: group.blocks.into_iter().map(Entry::of).collect(),
        });
    }
    groups
}

/// Gives the changes of the entries that it drops.
fn drop_what_does_not_fit<'a>(groups: &mut Vec<Group<'a>>) -> Vec<&'a Change> {
    let room = Room {
        size: MOST_LINES,
        of_entry: |entry| TITLE_LINES + entry.lines.len(),
        of_group: |_| 0,
    };
    let choices = cut::entries(groups, &room);
    let mut dropped = Vec::new();
    for (group, kept) in groups.iter_mut().zip(choices) {
        for (entry, is_kept) in std::mem::take(&mut group.entries).into_iter().zip(kept) {
            if is_kept {
                group.entries.push(entry);
            } else {
                dropped.extend(entry.members);
            }
        }
    }
    groups.retain(|group| !group.entries.is_empty());
    dropped
}
