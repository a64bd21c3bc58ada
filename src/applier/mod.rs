//! What Flux, Argo CD, Helm and Metacontroller do with an object, where that is more than to apply it. `tests/appliers`
//! holds the rules of the first three against the real controllers.

mod argo_cd;
mod flux;
mod handler;
pub mod helm;
pub mod metacontroller;
pub mod nested;
pub mod order;
pub mod room;
mod template;
pub mod ttl;

use std::fmt;

pub use flux::{SSA, is_suspended};
pub use handler::{Actor, Handler, Manager};
pub use template::Template;

pub use crate::config::file::ApplierKind as Kind;
use crate::object::{APPLICATION, FLUX_KUSTOMIZATION, LOCAL_CONFIG, Object};
use crate::value::Value;

/// Whether an object is marked so that Flux, Argo CD or Helm does not delete it.
pub fn is_protected(object: &Object) -> bool {
    flux::spares(&Value::Null, object, Leaving::Pruned).is_some() || argo_cd::asks_to_stay(object)
}

/// Whether a Kustomization or an Application leaves an object in the cluster after it has left Git.
pub fn spares(applier: &Object, object: &Object) -> bool {
    let settings = &applier.value["spec"];
    match Kind::of(applier) {
        Some(Kind::ArgoCd) => argo_cd::spares_from_pruning(settings, object).is_some(),
        _ => flux::spares(settings, object, Leaving::Pruned).is_some(),
    }
}

/// What applies an environment.
#[derive(Default)]
pub struct Applier {
    /// Unless it is known, it may be either.
    pub kind: Option<Kind>,
    pub template: Option<Template>,
}

/// What one applier does with an object, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub by: Actor,
    pub effect: Effect,
    pub reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Sends the server an update, which it may refuse.
    Updates,
    /// Sends the whole object in place of the stored one, without the fields that the cluster has filled in.
    Replaces,
    /// Deletes the object, and creates it again.
    Recreates,
    /// Deletes the object, as if it had left Git.
    Prunes,
    /// Leaves the cluster as it is.
    Skips,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reason {
    Default,
    /// One of the applier's own annotations or labels, as `key: value`.
    Marked(String),
    /// An annotation for Helm. Charts have them whichever applier is in use.
    ForHelm(String),
    /// A field of the Kustomization or the Application.
    Setting(&'static str),
    /// Kustomize drops the object.
    NotBuilt,
    /// It is one of Helm's hooks, for another event.
    NotItsTurn,
    /// Anything else, in words.
    Stated(String),
}

/// What the server would say to a plain update.
#[derive(Clone, Copy, PartialEq)]
pub enum PlainUpdate {
    Accepted,
    Refused,
}

/// Who merges a manifest with the stored object.
#[derive(Clone, Copy, PartialEq)]
pub enum Apply {
    ServerSide,
    ClientSide,
}

/// How an object comes to be deleted.
#[derive(Clone, Copy)]
pub enum Leaving<'a> {
    /// It has left the folder.
    Pruned,
    /// It has left the folder, and the same change gives this `spec` up for the template's. Either may come first.
    PrunedPerhapsBy(&'a Value),
    /// This parent, such as the Kustomization or Application that applied it, is deleted.
    With(&'a Object),
}

impl Applier {
    /// Each applier that it may be.
    pub fn kinds(&self) -> &'static [Kind] {
        match self.kind {
            Some(Kind::Flux) => &[Kind::Flux],
            Some(Kind::ArgoCd) => &[Kind::ArgoCd],
            None => &[Kind::Flux, Kind::ArgoCd],
        }
    }

    pub fn may_be(&self, kind: Kind) -> bool {
        self.kinds().contains(&kind)
    }

    /// Server-side, unless Argo CD is known to do otherwise.
    pub fn apply(&self, object: &Object) -> Apply {
        let is_known = self.kind == Some(Kind::ArgoCd) && self.template.is_some();
        if is_known && !argo_cd::applies_server_side(self.settings(), object) {
            Apply::ClientSide
        } else {
            Apply::ServerSide
        }
    }

    /// What may become of `old` in the cluster.
    pub fn update(&self, old: &Object, new: &Object, plain: PlainUpdate) -> Vec<Outcome> {
        self.kinds()
            .iter()
            .map(|kind| match kind {
                Kind::Flux => flux::update(self.settings(), old, new, plain),
                Kind::ArgoCd => argo_cd::update(self.settings(), old, new, plain),
            })
            .collect()
    }

    /// Argo CD syncs all of an Application's objects, whichever one has changed. Flux leaves the others alone.
    pub fn at_every_sync(&self, object: &Object) -> Option<Outcome> {
        if self.may_be(Kind::ArgoCd) {
            argo_cd::at_every_sync(self.settings(), object)
        } else {
            None
        }
    }

    /// Whether Argo CD meets the server's refusal before it gets to recreate the object. `None` if that is not known.
    pub fn stops_before(&self, outcome: &Outcome, object: &Object) -> Option<bool> {
        let argo_cd_recreates = outcome.by == Actor::ArgoCd && outcome.effect == Effect::Recreates;
        // A hook is never compared.
        if !argo_cd_recreates || argo_cd::hook(object).is_some() {
            return Some(false);
        }
        let template = self.template.as_ref()?;
        Some(argo_cd::diffs_server_side(template.object()))
    }

    /// Whether an object in the output reaches the applier at all.
    pub fn builds(&self, object: &Object) -> bool {
        // With `directory`, Argo CD reads the files without Kustomize.
        !object.is_local_config() || self.settings().at("source.directory").is_set()
    }

    /// The appliers that never create this object.
    pub fn ignoring(&self, object: &Object) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        let is_built = self.builds(object);
        for kind in self.kinds() {
            if !is_built {
                outcomes.push(kind.outcome(Effect::Skips, Reason::NotBuilt));
            } else if let Some(reason) = kind.ignores(object) {
                outcomes.push(kind.outcome(Effect::Skips, reason));
            }
        }
        outcomes
    }

    /// Why an applier leaves an object in the cluster after it has left Git, if it does.
    pub fn keeps(&self, kind: Kind, object: &Object, leaving: Leaving) -> Option<Reason> {
        match (kind, leaving) {
            (Kind::Flux, _) => flux::spares(self.settings(), object, leaving),
            (Kind::ArgoCd, Leaving::PrunedPerhapsBy(earlier)) => {
                argo_cd::spares_from_pruning(earlier, object)?;
                argo_cd::spares_from_pruning(self.settings(), object)
            }
            (Kind::ArgoCd, Leaving::Pruned) => {
                argo_cd::spares_from_pruning(self.settings(), object)
            }
            (Kind::ArgoCd, Leaving::With(application)) => {
                argo_cd::spares_from_deletion(application, object)
            }
        }
    }

    /// Whether Argo CD may be in use, and would leave an object when it deletes all else that its Application had.
    pub fn outlives_its_application(&self, object: &Object) -> bool {
        self.may_be(Kind::ArgoCd) && argo_cd::spares_from_cascade(self.settings(), object).is_some()
    }

    /// The `spec` of the template. Without one it is null, and the applier is taken to prune and not to force.
    fn settings(&self) -> &Value {
        self.template.as_ref().map_or(&Value::Null, Template::spec)
    }
}

