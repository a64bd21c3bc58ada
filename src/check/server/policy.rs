//! PodDisruptionBudget and PriorityClass.

use super::field_checks::FieldChecks;
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::value::Value;

const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;

pub fn check_disruption_budget<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
    findings.count_or_percentage_to_100(&spec["minAvailable"]);
    findings.count_or_percentage_to_100(&spec["maxUnavailable"]);
    findings.check_label_selector(&spec["selector"]);
    let eviction = &spec["unhealthyPodEvictionPolicy"];
    findings.one_of(eviction, &["IfHealthyBudget", "AlwaysAllow"]);
}

pub fn check_priority_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let name = &object["metadata"]["name"];
    if !name.text().starts_with("system-") {
        findings.within(&object["value"], i32::MIN.into()..=HIGHEST_USER_PRIORITY);
    } else if name != "system-node-critical" && name != "system-cluster-critical" {
        findings.invalid(Code::Name, name, "cannot start with `system-`");
    }
    let preemption = &object["preemptionPolicy"];
    findings.one_of(preemption, &["Never", "PreemptLowerPriority"]);
}

pub fn check_priority_class_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let priority = |class: &Value| Value::Int(class["value"].as_int().unwrap_or(0));
    update.forbid_change_by("value", priority, RECREATE_HINT, findings);
    update.forbid_changes(&["preemptionPolicy"], RECREATE_HINT, findings);
}
