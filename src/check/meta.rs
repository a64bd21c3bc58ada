//! Names, labels and annotations.

use crate::findings::Findings;
use crate::object::Object;
use crate::problem::Problem;
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Value};

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

pub fn metadata<'v>(object: &'v Object, f: &mut Findings<'v>) {
    let (meta, of) = (&object.value["metadata"], &object.id.of);
    let name = match (of.group.as_str(), of.kind.as_str()) {
        ("", "Namespace") | ("apps", "StatefulSet") => syntax::DNS_LABEL,
        ("", "Service") => syntax::DNS_1035_LABEL,
        ("rbac.authorization.k8s.io" | "policy" | "certificates.k8s.io" | "apiregistration.k8s.io", _)
        | ("", "Event")
        | ("networking.k8s.io", "IPAddress")
        | ("storage.k8s.io", "CSIDriver") => syntax::PATH_SEGMENT,
        // An aggregated API, such as OpenShift's, has its own rules.
        (group, _) if group.ends_with(".openshift.io") => syntax::PATH_SEGMENT,
        _ => syntax::DNS_SUBDOMAIN,
    };
    must("name", &meta["name"], name, f);
    if !object.id.namespace.is_empty() {
        must("name", &meta["namespace"], syntax::DNS_LABEL, f);
    }
    labels_and_annotations(meta, f);
    for finalizer in meta["finalizers"].items() {
        must("name", finalizer, syntax::QUALIFIED_NAME, f);
    }
    if let Some(second) = meta["ownerReferences"].items().iter().filter(|owner| owner["controller"].is_true()).nth(1) {
        f.field("conflict", second, "controller", "may be true for only one owner");
    }
}

pub fn labels_and_annotations<'v>(meta: &'v Value, f: &mut Findings<'v>) {
    labels(&meta["labels"], f);
    annotations(&meta["annotations"], f);
}

pub fn labels<'v>(labels: &'v Value, f: &mut Findings<'v>) {
    for (key, value) in labels.entries() {
        key_must("label", labels, key, syntax::QUALIFIED_NAME, f);
        must("label", value, syntax::LABEL_VALUE, f);
    }
}

pub fn annotations<'v>(annotations: &'v Value, f: &mut Findings<'v>) {
    let any_case = Syntax { test: |key| syntax::is_qualified_name(key) || syntax::is_qualified_name(&key.to_lowercase()), ..syntax::QUALIFIED_NAME };
    annotations.entries().iter().for_each(|(key, _)| key_must("label", annotations, key, any_case, f));
    if annotations.entries().iter().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > MOST_ANNOTATION_BYTES {
        f.add(annotations, Problem::error("size", "the annotations are over the limit of 256 KiB"));
    }
}

/// Checks a string, if it is there. Whether it is a string at all is the schema's business.
pub fn must<'v>(code: &'static str, value: &'v Value, syntax: Syntax, f: &mut Findings<'v>) {
    if value.as_str().is_some_and(|text| !(syntax.test)(text)) {
        f.invalid(code, value, format!("must be {}", syntax.described));
    }
}

pub fn key_must<'v>(code: &'static str, holder: &'v Value, key: &str, syntax: Syntax, f: &mut Findings<'v>) {
    if !(syntax.test)(key) {
        let message = format!("the key `{}` must be {}", crate::problem::shorten(key, 80), syntax.described);
        f.add(holder, Problem::error(code, message).key(FieldPath::default().key(key)));
    }
}
