//! The objects that a workload's controller will create.

mod child;
mod daemon_set;
mod jobs;
mod replicas;
mod sources;
mod stateful_set;
#[cfg(test)]
mod tests;
mod workflow;

use self::sources::Sources;
pub use self::workflow::{Argo, ArgoConfig, ArgoConfigs, is_executor, is_workflow};
use crate::object::{GroupKind, Object};
use crate::value::{FieldPath, Value};

pub struct Made {
    /// As the controller sends it, without defaults.
    pub object: Object,
    /// How many such it wants at one time. It is never 0.
    pub count: u64,
    /// For a step of a Workflow, how many items of its loop would run together. Those that find no room wait.
    pub items_at_once: u64,
    /// Set for a StatefulSet's claims, whose names are known: each replica's, in order. One that exists is taken over.
    /// Of a huge number of replicas, only the first are named.
    pub names: Vec<String>,
    sources: Sources,
    certainty: Certainty,
}

#[derive(Clone, Copy, PartialEq)]
enum Certainty {
    Sure,
    /// A Workflow's pod, with all that the controller's settings add.
    AsConfigured,
    /// A Workflow's pod, to which the controller's configuration may add what it lacks.
    AsWritten,
    /// A Workflow's pod that is made only on a condition.
    Conditional,
}

impl Made {
    fn new(object: Object, count: u64, sources: Sources) -> Made {
        Made {
            object,
            count,
            items_at_once: 1,
            names: Vec::new(),
            sources,
            certainty: Certainty::Sure,
        }
    }

    /// The field of the maker that a field of this object comes from, or else the nearest one.
    pub fn source_of(&self, path: &FieldPath) -> FieldPath {
        self.sources.of(path)
    }

    /// Whether a fault at this field of the object will surely be in the cluster too.
    pub fn is_sure(&self, path: &FieldPath) -> bool {
        match self.certainty {
            Certainty::Sure | Certainty::AsConfigured => true,
            Certainty::Conditional => false,
            Certainty::AsWritten => {
                let is_volume = path.0.starts_with(&FieldPath::from("spec.volumes").0);
                is_volume
                    || path
                        .follow(&self.object.value)
                        .is_some_and(Value::is_scalar)
            }
        }
    }

    /// True of a Workflow's pods. Each may end before the next starts, and the controller waits for room in a quota,
    /// so they need not fit together.
    pub fn takes_turns(&self) -> bool {
        self.certainty != Certainty::Sure
    }
}

type Controller = fn(&Object) -> Vec<Made>;

/// Whether objects of this kind may make others.
pub fn is_maker(kind: &GroupKind) -> bool {
    kind.is("Workflow.argoproj.io") || controller_of(kind).is_some()
}

/// Only what it makes itself, in that order: a Deployment makes a ReplicaSet. `maker` is as the server stores it.
pub fn made_by(maker: &Object, argo: Option<&ArgoConfig>) -> Vec<Made> {
    if is_workflow(maker) {
        return workflow::claims_and_pods(maker, argo);
    }
    match controller_of(&maker.id.of) {
        Some(controller) => controller(maker),
        None => Vec::new(),
    }
}

/// The fields of a maker that lead to pods which [`made_by`] leaves out, as it cannot tell what they will be: a
/// Workflow's `templateRef`, or a `podSpecPatch` that is known only when it runs.
pub fn not_followed(maker: &Object, argo: Option<&ArgoConfig>) -> Vec<FieldPath> {
    if is_workflow(maker) {
        workflow::not_followed(maker, argo)
    } else {
        Vec::new()
    }
}

/// Those that have no settings which bear on what they make.
fn controller_of(kind: &GroupKind) -> Option<Controller> {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "Pod") => Some(replicas::ephemeral_claims),
        ("", "ReplicationController") | ("apps", "ReplicaSet") => Some(replicas::pods),
        ("apps", "DaemonSet") => Some(daemon_set::pods),
        ("apps", "Deployment") => Some(replicas::replica_set),
        ("apps", "StatefulSet") => Some(stateful_set::claims_and_pods),
        ("argoproj.io", "CronWorkflow") => Some(workflow::scheduled),
        ("argoproj.io", "Rollout") => Some(replicas::rollout_replica_set),
        ("batch", "CronJob") => Some(jobs::job),
        ("batch", "Job") => Some(jobs::pods),
        _ => None,
    }
}
