//! A sync request as a hook gets it, and the response to it.

use std::collections::HashMap;

use super::{Applied, Controller, Flavor};
use crate::applier::metacontroller::UpdateMethod;
use crate::object::{Id, Object};
use crate::schema::Catalog;
use crate::value::{Str, Value, from_json, value};

/// A decorator's object has a status of its own, so what beget has to say of it goes into this annotation.
const STATUS_ANNOTATION: &str = "beget.dev/status";

pub struct SyncRequest {
    /// As a file would have it: without its status and the fields that the server sets.
    pub parent: Object,
    pub uid: String,
    /// What the last response that was stored asked for.
    pub status: Value,
    /// The children that the cluster has.
    pub observed: Vec<Object>,
    pub flavor: Flavor,
    /// Whether it is a call of the finalize hook, which also comes when the parent leaves the controller's selector.
    pub is_finalizing: bool,
    pub is_being_deleted: bool,
    /// Whether it is certain that no child is of an earlier `spec`.
    pub has_synced_this_spec: bool,
    controller: Controller,
    /// Each type that the controller lists, as `Kind.apiVersion`.
    types: Vec<Str>,
    /// A decorator's object's own.
    live_status: Value,
    has_status_annotation: bool,
}

/// Metacontroller deletes every child that it leaves out.
pub struct SyncResponse {
    pub children: Vec<Object>,
    /// What beget has to say of the parent.
    pub status: Value,
    /// What the parent's hook wants in its status, and in its labels and annotations.
    pub hook_status: Value,
    pub hook_metadata: Value,
    pub is_finalized: bool,
    pub resync_seconds: Option<i64>,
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
        let types = request[children_key].entries().iter();
        let types = types.map(|(key, _)| key.clone()).collect();

        let live_status = parent.value.remove("status").unwrap_or_default();
        let annotation = take_status_annotation(&mut parent);
        let status = match (flavor, &annotation) {
            (Flavor::Composite, _) => live_status.clone(),
            (Flavor::Decorator, Some(status)) => status.clone(),
            // Release 0.1.0 wrote into a decorated object's status.
            (Flavor::Decorator, None) if live_status["specDigest"].is_set() => live_status.clone(),
            (Flavor::Decorator, None) => Value::Null,
        };
        let metadata = &parent.value["metadata"];
        let uid = metadata["uid"].text().to_owned();
        let is_being_deleted = metadata["deletionTimestamp"].is_set();
        let has_synced_this_spec = metadata["generation"].as_int().is_some_and(|generation| {
            generation == 1 || status["observedGeneration"].as_int() == Some(generation)
        });
        parent.drop_server_fields();
        Ok(SyncRequest {
            parent,
            uid,
            status,
            observed,
            flavor,
            is_finalizing: request["finalizing"].is_true(),
            is_being_deleted,
            has_synced_this_spec,
            controller: Controller::new(request.remove("controller").unwrap_or_default()),
            types,
            live_status,
            has_status_annotation: annotation.is_some(),
        })
    }

    /// All children of a namespaced parent are in its namespace, whether or not they say so.
    pub fn id_of(&self, child: &Object) -> Id {
        match self.parent.id.namespace.as_str() {
            "" => child.id.clone(),
            namespace => child.id.in_namespace(namespace),
        }
    }

    pub fn observed_by_id(&self) -> HashMap<Id, &Object> {
        let observed = self.observed.iter();
        observed.map(|seen| (self.id_of(seen), seen)).collect()
    }

    pub fn applied(&self, child: &Object) -> Applied {
        Applied::of(child, &self.uid)
    }

    pub fn update_method(&self, child: &Object, catalog: &Catalog) -> UpdateMethod {
        let stated = self.controller.update_method(child, catalog);
        stated.unwrap_or_else(|| super::definition::update_method(&child.id.of))
    }

    /// Metacontroller creates a child of any type, but never again looks at one that its controller does not list.
    pub fn overlooks(&self, child: &Object) -> bool {
        let key = format!("{}.{}", child.id.of.kind, child.api_version());
        let is_known = !self.controller.child_rules().is_empty() && !self.types.is_empty();
        is_known && !self.types.iter().any(|listed| *listed == key)
    }

    pub fn respond(&self, response: SyncResponse) -> String {
        let mut body = match self.flavor {
            Flavor::Composite => value!({"status": response.status}),
            Flavor::Decorator => self.decoration(&response),
        };
        let children = response.children.into_iter().map(|child| child.value);
        body.set(self.flavor.children_key(), Vec::from_iter(children));
        if self.is_finalizing {
            body.set("finalized", response.is_finalized);
        }
        if let Some(seconds) = response.resync_seconds {
            body.set("resyncAfterSeconds", seconds);
        }
        body.to_string()
    }

    /// A null label or annotation removes it, and a status replaces the object's own.
    fn decoration(&self, response: &SyncResponse) -> Value {
        let mut body = value!({});
        for (field, wanted) in response.hook_metadata.entries() {
            body.set(field, wanted.clone());
        }
        if response.status.is_set() {
            let status = response.status.to_string();
            body.entry("annotations").set(STATUS_ANNOTATION, status);
        } else if self.has_status_annotation {
            body.entry("annotations")
                .set(STATUS_ANNOTATION, Value::Null);
        }
        // The hook was not shown the object's status, so it cannot have meant to remove any of it.
        if !response.hook_status.entries().is_empty() {
            let mut status = self.live_status.clone();
            for (key, field) in response.hook_status.entries() {
                status.set(key, field.clone());
            }
            body.set("status", status);
        }
        body
    }
}

/// Logic that copies its parent's annotations must not see it.
fn take_status_annotation(parent: &mut Object) -> Option<Value> {
    let metadata = parent.value.entry("metadata");
    let annotations = metadata.get_mut("annotations")?;
    let text = annotations.remove(STATUS_ANNOTATION)?;
    if annotations.entries().is_empty() {
        metadata.remove("annotations");
    }
    Some(from_json(text.text().as_bytes()).unwrap_or_default())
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
