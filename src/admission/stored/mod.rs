//! An object as the server has it when admission looks at it.

mod amounts;
mod decode;
mod defaults;
pub(super) mod edit;
mod gates;
mod go_types;
mod leftovers;
mod new_pod;
mod pod_resources;
mod registry;
#[cfg(test)]
pub(super) mod tests;

pub use decode::is_empty;
pub use defaults::pull_policy;
pub use leftovers::keep_earlier_defaults;

use self::decode::decode;
use self::edit::{entries_mut, fill, put};
use self::go_types::GoTypes;
use super::UNKNOWN;
use crate::object::Object;
use crate::schema::{Catalog, Lookup};
use crate::value::Value;

/// The annotation in which a DaemonSet counts the changes to its template.
pub(super) const TEMPLATE_GENERATION: &str = "deprecated.daemonset.template.generation";
pub(super) const DEPLOYMENT_REVISION: &str = "deployment.kubernetes.io/revision";

/// The object after decoding: with its defaults, with quantities in their canonical form, and without the empty
/// values that Go's types leave out.
pub fn with_defaults(catalog: &Catalog, object: Object) -> Object {
    decoded_by(catalog.release().minor(), catalog, object)
}

/// The same for a server that is newer than the catalog, and so keeps fields that an older one drops.
pub fn with_newest_defaults(catalog: &Catalog, object: Object) -> Object {
    decoded_by(go_types::NEWEST, catalog, object)
}

fn decoded_by(minor: u32, catalog: &Catalog, mut object: Object) -> Object {
    if object.is_encrypted() {
        object.value.remove("sops");
        hide_ciphertext(&mut object.value);
    }
    let release = catalog.release();
    let types = GoTypes::of_release(minor);
    if release.has(&object.id.of)
        && let Some(go_type) = types.of_object(&object)
    {
        object.value.remove("status");
        decode(types, go_type, &mut object.value);
        return object;
    }
    if let Lookup::Found(served) = catalog.lookup(&object.id.of, object.version()) {
        // A schema with too many alternatives is reported where the object is checked.
        served.schema.complete(&mut object.value);
        if served.ignores_status {
            object.value.remove("status");
        }
    }
    decode(types, types.object_meta(), object.value.entry("metadata"));
    object
}

/// What the registry does to it after the mutating steps of admission, such as giving it a `uid` and a `status`.
pub fn prepare(catalog: &Catalog, object: &mut Object) {
    let metadata = object.value.entry("metadata");
    for key in ["creationTimestamp", "managedFields", "uid"] {
        put(metadata, key, UNKNOWN);
    }
    let release = catalog.release();
    if release.has(&object.id.of) {
        registry::prepare(object, release.minor());
    } else {
        put(metadata, "generation", 1);
    }
}

/// Marks what changes while an object lives in the cluster. It is for both sides of an update, after [`prepare`].
pub fn as_existing(object: &mut Object) {
    read_back(object);
    let metadata = object.value.entry("metadata");
    put(metadata, "resourceVersion", UNKNOWN);
    if metadata["generation"].is_set() {
        put(metadata, "generation", UNKNOWN);
    }
    if object.id.of.is("Deployment.apps") {
        put(metadata.entry("annotations"), DEPLOYMENT_REVISION, UNKNOWN);
    } else if object.id.of.is("DaemonSet.apps") {
        put(metadata.entry("annotations"), TEMPLATE_GENERATION, UNKNOWN);
    }
    // A custom resource may have been given a status.
    let has_go_type = GoTypes::of_release(go_types::NEWEST)
        .of_object(object)
        .is_some();
    if !has_go_type || object.value["status"].is_set() {
        object.value.set("status", UNKNOWN);
    }
}

/// Each read from storage gives a Job without labels those of its template, which has some by then.
fn read_back(object: &mut Object) {
    let labels = object.value.at("spec.template.metadata.labels");
    if object.id.of.is("Job.batch") && labels.is_set() {
        let labels = labels.clone();
        fill(object.value.entry("metadata"), "labels", labels);
    }
}

fn hide_ciphertext(value: &mut Value) {
    if value.text().starts_with("ENC[") && value.text().ends_with(']') {
        *value = UNKNOWN.into();
    }
    for item in value.items_mut() {
        hide_ciphertext(item);
    }
    for (_, field) in entries_mut(value) {
        hide_ciphertext(field);
    }
}
