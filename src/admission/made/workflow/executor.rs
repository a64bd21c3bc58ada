//! The containers that Argo's controller adds to a pod, to run its executor.

use super::config::ArgoConfig;
use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{mapping, push, put};
use crate::value::{Value, value};

pub fn is_executor(container: &Value) -> bool {
    matches!(container["name"].text(), "init" | "supervisor" | "wait")
}

/// They come before the template's own.
pub fn add_to(spec: &mut Value, template: &Value, config: &ArgoConfig) {
    let mut companion = "supervisor";
    if !config.is_initless() {
        companion = "wait";
        let init = container("init", template, config);
        push(spec.entry("initContainers"), init);
    }
    // In these two, the executor is the main container.
    if template["resource"].is_null() && template["data"].is_null() {
        let companion = container(companion, template, config);
        push(spec.entry("containers"), companion);
    }
}

/// What runs a `resource` or `data` template. If its settings are not known, it gets some that pass.
pub fn as_main(template: &Value, config: Option<&ArgoConfig>) -> Value {
    if let Some(config) = config {
        return container("main", template, config);
    }
    let unknown_amounts = value!({"cpu": UNKNOWN, "memory": UNKNOWN});
    value!({
        "image": UNKNOWN,
        "name": "main",
        "resources": {"limits": unknown_amounts, "requests": unknown_amounts},
        "securityContext": locked_down("main"),
    })
}

fn container(name: &str, template: &Value, config: &ArgoConfig) -> Value {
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
