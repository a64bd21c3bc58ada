//! A sync request as a hook gets it, and the response to it.

use super::Flavor;
use crate::object::{Id, Object};
use crate::value::{Value, from_json, value};

const LAST_APPLIED: &str = "metacontroller.k8s.io/last-applied-configuration";

pub struct SyncRequest {
    /// As a file would have it: without its status and the fields that the server sets.
    pub parent: Object,
    /// What the last response asked for.
    pub status: Value,
    /// The children that the cluster has.
    pub observed: Vec<Object>,
    flavor: Flavor,
    is_finalizing: bool,
}

impl SyncRequest {
    /// An error means that the request is not Metacontroller's.
    pub fn read(body: &[u8]) -> Result<SyncRequest, String> {
        let mut request =
            from_json(body).map_err(|error| format!("the request is not JSON: {error}"))?;
        let is_decorator = request[Flavor::Decorator.parent_key()].is_set();
        let flavor = if is_decorator {
            Flavor::Decorator
        } else {
            Flavor::Composite
        };
        let parent_key = flavor.parent_key();
        let children_key = flavor.children_key();
        let mut parent = Object::new(request.remove(parent_key).unwrap_or_default())
            .map_err(|problem| format!("`{parent_key}` is not valid: {}", problem.message))?;
        let observed = observed(&request[children_key])
            .ok_or_else(|| format!("`{children_key}` must map each type to its objects by name"))?;
        let status = parent.value.remove("status").unwrap_or_default();
        parent.drop_server_fields();
        Ok(SyncRequest {
            parent,
            status,
            observed,
            flavor,
            is_finalizing: request["finalizing"].is_true(),
        })
    }

    /// The observed children in the form that leaves each as it is.
    pub fn unchanged_children(&self) -> Vec<Value> {
        self.observed.iter().map(as_last_applied).collect()
    }

    /// Metacontroller deletes every child that it leaves out.
    pub fn response(&self, status: Value, children: Vec<Value>) -> String {
        let mut response = value!({});
        response.set("status", status);
        response.set(self.flavor.children_key(), children);
        if self.is_finalizing {
            response.set("finalized", true);
        }
        response.to_string()
    }
}

/// They come by type, and then by name.
fn observed(by_type: &Value) -> Option<Vec<Object>> {
    let is_mapping = |value: &Value| value.is_null() || value.as_map().is_some();
    if !is_mapping(by_type) {
        return None;
    }
    let mut children = Vec::new();
    for (_, by_name) in by_type.entries() {
        if !is_mapping(by_name) {
            return None;
        }
        for (_, child) in by_name.entries() {
            children.push(Object::new(child.clone()).ok()?);
        }
    }
    Some(children)
}

/// Echoing the observed object would change this annotation, and so update or recreate the child.
fn as_last_applied(child: &Object) -> Value {
    // Whoever may edit the child may edit the annotation, so it cannot name another object.
    let without_namespace = Id {
        namespace: "".into(),
        ..child.id.clone()
    };
    if let Ok(value) = from_json(child.annotation(LAST_APPLIED).as_bytes())
        && let Ok(applied) = Object::new(value)
        && (applied.id == child.id || applied.id == without_namespace)
    {
        return applied.value;
    }
    let mut bare = child.clone();
    bare.drop_server_fields();
    if let Some(annotations) = bare.value.entry("metadata").get_mut("annotations") {
        annotations.remove(LAST_APPLIED);
    }
    bare.value
}
