//! A title with lines below it: one change, or many that are shown as one.

use super::cut;
use super::lines::{Line, Sign};
use super::phrases::{more, name_many, owner_name};
use crate::compare::Change;
use crate::text::shorten;

/// How large a block may be in a brief report.
pub const MOST_BLOCK_LINES: usize = 80;
pub const LONGEST_LINE: usize = 300;
const MOST_NAMES_IN_TITLE: usize = 3;

#[derive(Clone)]
pub struct ChangeBlock<'a> {
    pub sign: Sign,
    /// Never empty.
    pub members: Vec<&'a Change>,
    pub lines: Vec<Line>,
    /// Only a summary has one. It is the title, as the lines name the members.
    heading: Option<String>,
}

impl<'a> ChangeBlock<'a> {
    pub fn new(sign: Sign, members: Vec<&'a Change>, lines: Vec<Line>) -> ChangeBlock<'a> {
        ChangeBlock {
            sign,
            members,
            lines,
            heading: None,
        }
    }

    /// A block whose lines say in the report's own words what happens to its members. It is never cut.
    pub fn summary(
        sign: Sign,
        heading: String,
        members: Vec<&'a Change>,
        lines: Vec<Line>,
    ) -> ChangeBlock<'a> {
        ChangeBlock {
            heading: Some(heading),
            ..ChangeBlock::new(sign, members, lines)
        }
    }

    pub fn is_summary(&self) -> bool {
        self.heading.is_some()
    }

    pub fn first(&self) -> &'a Change {
        self.members[0]
    }

    pub fn is_folded(&self) -> bool {
        self.members.len() > 1
    }

    pub fn title(&self) -> String {
        if let Some(heading) = &self.heading {
            return heading.clone();
        }
        let first = self.first();
        if !self.is_folded() {
            return title_of_one(first);
        }
        let names = name_many(&self.members, MOST_NAMES_IN_TITLE);
        if first.renamed_from().is_some() {
            format!("{names}, each renamed")
        } else if let Some(event) = start_or_end_of_preview(first)
            && self
                .members
                .iter()
                .all(|change| start_or_end_of_preview(change) == Some(event))
        {
            format!("{names}, each {event}")
        } else if first.moved_from().is_some() {
            format!("{names}, each moved from another parent")
        } else {
            names
        }
    }

    /// Cuts the block to the size for a brief report. Says whether it cut anything.
    pub fn shorten(&mut self) -> bool {
        if self.is_summary() {
            return false;
        }
        let mut is_cut = false;
        if self.lines.len() > MOST_BLOCK_LINES && self.sign == Sign::Changed {
            self.lines = cut::edits(&self.lines, MOST_BLOCK_LINES);
            is_cut = true;
        } else if self.lines.len() > MOST_BLOCK_LINES {
            let rest = self.lines.split_off(MOST_BLOCK_LINES - 1);
            let remark = format!("… and {}", more(rest.len(), "line"));
            self.lines.push(Sign::Remark.line(remark));
            is_cut = true;
        }
        for line in &mut self.lines {
            // After a path, however long, two values are short.
            let is_short_pair = line.sign == Sign::Changed && !line.text.starts_with(' ');
            if !is_short_pair && line.text.chars().count() > LONGEST_LINE {
                line.text = shorten(&line.text, LONGEST_LINE);
                is_cut = true;
            }
        }
        is_cut
    }
}

fn title_of_one(change: &Change) -> String {
    let name = name_and_past(change);
    let owner = change.owner();
    let Some(previewed) = &owner.preview else {
        return name;
    };
    let file = previewed.file_of(change.id());
    if file == previewed.latest.parent.source.file() {
        return name;
    }
    format!("{name} ({file})")
}

/// For an object that stays with its parent, and gets another manager.
fn start_or_end_of_preview(change: &Change) -> Option<&'static str> {
    if change.moved_from()?.parent != change.owner().parent {
        None
    } else if change.is_previewed() {
        Some("left to the controller")
    } else {
        Some("taken over from the controller")
    }
}

fn name_and_past(change: &Change) -> String {
    let id = change.id();
    if let Some(old) = change.renamed_from() {
        if old.namespace == id.namespace {
            format!("{id}, renamed from {}", old.name)
        } else {
            format!("{id}, renamed from {}", old.qualified_name())
        }
    } else if let Some(event) = start_or_end_of_preview(change) {
        format!("{id}, {event}")
    } else if let Some(owner) = change.moved_from() {
        format!("{id}, moved from {}", owner_name(owner))
    } else {
        id.to_string()
    }
}
