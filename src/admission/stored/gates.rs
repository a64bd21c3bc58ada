//! Fields that a server with the default feature gates accepts and then drops.

struct Gated {
    go_type: &'static str,
    field: &'static str,
    /// The first release that is not known to drop it.
    since: u32,
}

const fn gated(go_type: &'static str, field: &'static str, since: u32) -> Gated {
    Gated {
        go_type,
        field,
        since,
    }
}

const GATED: &[Gated] = &[
    gated("autoscaling.v2.HPAScalingRules", "tolerance", 35),
    gated("core.v1.Container", "restartPolicyRules", 35),
    gated("core.v1.EnvVarSource", "fileKeyRef", 35),
    gated("core.v1.Lifecycle", "stopSignal", 38),
    gated(
        "core.v1.PersistentVolumeSpec",
        "volumeAttributesClassName",
        34,
    ),
    gated("core.v1.PodSpec", "hostnameOverride", 35),
    gated("core.v1.PodSpec", "resourceClaims", 34),
    gated("core.v1.PodSpec", "resources", 34),
    gated("core.v1.ResourceRequirements", "claims", 34),
    gated("core.v1.VolumeProjection", "clusterTrustBundle", 37),
    gated("core.v1.VolumeProjection", "podCertificate", 37),
];

pub fn disabled_fields(go_type: &str, minor: u32) -> Vec<&'static str> {
    let mut fields = Vec::new();
    for gated in GATED {
        if gated.go_type == go_type && minor < gated.since {
            fields.push(gated.field);
        }
    }
    fields
}
