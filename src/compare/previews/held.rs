//! The families whose changes do not reach the cluster yet: the parent is suspended, or its own change is not applied.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use super::{by_id, preview_of, warn};
use crate::applier::{Effect, Manager, PlainUpdate, is_suspended};
use crate::compare::{Action, Change, Comparison, Found, Owner};
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Preview};
use crate::text::count;

/// By parent.
pub struct Held(HashMap<Id, Cause>);

/// Why nothing happens, as it follows "because".
#[derive(Clone)]
pub enum Cause {
    Suspended(Id),
    ChangeSkipped(Id),
}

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
            for (id, change) in &changes {
                if change.is_removal()
                    && preview_of(comparison.baseline, id).is_some()
                    && let Some(cause) = held.cause(change.owner()).cloned()
                {
                    held.0.insert((*id).clone(), cause);
                }
            }
            if held.0.len() == known {
                return held;
            }
        }
    }

    pub fn cause(&self, owner: &Owner) -> Option<&Cause> {
        let parent = &owner.preview.as_ref()?.latest.parent.object.id;
        self.0.get(parent)
    }

    /// The risks stay, as no later diff shows them: not the one that resumes the parent, nor one that gives its objects
    /// another owner. Those of a move come from the owner that it leaves, and do not wait.
    pub fn revise(&self, comparison: &Comparison, found: &mut Found) {
        let mut numbers: BTreeMap<Id, usize> = BTreeMap::new();
        for change in &mut found.changes {
            let Some(cause) = self.cause(change.owner()) else {
                continue;
            };
            *numbers.entry(change.approved_as().clone()).or_default() += 1;
            if change.moved_from().is_none() {
                change.add_to_each_risk(&cause.postponement());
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
            let latest = preview_of(comparison.wanted, &parent);
            if let Some(preview) = latest.or(preview_of(comparison.baseline, &parent)) {
                found.problems.extend(warn(comparison, preview, warning));
            }
        }
    }

    fn of_parents_change(
        &self,
        comparison: &Comparison,
        preview: &Preview,
        change: &Change,
    ) -> Option<Cause> {
        let is_new = change.action == Action::Added;
        // A Kustomization that is in the cluster applies its files, whatever becomes of a change to itself.
        let follows_its_spec = preview.manager != Manager::KustomizeController;
        if !is_new && (!follows_its_spec || change.fields().is_empty()) {
            return None;
        }
        if let Some(cause) = self.cause(change.owner()) {
            return Some(cause.clone());
        }
        is_skipped(comparison, change).then(|| Cause::ChangeSkipped(change.id().clone()))
    }
}

impl Cause {
    fn postponement(&self) -> String {
        let end = match self {
            Cause::Suspended(_) => "it is resumed or taken over",
            Cause::ChangeSkipped(_) => "it is",
        };
        format!("That waits because {self}, and may happen once {end}.")
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Suspended(id) => write!(formatter, "{} is suspended", id.as_parent()),
            Cause::ChangeSkipped(id) => {
                write!(formatter, "the change to {} is not applied", id.as_parent())
            }
        }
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

fn suspension(comparison: &Comparison, preview: &Preview) -> Option<Cause> {
    if !is_on_hold(preview) {
        return None;
    }
    let id = &preview.parent.object.id;
    // A Kustomization may apply the very commit that suspends it, before it is told.
    let was_running = preview_of(comparison.baseline, id).is_some_and(|old| !is_on_hold(old));
    if was_running && preview.manager == Manager::KustomizeController {
        return None;
    }
    Some(Cause::Suspended(id.clone()))
}

/// In another kind, `suspend` may mean anything.
pub fn is_on_hold(preview: &Preview) -> bool {
    let is_fluxs = matches!(
        preview.manager,
        Manager::KustomizeController | Manager::HelmController
    );
    is_fluxs && is_suspended(&preview.parent.object)
}
