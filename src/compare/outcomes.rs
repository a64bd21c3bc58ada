//! The risks of what an applier does in place of a plain update.

use super::Consequence;
use super::risks::{ManifestUpdate, access_lost_with, lost_with, rejected};
use crate::applier::ttl::{self, EndlessRun};
use crate::applier::{Effect, Handler, Outcome, Reason};
use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::stakes;

/// What a new object does once it is in the cluster.
pub fn of_addition(cluster: &Cluster, handler: Handler, object: &Object) -> Vec<Consequence> {
    let mut risks = Vec::from_iter(endless_runs(handler, object));
    let Some(outcome) = handler.at_every_sync(object) else {
        return risks;
    };
    if outcome.effect == Effect::Replaces {
        risks.extend(of_replacement(object, &outcome));
    } else if outcome.effect == Effect::Recreates
        && !is_in_doubt(cluster, &outcome)
        && let Some(loss) = stakes::lost_by_deleting(cluster, object)
    {
        let Outcome { by, reason, .. } = &outcome;
        let sync = by.sync();
        let effect = format!(
            "is deleted and made anew by {by} at every {sync}, because of {reason}, {loss}."
        );
        risks.push(Consequence::new(Risk::DataLoss, effect));
    }
    risks
}

pub fn of_update(cluster: &Cluster, update: &ManifestUpdate) -> Vec<Consequence> {
    let mut risks = Vec::new();
    if update.is_sent() {
        risks.extend(
            update
                .refusals
                .iter()
                .map(|refusal| refused_update(update, refusal)),
        );
    }
    if update.differs || update.is_swept_along() || !update.refusals.is_empty() {
        for outcome in &update.outcomes {
            risks.extend(of_outcome(cluster, update, outcome));
        }
    }
    if update.differs
        && !update.is_skipped()
        && EndlessRun::of(update.handler, &update.old.object).is_none()
    {
        risks.extend(endless_runs(update.handler, &update.new.object));
    }
    risks
}

pub fn has_pods(object: &Object) -> bool {
    let of = &object.id.of;
    of.is("Pod") || (of.group == "apps" && object.value.at("spec.template").is_set())
}

fn of_outcome(cluster: &Cluster, update: &ManifestUpdate, outcome: &Outcome) -> Vec<Consequence> {
    let is_refused = !update.refusals.is_empty();
    let mut risks = Vec::new();
    match outcome.effect {
        Effect::Recreates | Effect::Prunes if is_refused || !is_in_doubt(cluster, outcome) => {
            risks.extend(of_deletion(cluster, update, outcome));
            if outcome.effect == Effect::Prunes
                && let Some(effect) = access_lost_with(&update.old.object)
            {
                risks.push(Consequence::new(Risk::Access, effect));
            }
        }
        Effect::Replaces if !is_refused => {
            risks.extend(of_replacement(&update.new.object, outcome))
        }
        _ => {}
    }
    if cluster.applier.stops_before(outcome, &update.new.object) == Some(true) {
        risks.extend(
            update
                .refusals
                .iter()
                .map(|refusal| refused_in_the_diff(refusal, outcome)),
        );
    }
    risks
}

/// A chart has its hooks under Flux too, where they mean nothing.
fn is_in_doubt(cluster: &Cluster, outcome: &Outcome) -> bool {
    cluster.applier.kind.is_none() && matches!(outcome.reason, Reason::ForHelm(_))
}

/// A refusal, and what the other applier would do instead.
fn refused_update(update: &ManifestUpdate, refusal: &Problem) -> Consequence {
    let mut consequence = rejected(refusal);
    if let Handler::Helm(release) = update.handler
        && release.is_forced()
    {
        let aside = " `upgrade.force` does not help, as Helm deletes no object for it.";
        consequence.effect.to_mut().push_str(aside);
    }
    let other = update
        .outcomes
        .iter()
        .find(|outcome| !outcome.effect.sends_update());
    if let Some(Outcome { by, reason, .. }) = other {
        let aside = format!(
            " That does not hold for {by}, because of {reason}: if you use {by}, set `applier.kind`."
        );
        consequence.effect.to_mut().push_str(&aside);
    }
    consequence
}

fn refused_in_the_diff(refusal: &Problem, outcome: &Outcome) -> Consequence {
    let Outcome { by, reason, .. } = outcome;
    let mut consequence = rejected(refusal);
    let aside = format!(
        " Since version 3.6, {by} stops at that in its server-side diff, in spite of {reason}."
    );
    consequence.effect.to_mut().push_str(&aside);
    consequence
}

fn of_deletion(
    cluster: &Cluster,
    update: &ManifestUpdate,
    outcome: &Outcome,
) -> Option<Consequence> {
    let Outcome { by, effect, reason } = outcome;
    let new = &update.new.object;
    let comes_back = *effect == Effect::Recreates;
    let action = if comes_back {
        "deleted and made anew"
    } else {
        "pruned"
    };
    let ending_in = |risk, ending: &str| {
        Consequence::new(
            risk,
            format!("is {action} by {by}, because of {reason}, {ending}."),
        )
    };
    if let Some(loss) = lost_with(cluster, &update.old.manifest, &update.old.object) {
        Some(ending_in(Risk::DataLoss, loss))
    } else if ttl::is_run(&new.id.of) && comes_back {
        Some(ending_in(Risk::Rerun, "and so it runs again"))
    } else if super::risks::is_schedule(&new.id.of) {
        Some(ending_in(Risk::Rerun, "and its Workflows go with it"))
    } else if has_pods(new) {
        Some(ending_in(Risk::Restart, "and so its pods all stop at once"))
    } else {
        None
    }
}

fn of_replacement(object: &Object, outcome: &Outcome) -> Option<Consequence> {
    let Outcome { by, reason, .. } = outcome;
    let field = stakes::lost_by_replacing(object)?;
    let sync = by.sync();
    let effect = format!(
        "will be refused at every later {sync}: {by} replaces it, because of {reason}, and that would take away the \
         `{field}` that the cluster has set."
    );
    Some(Consequence::new(Risk::Rejected, effect))
}

fn endless_runs(handler: Handler, object: &Object) -> Option<Consequence> {
    let repeated = EndlessRun::of(handler, object)?;
    // A TTL is a risk only if it is one under every applier that may be in use.
    if repeated.by != handler.actors() {
        return None;
    }
    let by = repeated.appliers();
    let effect =
        format!("has a TTL, so {by} makes it anew and it runs again each time it has ended.");
    Some(Consequence::new(Risk::Rerun, effect))
}
