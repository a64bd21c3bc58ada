//! The half of a rename that is a removal. The other half is an addition, shown by the fields that differ.

use std::collections::{BTreeMap, HashMap};

use super::Detail;
use super::block::ChangeBlock;
use super::fold::{LEAST_FOLDED, together_or_apart};
use super::lines::Sign;
use crate::compare::{Action, Change, LeftBehind, ParentState};
use crate::object::{GroupKind, Id};
use crate::plan::Plan;

/// Objects may share a block if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FoldKey<'a> {
    kind: &'a GroupKind,
    parent_state: ParentState,
    left_behind: Option<&'a LeftBehind>,
}

pub fn removals(plan: &Plan, detail: Detail) -> Vec<ChangeBlock<'_>> {
    let mut new_names: HashMap<&Id, &Id> = HashMap::new();
    let mut alike: BTreeMap<FoldKey, Vec<&Change>> = BTreeMap::new();
    for change in &plan.changes {
        if let Some(old) = change.renamed_from() {
            new_names.insert(old, change.id());
        }
        if change.action == Action::RenamedAway {
            let key = FoldKey {
                kind: &change.id().of,
                parent_state: change.owner().state,
                left_behind: plan.left_behind.get(change.id()),
            };
            alike.entry(key).or_default().push(change);
        }
    }
    let least_folded = match detail {
        Detail::Full => usize::MAX,
        Detail::Brief | Detail::Folded => LEAST_FOLDED,
    };
    let mut blocks = Vec::new();
    for (key, changes) in alike {
        for members in together_or_apart(&changes, least_folded) {
            let old = members[0].id();
            let rename = match new_names.get(old) {
                Some(new) if members.len() == 1 => format!("renamed to {}", name_beside(new, old)),
                _ => "renamed".into(),
            };
            let predicate = format!("{} ({rename})", fate(key.left_behind));
            let mut block = ChangeBlock::with_predicate(Sign::Removed, members.to_vec(), predicate);
            if let Some(LeftBehind::Always { because }) = key.left_behind {
                let remark = format!("it stays until deleted by hand, because {because}");
                block.lines.push(Sign::Remark.line(remark));
            }
            blocks.push(block);
        }
    }
    blocks
}

/// For a line diff, in which a rename would pass for an edit.
pub fn comment(plan: &Plan, change: &Change) -> Option<String> {
    let old = change.renamed_from()?;
    let fate = fate(plan.left_behind.get(old));
    let new = name_beside(change.id(), old);
    Some(format!("# {old} {fate}, and {new} is created"))
}

fn fate(left_behind: Option<&LeftBehind>) -> String {
    match left_behind {
        None => "is deleted".into(),
        Some(LeftBehind::Always { .. }) => "is left in the cluster".into(),
        Some(LeftBehind::OnlyBy { keeper, deleter }) => {
            format!("is deleted by {deleter}, but left in the cluster by {keeper}")
        }
    }
}

/// A name, with its namespace unless that is the other's too.
pub fn name_beside(id: &Id, other: &Id) -> String {
    if id.namespace == other.namespace {
        id.name.to_string()
    } else {
        id.qualified_name()
    }
}
