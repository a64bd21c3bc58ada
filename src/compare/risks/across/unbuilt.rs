//! To the cluster, an object that Kustomize comes to drop is removed, and one that it no longer drops is added.

use crate::compare::judge::{self, ParsedManifest};
use crate::compare::{Action, Change, Comparison};
use crate::object::LOCAL_CONFIG;
use crate::problem::Problem;
use crate::value::FieldPath;

pub fn reclassify(comparison: &Comparison, change: &mut Change, problems: &mut Vec<Problem>) {
    if change.action != Action::Changed || change.is_previewed() || change.is_handover() {
        return;
    }
    let annotation = FieldPath::from("metadata.annotations").key(LOCAL_CONFIG);
    if !change.touches(&annotation) {
        return;
    }
    let Some(earlier) = change.earlier() else {
        return;
    };
    let applier = &comparison.cluster.applier;
    let old = ParsedManifest::of(earlier.clone());
    let was_built = applier.builds(&old.object);
    let is_built = applier.builds(&change.object.object());
    if was_built && !is_built {
        *change = judge::removed(comparison, old);
    } else if is_built && !was_built {
        *change = judge::added(comparison, change.object.clone(), problems);
    }
}
