//! APIService.

use super::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

pub fn check_api_service<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.require(spec, &["version", "groupPriorityMinimum"]);
    if spec["version"] != "v1" {
        findings.require(spec, &["group"]);
    }
    findings.check_syntax_unless_empty(Code::Name, &spec["group"], syntax::DNS_SUBDOMAIN);
    findings.check_syntax_unless_empty(Code::Name, &spec["version"], syntax::DNS_1035_LABEL);
    let name = &object["metadata"]["name"];
    let expected = format!("{}.{}", spec["version"].text(), spec["group"].text());
    if spec["version"].is_set() && *name != *expected {
        let complaint = format!("must be `{expected}`, from `version` and `group`");
        findings.invalid(Code::Name, name, complaint);
    }
    findings.within(&spec["groupPriorityMinimum"], 1..=20_000);
    findings.within(&spec["versionPriority"], 1..=1000);
    check_connection(spec, findings);
}

fn check_connection<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let service = &spec["service"];
    let skips_verification = spec["insecureSkipTLSVerify"].is_true();
    if service.is_null() {
        findings.forbid(spec, &["caBundle"], "without `service`");
        if skips_verification {
            findings.forbid(spec, &["insecureSkipTLSVerify"], "without `service`");
        }
        return;
    }
    findings.require(service, &["name", "namespace"]);
    findings.check_port(&service["port"]);
    if skips_verification {
        findings.forbid(spec, &["caBundle"], "with `insecureSkipTLSVerify: true`");
    }
}
