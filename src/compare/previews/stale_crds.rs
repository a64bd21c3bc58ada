//! Objects that fit a CRD only as it is after a change which does not reach the cluster.

use std::collections::{HashMap, HashSet};

use super::held::{Held, is_skipped};
use crate::applier::Handler;
use crate::compare::{Action, Change, Comparison, risks};
use crate::object::{GroupKind, Object};
use crate::problem::Problem;
use crate::schema::{Catalog, Crd};
use crate::{check, placeholder};

pub fn mark(comparison: &Comparison, changes: &mut [Change], held: &Held) {
    let cluster = comparison.cluster;
    let mut catalog = cluster.catalog.clone();
    let mut hints: HashMap<GroupKind, String> = HashMap::new();
    let mut only_waiting: HashSet<GroupKind> = HashSet::new();
    for change in changes.iter() {
        if let Some(hint) = why_stale(comparison, change, held)
            && let Some(earlier) = change.earlier()
            && let Some(crd) = Crd::from_object(&earlier.object(), catalog.release())
        {
            hints.insert(crd.of.clone(), hint);
            if !is_skipped(comparison, change) {
                only_waiting.insert(crd.of.clone());
            }
            catalog.add(crd);
        }
    }
    for change in changes.iter_mut().filter(|change| !change.is_removal()) {
        let Some(hint) = hints.get(&change.id().of) else {
            continue;
        };
        let waits_too =
            only_waiting.contains(&change.id().of) && held.cause(change.owner()).is_some();
        if waits_too || is_skipped(comparison, change) {
            continue;
        }
        let mut refusals = errors(comparison, &catalog, &change.object.object());
        // What the cluster has taken before shows that its CRD is not the baseline's either.
        if let Some(earlier) = change.earlier() {
            let known = errors(comparison, &catalog, &earlier.object());
            refusals.retain(|refusal| !known.contains(refusal));
        }
        for refusal in refusals {
            change.add_risk(risks::rejected(&refusal.hint(hint)));
        }
    }
}

fn why_stale(comparison: &Comparison, change: &Change, held: &Held) -> Option<String> {
    let owner = change.owner();
    if change.action != Action::Changed || !change.id().of.is_crd() || owner.preview.is_none() {
        return None;
    }
    if let Some(cause) = held.cause(owner) {
        return Some(format!(
            "the cluster keeps the earlier CRD, because {cause}"
        ));
    }
    if !is_skipped(comparison, change) {
        return None;
    }
    Some(match owner.handler(comparison.cluster) {
        Handler::Helm(release) => format!(
            "the cluster keeps the earlier CRD, unless {} has `upgrade.crds: CreateReplace`",
            release.parent.id.as_parent()
        ),
        _ => "the cluster keeps the earlier CRD, as its change is not applied".into(),
    })
}

fn errors(comparison: &Comparison, catalog: &Catalog, object: &Object) -> Vec<Problem> {
    let levels = &comparison.cluster.levels;
    let of_wanted = check::object(&comparison.cluster.catalog, object, levels);
    let mut errors = check::object(catalog, object, levels);
    errors.retain(|problem| problem.is_error() && !of_wanted.contains(problem));
    errors.retain(|problem| {
        let value = problem.path.follow(&object.value);
        problem.on_key || !value.is_some_and(|value| placeholder::is_in_text(value.text()))
    });
    errors
}
