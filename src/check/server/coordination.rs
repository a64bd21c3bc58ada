//! Lease. Its `strategy` and `preferredHolder` are behind a feature gate, without which the server drops them.

use super::field_checks::FieldChecks;
use crate::problem::Findings;
use crate::value::Value;

pub fn check_lease<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.at_least(&object["spec"], &["leaseDurationSeconds"], 1);
    findings.at_least(&object["spec"], &["leaseTransitions"], 0);
}
