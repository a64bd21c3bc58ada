//! How many pods a workload needs beyond its `replicas`: for an autoscaler, and during a rollout.

use super::World;
use crate::object::{GroupKind, Object, split_api_version};
use crate::value::Value;

fn autoscaler_kind() -> GroupKind {
    GroupKind::new("autoscaling", "HorizontalPodAutoscaler")
}

/// Raises `replicas` to the least that an autoscaler allows. One that finds none leaves the workload alone.
pub fn autoscale(world: &World, workload: &mut Object) {
    let Some(replicas) = workload.value.at("spec.replicas").as_int() else {
        return;
    };
    for autoscaler in world.local.of_kind(&autoscaler_kind()) {
        let target = autoscaler.value.at("spec.scaleTargetRef");
        let (group, _) = split_api_version(target["apiVersion"].text());
        let is_target = target["name"].text() == workload.id.name
            && target["kind"].text() == workload.id.of.kind
            && group == workload.id.of.group;
        let least = autoscaler
            .value
            .at("spec.minReplicas")
            .as_int()
            .unwrap_or(1);
        if is_target && replicas > 0 && least > replicas {
            workload.value.entry("spec").set("replicas", least);
        }
    }
}

/// Whether an update rolls a Deployment that must start a new pod before it may stop an old one.
pub fn needs_a_spare_pod(old: &Object, new: &Object) -> bool {
    let spec = &new.value["spec"];
    let is_rolling = new.id.of.is("Deployment.apps")
        && spec.at("strategy.type") == "RollingUpdate"
        && !spec["paused"].is_true()
        && spec["template"] != *old.value.at("spec.template");
    if !is_rolling {
        return false;
    }
    let replicas = spec["replicas"].as_int().unwrap_or_default();
    let rolling = spec.at("strategy.rollingUpdate");
    // A surge is rounded up, and what may be unavailable down. If both come to 0, one pod may be unavailable.
    let has_surge = in_hundredths(&rolling["maxSurge"], replicas) > Some(0);
    let unavailable = in_hundredths(&rolling["maxUnavailable"], replicas);
    has_surge && unavailable.is_some_and(|hundredths| hundredths < 100)
}

/// A number of pods, or a percentage of `replicas`.
fn in_hundredths(amount: &Value, replicas: i64) -> Option<i64> {
    if let Some(pods) = amount.as_int() {
        return Some(pods.saturating_mul(100));
    }
    let percent: i64 = amount.text().strip_suffix('%')?.parse().ok()?;
    Some(percent.saturating_mul(replicas))
}
