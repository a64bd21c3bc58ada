//! Changes to where Flux begins. beget takes that to be one folder of the checkout, on each side.

use regex::Regex;

use crate::applier::nested::is_bootstrap_source;
use crate::compare::{Action, Change};
use crate::object::{FLUX_INSTANCE, Id, Object};
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{BlindSpot, Previews};
use crate::tree::normalize;
use crate::value::Value;

const OF_A_SOURCE: &[&str] = &["spec.url", "spec.ref"];
const OF_AN_INSTANCE: &[&str] = &[
    "spec.sync.kind",
    "spec.sync.name",
    "spec.sync.url",
    "spec.sync.ref",
    "spec.sync.path",
];
const COMPARE_THERE: &str =
    "check out what it leads to, and pass --against with the commit that the cluster has";

/// An error if the Kustomization that applied the environment's folder now names another than beget.yaml does.
pub fn turned_away(earlier: &Previews, today: &Previews) -> Option<Problem> {
    let before = earlier.root.as_ref()?;
    let after = today.root.as_ref()?;
    if before.id == after.id {
        return None;
    }
    let path = path_of(today, &before.id)?;
    if before.folder == after.folder && path_of(earlier, &before.id)? == path {
        return None;
    }
    let message = format!(
        "{} names the path `./{path}`, so Flux will apply that, and prune what only `./{}` has",
        before.id.as_parent(),
        after.folder
    );
    let mut problem = Problem::new(Code::NotCompared, message)
        .at(today.parents[&before.id].preview.parent.location())
        .hint("give its `path` and this environment's `flux` in beget.yaml the same folder; beget then shows what is pruned");
    problem.severity = Severity::Error;
    Some(problem)
}

pub fn blind_spots(earlier: &Previews, today: &Previews, changes: &[Change]) -> Vec<BlindSpot> {
    let mut spots = Vec::from_iter(moved_folder(earlier, today));
    spots.extend(other_source(earlier, today));
    for change in changes {
        let id = change.id();
        if change.action == Action::Added && newly_declares_source(change, earlier) {
            spots.push(declared(id));
        } else if id.of.is(FLUX_INSTANCE) {
            spots.extend(redirected(change, OF_AN_INSTANCE));
            spots.extend(patched(change));
        } else if is_source_of_cluster(id, today) {
            spots.extend(redirected(change, OF_A_SOURCE));
        }
    }
    spots
}

/// The cluster learns of a new path only from the folder that it reads until then.
fn moved_folder(earlier: &Previews, today: &Previews) -> Option<BlindSpot> {
    let before = earlier.root.as_ref()?;
    let after = today.root.as_ref()?;
    let was_there_already = path_of(earlier, &after.id).as_ref() == Some(&after.folder);
    if before.folder == after.folder || was_there_already {
        return None;
    }
    let old = &before.folder;
    let message = format!(
        "the cluster's folder moves to `./{}`, but Flux reads `./{old}` until that gives it the new path, and stalls if it is gone",
        after.folder
    );
    let warning = Problem::new(Code::NotCompared, message)
        .at(today.parents.get(&after.id)?.preview.parent.location())
        .hint(format!(
            "copy the folder, set the new `path` in both copies, and delete `./{old}` in a later change"
        ));
    Some(BlindSpot {
        warning,
        about: vec![after.id.clone()],
    })
}

/// Each side's source is taken for the checkout, so one that leads elsewhere would show no other change.
fn other_source(earlier: &Previews, today: &Previews) -> Option<BlindSpot> {
    let before = earlier.root.as_ref()?;
    let after = today.root.as_ref()?;
    if before.source == after.source {
        return None;
    }
    if let (Some(old), Some(new)) = (&before.declared_source, &after.declared_source)
        && changed_field(&old.object, &new.object, OF_A_SOURCE).is_none()
    {
        return None;
    }
    let message = format!(
        "the cluster's source changes from {} to {}, so Flux may get other files than those that beget has compared",
        before.source.as_parent(),
        after.source.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message)
        .at(today.parents.get(&after.id)?.preview.parent.location())
        .hint(COMPARE_THERE);
    Some(BlindSpot {
        warning,
        about: vec![after.id.clone()],
    })
}

/// For an object that is added.
fn newly_declares_source(change: &Change, earlier: &Previews) -> bool {
    let Some(before) = &earlier.root else {
        return false;
    };
    if change.id().of.is(FLUX_INSTANCE) {
        return change.object.object().value.at("spec.sync").is_set();
    }
    *change.id() == before.source
}

fn declared(id: &Id) -> BlindSpot {
    let message = format!(
        "{} is new and says where Flux gets its files, which may be others than those that beget has compared",
        id.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message)
        .hint("compare it with what the cluster has now, and then approve it");
    BlindSpot {
        warning,
        about: vec![id.clone()],
    }
}

fn changed_field<'a>(before: &Object, after: &Object, fields: &[&'a str]) -> Option<&'a str> {
    let differs = |field: &&str| {
        let old = before.value.at(field);
        let new = after.value.at(field);
        if field.ends_with(".path") {
            normalize(old.text()) != normalize(new.text())
        } else {
            old != new
        }
    };
    fields.iter().copied().find(differs)
}

fn redirected(change: &Change, fields: &[&str]) -> Option<BlindSpot> {
    let before = change.difference.as_ref()?.before.object();
    let after = change.object.object();
    let field = changed_field(&before, &after, fields)?;
    let message = format!(
        "`{field}` changes in {}, so Flux may get other files than those that beget has compared",
        after.id.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message).hint(COMPARE_THERE);
    Some(BlindSpot {
        warning,
        about: vec![after.id],
    })
}

/// The operator applies a FluxInstance's patches to the source and the Kustomization that it makes, and beget does not.
fn patched(change: &Change) -> Option<BlindSpot> {
    let before = change.difference.as_ref()?.before.object();
    let after = change.object.object();
    if patches_of_sync(&before) == patches_of_sync(&after) {
        return None;
    }
    let message = format!(
        "a patch of {} changes that may be for the cluster's source or its first Kustomization",
        after.id.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message)
        .with_note("beget does not follow a FluxInstance's patches");
    Some(BlindSpot {
        warning,
        about: vec![after.id],
    })
}

/// Leaves out those that can only be for another kind, such as a controller's Deployment.
fn patches_of_sync(instance: &Object) -> Vec<&Value> {
    const KINDS: [&str; 4] = ["Bucket", "GitRepository", "Kustomization", "OCIRepository"];
    let mut patches = Vec::new();
    for patch in instance.value.at("spec.kustomize.patches").items() {
        let kind = patch.at("target.kind").text();
        let may_match = if patch["target"].is_null() {
            patch["patch"].text().contains(".toolkit.fluxcd.io/")
        } else {
            let pattern = Regex::new(&format!("^(?:{kind})$"));
            let matches = |pattern: Regex| KINDS.iter().any(|one| pattern.is_match(one));
            kind.is_empty() || pattern.map_or(true, matches)
        };
        if may_match {
            patches.push(patch);
        }
    }
    patches
}

/// The one that `flux bootstrap` writes, or that the first Kustomization names.
fn is_source_of_cluster(id: &Id, previews: &Previews) -> bool {
    let root = previews.root.as_ref();
    is_bootstrap_source(id) || root.is_some_and(|root| root.source == *id)
}

fn path_of(previews: &Previews, kustomization: &Id) -> Option<String> {
    let object = &previews.parents.get(kustomization)?.preview.parent.object;
    Some(normalize(object.value.at("spec.path").text()))
}
