//! Sorts blocks under the parent that they belong to, and says why they came about.

use std::collections::BTreeMap;
use std::fmt;

use super::block::ChangeBlock;
use super::causes;
use super::lines::Sign;
use super::phrases::{owner_name, owners};
use crate::compare::{self, Change, Explanation, Owner, ParentState};
use crate::text::{count, listing};

const MOST_PARENTS_IN_TITLE: usize = 2;

/// One parent's blocks, or those that many parents share.
pub struct OwnerGroup<'a> {
    pub title: String,
    /// What the output alone says.
    cause: Cause<'a>,
    /// The same for the parents that have changed, if there are any.
    of_touched_parents: Option<Cause<'a>>,
    /// What the earlier inputs say.
    pub explanation: Explanation,
    previews: Share,
    pub blocks: Vec<ChangeBlock<'a>>,
}

/// How many of a group's owners are previewed.
#[derive(Clone, Copy)]
enum Share {
    None,
    Some,
    All,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause<'a> {
    ApplierTemplate,
    NoParent,
    Platform,
    /// A previewed parent is as it was, so what it reads has changed: files, a chart, values or its logic.
    Sources {
        file: Option<&'a str>,
    },
    OneParent {
        event: ParentEvent,
        file: Option<&'a str>,
    },
    ManyParents(ParentEvent),
}

#[derive(Clone, Copy, PartialEq)]
enum ParentEvent {
    Added,
    Edited,
    Removed,
}

