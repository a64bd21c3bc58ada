//! The containers of a Workflow's pod.

use crate::admission::UNKNOWN;
use crate::admission::made::Sources;
use crate::admission::stored::edit::{fill, items_at, mapping, push, put};
use crate::value::{Value, value};

pub const RUN_VOLUME: &str = "var-run-argo";
pub const STAGING_VOLUME: &str = "argo-staging";

/// Whether it is one of those that the controller adds to a pod.
pub fn is_executor(container: &Value) -> bool {
    matches!(container["name"].text(), "init" | "supervisor" | "wait")
}

/// Sets `containers` and `initContainers`, as the template has them. `path` is the template's.
pub fn add_written(spec: &mut Value, template: &Value, path: &str, sources: &mut Sources) {
    spec.set("containers", main_containers(template, path, sources));
    let main = spec["containers"]
        .items()
        .iter()
        .find(|one| one["name"] == "main");
    let main_mounts = main.map_or(Value::Null, |main| main["volumeMounts"].clone());
    for (written, list) in [
        ("initContainers", "initContainers"),
        ("sidecars", "containers"),
    ] {
        for (index, container) in template[written].items().iter().enumerate() {
            let mut container = container.clone();
            if container.remove("mirrorVolumeMounts") == Some(Value::Bool(true)) {
                add_mounts(&mut container, &main_mounts);
            }
            let place = spec[list].items().len();
            sources.copied(
                format!("spec.{list}[{place}]"),
                format!("{path}.{written}[{index}]"),
            );
            push(spec.entry(list), container);
        }
    }
}

fn main_containers(template: &Value, path: &str, sources: &mut Sources) -> Vec<Value> {
    if template["containerSet"].is_set() {
        let set = &template["containerSet"];
        let mut containers = set["containers"].items().to_vec();
        for (index, container) in containers.iter_mut().enumerate() {
            container.remove("dependencies");
            add_mounts(container, &set["volumeMounts"]);
            let source = format!("{path}.containerSet.containers[{index}]");
            sources.copied(format!("spec.containers[{index}]"), source);
        }
        return containers;
    }
    let Some(key) = ["container", "script"]
        .into_iter()
        .find(|key| template[key].is_set())
    else {
        return vec![executor_as_main()];
    };
    sources.copied("spec.containers[0]", format!("{path}.{key}"));
    let mut main = template[key].clone();
    put(&mut main, "name", "main");
    if let Some(source) = main.remove("source") {
        if source != "" {
            push(main.entry("args"), "/argo/staging/script".into());
        }
        push(
            main.entry("volumeMounts"),
            mount(STAGING_VOLUME, "/argo/staging"),
        );
    }
    vec![main]
}

/// What runs a `resource` or `data` template. Its settings are the controller's, so it gets some that pass.
fn executor_as_main() -> Value {
    let unknown_amounts = value!({"cpu": UNKNOWN, "memory": UNKNOWN});
    value!({
        "image": UNKNOWN,
        "name": "main",
        "resources": {"limits": unknown_amounts, "requests": unknown_amounts},
        "securityContext": {
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "privileged": false,
            "readOnlyRootFilesystem": true,
            "runAsNonRoot": true,
            "runAsUser": 8737,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    })
}

/// What the controller adds to every container, so that its executor can run the command.
pub fn wrap(spec: &mut Value) {
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            let name = container["name"].clone();
            let variable = mapping([("name", "ARGO_CONTAINER_NAME".into()), ("value", name)]);
            push(container.entry("env"), variable);
            push(
                container.entry("volumeMounts"),
                mount(RUN_VOLUME, "/var/run/argo"),
            );
        }
    }
    for container in items_at(spec, "containers") {
        if container["command"].is_null() {
            // They are then the image's.
            fill(container, "args", UNKNOWN);
        }
        put(container, "command", UNKNOWN);
    }
}

fn add_mounts(container: &mut Value, mounts: &Value) {
    for mount in mounts.items() {
        push(container.entry("volumeMounts"), mount.clone());
    }
}

fn mount(volume: &str, path: &str) -> Value {
    mapping([("mountPath", path.into()), ("name", volume.into())])
}
