//! Sorts matches under their parents, and makes one heading of those that each environment would have.

use std::collections::{BTreeMap, BTreeSet};

use super::matching::Match;
use super::{marks, rows};
use crate::compare::{Change, ParentState};
use crate::layout::Folder;
use crate::report::block::ChangeBlock;
use crate::report::environments::Names;
use crate::report::group;
use crate::report::lines::Sign;
use crate::report::phrases::owner_name;
use crate::report::section::{Entry, Group};
use crate::text::{count, listing};

const MOST_PARENTS_IN_TITLE: usize = 2;

/// Whose objects a match has. What many parents share comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Ownership<'a> {
    Many {
        state: ParentState,
        cause: String,
    },
    /// By its folder in the first environment.
    One(&'a Folder),
}

/// The matches of each group.
pub fn by_owner(matches: Vec<Match<'_>>) -> Vec<Vec<Match<'_>>> {
    let mut groups: BTreeMap<Ownership, Vec<Match>> = BTreeMap::new();
    for found in matches {
        groups.entry(ownership(&found)).or_default().push(found);
    }
    let mut groups: Vec<Vec<Match>> = groups.into_values().collect();
    for matches in &mut groups {
        matches.sort_by_key(|found| found.parts[0].block.rank());
    }
    groups
}

fn ownership<'a>(found: &Match<'a>) -> Ownership<'a> {
    let block = &found.parts[0].block;
    let first = block.first().owner();
    let mut names = Vec::new();
    let mut has_one_each = true;
    let mut is_any_untouched = false;
    for part in &found.parts {
        let own = part.block.first().owner();
        names.push((
            part.environment(),
            format!("{}/{}", own.folder.top, own.folder.name),
        ));
        for change in &part.block.members {
            has_one_each &= change.owner().folder == own.folder;
            is_any_untouched |= change.owner().state == ParentState::Untouched;
        }
    }
    if has_one_each && rows::variants(names).len() == 1 {
        return Ownership::One(&first.folder);
    }
    let state = if is_any_untouched {
        ParentState::Untouched
    } else if block.sign == Sign::Changed {
        ParentState::Edited
    } else {
        first.state
    };
    let cause = group::by_owner(vec![block.clone()])[0].remark();
    Ownership::Many { state, cause }
}

/// `entries` are those of `matches`.
pub fn group<'a>(matches: Vec<Match<'a>>, entries: Vec<Entry<'a>>, among: &Names<'a>) -> Group<'a> {
    let mut by_environment: BTreeMap<&str, Vec<ChangeBlock>> = BTreeMap::new();
    for part in matches.into_iter().flat_map(|found| found.parts) {
        let blocks = by_environment.entry(part.environment()).or_default();
        blocks.push(part.block);
    }
    let mut titles = Vec::new();
    let mut remarks = Vec::new();
    let mut has_one_group_each = true;
    for (environment, blocks) in by_environment {
        let own = group::by_owner(blocks);
        has_one_group_each &= own.len() == 1;
        titles.push((environment, own[0].title.clone()));
        let causes: BTreeSet<String> = own.iter().map(|group| group.remark()).collect();
        remarks.push((environment, Vec::from_iter(causes).join("; ")));
    }
    let titles = rows::variants(titles);
    let title = match &titles[..] {
        [only] if has_one_group_each => only.line.text.clone(),
        _ => title_of_all(entries.iter().flat_map(|entry| &entry.members)),
    };
    let remarks = rows::variants(remarks);
    let mut remarks = marks::texts(remarks, among).into_iter();
    Group {
        title,
        remark: remarks.next().unwrap_or_default(),
        other_remarks: remarks.collect(),
        entries,
    }
}

fn title_of_all<'a, 'm>(changes: impl Iterator<Item = &'m &'a Change>) -> String
where
    'a: 'm,
{
    let owners: BTreeMap<_, _> = changes
        .map(|change| (&change.owner().folder, change.owner()))
        .collect();
    if owners.values().all(|owner| owner.parent.is_none()) {
        return format!("Static manifests in {}", count(owners.len(), "namespace"));
    }
    let names = owners.values().map(|owner| owner_name(owner));
    let names = listing(names, MOST_PARENTS_IN_TITLE);
    format!("{}: {names}", count(owners.len(), "parent"))
}
