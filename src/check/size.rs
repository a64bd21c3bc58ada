//! The limits on a whole object: the API server's on a request, and etcd's on what it stores.

use std::io;

use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::schema::{Catalog, Shape};
use crate::text::thousands;
use crate::value::Value;

const MOST_IN_REQUEST: usize = 3 << 20;
/// The default of etcd's `--max-request-bytes`.
const MOST_IN_ETCD: usize = 3 << 19;
/// No encoding, with `managedFields` or without, takes more than this many times [`rough_bytes`].
const MOST_GROWTH: usize = 8;
/// What `"f:":{},` adds to a key in `managedFields`.
const PER_MANAGED_FIELD: usize = 8;
/// A field's number and its length.
const PER_PROTOBUF_FIELD: usize = 2;

const HINT: &str = "split it, or keep the bulk of it elsewhere, such as in an image or a bucket";

pub fn too_large(catalog: &Catalog, object: &Object) -> Option<Problem> {
    let value = &object.value;
    // Ciphertext is longer than what the applier sends, and Kustomize drops local configuration.
    if rough_bytes(value) < MOST_IN_ETCD / MOST_GROWTH
        || object.is_encrypted()
        || object.is_local_config()
    {
        return None;
    }
    let sent = json_bytes(value);
    if sent > MOST_IN_REQUEST {
        let message = format!(
            "this object is {} bytes as JSON, and the server takes at most {}",
            thousands(sent),
            thousands(MOST_IN_REQUEST)
        );
        return Some(Problem::new(Code::Size, message).hint(HINT));
    }
    let shape = catalog.shape(object);
    let is_protobuf = catalog.release().has(&object.id.of) && !object.id.of.is_crd();
    let content = if is_protobuf {
        protobuf_bytes(shape, value)
    } else {
        sent
    };
    let stored = content + managed_bytes(shape, value);
    if stored <= MOST_IN_ETCD {
        return None;
    }
    let message = format!(
        "this object is about {} bytes with its `managedFields`, and by default etcd takes at most {}",
        thousands(stored),
        thousands(MOST_IN_ETCD)
    );
    Some(Problem::warning(Code::Size, message).hint(HINT))
}

/// Reads only lengths, so that an ordinary object costs next to nothing.
fn rough_bytes(value: &Value) -> usize {
    let mut bytes = 4 + value.text().len();
    for item in value.items() {
        bytes += rough_bytes(item);
    }
    for (key, field) in value.entries() {
        bytes += key.len() + rough_bytes(field);
    }
    bytes
}

fn json_bytes(value: &Value) -> usize {
    struct Counter(usize);

    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).expect("a counter takes any value");
    counter.0
}

/// Kubernetes stores its own kinds without the names of their fields, and with base64 decoded.
fn protobuf_bytes(shape: Option<Shape>, value: &Value) -> usize {
    let mut bytes = PER_PROTOBUF_FIELD;
    if shape.is_some_and(|shape| shape.node.format == "byte") {
        bytes += value.text().len() / 4 * 3;
    } else {
        bytes += value.text().len();
    }
    for item in value.items() {
        bytes += protobuf_bytes(shape.and_then(Shape::item), item);
    }
    for (key, field) in value.entries() {
        if !shape.is_some_and(|shape| shape.has_property(key)) {
            bytes += key.len() + 2 * PER_PROTOBUF_FIELD;
        }
        bytes += protobuf_bytes(shape.and_then(|shape| shape.field(key)), field);
    }
    bytes
}

/// `managedFields` repeats every key, and the keys of every item, down to what is replaced whole.
fn managed_bytes(shape: Option<Shape>, value: &Value) -> usize {
    let mut bytes = 0;
    if let Some(shape) = shape
        && let Some(keys) = shape.list_keys()
    {
        for item in value.items() {
            bytes += PER_MANAGED_FIELD + managed_bytes(shape.item(), item);
            if keys.is_empty() {
                bytes += json_bytes(item);
            }
            for key in keys {
                bytes += PER_MANAGED_FIELD + key.len() + json_bytes(&item[key]);
            }
        }
    }
    if !shape.is_some_and(Shape::is_atomic_mapping) {
        for (key, field) in value.entries() {
            let field_shape = shape.and_then(|shape| shape.field(key));
            bytes += PER_MANAGED_FIELD + key.len() + managed_bytes(field_shape, field);
        }
    }
    bytes
}
