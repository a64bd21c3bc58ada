//! The security contexts of a pod and its containers.

use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const IDS: std::ops::RangeInclusive<i64> = 0..=i32::MAX as i64;
const SYSCTL: Syntax = Syntax {
    test: |name| {
        name.len() <= 253
            && name
                .split(['.', '/'])
                .all(|part| syntax::is_dns_subdomain(&part.replace('_', "-")))
    },
    described: "a sysctl's name, such as net.core.somaxconn",
};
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

pub fn of_pod<'v>(pod: &'v Value, f: &mut Findings<'v>) {
    let (spec, context) = (&pod["spec"], &pod["spec"]["securityContext"]);
    shared(context, f);
    context["supplementalGroups"]
        .items()
        .iter()
        .chain([&context["fsGroup"]])
        .for_each(|id| f.within(id, IDS));
    f.choice(
        &context["fsGroupChangePolicy"],
        &["OnRootMismatch", "Always"],
    );
    f.choice(&context["supplementalGroupsPolicy"], &["Merge", "Strict"]);
    f.choice(
        &context["seLinuxChangePolicy"],
        &["Recursive", "MountOption"],
    );
    for name in context["sysctls"]
        .items()
        .iter()
        .map(|sysctl| &sysctl["name"])
    {
        f.may(Code::Name, name, SYSCTL);
        if spec["hostNetwork"].is_true() && name.text().starts_with("net.") {
            f.invalid(Code::Conflict, name, "cannot be set with `hostNetwork`");
        }
    }
    f.unique(
        context["sysctls"]
            .items()
            .iter()
            .map(|sysctl| &sysctl["name"]),
    );
    if spec["hostPID"].is_true() && spec["shareProcessNamespace"].is_true() {
        f.field(
            Code::Conflict,
            spec,
            "shareProcessNamespace",
            "cannot be true together with `hostPID`",
        );
    }
    for key in ["hostNetwork", "hostPID", "hostIPC"]
        .iter()
        .filter(|key| spec[key].is_true() && spec["hostUsers"] == Value::Bool(false))
    {
        f.field(
            Code::Conflict,
            spec,
            key,
            "cannot be true with `hostUsers: false`",
        );
    }
    for context in super::containers(spec)
        .map(|container| &container["securityContext"])
        .chain([context])
    {
        match spec["os"]["name"].text() {
            "windows" => f.forbid(context, &LINUX_ONLY, "for Windows"),
            "linux" => f.forbid(context, &["windowsOptions"], "for Linux"),
            _ => {}
        }
        if context["procMount"] == "Unmasked" && spec["hostUsers"] != Value::Bool(false) {
            f.invalid(
                Code::Conflict,
                &context["procMount"],
                "needs `hostUsers: false`",
            );
        }
    }
    let annotations = &pod["metadata"]["annotations"];
    for (key, value) in annotations.entries() {
        if let Some(name) = key.strip_prefix("container.apparmor.security.beta.kubernetes.io/") {
            if !super::containers(spec).any(|container| container["name"] == name) {
                f.field(
                    Code::Dangling,
                    annotations,
                    key,
                    "names no container of the pod",
                );
            }
            let test = |profile: &str| {
                ["", "runtime/default", "unconfined"].contains(&profile)
                    || profile.starts_with("localhost/")
            };
            f.must(
                Code::Format,
                value,
                Syntax {
                    test,
                    described: "`runtime/default`, `unconfined` or `localhost/NAME`",
                },
            );
        }
    }
}

pub fn of_container<'v>(context: &'v Value, f: &mut Findings<'v>) {
    shared(context, f);
    f.choice(&context["procMount"], &["Default", "Unmasked"]);
    let escalates = context["privileged"].is_true()
        || context["capabilities"]["add"]
            .items()
            .iter()
            .any(|name| name == "CAP_SYS_ADMIN");
    if escalates && context["allowPrivilegeEscalation"] == Value::Bool(false) {
        f.field(
            Code::Conflict,
            context,
            "allowPrivilegeEscalation",
            "cannot be false with `privileged` or CAP_SYS_ADMIN",
        );
    }
}

fn shared<'v>(context: &'v Value, f: &mut Findings<'v>) {
    ["runAsUser", "runAsGroup"]
        .iter()
        .for_each(|key| f.within(&context[key], IDS));
    for profile in [&context["seccompProfile"], &context["appArmorProfile"]]
        .into_iter()
        .filter(|profile| profile["localhostProfile"] != "")
    {
        f.exactly_when(
            profile,
            "localhostProfile",
            profile["type"] == "Localhost",
            "`type: Localhost`",
        );
    }
    f.must(
        Code::Path,
        &context["seccompProfile"]["localhostProfile"],
        syntax::RELATIVE_PATH,
    );
}
