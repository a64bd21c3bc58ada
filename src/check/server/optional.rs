//! The fields that Kubernetes' schemas call required, but that its server takes empty or missing.

use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::value::Step;

/// Whether a schema's problem is only that such a field is missing.
pub fn is_about_optional_field(of: &GroupKind, problem: &Problem) -> bool {
    if problem.code != Code::Required {
        return false;
    }
    let mut keys = Vec::new();
    for step in &problem.path.0 {
        if let Step::Key(key) = step {
            keys.push(key.as_str());
        }
    }
    matches!(
        (of.group.as_str(), of.kind.as_str(), keys.as_slice()),
        (
            "discovery.k8s.io",
            "EndpointSlice",
            ["endpoints"] | [.., "forZones", "name"]
        ) | ("resource.k8s.io", "DeviceClass" | "ResourceClaim", ["spec"])
            | (
                "resource.k8s.io",
                "ResourceClaimTemplate",
                ["spec"] | ["spec", "spec"]
            )
            | ("storage.k8s.io", "CSIDriver", ["spec"] | [.., "audience"])
    )
}
