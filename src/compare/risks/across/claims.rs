//! Claims that are deleted while a workload still mounts them. The scheduler then places none of its new pods.

use std::collections::{BTreeSet, HashMap};

use super::lookup::{self, Search};
use crate::applier::ttl;
use crate::compare::pruning::is_kept;
use crate::compare::{Change, Comparison, Consequence};
use crate::object::{GroupKind, Id, Object};
use crate::problem::Problem;
use crate::rendered::{Fact, File, Referent, facts};
use crate::risk::Risk;
use crate::text::{count, listing};

const MOST_NAMED: usize = 10;

struct Mount {
    claim: Id,
    workload: Id,
}

struct Mounts;

pub fn mark(comparison: &Comparison, changes: &mut [Change]) -> Result<(), Problem> {
    let deletes_a_claim = |change: &Change| {
        change.is_removal()
            && change.id().of.is("PersistentVolumeClaim")
            && !is_kept(
                change.owner().handler(comparison.cluster),
                &change.object.object(),
            )
    };
    if !changes.iter().any(deletes_a_claim) {
        return Ok(());
    }
    let mut by_claim: HashMap<Id, BTreeSet<Id>> = HashMap::new();
    for mount in lookup::everywhere(comparison, comparison.wanted, &Mounts)?.found {
        by_claim
            .entry(mount.claim)
            .or_default()
            .insert(mount.workload);
    }
    for change in changes {
        if let Some(workloads) = by_claim.get(change.id())
            && deletes_a_claim(change)
        {
            let effect = format!(
                "is still mounted, which leaves {} unable to start new pods: {}.",
                count(workloads.len(), "workload"),
                listing(workloads.iter().map(Id::to_string), MOST_NAMED)
            );
            change.add_risk(Consequence::new(Risk::Stalled, effect));
        }
    }
    Ok(())
}

impl Search for Mounts {
    type Found = Mount;

    fn may_be_in(&self, file: &File) -> bool {
        file.text.contains("claimName")
    }

    fn read(&self, object: &Object) -> Vec<Mount> {
        let mut mounts = Vec::new();
        // What runs once has most likely ended, and a Pod keeps its claim from going.
        if ttl::is_run(&object.id.of) || object.id.of.is("Pod") {
            return mounts;
        }
        facts(object, &mut |fact, _| {
            if let Fact::Needs {
                kind: kind @ Referent::PersistentVolumeClaim,
                namespace,
                name,
                ..
            } = fact
            {
                let of = GroupKind::new("", kind.name());
                mounts.push(Mount {
                    claim: Id {
                        of,
                        namespace,
                        name,
                    },
                    workload: object.id.clone(),
                });
            }
        });
        mounts
    }
}
