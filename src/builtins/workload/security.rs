//! What a pod needs to meet the restricted Pod Security Standard.

use k8s_openapi::api::core::v1 as core;

use crate::builtins::build::Build;
use crate::builtins::manifest::strings;

/// Who a pod runs as, where it must not be root and its `spec` names nobody. Most images would start as root.
pub const DEFAULT_USER: i64 = 1000;

/// Whether the children's namespace belongs to a Project with `podSecurity: restricted`.
pub fn is_restricted(build: &Build) -> bool {
    build
        .project()
        .is_some_and(|project| project.value.at("spec.podSecurity") == "restricted")
}

pub fn restricted_pod() -> core::PodSecurityContext {
    core::PodSecurityContext {
        run_as_non_root: Some(true),
        seccomp_profile: Some(core::SeccompProfile {
            type_: "RuntimeDefault".into(),
            localhost_profile: None,
        }),
        ..Default::default()
    }
}

pub fn restricted_container() -> core::SecurityContext {
    core::SecurityContext {
        allow_privilege_escalation: Some(false),
        capabilities: Some(core::Capabilities {
            drop: Some(strings(["ALL"])),
            add: None,
        }),
        ..Default::default()
    }
}
