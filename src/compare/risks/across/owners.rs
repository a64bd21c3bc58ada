//! Data that the garbage collector deletes, as none of its `ownerReferences` leads anywhere. No annotation stops that.

use std::collections::{HashMap, HashSet};

use super::lookup::{self, Search};
use crate::compare::pruning::is_kept;
use crate::compare::{Action, Change, Comparison, Consequence};
use crate::object::{Id, Object};
use crate::rendered::{Cluster, File, identity_hash};
use crate::risk::Risk;
use crate::stakes;
use crate::value::FieldPath;

/// An object that holds data and has owners.
struct Dependent {
    id: Id,
    owners: Vec<Id>,
    loss: &'static str,
}

struct Dependents<'a>(&'a Cluster);

pub fn mark(comparison: &Comparison, changes: &mut [Change]) {
    let field = FieldPath::from("metadata.ownerReferences");
    let may_orphan = |change: &Change| {
        change.is_removal() || (change.action == Action::Changed && change.touches(&field))
    };
    if !changes.iter().any(may_orphan) {
        return;
    }
    let orphans = orphans(comparison);
    let mut by_id = HashMap::new();
    let mut by_owner = HashMap::new();
    for orphan in &orphans {
        by_id.insert(&orphan.id, orphan);
        for owner in &orphan.owners {
            by_owner.entry(owner).or_insert(orphan);
        }
    }
    for change in changes.iter_mut().filter(|change| may_orphan(change)) {
        let effect = if change.is_removal() {
            let Some(Dependent { id, loss, .. }) = by_owner.get(change.id()) else {
                continue;
            };
            let handler = change.owner().handler(comparison.cluster);
            if is_kept(handler, &change.object.object()) {
                format!(
                    "is the owner of {id}. It is protected from pruning, so both stay until it is deleted by hand."
                )
            } else {
                format!("is the owner of {id}. The cluster deletes that too, {loss}.")
            }
        } else {
            let Some(Dependent { loss, .. }) = by_id.get(change.id()) else {
                continue;
            };
            format!(
                "gets `ownerReferences` to what is not in the output. Unless the cluster has that, it is deleted, {loss}."
            )
        };
        if !change.has_risk(Risk::DataLoss) {
            change.add_risk(Consequence::new(Risk::DataLoss, effect));
        }
    }
}

/// The wanted objects that hold data, and none of whose owners is wanted.
fn orphans(comparison: &Comparison) -> Vec<Dependent> {
    let cluster = comparison.cluster;
    let mut dependents = lookup::in_families(cluster, comparison.wanted, &Dependents(cluster));
    let owners = dependents.iter().flat_map(|dependent| &dependent.owners);
    let mut absent: HashSet<u64> = owners.map(identity_hash).collect();
    if absent.is_empty() {
        return Vec::new();
    }
    for family in &comparison.wanted.families {
        for identity in &family.summary.identities {
            absent.remove(identity);
        }
    }
    dependents.retain(|dependent| {
        let mut owners = dependent.owners.iter();
        owners.all(|owner| absent.contains(&identity_hash(owner)))
    });
    dependents
}

impl Search for Dependents<'_> {
    type Found = Dependent;

    fn may_be_in(&self, file: &File) -> bool {
        file.text.contains("ownerReferences")
    }

    fn read(&self, object: &Object) -> Vec<Dependent> {
        let cluster = self.0;
        let owners = cluster.owners_of(object);
        match stakes::lost_by_deleting(cluster, object) {
            Some(loss) if !owners.is_empty() => vec![Dependent {
                id: object.id.clone(),
                owners,
                loss,
            }],
            _ => Vec::new(),
        }
    }
}
