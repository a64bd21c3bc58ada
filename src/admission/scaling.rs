//! How many pods a workload needs beyond its `replicas`: for an autoscaler, and during a rollout.

use std::collections::HashMap;

use crate::object::{Id, Object};
use crate::value::Value;

/// The least that a namespace's autoscalers allow, by their targets.
pub struct Minimums(HashMap<Id, i64>);

impl Minimums {
    pub fn of(autoscalers: &[Object]) -> Minimums {
        let mut minimums = HashMap::new();
        for autoscaler in autoscalers {
            let spec = &autoscaler.value["spec"];
            let id = autoscaler.referent(&spec["scaleTargetRef"]);
            minimums.insert(id, spec["minReplicas"].as_int().unwrap_or(1));
        }
        Minimums(minimums)
    }

    /// An autoscaler that finds no replicas leaves the workload alone.
    pub fn raise(&self, workload: &mut Object) {
        if let Some(least) = self.0.get(&workload.id)
            && let Some(replicas) = workload.value.at("spec.replicas").as_int()
            && replicas > 0
        {
            workload
                .value
                .entry("spec")
                .set("replicas", replicas.max(*least));
        }
    }
}

/// False for an update that alters only metadata, or only takes replicas away.
pub fn may_start_pods(old: &Object, new: &Object) -> bool {
    let mut old_spec = old.value["spec"].clone();
    let mut new_spec = new.value["spec"].clone();
    for key in ["replicas", "parallelism"] {
        let before = old_spec.remove(key).unwrap_or(Value::Null);
        let after = new_spec.remove(key).unwrap_or(Value::Null);
        if after.as_int() > before.as_int() {
            return true;
        }
    }
    old_spec != new_spec
}

/// Whether an update gives a Deployment a new ReplicaSet.
pub fn rolls(old: &Object, new: &Object) -> bool {
    let spec = &new.value["spec"];
    new.id.of.is("Deployment.apps")
        && !spec["paused"].is_true()
        && spec["template"] != *old.value.at("spec.template")
}

/// Whether a Deployment's rollout must start a new pod before it may stop an old one.
pub fn needs_a_spare_pod(deployment: &Object) -> bool {
    let spec = &deployment.value["spec"];
    if spec.at("strategy.type") != "RollingUpdate" {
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
