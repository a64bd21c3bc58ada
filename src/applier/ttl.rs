//! Runs that the cluster deletes once they have ended. An applier makes them again, and so they run without end.

use super::{Actor, Handler, argo_cd};
use crate::admission::made::{ArgoConfig, ArgoConfigs};
use crate::object::{GroupKind, Object};
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};

/// The field that deletes a run, and the appliers that would make it again.
pub struct EndlessRun {
    pub field: &'static str,
    pub by: Vec<Actor>,
}

pub fn is_run(of: &GroupKind) -> bool {
    of.is("Job.batch") || of.is("Workflow.argoproj.io")
}

/// The field that deletes a run once it has ended.
pub fn field_of(object: &Object) -> Option<&'static str> {
    let spec = &object.value["spec"];
    if !is_run(&object.id.of) {
        None
    } else if spec["ttlSecondsAfterFinished"].is_set() {
        Some("spec.ttlSecondsAfterFinished")
    } else if has_ttl_strategy(spec) {
        Some("spec.ttlStrategy")
    } else {
        None
    }
}

impl EndlessRun {
    pub fn of(handler: Handler, object: &Object) -> Option<EndlessRun> {
        let field = field_of(object)?;
        let mut by = handler.actors().to_vec();
        by.retain(|actor| makes_again(handler, *actor, object));
        if by.is_empty() {
            return None;
        }
        Some(EndlessRun { field, by })
    }

    /// `Flux`, or `Flux or Argo CD`.
    pub fn appliers(&self) -> String {
        self.by
            .iter()
            .map(Actor::to_string)
            .collect::<Vec<_>>()
            .join(" or ")
    }

    pub fn warning(&self, object: &Object) -> Problem {
        let message = format!(
            "this {} runs again and again: its TTL deletes it, and {} makes it anew",
            object.id.of.kind,
            self.appliers()
        );
        Problem::new(Code::RunsAgain, message)
            .key(self.field)
            .hint("remove the TTL, or use a CronJob to repeat it")
    }
}

/// A setting of Argo Workflows' controller that deletes every Workflow once it has ended.
pub fn controller_setting(object: &Object) -> Option<Problem> {
    if !ArgoConfigs::reads(&object.id) {
        return None;
    }
    let setting = |name: &str| ArgoConfig::setting(object, name).unwrap_or_default();
    let name = if !setting("retentionPolicy").entries().is_empty() {
        "retentionPolicy"
    } else if has_ttl_strategy(&setting("workflowDefaults")["spec"]) {
        "workflowDefaults"
    } else {
        return None;
    };
    let message = format!(
        "`{name}` deletes Workflows that have ended, so those in this repository run again and again"
    );
    let is_under_one_key = object.value.at("data.config").is_set();
    let key = if is_under_one_key { "config" } else { name };
    let problem = Problem::new(Code::RunsAgain, message)
        .key(FieldPath::from("data").key(key))
        .hint("set a TTL only on Workflows that are not in Git");
    Some(problem)
}

/// Whether an applier makes an object again once it is gone.
fn makes_again(handler: Handler, actor: Actor, object: &Object) -> bool {
    if let Handler::Helm(release) = handler {
        return release.corrects_drift(object);
    }
    // Argo CD does not miss a hook.
    if actor == Actor::ArgoCd && argo_cd::hook(object).is_some() {
        return false;
    }
    let applier = actor.applier();
    applier.is_none_or(|kind| kind.ignores(object).is_none())
}

fn has_ttl_strategy(spec: &Value) -> bool {
    spec["ttlStrategy"]
        .entries()
        .iter()
        .any(|(_, seconds)| seconds.is_set())
}
