//! The defaults of the server's Go types: constants, and functions for those that depend on other fields.

mod constants;
mod others;
mod pod;
mod workloads;

pub use constants::constants;
pub use pod::pull_policy;

use crate::value::Value;

/// Gets a mapping whose fields already have their own defaults, and the release's minor number.
pub type Defaulter = fn(&mut Value, u32);

const DEFAULTERS: &[(&str, Defaulter)] = &[
    ("apiextensions.v1.Names", others::crd_names),
    (
        "apps.v1.DaemonSetUpdateStrategy",
        workloads::daemon_set_strategy,
    ),
    ("apps.v1.DeploymentStrategy", workloads::deployment_strategy),
    ("apps.v1.StatefulSetSpec", workloads::claim_templates),
    (
        "apps.v1.StatefulSetUpdateStrategy",
        workloads::stateful_set_strategy,
    ),
    (
        "autoscaling.v2.HorizontalPodAutoscalerBehavior",
        workloads::scaling_behavior,
    ),
    ("batch.v1.Job", workloads::job),
    ("core.v1.Container", pod::container),
    ("core.v1.EphemeralContainer", pod::container),
    ("core.v1.ImageVolumeSource", pod::image_volume),
    ("core.v1.LimitRangeItem", others::limit_range_item),
    ("core.v1.Namespace", others::namespace),
    ("core.v1.Pod", pod::pod),
    ("core.v1.PodSpec", pod::spec),
    (
        "core.v1.ReplicationController",
        workloads::replication_controller,
    ),
    ("core.v1.Secret", others::secret),
    ("core.v1.ServicePort", others::service_port),
    ("core.v1.ServiceSpec", others::service),
    ("core.v1.Volume", pod::volume),
    ("networking.v1.NetworkPolicySpec", others::network_policy),
    ("rbac.v1.Subject", others::subject),
    ("resource.v1.DeviceSubRequest", others::device_request),
    ("resource.v1.ExactDeviceRequest", others::device_request),
];

pub fn defaulter(go_type: &str) -> Option<Defaulter> {
    let (_, defaulter) = DEFAULTERS.iter().find(|(name, _)| *name == go_type)?;
    Some(*defaulter)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::admission::stored::go_types::has_type;

    #[test]
    fn every_type_with_defaults_is_in_the_table() {
        for (go_type, _) in DEFAULTERS {
            assert!(has_type(go_type), "{go_type}");
        }
        for (go_type, _) in constants::CONSTANTS {
            assert!(has_type(go_type), "{go_type}");
        }
    }
}
