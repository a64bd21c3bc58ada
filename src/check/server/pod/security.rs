//! The security contexts of a pod and its containers.

use std::ops::RangeInclusive;

use super::containers;
use crate::check::server::feature::Feature;
use crate::check::server::field::field_of_each;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const UNIX_IDS: RangeInclusive<i64> = 0..=i32::MAX as i64;
const LINUX_ONLY: [&str; 14] = [
    "seLinuxOptions",
    "seccompProfile",
    "appArmorProfile",
    "fsGroup",
    "fsGroupChangePolicy",
    "sysctls",
    "runAsUser",
    "runAsGroup",
    "supplementalGroups",
    "capabilities",
    "readOnlyRootFilesystem",
    "privileged",
    "allowPrivilegeEscalation",
    "procMount",
];
/// A container's name follows it.
const SECCOMP_ANNOTATION_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_ANNOTATION: &str = "container.seccomp.security.alpha.kubernetes.io/";
const APP_ARMOR_ANNOTATION: &str = "container.apparmor.security.beta.kubernetes.io/";

const SYSCTL: Syntax = Syntax {
    test: is_sysctl,
    described: "a sysctl's name, such as net.core.somaxconn",
};
const APP_ARMOR_PROFILE: Syntax = Syntax {
    test: |name| {
        matches!(name, "" | "runtime/default" | "unconfined") || name.starts_with("localhost/")
    },
    described: "`runtime/default`, `unconfined` or `localhost/NAME`",
};

fn is_sysctl(name: &str) -> bool {
    let mut parts = name.split(['.', '/']);
    name.len() <= 253 && parts.all(|part| syntax::is_dns_subdomain(&part.replace('_', "-")))
}

/// `pod` is a Pod, or a template for one.
pub fn check_pod_security<'v>(pod: &'v Value, findings: &mut Findings<'v>) {
    let spec = &pod["spec"];
    let context = &spec["securityContext"];
    check_pod_context(context, findings);
    check_sysctls(spec, findings);
    check_host_namespaces(spec, findings);
    for container in containers(spec) {
        check_context_fits_pod(&container["securityContext"], spec, findings);
    }
    check_context_fits_pod(context, spec, findings);
    check_app_armor_annotations(pod, findings);
    check_seccomp_annotations(pod, findings);
}

pub fn check_container_security<'v>(context: &'v Value, findings: &mut Findings<'v>) {
    check_user_and_profiles(context, findings);
    findings.one_of(&context["procMount"], &["Default", "Unmasked"]);
    let added = context["capabilities"]["add"].items();
    let escalates =
        context["privileged"].is_true() || added.iter().any(|name| name == "CAP_SYS_ADMIN");
    if escalates && context["allowPrivilegeEscalation"] == Value::Bool(false) {
        let complaint = "cannot be false with `privileged` or CAP_SYS_ADMIN";
        findings.field(
            Code::Conflict,
            context,
            "allowPrivilegeEscalation",
            complaint,
        );
    }
}

fn check_pod_context<'v>(context: &'v Value, findings: &mut Findings<'v>) {
    check_user_and_profiles(context, findings);
    for group in context["supplementalGroups"].items() {
        findings.within(group, UNIX_IDS);
    }
    findings.within(&context["fsGroup"], UNIX_IDS);
    findings.one_of(
        &context["fsGroupChangePolicy"],
        &["OnRootMismatch", "Always"],
    );
    findings.one_of(&context["supplementalGroupsPolicy"], &["Merge", "Strict"]);
    findings.one_of(
        &context["seLinuxChangePolicy"],
        &["Recursive", "MountOption"],
    );
}

