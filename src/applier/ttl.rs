//! Runs that the cluster deletes once they have ended. An applier makes them again, and so they run without end.

use super::{Applier, Kind, argo_cd};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};
use crate::yaml::{self, Duplicates};

/// The field that deletes a run, and the appliers that would make it again.
pub struct Loop {
    pub field: &'static str,
    pub by: Vec<Kind>,
}

pub fn is_run(object: &Object) -> bool {
    object.id.of.is("Job.batch") || object.id.of.is("Workflow.argoproj.io")
}

impl Loop {
    pub fn of(applier: &Applier, object: &Object) -> Option<Loop> {
        if !is_run(object) {
            return None;
        }
        let spec = &object.value["spec"];
        let field = if spec["ttlSecondsAfterFinished"].is_set() {
            "spec.ttlSecondsAfterFinished"
        } else if has_ttl_strategy(spec) {
            "spec.ttlStrategy"
        } else {
            return None;
        };
        // Argo CD does not miss a hook.
        let misses = |kind: &Kind| {
            kind.ignores(object).is_none()
                && (*kind == Kind::Flux || argo_cd::hook(object).is_none())
        };
        let by: Vec<Kind> = applier.kinds().iter().copied().filter(misses).collect();
        (!by.is_empty()).then_some(Loop { field, by })
    }

    /// `Flux`, or `Flux or Argo CD`.
    pub fn appliers(&self) -> String {
        self.by
            .iter()
            .map(Kind::to_string)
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
    if !object.id.of.is("ConfigMap") || !object.id.name.ends_with("workflow-controller-configmap") {
        return None;
    }
    let data = &object.value["data"];
    let parsed = |key: &str| {
        let documents = yaml::read_text("", data[key].text(), Duplicates::Warn, &mut Vec::new());
        documents
            .into_iter()
            .next()
            .map(|document| document.value)
            .unwrap_or_default()
    };
    // The settings are each a key of the ConfigMap, or are all under `config`.
    let all = parsed("config");
    let setting = |name: &str| {
        if all.is_set() {
            all[name].clone()
        } else {
            parsed(name)
        }
    };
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
    let field = FieldPath::from("data").key(if all.is_set() { "config" } else { name });
    Some(
        Problem::new(Code::RunsAgain, message)
            .key(field)
            .hint("set a TTL only on Workflows that are not in Git"),
    )
}

fn has_ttl_strategy(spec: &Value) -> bool {
    spec["ttlStrategy"]
        .entries()
        .iter()
        .any(|(_, seconds)| seconds.is_set())
}
