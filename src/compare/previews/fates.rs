//! Whether an object that leaves its family is deleted, through however many parents that go with it.

use std::collections::HashMap;

use super::held::Held;
use super::{Previewed, by_id};
use crate::applier::{Actor, Handler, Leaving};
use crate::compare::bindings::Bindings;
use crate::compare::pruning::Deletions;
use crate::compare::{Change, Comparison, OwnedManifest, ParentState};
use crate::object::{Id, Object};
use crate::stakes::Stake;
use crate::value::Str;

/// Only parents that give each other get this deep.
pub const MOST_LEVELS: usize = 64;

#[derive(Clone)]
pub enum Fate {
    Deleted(Deletion),
    /// Why it stays, as it follows "because".
    Kept(String),
}

#[derive(Clone)]
pub enum Deletion {
    /// `None` if the applier may be either.
    Pruned(Option<Actor>),
    /// The same change turns pruning off.
    PrunedFirst(Actor),
    WithParent {
        by: Actor,
        /// As an approval names it.
        parent: String,
    },
    Reinstall {
        field: &'static str,
    },
    WithNamespace,
    /// A volume whose reclaim policy is `Delete`.
    WithClaim,
}

/// For each removal, and each move from or to a previewed family.
pub struct Fates {
    by_id: HashMap<Id, Fate>,
    /// Among the removals.
    bindings: Bindings,
}

struct Tracer<'a> {
    comparison: &'a Comparison<'a>,
    changes: HashMap<&'a Id, &'a Change>,
    held: &'a Held,
    of_the_output: Deletions<'a>,
    deleted_namespaces: Vec<Str>,
}

impl Fates {
    pub fn among(comparison: &Comparison, changes: &[Change], held: &Held) -> Fates {
        let mut tracer = Tracer {
            comparison,
            changes: by_id(changes),
            held,
            of_the_output: Deletions::among(comparison, changes),
            deleted_namespaces: Vec::new(),
        };
        for change in changes {
            if change.is_removal()
                && change.id().of.is("Namespace")
                && let Fate::Deleted(_) = tracer.fate(&change.object, 0)
            {
                tracer.deleted_namespaces.push(change.id().name.clone());
            }
        }
        let removals = || changes.iter().filter(|change| change.is_removal());
        let mut fates = Fates {
            by_id: HashMap::new(),
            bindings: Bindings::among(removals().map(|change| &change.object)),
        };
        for change in changes {
            if (change.is_removal() || change.is_handover())
                && let Some(earlier) = change.earlier()
            {
                let fate = tracer.fate(earlier, 0);
                fates.by_id.insert(change.id().clone(), fate);
            }
        }
        for change in removals().filter(|change| change.is_previewed()) {
            if fates.is_kept(change.id()) && fates.is_reclaimed(&change.object.object()) {
                let fate = Fate::Deleted(Deletion::WithClaim);
                fates.by_id.insert(change.id().clone(), fate);
            }
        }
        fates
    }

    pub fn of(&self, id: &Id) -> Option<&Fate> {
        self.by_id.get(id)
    }

    pub fn beside_partner(&self, stake: Stake, id: &Id) -> Stake {
        let is_kept = |partner: &Id| self.is_kept(partner);
        self.bindings.beside_partner(stake, id, is_kept)
    }

    fn is_kept(&self, id: &Id) -> bool {
        matches!(self.of(id), Some(Fate::Kept(_)))
    }

    fn is_reclaimed(&self, volume: &Object) -> bool {
        let claim = self.bindings.reclaimed_after(volume);
        matches!(claim.and_then(|id| self.of(id)), Some(Fate::Deleted(_)))
    }
}

impl Deletion {
    /// As a clause.
    pub fn describe(&self) -> String {
        match self {
            Deletion::Pruned(None) => "Flux or Argo CD prunes it".into(),
            Deletion::Pruned(Some(Actor::Helm)) => "Helm deletes it in the upgrade".into(),
            Deletion::Pruned(Some(by)) if by.applier().is_some() => format!("{by} prunes it"),
            Deletion::Pruned(Some(by)) => format!("{by} deletes it"),
            Deletion::PrunedFirst(by) => {
                format!("{by} may prune it before it gets the new `prune: false`")
            }
            Deletion::WithParent { by, parent } => match by {
                Actor::Helm => format!("Helm deletes it when it uninstalls {parent}"),
                Actor::Flux | Actor::ArgoCd => format!("{by} deletes it with {parent}"),
                Actor::Metacontroller | Actor::OtherController => {
                    format!("the garbage collector deletes it with the owner, {parent}")
                }
            },
            Deletion::Reinstall { field } => {
                format!("Helm deletes it when it uninstalls the release for the new `{field}`")
            }
            Deletion::WithNamespace => "the cluster deletes it with the Namespace".into(),
            Deletion::WithClaim => {
                "the cluster deletes it with its claim, as its reclaim policy is `Delete`".into()
            }
        }
    }

