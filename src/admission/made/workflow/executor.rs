//! The containers that Argo's controller adds to a pod, to run its executor.

use super::config::ArgoConfig;
use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{mapping, push, put};
use crate::value::{Value, value};

pub fn is_executor(container: &Value) -> bool {
    matches!(container["name"].text(), "init" | "supervisor" | "wait")
}

/// They come before the template's own. `workflow` is the Workflow's `spec`.
pub fn add_to(spec: &mut Value, workflow: &Value, template: &Value, config: Option<&ArgoConfig>) {
    let mut companion = "supervisor";
    if !config.is_some_and(ArgoConfig::is_initless) {
        companion = "wait";
        let init = container("init", template, config);
        push(spec.entry("initContainers"), init);
    }
    if needs_companion(workflow, template) {
        let companion = container(companion, template, config);
        push(spec.entry("containers"), companion);
    }
}

/// Where the executor is the main container, a second one is needed only to save its log.
fn needs_companion(workflow: &Value, template: &Value) -> bool {
    if template["resource"].is_null() {
        return template["data"].is_null();
    }
    match template.at("archiveLocation.archiveLogs") {
        Value::Bool(archives_logs) => *archives_logs,
        _ => workflow["archiveLogs"].is_true(),
    }
}

pub fn container(name: &str, template: &Value, config: Option<&ArgoConfig>) -> Value {
    let mut container = mapping([("name", name.into())]);
    // The controller's flags come before its ConfigMap for the image, and the rest differs by step and by release.
    for key in [
        "args",
        "command",
        "env",
        "image",
        "imagePullPolicy",
        "volumeMounts",
    ] {
        container.set(key, UNKNOWN);
    }
    let Some(config) = config else {
        let amounts = value!({"limits": UNKNOWN, "requests": UNKNOWN});
        container.set("resources", amounts);
        container.set("securityContext", UNKNOWN);
        return container;
    };
    for key in ["resources", "securityContext"] {
        let setting = &config.executor()[key];
        if !setting.is_null() {
            container.set(key, setting.clone());
        }
    }
    if template["resource"].is_set() && container["securityContext"].is_null() {
        container.set("securityContext", locked_down(name));
    }
    container
}

/// The default in a `resource` template's pod.
fn locked_down(container: &str) -> Value {
    let mut context = value!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "privileged": false,
        "runAsNonRoot": true,
        "runAsUser": 8737,
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    if container == "main" {
        put(&mut context, "readOnlyRootFilesystem", true);
    }
    context
}
