//! What is at stake with an object: the data that goes with it, and the rights that it governs.

use crate::object::{GroupKind, Object};
use crate::rendered::Cluster;

/// What goes with an object when it is deleted, as the end of a sentence.
pub fn lost_by_deleting(cluster: &Cluster, object: &Object) -> Option<&'static str> {
    let of = &object.id.of;
    if cluster.parent_kinds.contains_key(of) {
        return Some("and a controller that still sees it deletes its children too");
    }
    let deletes_claims = || {
        object
            .value
            .at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted")
            == "Delete"
    };
    let loss = match (of.group.as_str(), of.kind.as_str()) {
        ("", "Namespace") => "and everything in the namespace goes with it",
        ("", "PersistentVolumeClaim") => "and its pods lose the data on its volume",
        ("", "PersistentVolume") => "and the cluster loses the data on it",
        ("apps", "StatefulSet") if deletes_claims() => "and its claims go with it",
        _ if of.is_crd() => "and every object of its kind goes with it",
        _ if ends_in(&of.kind, "FileSystem") => "and the file system is destroyed with its data",
        _ if is_realm(of) => "and the realm goes with its users and clients",
        _ if cluster.stateful.contains(of) => "and its data goes with it",
        _ => return None,
    };
    Some(loss)
}

/// An immutable field that the cluster fills in, and that a replacement would take away.
pub fn lost_by_replacing(object: &Object) -> Option<&'static str> {
    let of = &object.id.of;
    let spec = &object.value["spec"];
    if of.is("Job.batch") && !spec["manualSelector"].is_true() {
        Some("spec.selector")
    } else if of.is("PersistentVolumeClaim") && spec["volumeName"].is_null() {
        Some("spec.volumeName")
    } else if of.is("Pod") && spec["nodeName"].is_null() {
        Some("spec.nodeName")
    } else {
        None
    }
}

/// What it does to add, change or remove an object that decides who may do what.
pub struct Rights {
    pub added: &'static str,
    pub changed: &'static str,
    pub removed: &'static str,
}

pub fn rights(of: &GroupKind) -> Option<Rights> {
    let is_about_connections = of.kind.ends_with("NetworkPolicy")
        || of.kind == "AzureAdApplication"
        || matches!(of.group.as_str(), "security.istio.io" | "policy.linkerd.io");
    if of.group == "rbac.authorization.k8s.io" {
        Some(Rights {
            added: "adds rights in the cluster.",
            changed: "changes rights in the cluster.",
            removed: "takes away rights in the cluster.",
        })
    } else if of.group.starts_with("iam.") {
        Some(Rights {
            added: "adds rights in the cloud.",
            changed: "changes rights in the cloud.",
            removed: "takes away rights in the cloud.",
        })
    } else if is_about_connections {
        Some(Rights {
            added: "adds rules on who may connect.",
            changed: "changes who may connect.",
            removed: "takes away rules on who may connect.",
        })
    } else {
        None
    }
}

fn is_realm(of: &GroupKind) -> bool {
    ends_in(&of.kind, "KeycloakRealm") || (of.kind == "Realm" && of.group.contains("keycloak"))
}

/// Operators spell their kinds in different cases, as in `FileSystem` and `Filesystem`.
fn ends_in(kind: &str, word: &str) -> bool {
    let Some(start) = kind.len().checked_sub(word.len()) else {
        return false;
    };
    kind.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes())
}
