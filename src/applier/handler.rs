//! Whose rules hold for one family's objects: the applier's, or those of the controller of a previewed parent.

use std::fmt;
use std::sync::Arc;

use super::helm::Release;
use super::metacontroller::{ChildRules, Metacontroller};
use super::{Applier, Apply, Effect, Kind, Leaving, Outcome, PlainUpdate, Reason, flux};
use crate::object::Object;

/// Who creates, updates and deletes a previewed parent's children.
#[derive(Clone, Debug, PartialEq)]
pub enum Manager {
    KustomizeController,
    HelmController,
    Metacontroller(Arc<ChildRules>),
    /// Nothing says how it works. It is taken to update its children in place, and to own them.
    Other,
}

#[derive(Clone, Copy)]
pub enum Handler<'a> {
    Applier(&'a Applier),
    Kustomization(&'a Object),
    Helm(Release<'a>),
    Metacontroller(Metacontroller<'a>),
    OtherController,
}

/// Who does something to an object, as a sentence names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Actor {
    Flux,
    ArgoCd,
    Helm,
    Metacontroller,
    OtherController,
}

impl Manager {
    /// Whether it gives each child an owner reference to its parent.
    pub fn owns_children(&self) -> bool {
        matches!(self, Manager::Metacontroller(_) | Manager::Other)
    }
}

impl Handler<'_> {
    /// Each that it may be.
    pub fn actors(self) -> &'static [Actor] {
        match self {
            Handler::Applier(applier) => match applier.kind {
                Some(Kind::Flux) => &[Actor::Flux],
                Some(Kind::ArgoCd) => &[Actor::ArgoCd],
                None => &[Actor::Flux, Actor::ArgoCd],
            },
            Handler::Kustomization(_) => &[Actor::Flux],
            Handler::Helm(_) => &[Actor::Helm],
            Handler::Metacontroller(_) => &[Actor::Metacontroller],
            Handler::OtherController => &[Actor::OtherController],
        }
    }

    /// `None` for an applier that may be either.
    pub fn actor(self) -> Option<Actor> {
        match self.actors() {
            [only] => Some(*only),
            _ => None,
        }
    }

    pub fn may_be(self, actor: Actor) -> bool {
        self.actors().contains(&actor)
    }

    /// Whether it gives each child an owner reference to its parent.
    pub fn owns_children(self) -> bool {
        matches!(self, Handler::Metacontroller(_) | Handler::OtherController)
    }

    pub fn apply(self, object: &Object) -> Apply {
        match self {
            Handler::Applier(applier) => applier.apply(object),
            Handler::Helm(release) => release.apply(),
            Handler::Metacontroller(_) => Apply::ClientSide,
            Handler::Kustomization(_) | Handler::OtherController => Apply::ServerSide,
        }
    }

    /// What may become of `old` in the cluster: an outcome for each of the actors.
    pub fn update(self, old: &Object, new: &Object, plain: PlainUpdate) -> Vec<Outcome> {
        let outcome = match self {
            Handler::Applier(applier) => return applier.update(old, new, plain),
            Handler::Kustomization(parent) => {
                let mut outcome = flux::update(&parent.value["spec"], old, new, plain);
                outcome.reason = outcome.reason.of_parent(parent);
                outcome
            }
            Handler::Helm(release) => release.update(old, new),
            Handler::Metacontroller(controller) => controller.update(new),
            Handler::OtherController => {
                Actor::OtherController.outcome(Effect::Updates, Reason::Default)
            }
        };
        vec![outcome]
    }

    /// What happens to an object whichever of its siblings has changed.
    pub fn at_every_sync(self, object: &Object) -> Option<Outcome> {
        match self {
            Handler::Applier(applier) => applier.at_every_sync(object),
            Handler::Helm(release) => release.at_every_upgrade(object),
            _ => None,
        }
    }

    /// A previewed object is what has come out of any build.
    pub fn builds(self, object: &Object) -> bool {
        match self {
            Handler::Applier(applier) => applier.builds(object),
            _ => true,
        }
    }

    /// The actors that never create this object.
    pub fn ignoring(self, object: &Object) -> Vec<Outcome> {
        let outcome = match self {
            Handler::Applier(applier) => return applier.ignoring(object),
            Handler::Kustomization(_) => {
                flux::ignores(object).map(|reason| Actor::Flux.outcome(Effect::Skips, reason))
            }
            Handler::Helm(release) => release.ignoring(object),
            Handler::Metacontroller(_) | Handler::OtherController => None,
        };
        Vec::from_iter(outcome)
    }

    /// Whether any of the actors creates this object.
    pub fn creates(self, object: &Object) -> bool {
        self.ignoring(object).len() < self.actors().len()
    }

    /// Why one of the actors leaves an object in the cluster, if it does.
    pub fn keeps(self, actor: Actor, object: &Object, leaving: Leaving) -> Option<Reason> {
        match self {
            Handler::Applier(applier) => applier.keeps(actor.applier()?, object, leaving),
            Handler::Kustomization(parent) => {
                let reason = flux::spares(&parent.value["spec"], object, leaving)?;
                Some(reason.of_parent(parent))
            }
            Handler::Helm(release) => release.keeps(object, leaving),
            Handler::Metacontroller(controller) => controller.keeps(object, leaving),
            Handler::OtherController => None,
        }
    }
}

impl Actor {
    pub fn applier(self) -> Option<Kind> {
        match self {
            Actor::Flux => Some(Kind::Flux),
            Actor::ArgoCd => Some(Kind::ArgoCd),
            Actor::Helm | Actor::Metacontroller | Actor::OtherController => None,
        }
    }

    /// Its word for one round of its work.
    pub fn sync(self) -> &'static str {
        match self {
            Actor::Helm => "upgrade",
            _ => "sync",
        }
    }

    pub(super) fn outcome(self, effect: Effect, reason: Reason) -> Outcome {
        Outcome {
            by: self,
            effect,
            reason,
        }
    }
}

impl From<Kind> for Actor {
    fn from(kind: Kind) -> Actor {
        match kind {
            Kind::Flux => Actor::Flux,
            Kind::ArgoCd => Actor::ArgoCd,
        }
    }
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Actor::Flux => "Flux",
            Actor::ArgoCd => "Argo CD",
            Actor::Helm => "Helm",
            Actor::Metacontroller => "Metacontroller",
            Actor::OtherController => "the controller",
        })
    }
}
