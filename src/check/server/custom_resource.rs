//! What the server asks of a custom resource beyond its schema: of the resources in it, and of its replicas.

use super::apiextensions::KIND;
use super::field_checks::FieldChecks;
use super::meta::check_labels_and_annotations;
use crate::problem::{Code, Findings};
use crate::schema::{CrdVersion, Schema};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const API_VERSION: Syntax = Syntax {
    test: |text| text.matches('/').count() <= 1,
    described: "a version, or a group and a version, such as apps/v1",
};
const NAME_PREFIX: Syntax = Syntax {
    test: |text| !text.contains(['/', '%']),
    described: "without `/` and `%`",
};

pub fn check<'v>(version: &CrdVersion, object: &'v Value, findings: &mut Findings<'v>) {
    check_embedded(version.schema(), object, findings);
    if version.scale.is_set() {
        check_scale(&version.scale, object, findings);
    }
}

/// Checks each value whose schema has `x-kubernetes-embedded-resource`.
pub fn check_embedded<'v>(schema: &Schema, value: &'v Value, findings: &mut Findings<'v>) {
    for resource in schema.embedded_resources(value) {
        for key in ["apiVersion", "kind"] {
            findings.require_because(resource, key, "in an embedded resource");
            if resource[key].is_set() && resource[key].as_str().is_none() {
                findings.invalid(Code::WrongType, &resource[key], "must be a string");
            }
        }
        findings.check_syntax(Code::Format, &resource["apiVersion"], API_VERSION);
        findings.check_syntax_unless_empty(Code::Name, &resource["kind"], KIND);

        let metadata = &resource["metadata"];
        findings.check_syntax_unless_empty(Code::Name, &metadata["name"], syntax::PATH_SEGMENT);
        findings.check_syntax(Code::Name, &metadata["generateName"], NAME_PREFIX);
        findings.check_syntax_unless_empty(Code::Name, &metadata["namespace"], syntax::DNS_LABEL);
        findings.check_syntax_of_items(Code::Name, &metadata["finalizers"], syntax::QUALIFIED_NAME);
        check_labels_and_annotations(metadata, findings);
    }
}

fn check_scale<'v>(scale: &Value, object: &'v Value, findings: &mut Findings<'v>) {
    let field = |path: &str| object.at(scale[path].text().trim_start_matches('.'));
    for replicas in [field("specReplicasPath"), field("statusReplicasPath")] {
        findings.within(replicas, 0..=i32::MAX.into());
        if replicas.is_set() && replicas.as_int().is_none() {
            let complaint = "must be an integer, as the `scale` subresource reads it";
            findings.invalid(Code::WrongType, replicas, complaint);
        }
    }
    let selector = field("labelSelectorPath");
    if selector.is_set() && selector.as_str().is_none() {
        let complaint = "must be a string, as the `scale` subresource reads it";
        findings.invalid(Code::WrongType, selector, complaint);
    }
}
