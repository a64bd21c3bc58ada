//! Which claims a namespace has, and what is wrong with mounting one.

use std::sync::Arc;

use super::Mount;
use crate::builtins::build::{Build, refusal};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::value::Str;

const EXTERNAL: &str = "if the claim is made outside this repository, set `external: true`";

/// For a name that is none of the Project's volumes: it must be another claim of the namespace.
pub fn check_name(build: &Build, project: &Object, name: &str) -> Option<Problem> {
    let yielded_claims = build.context.yielded_claims?;
    if find(build, name).is_some() {
        return None;
    }
    let yielded = yielded_claims.names(build.namespace);
    let mut names: Vec<&str> = yielded.iter().map(Str::as_str).collect();
    let inputs = build.context.inputs;
    for input in inputs.list(&claim_kind(), Some(build.namespace)) {
        names.push(&input.object.id.name);
    }
    // A Project that has an error yields none of them.
    for volume in project.value.at("spec.volumes").items() {
        names.push(volume["name"].text());
    }
    names.sort_unstable();
    names.dedup();
    let message = format!("Project/{} has no volume `{name}`", project.id.name);
    let problem = refusal(message);
    Some(problem.choose_from(name, names).with_note(EXTERNAL))
}

/// Warns of each mount whose claim cannot follow `pods` to several nodes. `at` is the list's path.
pub fn check_sharing(build: &mut Build, mounts: &[Mount], at: &str, pods: &str) {
    for (index, mount) in mounts.iter().enumerate() {
        let limit = match sharing(build, mount) {
            Sharing::Free => continue,
            Sharing::OnePod => "`ReadWriteOncePod`, so only one of them runs at a time",
            Sharing::OneNode => "`ReadWriteOnce`, so those on another node wait for it",
        };
        let message = format!("{pods} all mount `{}`, which is {limit}", mount.name);
        let warning = Problem::warning(Code::Conflict, message)
            .field(format!("{at}[{index}].name"))
            .hint("mount a claim that is `ReadWriteMany`");
        build.report(warning);
    }
}

/// Warns of each of `spec.volumes` that one node holds at a time, and that another App or Container holds for good.
pub fn check_neighbours(build: &mut Build, mounts: &[Mount]) {
    for (index, mount) in mounts.iter().enumerate() {
        if is_shared_volume(build, mount) {
            continue;
        }
        let Some(other) = other_holder(build, &mount.name) else {
            continue;
        };
        let limit = match sharing(build, mount) {
            Sharing::Free => continue,
            Sharing::OnePod => "`ReadWriteOncePod`, so only one of the two starts",
            Sharing::OneNode => "`ReadWriteOnce`, so both start only if they are on one node",
        };
        let message = format!("{other} mounts `{}` too, which is {limit}", mount.name);
        let warning = Problem::warning(Code::Conflict, message)
            .field(format!("spec.volumes[{index}].name"))
            .hint("mount a claim that is `ReadWriteMany`, or give each a volume of its own");
        build.report(warning);
    }
}

fn other_holder(build: &Build, claim: &str) -> Option<String> {
    for kind in ["App", "Container"] {
        for input in build.context.builtin_inputs_in(kind, build.namespace) {
            let other = &input.object;
            if other.id == build.parent.id {
                continue;
            }
            let mounts = other.value.at("spec.volumes").items();
            if mounts.iter().any(|mount| mount["name"] == claim) {
                return Some(other.id.as_parent());
            }
        }
    }
    None
}

/// Who can mount a claim at one time.
#[derive(PartialEq)]
pub enum Sharing {
    /// Any pods, as far as is known.
    Free,
    OneNode,
    OnePod,
}

pub fn sharing(build: &Build, mount: &Mount) -> Sharing {
    if is_shared_volume(build, mount) {
        return Sharing::Free;
    }
    let Some(claim) = find(build, &mount.name) else {
        return Sharing::Free;
    };
    let modes = claim.value.at("spec.accessModes").items();
    let has = |wanted: &str| modes.iter().any(|mode| mode == wanted);
    if has("ReadWriteMany") || has("ReadOnlyMany") {
        Sharing::Free
    } else if has("ReadWriteOncePod") {
        Sharing::OnePod
    } else {
        Sharing::OneNode
    }
}

/// Whether it is a volume of the Project's that any node can mount, which is known without running any logic.
fn is_shared_volume(build: &Build, mount: &Mount) -> bool {
    let Some(project) = build.project() else {
        return false;
    };
    let mut volumes = project.value.at("spec.volumes").items().iter();
    volumes.any(|volume| {
        volume["name"] == mount.name.as_str()
            && volume["storageClass"].is_null()
            && volume["accessModes"].is_null()
    })
}

/// A claim of the namespace that is among the inputs, or else that a parent yields.
fn find(build: &Build, name: &str) -> Option<Arc<Object>> {
    let id = Id {
        of: claim_kind(),
        namespace: build.namespace.into(),
        name: name.into(),
    };
    match build.context.inputs.get(&id) {
        Some(input) => Some(Arc::new(input.object.clone())),
        None => build.context.yielded_claims?.find(build.namespace, name),
    }
}

fn claim_kind() -> GroupKind {
    GroupKind::new("", "PersistentVolumeClaim")
}
