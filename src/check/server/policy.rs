//! PodDisruptionBudget and PriorityClass.

use super::update::{RECREATE, Update};
use crate::problem::{Code, Findings};
use crate::value::Value;

pub fn disruption_budget<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.at_most_one(spec, &["minAvailable", "maxUnavailable"]);
    ["minAvailable", "maxUnavailable"]
        .iter()
        .for_each(|key| f.count_or_percentage(&spec[key], true));
    f.selector(&spec["selector"]);
    f.choice(
        &spec["unhealthyPodEvictionPolicy"],
        &["IfHealthyBudget", "AlwaysAllow"],
    );
}

pub fn priority_class<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let name = &object["metadata"]["name"];
    if !name.text().starts_with("system-") {
        f.within(&object["value"], i32::MIN.into()..=1_000_000_000);
    } else if name != "system-node-critical" && name != "system-cluster-critical" {
        f.invalid(Code::Name, name, "cannot start with `system-`");
    }
    f.choice(
        &object["preemptionPolicy"],
        &["Never", "PreemptLowerPriority"],
    );
}

pub fn update_priority_class<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let value = |object: &Value| object["value"].as_int().unwrap_or(0).into();
    update.keeps_as("value", &value(update.old), &value(update.new), RECREATE, f);
    update.keeps(&["preemptionPolicy"], RECREATE, f);
}
