//! The families whose changes do not reach the cluster: the parent is suspended, or its own change is not applied.

use std::collections::{BTreeMap, HashMap};

use super::{by_id, preview_of, warn};
use crate::applier::{Effect, Manager, PlainUpdate, is_suspended};
use crate::compare::{Action, Change, Comparison, Found, Owner};
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Preview};
use crate::text::count;

/// By parent, why nothing happens, as it follows "because".
pub struct Held(HashMap<Id, String>);

impl Held {
    pub fn among(comparison: &Comparison, changes: &[Change]) -> Held {
        let changes = by_id(changes);
        let mut held = Held(HashMap::new());
        // Each round gets a level deeper.
        loop {
            let known = held.0.len();
            for family in &comparison.wanted.families {
                let Some(preview) = &family.preview else {
                    continue;
                };
                let id = &preview.parent.object.id;
                if held.0.contains_key(id) {
                    continue;
                }
                let mut cause = suspension(comparison, preview);
                if cause.is_none()
                    && let Some(change) = changes.get(id)
                {
                    cause = held.of_parents_change(comparison, preview, change);
                }
                held.0.extend(cause.map(|cause| (id.clone(), cause)));
            }
            if held.0.len() == known {
                return held;
            }
        }
    }

    pub fn cause(&self, owner: &Owner) -> Option<&str> {
        let parent = &owner.preview.as_ref()?.latest.parent.object.id;
        self.0.get(parent).map(String::as_str)
    }

    /// A move keeps its risks, which come from the owner that it leaves.
    pub fn revise(&self, comparison: &Comparison, found: &mut Found) {
        let mut numbers: BTreeMap<Id, usize> = BTreeMap::new();
        for change in &mut found.changes {
            if self.cause(change.owner()).is_none() {
                continue;
            }
            *numbers.entry(change.approved_as().clone()).or_default() += 1;
            if change.moved_from().is_none() {
                change.risks = Box::default();
            }
        }
        for (parent, number) in numbers {
            let message = format!(
                "what changes in {} of {} is not applied, because {}",
                count(number, "object"),
                parent.as_parent(),
                self.0[&parent]
            );
            let warning = Problem::new(Code::NotApplied, message);
            if let Some(preview) = preview_of(comparison.wanted, &parent) {
                found.problems.extend(warn(comparison, preview, warning));
            }
        }
    }

    fn of_parents_change(
        &self,
        comparison: &Comparison,
        preview: &Preview,
        change: &Change,
    ) -> Option<String> {
        let is_new = change.action == Action::Added;
        // A Kustomization that is in the cluster applies its files, whatever becomes of a change to itself.
        let follows_its_spec = preview.manager != Manager::KustomizeController;
        if !is_new && (!follows_its_spec || change.fields().is_empty()) {
            return None;
        }
        if let Some(cause) = self.cause(change.owner()) {
            return Some(cause.into());
        }
        is_skipped(comparison, change)
            .then(|| format!("the change to {} is not applied", change.id().as_parent()))
    }
}

/// Whether every actor passes over an addition or an update.
pub fn is_skipped(comparison: &Comparison, change: &Change) -> bool {
    let handler = change.owner().handler(comparison.cluster);
    let object = change.object.object();
    let Some(earlier) = change.earlier() else {
        return !handler.creates(&object);
    };
    let outcomes = handler.update(&earlier.object(), &object, PlainUpdate::Accepted);
    outcomes.iter().all(|one| one.effect == Effect::Skips)
}

/// The baseline of a suspended parent is not what the cluster has.
pub fn resumed(comparison: &Comparison) -> Vec<BlindSpot> {
    let mut spots = Vec::new();
    for family in &comparison.wanted.families {
        let Some(preview) = &family.preview else {
            continue;
        };
        let id = &preview.parent.object.id;
        if !is_on_hold(preview) && preview_of(comparison.baseline, id).is_some_and(is_on_hold) {
            let message = format!(
                "{} is resumed, and applies all that has changed since it was suspended, which this diff does not show",
                id.as_parent()
            );
            let warning = Problem::new(Code::NotCompared, message)
                .at(preview.parent.location())
                .hint("to see that, pass --against with the last commit before it was suspended");
            spots.push(BlindSpot {
                warning,
                about: vec![id.clone()],
            });
        }
    }
    spots
}

fn suspension(comparison: &Comparison, preview: &Preview) -> Option<String> {
    if !is_on_hold(preview) {
        return None;
    }
    let id = &preview.parent.object.id;
    // A Kustomization may apply the very commit that suspends it, before it is told.
    let was_running = preview_of(comparison.baseline, id).is_some_and(|old| !is_on_hold(old));
    if was_running && preview.manager == Manager::KustomizeController {
        return None;
    }
    Some(format!("{} is suspended", id.as_parent()))
}

/// In another kind, `suspend` may mean anything.
pub fn is_on_hold(preview: &Preview) -> bool {
    let is_fluxs = matches!(
        preview.manager,
        Manager::KustomizeController | Manager::HelmController
    );
    is_fluxs && is_suspended(&preview.parent.object)
}