impl Effect {
    pub fn sends_update(self) -> bool {
        matches!(self, Effect::Updates | Effect::Replaces)
    }
}

impl Kind {
    /// Whose object this is, if it is a Kustomization or an Application.
    pub fn of(object: &Object) -> Option<Kind> {
        if object.id.of.is(FLUX_KUSTOMIZATION) {
            Some(Kind::Flux)
        } else if object.id.of.is(APPLICATION) {
            Some(Kind::ArgoCd)
        } else {
            None
        }
    }

    fn outcome(self, effect: Effect, reason: Reason) -> Outcome {
        Actor::from(self).outcome(effect, reason)
    }

    fn ignores(self, object: &Object) -> Option<Reason> {
        match self {
            Kind::Flux => flux::ignores(object),
            Kind::ArgoCd => argo_cd::ignores(object),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Actor::from(*self).fmt(f)
    }
}

impl Reason {
    /// The same, where the settings are a previewed parent's and not the template's.
    fn of_parent(self, parent: &Object) -> Reason {
        match self {
            Reason::Setting(setting) => {
                Reason::Stated(format!("{setting} in {}", parent.id.as_parent()))
            }
            other => other,
        }
    }
}

/// As it follows "because of".
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Reason::Default => f.write_str("its own rules"),
            Reason::Marked(mark) | Reason::ForHelm(mark) => write!(f, "`{mark}`"),
            Reason::NotBuilt => write!(f, "`{LOCAL_CONFIG}`"),
            Reason::Setting(setting) => write!(f, "{setting} in `applier.template`"),
            Reason::NotItsTurn => f.write_str("its `helm.sh/hook`"),
            Reason::Stated(words) => f.write_str(words),
        }
    }
}

#[cfg(test)]
mod tests;
