//! A title with lines below it: one change, or many that are shown as one.

use std::cmp::Reverse;

use super::cut;
use super::lines::{Line, Sign};
use super::phrases::{more, name_many, owner_name};
use super::renames::name_beside;
use crate::compare::Change;
use crate::object::Id;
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
    title: Title,
}

pub struct ShownBlock<'a> {
    pub block: ChangeBlock<'a>,
    /// Whether it says less than the changes that it stands for.
    pub is_abridged: bool,
}

#[derive(Clone)]
enum Title {
    Members,
    /// The members' names, and what happens to each.
    Predicate(String),
    /// For a summary, whose lines name the members.
    Heading(String),
    /// For a summary that comes before the other blocks of its parent.
    Lead(String),
}

/// The order of one parent's blocks.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank<'a> {
    follows_lead: bool,
    sign: Sign,
    size: Reverse<usize>,
    id: &'a Id,
}

impl<'a> ShownBlock<'a> {
    pub fn abridged(block: ChangeBlock<'a>) -> ShownBlock<'a> {
        ShownBlock {
            block,
            is_abridged: true,
        }
    }
}

impl<'a> ChangeBlock<'a> {
    pub fn new(sign: Sign, members: Vec<&'a Change>, lines: Vec<Line>) -> ChangeBlock<'a> {
        ChangeBlock {
            sign,
            members,
            lines,
            title: Title::Members,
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
            title: Title::Heading(heading),
            ..ChangeBlock::new(sign, members, lines)
        }
    }

    pub fn lead(heading: String, members: Vec<&'a Change>, lines: Vec<Line>) -> ChangeBlock<'a> {
        ChangeBlock {
            title: Title::Lead(heading),
            ..ChangeBlock::new(Sign::Changed, members, lines)
        }
    }

    /// `predicate` is in the singular, such as `is deleted`.
    pub fn with_predicate(
        sign: Sign,
        members: Vec<&'a Change>,
        predicate: String,
    ) -> ChangeBlock<'a> {
        ChangeBlock {
            title: Title::Predicate(predicate),
            ..ChangeBlock::new(sign, members, Vec::new())
        }
    }

    pub fn is_summary(&self) -> bool {
        matches!(self.title, Title::Heading(_) | Title::Lead(_))
    }

    pub fn rank(&self) -> Rank<'a> {
        Rank {
            follows_lead: !matches!(self.title, Title::Lead(_)),
            sign: self.sign,
            size: Reverse(self.members.len()),
            id: self.first().id(),
        }
    }

    pub fn first(&self) -> &'a Change {
        self.members[0]
    }

    pub fn is_folded(&self) -> bool {
        self.members.len() > 1
    }

    pub fn title(&self) -> String {
        match &self.title {
            Title::Members => self.title_by_members(),
            Title::Predicate(predicate) if self.is_folded() => {
                let names = name_many(&self.members, MOST_NAMES_IN_TITLE);
                format!("{names}, each {predicate}")
            }
            Title::Predicate(predicate) => format!("{} {predicate}", self.first().id()),
            Title::Heading(heading) | Title::Lead(heading) => heading.clone(),
        }
    }

    fn title_by_members(&self) -> String {
        let first = self.first();
        if !self.is_folded() {
            return title_of_one(first);
        }
        let names = name_many(&self.members, MOST_NAMES_IN_TITLE);
        if first.renamed_from().is_some() {
            format!("{names}, each is created (renamed)")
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
        if self.lines.len() > MOST_BLOCK_LINES && self.first().difference.is_some() {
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
            let is_short_pair = line.sign == Sign::Changed && !line.is_indented();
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
        format!("{id} is created (renamed from {})", name_beside(old, id))
    } else if let Some(event) = start_or_end_of_preview(change) {
        format!("{id}, {event}")
    } else if let Some(owner) = change.moved_from() {
        format!("{id}, moved from {}", owner_name(owner))
    } else {
        id.to_string()
    }
}
