//! The objects that a workload's controller will create.

mod child;
mod daemon_set;
mod jobs;
mod replicas;
mod sources;
mod stateful_set;

use self::sources::Sources;
use crate::object::{GroupKind, Object};
use crate::value::FieldPath;

pub struct Made {
    /// As the controller sends it, without defaults.
    pub object: Object,
    /// How many such it wants at one time. It is never 0.
    pub count: u64,
    /// Set for a StatefulSet's claims, whose names are known: each replica's, in order. One that exists is taken over.
    /// Of a huge number of replicas, only the first are named.
    pub names: Vec<String>,
    sources: Sources,
}

impl Made {
    fn new(object: Object, count: u64, sources: Sources) -> Made {
        Made {
            object,
            count,
            names: Vec::new(),
            sources,
        }
    }

    /// The field of the maker that a field of this object comes from, or else the nearest one.
    pub fn source_of(&self, path: &FieldPath) -> FieldPath {
        self.sources.of(path)
    }
}

type Controller = fn(&Object) -> Vec<Made>;

/// Whether objects of this kind may make others.
pub fn is_maker(kind: &GroupKind) -> bool {
    controller_of(kind).is_some()
}

/// Only what it makes itself, in that order: a Deployment makes a ReplicaSet. `maker` is as the server stores it.
pub fn made_by(maker: &Object) -> Vec<Made> {
    match controller_of(&maker.id.of) {
        Some(controller) => controller(maker),
        None => Vec::new(),
    }
}

fn controller_of(kind: &GroupKind) -> Option<Controller> {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Pod") => Some(replicas::ephemeral_claims),
        ("", "ReplicationController") | ("apps", "ReplicaSet") => Some(replicas::pods),
        ("apps", "DaemonSet") => Some(daemon_set::pods),
        ("apps", "Deployment") => Some(replicas::replica_set),
        ("apps", "StatefulSet") => Some(stateful_set::claims_and_pods),
        ("batch", "CronJob") => Some(jobs::job),
        ("batch", "Job") => Some(jobs::pods),
        _ => None,
    }
}
