//! One environment's changes as a reviewer reads them: folded, and grouped by parent.

use std::collections::{BTreeMap, HashMap};

use super::fold::{self, LEAST_FOLDED};
use super::lines::{self, Line, Sign};
use super::more;
use crate::object::{GroupKind, Id};
use crate::plan::{Action, Change, Owner, ParentState, Plan};
use crate::text::{count, listing, shorten};

/// In a brief report: how many objects may come or go before they are only counted by kind,
const MOST_LISTED: usize = 100;
/// how many lines all added objects may have and still be shown,
const MOST_ADDED_LINES: usize = 800;
/// and how large one entry and one environment may be.
const MOST_ENTRY_LINES: usize = 80;
const MOST_LINES: usize = 1500;
const LONGEST_LINE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Folds, summarises and cuts.
    Brief,
    /// Folds only what is truly the same.
    Folded,
    Full,
}

pub struct Outline<'a> {
    pub groups: Vec<Group<'a>>,
    pub held: Vec<String>,
    /// What was left out, if anything.
    pub cut: Option<String>,
}

/// One parent's entries, or those that many parents share.
pub struct Group<'a> {
    pub title: String,
    pub cause: String,
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub sign: Sign,
    pub members: Vec<&'a Change>,
    pub lines: Vec<Line>,
}

impl<'a> Outline<'a> {
    pub fn new(plan: &'a Plan, detail: Detail) -> Outline<'a> {
        let (changes, is_brief) = (&plan.changes, detail == Detail::Brief);
        let edits = fold::edits(changes, detail != Detail::Full, is_brief).into_iter();
        let edits = edits.map(|bundle| Entry {
            sign: Sign::Changed,
            members: bundle
                .members
                .iter()
                .map(|index| &changes[*index])
                .collect(),
            lines: bundle.lines,
        });
        let mut entries: Vec<Entry> = whole_objects(changes, is_brief)
            .into_iter()
            .chain(edits)
            .collect();
        let mut is_cut = fill_bodies(&mut entries, is_brief);
        let mut by_owner: BTreeMap<(Option<&str>, u8), Vec<Entry>> = BTreeMap::new();
        for entry in entries {
            let owner = entry.members[0].owner();
            let is_one_owners = entry
                .members
                .iter()
                .all(|change| change.owner().path == owner.path);
            // What also happens under a parent that no one touched is the platform's doing.
            let is_platforms = entry
                .members
                .iter()
                .any(|change| change.owner().state == ParentState::Untouched);
            let cause = if is_platforms {
                ParentState::Untouched
            } else if entry.sign == Sign::Changed {
                ParentState::Edited
            } else {
                owner.state
            };
            by_owner
                .entry(if is_one_owners {
                    (Some(&owner.path), 0)
                } else {
                    (None, cause as u8)
                })
                .or_default()
                .push(entry);
        }
        let mut groups: Vec<Group> = by_owner
            .into_iter()
            .map(|((path, _), entries)| Group::new(entries, path.is_some()))
            .collect();
        let mut held: Vec<String> = plan
            .held
            .iter()
            .map(|held| describe_held(&held.parent, held.failure.as_deref()))
            .collect();
        let mut cut = None;
        if is_brief {
            is_cut |= groups
                .iter_mut()
                .flat_map(|group| &mut group.entries)
                .fold(false, |any, entry| entry.shorten() | any);
            cut = truncate(&mut groups).or(is_cut.then(|| "Some objects are summarised".into()));
            shorten_list(&mut held, "held parent");
        }
        Outline { groups, held, cut }
    }
}

pub fn describe_held(parent: &Id, failure: Option<&str>) -> String {
    let why = failure.map_or("would give something else".into(), |failure| {
        format!("would fail: {}", shorten(failure, 200))
    });
    format!(
        "{} is held as first rendered; today's logic {why}",
        parent.as_parent()
    )
}

pub fn shorten_list(lines: &mut Vec<String>, noun: &str) {
    if lines.len() > 12 {
        let rest = lines.split_off(10).len();
        lines.push(format!("and {}", more(rest, noun)));
    }
}

/// Additions and removals. A brief report folds those of one name under many parents, or if there are many, of one kind.
fn whole_objects(changes: &[Change], is_brief: bool) -> Vec<Entry<'_>> {
    let whole = || {
        changes
            .iter()
            .filter(|change| change.difference.is_none() && change.action != Action::RenamedAway)
    };
    let mut totals: HashMap<_, usize> = HashMap::new();
    whole().for_each(|change| {
        *totals
            .entry((change.action, change.owner().state))
            .or_default() += 1
    });
    let mut sets: BTreeMap<(Action, u8, &GroupKind, Option<String>), Vec<&Change>> =
        BTreeMap::new();
    for change in whole() {
        let (action, state) = (change.action, change.owner().state);
        let name = match state {
            _ if totals[&(action, state)] > MOST_LISTED => Some(None),
            ParentState::New | ParentState::Gone => None,
            _ => Some(Some(
                change
                    .id()
                    .name
                    .replace(
                        change
                            .owner()
                            .parent
                            .as_ref()
                            .map_or("/", |parent| &parent.name),
                        "",
                    )
                    .to_string(),
            )),
        };
        let name = name
            .filter(|_| is_brief)
            .unwrap_or_else(|| Some(change.id().in_full()));
        sets.entry((action, state as u8, &change.id().of, name))
            .or_default()
            .push(change);
    }
    let entries = |((action, ..), members): ((Action, u8, &GroupKind, Option<String>), Vec<_>)| {
        let (sign, size) = (
            if action == Action::Added {
                Sign::Added
            } else {
                Sign::Removed
            },
            if members.len() < LEAST_FOLDED {
                1
            } else {
                members.len()
            },
        );
        members
            .chunks(size)
            .map(|members| Entry {
                sign,
                members: members.to_vec(),
                lines: Vec::new(),
            })
            .collect::<Vec<_>>()
    };
    sets.into_iter().flat_map(entries).collect()
}

