//! Objects that an applier takes up before what they need is there.
//!
//! Flux applies CRDs, Namespaces and classes, then has the server try all the rest, and applies none of it unless all
//! passes. Argo CD goes by hooks and waves, and waits until each is healthy.

pub use super::argo_cd::{SyncStep, step};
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
    object.id.of.is("Pod") || step(object).is_some_and(|step| step != SyncStep::default())
}

pub fn needs(object: &Object) -> Vec<Need> {
    let pod = match (object.id.of.group.as_str(), object.id.of.kind.as_str()) {
        ("", "Pod") => &object.value["spec"],
        ("batch", "Job") | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet") => {
            object.value.at("spec.template.spec")
        }
        _ => return Vec::new(),
    };
    let mut needs = Needs {
        object,
        found: Vec::new(),
    };
    needs.add_service_account(pod);
    for volume in pod["volumes"].items() {
        needs.add_volume(volume);
    }
    for containers in [&pod["initContainers"], &pod["containers"]] {
        for container in containers.items() {
            needs.add_environment(container);
        }
    }
    needs.found
}

/// Why an applier that has both objects cannot get past `object` while the needed one is not in the cluster.
pub fn obstacle(kind: Kind, object: &Object, need: &Need, needed_at: SyncStep) -> Option<Problem> {
    let problem = match kind {
        Kind::Flux => flux_obstacle(object, &need.needed)?,
        Kind::ArgoCd => argo_cd_obstacle(object, &need.needed, needed_at)?,
    };
    Some(problem.field(need.field.clone()))
}

/// What one object needs, each at the first field that names it.
struct Needs<'a> {
    object: &'a Object,
    found: Vec<Need>,
}

impl Needs<'_> {
    fn add_service_account(&mut self, pod: &Value) {
        let key = if pod["serviceAccountName"].is_set() {
            "serviceAccountName"
        } else {
            "serviceAccount"
        };
        // A controller makes the account `default` in every namespace.
        if pod[key].text() != "default" {
            self.add("ServiceAccount", pod, key);
        }
    }

    fn add_volume(&mut self, volume: &Value) {
        self.add("ConfigMap", &volume["configMap"], "name");
        self.add("Secret", &volume["secret"], "secretName");
        self.add(
            "PersistentVolumeClaim",
            &volume["persistentVolumeClaim"],
            "claimName",
        );
        for source in volume.at("projected.sources").items() {
            self.add("ConfigMap", &source["configMap"], "name");
            self.add("Secret", &source["secret"], "name");
        }
    }

    fn add_environment(&mut self, container: &Value) {
        for source in container["envFrom"].items() {
            self.add("ConfigMap", &source["configMapRef"], "name");
            self.add("Secret", &source["secretRef"], "name");
        }
        for variable in container["env"].items() {
            let source = &variable["valueFrom"];
            self.add("ConfigMap", &source["configMapKeyRef"], "name");
            self.add("Secret", &source["secretKeyRef"], "name");
        }
    }

    /// Adds the object that `reference` names under `key`, unless it is optional.
    fn add(&mut self, kind: &str, reference: &Value, key: &str) {
        let name = &reference[key];
        if name.text().is_empty() || reference["optional"].is_true() {
            return;
        }
        let needed = Id {
            of: GroupKind::new("", kind),
            namespace: self.object.id.namespace.clone(),
            name: name.text().into(),
        };
        if self.found.iter().all(|need| need.needed != needed) {
            let field = self.object.value.path_of(name).unwrap_or_default();
            self.found.push(Need { needed, field });
        }
    }
}

fn flux_obstacle(object: &Object, needed: &Id) -> Option<Problem> {
    // Of all that a pod needs, admission looks up only its account.
    let is_looked_up = object.id.of.is("Pod") && needed.of.is("ServiceAccount");
    if !is_looked_up || flux::ignores(object).is_some() {
        return None;
    }
    let message = format!("Flux tries this Pod before it makes {needed}, and then applies nothing");
    let hint = "use a Deployment or a Job, whose pods are made after the apply";
    Some(Problem::new(Code::ApplyOrder, message).hint(hint))
}

fn argo_cd_obstacle(object: &Object, needed: &Id, needed_at: SyncStep) -> Option<Problem> {
    if step(object)? >= needed_at {
        return None;
    }
    let kind = &object.id.of.kind;
    let message = format!("Argo CD waits for this {kind} before it makes {needed}");
    // A hook is deleted at every sync, which a claim must never be.
    let hint = if needed.of.is("PersistentVolumeClaim") {
        format!("move the {kind} to the claim's own phase and wave, as with `hook: Sync`")
    } else {
        format!(
            "give the {} the same hook and an earlier wave",
            needed.of.kind
        )
    };
    Some(Problem::new(Code::ApplyOrder, message).hint(hint))
}
