//! What a Workflow needs for the sake of Argo Workflows' controller, rather than of the Job.

use crate::builtins::build::Build;
use crate::builtins::workload::security;
use crate::quantity;
use crate::value::{Value, value};

/// Requests for Argo's own containers. They are small, so that they stay below any limit that its operator has set.
const EXECUTOR_REQUESTS: [(&str, &str); 2] = [("cpu", "10m"), ("memory", "64Mi")];

/// Spells a template as the controller writes it back.
///
/// The controller updates the whole Workflow from its Go types, and `spec.templates` is one atomic field. If that
/// changed a byte, Flux would rewrite a running Workflow at every interval, and Argo CD would call it out of sync.
pub fn spell_as_stored(template: &mut Value) {
    for always_written in ["inputs", "outputs", "metadata"] {
        if template[always_written].is_null() {
            template.set(always_written, value!({}));
        }
    }
    for key in ["container", "script", "tolerations"] {
        if let Some(part) = template.get_mut(key) {
            drop_empty_strings(part);
        }
    }
    for key in ["container", "script"] {
        if let Some(container) = template.get_mut(key) {
            spell_quantities(container.get_mut("resources"));
        }
    }
    if let Some(volumes) = template.get_mut("volumes") {
        for volume in volumes.items_mut() {
            spell_quantities(
                volume
                    .get_mut("emptyDir")
                    .and_then(|empty| empty.get_mut("sizeLimit")),
            );
        }
    }
    let Some(tasks) = template.get_mut("dag").and_then(|dag| dag.get_mut("tasks")) else {
        return;
    };
    for task in tasks.items_mut() {
        if task["arguments"].is_null() {
            task.set("arguments", value!({}));
        }
        if let Some(inline) = task.get_mut("inline") {
            spell_as_stored(inline);
        }
    }
}

fn spell_quantities(amounts: Option<&mut Value>) {
    if let Some(amounts) = amounts {
        amounts.map_strings(&|amount| quantity::canonical(amount).unwrap_or_else(|| amount.into()));
    }
}

/// Go leaves out a field whose string is empty. An empty item of a list, such as an argument, stays.
fn drop_empty_strings(value: &mut Value) {
    for item in value.items_mut() {
        drop_empty_strings(item);
    }
    if let Value::Map(map) = value {
        map.retain(|_, field| field != "");
        for (_, field) in map.iter_mut() {
            drop_empty_strings(field);
        }
    }
}

/// A `podSpecPatch` for the containers `init` and `wait` that Argo adds, if the Project would refuse them as they are.
pub fn executor_patch(build: &Build) -> Option<String> {
    let mut settings = Value::Null;
    if let Some(requests) = executor_requests(build) {
        settings.set("resources", value!({"requests": requests}));
    }
    if security::is_restricted(build) {
        settings.set(
            "securityContext",
            Value::of(&security::restricted_container()),
        );
    }
    if settings.is_null() {
        return None;
    }
    let named = |name: &str| {
        let mut container = settings.clone();
        container.set("name", name);
        container
    };
    let patch = value!({"initContainers": [named("init")], "containers": [named("wait")]});
    Some(patch.to_string())
}

/// By default they have none, and a quota on a resource's requests refuses a pod in which any container has none.
fn executor_requests(build: &Build) -> Option<Value> {
    let quota = build.project()?.value.at("spec.quota");
    let mut requests = Value::Null;
    for (resource, amount) in EXECUTOR_REQUESTS {
        let hard = &quota["hard"];
        let is_counted = quota[resource].is_set()
            || hard[resource].is_set()
            || hard[&format!("requests.{resource}")].is_set();
        if is_counted && quota["defaultRequests"][resource].is_null() {
            requests.set(resource, amount);
        }
    }
    requests.is_set().then_some(requests)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_spelled_as_the_controller_writes_it() {
        let mut template = value!({"dag": {"tasks": [{"inline": {"container": {
            "args": [""],
            "env": [{"name": "EMPTY", "value": ""}],
            "resources": {"requests": {"cpu": "0.5", "memory": "1024Mi"}},
        }}}]}});
        spell_as_stored(&mut template);
        let inline = value!({
            "container": {
                "args": [""],
                "env": [{"name": "EMPTY"}],
                "resources": {"requests": {"cpu": "500m", "memory": "1Gi"}},
            },
            "inputs": {},
            "metadata": {},
            "outputs": {},
        });
        let expected = value!({
            "dag": {"tasks": [{"arguments": {}, "inline": inline}]},
            "inputs": {},
            "metadata": {},
            "outputs": {},
        });
        assert_eq!(template, expected);
    }
}
