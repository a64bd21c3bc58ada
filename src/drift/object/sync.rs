//! What the applier's next sync does with the cluster's object.

use super::managers::{self, Holding, Manager, Managers};
use crate::applier::{Actor, Effect, Handler, PlainUpdate, SSA, is_suspended};
use crate::diff::FieldChange;
use crate::drift::names::{ARGO_CD, FLUX, FORGOTTEN, METACONTROLLER};
use crate::object::Object;
use crate::value::{Step, Value};

pub struct NextSync {
    /// Who does it. Where beget.yaml leaves that open, the object's managers may tell.
    pub actors: Vec<Actor>,
    /// Why Git itself has the applier leave the object as it is.
    pub told_to_leave: Option<String>,
    /// Whether it changes nothing.
    is_idle: bool,
    /// Whether it applies only when Git has changed, and so does not undo an edit.
    waits_for_git: bool,
    /// Whether it makes the object anew.
    replaces: bool,
    /// Flux takes kubectl's fields for its own, and then drops those that Git lacks.
    clears_kubectl: bool,
}

impl NextSync {
    pub fn of(wanted: &Object, live: &Object, managers: &Managers, handler: Handler) -> NextSync {
        let actors = actors_of(managers, handler);
        let mut outcomes = handler.update(wanted, wanted, PlainUpdate::Accepted);
        outcomes.retain(|outcome| actors.contains(&outcome.by));
        let skipping = outcomes
            .iter()
            .find(|outcome| outcome.effect == Effect::Skips);
        // Metacontroller's `OnDelete` is a way to roll a change out, so the cluster is still behind.
        let told = skipping.filter(|outcome| outcome.by != Actor::Metacontroller);
        // Flux also obeys a mark that only the cluster's object has.
        let mut ignoring = handler.ignoring(live).into_iter();
        let is_opted_out =
            ignoring.any(|outcome| outcome.by == Actor::Flux) && actors == [Actor::Flux];
        let mut effects = outcomes.iter().map(|outcome| outcome.effect);
        NextSync {
            told_to_leave: told.map(|outcome| outcome.reason.to_string()),
            is_idle: skipping.is_some() || is_opted_out || is_halted(handler),
            waits_for_git: matches!(handler, Handler::Helm(release) if !release.corrects_drift(wanted)),
            replaces: effects.all(|effect| matches!(effect, Effect::Replaces | Effect::Recreates)),
            clears_kubectl: actors == [Actor::Flux]
                && !asks_to_merge(wanted)
                && !asks_to_merge(live),
            actors,
        }
    }

    /// Whether the cluster's side of a change is still there afterwards.
    pub fn leaves(&self, change: &FieldChange, holding: &Holding, written: &Value) -> bool {
        let holders = &holding.managers;
        let is_git_ahead = holders.iter().any(|holder| holder.is_applier());
        if self.is_idle || (self.waits_for_git && !is_git_ahead && !holders.is_empty()) {
            return true;
        }
        let is_in_git = change.after.is_some() && is_written(written, &change.path.0);
        if is_in_git || holding.is_inside_atomic || change.before.is_none() {
            return false;
        }
        if self.replaces && self.actors != [Actor::Metacontroller] {
            return false;
        }
        holders.is_empty() || holders.iter().any(|holder| !self.takes_from(holder))
    }

    /// Of the holders of one of Git's fields, those for whom it stays when the applier lets go of it.
    pub fn co_owners(&self, holders: &[&Manager]) -> Vec<String> {
        // A client-side apply removes what it last sent, whoever else holds it.
        let is_applied = holders
            .iter()
            .any(|holder| holder.is_applier() && holder.is_apply);
        if holders.len() < 2 || !is_applied {
            return Vec::new();
        }
        let mut others = holders.to_vec();
        others.retain(|holder| !holder.is_controller() && !self.takes_from(holder));
        managers::names(&others)
    }

    fn takes_from(&self, holder: &Manager) -> bool {
        // Until the applier first applies an old child, Metacontroller holds the most, and so passes for it.
        if holder.is_guessed && holder.name == METACONTROLLER {
            return self.actors.contains(&Actor::OtherController);
        }
        let is_kubectl = holder.name.starts_with("kubectl") || holder.name == FORGOTTEN;
        holder.is_applier() || (self.clears_kubectl && is_kubectl && !holder.is_of_subresource)
    }
}

fn actors_of(managers: &Managers, handler: Handler) -> Vec<Actor> {
    if handler.actor().is_none() {
        for (name, actor) in [(FLUX, Actor::Flux), (ARGO_CD, Actor::ArgoCd)] {
            let mut all = managers.iter();
            if all.any(|manager| manager.is_applier() && manager.name == name) {
                return vec![actor];
            }
        }
    }
    handler.actors().to_vec()
}

fn is_halted(handler: Handler) -> bool {
    match handler {
        Handler::Applier(applier) => {
            let template = applier.template.as_ref();
            template.is_some_and(|template| is_suspended(template.object()))
        }
        Handler::Kustomization(parent) => is_suspended(parent),
        Handler::Helm(release) => is_suspended(release.parent),
        Handler::Metacontroller(_) | Handler::OtherController => false,
    }
}

fn asks_to_merge(object: &Object) -> bool {
    let label = object.label(SSA);
    label.eq_ignore_ascii_case("merge") || object.annotation(SSA).eq_ignore_ascii_case("merge")
}

/// Whether Git spells a field out, and does not have it only as a default.
fn is_written(written: &Value, steps: &[Step]) -> bool {
    match steps {
        [] => written.is_set(),
        // The path goes on inside a string that holds JSON.
        _ if written.is_scalar() => written.is_set(),
        [Step::Key(key), rest @ ..] => is_written(&written[key.as_str()], rest),
        [Step::Item(keys), rest @ ..] => {
            // Git may lack a later key, such as a port's protocol.
            let first_key = keys.split(',').next().unwrap_or_default();
            let mut items = written.items().iter();
            items.any(|item| managers::has_keys(item, first_key) && is_written(item, rest))
        }
        [Step::Index(index), rest @ ..] => {
            let item = written.items().get(*index);
            item.is_some_and(|item| is_written(item, rest))
        }
    }
}
