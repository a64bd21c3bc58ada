//! Helm skips a CRD of `crds/` that the cluster has already, so several releases may bring the same one. Kustomize
//! refuses an object that it is given twice, so only one folder may hold it.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::frozen::Frozen;
use super::selection::stored_crd_objects;
use super::waiting::Waiting;
use super::{OtherCrds, Renderer};
use crate::object::Object;
use crate::problem::Problem;
use crate::value::Str;

/// What tells equal CRDs from others.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CrdCopy {
    name: Str,
    content: u64,
}

impl CrdCopy {
    pub fn of(crd: &Object) -> CrdCopy {
        CrdCopy {
            name: crd.id.name.clone(),
            content: BuildHasherDefault::<DefaultHasher>::default().hash_one(&crd.value),
        }
    }
}

impl Renderer<'_> {
    /// Of those that can do without it, the first keeps it. `waiting` is in the order of the folders.
    pub(super) fn share_crds(&self, waiting: &mut [Waiting]) -> Result<(), Problem> {
        if waiting.iter().all(|one| one.parent.chart_crds.is_empty()) {
            return Ok(());
        }
        let mut held: HashSet<CrdCopy> = self.crds_left_out()?.iter().map(CrdCopy::of).collect();
        for one in waiting.iter() {
            let fixed = one
                .crd_copies
                .iter()
                .filter(|copy| !may_give_way(one, copy));
            held.extend(fixed.cloned());
        }
        for one in waiting {
            for copy in &one.crd_copies {
                if may_give_way(one, copy) && !held.insert(copy.clone()) {
                    one.parent.crds_held_elsewhere.insert(copy.name.clone());
                }
            }
        }
        Ok(())
    }

    /// Those of the folders that this render leaves as they are.
    fn crds_left_out(&self) -> Result<Vec<Object>, Problem> {
        match self.request.other_crds {
            // With a last step, every parent has been expanded.
            OtherCrds::InOutput(tree) if self.definitions.last_step.is_none() => {
                stored_crd_objects(self.definitions, self.inputs, &self.request.selection, tree)
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn may_give_way(holder: &Waiting, copy: &CrdCopy) -> bool {
    let parent = &holder.parent;
    parent.chart_crds.contains(&copy.name) && !matches!(parent.frozen, Frozen::InPlace(_))
}
