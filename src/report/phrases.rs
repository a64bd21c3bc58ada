//! The words for objects and parents that every format shares.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Detail;
use crate::compare::{Change, Owner};
use crate::object::{GroupKind, Id};
use crate::rendered::Held;
use crate::text::{count, listing, shorten, thousands};

/// If a brief report has more held parents than this,
const MOST_HELD: usize = 12;
/// it names this many.
const NAMED_HELD: usize = 10;
const LONGEST_FAILURE: usize = 200;
const MOST_KINDS: usize = 4;

/// `3 more parents`.
pub fn more(number: usize, noun: &str) -> String {
    count(number, &format!("more {noun}"))
}

/// The owners of some changes, each once, in the order of their folders.
pub fn owners<'a>(changes: impl IntoIterator<Item = &'a Change>) -> Vec<&'a Owner> {
    let by_folder: BTreeMap<_, &Owner> = changes
        .into_iter()
        .map(|change| (&change.owner().path, change.owner()))
        .collect();
    by_folder.into_values().collect()
}

pub fn owner_name(owner: &Owner) -> String {
    match &owner.parent {
        Some(parent) => parent.as_parent(),
        None => "static manifests".into(),
    }
}

/// A sentence for each held parent.
pub fn held_sentences(all: &[&Held], detail: Detail) -> Vec<String> {
    let mut sentences: Vec<String> = all
        .iter()
        .map(|held| describe_held(&held.parent, held.failure.as_deref()))
        .collect();
    if detail == Detail::Brief && sentences.len() > MOST_HELD {
        let rest = sentences.split_off(NAMED_HELD);
        sentences.push(format!("and {}", more(rest.len(), "frozen parent")));
    }
    sentences
}

fn describe_held(parent: &Id, failure: Option<&str>) -> String {
    let outcome = match failure {
        Some(failure) => format!("would fail: {}", shorten(failure, LONGEST_FAILURE)),
        None => "would give something else".into(),
    };
    let parent = parent.as_parent();
    format!("{parent} is frozen as first rendered; the current generator {outcome}")
}

pub fn not_shown(mut changes: Vec<&Change>) -> String {
    // A change may be in several blocks. Only its address tells it from the same change in another environment.
    changes.sort_by_key(|change| std::ptr::from_ref(*change));
    changes.dedup_by_key(|change| std::ptr::from_ref(*change));
    let objects = count(changes.len(), "object");
    let parents = count(owners(changes).len(), "parent");
    format!("Not shown: changes to {objects} under {parents}")
}

/// One object by its identity, or several as [`name_many`] has them.
pub fn name_some(changes: &[&Change], most_names: usize) -> String {
    match changes {
        [only] => only.id().to_string(),
        many => name_many(many, most_names),
    }
}

/// `3,000 Ingresses: a/x, a/y and 2,998 more`, or for many objects of several kinds, how many there are of each.
pub fn name_many(changes: &[&Change], most_names: usize) -> String {
    let kinds = count_kinds(changes);
    if let [only] = &kinds[..] {
        let names = changes.iter().map(|change| change.id().qualified_name());
        return format!("{}: {}", only.describe(), listing(names, most_names));
    }
    let objects = count(changes.len(), "object");
    if changes.len() <= 2 * most_names {
        let ids: Vec<String> = changes
            .iter()
            .map(|change| change.id().to_string())
            .collect();
        return format!("{objects}: {}", ids.join(", "));
    }
    let (named, rest) = kinds.split_at(kinds.len().min(MOST_KINDS));
    let mut parts: Vec<String> = named.iter().map(KindCount::describe).collect();
    if !rest.is_empty() {
        let others = rest.iter().map(|kind| kind.number).sum();
        parts.push(format!("{} of other kinds", thousands(others)));
    }
    format!("{objects}: {}", parts.join(", "))
}

struct KindCount<'a> {
    of: &'a GroupKind,
    number: usize,
}

impl KindCount<'_> {
    fn describe(&self) -> String {
        let counted = count(self.number, &self.of.kind);
        if self.of.has_familiar_group() {
            counted
        } else {
            format!("{counted} ({})", self.of.group)
        }
    }
}

/// The commonest kind first.
fn count_kinds<'a>(changes: &[&'a Change]) -> Vec<KindCount<'a>> {
    let mut numbers: BTreeMap<&GroupKind, usize> = BTreeMap::new();
    for change in changes {
        *numbers.entry(&change.id().of).or_default() += 1;
    }
    let mut kinds: Vec<KindCount> = numbers
        .into_iter()
        .map(|(of, number)| KindCount { of, number })
        .collect();
    kinds.sort_by_key(|kind| Reverse(kind.number));
    kinds
}