/// What many parents share comes first, with a group for each cause, and then each parent in the order of the folders.
pub fn by_owner(blocks: Vec<ChangeBlock<'_>>) -> Vec<OwnerGroup<'_>> {
    let mut groups: BTreeMap<GroupKey, Vec<ChangeBlock>> = BTreeMap::new();
    for block in blocks {
        groups.entry(GroupKey::of(&block)).or_default().push(block);
    }
    groups
        .into_iter()
        .map(|(key, blocks)| OwnerGroup::new(key.ownership, blocks))
        .collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GroupKey<'a> {
    ownership: Ownership<'a>,
    /// One parent has one group, whatever the causes.
    named_causes: Option<Explanation>,
}

impl<'a> GroupKey<'a> {
    fn of(block: &ChangeBlock<'a>) -> GroupKey<'a> {
        let ownership = Ownership::of(block);
        let named_causes = match ownership {
            Ownership::ManyOwners(_) => Some(causes::of_block(block)),
            Ownership::OneOwner { .. } => None,
        };
        GroupKey {
            ownership,
            named_causes: named_causes.filter(Explanation::names_something),
        }
    }
}

/// Whose objects a block has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ownership<'a> {
    ManyOwners(ParentState),
    OneOwner { folder: &'a str },
}

impl<'a> Ownership<'a> {
    fn of(block: &ChangeBlock<'a>) -> Ownership<'a> {
        let first = block.first().owner();
        let members = &block.members;
        if members
            .iter()
            .all(|change| change.owner().path == first.path)
        {
            return Ownership::OneOwner {
                folder: &first.path,
            };
        }
        // What also happens under a parent that no one touched is the platform's doing.
        let state = if members.iter().any(|change| is_untouched(change.owner())) {
            ParentState::Untouched
        } else if block.sign == Sign::Changed {
            ParentState::Edited
        } else {
            first.state
        };
        Ownership::ManyOwners(state)
    }
}

impl<'a> OwnerGroup<'a> {
    fn new(ownership: Ownership, mut blocks: Vec<ChangeBlock<'a>>) -> OwnerGroup<'a> {
        blocks.sort_by_key(ChangeBlock::rank);
        let first = blocks[0].first();
        let owners = owners(
            blocks
                .iter()
                .flat_map(|block| block.members.iter().copied()),
        );
        let cause = Cause::of(ownership, first.owner(), &owners);
        let mut touched = owners.clone();
        touched.retain(|owner| !is_untouched(owner));
        let mut explanation = Explanation::default();
        for block in &blocks {
            explanation.add(&causes::of_block(block));
        }
        OwnerGroup {
            title: title(ownership, cause, first, &owners),
            cause,
            of_touched_parents: touched
                .first()
                .map(|first| Cause::of(ownership, first, &touched)),
            explanation,
            previews: Share::of(&owners),
            blocks,
        }
    }

    /// What follows the title.
    pub fn remark(&self) -> String {
        let why = self.why();
        match self.previews {
            Share::None => why,
            Share::Some => format!("partly a preview; {why}"),
            Share::All => format!("preview; {why}"),
        }
    }

    fn why(&self) -> String {
        let Explanation {
            certain,
            possible,
            has_unknown,
        } = &self.explanation;
        if !self.explanation.names_something() {
            return self.cause.to_string();
        }
        let mut clauses = Vec::new();
        let parent = compare::Cause::Parent;
        if certain.contains(&parent) || possible.contains(&parent) {
            clauses.extend(self.of_touched_parents.map(|cause| cause.to_string()));
        }
        clauses.extend(causes::clauses(certain));
        match causes::alternatives(possible) {
            Some(candidates) if clauses.is_empty() => {
                clauses.push(format!("{}; perhaps {candidates}", self.cause));
            }
            Some(candidates) => clauses.push(format!("perhaps also {candidates}")),
            None if *has_unknown => clauses.push("not all causes are known".into()),
            None => {}
        }
        clauses.join("; ")
    }
}

impl Share {
    fn of(owners: &[&Owner]) -> Share {
        let previewed = owners.iter().filter(|owner| owner.preview.is_some());
        match previewed.count() {
            0 => Share::None,
            number if number == owners.len() => Share::All,
            _ => Share::Some,
        }
    }
}

impl<'a> Cause<'a> {
    fn of(ownership: Ownership, first: &'a Owner, owners: &[&Owner]) -> Cause<'a> {
        if owners.iter().all(|owner| owner.holds_appliers()) {
            return Cause::ApplierTemplate;
        }
        if owners.iter().all(|owner| owner.parent.is_none()) {
            return Cause::NoParent;
        }
        if owners.iter().any(|owner| is_untouched(owner)) {
            if let Share::All = Share::of(owners) {
                let file = first.file.as_deref().filter(|_| owners.len() == 1);
                return Cause::Sources { file };
            }
            return Cause::Platform;
        }
        if owners.iter().any(|owner| owner.state != first.state) {
            return Cause::ManyParents(ParentEvent::Edited);
        }
        let event = match first.state {
            ParentState::New => ParentEvent::Added,
            ParentState::Edited => ParentEvent::Edited,
            ParentState::Gone => ParentEvent::Removed,
            ParentState::Untouched => return Cause::Platform,
        };
        match ownership {
            Ownership::OneOwner { .. } => Cause::OneParent {
                event,
                file: first.file.as_deref(),
            },
            Ownership::ManyOwners(_) => Cause::ManyParents(event),
        }
    }
}

impl fmt::Display for Cause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::ApplierTemplate => f.write_str("from applier.template"),
            Cause::NoParent => f.write_str("no parent"),
            Cause::Platform => f.write_str("the platform changed"),
            Cause::Sources { file: None } => f.write_str("what they read has changed"),
            Cause::Sources { file: Some(file) } => {
                write!(f, "parent unchanged in {file}")
            }
            Cause::OneParent { event, file } => match file {
                Some(file) => write!(f, "parent {event} in {file}"),
                None => write!(f, "parent {event}"),
            },
            Cause::ManyParents(event) => write!(f, "parents {event}"),
        }
    }
}

impl fmt::Display for ParentEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            ParentEvent::Added => "added",
            ParentEvent::Edited => "edited",
            ParentEvent::Removed => "removed",
        })
    }
}

fn is_untouched(owner: &Owner) -> bool {
    owner.state == ParentState::Untouched
}

fn title(ownership: Ownership, cause: Cause, first: &Change, owners: &[&Owner]) -> String {
    if cause == Cause::ApplierTemplate {
        return "_appliers".into();
    }
    match ownership {
        Ownership::ManyOwners(_) if cause == Cause::NoParent => {
            format!("Static manifests in {}", count(owners.len(), "namespace"))
        }
        Ownership::ManyOwners(_) => {
            let names = owners.iter().map(|owner| owner_name(owner));
            let names = listing(names, MOST_PARENTS_IN_TITLE);
            format!("{}: {names}", count(owners.len(), "parent"))
        }
        Ownership::OneOwner { .. } => match &first.owner().parent {
            Some(parent) => parent.as_parent(),
            None if first.id().namespace.is_empty() => "Cluster-scoped static manifests".into(),
            None => format!("Static manifests in {}", first.id().namespace),
        },
    }
}
