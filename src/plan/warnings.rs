//! Warnings about what the applier will do with one object.

use super::{outcomes, risks};
use crate::applier::ttl::Loop;
use crate::applier::{Effect, Kind, Outcome};
use crate::expand::Platform;
use crate::object::Object;
use crate::problem::{Code, Problem};

/// Those that hold for as long as the object is in the output.
pub fn standing(platform: &Platform, object: &Object) -> Vec<Problem> {
    let mut warnings = Vec::new();
    if let Some(repeated) = Loop::of(&platform.applier, object) {
        warnings.push(repeated.warning(object));
    }
    warnings.extend(undecrypted(platform, object));
    if let Some(outcome) = platform.applier.at_every_sync(object) {
        warnings.extend(at_every_sync(platform, object, &outcome));
    }
    warnings
}

/// Says that a change does not reach the cluster, for each applier that skips it.
pub fn not_applied(outcomes: &[Outcome], object: &Object) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for Outcome { by, effect, reason } in outcomes {
        let message = match effect {
            Effect::Skips => format!(
                "{by} does not apply the change to {}, because of {reason}",
                object.id
            ),
            Effect::Prunes => format!(
                "{by} prunes {}, and no sync makes it again, because of {reason}",
                object.id
            ),
            _ => continue,
        };
        warnings.push(Problem::new(Code::NotApplied, message));
    }
    warnings
}

/// The earlier output says nothing of an object whose updates were skipped until now.
pub fn no_longer_skipped(
    platform: &Platform,
    outcomes: &[Outcome],
    old: &Object,
) -> Option<Problem> {
    let is_skipping = |outcome: &Outcome| outcome.effect == Effect::Skips;
    let earlier = platform.applier.update(old, old, false);
    let (Outcome { by, reason, .. }, _) = earlier
        .iter()
        .zip(outcomes)
        .find(|(earlier, now)| is_skipping(earlier) && !is_skipping(now))?;
    let message = format!(
        "{by} has skipped {} because of {reason}, so this may change more than the diff shows",
        old.id
    );
    Some(
        Problem::warning(Code::NotChecked, message)
            .hint("compare it with the cluster's first, with `kubectl diff`"),
    )
}

/// For an update that the server refuses: says if it is not known whether Argo CD gets as far as to recreate it.
pub fn perhaps_not_recreated(
    platform: &Platform,
    outcomes: &[Outcome],
    object: &Object,
) -> Option<Problem> {
    // Without a kind, the update is `rejected` as it is.
    platform.applier.kind?;
    let Outcome { by, .. } = outcomes
        .iter()
        .find(|outcome| platform.applier.stops_before(outcome, object).is_none())?;
    let message = format!(
        "if the Application has `ServerSideApply=true`, {by} 3.6 stops at the refused update of {} and never recreates it",
        object.id
    );
    Some(
        Problem::warning(Code::NotChecked, message)
            .hint("make it a hook, or give it a new name; either works everywhere"),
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
            let message = format!(
                "{} is encrypted, and `applier.template` has no `decryption`",
                object.id
            );
            let hint =
                "add `decryption: {provider: sops, secretRef: {name: sops-age}}` to its `spec`";
            Some(Problem::new(Code::NoDecryption, message).hint(hint))
        }
        Kind::Flux => None,
        Kind::ArgoCd => {
            let message = format!(
                "{} is encrypted, and Argo CD does not decrypt SOPS files",
                object.id
            );
            let hint =
                "if a plugin of yours does, set `checks: {no-decryption: off}` in beget.yaml";
            Some(Problem::warning(Code::NoDecryption, message).hint(hint))
        }
    }
}

fn at_every_sync(
    platform: &Platform,
    object: &Object,
    Outcome { by, effect, reason }: &Outcome,
) -> Option<Problem> {
    let id = &object.id;
    let problem = match effect {
        Effect::Recreates => {
            let loss = risks::loses(platform, object)?;
            Problem::new(
                Code::Recreated,
                format!("because of {reason}, {by} deletes {id} at every sync, {loss}"),
            )
        }
        Effect::Replaces => {
            let field = outcomes::lost_by_replacing(object)?;
            let message = format!(
                "because of {reason}, {by} replaces {id} at every sync, and is refused for its `{field}`"
            );
            Problem::new(Code::Replaced, message)
        }
        _ => return None,
    };
    Some(problem.hint("take that away; a change to any other object starts a sync"))
}
