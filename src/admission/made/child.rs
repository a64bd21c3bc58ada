//! What all controllers do to an object that they create.

use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{mapping, put};
use crate::object::{GroupKind, Id, Object, split_api_version};
use crate::value::{Str, Value};

/// As long as what the server adds to a `generateName`, and of the same letters.
const RANDOM_SUFFIX: &str = "xxxxx";
const LONGEST_GENERATED_NAME: usize = 63;

#[derive(Clone, Copy)]
pub struct Kind {
    pub api_version: &'static str,
    pub name: &'static str,
}

pub const POD: Kind = Kind {
    api_version: "v1",
    name: "Pod",
};

pub const CLAIM: Kind = Kind {
    api_version: "v1",
    name: "PersistentVolumeClaim",
};

/// An object in the maker's namespace, with the template's labels, annotations and `spec`.
pub fn from_template(maker: &Object, kind: Kind, name: &str, template: &Value) -> Object {
    let mut child = with_spec(maker, kind, name, template["spec"].clone());
    for key in ["annotations", "labels"] {
        copy(&template["metadata"], key, metadata(&mut child));
    }
    child
}

pub fn with_spec(maker: &Object, kind: Kind, name: &str, spec: Value) -> Object {
    let namespace = maker.id.namespace.clone();
    let value = mapping([
        ("apiVersion", kind.api_version.into()),
        ("kind", kind.name.into()),
        (
            "metadata",
            mapping([
                ("name", name.into()),
                ("namespace", namespace.clone().into()),
            ]),
        ),
        ("spec", spec),
    ]);
    let (group, _) = split_api_version(kind.api_version);
    let id = Id {
        of: GroupKind::new(group, kind.name),
        namespace,
        name: name.into(),
    };
    Object { id, value }
}

/// A pod from the maker's `spec.template`, whose name the server makes from `prefix`.
pub fn pod(maker: &Object, prefix: &str) -> Option<Object> {
    let template = maker.value.at("spec.template");
    if template.at("spec.containers").items().is_empty() {
        return None;
    }
    let mut pod = from_template(maker, POD, &generated_name(prefix), template);
    copy(&template["metadata"], "finalizers", metadata(&mut pod));
    metadata(&mut pod).set("generateName", prefix);
    set_owner(&mut pod, maker);
    Some(pod)
}

pub fn generated_name(prefix: &str) -> Str {
    let mut name = Str::from(cut(prefix, LONGEST_GENERATED_NAME - RANDOM_SUFFIX.len()));
    name.push_str(RANDOM_SUFFIX);
    name
}

/// At most so many bytes of it.
pub fn cut(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

pub fn set_owner(child: &mut Object, owner: &Object) {
    let reference = mapping([
        ("apiVersion", owner.api_version().into()),
        ("blockOwnerDeletion", true.into()),
        ("controller", true.into()),
        ("kind", owner.id.of.kind.clone().into()),
        ("name", owner.id.name.clone().into()),
        ("uid", UNKNOWN.into()),
    ]);
    metadata(child).set("ownerReferences", vec![reference]);
}

pub fn metadata(child: &mut Object) -> &mut Value {
    child.value.entry("metadata")
}

pub fn label(child: &mut Object, key: &str, value: impl Into<Value>) {
    put(metadata(child).entry("labels"), key, value);
}

pub fn annotate(child: &mut Object, key: &str, value: impl Into<Value>) {
    put(metadata(child).entry("annotations"), key, value);
}

/// Copies a field, if it is set.
pub fn copy(from: &Value, key: &str, to: &mut Value) {
    if from[key].is_set() {
        put(to, key, from[key].clone());
    }
}

/// `None` for none, and for a number that is not known, which may be 0.
pub fn wanted(number: &Value) -> Option<u64> {
    let number = u64::try_from(number.as_int()?).ok()?;
    (number > 0).then_some(number)
}

/// Whether a flag such as `suspend` is on, or may be.
pub fn may_be_on(flag: &Value) -> bool {
    !matches!(flag, Value::Null | Value::Bool(false))
}
