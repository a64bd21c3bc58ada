//! CustomResourceDefinition. Whether its schema is structural is not checked.

use super::field::field_of_each;
use super::field_checks::FieldChecks;
use super::update::Update;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const GROUP: Syntax = Syntax {
    test: |group| group.contains('.') && syntax::is_dns_subdomain(group),
    described: "a domain with a dot",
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
    for name in [plural, &spec["names"]["singular"]] {
        findings.check_syntax_unless_empty(Code::Name, name, syntax::DNS_1035_LABEL);
    }
    findings.unique(field_of_each(&spec["versions"], "name"));
    for version in spec["versions"].items() {
        findings.check_syntax_unless_empty(Code::Name, &version["name"], syntax::DNS_1035_LABEL);
        findings.require(version, &["schema"]);
    }
    if storage_versions(spec).count() != 1 {
        let complaint = "must have exactly one with `storage: true`";
        findings.field(Code::Conflict, spec, "versions", complaint);
    }
}

pub fn check_definition_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let hint = "define a new kind, and move the objects to it";
    update.forbid_changes(&["spec.scope", "spec.names.kind"], hint, findings);
    let new_versions = &update.new["spec"]["versions"];
    for stored in storage_versions(&update.old["spec"]) {
        let name = &stored["name"];
        if !field_of_each(new_versions, "name").any(|kept| kept == name) {
            let message = format!("objects are stored as {name}, so it must stay");
            let hint = "keep it with `served: false` until they are migrated";
            update.refuse("spec.versions", message, hint, findings);
        }
    }
}

fn storage_versions(spec: &Value) -> impl Iterator<Item = &Value> {
    let versions = spec["versions"].items();
    versions
        .iter()
        .filter(|version| version["storage"].is_true())
}
