//! The blocks for objects that come or go as a whole.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::block::{ChangeBlock, MOST_BLOCK_LINES, ShownBlock};
use super::facts::{self, Fact};
use super::fold::{LEAST_FOLDED, together_or_apart};
use super::gather::gather;
use super::lines::{self, Line, Sign};
use super::shown::Successions;
use super::summary::{Summaries, unlike};
use super::{Detail, placeholders};
use crate::compare::{Action, Change, ParentState};
use crate::object::GroupKind;

pub const FOR_EXAMPLE: &str = "for example, ";
/// In a brief report: how many objects may come or go before they are only counted by kind,
const MOST_LISTED: usize = 100;
/// how many of those must share a name to be counted apart,
const LEAST_NAMESAKES: usize = 13;
/// and how many lines all added objects may have and still be shown.
const MOST_ADDED_LINES: usize = 800;

pub fn blocks(changes: &[Change], detail: Detail) -> Vec<ShownBlock<'_>> {
    let whole_objects: Vec<&Change> = changes
        .iter()
        .filter(|change| change.difference.is_none() && change.action != Action::RenamedAway)
        .collect();
    let successions = Successions::of(changes);
    if detail == Detail::Brief {
        return brief_blocks(whole_objects, &successions);
    }
    let mut blocks = Vec::new();
    for mut block in blocks_without_lines(&whole_objects, detail, &successions) {
        let file = successions.text(block.first());
        block.lines = lines::of_object(block.sign, &file);
        blocks.push(ShownBlock {
            block,
            is_abridged: false,
        });
    }
    blocks
}

fn brief_blocks<'a>(
    whole_objects: Vec<&'a Change>,
    successions: &Successions<'a>,
) -> Vec<ShownBlock<'a>> {
    let mut summaries = Summaries::of(whole_objects, successions);
    let blocks = blocks_without_lines(&summaries.rest, Detail::Brief, successions);
    let added_lines: usize = blocks
        .iter()
        .filter(|block| is_worth_its_text(block))
        .map(shortened_length)
        .sum();
    let fits = added_lines <= MOST_ADDED_LINES;
    let mut shown = Vec::new();
    for mut block in blocks {
        let mut is_abridged = false;
        if block.sign == Sign::Added {
            let has_text = fits && is_worth_its_text(&block);
            let mut spread = Vec::new();
            for namesakes in gather(block.members.clone(), |change| name_without_parent(change)) {
                let differences = unlike::compare(&namesakes, successions);
                summaries.blocks.extend(differences.odd_ones);
                if has_text && namesakes.len() == block.members.len() {
                    spread = differences.spread;
                }
            }
            add_lines(&mut block, has_text, spread, successions);
            is_abridged = !has_text || block.is_folded();
        }
        shown.push(ShownBlock { block, is_abridged });
    }
    shown.extend(summaries.blocks.into_iter().map(ShownBlock::abridged));
    shown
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

fn blocks_without_lines<'a>(
    whole_objects: &[&'a Change],
    detail: Detail,
    successions: &Successions<'a>,
) -> Vec<ChangeBlock<'a>> {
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
        let mut sets = vec![changes];
        if key.likeness == Likeness::KindAlone {
            sets = sets.into_iter().flat_map(part_by_name).collect();
        }
        if sign == Sign::Added {
            let parts = sets
                .into_iter()
                .map(|set| part_by_breadth(set, successions));
            sets = parts.flatten().collect();
        }
        for set in sets {
            for members in together_or_apart(&set, LEAST_FOLDED) {
                blocks.push(ChangeBlock::new(sign, members.to_vec(), Vec::new()));
            }
        }
    }
    blocks
}

/// Each name that very many have gets a set. So an object that only one parent has is not counted among them.
fn part_by_name(changes: Vec<&Change>) -> Vec<Vec<&Change>> {
    let mut sets = Vec::new();
    let mut others = Vec::new();
    for namesakes in gather(changes, |change| name_without_parent(change)) {
        if namesakes.len() >= LEAST_NAMESAKES {
            sets.push(namesakes);
        } else {
            others.extend(namesakes);
        }
    }
    if !others.is_empty() {
        others.sort_by_key(|change| change.id());
        sets.push(others);
    }
    sets
}

/// An example stands only for objects that are broad in the same way.
fn part_by_breadth<'a>(
    changes: Vec<&'a Change>,
    successions: &Successions<'a>,
) -> Vec<Vec<&'a Change>> {
    if changes.len() < LEAST_FOLDED {
        return vec![changes];
    }
    let breadths: Vec<Vec<String>> = changes
        .par_iter()
        .map(|change| broad_phrases(change, successions))
        .collect();
    let mut sets = Vec::new();
    for indexes in gather(0..changes.len(), |index| &breadths[*index]) {
        sets.push(indexes.iter().map(|index| changes[*index]).collect());
    }
    sets
}

/// With placeholders for the object's own names.
fn broad_phrases<'a>(change: &'a Change, successions: &Successions<'a>) -> Vec<String> {
    let mut phrases = Vec::new();
    for fact in facts_of(change, successions) {
        if fact.is_broad {
            phrases.push(placeholders::in_text(change, &fact.text));
        }
    }
    phrases
}

fn facts_of<'a>(change: &'a Change, successions: &Successions<'a>) -> Vec<Fact> {
    facts::of(&change.id().of, &successions.value(change))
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
    Likeness::NameWithoutParent(name_without_parent(change))
}

pub fn name_without_parent(change: &Change) -> String {
    let name = &change.id().name;
    match &change.owner().parent {
        Some(parent) => name.replace(parent.name.as_str(), ""),
        None => name.to_string(),
    }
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

/// An added object whose text is left out, or will be cut, still says what it grants.
fn add_lines<'a>(
    block: &mut ChangeBlock<'a>,
    has_text: bool,
    spread: Vec<Line>,
    successions: &Successions<'a>,
) {
    let first = block.first();
    let mut text = Vec::new();
    if has_text {
        text = lines::of_object(block.sign, &successions.text(first));
    }
    if !has_text || spread.len() + text.len() >= MOST_BLOCK_LINES {
        for fact in facts_of(first, successions) {
            block.lines.push(Sign::Remark.line(fact.text));
        }
    }
    block.lines.extend(text);
    if block.is_folded() && !block.lines.is_empty() {
        let remark = format!("{FOR_EXAMPLE}{}:", first.id());
        block.lines.insert(0, Sign::Remark.line(remark));
    }
    block.lines.splice(..0, spread);
}
