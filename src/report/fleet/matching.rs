//! Finds the blocks of different environments that tell of the same change.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Part, members};
use crate::compare::{Action, ParentState};
use crate::object::{GroupKind, Id};
use crate::report::added_removed::name_without_parent;
use crate::report::environments::Names;
use crate::report::fold::LEAST_FOLDED;
use crate::report::lines::{Line, Sign};
use crate::report::placeholders::{for_environment, for_names};

/// Blocks to show as one, no two of which are of the same environment.
pub struct Match<'a> {
    /// In the order of their environments' names.
    pub parts: Vec<Part<'a>>,
    pub environments: Names<'a>,
}

/// Every part ends up in exactly one match.
pub fn find(mut parts: Vec<Part<'_>>) -> Vec<Match<'_>> {
    parts.sort_by_key(Part::environment);
    let mut candidates = fold_small_blocks(parts);
    // Where a likeness fits several blocks of an environment, the largest of each go together.
    candidates.sort_by_key(|candidate| Reverse(candidate.part.block.members.len()));
    let mut sets: Vec<Set> = candidates.into_iter().map(Set::of).collect();
    for likeness in Likeness::CLOSEST_FIRST {
        sets = join(sets, likeness);
    }
    sets.into_iter().map(Set::into_match).collect()
}

/// What blocks must have in common in any case, as their titles say it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Event {
    sign: Sign,
    action: Action,
    is_moved: bool,
    is_previewed: bool,
    is_summary: bool,
}

impl Event {
    fn of(part: &Part) -> Event {
        let first = part.block.first();
        Event {
            sign: part.block.sign,
            action: first.action,
            is_moved: first.moved_from().is_some(),
            is_previewed: first.is_previewed(),
            is_summary: part.block.is_summary(),
        }
    }
}

struct Candidate<'a> {
    part: Part<'a>,
    /// Whether it is a summary, or the change is to many objects here or in the other environments.
    /// Which they are may then differ.
    is_widespread: bool,
}

/// One way to tell of a change, to whichever object.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Wording<'a> {
    event: Event,
    kind: &'a GroupKind,
    /// Only for an object that comes or goes, as that may have no lines.
    name: Option<String>,
    lines: Vec<Line>,
}

#[derive(Default)]
struct Uses<'a> {
    objects: HashSet<&'a Id>,
    environments: Names<'a>,
}

/// An environment with one or two tenants folds nothing on its own. Here their blocks are folded after all, if the
/// environments together have enough objects that change in that way.
fn fold_small_blocks(parts: Vec<Part<'_>>) -> Vec<Candidate<'_>> {
    let wordings: Vec<Vec<Wording>> = parts.iter().map(wordings).collect();
    let mut uses: HashMap<&Wording, Uses> = HashMap::new();
    for (part, own) in parts.iter().zip(&wordings) {
        for wording in own {
            let known = uses.entry(wording).or_default();
            known.objects.extend(super::objects(part));
            known.environments.insert(part.environment());
        }
    }
    let mut candidates: Vec<Candidate> = Vec::new();
    let mut positions: HashMap<(&str, &Wording), usize> = HashMap::new();
    for (mut part, own) in parts.into_iter().zip(&wordings) {
        let commonest = own
            .iter()
            .min_by_key(|wording| Reverse(uses[wording].objects.len()));
        let widespread = commonest.filter(|wording| uses[wording].is_widespread());
        let Some(wording) = widespread else {
            let is_widespread = part.block.is_folded() || part.block.is_summary();
            candidates.push(Candidate {
                part,
                is_widespread,
            });
            continue;
        };
        if let Some(position) = positions.get(&(part.environment(), wording)) {
            let block = &mut candidates[*position].part.block;
            block.members.extend(part.block.members);
            continue;
        }
        positions.insert((part.environment(), wording), candidates.len());
        part.block.lines.clone_from(&wording.lines);
        candidates.push(Candidate {
            part,
            is_widespread: true,
        });
    }
    candidates
}

impl Uses<'_> {
    fn is_widespread(&self) -> bool {
        self.objects.len() >= LEAST_FOLDED && self.environments.len() > 1
    }
}

/// The block's own lines, and for a single object also those with placeholders.
fn wordings<'a>(part: &Part<'a>) -> Vec<Wording<'a>> {
    let block = &part.block;
    if comes_or_goes_with_parent(part) {
        return Vec::new();
    }
    let exact = Wording {
        event: Event::of(part),
        kind: &block.first().id().of,
        name: (block.sign != Sign::Changed).then(|| name_without_parent(block.first())),
        lines: block.lines.clone(),
    };
    if block.is_folded() {
        return vec![exact];
    }
    let general = Wording {
        lines: for_names(block.first(), &block.lines),
        ..exact.clone()
    };
    vec![exact, general]
}

