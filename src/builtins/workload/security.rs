//! What a pod needs to meet the restricted Pod Security Standard.

use k8s_openapi::api::core::v1 as core;

use crate::builtins::build::Build;
use crate::builtins::manifest::strings;
use crate::syntax::Syntax;

/// Who a pod runs as, where it must not be root and its `spec` names nobody. Most images would start as root.
pub const DEFAULT_USER: i64 = 1000;

/// The label by which a Namespace chooses its level.
pub const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
pub const LEVELS: [&str; 3] = ["privileged", "baseline", RESTRICTED];
const RESTRICTED: &str = "restricted";

/// The value for namespaces whose level no Project in the repository tells, as may happen under `serve`.
const DEFAULT_LEVEL: &str = "defaultPodSecurity";
const LEVEL: Syntax = Syntax {
    test: |text| LEVELS.contains(&text),
    described: "`privileged`, `baseline` or `restricted`",
};

pub fn check_default_level(build: &mut Build) {
    build.optional_value(DEFAULT_LEVEL, LEVEL);
}

/// Whether the children's namespace enforces `restricted`.
pub fn is_restricted(build: &Build) -> bool {
    match level_by_label(build) {
        Some(level) => level == RESTRICTED,
        None => is_declared_restricted(build),
    }
}

/// Whether `podSecurity` or the default says so, and thereby asks that even an App's image not choose its user. The
/// label alone does not: an App meets the level as it is, and another user may not suit one that runs already.
pub fn is_declared_restricted(build: &Build) -> bool {
    if let Some(project) = build.project()
        && let Some(level) = project.value.at("spec.podSecurity").as_str()
    {
        return level == RESTRICTED;
    }
    level_by_label(build).is_none() && build.raw_value(DEFAULT_LEVEL) == RESTRICTED
}

/// Whether the children's namespace enforces `baseline` or more.
pub fn forbids_privileges(build: &Build) -> bool {
    let written = build
        .project()
        .and_then(|project| project.value.at("spec.podSecurity").as_str());
    let level = written
        .or(level_by_label(build))
        .or(build.raw_value(DEFAULT_LEVEL).as_str());
    matches!(level, Some("baseline" | RESTRICTED))
}

fn level_by_label<'a>(build: &Build<'a>) -> Option<&'a str> {
    build.project()?.value.at("spec.namespaceLabels")[ENFORCE].as_str()
}

/// Lets a pod write to volumes that belong to root. All pods have one group, so that they can share files.
pub fn with_shared_group(context: core::PodSecurityContext) -> core::PodSecurityContext {
    core::PodSecurityContext {
        fs_group: Some(DEFAULT_USER),
        // Otherwise the kubelet goes through every file at each start, and opens private ones to the group.
        fs_group_change_policy: Some("OnRootMismatch".into()),
        ..context
    }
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
