//! The data that goes with an object.

use super::stateful_set::{self, When};
use super::{ends_in, is_realm, keycloak, stateful};
use crate::applier::nested;
use crate::object::Object;
use crate::rendered::Cluster;

/// What goes with a parent that is itself in the output.
pub const AS_A_PARENT: &str = "and a controller that still sees it deletes its children too";

/// What goes with an object when it is deleted, as the end of a sentence.
pub fn lost_by_deleting(cluster: &Cluster, object: &Object) -> Option<&'static str> {
    let of = &object.id.of;
    if cluster.parent_kinds.contains_key(of) {
        return Some(AS_A_PARENT);
    }
    let loss = match (of.group.as_str(), of.kind.as_str()) {
        ("", "Namespace") => "and everything in the namespace goes with it",
        ("", "PersistentVolumeClaim") => "and its pods lose the data on its volume",
        ("", "PersistentVolume") => "and the cluster loses the data on it",
        _ if stateful_set::deletes_claims(object, When::Deleted) => "and its claims go with it",
        _ if of.is_crd() => "and every object of its kind goes with it",
        _ if ends_in(&of.kind, "FileSystem") => "and the file system is destroyed with its data",
        _ if is_realm(of) && keycloak::is_preserved(object) => {
            "and nothing manages the realm any more"
        }
        _ if is_realm(of) => "and the realm goes with its users and clients",
        _ if nested::cascades(object) => "and what it has installed goes with it, claims included",
        _ if stateful::is_listed(cluster, of) => "and its data goes with it",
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
