//! One container of a pod, with its ports, probes and hooks.

use std::collections::HashSet;

use super::{env, resources, restart, security};
use crate::check::server::field::{field_of_each, or_default};
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const HEADER_NAME: Syntax = Syntax {
    test: |name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'),
    described: "letters, digits and `-`",
};

/// Whether a container is in `initContainers` or in `containers`.
#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Init,
    Main,
}

pub fn check_container<'v>(
    container: &'v Value,
    phase: Phase,
    pod_spec: &Value,
    findings: &mut Findings<'v>,
) {
    findings.check_syntax_unless_empty(Code::Name, &container["name"], syntax::DNS_LABEL);
    findings.require(container, &["image"]);
    check_ports(&container["ports"], findings);
    env::check_env(container, pod_spec, findings);
    restart::check_restarts(container, phase, findings);
    if phase == Phase::Init && container["restartPolicy"] != "Always" {
        let why = "on an init container without `restartPolicy: Always`";
        findings.forbid(container, &["lifecycle"], why);
        findings.forbid(container, &PROBES, why);
    }
    for key in PROBES {
        check_probe(container, key, findings);
    }
    check_lifecycle(&container["lifecycle"], pod_spec, findings);
    check_resize_policies(&container["resizePolicy"], pod_spec, findings);
    resources::check_resources(&container["resources"], pod_spec, findings);
    security::check_container_security(&container["securityContext"], findings);
}

fn check_ports<'v>(ports: &'v Value, findings: &mut Findings<'v>) {
    for port in ports.items() {
        findings.check_syntax_unless_empty(Code::Port, &port["name"], syntax::PORT_NAME);
        findings.check_port(&port["containerPort"]);
        findings.check_optional_port(&port["hostPort"]);
    }
    findings.unique(field_of_each(ports, "name"));
}

fn check_probe<'v>(container: &'v Value, key: &str, findings: &mut Findings<'v>) {
    let probe = &container[key];
    findings.exactly_one(probe, &["exec", "httpGet", "tcpSocket", "grpc"]);
    check_action(probe, findings);
    let counts = [
        "initialDelaySeconds",
        "timeoutSeconds",
        "periodSeconds",
        "successThreshold",
        "failureThreshold",
    ];
    findings.at_least(probe, &counts, 0);
    findings.at_least(probe, &["terminationGracePeriodSeconds"], 1);
    if key == "readinessProbe" {
        let why = "on a readiness probe";
        findings.forbid(probe, &["terminationGracePeriodSeconds"], why);
    } else if matches!(probe["successThreshold"], Value::Int(2..)) {
        let complaint = "must be 1, but for a readiness probe";
        findings.invalid(Code::Range, &probe["successThreshold"], complaint);
    }
}

fn check_lifecycle<'v>(lifecycle: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    let grace_period = pod_spec["terminationGracePeriodSeconds"].as_int();
    let longest_sleep = grace_period.unwrap_or(30).max(0);
    for hook in [&lifecycle["postStart"], &lifecycle["preStop"]] {
        findings.exactly_one(hook, &["exec", "httpGet", "tcpSocket", "sleep"]);
        check_action(hook, findings);
        findings.within(&hook["sleep"]["seconds"], 0..=longest_sleep);
    }
}

/// What a probe or a lifecycle hook does.
fn check_action<'v>(handler: &'v Value, findings: &mut Findings<'v>) {
    findings.require(&handler["exec"], &["command"]);
    for key in ["httpGet", "tcpSocket", "grpc"] {
        findings.check_port(&handler[key]["port"]);
    }
    for header in handler["httpGet"]["httpHeaders"].items() {
        findings.check_syntax(Code::Name, &header["name"], HEADER_NAME);
    }
}

fn check_resize_policies<'v>(policies: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    for policy in policies.items() {
        findings.one_of(&policy["resourceName"], &["cpu", "memory"]);
        let restart = &policy["restartPolicy"];
        if pod_spec["restartPolicy"] == "Never" {
            findings.one_of(restart, &["NotRequired"]);
        } else {
            findings.one_of(restart, &["NotRequired", "RestartContainer"]);
        }
    }
    findings.unique(field_of_each(policies, "resourceName"));
}

#[derive(PartialEq, Eq, Hash)]
struct HostPort<'v> {
    number: i64,
    protocol: &'v str,
    address: &'v str,
}

pub fn check_host_ports<'v>(pod_spec: &'v Value, findings: &mut Findings<'v>) {
    let mut taken = HashSet::new();
    for port in field_of_each(&pod_spec["containers"], "ports").flat_map(Value::items) {
        let Some(number @ 1..) = port["hostPort"].as_int() else {
            continue;
        };
        let host_port = HostPort {
            number,
            protocol: or_default(&port["protocol"], "TCP"),
            address: port["hostIP"].text(),
        };
        if !taken.insert(host_port) {
            findings.invalid(Code::Duplicate, &port["hostPort"], "is used twice");
        }
        if pod_spec["hostNetwork"].is_true() && port["hostPort"] != port["containerPort"] {
            let complaint = "must equal `containerPort` with `hostNetwork`";
            findings.invalid(Code::Port, &port["hostPort"], complaint);
        }
    }
}
