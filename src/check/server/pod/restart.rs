//! When one container is restarted, whatever its pod's policy is.

use super::container::Phase;
use crate::check::server::feature::Feature;
use crate::check::server::field::is_given;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::value::Value;

pub fn check_restarts<'v>(container: &'v Value, phase: Phase, findings: &mut Findings<'v>) {
    if !Feature::RestartRules.is_on(findings) {
        return;
    }
    let policy = &container["restartPolicy"];
    findings.one_of(policy, &["Always", "Never", "OnFailure"]);
    let is_sidecar = phase == Phase::Init && policy == "Always";
    if is_sidecar && !Feature::RestartingAllContainers.is_on(findings) {
        findings.forbid(container, &["restartPolicyRules"], "on a sidecar");
    } else {
        check_rules(container, findings);
    }
    if phase == Phase::Init && !is_sidecar && Feature::ResizingInitContainers.is_on(findings) {
        for resize in container["resizePolicy"].items() {
            if resize["restartPolicy"] == "RestartContainer" {
                let complaint =
                    "is not allowed on an init container without `restartPolicy: Always`";
                findings.invalid(Code::Conflict, &resize["restartPolicy"], complaint);
            }
        }
    }
}

fn check_rules<'v>(container: &'v Value, findings: &mut Findings<'v>) {
    let rules = &container["restartPolicyRules"];
    if !is_given(rules) {
        return;
    }
    findings.require_because(container, "restartPolicy", "with `restartPolicyRules`");
    findings.at_most_items(rules, 20);
    for rule in rules.items() {
        findings.require(rule, &["action", "exitCodes"]);
        if Feature::RestartingAllContainers.is_on(findings) {
            findings.one_of(&rule["action"], &["", "Restart", "RestartAllContainers"]);
        } else {
            findings.one_of(&rule["action"], &["", "Restart"]);
        }
        let codes = &rule["exitCodes"];
        findings.require(codes, &["operator"]);
        findings.one_of(&codes["operator"], &["", "In", "NotIn"]);
        findings.at_most_items(&codes["values"], 255);
    }
}
