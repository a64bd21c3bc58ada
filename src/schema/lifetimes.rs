//! The releases in which Kubernetes began to serve a kind, or ceased to serve a version.

use super::Release;
use crate::object::GroupKind;

/// The kinds that the oldest release lacks. They are listed, so that an unknown kind costs no look at other releases.
const ADDED: &[(&str, u32)] = &[
    ("ClusterTrustBundle.certificates.k8s.io", 37),
    ("DeviceClass.resource.k8s.io", 34),
    ("DeviceTaintRule.resource.k8s.io", 37),
    ("MutatingAdmissionPolicy.admissionregistration.k8s.io", 36),
    (
        "MutatingAdmissionPolicyBinding.admissionregistration.k8s.io",
        36,
    ),
    ("PodCertificateRequest.certificates.k8s.io", 37),
    ("ResourceClaim.resource.k8s.io", 34),
    ("ResourceClaimTemplate.resource.k8s.io", 34),
    ("ResourceSlice.resource.k8s.io", 34),
    ("StorageVersionMigration.storagemigration.k8s.io", 37),
    ("VolumeAttributesClass.storage.k8s.io", 34),
];

/// The minor numbers of the releases that have a kind, if it is newer than the oldest.
pub fn releases_with(kind: &GroupKind) -> Vec<u32> {
    match ADDED.iter().find(|(name, _)| kind.is(name)) {
        Some((_, first)) => (*first..=*Release::MINORS.end()).collect(),
        None => Vec::new(),
    }
}

/// The minor number of the release that removed a version which was once served by default.
pub fn removed_in(api_version: &str, kind: &str) -> Option<u32> {
    let minor = match (api_version, kind) {
        ("extensions/v1beta1", "DaemonSet" | "Deployment" | "NetworkPolicy" | "ReplicaSet")
        | ("apps/v1beta1" | "apps/v1beta2", _) => 16,
        ("extensions/v1beta1", "Ingress")
        | (
            "admissionregistration.k8s.io/v1beta1",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        )
        | (
            "apiextensions.k8s.io/v1beta1"
            | "apiregistration.k8s.io/v1beta1"
            | "rbac.authorization.k8s.io/v1beta1",
            _,
        )
        | ("certificates.k8s.io/v1beta1", "CertificateSigningRequest")
        | ("coordination.k8s.io/v1beta1", "Lease")
        | ("networking.k8s.io/v1beta1", "Ingress" | "IngressClass")
        | ("scheduling.k8s.io/v1beta1", "PriorityClass")
        | (
            "storage.k8s.io/v1beta1",
            "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment",
        ) => 22,
        (
            "autoscaling/v2beta1"
            | "discovery.k8s.io/v1beta1"
            | "events.k8s.io/v1beta1"
            | "node.k8s.io/v1beta1"
            | "policy/v1beta1",
            _,
        )
        | ("batch/v1beta1", "CronJob") => 25,
        ("autoscaling/v2beta2" | "flowcontrol.apiserver.k8s.io/v1beta1", _) => 26,
        ("storage.k8s.io/v1beta1", "CSIStorageCapacity") => 27,
        ("flowcontrol.apiserver.k8s.io/v1beta2", _) => 29,
        ("flowcontrol.apiserver.k8s.io/v1beta3", _) => 32,
        _ => return None,
    };
    Some(minor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_added_kinds_are_those_of_the_schemas() {
        let mut first_releases = std::collections::BTreeMap::new();
        for minor in Release::MINORS.rev() {
            for kind in Release::of(minor).kinds.keys() {
                first_releases.insert(kind.to_string(), minor);
            }
        }
        first_releases.retain(|_, minor| minor != Release::MINORS.start());
        let found: Vec<(&str, u32)> = first_releases
            .iter()
            .map(|(kind, minor)| (kind.as_str(), *minor))
            .collect();
        assert_eq!(found, ADDED);
    }
}
