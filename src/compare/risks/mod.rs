//! Which risks a change carries, each with a sentence that says what will happen.

mod access;
pub mod across;
mod data_loss;
mod defaults;
mod flux_operator;
mod permissions;
mod pod_security;
mod restart;
#[cfg(test)]
mod tests;

pub use access::of_removal as access_lost_with;
pub use data_loss::{at_stake, lost_with};

use super::judge::ParsedManifest;
use super::pruning::is_kept;
use super::{Comparison, Consequence, OwnedManifest, Owner, ParentState, losses, outcomes};
use crate::applier::{Effect, Handler, Leaving, Outcome};
use crate::object::{GroupKind, Object};
use crate::problem::Problem;
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::schema::Shape;
use crate::text::capitalized;

/// One object before and after a change.
pub struct ManifestUpdate<'a> {
    pub old: &'a ParsedManifest,
    pub new: &'a ParsedManifest,
    /// That of the new one.
    pub handler: Handler<'a>,
    pub shape: Option<Shape<'a>>,
    /// Whether they differ in meaning.
    pub differs: bool,
    /// Why the server refuses the plain update.
    pub refusals: Vec<Problem>,
    /// One for each applier that may be in use.
    pub outcomes: Vec<Outcome>,
}

impl ManifestUpdate<'_> {
    /// Whether an applier that may be in use asks the server to update the object.
    pub fn is_sent(&self) -> bool {
        self.outcomes
            .iter()
            .any(|outcome| outcome.effect.sends_update())
    }

    /// Whether Kustomize passes on both versions. If it drops only one, the cluster sees a removal or an addition.
    pub fn is_built(&self, cluster: &Cluster) -> bool {
        let earlier = self.old.manifest.owner.handler(cluster);
        earlier.builds(&self.old.object) && self.handler.builds(&self.new.object)
    }

    /// Whether it is handled though it has not changed, as Helm does in an upgrade that its siblings cause.
    pub fn is_swept_along(&self) -> bool {
        matches!(self.handler, Handler::Helm(_))
    }

    pub fn is_skipped(&self) -> bool {
        self.outcomes
            .iter()
            .all(|outcome| outcome.effect == Effect::Skips)
    }
}

/// What follows from an added object's kind and its owner. A risk that needs its fields can read `manifest.object()`.
pub fn of_addition(comparison: &Comparison, manifest: &OwnedManifest) -> Vec<Consequence> {
    let mut risks = Vec::new();
    if is_running_frozen(&manifest.owner) && !is_schedule(&manifest.id.of) {
        risks.push(Consequence::new(
            Risk::Rerun,
            "is added under a frozen parent, and so runs anew.",
        ));
    }
    if let Some(effect) = access::of_addition(manifest) {
        risks.push(Consequence::new(Risk::Access, effect));
    }
    let handler = manifest.owner.handler(comparison.cluster);
    if !risks.is_empty() && !manifest.is_ordinary && !handler.builds(&manifest.object()) {
        return Vec::new();
    }
    risks
}

/// What the server and the applier make of a new object that is not an ordinary one.
pub fn of_creating(
    cluster: &Cluster,
    handler: Handler,
    object: &Object,
    refusals: &[Problem],
) -> Vec<Consequence> {
    if !handler.builds(object) {
        return Vec::new();
    }
    let mut risks: Vec<Consequence> = refusals.iter().map(rejected).collect();
    risks.extend(outcomes::of_addition(cluster, handler, object));
    risks
}

pub fn of_removal(comparison: &Comparison, old: &ParsedManifest) -> Vec<Consequence> {
    let cluster = comparison.cluster;
    let of = &old.object.id.of;
    let owner = &old.manifest.owner;
    let mut risks = Vec::new();
    let handler = owner.handler(cluster);
    if !handler.builds(&old.object) {
        return risks;
    }
    if let Some(stake) = at_stake(cluster, &old.manifest, &old.object) {
        let fates = losses::fates(handler, &old.object, Leaving::Pruned);
        let effect = losses::sentence(&fates, stake);
        risks.push(Consequence::new(Risk::DataLoss, effect));
    }
    if is_schedule(of) {
        if !is_kept(handler, &old.object) {
            risks.push(Consequence::new(
                Risk::Rerun,
                "is removed, and the cluster deletes its Workflows with it, even one that is still running.",
            ));
        }
    } else if is_running_frozen(owner) {
        risks.push(Consequence::new(
            Risk::Rerun,
            "is removed from a frozen parent, even if it is still running.",
        ));
    }
    if of.is("Pod") && owner.state != ParentState::Gone {
        risks.push(Consequence::new(
            Risk::Restart,
            "is deleted, and what runs in it stops.",
        ));
    }
    if let Some(effect) = flux_operator::of_removal(&old.object) {
        risks.push(Consequence::new(Risk::Stalled, effect));
    }
    if let Some(effect) = access::of_pruning(handler, &old.object) {
        risks.push(Consequence::new(Risk::Access, effect));
    }
    risks.sort_by_key(|consequence| consequence.risk);
    risks
}

pub fn of_update(comparison: &Comparison, update: &ManifestUpdate) -> Vec<Consequence> {
    let cluster = comparison.cluster;
    if !update.is_built(cluster) {
        return Vec::new();
    }
    let mut risks = outcomes::of_update(cluster, update);
    if update.is_sent() {
        if let Some(effect) = data_loss::of_update(comparison, update) {
            risks.push(Consequence::new(Risk::DataLoss, effect));
        }
        let is_refused_in_preview =
            !update.refusals.is_empty() && update.new.manifest.owner.preview.is_some();
        if !is_refused_in_preview && let Some(effect) = restart::of_update(update) {
            risks.push(Consequence::new(Risk::Restart, effect));
        }
    }
    let is_frozen = is_running_frozen(&update.new.manifest.owner)
        || is_running_frozen(&update.old.manifest.owner);
    if update.differs && !update.is_skipped() && is_frozen && !is_schedule(&update.new.object.id.of)
    {
        risks.push(Consequence::new(
            Risk::Rerun,
            "changes under a frozen parent, even if it is still running.",
        ));
    }
    if let Some(effect) = flux_operator::of_update(&update.old.object, &update.new.object) {
        risks.push(Consequence::new(Risk::Stalled, effect));
    }
    if let Some(effect) = access::of_update(cluster, update) {
        risks.push(Consequence::new(Risk::Access, effect));
    }
    risks.sort_by_key(|consequence| consequence.risk);
    risks
}

pub fn rejected(refusal: &Problem) -> Consequence {
    let mut effect = String::from("will be refused");
    if !refusal.path.is_empty() {
        effect += &format!(" at `{}`", refusal.path);
    }
    effect += &format!(": {}.", refusal.message.trim_end_matches('.'));
    if let Some(hint) = &refusal.hint {
        effect += &format!(" {}.", capitalized(hint));
    }
    Consequence::new(Risk::Rejected, effect)
}

/// A CronWorkflow owns the Workflows that it starts. Each has its own copy of the `spec`, so only a deletion reaches them.
pub fn is_schedule(of: &GroupKind) -> bool {
    of.is("CronWorkflow.argoproj.io")
}

/// Whether it is a frozen parent that was there before, and still is.
fn is_running_frozen(owner: &Owner) -> bool {
    owner.is_frozen && matches!(owner.state, ParentState::Edited | ParentState::Untouched)
}