/// Gives additions and removals their objects' text. Says whether any added one went without.
fn fill_bodies(entries: &mut [Entry], is_brief: bool) -> bool {
    let is_bulk = |entry: &Entry| {
        entry.members.len() > 1 && entry.members[0].owner().state == ParentState::New
    };
    let added = || entries.iter().filter(|entry| entry.sign == Sign::Added);
    let size = |entry: &Entry| {
        entry.members[0]
            .object
            .text()
            .lines()
            .take(MOST_ENTRY_LINES)
            .count()
    };
    let fits = !is_brief
        || added()
            .filter(|entry| !is_bulk(entry))
            .map(size)
            .sum::<usize>()
            <= MOST_ADDED_LINES;
    let is_cut = !fits || added().any(|entry| entry.members.len() > 1);
    for entry in entries.iter_mut().filter(|entry| {
        fits && !is_bulk(entry)
            && (entry.sign == Sign::Added || (entry.sign == Sign::Removed && !is_brief))
    }) {
        let first = entry.members[0];
        entry.lines.extend(
            (entry.members.len() > 1)
                .then(|| Sign::Remark.line(format!("for example, {}:", first.id()))),
        );
        entry
            .lines
            .extend(lines::of_object(entry.sign, &first.object));
    }
    is_cut
}

/// Keeps as many entries as fit, and says what went.
fn truncate(groups: &mut Vec<Group>) -> Option<String> {
    let (mut room, mut lost) = (MOST_LINES, Vec::new());
    for group in groups.iter_mut() {
        for entry in std::mem::take(&mut group.entries) {
            room = room.saturating_sub(entry.lines.len() + 2);
            if room > 0 {
                group.entries.push(entry)
            } else {
                lost.extend(entry.members)
            }
        }
    }
    groups.retain(|group| !group.entries.is_empty());
    (!lost.is_empty()).then(|| not_shown(lost))
}

pub fn not_shown(mut changes: Vec<&Change>) -> String {
    changes.sort_by_key(|change| std::ptr::from_ref(*change));
    changes.dedup_by_key(|change| std::ptr::from_ref(*change));
    format!(
        "Not shown: changes to {} under {}",
        count(changes.len(), "object"),
        count(owners(&changes).len(), "parent")
    )
}

fn owners<'a>(changes: &[&'a Change]) -> Vec<&'a Owner> {
    changes
        .iter()
        .map(|change| (&change.owner().path, change.owner()))
        .collect::<BTreeMap<_, _>>()
        .into_values()
        .collect()
}

pub fn owner_name(owner: &Owner) -> String {
    owner
        .parent
        .as_ref()
        .map_or("plain objects".into(), Id::as_parent)
}

