//! RuntimeClass.

use std::collections::HashSet;

use super::field_checks::FieldChecks;
use super::pod::{self, ResourceNames};
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings, Problem};
use crate::syntax;
use crate::value::Value;

pub fn check_runtime_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &object["handler"], syntax::DNS_LABEL);
    let overhead = object.at("overhead.podFixed");
    for (name, amount) in overhead.entries() {
        pod::check_resource_name(overhead, name, ResourceNames::OfContainer, findings);
        pod::check_amount(name, amount, findings);
    }
    pod::check_scheduling(&object["scheduling"], findings);

    let mut seen = HashSet::new();
    for toleration in object.at("scheduling.tolerations").items() {
        let compared = ["key", "operator", "value", "effect"].map(|key| toleration[key].text());
        if !seen.insert(compared) {
            let problem = Problem::new(Code::Duplicate, "this toleration repeats an earlier one");
            findings.add(toleration, problem);
        }
    }
}

pub fn check_runtime_class_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    update.forbid_changes(&["handler"], RECREATE_HINT, findings);
}
