//! The risks of a removal, by whether the object is really deleted.

use std::collections::BTreeMap;

use super::fates::{Deletion, Fate, Fates};
use super::held::Held;
use super::{MOST_NAMED, preview_of, warn};
use crate::applier::helm::{self, Event};
use crate::applier::{Handler, is_suspended, ttl};
use crate::compare::risks::{at_stake, lost_with};
use crate::compare::{Change, Comparison, Consequence, Found, ParentState, losses};
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::risk::Risk;
use crate::text::{capitalized, listing};

/// Objects that stay share a warning if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leftovers {
    parent: Id,
    cause: String,
}

pub fn revise(comparison: &Comparison, found: &mut Found, fates: &Fates, held: &Held) {
    let mut leftovers: BTreeMap<Leftovers, Vec<String>> = BTreeMap::new();
    for change in found.changes.iter_mut().filter(|one| one.is_removal()) {
        let Some(fate) = fates.of(change.id()) else {
            continue;
        };
        if change.owner().preview.is_some() {
            match fate {
                Fate::Deleted(deletion) => of_deleted(comparison, change, deletion, fates),
                Fate::Kept(cause) => {
                    of_kept(comparison, change, cause);
                    if held.cause(change.owner()).is_none() && is_left_over(comparison, change) {
                        let key = Leftovers {
                            parent: change.approved_as().clone(),
                            cause: cause.clone(),
                        };
                        let names = leftovers.entry(key).or_default();
                        names.push(change.id().to_string());
                    }
                }
            }
            of_delete_hook(comparison, change, fates);
        } else if let Fate::Deleted(Deletion::WithNamespace) = fate {
            of_written_in_deleted_namespace(comparison, change);
        }
        if is_judged_by_its_children(comparison, change.id()) {
            change.remove_risk(Risk::DataLoss);
        }
    }
    for (Leftovers { parent, cause }, names) in leftovers {
        let message = format!(
            "what leaves {} stays in the cluster, because {cause}: {}",
            parent.as_parent(),
            listing(names.into_iter(), MOST_NAMED)
        );
        let warning = Problem::new(Code::NotApplied, message);
        let latest = preview_of(comparison.wanted, &parent);
        if let Some(preview) = latest.or(preview_of(comparison.baseline, &parent)) {
            found.problems.extend(warn(comparison, preview, warning));
        }
    }
}

/// Flux's first Kustomization is previewed even once it has left its own folder.
fn is_judged_by_its_children(comparison: &Comparison, id: &Id) -> bool {
    preview_of(comparison.baseline, id).is_some() && preview_of(comparison.wanted, id).is_none()
}

fn of_deleted(comparison: &Comparison, change: &mut Change, deletion: &Deletion, fates: &Fates) {
    let cluster = comparison.cluster;
    let object = change.object.object();
    let Some(stake) = at_stake(cluster, &change.object, &object) else {
        return;
    };
    change.remove_risk(Risk::DataLoss);
    if let Handler::Helm(release) = change.owner().handler(cluster)
        && release.orphans_dependents()
        && deletion.is_uninstall()
        && object.id.of.is("StatefulSet.apps")
    {
        return;
    }
    let loss = fates.beside_partner(stake, change.id()).loss();
    let how = capitalized(&deletion.describe());
    let effect = format!("is removed, {loss}. {how}.");
    change.add_risk(Consequence::new(Risk::DataLoss, effect));
}

/// Its sentence is from before the previews were judged, and the Namespace may be theirs.
fn of_written_in_deleted_namespace(comparison: &Comparison, change: &mut Change) {
    if let Some(loss) = lost_with(comparison.cluster, &change.object, &change.object.object()) {
        let effect = losses::in_spite_of_annotations("the cluster", "its Namespace", loss);
        change.reword(Risk::DataLoss, effect);
    }
}

/// Pods that go on without their claim are cut off from its data, so that stays a risk.
fn of_kept(comparison: &Comparison, change: &mut Change, cause: &str) {
    change.risks = Box::default();
    let object = change.object.object();
    let is_claim = object.id.of.is("PersistentVolumeClaim");
    if is_claim
        && change.owner().state != ParentState::Gone
        && let Some(stake) = at_stake(comparison.cluster, &change.object, &object)
    {
        let stay = losses::stay(stake);
        let effect = format!("is removed, but not deleted, because {cause}. {stay}");
        change.add_risk(Consequence::new(Risk::DataLoss, effect));
    }
}

fn is_left_over(comparison: &Comparison, change: &Change) -> bool {
    let object = change.object.object();
    let handler = change.owner().handler(comparison.cluster);
    let has_passed = matches!(handler, Handler::Helm(_)) && helm::is_passing_hook(&object);
    handler.creates(&object) && !has_passed
}

/// Such a hook is often there to delete what the release has made.
fn of_delete_hook(comparison: &Comparison, change: &mut Change, fates: &Fates) {
    let Handler::Helm(release) = change.owner().handler(comparison.cluster) else {
        return;
    };
    let parent = release.parent;
    let is_uninstalled = matches!(fates.of(&parent.id), Some(Fate::Deleted(_)))
        && change.owner().state == ParentState::Gone
        && !is_suspended(parent);
    if is_uninstalled
        && ttl::is_run(&change.id().of)
        && release.runs(&change.object.object(), Event::Delete)
    {
        let effect = format!(
            "is a hook that Helm runs when it uninstalls {}.",
            parent.id.as_parent()
        );
        change.add_risk(Consequence::new(Risk::Rerun, effect));
    }
}