/// What a pod's context and a container's both have.
fn check_user_and_profiles<'v>(context: &'v Value, findings: &mut Findings<'v>) {
    findings.within(&context["runAsUser"], UNIX_IDS);
    findings.within(&context["runAsGroup"], UNIX_IDS);
    for profile in [&context["seccompProfile"], &context["appArmorProfile"]] {
        if profile["localhostProfile"] == "" {
            continue;
        }
        if profile["type"] == "Localhost" {
            findings.require_because(profile, "localhostProfile", "with `type: Localhost`");
        } else {
            findings.forbid(profile, &["localhostProfile"], "without `type: Localhost`");
        }
    }
    let seccomp_file = &context["seccompProfile"]["localhostProfile"];
    findings.check_syntax(Code::Path, seccomp_file, syntax::RELATIVE_PATH);
}

fn check_sysctls<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let sysctls = &spec["securityContext"]["sysctls"];
    for name in field_of_each(sysctls, "name") {
        findings.check_syntax_unless_empty(Code::Name, name, SYSCTL);
        if spec["hostNetwork"].is_true() && name.text().starts_with("net.") {
            findings.invalid(Code::Conflict, name, "cannot be set with `hostNetwork`");
        }
    }
    findings.unique(field_of_each(sysctls, "name"));
}

fn check_host_namespaces<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    if spec["hostPID"].is_true() && spec["shareProcessNamespace"].is_true() {
        let complaint = "cannot be true together with `hostPID`";
        findings.field(Code::Conflict, spec, "shareProcessNamespace", complaint);
    }
    for key in ["hostNetwork", "hostPID", "hostIPC"] {
        if spec[key].is_true() && has_user_namespace(spec) {
            let complaint = "cannot be true with `hostUsers: false`";
            findings.field(Code::Conflict, spec, key, complaint);
        }
    }
    if has_user_namespace(spec) && Feature::CheckedUserNamespaces.is_on(findings) {
        for container in containers(spec) {
            findings.forbid(container, &["volumeDevices"], "with `hostUsers: false`");
        }
    }
}

fn has_user_namespace(spec: &Value) -> bool {
    spec["hostUsers"] == Value::Bool(false)
}

fn check_context_fits_pod<'v>(context: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    match pod_spec["os"]["name"].text() {
        "windows" => findings.forbid(context, &LINUX_ONLY, "for Windows"),
        "linux" => findings.forbid(context, &["windowsOptions"], "for Linux"),
        _ => {}
    }
    let proc_mount = &context["procMount"];
    if proc_mount == "Unmasked" && !has_user_namespace(pod_spec) {
        findings.invalid(Code::Conflict, proc_mount, "needs `hostUsers: false`");
    }
}

/// The older way to name a profile must agree with the field.
fn check_seccomp_annotations<'v>(pod: &'v Value, findings: &mut Findings<'v>) {
    for (key, written) in pod["metadata"]["annotations"].entries() {
        let mut holder = None;
        if key == SECCOMP_ANNOTATION_OF_POD {
            holder = Some(&pod["spec"]);
        } else if let Some(name) = key.strip_prefix(SECCOMP_ANNOTATION) {
            holder = containers(&pod["spec"]).find(|container| container["name"] == name);
        }
        let Some(holder) = holder else {
            continue;
        };
        let profile = holder.at("securityContext.seccompProfile");
        let agrees = match profile["type"].text() {
            "Unconfined" => written == "unconfined",
            "RuntimeDefault" => written == "runtime/default" || written == "docker/default",
            "Localhost" => {
                written.text().strip_prefix("localhost/") == profile["localhostProfile"].as_str()
            }
            _ => true,
        };
        if !agrees {
            let complaint = format!("must agree with the annotation `{key}`");
            findings.invalid(Code::Conflict, &profile["type"], &complaint);
        }
    }
}

fn check_app_armor_annotations<'v>(pod: &'v Value, findings: &mut Findings<'v>) {
    let annotations = &pod["metadata"]["annotations"];
    for (key, profile) in annotations.entries() {
        let Some(name) = key.strip_prefix(APP_ARMOR_ANNOTATION) else {
            continue;
        };
        if !containers(&pod["spec"]).any(|container| container["name"] == name) {
            let complaint = "names no container of the pod";
            findings.field(Code::Dangling, annotations, key, complaint);
        }
        findings.check_syntax(Code::Format, profile, APP_ARMOR_PROFILE);
    }
}
