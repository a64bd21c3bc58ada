//! Warnings about what the applier will do with one object.

use super::risks;
use crate::applier::ttl::Loop;
use crate::applier::{Effect, Kind, Outcome};
use crate::expand::Platform;
use crate::object::Object;
use crate::problem::Problem;

/// Those that hold for as long as the object is in the output.
pub fn standing(platform: &Platform, object: &Object) -> Vec<Problem> {
    let mut warnings = Vec::new();
    if let Some(repeated) = Loop::of(&platform.applier, object) {
        warnings.push(repeated.warning(object));
    }
    warnings.extend(undecrypted(platform, object));
    warnings.extend(recreated_at_every_sync(platform, object));
    warnings
}

/// Says that a change does not reach the cluster, for each applier that skips it.
pub fn not_applied(outcomes: &[Outcome], object: &Object) -> Vec<Problem> {
    let warning = |Outcome { by, reason, .. }: &Outcome| {
        let message = format!("{by} does not apply the change to {}, because of {reason}", object.id);
        Problem::warning("not-applied", message)
    };
    outcomes.iter().filter(|outcome| outcome.effect == Effect::Skips).map(warning).collect()
}

/// For an update that the server refuses: says if it is not known whether Argo CD gets as far as to recreate it.
pub fn perhaps_not_recreated(platform: &Platform, outcomes: &[Outcome], object: &Object) -> Option<Problem> {
    // Without a kind, the update is `rejected` as it is.
    platform.applier.kind?;
    let Outcome { by, .. } =
        outcomes.iter().find(|outcome| platform.applier.stops_before(outcome, object).is_none())?;
    let message = format!(
        "if the Application has `ServerSideApply=true`, {by} 3.6 stops at the refused update of {} and never recreates it",
        object.id
    );
    Some(
        Problem::warning("not-checked", message).hint("make it a hook, or give it a new name; either works everywhere"),
    )
}

/// Without a key, an applier fails on the object or stores its ciphertext.
fn undecrypted(platform: &Platform, object: &Object) -> Option<Problem> {
    if !object.is_encrypted() {
        return None;
    }
    let applier = &platform.applier;
    match applier.kind? {
        Kind::Flux if applier.template.as_ref()?.spec()["decryption"].is_null() => {
            let message = format!("{} is encrypted, and `applier.template` has no `decryption`", object.id);
            let hint = "add `decryption: {provider: sops, secretRef: {name: sops-age}}` to its `spec`";
            Some(Problem::error("no-decryption", message).hint(hint))
        }
        Kind::Flux => None,
        Kind::ArgoCd => {
            let message = format!("{} is encrypted, and Argo CD does not decrypt SOPS files", object.id);
            let hint = "if a plugin of yours does, set `checks: {no-decryption: off}` in beget.yaml";
            Some(Problem::warning("no-decryption", message).hint(hint))
        }
    }
}

fn recreated_at_every_sync(platform: &Platform, object: &Object) -> Option<Problem> {
    let loss = risks::loses(platform, object)?;
    let outcomes = platform.applier.update(object, object, false);
    let Outcome { by, reason, .. } = outcomes.iter().find(|outcome| outcome.effect == Effect::Recreates)?;
    let message = format!("because of {reason}, {by} deletes {} at every sync, {loss}", object.id);
    Some(Problem::warning("recreated", message).hint("take that away; a change to any other object starts a sync"))
}
