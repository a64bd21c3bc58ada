//! CustomResourceDefinition: its names and versions here, and a file for each other part.

mod conversion;
mod defaults;
mod field_path;
mod junctors;
mod keywords;
mod lists;
mod rules;
mod structure;
mod version;

use super::field::field_of_each;
use super::field_checks::FieldChecks;
use super::update::Update;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Value};

const APPROVAL: &str = "api-approved.kubernetes.io";

const GROUP: Syntax = Syntax {
    test: |group| group.contains('.') && syntax::is_dns_subdomain(group),
    described: "a domain with a dot",
};
pub(super) const KIND: Syntax = Syntax {
    test: |kind| syntax::DNS_1035_LABEL.accepts(&kind.to_lowercase()),
    described: "at most 63 letters, digits and `-`, starting with a letter",
};
const APPROVED: Syntax = Syntax {
    test: |text| text.starts_with("unapproved") || text.contains("://"),
    described: "a URL, or a reason that starts with `unapproved`",
};

pub fn check_definition<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    let name = &object["metadata"]["name"];
    let group = &spec["group"];
    let plural = &spec["names"]["plural"];
    let expected = format!("{}.{}", plural.text(), group.text());
    if plural.is_set() && group.is_set() && *name != *expected {
        findings.invalid(Code::Name, name, format!("must be `{expected}`"));
    }
    findings.check_syntax_unless_empty(Code::Name, group, GROUP);
    findings.one_of(&spec["scope"], &["Namespaced", "Cluster"]);
    check_names(&spec["names"], findings);
    check_approval(object, findings);
    findings.unique(field_of_each(&spec["versions"], "name"));
    for version in spec["versions"].items() {
        version::check(version, findings);
    }
    if storage_versions(spec).count() != 1 {
        let complaint = "must have exactly one with `storage: true`";
        findings.field(Code::Conflict, spec, "versions", complaint);
    }
    if spec["preserveUnknownFields"].is_true() {
        let problem = Problem::new(Code::Conflict, "`preserveUnknownFields` cannot be true")
            .hint("set `x-kubernetes-preserve-unknown-fields: true` in each version's schema");
        findings.add(&spec["preserveUnknownFields"], problem);
    }
    conversion::check(&spec["conversion"], findings);
}

pub fn check_definition_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let hint = "define a new kind, and move the objects to it";
    update.forbid_changes(&["spec.scope", "spec.names.kind"], hint, findings);
    let new_versions = &update.new["spec"]["versions"];
    for version in update.old["spec"]["versions"].items() {
        let name = &version["name"];
        if field_of_each(new_versions, "name").any(|kept| kept == name) {
            continue;
        }
        if version["storage"].is_true() {
            let message = format!("objects are stored as {name}, so it must stay");
            let hint = "keep it with `served: false` until they are migrated";
            update.refuse("spec.versions", message, hint, findings);
        } else {
            findings.add(new_versions, perhaps_once_stored(name));
        }
    }
}

/// Only the cluster knows which versions were ever the storage version.
fn perhaps_once_stored(name: &Value) -> Problem {
    let message = format!(
        "the server refuses to drop the version `{}` if objects were ever stored in it",
        name.text()
    );
    Problem::warning(Code::NotChecked, message)
        .hint("if the cluster has it in this CRD's `status.storedVersions`, migrate the objects and take it out of there first")
}

fn check_names<'v>(names: &'v Value, findings: &mut Findings<'v>) {
    for key in ["plural", "singular"] {
        findings.check_syntax_unless_empty(Code::Name, &names[key], syntax::DNS_1035_LABEL);
    }
    for key in ["shortNames", "categories"] {
        findings.check_syntax_of_items(Code::Name, &names[key], syntax::DNS_1035_LABEL);
    }
    let kind = &names["kind"];
    let list_kind = &names["listKind"];
    findings.check_syntax_unless_empty(Code::Name, kind, KIND);
    findings.check_syntax_unless_empty(Code::Name, list_kind, KIND);
    if !kind.text().is_empty() && kind == list_kind {
        findings.invalid(Code::Name, list_kind, "must differ from `kind`");
    }
}

fn check_approval<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let group = object["spec"]["group"].text();
    let mut domain = group.rsplit('.');
    if domain.next() != Some("io") || !matches!(domain.next(), Some("k8s" | "kubernetes")) {
        return;
    }
    let approval = &object["metadata"]["annotations"][APPROVAL];
    if approval.is_set() {
        findings.check_syntax(Code::Format, approval, APPROVED);
        return;
    }
    let message = format!("the group `{group}` needs the annotation `{APPROVAL}`");
    let problem = Problem::new(Code::Required, message)
        .key(FieldPath::from("metadata.annotations").key(APPROVAL))
        .hint("Kubernetes keeps `k8s.io` and `kubernetes.io` for itself; use a domain of your own");
    findings.add(object, problem);
}

fn storage_versions(spec: &Value) -> impl Iterator<Item = &Value> {
    let versions = spec["versions"].items();
    versions
        .iter()
        .filter(|version| version["storage"].is_true())
}
