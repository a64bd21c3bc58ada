//! The checks of the level `baseline`, which `restricted` has too.

use super::Level;
use super::inspection::{Holder, Inspection};
use crate::admission::UNKNOWN;
use crate::admission::pod::known_text;
use crate::value::Value;

const CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

const HANDLERS: &[&str] = &[
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";

pub(super) fn check(inspection: &mut Inspection) {
    check_host_namespaces(inspection);
    check_host_paths(inspection);
    check_sysctls(inspection);
    check_app_armor_annotations(inspection);
    check_seccomp_annotations(inspection);
    check_shared_settings(inspection, inspection.pod());
    for container in inspection.containers() {
        check_privileged(inspection, container);
        check_added_capabilities(inspection, container);
        check_proc_mount(inspection, container);
        check_shared_settings(inspection, container);
        check_host_ports(inspection, container);
        check_handler_hosts(inspection, container);
    }
}

fn check_host_namespaces(inspection: &mut Inspection) {
    let pod = inspection.pod();
    for key in ["hostNetwork", "hostPID", "hostIPC"] {
        let field = &pod.value[key];
        if field.is_true() {
            let what = format!("{key} is true");
            inspection.fail(pod, field, &what, "share no namespace with the host");
        }
    }
}

fn check_host_paths(inspection: &mut Inspection) {
    let pod = inspection.pod();
    for volume in pod.value["volumes"].items() {
        let source = &volume["hostPath"];
        if source.is_set() {
            let what = format!("volume `{}` is a hostPath", volume["name"].text());
            inspection.fail(pod, source, &what, "use a claim or an `emptyDir`");
        }
    }
}

fn check_sysctls(inspection: &mut Inspection) {
    let pod = inspection.pod();
    for sysctl in pod.setting("sysctls").items() {
        let Some(name) = known_text(&sysctl["name"]) else {
            continue;
        };
        if sysctl_allowed_since(name).is_none_or(|since| inspection.version < since) {
            let what = format!("sysctl {name} is not among the safe ones");
            inspection.fail(pod, &sysctl["name"], &what, "remove the sysctl");
        }
    }
}

fn sysctl_allowed_since(name: &str) -> Option<u32> {
    match name {
        "kernel.shm_rmid_forced"
        | "net.ipv4.ip_local_port_range"
        | "net.ipv4.ip_unprivileged_port_start"
        | "net.ipv4.ping_group_range"
        | "net.ipv4.tcp_syncookies" => Some(0),
        "net.ipv4.ip_local_reserved_ports" => Some(27),
        "net.ipv4.tcp_fin_timeout"
        | "net.ipv4.tcp_keepalive_intvl"
        | "net.ipv4.tcp_keepalive_probes"
        | "net.ipv4.tcp_keepalive_time" => Some(29),
        "net.ipv4.tcp_rmem" | "net.ipv4.tcp_wmem" => Some(32),
        "net.ipv4.tcp_notsent_lowat" | "net.ipv4.tcp_slow_start_after_idle" => Some(37),
        _ => None,
    }
}

fn check_app_armor_annotations(inspection: &mut Inspection) {
    for (key, value) in inspection.annotations.entries() {
        if key.starts_with(APP_ARMOR_PREFIX) {
            check_profile_annotation(inspection, key, value);
        }
    }
}

/// From 1.19 on only the fields count.
fn check_seccomp_annotations(inspection: &mut Inspection) {
    if inspection.version >= 19 {
        return;
    }
    let mut keys = vec![SECCOMP_OF_POD.to_owned()];
    for container in inspection.containers() {
        keys.push([SECCOMP_PREFIX, container.value["name"].text()].concat());
    }
    for key in keys {
        let value = &inspection.annotations[&key];
        if value != "docker/default" {
            check_profile_annotation(inspection, &key, value);
        }
    }
}

fn check_profile_annotation<'a>(inspection: &mut Inspection<'a>, key: &str, value: &'a Value) {
    let Some(profile) = known_text(value) else {
        return;
    };
    if profile != "runtime/default" && !profile.starts_with("localhost/") {
        let what = format!("annotation {key} is {profile}");
        let fix = "set the annotation to `runtime/default`";
        inspection.fail(inspection.pod(), value, &what, fix);
    }
}

