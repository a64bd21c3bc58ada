//! The containers of a Workflow's pod.

use super::config::ArgoConfig;
use super::executor;
use super::merge::fill_in;
use crate::admission::UNKNOWN;
use crate::admission::made::Sources;
use crate::admission::stored::edit::{fill, items_at, mapping, push, put};
use crate::value::Value;

pub const RUN_VOLUME: &str = "var-run-argo";
pub const STAGING_VOLUME: &str = "argo-staging";

/// Adds to `containers` and `initContainers` what the template has. `path` is the template's.
pub fn add_written(
    spec: &mut Value,
    template: &Value,
    path: &str,
    config: Option<&ArgoConfig>,
    sources: &mut Sources,
) {
    for mut main in main_containers(template, path, config) {
        if let Some(config) = config {
            fill_in(&mut main.container, config.main_container());
        }
        let place = spec["containers"].items().len();
        if let Some(source) = main.source {
            sources.copied(format!("spec.containers[{place}]"), source);
        }
        push(spec.entry("containers"), main.container);
    }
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

struct Main {
    container: Value,
    /// Where it is written, unless it is the controller's own.
    source: Option<String>,
}

fn main_containers(template: &Value, path: &str, config: Option<&ArgoConfig>) -> Vec<Main> {
    if template["containerSet"].is_set() {
        return containers_of_set(&template["containerSet"], path);
    }
    let Some(key) = ["container", "script"]
        .into_iter()
        .find(|key| template[key].is_set())
    else {
        return vec![Main {
            container: executor::container("main", template, config),
            source: None,
        }];
    };
    let mut container = template[key].clone();
    put(&mut container, "name", "main");
    if let Some(source) = container.remove("source") {
        if source != "" {
            push(container.entry("args"), "/argo/staging/script".into());
        }
        push(
            container.entry("volumeMounts"),
            mount(STAGING_VOLUME, "/argo/staging"),
        );
    }
    vec![Main {
        container,
        source: Some(format!("{path}.{key}")),
    }]
}

fn containers_of_set(set: &Value, path: &str) -> Vec<Main> {
    let mut found = Vec::new();
    for (index, container) in set["containers"].items().iter().enumerate() {
        let mut container = container.clone();
        container.remove("dependencies");
        add_mounts(&mut container, &set["volumeMounts"]);
        found.push(Main {
            container,
            source: Some(format!("{path}.containerSet.containers[{index}]")),
        });
    }
    found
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
