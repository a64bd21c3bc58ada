//! Finds the fields that the checks of a release are about.

use crate::object::Object;
use crate::value::Value;

/// A Pod, or the template for pods in one of Kubernetes' own kinds.
pub fn pod_of(object: &Object) -> Option<&Value> {
    let value = &object.value;
    match object.id.of.kind.as_str() {
        "Pod" => Some(value),
        "PodTemplate" => value.get("template"),
        "CronJob" => value["spec"]["jobTemplate"]["spec"].get("template"),
        "DaemonSet"
        | "Deployment"
        | "Job"
        | "ReplicaSet"
        | "ReplicationController"
        | "StatefulSet" => value["spec"].get("template"),
        _ => None,
    }
}

/// Visits what is set at a dotted path. A list on the way stands for each of its items, but one at the end does not.
pub fn visit<'v>(holder: &'v Value, path: &str, visitor: &mut impl FnMut(&'v Value)) {
    let Some((key, rest)) = path.split_once('.') else {
        if holder[path].is_set() {
            visitor(&holder[path]);
        }
        return;
    };
    match &holder[key] {
        Value::List(items) => {
            for item in items {
                visit(item, rest, visitor);
            }
        }
        mapping @ Value::Map(_) => visit(mapping, rest, visitor),
        _ => {}
    }
}
