//! Warnings about what the applier will do with one change.

use super::risks::ManifestUpdate;
use super::secret_keys;
use crate::applier::{Effect, Outcome, PlainUpdate, Reason};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::Cluster;
use crate::stakes::{keycloak, lost_safeguards};

pub fn of_update(cluster: &Cluster, update: &ManifestUpdate) -> Vec<Problem> {
    let mut warnings = Vec::new();
    if !update.is_built(cluster) {
        return warnings;
    }
    if update.differs {
        warnings.extend(not_applied(&update.outcomes, &update.new.object));
        warnings.extend(unprotected(cluster, update));
        warnings.extend(secret_keys::left_behind(update));
    }
    if update.differs && update.is_sent() && update.refusals.is_empty() {
        warnings.extend(in_keycloak(&update.old.object, &update.new.object));
    }
    warnings.extend(no_longer_skipped(cluster, update));
    if !update.refusals.is_empty() {
        warnings.extend(perhaps_not_recreated(cluster, update));
    }
    warnings
}

/// Says that a change does not reach the cluster, for each applier that skips it.
pub fn not_applied(outcomes: &[Outcome], object: &Object) -> Vec<Problem> {
    let id = &object.id;
    let mut warnings = Vec::new();
    for Outcome { by, effect, reason } in outcomes {
        let message = match effect {
            // That has the warning `local-config`.
            _ if *reason == Reason::NotBuilt => continue,
            // Each version of a chart relabels its hooks, which are not meant to run now.
            _ if *reason == Reason::NotItsTurn => continue,
            Effect::Skips => format!("{by} does not apply the change to {id}, because of {reason}"),
            Effect::Prunes => {
                let sync = by.sync();
                format!("{by} prunes {id}, and no {sync} makes it again, because of {reason}")
            }
            _ => continue,
        };
        warnings.push(Problem::new(Code::NotApplied, message));
    }
    warnings
}

/// Says what a change takes away that would have kept data in a later one.
fn unprotected(cluster: &Cluster, update: &ManifestUpdate) -> Option<Problem> {
    let new = &update.new.object;
    let lost = lost_safeguards(cluster, update.handler, &update.old.object, new);
    let field = lost.first()?.field.clone();
    let effects: Vec<&str> = lost.iter().map(|safeguard| safeguard.without_it).collect();
    let warning = |subject: String| {
        let message = format!("{subject} loses protection: {}", effects.join("; "));
        Problem::new(Code::Unprotected, message).key(field)
    };
    match &cluster.applier.template {
        // One warning stands for all that the template gives.
        Some(template) if update.new.manifest.owner.holds_appliers() => {
            Some(template.place(warning(format!("the template's {}", new.id.of.kind))))
        }
        _ => Some(warning(new.id.to_string())),
    }
}

/// Says where Keycloak's operator does less than the diff shows, or more.
fn in_keycloak(old: &Object, new: &Object) -> Vec<Problem> {
    let id = &new.id;
    let mut warnings = Vec::new();
    for leftover in keycloak::leftovers(old, new) {
        let message = format!(
            "{} will stay in Keycloak, though {id} no longer has it",
            leftover.what
        );
        let warning = Problem::new(Code::NotApplied, message).key(leftover.field);
        warnings.push(warning.hint(leftover.remedy));
    }
    if keycloak::takes_over_login(old, new) {
        let message = format!(
            "{id} gains `spec.login`, which overrules every login setting that was made by hand"
        );
        let warning = Problem::warning(Code::NotChecked, message)
            .key("spec.login")
            .with_note("unless they are written, `loginWithEmail` is on, and `userRegistration`, `forgotPassword`, `verifyEmail`, `rememberMe`, `emailAsUsername`, `duplicateEmails` and `editUsername` are off")
            .hint("compare it first with the realm's Login settings in Keycloak's admin console");
        warnings.push(warning);
    }
    warnings
}

/// The earlier output says nothing of an object whose updates were skipped until now.
fn no_longer_skipped(cluster: &Cluster, update: &ManifestUpdate) -> Option<Problem> {
    let old = &update.old.object;
    let earlier = update.old.manifest.owner.handler(cluster);
    let until_now = earlier.update(old, old, PlainUpdate::Accepted);
    for (earlier, now) in until_now.iter().zip(&update.outcomes) {
        let was_skipped = earlier.effect == Effect::Skips && earlier.reason != Reason::NotItsTurn;
        if was_skipped && now.effect != Effect::Skips {
            let message = format!(
                "{} has skipped {} because of {}, so this may change more than the diff shows",
                earlier.by, old.id, earlier.reason
            );
            let hint = "compare it with the cluster's first, with `beget drift`";
            return Some(Problem::warning(Code::NotChecked, message).hint(hint));
        }
    }
    None
}

/// For an update that the server refuses: says if it is not known whether Argo CD gets as far as to recreate it.
fn perhaps_not_recreated(cluster: &Cluster, update: &ManifestUpdate) -> Option<Problem> {
    // Without a kind, the update is `rejected` as it is.
    let by = cluster.applier.kind?;
    let object = &update.new.object;
    let is_known = |outcome: &Outcome| cluster.applier.stops_before(outcome, object).is_some();
    if update.outcomes.iter().all(is_known) {
        return None;
    }
    let message = format!(
        "if the Application has `ServerSideApply=true`, {by} 3.6 stops at the refused update of {} and never recreates it",
        object.id
    );
    let hint = "make it a hook, or give it a new name; either works everywhere";
    Some(Problem::warning(Code::NotChecked, message).hint(hint))
}