impl<'a> Group<'a> {
    fn new(mut entries: Vec<Entry<'a>>, is_one_owners: bool) -> Group<'a> {
        entries.sort_by(|a, b| {
            (a.sign, b.members.len(), a.members[0].id()).cmp(&(
                b.sign,
                a.members.len(),
                b.members[0].id(),
            ))
        });
        let first = entries[0].members[0];
        let owner = first.owner();
        let place = owner
            .file
            .as_ref()
            .filter(|_| is_one_owners)
            .map_or(String::new(), |file| format!(" in {file}"));
        let all = owners(
            &entries
                .iter()
                .flat_map(|entry| entry.members.iter().copied())
                .collect::<Vec<_>>(),
        );
        if all.iter().all(|owner| owner.holds_appliers()) {
            return Group {
                title: "_appliers".into(),
                cause: "from applier.template".into(),
                entries,
            };
        }
        let cause = match owner.state {
            _ if all.iter().all(|owner| owner.parent.is_none()) => "no parent".into(),
            _ if all
                .iter()
                .any(|owner| owner.state == ParentState::Untouched) =>
            {
                "the platform changed".into()
            }
            _ if all.iter().any(|other| other.state != owner.state) => "parents edited".into(),
            state => format!(
                "parent{} {}{place}",
                if is_one_owners { "" } else { "s" },
                ["added", "edited", "", "removed"][state as usize]
            ),
        };
        let title = match &owner.parent {
            _ if !is_one_owners && cause == "no parent" => {
                format!("Plain objects in {}", count(all.len(), "namespace"))
            }
            _ if !is_one_owners => {
                format!(
                    "{}: {}",
                    count(all.len(), "parent"),
                    listing(all.iter().map(|owner| owner_name(owner)), 2)
                )
            }
            Some(parent) => parent.as_parent(),
            None if first.id().namespace.is_empty() => "Plain objects of the cluster".into(),
            None => format!("Plain objects in {}", first.id().namespace),
        };
        Group {
            title,
            cause,
            entries,
        }
    }
}

impl Entry<'_> {
    pub fn title(&self) -> String {
        let [only] = self.members[..] else {
            let first = self.members[0];
            let how = if first.renamed_from().is_some() {
                ", each renamed"
            } else if first.moved_from().is_some() {
                ", each moved from another parent"
            } else {
                ""
            };
            return format!("{}{how}", name_many(&self.members, 3));
        };
        match (only.renamed_from(), only.moved_from()) {
            (Some(old), _) => format!(
                "{}, renamed from {}",
                only.id(),
                if old.namespace == only.id().namespace {
                    old.name.to_string()
                } else {
                    old.qualified_name()
                }
            ),
            (_, Some(owner)) => format!("{}, moved from {}", only.id(), owner_name(owner)),
            _ => only.id().to_string(),
        }
    }

    /// Says whether it cut anything.
    fn shorten(&mut self) -> bool {
        let mut is_cut = self.lines.len() > MOST_ENTRY_LINES;
        if is_cut {
            let rest = self.lines.split_off(MOST_ENTRY_LINES - 1).len();
            self.lines
                .push(Sign::Remark.line(format!("… and {}", more(rest, "line"))));
        }
        for line in self
            .lines
            .iter_mut()
            .filter(|line| line.text.chars().count() > LONGEST_LINE)
        {
            (line.text, is_cut) = (shorten(&line.text, LONGEST_LINE), true);
        }
        is_cut
    }
}

/// `3,000 Ingresses: a/x, a/y and 2,998 more`, or for several kinds, how many there are of each.
pub fn name_many(changes: &[&Change], names: usize) -> String {
    let mut kinds: BTreeMap<&GroupKind, usize> = BTreeMap::new();
    changes
        .iter()
        .for_each(|change| *kinds.entry(&change.id().of).or_default() += 1);
    let counted = |(of, number): (&GroupKind, usize)| {
        count(number, &of.kind)
            + &if of.has_familiar_group() {
                String::new()
            } else {
                format!(" ({})", of.group)
            }
    };
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, number)| std::cmp::Reverse(*number));
    match kinds[..] {
        [only] => {
            format!(
                "{}: {}",
                counted(only),
                listing(
                    changes.iter().map(|change| change.id().qualified_name()),
                    names
                )
            )
        }
        _ if changes.len() <= 2 * names => format!(
            "{}: {}",
            count(changes.len(), "object"),
            listing(
                changes.iter().map(|change| change.id().to_string()),
                2 * names
            )
        ),
        _ => {
            let rest = kinds.split_off(kinds.len().min(4));
            let others = (!rest.is_empty()).then(|| {
                format!(
                    "{} of other kinds",
                    crate::text::thousands(rest.iter().map(|(_, number)| number).sum())
                )
            });
            format!(
                "{}: {}",
                count(changes.len(), "object"),
                kinds
                    .into_iter()
                    .map(counted)
                    .chain(others)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
    }
}
