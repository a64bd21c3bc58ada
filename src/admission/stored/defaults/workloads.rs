//! The defaults of workloads and of their autoscalers.

use crate::admission::stored::edit::{at_mut, fill, fill_from, items_at, put};
use crate::admission::stored::registry::add_job_labels;
use crate::value::{Map, Value, value};

pub fn deployment_strategy(strategy: &mut Value, _minor: u32) {
    if strategy["type"] == "RollingUpdate" {
        let rolling = strategy.entry("rollingUpdate");
        fill(rolling, "maxSurge", "25%");
        fill(rolling, "maxUnavailable", "25%");
    }
}

pub fn daemon_set_strategy(strategy: &mut Value, _minor: u32) {
    if strategy["type"] == "RollingUpdate" {
        let rolling = strategy.entry("rollingUpdate");
        fill(rolling, "maxSurge", 0);
        fill(rolling, "maxUnavailable", 1);
    }
}

pub fn stateful_set_strategy(strategy: &mut Value, minor: u32) {
    if strategy["type"].is_null() {
        strategy.set("type", "RollingUpdate");
        fill(strategy, "rollingUpdate", Map::default());
    }
    if strategy["type"] == "RollingUpdate"
        && let Some(rolling) = strategy.get_mut("rollingUpdate")
    {
        fill(rolling, "partition", 0);
        if minor >= 37 {
            fill(rolling, "maxUnavailable", 1);
        }
    }
}

pub fn claim_templates(spec: &mut Value, _minor: u32) {
    for claim in items_at(spec, "volumeClaimTemplates") {
        put(claim, "apiVersion", "v1");
        put(claim, "kind", "PersistentVolumeClaim");
    }
}

pub fn replication_controller(controller: &mut Value, _minor: u32) {
    take_template_labels(controller);
    if let Value::Map(labels) = controller.at("spec.template.metadata.labels").clone() {
        fill(controller.entry("spec"), "selector", labels);
    }
}

/// A CronJob's template gets none of these.
pub fn job(job: &mut Value, _minor: u32) {
    let has_own_labels = job.at("metadata.labels").is_set();
    take_template_labels(job);
    // The Job and its template then share one map, so it also gets what the registry adds to the template.
    if !has_own_labels && !job.at("spec.manualSelector").is_true() {
        let name = job.at("metadata.name").clone();
        if let Some(labels) = at_mut(job, "metadata.labels") {
            add_job_labels(labels, name);
        }
    }
    let spec = job.entry("spec");
    if spec["parallelism"].is_null() {
        fill(spec, "completions", 1);
        fill(spec, "parallelism", 1);
    }
    if spec["backoffLimitPerIndex"].is_set() {
        fill(spec, "backoffLimit", i64::from(i32::MAX));
    }
    if spec["podFailurePolicy"].is_set() {
        fill(spec, "podReplacementPolicy", "Failed");
    }
    fill(spec, "backoffLimit", 6);
    fill(spec, "completionMode", "NonIndexed");
    fill(spec, "manualSelector", false);
    fill(spec, "podReplacementPolicy", "TerminatingOrFailed");
    fill(spec, "suspend", false);
}

fn take_template_labels(workload: &mut Value) {
    let labels = workload.at("spec.template.metadata.labels");
    if labels.is_set() && workload.at("metadata.labels").is_null() {
        let labels = labels.clone();
        put(workload.entry("metadata"), "labels", labels);
    }
}

pub fn scaling_behavior(behavior: &mut Value, _minor: u32) {
    let doubling = value!({"type": "Percent", "value": 100, "periodSeconds": 15});
    let up = value!({
        "policies": [{"type": "Pods", "value": 4, "periodSeconds": 15}, doubling],
        "selectPolicy": "Max",
        "stabilizationWindowSeconds": 0,
    });
    fill_from(behavior, "scaleUp", &up);
    let down = value!({"policies": [doubling], "selectPolicy": "Max"});
    fill_from(behavior, "scaleDown", &down);
}
