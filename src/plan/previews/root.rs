//! Changes to where Flux begins. beget takes that to be one folder of the checkout, on each side.

use crate::compare::Change;
use crate::object::Id;
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{BlindSpot, Previews};
use crate::tree::normalize;

const FLUX_INSTANCE: &str = "FluxInstance.fluxcd.controlplane.io";
const OF_A_SOURCE: &[&str] = &["spec.url", "spec.ref"];
const OF_AN_INSTANCE: &[&str] = &[
    "spec.sync.kind",
    "spec.sync.url",
    "spec.sync.ref",
    "spec.sync.path",
];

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
    for change in changes {
        let id = change.id();
        if id.of.is(FLUX_INSTANCE) {
            spots.extend(redirected(change, OF_AN_INSTANCE));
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

fn redirected(change: &Change, fields: &[&str]) -> Option<BlindSpot> {
    let before = change.difference.as_ref()?.before.object();
    let after = change.object.object();
    let field = fields
        .iter()
        .find(|field| before.value.at(field) != after.value.at(field))?;
    let message = format!(
        "`{field}` changes in {}, so Flux may get other files than those that beget has compared",
        after.id.as_parent()
    );
    let warning = Problem::new(Code::NotCompared, message).hint(
        "check out what it leads to, and pass --against with the commit that the cluster has",
    );
    Some(BlindSpot {
        warning,
        about: vec![after.id],
    })
}

/// The one that `flux bootstrap` writes, or that the first Kustomization names.
fn is_source_of_cluster(id: &Id, previews: &Previews) -> bool {
    let is_source = id.of.is("GitRepository.source.toolkit.fluxcd.io")
        || id.of.is("OCIRepository.source.toolkit.fluxcd.io");
    if !is_source {
        return false;
    }
    if id.namespace == "flux-system" && id.name == "flux-system" {
        return true;
    }
    let root = previews.root.as_ref();
    let Some(looked) = root.and_then(|root| previews.parents.get(&root.id)) else {
        return false;
    };
    let kustomization = &looked.preview.parent.object;
    let reference = kustomization.value.at("spec.sourceRef");
    let namespace = reference["namespace"].as_str();
    id.of.kind == reference["kind"].text()
        && id.name == reference["name"].text()
        && id.namespace == namespace.unwrap_or(&kustomization.id.namespace)
}

fn path_of(previews: &Previews, kustomization: &Id) -> Option<String> {
    let object = &previews.parents.get(kustomization)?.preview.parent.object;
    Some(normalize(object.value.at("spec.path").text()))
}
