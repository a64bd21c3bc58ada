//! Claims that grow, which the server allows only if their StorageClass does.

use std::collections::HashMap;

use super::lookup::{self, Search};
use crate::applier::PlainUpdate;
use crate::compare::{Action, Change, Comparison, Consequence};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::rendered::File;
use crate::risk::Risk;
use crate::value::Str;

const SIZE: &str = "spec.resources.requests.storage";

struct StorageClasses;

struct Class {
    name: Str,
    allows_growth: bool,
}

pub fn mark(
    comparison: &Comparison,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let growing: Vec<&mut Change> = changes
        .iter_mut()
        .filter(|change| is_growing_claim(comparison, change))
        .collect();
    if growing.is_empty() {
        return Ok(());
    }
    let classes = lookup::everywhere(comparison, comparison.wanted, &StorageClasses)?;
    let mut by_name = HashMap::new();
    for class in &classes.found {
        by_name.insert(class.name.as_str(), class);
    }
    for change in growing {
        let claim = change.object.object();
        let Some(name) = claim.value.at("spec.storageClassName").as_str() else {
            continue;
        };
        match by_name.get(name) {
            Some(class) if class.allows_growth => {}
            Some(_) => {
                let effect = format!(
                    "will be refused at `{SIZE}`: StorageClass `{name}` does not let a claim grow. \
                     Set its `allowVolumeExpansion`, if its driver can do that."
                );
                change.add_risk(Consequence::new(Risk::Rejected, effect));
            }
            None => {
                let message = format!(
                    "{} grows, and beget cannot see whether StorageClass `{name}` allows that",
                    claim.id
                );
                let note = Problem::new(Code::NotChecked, message).field(SIZE)
                    .hint("the server refuses it unless the class has `allowVolumeExpansion` and the claim is bound");
                problems.extend(comparison.warn(change.owner(), &claim, note));
            }
        }
    }
    Ok(())
}

/// One that is refused or recreated for another reason does not count.
fn is_growing_claim(comparison: &Comparison, change: &Change) -> bool {
    if change.action != Action::Changed
        || !change.id().of.is("PersistentVolumeClaim")
        || change.has_risk(Risk::Rejected)
        || change.has_risk(Risk::DataLoss)
    {
        return false;
    }
    let Some(earlier) = change.earlier() else {
        return false;
    };
    let old = earlier.object();
    let new = change.object.object();
    let before = Quantity::of(old.value.at(SIZE));
    let after = Quantity::of(new.value.at(SIZE));
    if before.is_none() || after <= before {
        return false;
    }
    let handler = change.owner().handler(comparison.cluster);
    let outcomes = handler.update(&old, &new, PlainUpdate::Accepted);
    handler.builds(&new) && outcomes.iter().any(|outcome| outcome.effect.sends_update())
}

impl Search for StorageClasses {
    type Found = Class;

    fn may_be_in(&self, file: &File) -> bool {
        lookup::kind_label(file) == "storageclass"
    }

    fn read(&self, object: &Object) -> Vec<Class> {
        vec![Class {
            name: object.id.name.clone(),
            allows_growth: object.value["allowVolumeExpansion"].is_true(),
        }]
    }
}
