//! Warnings that need no more than one family: what the applier will do with an object for as long as it is in the
//! output, and whether a Service fits the pods beside it.

use std::collections::BTreeSet;

use super::across::one_in_default;
use super::build;
use super::target_ports::TargetPorts;
use crate::applier::ttl::{self, EndlessRun};
use crate::applier::{Effect, Handler, Kind, Outcome};
use crate::object::{Id, Object, Scope};
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{Cluster, Origin, Preview, Summary};
use crate::stakes;

/// Adds the warnings to the family's summary, at their levels and with their places.
pub fn family(
    cluster: &Cluster,
    origin: &Origin,
    preview: Option<&Preview>,
    objects: &[Object],
    summary: &mut Summary,
) {
    let handler = cluster.handler(preview);
    // Only the output has yet to be built and decrypted.
    let is_written = preview.is_none();
    if is_written && let Origin::Parent(_) = origin {
        for twin in twins_in_default(cluster, objects) {
            summary
                .warnings
                .push(origin.place(twin, one_in_default(&twin.id)));
        }
    }
    let mut target_ports = TargetPorts::among(objects);
    for object in objects {
        let mut found = Vec::new();
        if let Some(repeated) = EndlessRun::of(handler, object) {
            found.push(repeated.warning(object));
        }
        if is_written {
            summary
                .warnings
                .extend(rare_control(cluster, origin, object));
            found.extend(undecrypted(cluster, object));
        }
        found.extend(at_every_sync(cluster, handler, object));
        if object.id.of.is("Service") {
            found.extend(target_ports.unknown(object));
        }
        for warning in found {
            summary
                .warnings
                .extend(origin.warn(&cluster.levels, object, warning));
        }
        if let Some(warning) = ttl::controller_setting(object) {
            let warning = origin.warn(&cluster.levels, object, warning);
            summary.warnings_for_workflows.extend(warning);
        }
    }
}

/// It is an error where Kustomize is sure to be used, or where a tenant could stop the others' build with it.
fn rare_control(cluster: &Cluster, origin: &Origin, object: &Object) -> Option<Problem> {
    let mut problem = build::rare_control(object)?;
    let input = origin.input_of(&object.id);
    let is_tenants = input.is_some_and(|input| !input.fences.is_empty());
    if !is_tenants && cluster.applier.kind != Some(Kind::Flux) {
        problem.severity = Severity::Warning;
    }
    Some(origin.place(object, problem))
}

/// The objects without a namespace that have a sibling of the same kind and name in `default`.
fn twins_in_default<'a>(cluster: &Cluster, objects: &'a [Object]) -> Vec<&'a Object> {
    let mut unplaced: Vec<&Object> = objects
        .iter()
        .filter(|object| {
            object.id.namespace.is_empty() && cluster.scope(&object.id.of) != Some(Scope::Cluster)
        })
        .collect();
    if !unplaced.is_empty() {
        let all: BTreeSet<&Id> = objects.iter().map(|object| &object.id).collect();
        unplaced.retain(|object| all.contains(&object.id.in_namespace("default")));
    }
    unplaced
}

/// Without a key, an applier fails on the object or stores its ciphertext.
pub(super) fn undecrypted(cluster: &Cluster, object: &Object) -> Option<Problem> {
    if !object.is_encrypted() {
        return None;
    }
    match cluster.applier.kind? {
        Kind::Flux => {
            if cluster.applier.template.as_ref()?.spec()["decryption"].is_set() {
                return None;
            }
            let message = format!(
                "{} is encrypted, and `applier.template` has no `decryption`",
                object.id
            );
            let hint =
                "add `decryption: {provider: sops, secretRef: {name: sops-age}}` to its `spec`";
            Some(Problem::new(Code::NoDecryption, message).hint(hint))
        }
        Kind::ArgoCd => {
            let message = format!(
                "{} is encrypted, and Argo CD does not decrypt SOPS files",
                object.id
            );
            let hint =
                "if a plugin of yours does, set `checks: {no-decryption: off}` in beget.yaml";
            Some(Problem::warning(Code::NoDecryption, message).hint(hint))
        }
    }
}

fn at_every_sync(cluster: &Cluster, handler: Handler, object: &Object) -> Option<Problem> {
    let Outcome { by, effect, reason } = handler.at_every_sync(object)?;
    let sync = by.sync();
    let id = &object.id;
    let problem = match effect {
        Effect::Recreates => {
            let loss = stakes::lost_by_deleting(cluster, object)?;
            let message = format!("because of {reason}, {by} deletes {id} at every {sync}, {loss}");
            Problem::new(Code::Recreated, message)
        }
        Effect::Replaces => {
            let field = stakes::lost_by_replacing(object)?;
            let message = format!(
                "because of {reason}, {by} replaces {id} at every {sync}, and is refused for its `{field}`"
            );
            Problem::new(Code::Replaced, message)
        }
        _ => return None,
    };
    let hint = match handler {
        Handler::Helm(_) => "take that away; any change to the chart or its values is an upgrade",
        _ => "take that away; a change to any other object starts a sync",
    };
    Some(problem.hint(hint))
}
