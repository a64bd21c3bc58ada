//! The little that is kept of a family while its objects are still values, so that a whole fleet's can be seen at once.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use super::{Fact, GuardedParent, Manifest, facts};
use crate::applier::order::{self, SyncStep};
use crate::object::{Id, Object};
use crate::problem::{Problem, has_errors};
use crate::value::{FieldPath, Value, fitted};

#[derive(Default)]
pub struct Summary {
    /// A hash of each object's identity, in the order of the logic.
    pub identities: Box<[u64]>,
    pub facts: Box<[Fact]>,
    pub claims: Vec<Claim>,
    /// Its parent and the nested ones, if their kinds have rules with `oldSelf`.
    pub guarded: Vec<GuardedParent>,
    /// The objects that an applier may get to before what they need.
    pub early: Box<[Object]>,
    /// The objects that are not in Argo CD's default step.
    pub steps: Box<[UnusualStep]>,
    pub has_workflow: bool,
    /// What the API server would say to each object.
    pub verdicts: Vec<Problem>,
    /// What the applier will do with each, and how they fit one another.
    pub warnings: Vec<Problem>,
    /// Warnings that hold only if the environment has a Workflow.
    pub warnings_for_workflows: Vec<Problem>,
    pub held: Option<Box<Held>>,
    /// What the parent's hook wants in its status.
    pub status: Value,
    /// The labels and annotations that a decorator's hook wants on the parent, if it is rendered alone.
    pub metadata: Value,
    /// All its objects, sorted, if the baseline has no such folder. That spares a first render from reading them back.
    pub new_manifests: Box<[Arc<Manifest>]>,
    /// Its objects as values, if it is rendered alone. That spares `serve` from reading them back.
    pub objects: Option<Box<[Object]>>,
}

/// Something outside the cluster that only one parent can have.
#[derive(Clone)]
pub struct Claim {
    /// Such as "the IAM role `atlas`".
    pub what: String,
    pub field: FieldPath,
}

/// A frozen parent whose children are not what today's logic would give.
#[derive(Clone)]
pub struct Held {
    pub parent: Id,
    /// Why today's logic fails, if it does.
    pub failure: Option<String>,
}

pub struct UnusualStep {
    pub identity: u64,
    /// `None` if it is never applied.
    pub step: Option<SyncStep>,
}

impl Summary {
    /// What can be read off the objects alone.
    pub fn of(objects: &[Object]) -> Summary {
        let mut all_facts = Vec::new();
        let mut steps = Vec::new();
        for object in objects {
            facts(object, &mut |fact, _| all_facts.push(fact));
            let step = order::step(object);
            if step != Some(SyncStep::default()) {
                steps.push(UnusualStep {
                    identity: identity_hash(&object.id),
                    step,
                });
            }
        }
        // Beside an object that comes late, an ordinary workload is early too.
        let has_late = steps
            .iter()
            .any(|unusual| unusual.step > Some(SyncStep::default()));
        let is_early = |object: &&Object| {
            (has_late || order::is_unusual(object)) && !order::needs(object).is_empty()
        };
        Summary {
            identities: objects
                .iter()
                .map(|object| identity_hash(&object.id))
                .collect(),
            facts: fitted(all_facts).into(),
            early: objects.iter().filter(is_early).cloned().collect(),
            steps: steps.into(),
            has_workflow: objects
                .iter()
                .any(|object| object.id.of.is("Workflow.argoproj.io")),
            ..Summary::default()
        }
    }

    pub fn has_errors(&self) -> bool {
        has_errors(&self.verdicts) || has_errors(&self.warnings)
    }
}

pub fn identity_hash(id: &Id) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}
