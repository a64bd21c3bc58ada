//! Which changes alter who may do what, as far as the object alone says.

use super::{ManifestUpdate, permissions, pod_security};
use crate::applier::{Actor, Handler, Leaving};
use crate::compare::OwnedManifest;
use crate::object::{GroupKind, Id, Object};
use crate::rendered::Cluster;
use crate::stakes::{self, Adding, CLOUD_ROLES, NAMESPACE_SWITCHES, keycloak};

/// The fields that say as whom Flux or Argo CD applies, and where.
const APPLIER_IDENTITY: [&str; 5] = [
    "spec.serviceAccountName",
    "spec.kubeConfig",
    "spec.project",
    "spec.destination.server",
    "spec.destination.name",
];

const CLOUD_USERS: &str = "changes which of the cloud's identities may use the cluster.";
const STAYS_IN_KEYCLOAK: &str =
    "is removed, but stays in Keycloak, where logins go on until you disable or delete it there.";

/// A first render adds every object, so one is parsed only if its text says that there is something to find.
pub fn of_addition(manifest: &OwnedManifest) -> Option<&'static str> {
    let of = &manifest.id.of;
    if of.is("ServiceAccount") {
        let account = if_it_mentions(manifest, &CLOUD_ROLES)?;
        return has_cloud_role(&account).then_some("lets its pods assume a role in the cloud.");
    }
    if of.is("Namespace") {
        return pod_security::of_addition(&if_it_mentions(manifest, &["privileged"])?);
    }
    if is_aws_auth(&manifest.id) {
        return Some(CLOUD_USERS);
    }
    match stakes::rights(of)?.added {
        Adding::Does(effect) => Some(effect),
        Adding::IsHarmless => None,
        Adding::DependsOnRules => Adding::by_rules(&manifest.object()),
    }
}

pub fn of_removal(object: &Object) -> Option<&'static str> {
    if object.id.of.is("ServiceAccount") && has_cloud_role(object) {
        return Some("takes away its pods' role in the cloud.");
    }
    if is_aws_auth(&object.id) {
        return Some(CLOUD_USERS);
    }
    if is_in_keycloak(object) && keycloak::is_preserved(object) {
        return Some(STAYS_IN_KEYCLOAK);
    }
    stakes::rights(&object.id.of)?.removed
}

/// For an object that has left Git, which its applier need not delete.
pub fn of_pruning(handler: Handler, object: &Object) -> Option<&'static str> {
    let keeps = |actor: &Actor| handler.keeps(*actor, object, Leaving::Pruned).is_some();
    if is_in_keycloak(object) && handler.actors().iter().any(keeps) {
        return Some(STAYS_IN_KEYCLOAK);
    }
    of_removal(object)
}

fn is_in_keycloak(object: &Object) -> bool {
    keycloak::is_realm(&object.id.of) || keycloak::is_client(&object.id.of)
}

pub fn of_update(cluster: &Cluster, update: &ManifestUpdate) -> Option<&'static str> {
    let old = &update.old.object;
    let new = &update.new.object;
    let of = &new.id.of;
    if !update.differs {
        return None;
    }
    if of.is("ServiceAccount") {
        let differs = |key: &&str| old.annotation(key) != new.annotation(key);
        let is_other_role = CLOUD_ROLES.iter().any(differs);
        return is_other_role.then_some("changes which cloud role its pods assume.");
    }
    if of.is("Namespace") {
        return pod_security::of_update(cluster, old, new).or_else(|| of_switches(old, new));
    }
    if is_aws_auth(&new.id) && old.value["data"] != new.value["data"] {
        return Some(CLOUD_USERS);
    }
    let differs = |field: &&str| old.value.at(field) != new.value.at(field);
    if applies_others(of) && APPLIER_IDENTITY.iter().any(differs) {
        return Some("applies its objects with other rights, or to another cluster.");
    }
    let rights = stakes::rights(of)?;
    if !permissions::differ(&cluster.catalog, old, new) {
        return None;
    }
    if !keycloak::leftovers(old, new).is_empty() {
        return Some(
            "changes who may log in, and to what, but some of what it takes away stays in Keycloak.",
        );
    }
    Some(rights.changed)
}

fn applies_others(of: &GroupKind) -> bool {
    of.is("Kustomization.kustomize.toolkit.fluxcd.io")
        || of.is("HelmRelease.helm.toolkit.fluxcd.io")
        || of.is("Application.argoproj.io")
}

fn if_it_mentions(manifest: &OwnedManifest, words: &[&str]) -> Option<Object> {
    let text = manifest.text();
    if words.iter().any(|word| text.contains(word)) {
        Some(manifest.object())
    } else {
        None
    }
}

fn has_cloud_role(account: &Object) -> bool {
    CLOUD_ROLES
        .iter()
        .any(|key| !account.annotation(key).is_empty())
}

/// The ConfigMap by which EKS maps the cloud's identities to the cluster's users.
fn is_aws_auth(id: &Id) -> bool {
    id.name == "aws-auth" && id.namespace == "kube-system" && id.of.is("ConfigMap")
}

fn of_switches(old: &Object, new: &Object) -> Option<&'static str> {
    for holder in ["metadata.labels", "metadata.annotations"] {
        let before = old.value.at(holder);
        let after = new.value.at(holder);
        if NAMESPACE_SWITCHES
            .iter()
            .any(|key| before[key] != after[key])
        {
            return Some("changes which policies hold for its pods.");
        }
    }
    None
}
