//! Both objects in the form that the server stores, so that equal meanings are equal values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::pairing::is_part_of;
use super::{Context, copies, marks};
use crate::admission::stored;
use crate::object::Object;
use crate::placeholder;
use crate::value::Value;

/// All else in `metadata` is the object's identity, or the server's bookkeeping.
const COMPARED_METADATA: [&str; 4] = ["annotations", "finalizers", "labels", "ownerReferences"];

pub struct Forms {
    /// Git's object without defaults. It tells what Git says from what the server would assume.
    pub written: Value,
    pub wanted: Object,
    pub live: Object,
    /// Whether the placeholders in `wanted` stand for what SOPS has encrypted.
    pub is_encrypted: bool,
    /// Whether the server has counted no change to the object since it was created.
    pub is_as_created: bool,
}

impl Forms {
    pub fn of(wanted: &Object, live: &Object, context: &Context) -> Forms {
        let is_encrypted = wanted.is_encrypted();
        let is_as_created = live.value.at("metadata.generation").as_int() == Some(1);
        let mut written = if is_encrypted {
            placeholder::decrypted(wanted)
        } else {
            wanted.clone()
        };
        let mut bare = live.clone();
        marks::set_aside(&mut written, &mut bare, live, context.handler);
        let identity = identity_of(wanted);
        for object in [&mut written, &mut bare] {
            copies::remove(object);
            keep_compared(object, &identity);
        }

        let mut decode: fn(_, _) -> _ = stored::with_defaults;
        let mut live = decode(context.catalog, bare.clone());
        // A cluster may be newer than beget.yaml says, and have a field whose feature was still off then.
        if !is_part_of(&bare.value, &live.value) {
            decode = stored::with_newest_defaults;
            live = decode(context.catalog, bare);
        }
        Forms {
            wanted: decode(context.catalog, written.clone()),
            written: written.value,
            live,
            is_encrypted,
            is_as_created,
        }
    }
}

fn identity_of(object: &Object) -> Value {
    let mut identity = Value::Null;
    identity.set("name", object.id.name.clone());
    if !object.id.namespace.is_empty() {
        identity.set("namespace", object.id.namespace.clone());
    }
    identity
}

fn keep_compared(object: &mut Object, identity: &Value) {
    object.value.remove("status");
    let mut metadata = identity.clone();
    for key in COMPARED_METADATA {
        if let Some(field) = object.value.entry("metadata").remove(key) {
            metadata.set(key, field);
        }
    }
    object.value.set("metadata", metadata);
    if object.id.of.is_secret() {
        encode_string_data(&mut object.value);
    }
}

fn encode_string_data(secret: &mut Value) {
    let texts = secret.remove("stringData").unwrap_or_default();
    for (key, text) in texts.entries() {
        let encoded = BASE64_STANDARD.encode(text.text());
        secret.entry("data").set(key, encoded);
    }
}
