//! An object's `metadata`: its name, labels, annotations, finalizers and owners.

use super::feature::Feature;
use super::field_checks::FieldChecks;
use crate::object::{GroupKind, LOCAL_CONFIG, Object};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Value};

const MOST_ANNOTATION_BYTES: usize = 256 << 10;

/// Unlike a label's key, it may have capitals in its domain.
const ANNOTATION_KEY: Syntax = Syntax {
    test: |key| syntax::is_qualified_name(key) || syntax::is_qualified_name(&key.to_lowercase()),
    ..syntax::QUALIFIED_NAME
};
const STRICT_FINALIZER: Syntax = Syntax {
    test: |name| {
        name.contains('/') || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
    },
    described: "a finalizer with a domain, such as example.com/cleanup",
};

pub fn check_metadata<'v>(object: &'v Object, findings: &mut Findings<'v>) {
    let metadata = &object.value["metadata"];
    let of = &object.id.of;
    findings.check_syntax(Code::Name, &metadata["name"], name_syntax(of, findings));
    if !object.id.namespace.is_empty() {
        findings.check_syntax(Code::Name, &metadata["namespace"], syntax::DNS_LABEL);
    }
    check_labels_and_annotations(metadata, findings);
    findings.check_syntax_of_items(Code::Name, &metadata["finalizers"], syntax::QUALIFIED_NAME);
    if has_strict_finalizers(of) {
        findings.check_syntax_of_items(Code::Name, &metadata["finalizers"], STRICT_FINALIZER);
    }
    check_owners(&metadata["ownerReferences"], findings);
    check_local_config(object, findings);
}

pub fn check_labels_and_annotations<'v>(metadata: &'v Value, findings: &mut Findings<'v>) {
    findings.check_labels(&metadata["labels"]);
    let annotations = &metadata["annotations"];
    let mut bytes = 0;
    for (key, value) in annotations.entries() {
        findings.check_syntax_of_key(Code::Label, annotations, key, ANNOTATION_KEY);
        bytes += key.len() + value.text().len();
    }
    if bytes > MOST_ANNOTATION_BYTES {
        let message = "the annotations are over the limit of 256 KiB";
        findings.add(annotations, Problem::new(Code::Size, message));
    }
}

pub fn service_name_syntax(findings: &Findings) -> Syntax {
    if Feature::RelaxedServiceNames.is_on(findings) {
        syntax::DNS_LABEL
    } else {
        syntax::DNS_1035_LABEL
    }
}

fn name_syntax(of: &GroupKind, findings: &Findings) -> Syntax {
    match (of.group.as_str(), of.kind.as_str()) {
        ("", "Namespace") | ("apps", "StatefulSet") => syntax::DNS_LABEL,
        ("", "Service") => service_name_syntax(findings),
        ("", "Event")
        | ("apiregistration.k8s.io", _)
        | ("certificates.k8s.io", _)
        | ("networking.k8s.io", "IPAddress")
        | ("policy", _)
        | ("rbac.authorization.k8s.io", _)
        | ("storage.k8s.io", "CSIDriver") => syntax::PATH_SEGMENT,
        // An aggregated API, such as OpenShift's, has its own rules.
        (group, _) if group.ends_with(".openshift.io") => syntax::PATH_SEGMENT,
        _ => syntax::DNS_SUBDOMAIN,
    }
}

/// Not every kind refuses a finalizer without a domain, so this is kept to the kinds whose rules are known.
fn has_strict_finalizers(of: &GroupKind) -> bool {
    matches!(
        of.group.as_str(),
        "" | "apps"
            | "batch"
            | "discovery.k8s.io"
            | "flowcontrol.apiserver.k8s.io"
            | "networking.k8s.io"
            | "resource.k8s.io"
            | "storage.k8s.io"
    ) && super::rules_for(of).is_some()
}

fn check_owners<'v>(owners: &'v Value, findings: &mut Findings<'v>) {
    let mut controllers = owners
        .items()
        .iter()
        .filter(|owner| owner["controller"].is_true());
    if let Some(second) = controllers.nth(1) {
        let complaint = "may be true for only one owner";
        findings.field(Code::Conflict, second, "controller", complaint);
    }
}

fn check_local_config<'v>(object: &'v Object, findings: &mut Findings<'v>) {
    if object.is_local_config() {
        let annotations = &object.value["metadata"]["annotations"];
        let message = "Kustomize drops an object with this annotation, so it will not be applied";
        let path = FieldPath::default().key(LOCAL_CONFIG);
        let problem = Problem::new(Code::LocalConfig, message).key(path);
        findings.add(annotations, problem);
    }
}
