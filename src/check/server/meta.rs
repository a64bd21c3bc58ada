//! Names, labels and annotations.

use crate::object::Object;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Value};

const MOST_ANNOTATION_BYTES: usize = 256 << 10;
const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

pub fn metadata<'v>(object: &'v Object, f: &mut Findings<'v>) {
    let (meta, of) = (&object.value["metadata"], &object.id.of);
    let name = match (of.group.as_str(), of.kind.as_str()) {
        ("", "Namespace") | ("apps", "StatefulSet") => syntax::DNS_LABEL,
        ("", "Service") => syntax::DNS_1035_LABEL,
        (
            "rbac.authorization.k8s.io"
            | "policy"
            | "certificates.k8s.io"
            | "apiregistration.k8s.io",
            _,
        )
        | ("", "Event")
        | ("networking.k8s.io", "IPAddress")
        | ("storage.k8s.io", "CSIDriver") => syntax::PATH_SEGMENT,
        // An aggregated API, such as OpenShift's, has its own rules.
        (group, _) if group.ends_with(".openshift.io") => syntax::PATH_SEGMENT,
        _ => syntax::DNS_SUBDOMAIN,
    };
    f.must(Code::Name, &meta["name"], name);
    if !object.id.namespace.is_empty() {
        f.must(Code::Name, &meta["namespace"], syntax::DNS_LABEL);
    }
    labels_and_annotations(meta, f);
    f.each_must(Code::Name, &meta["finalizers"], syntax::QUALIFIED_NAME);
    if ["", "apps", "batch", "networking.k8s.io"].contains(&of.group.as_str())
        && super::rules(of).0.is_some()
    {
        let test = |name: &str| {
            name.contains('/') || ["kubernetes", "orphan", "foregroundDeletion"].contains(&name)
        };
        f.each_must(
            Code::Name,
            &meta["finalizers"],
            Syntax {
                test,
                described: "a finalizer with a domain, such as example.com/cleanup",
            },
        );
    }
    if let Some(second) = meta["ownerReferences"]
        .items()
        .iter()
        .filter(|owner| owner["controller"].is_true())
        .nth(1)
    {
        f.field(
            Code::Conflict,
            second,
            "controller",
            "may be true for only one owner",
        );
    }
    if meta["annotations"]
        .get(LOCAL_CONFIG)
        .is_some_and(|flag| flag != "false")
    {
        let warning = Problem::new(
            Code::LocalConfig,
            "Kustomize drops an object with this annotation, so it will not be applied",
        );
        f.add(
            &meta["annotations"],
            warning.key(FieldPath::default().key(LOCAL_CONFIG)),
        );
    }
}

pub fn labels_and_annotations<'v>(meta: &'v Value, f: &mut Findings<'v>) {
    f.labels(&meta["labels"]);
    let annotations = &meta["annotations"];
    let any_case = Syntax {
        test: |key| {
            syntax::is_qualified_name(key) || syntax::is_qualified_name(&key.to_lowercase())
        },
        ..syntax::QUALIFIED_NAME
    };
    annotations
        .entries()
        .iter()
        .for_each(|(key, _)| f.key_must(Code::Label, annotations, key, any_case));
    if annotations
        .entries()
        .iter()
        .map(|(key, value)| key.len() + value.text().len())
        .sum::<usize>()
        > MOST_ANNOTATION_BYTES
    {
        f.add(
            annotations,
            Problem::new(Code::Size, "the annotations are over the limit of 256 KiB"),
        );
    }
}
