//! The sentence for a removal that has data at stake: what the applier does, and what follows from that.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::bindings::{Bindings, core_id};
use super::pruning::Deletions;
use super::{Change, OwnedManifest};
use crate::applier::{Actor, Handler, Leaving, Reason};
use crate::object::{GroupKind, Id, Object};
use crate::rendered::Cluster;
use crate::stakes::Stake;

/// Owners may own each other.
const MOST_LEVELS: usize = 8;

/// What one actor does with an object that has left Git.
pub struct Fate {
    actor: Actor,
    outcome: Outcome,
}

enum Outcome {
    Deleted,
    Kept(Reason),
    /// The actor would spare it, but deletes another object, such as "its Namespace".
    DeletedWith(&'static str),
}

/// The removals from the output, for whether one takes a protected object with it.
pub struct Removals<'a> {
    cluster: &'a Cluster,
    deletions: &'a Deletions<'a>,
    changes: &'a [Change],
    by_id: OnceCell<HashMap<&'a Id, &'a OwnedManifest>>,
    bindings: OnceCell<Bindings>,
    /// The CRDs, by the kind that they define.
    by_kind: OnceCell<HashMap<GroupKind, Id>>,
}

/// For each actor that may be in use, going by the object alone.
pub fn fates(handler: Handler, object: &Object, leaving: Leaving) -> Vec<Fate> {
    let mut fates = Vec::new();
    for &actor in handler.actors() {
        let outcome = match handler.keeps(actor, object, leaving) {
            Some(reason) => Outcome::Kept(reason),
            None => Outcome::Deleted,
        };
        fates.push(Fate { actor, outcome });
    }
    fates
}

pub fn sentence(fates: &[Fate], stake: Stake) -> String {
    let loss = stake.loss();
    let kept = fates.iter().find_map(|fate| match &fate.outcome {
        Outcome::Kept(reason) => Some((fate.actor, reason)),
        _ => None,
    });
    let taken = fates.iter().find_map(|fate| match fate.outcome {
        Outcome::DeletedWith(other) => Some((fate.actor, other)),
        _ => None,
    });
    let deleting = fates.iter().find(|fate| !fate.is_kept());
    match (kept, deleting, taken) {
        (Some((actor, reason)), None, _) if fates.len() == 1 => {
            let stay = stay(stake);
            format!("is removed, but {actor} does not delete it, because of {reason}. {stay}")
        }
        (Some(_), None, _) => {
            let stay = stay(stake);
            format!(
                "is removed, but its annotations stop Flux and Argo CD from deleting it. {stay}"
            )
        }
        (Some((sparing, _)), Some(Fate { actor, .. }), _) => {
            let along = taken.map_or(String::new(), |(_, other)| format!(" with {other}"));
            format!(
                "is removed, and only {sparing} spares it. Under {actor} it is deleted{along}, {loss}. \
                 Set `applier.kind` to say which you use."
            )
        }
        (None, _, Some((actor, other))) => {
            let is_general = fates.len() > 1 && fates.iter().all(Fate::is_deleted_with_another);
            let by = if is_general {
                "Flux or Argo CD".into()
            } else {
                actor.to_string()
            };
            in_spite_of_annotations(&by, other, loss)
        }
        (None, _, None) => {
            let by = match fates {
                [only] => only.actor.to_string(),
                _ => "Flux or Argo CD".into(),
            };
            format!("is removed, {loss}. No annotation stops {by} from deleting it.")
        }
    }
}

pub fn in_spite_of_annotations(by: &str, other: &str, loss: &str) -> String {
    format!(
        "is removed, and no annotation saves it, as {by} deletes {other}. So it is deleted too, {loss}."
    )
}

/// It stands under the heading `data-loss`, so it says first that the loss is still to come.
pub fn stay(stake: Stake) -> String {
    format!(
        "Nothing goes yet: it stays until deleted by hand, {}.",
        stake.remainder()
    )
}

