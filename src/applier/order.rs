//! Objects that an applier takes up before what they need is there.
//!
//! Flux applies CRDs, Namespaces and classes, then has the server try all the rest, and applies none of it unless all
//! passes. Argo CD goes by hooks and waves, and waits until each is healthy.

pub use super::argo_cd::{Step, step};
use super::{Kind, flux};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};

/// An object without which another's pod is refused, or cannot start.
pub struct Need {
    pub needed: Id,
    pub field: FieldPath,
}

/// Whether an object's place in the order is unusual, so that it may come before what it needs.
pub fn is_unusual(object: &Object) -> bool {
    object.id.of.is("Pod") || step(object).is_some_and(|step| step != Step::default())
}

pub fn needs(object: &Object) -> Vec<Need> {
    let pod = match (object.id.of.group.as_str(), object.id.of.kind.as_str()) {
        ("", "Pod") => &object.value["spec"],
        ("batch", "Job") | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => {
            object.value.at("spec.template.spec")
        }
        _ => return Vec::new(),
    };
    let mut needs = Vec::new();
    let mut add = |kind: &str, holder: &Value, key: &str| {
        let name = &holder[key];
        // A controller makes the account `default` in every namespace.
        let is_given = kind == "ServiceAccount" && name == "default";
        if name.text().is_empty() || is_given || holder["optional"].is_true() {
            return;
        }
        let needed = Id {
            of: GroupKind::new("", kind),
            namespace: object.id.namespace.clone(),
            name: name.text().into(),
        };
        if needs.iter().all(|need: &Need| need.needed != needed) {
            needs.push(Need {
                needed,
                field: object.value.path_of(name).unwrap_or_default(),
            });
        }
    };
    add(
        "ServiceAccount",
        pod,
        if pod["serviceAccountName"].is_set() {
            "serviceAccountName"
        } else {
            "serviceAccount"
        },
    );
    for volume in pod["volumes"].items() {
        add("ConfigMap", &volume["configMap"], "name");
        add("Secret", &volume["secret"], "secretName");
        add(
            "PersistentVolumeClaim",
            &volume["persistentVolumeClaim"],
            "claimName",
        );
        for source in volume.at("projected.sources").items() {
            add("ConfigMap", &source["configMap"], "name");
            add("Secret", &source["secret"], "name");
        }
    }
    for container in pod["initContainers"]
        .items()
        .iter()
        .chain(pod["containers"].items())
    {
        for source in container["envFrom"].items() {
            add("ConfigMap", &source["configMapRef"], "name");
            add("Secret", &source["secretRef"], "name");
        }
        for variable in container["env"].items() {
            add(
                "ConfigMap",
                variable.at("valueFrom.configMapKeyRef"),
                "name",
            );
            add("Secret", variable.at("valueFrom.secretKeyRef"), "name");
        }
    }
    needs
}

/// Why an applier that has both objects cannot get past `object` while the needed one is not in the cluster.
pub fn obstacle(kind: Kind, object: &Object, need: &Need, needed_at: Step) -> Option<Problem> {
    let needed = &need.needed;
    let problem = match kind {
        // Of all that a pod needs, admission looks up only its account.
        Kind::Flux
            if object.id.of.is("Pod")
                && needed.of.is("ServiceAccount")
                && flux::ignores(object).is_none() =>
        {
            let message =
                format!("Flux tries this Pod before it makes {needed}, and then applies nothing");
            Problem::new(Code::ApplyOrder, message)
                .hint("use a Deployment or a Job, whose pods are made after the apply")
        }
        Kind::ArgoCd if step(object).is_some_and(|step| step < needed_at) => {
            let message = format!(
                "Argo CD waits for this {} before it makes {needed}",
                object.id.of.kind
            );
            // A hook is deleted at every sync, which a claim must never be.
            let hint = if needed.of.is("PersistentVolumeClaim") {
                format!(
                    "move the {} to the claim's own phase and wave, as with `hook: Sync`",
                    object.id.of.kind
                )
            } else {
                format!(
                    "give the {} the same hook and an earlier wave",
                    needed.of.kind
                )
            };
            Problem::new(Code::ApplyOrder, message).hint(hint)
        }
        _ => return None,
    };
    Some(problem.field(need.field.clone()))
}
