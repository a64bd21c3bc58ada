//! Pairs earlier objects with wanted ones: within a folder, then moves between folders, then renames.

use std::collections::HashMap;

use rayon::prelude::*;

use super::change::{Action, Change, Difference, OwnedManifest, ParentState};
use super::folder::{Planned, Planner};
use super::risks::{self, Update};
use super::warnings;
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::risk::Risk;
use crate::{check, diff};

/// Beyond this many pairs of one kind under one parent, renames are found only by name.
const MOST_COMPARISONS: usize = 400;

/// One folder's changes. An addition or a removal may yet turn out to be a move.
#[derive(Default)]
pub struct Delta(pub Vec<Change>);

pub fn within_folder(
    planner: &Planner,
    before: Vec<(OwnedManifest, Option<Object>)>,
    after: Vec<(OwnedManifest, &Object)>,
    problems: &mut Vec<Problem>,
) -> Delta {
    let mut earlier: HashMap<Id, (OwnedManifest, Option<Object>)> = before
        .into_iter()
        .map(|(side, object)| (side.id.clone(), (side, object)))
        .collect();
    let mut changes = Vec::with_capacity(after.len());
    for (side, object) in after {
        match earlier.remove(&side.id) {
            Some((old_side, Some(old))) => {
                changes.extend(changed(planner, (old_side, &old), (side, object), problems))
            }
            // A damaged file is repaired, and there is no telling what the cluster holds.
            Some((_, None)) => {}
            None => changes.push(added(planner, side, object, problems)),
        }
    }
    let removed = |(side, object): (OwnedManifest, Option<Object>)| {
        let risks = risks::of_removal(
            planner.platform,
            &side,
            &object.unwrap_or_else(|| side.object()),
        );
        Change {
            action: Action::Removed,
            risks,
            object: side.into(),
            difference: None,
        }
    };
    // What could not be read has only a guess for a kind, but the name of its file is sure.
    let is_repaired = |side: &OwnedManifest, changes: &[Change]| {
        changes.iter().position(|change| {
            crate::layout::file_name(change.id()) == crate::layout::file_name(&side.id)
        })
    };
    for (side, object) in earlier.into_values() {
        match object
            .is_none()
            .then(|| is_repaired(&side, &changes))
            .flatten()
        {
            Some(index) => drop(changes.remove(index)),
            None => changes.push(removed((side, object))),
        }
    }
    changes.sort_by(|a, b| a.id().cmp(b.id()));
    changes.shrink_to_fit();
    Delta(changes)
}

fn added(
    planner: &Planner,
    side: OwnedManifest,
    object: &Object,
    problems: &mut Vec<Problem>,
) -> Change {
    let platform = planner.platform;
    let refusals = check::creation(&planner.catalog, object, &platform.environment.checks);
    for warning in warnings::not_applied(&platform.applier.ignoring(object), object) {
        problems.extend(planner.warn_at(&side.owner, object, warning));
    }
    let risks = risks::of_addition(platform, &side, object, &refusals);
    Change {
        action: Action::Added,
        risks,
        object: side.into(),
        difference: None,
    }
}

fn changed(
    planner: &Planner,
    (old_side, old): (OwnedManifest, &Object),
    (side, new): (OwnedManifest, &Object),
    problems: &mut Vec<Problem>,
) -> Option<Change> {
    let shape = planner.catalog.shape(new);
    let mut fields = diff::compare(old, new, shape);
    let (refusals, others) = planner.check_update(old, new, &side.owner);
    problems.extend(others);
    let outcomes = planner
        .platform
        .applier
        .update(old, new, !refusals.is_empty());
    let differs = !fields.is_empty();
    let mut found = if differs {
        warnings::not_applied(&outcomes, new)
    } else {
        Vec::new()
    };
    found.extend(warnings::no_longer_skipped(
        planner.platform,
        &outcomes,
        old,
    ));
    if !refusals.is_empty() {
        found.extend(warnings::perhaps_not_recreated(
            planner.platform,
            &outcomes,
            new,
        ));
    }
    problems.extend(
        found
            .into_iter()
            .filter_map(|warning| planner.warn_at(&side.owner, new, warning)),
    );
    let update = Update {
        old_side: &old_side,
        old,
        side: &side,
        new,
        shape,
        differs,
        refusals,
        outcomes,
    };
    let mut risks = risks::of_change(planner.platform, &update);
    risks.sort_by_key(|hazard| hazard.risk);
    if !differs && risks.iter().any(|hazard| hazard.risk != Risk::Access) {
        fields = diff::compare_exactly(old, new, shape);
    }
    let is_change =
        !fields.is_empty() || !risks.is_empty() || old_side.owner.parent != side.owner.parent;
    fields.shrink_to_fit();
    is_change.then(|| Change {
        action: Action::Changed,
        object: side.into(),
        risks: risks.into(),
        difference: Some(Box::new(Difference {
            before: old_side,
            fields,
        })),
    })
}