impl Fate {
    pub fn is_kept(&self) -> bool {
        matches!(self.outcome, Outcome::Kept(_))
    }

    fn is_deleted_with_another(&self) -> bool {
        matches!(self.outcome, Outcome::DeletedWith(_))
    }
}

impl<'a> Removals<'a> {
    pub fn new(
        cluster: &'a Cluster,
        deletions: &'a Deletions<'a>,
        changes: &'a [Change],
    ) -> Removals<'a> {
        Removals {
            cluster,
            deletions,
            changes,
            by_id: OnceCell::new(),
            bindings: OnceCell::new(),
            by_kind: OnceCell::new(),
        }
    }

    /// No annotation stops the cluster itself from deleting an object.
    pub fn fates(&self, manifest: &OwnedManifest, object: &Object) -> Vec<Fate> {
        let leaving = self.deletions.leaving(manifest);
        let mut fates = fates(self.cluster.handler(None), object, leaving);
        for fate in fates.iter_mut().filter(|fate| fate.is_kept()) {
            if let Some(other) = self.taken_with(fate.actor, object, 0) {
                fate.outcome = Outcome::DeletedWith(other);
            }
        }
        fates
    }

    pub fn beside_partner(&self, stake: Stake, object: &Object) -> Stake {
        let is_kept = |id: &Id| {
            let Some(partner) = self.get(id) else {
                return false;
            };
            let fates = self.fates(partner, &partner.object());
            fates.iter().all(Fate::is_kept)
        };
        self.bindings().beside_partner(stake, &object.id, is_kept)
    }

    fn bindings(&self) -> &Bindings {
        self.bindings.get_or_init(|| Bindings::among(self.all()))
    }

    fn taken_with(&self, actor: Actor, object: &Object, level: usize) -> Option<&'static str> {
        let is_deleted = |id: &Id| self.is_deleted(actor, id, level + 1);
        let owners = self.cluster.owners_of(object);
        if is_deleted(&core_id("Namespace", "", &object.id.namespace)) {
            Some("its Namespace")
        } else if self.crd_of(&object.id.of).is_some_and(is_deleted) {
            Some("the CRD of its kind")
        } else if !owners.is_empty() && owners.iter().all(is_deleted) {
            Some("its owner")
        } else if self
            .bindings()
            .reclaimed_after(object)
            .is_some_and(is_deleted)
        {
            Some("its claim while its reclaim policy is `Delete`")
        } else {
            None
        }
    }

    fn is_deleted(&self, actor: Actor, id: &Id, level: usize) -> bool {
        let Some(manifest) = self.get(id).filter(|_| level < MOST_LEVELS) else {
            return false;
        };
        let object = manifest.object();
        let handler = self.cluster.handler(None);
        let leaving = self.deletions.leaving(manifest);
        handler.builds(&object)
            && (handler.keeps(actor, &object, leaving).is_none()
                || self.taken_with(actor, &object, level).is_some())
    }

    fn get(&self, id: &Id) -> Option<&'a OwnedManifest> {
        let by_id = self.by_id.get_or_init(|| {
            let removed = self.all().map(|manifest| (&manifest.id, manifest));
            removed.collect()
        });
        by_id.get(id).copied()
    }

    fn all(&self) -> impl Iterator<Item = &'a OwnedManifest> {
        let is_of_output = |change: &&Change| change.is_removal() && !change.is_previewed();
        let removals = self.changes.iter().filter(is_of_output);
        removals.map(|change| &change.object)
    }

    /// If it is removed.
    fn crd_of(&self, of: &GroupKind) -> Option<&Id> {
        let by_kind = self.by_kind.get_or_init(|| {
            let mut by_kind = HashMap::new();
            for crd in self.all().filter(|manifest| manifest.id.of.is_crd()) {
                let spec = &crd.object().value["spec"];
                let kind = GroupKind::new(spec["group"].text(), spec["names"]["kind"].text());
                by_kind.insert(kind, crd.id.clone());
            }
            by_kind
        });
        by_kind.get(of)
    }
}