/// Those that both a pod and a container have.
fn check_shared_settings<'a>(inspection: &mut Inspection<'a>, holder: Holder<'a>) {
    let host_process = holder.setting("windowsOptions.hostProcess");
    if host_process.is_true() {
        let what = "windowsOptions.hostProcess is true";
        inspection.fail(holder, host_process, what, "remove `hostProcess`");
    }
    let fix = "set `appArmorProfile.type: RuntimeDefault`";
    check_profile(inspection, holder, "appArmorProfile.type", fix);
    if inspection.version >= 19 {
        let fix = "set `seccompProfile.type: RuntimeDefault`";
        check_profile(inspection, holder, "seccompProfile.type", fix);
    }
    check_se_linux(inspection, holder);
}

fn check_profile<'a>(
    inspection: &mut Inspection<'a>,
    holder: Holder<'a>,
    keys: &str,
    fix: &'static str,
) {
    let field = holder.setting(keys);
    if let Some(profile) = known_text(field)
        && !matches!(profile, "RuntimeDefault" | "Localhost")
    {
        inspection.fail(holder, field, &format!("{keys} is {profile}"), fix);
    }
}

fn check_se_linux<'a>(inspection: &mut Inspection<'a>, holder: Holder<'a>) {
    let options = holder.setting("seLinuxOptions");
    for key in ["type", "user", "role"] {
        let Some(text) = known_text(&options[key]) else {
            continue;
        };
        let is_containers_type = match text {
            "container_t" | "container_init_t" | "container_kvm_t" => true,
            "container_engine_t" => inspection.version >= 31,
            _ => false,
        };
        if key != "type" || !is_containers_type {
            let what = format!("seLinuxOptions.{key} is {text}");
            let fix = "keep only `level` in `seLinuxOptions`";
            inspection.fail(holder, &options[key], &what, fix);
        }
    }
}

fn check_privileged<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("privileged");
    if field.is_true() {
        let fix = "remove `privileged`";
        inspection.fail(container, field, "privileged is true", fix);
    }
}

fn check_added_capabilities<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let allowed = if inspection.level == Level::Restricted && inspection.version >= 22 {
        &["NET_BIND_SERVICE"]
    } else {
        CAPABILITIES
    };
    for added in container.setting("capabilities.add").items() {
        if added != UNKNOWN && !allowed.contains(&added.text()) {
            let what = format!("capability {} is added", added.text());
            inspection.fail(container, added, &what, "do not add the capability");
        }
    }
}

fn check_proc_mount<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("procMount");
    let Some(mount) = known_text(field) else {
        return;
    };
    let is_spared = inspection.level == Level::Baseline && inspection.is_spared_by_user_namespace();
    if mount != "Default" && !is_spared {
        let what = format!("procMount is {mount}");
        inspection.fail(container, field, &what, "remove `procMount`");
    }
}

fn check_host_ports<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    for port in container.value["ports"].items() {
        let field = &port["hostPort"];
        if let Some(number) = field.as_int()
            && number != 0
        {
            let what = format!("hostPort {number} is used");
            inspection.fail(container, field, &what, "use a Service for the port");
        }
    }
}

fn check_handler_hosts<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    if inspection.version < 34 {
        return;
    }
    for handler in HANDLERS {
        let actions = container.value.at(handler);
        for action in ["httpGet", "tcpSocket"] {
            let field = &actions[action]["host"];
            if known_text(field).is_some() {
                let what = format!("{handler}.{action}.host is set");
                inspection.fail(container, field, &what, "remove `host`");
            }
        }
    }
}