/// All folders' changes, with moves and renames found.
pub fn changes(
    planner: &Planner,
    planned: Vec<Planned>,
    problems: &mut Vec<Problem>,
) -> Vec<Change> {
    let mut changes = Vec::with_capacity(planned.iter().map(|folder| folder.delta.0.len()).sum());
    planned
        .into_iter()
        .for_each(|folder| changes.extend(folder.delta.0));
    let having = |changes: &[Change], action| {
        (0..changes.len())
            .filter(|index| changes[*index].action == action)
            .collect::<Vec<_>>()
    };
    let gone: HashMap<&Id, usize> = having(&changes, Action::Removed)
        .into_iter()
        .map(|index| (changes[index].id(), index))
        .collect();
    if gone.is_empty() {
        return changes;
    }
    let moves: Vec<(usize, usize)> = having(&changes, Action::Added)
        .into_iter()
        .filter_map(|to| Some((*gone.get(changes[to].id())?, to)))
        .collect();
    let judge = |(from, to): &(usize, usize)| {
        let (old, new, mut found) = (
            OwnedManifest::clone(&changes[*from].object),
            OwnedManifest::clone(&changes[*to].object),
            Vec::new(),
        );
        let (before, after) = (old.object(), new.object());
        (
            changed(planner, (old, &before), (new, &after), &mut found),
            found,
        )
    };
    let moved: Vec<_> = moves.par_iter().map(judge).collect();
    let mut keep = vec![true; changes.len()];
    for ((from, to), (change, found)) in moves.into_iter().zip(moved) {
        problems.extend(found);
        (keep[from], keep[to]) = (false, change.is_some());
        change.into_iter().for_each(|change| changes[to] = change);
    }
    let mut keep = keep.into_iter();
    changes.retain(|_| keep.next() == Some(true));
    let renames = renames(
        &changes,
        &having(&changes, Action::Removed),
        &having(&changes, Action::Added),
    );
    let edit = |(from, to): &(usize, usize)| {
        let (before, after) = (
            OwnedManifest::clone(&changes[*from].object),
            changes[*to].object.object(),
        );
        Difference {
            fields: diff::compare(&before.object(), &after, planner.catalog.shape(&after)),
            before,
        }
    };
    let edits: Vec<Difference> = renames.par_iter().map(edit).collect();
    for ((from, to), edit) in renames.into_iter().zip(edits) {
        changes[from].action = Action::RenamedAway;
        changes[to].difference = Some(Box::new(edit));
    }
    changes
}

/// Removals and additions that are one object under a new name, as indexes.
fn renames(changes: &[Change], removed: &[usize], added: &[usize]) -> Vec<(usize, usize)> {
    let (mut pairs, mut taken) = (Vec::new(), vec![false; changes.len()]);
    let mut pair_by = |key: &dyn Fn(&OwnedManifest) -> Option<String>, by_likeness: bool| {
        let mut groups: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
        let key = |index: &usize| {
            key(&changes[*index].object)
                .filter(|_| !taken[*index])
                .map(|key| (&changes[*index].id().of, key))
        };
        removed.iter().for_each(|index| {
            key(index)
                .into_iter()
                .for_each(|key| groups.entry(key).or_default().0.push(*index))
        });
        added.iter().for_each(|index| {
            key(index)
                .and_then(|key| groups.get_mut(&key))
                .into_iter()
                .for_each(|group| group.1.push(*index))
        });
        for (gone, come) in groups.into_values().filter(|(gone, come)| {
            gone.len() * come.len() <= if by_likeness { MOST_COMPARISONS } else { 1 }
        }) {
            let all = gone
                .iter()
                .flat_map(|from| come.iter().map(move |to| (*from, *to)));
            let score = |(from, to): (usize, usize)| {
                (
                    if by_likeness {
                        likeness(&changes[from].object, &changes[to].object)
                    } else {
                        100
                    },
                    from,
                    to,
                )
            };
            let mut scored: Vec<_> = all
                .map(score)
                .filter(|(percent, ..)| *percent >= 90)
                .collect();
            scored.sort_by_key(|(percent, from, to)| (100 - percent, *from, *to));
            for (_, from, to) in scored {
                if !taken[from] && !taken[to] {
                    (taken[from], taken[to]) = (true, true);
                    pairs.push((from, to));
                }
            }
        }
    };
    let place = |side: &OwnedManifest| format!("{}/{}", side.owner.path, side.id.namespace);
    pair_by(
        &|side| Some(format!("{}/{}", place(side), without_hash(&side.id.name)?)),
        false,
    );
    pair_by(&|side| Some(place(side)), true);
    // The parent itself was renamed.
    pair_by(
        &|side| {
            side.owner
                .parent
                .as_ref()
                .filter(|_| matches!(side.owner.state, ParentState::New | ParentState::Gone))
                .map(|parent| side.text().replace(&*parent.name, ""))
        },
        false,
    );
    pairs
}

/// `config` for `config-7f9c2b6d4k`.
fn without_hash(name: &str) -> Option<&str> {
    let (stem, last) = name.rsplit_once(['-', '.'])?;
    let is_word = !last.contains(|c: char| c.is_ascii_digit()) && last.contains(['i', 'o', 'u']);
    (last.len() >= 5 && !is_word).then_some(stem)
}

/// The share of lines that two objects have in common but for their own names, in percent.
fn likeness(a: &OwnedManifest, b: &OwnedManifest) -> usize {
    let lines = |side: &OwnedManifest| {
        side.text()
            .lines()
            .map(|line| line.replace(&*side.id.name, ""))
            .collect::<std::collections::HashSet<_>>()
    };
    let (a, b) = (lines(a), lines(b));
    a.intersection(&b).count() * 200 / (a.len() + b.len()).max(1)
}
