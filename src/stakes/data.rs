//! The data that goes with an object.

use super::stateful_set::{self, When};
use super::{ends_in, is_realm, keycloak, stateful};
use crate::applier::nested;
use crate::object::Object;
use crate::rendered::Cluster;

/// What depends on an object.
#[derive(Clone, Copy)]
pub enum Stake {
    /// Those of a parent that is itself in the output.
    Children,
    Namespace,
    Claim,
    /// Its volume leaves Git too, and is protected.
    ClaimOfKeptVolume,
    Volume,
    /// Its claim leaves Git too, and is protected. A finalizer holds a volume for as long as it is bound.
    VolumeOfKeptClaim,
    ClaimsOfStatefulSet,
    CustomResources,
    FileSystem,
    PreservedRealm,
    Realm,
    Installed,
    /// Its kind is in `stateful`.
    Listed,
    /// An entry of `stateful` is close to its kind.
    NearlyListed,
}

impl Stake {
    pub fn of(cluster: &Cluster, object: &Object) -> Option<Stake> {
        let of = &object.id.of;
        if cluster.parent_kinds.contains_key(of) {
            return Some(Stake::Children);
        }
        let stake = match (of.group.as_str(), of.kind.as_str()) {
            ("", "Namespace") => Stake::Namespace,
            ("", "PersistentVolumeClaim") => Stake::Claim,
            ("", "PersistentVolume") => Stake::Volume,
            _ if stateful_set::deletes_claims(object, When::Deleted) => Stake::ClaimsOfStatefulSet,
            _ if of.is_crd() => Stake::CustomResources,
            _ if ends_in(&of.kind, "FileSystem") => Stake::FileSystem,
            _ if is_realm(of) && keycloak::is_preserved(object) => Stake::PreservedRealm,
            _ if is_realm(of) => Stake::Realm,
            _ if nested::cascades(object) => Stake::Installed,
            _ if stateful::is_listed(cluster, of) => Stake::Listed,
            _ => return None,
        };
        Some(stake)
    }

    /// What goes with the object when it is deleted, as the end of a sentence.
    pub fn loss(self) -> &'static str {
        match self {
            Stake::Children => "and a controller that still sees it deletes its children too",
            Stake::Namespace => "and everything in the namespace goes with it",
            Stake::Claim => "and its pods lose the data on its volume",
            Stake::ClaimOfKeptVolume => "and its pods lose access to its volume, which stays",
            Stake::Volume => "and the cluster loses the data on it",
            Stake::VolumeOfKeptClaim => "and it goes as soon as someone deletes its claim",
            Stake::ClaimsOfStatefulSet => "and its claims go with it",
            Stake::CustomResources => "and every object of its kind goes with it",
            Stake::FileSystem => "and the file system is destroyed with its data",
            Stake::PreservedRealm => "and nothing manages the realm any more",
            Stake::Realm => "and the realm goes with its users and clients",
            Stake::Installed => "and what it has installed goes with it, claims included",
            Stake::Listed => "and its data goes with it",
            Stake::NearlyListed => "and `stateful` nearly names its kind",
        }
    }

    /// The same for what stays with an object that stays.
    pub fn remainder(self) -> &'static str {
        match self {
            Stake::Children => "and so does what a controller has made for it",
            Stake::Namespace => "and so do the objects in it that are not removed too",
            Stake::Claim | Stake::ClaimOfKeptVolume => "and so does the data on its volume",
            Stake::Volume | Stake::VolumeOfKeptClaim => "and so does the data on it",
            Stake::ClaimsOfStatefulSet => "and so do its claims",
            Stake::CustomResources => {
                "and so does each object of its kind that is not deleted itself"
            }
            Stake::FileSystem => "and so does the file system with its data",
            Stake::PreservedRealm | Stake::Realm => "and so does the realm",
            Stake::Installed => "and so does what it has installed",
            Stake::Listed | Stake::NearlyListed => "and so does its data",
        }
    }
}

/// What goes with an object when it is deleted, as the end of a sentence.
pub fn lost_by_deleting(cluster: &Cluster, object: &Object) -> Option<&'static str> {
    Stake::of(cluster, object).map(Stake::loss)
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
