//! The objects that stay in the cluster under their old name when they are renamed.

use std::collections::HashMap;

use super::losses::{self, Removals};
use super::previews::{Deletion, Fate, fates};
use super::pruning::Deletions;
use super::{Action, Change, Comparison};
use crate::applier::Actor;
use crate::object::Id;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftBehind {
    Always {
        because: String,
    },
    /// It depends on the applier, and beget.yaml does not say which is in use.
    OnlyBy {
        keeper: String,
        deleter: String,
    },
}

pub fn among(comparison: &Comparison, changes: &[Change]) -> HashMap<Id, LeftBehind> {
    let mut left_behind = HashMap::new();
    let is_renamed = |change: &&Change| change.action == Action::RenamedAway;
    let renamed: Vec<&Change> = changes.iter().filter(is_renamed).collect();
    if renamed.is_empty() {
        return left_behind;
    }
    let fates = fates(comparison, changes);
    let deletions = Deletions::among(comparison, changes);
    let removals = Removals::new(comparison.cluster, &deletions, changes);
    for change in renamed {
        if !change.is_previewed() && is_surely_deleted(&removals, change) {
            continue;
        }
        let found = match fates.of(change.id()) {
            Some(Fate::Kept(cause)) => Some(LeftBehind::Always {
                because: cause.clone(),
            }),
            Some(Fate::Deleted(Deletion::Pruned(None))) => {
                by_one_applier(comparison, &deletions, change)
            }
            _ => None,
        };
        if let Some(found) = found {
            left_behind.insert(change.id().clone(), found);
        }
    }
    left_behind
}

/// No annotation saves it from going with its owner or its claim.
fn is_surely_deleted(removals: &Removals, change: &Change) -> bool {
    let fates = removals.fates(&change.object, &change.object.object());
    !fates.iter().any(losses::Fate::is_kept)
}

fn by_one_applier(
    comparison: &Comparison,
    deletions: &Deletions,
    change: &Change,
) -> Option<LeftBehind> {
    let handler = comparison.cluster.handler(None);
    let object = change.object.object();
    let leaving = deletions.leaving(&change.object);
    let keeps = |actor: &&Actor| handler.keeps(**actor, &object, leaving).is_some();
    let keeper = handler.actors().iter().find(keeps)?;
    let deleter = handler.actors().iter().find(|actor| !keeps(actor))?;
    Some(LeftBehind::OnlyBy {
        keeper: keeper.to_string(),
        deleter: deleter.to_string(),
    })
}
