//! What Metacontroller has applied of a child that the cluster has. A response that lists just that changes nothing.

use super::{dynamic_apply, managed_fields};
use crate::object::{Id, Object};
use crate::value::{Value, from_json};

const LAST_APPLIED: &str = "metacontroller.k8s.io/last-applied-configuration";

pub struct Applied {
    pub object: Object,
    pub strategy: Strategy,
}

/// Metacontroller's `--apply-strategy`. A request does not name it, but each leaves its trace on a child.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strategy {
    Dynamic,
    ServerSide,
    /// The child was adopted, or last applied in another version of its API.
    Unknown,
}

impl Applied {
    pub fn of(child: &Object, parent_uid: &str) -> Applied {
        let (value, strategy) = if let Some(value) = last_applied(child) {
            (value, Strategy::Dynamic)
        } else if let Some(value) = owned_fields(child, parent_uid) {
            (value, Strategy::ServerSide)
        } else {
            (whole(child), Strategy::Unknown)
        };
        let id = child.id.clone();
        Applied {
            object: Object { id, value },
            strategy,
        }
    }

    /// Whether Metacontroller finds nothing to update when it is given this again.
    pub fn matches(&self, live: &Object) -> bool {
        match self.strategy {
            Strategy::Dynamic => {
                let mut applied = self.object.clone();
                applied.drop_server_fields();
                dynamic_apply::is_unchanged_by(&live.value, &applied.value)
            }
            // A field that someone else edits becomes theirs.
            Strategy::ServerSide => true,
            Strategy::Unknown => false,
        }
    }

    /// As the hook gave it, without the label or annotation by which Metacontroller knows its children.
    pub fn as_given(&self) -> Value {
        let marks = [
            ("labels", "controller-uid"),
            ("annotations", "metacontroller.k8s.io/decorator-controller"),
        ];
        let mut given = self.object.value.clone();
        let metadata = given.entry("metadata");
        for (field, key) in marks {
            if let Some(map) = metadata.get_mut(field)
                && map.remove(key).is_some()
                && map.entries().is_empty()
            {
                metadata.remove(field);
            }
        }
        given
    }
}

fn last_applied(child: &Object) -> Option<Value> {
    let value = from_json(child.annotation(LAST_APPLIED).as_bytes()).ok()?;
    let applied = Object::new(value).ok()?;
    // Whoever may edit the child may edit the annotation, so it cannot name another object.
    let without_namespace = Id {
        namespace: "".into(),
        ..child.id.clone()
    };
    let is_same = applied.id == child.id || applied.id == without_namespace;
    // Metacontroller takes another version for another object, and would delete this one.
    (is_same && applied.api_version() == child.api_version()).then_some(applied.value)
}

/// Listing more would take over what admission and other controllers have added.
fn owned_fields(child: &Object, parent_uid: &str) -> Option<Value> {
    let metadata = &child.value["metadata"];
    let owner = format!(r#"k:{{"uid":"{parent_uid}"}}"#);
    let entry = metadata["managedFields"].items().iter().find(|entry| {
        // A flag can rename the manager, but it is always the one that sets the owner.
        let owners = entry.at("fieldsV1.f:metadata.f:ownerReferences");
        let is_ours = entry["manager"] == "metacontroller" || owners.get(&owner).is_some();
        is_ours && entry["operation"] == "Apply" && entry["subresource"].text().is_empty()
    })?;
    if entry["apiVersion"].is_set() && entry["apiVersion"] != child.api_version() {
        return None;
    }
    let mut owned = managed_fields::extract(&child.value, &entry["fieldsV1"]);
    for key in ["apiVersion", "kind"] {
        owned.set(key, child.value[key].clone());
    }
    let its_metadata = owned.entry("metadata");
    for key in ["name", "namespace"] {
        if metadata[key].is_set() {
            its_metadata.set(key, metadata[key].clone());
        }
    }
    // Metacontroller adds the parent itself.
    if let Some(Value::List(mut owners)) = its_metadata.remove("ownerReferences") {
        owners.retain(|owner| owner["uid"] != parent_uid);
        if !owners.is_empty() {
            its_metadata.set("ownerReferences", owners);
        }
    }
    Some(owned)
}

fn whole(child: &Object) -> Value {
    let mut bare = child.clone();
    bare.drop_server_fields();
    if let Some(annotations) = bare.value.entry("metadata").get_mut("annotations") {
        annotations.remove(LAST_APPLIED);
    }
    bare.value
}
