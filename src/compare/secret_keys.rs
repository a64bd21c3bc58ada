//! The keys that stay in a Secret when they leave its `stringData`.
//!
//! The server copies `stringData` into `data` and never stores it, so an apply that leaves a key out finds nothing to
//! remove. Flux writes `data` itself, and Argo CD does so only to compare.

use super::risks::ManifestUpdate;
use crate::applier::{Actor, Effect};
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::text::listing;

const MOST_NAMED: usize = 5;

pub fn left_behind(update: &ManifestUpdate) -> Option<Problem> {
    let old = &update.old.object;
    let new = &update.new.object;
    if !new.id.of.is_secret() || !update.refusals.is_empty() {
        return None;
    }
    // Of the appliers, only Flux decrypts.
    if new.is_encrypted() && update.handler.may_be(Actor::Flux) {
        return None;
    }
    let mut outcomes = update.outcomes.iter();
    let outcome = outcomes.find(|one| one.effect == Effect::Updates && one.by != Actor::Flux)?;
    // Even a key may have to be hidden.
    let masked = secrets::mask_both(&old.value, &new.value);
    let is_written = |key: &str| {
        let after = &masked.after;
        after["data"].get(key).is_some() || after["stringData"].get(key).is_some()
    };
    let mut keys = Vec::new();
    for (key, _) in masked.before["stringData"].entries() {
        if !is_written(key) && masked.before["data"].get(key).is_none() {
            keys.push(format!("`{key}`"));
        }
    }
    if keys.is_empty() {
        return None;
    }
    let message = format!(
        "what leaves `stringData` stays in {} when {} applies it: {}",
        new.id,
        outcome.by,
        listing(keys.into_iter(), MOST_NAMED)
    );
    let mut hint =
        "remove it from the Secret's `data` in the cluster, or rename the Secret".to_owned();
    if update.handler.may_be(Actor::Flux) {
        hint += "; Flux does remove it, so with Flux set `applier: {kind: flux}`";
    }
    Some(Problem::new(Code::NotApplied, message).hint(hint))
}