fn comes_or_goes_with_parent(part: &Part) -> bool {
    let state = part.block.first().owner().state;
    part.block.sign != Sign::Changed && matches!(state, ParentState::New | ParentState::Gone)
}

/// A reason to show blocks as one.
#[derive(Clone, Copy)]
enum Likeness {
    Objects,
    /// Their objects differ only by the environment's name.
    ObjectsByEnvironment,
    Lines,
    /// The same field changes in many objects of a kind, or many of one name come or go, or the same parent does.
    Subject,
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    event: Event,
    texts: Vec<String>,
}

impl Likeness {
    const CLOSEST_FIRST: [Likeness; 4] = [
        Likeness::Objects,
        Likeness::ObjectsByEnvironment,
        Likeness::Lines,
        Likeness::Subject,
    ];

    /// Blocks are alike if they share one of these.
    fn keys(self, candidate: &Candidate) -> Vec<Key> {
        let part = &candidate.part;
        let general = |text: &str| for_environment(text, part.environment());
        let all_texts = match self {
            Likeness::Objects => {
                vec![super::objects(part).into_iter().map(Id::in_full).collect()]
            }
            Likeness::ObjectsByEnvironment => vec![members::general_ids(part)],
            Likeness::Lines | Likeness::Subject if !candidate.is_widespread => Vec::new(),
            Likeness::Lines if part.block.lines.is_empty() => Vec::new(),
            Likeness::Lines => {
                let lines = part.block.lines.iter();
                vec![lines.map(|line| general(&line.to_string())).collect()]
            }
            Likeness::Subject => subjects(part),
        };
        let event = Event::of(part);
        all_texts
            .into_iter()
            .map(|texts| Key { event, texts })
            .collect()
    }
}

fn subjects(part: &Part) -> Vec<Vec<String>> {
    let block = &part.block;
    let first = block.first();
    let kind = first.id().of.to_string();
    if block.sign == Sign::Changed {
        let mut subjects = Vec::new();
        for line in &block.lines {
            if line.starts_field()
                && let Some((path, _)) = line.text.split_once(':')
            {
                subjects.push(vec![kind.clone(), path.to_owned()]);
            }
        }
        return subjects;
    }
    let Some(parent) = &first.owner().parent else {
        return vec![vec![kind, name_without_parent(block.first())]];
    };
    let mut owners = block.members.iter().map(|change| &change.owner().folder);
    let is_of_one_owner = owners.all(|folder| *folder == first.owner().folder);
    let subject = if !block.is_summary() {
        vec![kind, name_without_parent(block.first())]
    } else if is_of_one_owner {
        vec![for_environment(&parent.in_full(), part.environment())]
    } else {
        vec![parent.of.to_string()]
    };
    vec![subject]
}

/// A match in the making.
struct Set<'a> {
    candidates: Vec<Candidate<'a>>,
    environments: Names<'a>,
}

impl<'a> Set<'a> {
    fn of(candidate: Candidate<'a>) -> Set<'a> {
        Set {
            environments: Names::from([candidate.part.environment()]),
            candidates: vec![candidate],
        }
    }

    fn into_match(self) -> Match<'a> {
        let candidates = self.candidates.into_iter();
        let mut parts: Vec<Part> = candidates.map(|candidate| candidate.part).collect();
        parts.sort_by_key(Part::environment);
        Match {
            parts,
            environments: self.environments,
        }
    }
}

/// Each set joins the first one before it that is alike and has none of its environments.
fn join(sets: Vec<Set<'_>>, likeness: Likeness) -> Vec<Set<'_>> {
    let mut joined: Vec<Set> = Vec::new();
    let mut positions: HashMap<Key, BTreeSet<usize>> = HashMap::new();
    for set in sets {
        let candidates = set.candidates.iter();
        let keys: Vec<Key> = candidates.flat_map(|one| likeness.keys(one)).collect();
        let mut alike = keys.iter().filter_map(|key| positions.get(key)).flatten();
        let found = alike.find(|other| joined[**other].environments.is_disjoint(&set.environments));
        let position = found.copied().unwrap_or(joined.len());
        for key in keys {
            positions.entry(key).or_default().insert(position);
        }
        match joined.get_mut(position) {
            Some(other) => {
                other.environments.extend(set.environments);
                other.candidates.extend(set.candidates);
            }
            None => joined.push(set),
        }
    }
    joined
}
