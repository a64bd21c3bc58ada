//! A container's environment, and the downward API that it shares with volumes.

use crate::check::server::feature::Feature;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::quantity::Quantity;
use crate::syntax::{self, Syntax};
use crate::value::Value;

const VALUE_SOURCES: &[&str] = &[
    "fieldRef",
    "resourceFieldRef",
    "configMapKeyRef",
    "secretKeyRef",
    "fileKeyRef",
];
/// What a variable's `fieldRef` may name, besides one label or annotation.
const FIELD_PATHS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];
/// What a `resourceFieldRef` may name, besides huge pages.
const RESOURCE_FIELDS: &[&str] = &[
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
    "requests.cpu",
    "requests.memory",
    "requests.ephemeral-storage",
];
const CPU_DIVISORS: &[&str] = &["1m", "1"];
const BYTE_DIVISORS: &[&str] = &[
    "1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei",
];

const ENV_FROM_NAME: Syntax = Syntax {
    test: is_name_prefix,
    ..syntax::DNS_SUBDOMAIN
};

/// The server checks a name in `envFrom` as a prefix, which may end in `-`.
fn is_name_prefix(name: &str) -> bool {
    match name.strip_suffix('-') {
        Some(start) if !start.is_empty() => syntax::is_dns_subdomain(&format!("{start}a")),
        _ => syntax::is_dns_subdomain(name),
    }
}

pub fn check_env<'v>(container: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    for variable in container["env"].items() {
        check_variable(variable, findings);
        if Feature::VariablesFromFiles.is_on(findings) {
            check_file_ref(&variable["valueFrom"]["fileKeyRef"], pod_spec, findings);
        }
    }
    for source in container["envFrom"].items() {
        findings.check_syntax_unless_empty(Code::Name, &source["prefix"], syntax::ENV_NAME);
        findings.exactly_one(source, &["configMapRef", "secretRef"]);
        for reference in [&source["configMapRef"], &source["secretRef"]] {
            findings.require(reference, &["name"]);
            findings.check_syntax_unless_empty(Code::Name, &reference["name"], ENV_FROM_NAME);
        }
    }
}

fn check_variable<'v>(variable: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &variable["name"], syntax::ENV_NAME);
    findings.at_most_one(variable, &["value", "valueFrom"]);
    let source = &variable["valueFrom"];
    findings.exactly_one(source, VALUE_SOURCES);
    check_field_ref(&source["fieldRef"], FIELD_PATHS, findings);
    check_resource_field_ref(&source["resourceFieldRef"], findings);
    for reference in [&source["configMapKeyRef"], &source["secretKeyRef"]] {
        findings.require(reference, &["name"]);
        findings.check_syntax_unless_empty(Code::Name, &reference["name"], syntax::DNS_SUBDOMAIN);
        findings.check_syntax_unless_empty(Code::Name, &reference["key"], syntax::DATA_KEY);
    }
}

fn check_file_ref<'v>(reference: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    findings.require(reference, &["key", "path", "volumeName"]);
    findings.check_syntax_unless_empty(Code::Name, &reference["key"], syntax::ENV_NAME);
    findings.check_syntax(Code::Path, &reference["path"], syntax::NO_BACKSTEPS);
    let name = &reference["volumeName"];
    if name.text().is_empty() {
        return;
    }
    let volumes = pod_spec["volumes"].items();
    let Some(volume) = volumes.iter().find(|volume| volume["name"] == *name) else {
        findings.invalid(Code::Dangling, name, "is not in the pod's `volumes`");
        return;
    };
    // A volume without a source is an `emptyDir`.
    let has_other_source = volume
        .entries()
        .iter()
        .any(|(key, source)| key != "name" && key != "emptyDir" && source.is_set());
    if has_other_source {
        findings.invalid(Code::Conflict, name, "must be an `emptyDir`");
    }
}

/// It may name one of `allowed_paths`, or one label or annotation.
pub fn check_field_ref<'v>(
    reference: &'v Value,
    allowed_paths: &[&str],
    findings: &mut Findings<'v>,
) {
    findings.one_of(&reference["apiVersion"], &["", "v1"]);
    let path = &reference["fieldPath"];
    if !names_label_or_annotation(path.text()) {
        findings.one_of(path, allowed_paths);
    }
}

/// As `metadata.labels['app']` does.
fn names_label_or_annotation(path: &str) -> bool {
    let Some(path) = path.strip_suffix("']") else {
        return false;
    };
    match path.split_once("['") {
        Some(("metadata.labels", key)) => syntax::is_qualified_name(key),
        Some(("metadata.annotations", key)) => syntax::is_qualified_name(&key.to_lowercase()),
        _ => false,
    }
}

pub fn check_resource_field_ref<'v>(reference: &'v Value, findings: &mut Findings<'v>) {
    let resource = reference["resource"].text();
    if !resource.starts_with("limits.hugepages-") && !resource.starts_with("requests.hugepages-") {
        findings.one_of(&reference["resource"], RESOURCE_FIELDS);
    }
    let Some(divisor) = Quantity::of(&reference["divisor"]) else {
        return;
    };
    let allowed = if resource.ends_with(".cpu") {
        CPU_DIVISORS
    } else {
        BYTE_DIVISORS
    };
    let is_allowed = allowed
        .iter()
        .any(|unit| Quantity::parse(unit) == Some(divisor));
    // The server takes 0 for "not set".
    if !is_allowed && divisor != Quantity::ZERO {
        let complaint = format!("must be one of {}", allowed.join(" "));
        findings.invalid(Code::Quantity, &reference["divisor"], complaint);
    }
}
