//! The risks of what an applier does in place of a plain update.

use super::change::Consequence;
use super::risks::{Update, hazard, loses, rejected};
use crate::applier::ttl::{self, Loop};
use crate::applier::{Effect, Outcome, Reason};
use crate::expand::Platform;
use crate::object::Object;
use crate::problem::Problem;
use crate::risk::Risk;

/// What a new object does once it is in the cluster.
pub fn of_addition(platform: &Platform, object: &Object) -> Vec<Consequence> {
    let mut hazards = Vec::from_iter(endless_runs(platform, object));
    if let Some(outcome) = platform.applier.at_every_sync(object) {
        let Outcome { by, reason, .. } = &outcome;
        match outcome.effect {
            Effect::Recreates if !is_in_doubt(platform, &outcome) => {
                let effect = |loss| {
                    format!(
                        "is deleted and made anew by {by} at every sync, because of {reason}, {loss}."
                    )
                };
                hazards.extend(
                    loses(platform, object).map(|loss| hazard(Risk::DataLoss, effect(loss))),
                );
            }
            Effect::Replaces => hazards.extend(of_replacement(object, &outcome)),
            _ => {}
        }
    }
    hazards
}

pub fn of_update(platform: &Platform, update: &Update) -> Vec<Consequence> {
    let mut hazards = Vec::new();
    let is_refused = !update.refusals.is_empty();
    if update.is_sent() {
        hazards.extend(
            update
                .refusals
                .iter()
                .map(|refusal| refused_update(update, refusal)),
        );
    }
    for outcome in update
        .outcomes
        .iter()
        .filter(|_| update.differs || is_refused)
    {
        match outcome.effect {
            Effect::Recreates | Effect::Prunes if is_refused || !is_in_doubt(platform, outcome) => {
                hazards.extend(of_deletion(platform, update, outcome));
            }
            Effect::Replaces if !is_refused => hazards.extend(of_replacement(update.new, outcome)),
            _ => {}
        }
        if platform.applier.stops_before(outcome, update.new) == Some(true) {
            hazards.extend(
                update
                    .refusals
                    .iter()
                    .map(|refusal| refused_in_the_diff(refusal, outcome)),
            );
        }
    }
    if update.differs && !update.is_skipped() && Loop::of(&platform.applier, update.old).is_none() {
        hazards.extend(endless_runs(platform, update.new));
    }
    hazards
}

/// An immutable field that the cluster fills in, and that a replacement would take away.
pub fn lost_by_replacing(object: &Object) -> Option<&'static str> {
    let (of, spec) = (&object.id.of, &object.value["spec"]);
    if of.is("Job.batch") && !spec["manualSelector"].is_true() {
        Some("spec.selector")
    } else if of.is("PersistentVolumeClaim") && spec["volumeName"].is_null() {
        Some("spec.volumeName")
    } else if of.is("Pod") && spec["nodeName"].is_null() {
        Some("spec.nodeName")
    } else {
        None
    }
}

/// A chart has its hooks under Flux too, where they mean nothing.
fn is_in_doubt(platform: &Platform, outcome: &Outcome) -> bool {
    platform.applier.kind.is_none() && matches!(outcome.reason, Reason::ForHelm(_))
}

/// A refusal, and what the other applier would do instead.
fn refused_update(update: &Update, refusal: &Problem) -> Consequence {
    let mut hazard = rejected(refusal);
    if let Some(Outcome { by, reason, .. }) = update
        .outcomes
        .iter()
        .find(|outcome| !outcome.effect.sends_update())
    {
        let aside = format!(
            " That does not hold for {by}, because of {reason}: if you use {by}, set `applier.kind`."
        );
        hazard.effect.to_mut().push_str(&aside);
    }
    hazard
}

fn refused_in_the_diff(refusal: &Problem, Outcome { by, reason, .. }: &Outcome) -> Consequence {
    let mut hazard = rejected(refusal);
    let aside = format!(
        " Since version 3.6, {by} stops at that in its server-side diff, in spite of {reason}."
    );
    hazard.effect.to_mut().push_str(&aside);
    hazard
}

fn of_deletion(
    platform: &Platform,
    update: &Update,
    Outcome { by, effect, reason }: &Outcome,
) -> Option<Consequence> {
    let of = &update.new.id.of;
    let comes_back = *effect == Effect::Recreates;
    let (risk, consequence) = if let Some(loss) = loses(platform, update.old) {
        (Risk::DataLoss, loss)
    } else if ttl::is_run(update.new) && comes_back {
        (Risk::Rerun, "and so it runs again")
    } else if of.is("Pod") || (of.group == "apps" && update.new.value.at("spec.template").is_set())
    {
        (Risk::Restart, "and so its pods all stop at once")
    } else {
        return None;
    };
    let action = if comes_back {
        "deleted and made anew"
    } else {
        "pruned"
    };
    Some(hazard(
        risk,
        format!("is {action} by {by}, because of {reason}, {consequence}."),
    ))
}

fn of_replacement(object: &Object, Outcome { by, reason, .. }: &Outcome) -> Option<Consequence> {
    let field = lost_by_replacing(object)?;
    let effect = format!(
        "will be refused at every later sync: {by} replaces it, because of {reason}, and that would take away the \
         `{field}` that the cluster has set."
    );
    Some(hazard(Risk::Rejected, effect))
}

/// A TTL is a risk only if it is one under every applier that may be in use.
fn endless_runs(platform: &Platform, object: &Object) -> Option<Consequence> {
    let repeated =
        Loop::of(&platform.applier, object).filter(|found| found.by == platform.applier.kinds())?;
    let by = repeated.appliers();
    Some(hazard(
        Risk::Rerun,
        format!("has a TTL, so {by} makes it anew and it runs again each time it has ended."),
    ))
}
