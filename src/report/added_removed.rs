//! The blocks for objects that come or go as a whole.

use std::collections::{BTreeMap, HashMap};

use super::Detail;
use super::block::{ChangeBlock, MOST_BLOCK_LINES};
use super::fold::{LEAST_FOLDED, together_or_apart};
use super::lines::{self, Sign};
use super::shown::Successions;
use super::summary::Summaries;
use crate::compare::{Action, Change, ParentState};
use crate::object::GroupKind;

/// In a brief report: how many objects may come or go before they are only counted by kind,
const MOST_LISTED: usize = 100;
/// and how many lines all added objects may have and still be shown.
const MOST_ADDED_LINES: usize = 800;

pub struct AddedAndRemoved<'a> {
    pub blocks: Vec<ChangeBlock<'a>>,
    /// Whether the text of an added object is left out.
    pub is_summarised: bool,
}

impl<'a> AddedAndRemoved<'a> {
    pub fn of(changes: &'a [Change], detail: Detail) -> AddedAndRemoved<'a> {
        let whole_objects: Vec<&Change> = changes
            .iter()
            .filter(|change| change.difference.is_none() && change.action != Action::RenamedAway)
            .collect();
        let successions = Successions::of(changes);
        if detail != Detail::Brief {
            let mut blocks = blocks_without_lines(&whole_objects, detail);
            for block in &mut blocks {
                add_text(block, &successions);
            }
            return AddedAndRemoved {
                blocks,
                is_summarised: false,
            };
        }
        let summaries = Summaries::of(whole_objects, &successions);
        let mut blocks = blocks_without_lines(&summaries.rest, detail);
        let added_lines: usize = blocks
            .iter()
            .filter(|block| is_worth_its_text(block))
            .map(shortened_length)
            .sum();
        let fits = added_lines <= MOST_ADDED_LINES;
        for block in &mut blocks {
            if fits && is_worth_its_text(block) {
                add_text(block, &successions);
            }
        }
        let folds_additions = blocks
            .iter()
            .any(|block| block.sign == Sign::Added && block.is_folded());
        let is_summarised = !fits || folds_additions || !summaries.blocks.is_empty();
        blocks.extend(summaries.blocks);
        AddedAndRemoved {
            blocks,
            is_summarised,
        }
    }
}

/// What happens to an object, and to its parent.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Event {
    action: Action,
    parent_state: ParentState,
}

/// Objects may share a block if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FoldKey<'a> {
    event: Event,
    kind: &'a GroupKind,
    likeness: Likeness,
}

/// What objects must have in common besides their kind.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    KindAlone,
    NameWithoutParent(String),
    /// No other object has this, so it stands alone.
    Identity(String),
}

impl Event {
    fn of(change: &Change) -> Event {
        Event {
            action: change.action,
            parent_state: change.owner().state,
        }
    }
}

fn blocks_without_lines<'a>(whole_objects: &[&'a Change], detail: Detail) -> Vec<ChangeBlock<'a>> {
    let mut totals: HashMap<Event, usize> = HashMap::new();
    for change in whole_objects {
        *totals.entry(Event::of(change)).or_default() += 1;
    }
    let mut alike: BTreeMap<FoldKey, Vec<&Change>> = BTreeMap::new();
    for change in whole_objects {
        let event = Event::of(change);
        let key = FoldKey {
            event,
            kind: &change.id().of,
            likeness: likeness(change, totals[&event], detail),
        };
        alike.entry(key).or_default().push(change);
    }
    let mut blocks = Vec::new();
    for (key, changes) in alike {
        let sign = if key.event.action == Action::Added {
            Sign::Added
        } else {
            Sign::Removed
        };
        for members in together_or_apart(&changes, LEAST_FOLDED) {
            blocks.push(ChangeBlock::new(sign, members.to_vec(), Vec::new()));
        }
    }
    blocks
}

/// A brief report folds the objects of one name under many parents, or of one kind if the same happens to very many.
/// `total` says to how many.
fn likeness(change: &Change, total: usize, detail: Detail) -> Likeness {
    let id = change.id();
    if detail != Detail::Brief {
        return Likeness::Identity(id.in_full());
    }
    if total > MOST_LISTED {
        return Likeness::KindAlone;
    }
    let owner = change.owner();
    if matches!(owner.state, ParentState::New | ParentState::Gone) {
        return Likeness::Identity(id.in_full());
    }
    Likeness::NameWithoutParent(match &owner.parent {
        Some(parent) => id.name.replace(parent.name.as_str(), ""),
        None => id.name.to_string(),
    })
}

/// A brief report has no text for a removed object, nor an example for the children of many new parents.
fn is_worth_its_text(block: &ChangeBlock) -> bool {
    let is_bulk = block.is_folded() && block.first().owner().state == ParentState::New;
    block.sign == Sign::Added && !is_bulk
}

fn shortened_length(block: &ChangeBlock) -> usize {
    let text = block.first().object.text();
    text.lines().take(MOST_BLOCK_LINES).count()
}

fn add_text<'a>(block: &mut ChangeBlock<'a>, successions: &Successions<'a>) {
    let first = block.first();
    if block.is_folded() {
        let remark = format!("for example, {}:", first.id());
        block.lines.push(Sign::Remark.line(remark));
    }
    let file = successions.text(first);
    block.lines.extend(lines::of_object(block.sign, &file));
}
