//! Why the changes of a block came about, and the words for that.

use std::collections::{BTreeMap, BTreeSet};

use super::block::ChangeBlock;
use super::lines::Sign;
use super::placeholders;
use crate::compare::{Cause, Change, Event, Explanation};
use crate::config::FILE_NAME;
use crate::diff::FieldChange;
use crate::text::{joined, listing};

const MOST_NAMES: usize = 3;

/// An object's fields may be spread over several blocks, and each has only the causes of its own.
pub fn of_block(block: &ChangeBlock) -> Explanation {
    let mut all = Explanation::default();
    for change in &block.members {
        all.add(&change.explanation_of(|field| shows(block, change, field)));
    }
    all
}

fn shows(block: &ChangeBlock, change: &Change, field: &FieldChange) -> bool {
    let mut labels = vec![Sign::Changed.line(field.path.to_string())];
    labels.extend(placeholders::for_names(change, &labels));
    for line in &block.lines {
        for label in &labels {
            let rest = line.text.strip_prefix(&label.text);
            if rest.is_some_and(|rest| rest.starts_with([':', ' '])) {
                return true;
            }
        }
    }
    false
}

/// A clause for each sort of cause, but for the parent.
pub fn clauses(causes: &BTreeSet<Cause>) -> Vec<String> {
    let mut clauses = Vec::new();
    let mut keys = Vec::new();
    let mut inputs = Vec::new();
    let mut by_event: BTreeMap<Event, Vec<String>> = BTreeMap::new();
    for cause in causes {
        match cause {
            Cause::Parent => {}
            Cause::Chart { .. } => clauses.extend(noun(cause)),
            Cause::Value(key) | Cause::Setting(key) => keys.push(key.clone()),
            Cause::Input { .. } => inputs.push(cause),
            Cause::Patch { event, .. } | Cause::File { event, .. } => {
                by_event.entry(*event).or_default().extend(noun(cause));
            }
        }
    }
    if clauses.len() > 1 {
        clauses = vec![listed(clauses, "and")];
    }
    if !keys.is_empty() {
        clauses.push(format!("{} changed in {FILE_NAME}", listed(keys, "and")));
    }
    if let [Cause::Input { id, file, event }] = inputs[..] {
        let preposition = if *event == Event::Removed {
            "from"
        } else {
            "in"
        };
        let name = id.as_parent();
        clauses.push(format!("{name} {} {preposition} {file}", event.name()));
    } else if !inputs.is_empty() {
        let names = inputs.into_iter().filter_map(noun).collect();
        clauses.push(format!("{} changed", listed(names, "and")));
    }
    for (event, names) in by_event {
        clauses.push(format!("{} {}", listed(names, "and"), event.name()));
    }
    clauses
}

/// `a, b or c`. `None` if there is no other than the parent.
pub fn alternatives(causes: &BTreeSet<Cause>) -> Option<String> {
    let names: Vec<String> = causes.iter().filter_map(noun).collect();
    (!names.is_empty()).then(|| listed(names, "or"))
}

fn noun(cause: &Cause) -> Option<String> {
    let name = cause.name()?;
    Some(match cause {
        Cause::Chart { before, after, .. } => format!("chart {name} {before} → {after}"),
        Cause::Patch { .. } if name.starts_with(FILE_NAME) => format!("patch at {name}"),
        Cause::Patch { .. } => format!("patch {name}"),
        _ => name,
    })
}

fn listed(names: Vec<String>, conjunction: &str) -> String {
    if names.len() > MOST_NAMES + 1 {
        return listing(names.into_iter(), MOST_NAMES);
    }
    joined(&names, conjunction)
}
