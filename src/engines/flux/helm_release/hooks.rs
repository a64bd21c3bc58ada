//! Which of a chart's hooks are among its children.

use super::render::Rendering;
use crate::problem::{Code, Problem};
use crate::value::Value;

const ANNOTATION: &str = "helm.sh/hook";
/// Helm drops an object that names any other, such as Helm 2's `crd-install`.
const EVENTS: [&str; 10] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
    "test",
    "test-success",
];

pub fn is_hook(object: &Value) -> bool {
    object["metadata"]["annotations"].get(ANNOTATION).is_some()
}

/// Those of an install or an upgrade. In a preview the others are no loss, as Helm still has them.
pub fn keep_those_that_run(
    rendering: &Rendering,
    manifests: Vec<Value>,
    notes: &mut Vec<Problem>,
) -> Vec<Value> {
    let mut kept = Vec::new();
    for object in manifests {
        let events = object["metadata"]["annotations"][ANNOTATION].text();
        if !is_hook(&object) || runs(events, rendering.spec) {
            kept.push(object);
        } else if !rendering.context.is_preview {
            let kind = object["kind"].text();
            let name = object["metadata"]["name"].text();
            let message = format!("the chart's `{events}` hook is dropped: {kind} {name}");
            notes.push(Problem::new(Code::HelmHook, message).field(rendering.chart_field()));
        }
    }
    kept
}

fn runs(annotation: &str, spec: &Value) -> bool {
    let annotation = annotation.to_lowercase();
    let events: Vec<&str> = annotation.split(',').map(str::trim).collect();
    let runs_at = |action: &str| {
        events.iter().any(|event| event.ends_with(action))
            && !spec[action]["disableHooks"].is_true()
    };
    events.iter().all(|event| EVENTS.contains(event)) && (runs_at("install") || runs_at("upgrade"))
}
