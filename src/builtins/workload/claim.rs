//! Which claims a namespace has, and what is wrong with mounting one.

use super::Mount;
use crate::builtins::build::{Build, refusal};
use crate::object::{GroupKind, Object};
use crate::problem::{Code, Problem};

const EXTERNAL: &str = "if the claim is made outside this repository, set `external: true`";

/// For a name that is none of the Project's volumes: it must be another claim of the namespace.
pub fn check_name(build: &Build, project: &Object, name: &str) -> Option<Problem> {
    if plain_claims(build).any(|claim| claim.id.name == name) {
        return None;
    }
    let claims = all_claims(build)?;
    let mut names: Vec<&str> = claims.iter().map(|claim| claim.id.name.as_str()).collect();
    if names.contains(&name) {
        return None;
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
    let claims = all_claims(build).unwrap_or_default();
    let Some(claim) = claims.iter().find(|claim| claim.id.name == mount.name) else {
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

fn plain_claims<'a>(build: &Build<'a>) -> impl Iterator<Item = &'a Object> {
    let of = GroupKind::new("", "PersistentVolumeClaim");
    let inputs = build.context.inputs.list(&of, Some(build.namespace));
    inputs.iter().map(|input| &input.object)
}

/// `None` if this expansion is itself only a search for claims.
fn all_claims(build: &Build) -> Option<Vec<Object>> {
    let mut claims = build.context.yielded_claims?(build.namespace);
    claims.extend(plain_claims(build).cloned());
    Some(claims)
}