    pub fn is_uninstall(&self) -> bool {
        match self {
            Deletion::WithParent { by, .. } => *by == Actor::Helm,
            Deletion::Reinstall { .. } => true,
            Deletion::Pruned(_)
            | Deletion::PrunedFirst(_)
            | Deletion::WithNamespace
            | Deletion::WithClaim => false,
        }
    }
}

impl Tracer<'_> {
    fn fate(&self, manifest: &OwnedManifest, level: usize) -> Fate {
        let object = manifest.object();
        let fate = match &manifest.owner.preview {
            Some(previewed) => self.of_previewed(manifest, previewed, &object, level),
            None => self.of_written(manifest, &object),
        };
        match fate {
            Fate::Kept(_) if self.deleted_namespaces.contains(&object.id.namespace) => {
                Fate::Deleted(Deletion::WithNamespace)
            }
            fate => fate,
        }
    }

    fn of_written(&self, manifest: &OwnedManifest, object: &Object) -> Fate {
        let handler = self.comparison.cluster.handler(None);
        let leaving = self.of_the_output.leaving(manifest);
        decide(handler, object, leaving, Deletion::Pruned(handler.actor()))
    }

    fn of_previewed(
        &self,
        manifest: &OwnedManifest,
        previewed: &Previewed,
        object: &Object,
        level: usize,
    ) -> Fate {
        let handler = previewed.handler(self.comparison.cluster);
        let parent = &previewed.latest.parent.object;
        let by = handler.actors()[0];
        if manifest.owner.state == ParentState::Gone {
            if let Some(cause) = self.why_it_stays(&parent.id, level) {
                return Fate::Kept(cause);
            }
            let deletion = Deletion::WithParent {
                by,
                parent: parent.id.as_parent(),
            };
            return decide(handler, object, Leaving::With(parent), deletion);
        }
        // A removal only waits, but what moves has its new owner by then.
        let change = self.changes.get(&object.id);
        if let Some(cause) = self.held.cause(&manifest.owner)
            && change.is_some_and(|change| change.is_handover())
        {
            return Fate::Kept(cause.to_string());
        }
        if let Some(field) = previewed.reinstalled_for {
            let deletion = Deletion::Reinstall { field };
            return decide(handler, object, Leaving::With(parent), deletion);
        }
        let earlier = previewed.earlier.as_ref().unwrap_or(&previewed.latest);
        let leaving = Leaving::PrunedPerhapsBy(&earlier.parent.object.value["spec"]);
        let deletion = match handler.keeps(by, object, Leaving::Pruned) {
            Some(_) => Deletion::PrunedFirst(by),
            None => Deletion::Pruned(Some(by)),
        };
        decide(handler, object, leaving, deletion)
    }

    /// For a parent whose previewed family is gone. `None` if it is deleted.
    fn why_it_stays(&self, parent: &Id, level: usize) -> Option<String> {
        let change = self.changes.get(parent);
        let Some(removal) = change.filter(|change| change.is_removal()) else {
            return Some(format!("{} stays", parent.as_parent()));
        };
        if level > MOST_LEVELS {
            return None;
        }
        match self.fate(&removal.object, level + 1) {
            Fate::Deleted(_) => None,
            Fate::Kept(_) => Some(format!("{} is not deleted", parent.as_parent())),
        }
    }
}

/// An object stays only if every actor keeps it.
fn decide(handler: Handler, object: &Object, leaving: Leaving, deletion: Deletion) -> Fate {
    let mut causes = Vec::new();
    for actor in handler.actors() {
        match handler.keeps(*actor, object, leaving) {
            Some(reason) => causes.push(format!("of {reason}")),
            None => return Fate::Deleted(deletion),
        }
    }
    Fate::Kept(causes.join(" and "))
}
