//! Which objects an entry is about, where that differs between its environments.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Part;
use super::matching::Match;
use crate::compare::Change;
use crate::object::Id;
use crate::report::environments::{self, Names, within};
use crate::report::phrases::name_some;
use crate::report::placeholders::for_environment;
use crate::text::thousands;

/// If the objects are spread over the environments in more ways than this, they are only counted.
const MOST_SPREADS: usize = 4;
const MOST_NAMES: usize = 3;

/// One object, and the environments in which the entry holds for it.
pub struct Member<'a> {
    pub change: &'a Change,
    environments: Names<'a>,
}

pub struct Remarks {
    pub sentences: Vec<String>,
    pub is_abridged: bool,
}

/// Objects that are named after their environment count as the same.
pub fn are_the_same(parts: &[Part]) -> bool {
    let exact = super::objects(&parts[0]);
    if parts.iter().all(|part| super::objects(part) == exact) {
        return true;
    }
    let general = general_ids(&parts[0]);
    parts.iter().all(|part| general_ids(part) == general)
}

/// Sorted.
pub fn general_ids(part: &Part) -> Vec<String> {
    let mut ids = Vec::new();
    for id in super::objects(part) {
        ids.push(for_environment(&id.in_full(), part.environment()));
    }
    ids.sort();
    ids
}

/// In the order in which the objects first appear.
pub fn of<'a>(found: &Match<'a>) -> Vec<Member<'a>> {
    let mut members: Vec<Member> = Vec::new();
    let mut positions: HashMap<&Id, usize> = HashMap::new();
    for part in &found.parts {
        for change in &part.block.members {
            let position = *positions.entry(change.id()).or_insert(members.len());
            if position == members.len() {
                members.push(Member {
                    change,
                    environments: Names::new(),
                });
            }
            members[position].environments.insert(part.environment());
        }
    }
    members
}

/// Names the objects for which the entry does not hold in every environment.
pub fn remarks(members: &[Member], found: &Match) -> Remarks {
    let mut partial: BTreeMap<Names, Vec<&Change>> = BTreeMap::new();
    for member in members {
        if member.environments.len() < found.environments.len() {
            let changes = partial.entry(member.environments.clone()).or_default();
            changes.push(member.change);
        }
    }
    let is_abridged = partial.len() > MOST_SPREADS;
    let mut sentences = Vec::new();
    if is_abridged {
        sentences.push(count_in_each(&found.parts));
        for (names, changes) in in_order(exceptions(members, found)) {
            let place = within(&names, &found.environments);
            let objects = name_some(&changes, MOST_NAMES);
            sentences.push(format!("left out {place}: {objects}"));
        }
    } else {
        for (names, changes) in in_order(partial) {
            let place = within(&names, &found.environments);
            let only = if place.starts_with("in ") {
                "only "
            } else {
                ""
            };
            let objects = name_some(&changes, MOST_NAMES);
            sentences.push(format!("{only}{place}: {objects}"));
        }
    }
    Remarks {
        sentences,
        is_abridged,
    }
}

/// Where environments have different tenants, the odd one out is an object that is not changed although its parent is
/// there. Gives such objects by the environments that leave them out, unless they are many.
fn exceptions<'a>(
    members: &[Member<'a>],
    found: &Match<'a>,
) -> BTreeMap<Names<'a>, Vec<&'a Change>> {
    let mut parents: BTreeMap<&str, HashSet<&Id>> = BTreeMap::new();
    for part in &found.parts {
        parents.insert(part.environment(), part.plan.parents.iter().collect());
    }
    let mut exceptions: BTreeMap<Names, Vec<&Change>> = BTreeMap::new();
    for member in members {
        let Some(parent) = &member.change.owner().parent else {
            continue;
        };
        let mut names = &found.environments - &member.environments;
        names.retain(|name| parents[name].contains(parent));
        if !names.is_empty() {
            exceptions.entry(names).or_default().push(member.change);
        }
    }
    if exceptions.len() > MOST_SPREADS {
        exceptions.clear();
    }
    exceptions
}

fn in_order<T>(by_environments: BTreeMap<Names<'_>, T>) -> Vec<(Names<'_>, T)> {
    let mut entries = Vec::from_iter(by_environments);
    entries.sort_by(|(a, _), (b, _)| environments::compare(a, b));
    entries
}

fn count_in_each(parts: &[Part]) -> String {
    let numbers = parts.iter().map(|part| part.block.members.len());
    let least = thousands(numbers.clone().min().unwrap_or_default());
    let most = thousands(numbers.max().unwrap_or_default());
    if least == most {
        format!("each environment has {most} of these")
    } else {
        format!("each environment has {least} to {most} of these")
    }
}
