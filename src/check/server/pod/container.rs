//! One container of a pod.

use std::collections::HashSet;

use super::{resources, security};
use crate::check::server::rules::{is_given, or_default};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const HEADER: Syntax = Syntax {
    test: |name| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    },
    described: "letters, digits and `-`",
};

pub fn check<'v>(container: &'v Value, is_init: bool, pod: &'v Value, f: &mut Findings<'v>) {
    f.may(Code::Name, &container["name"], syntax::DNS_LABEL);
    f.require(container, &["image"]);
    for port in container["ports"].items() {
        f.may(Code::Port, &port["name"], syntax::PORT_NAME);
        f.port(&port["containerPort"]);
        f.optional_port(&port["hostPort"]);
    }
    f.unique(container["ports"].items().iter().map(|port| &port["name"]));
    container["env"]
        .items()
        .iter()
        .for_each(|variable| self::variable(variable, f));
    for source in container["envFrom"].items() {
        f.may(Code::Name, &source["prefix"], syntax::ENV_NAME);
        f.exactly_one(source, &["configMapRef", "secretRef"]);
        for reference in [&source["configMapRef"], &source["secretRef"]] {
            f.require(reference, &["name"]);
            let test = |name: &str| {
                syntax::is_dns_subdomain(
                    &name
                        .strip_suffix('-')
                        .filter(|rest| !rest.is_empty())
                        .map_or(name.into(), |rest| format!("{rest}a")),
                )
            };
            f.may(
                Code::Name,
                &reference["name"],
                Syntax {
                    test,
                    ..syntax::DNS_SUBDOMAIN
                },
            );
        }
    }
    if is_init && container["restartPolicy"] != "Always" {
        f.forbid(
            container,
            &["lifecycle", PROBES[0], PROBES[1], PROBES[2]],
            "on an init container without `restartPolicy: Always`",
        );
    }
    PROBES
        .iter()
        .for_each(|key| probe(&container[key], *key == "readinessProbe", f));
    for hook in [
        &container["lifecycle"]["postStart"],
        &container["lifecycle"]["preStop"],
    ] {
        handler(hook, &["exec", "httpGet", "tcpSocket", "sleep"], f);
        f.within(
            &hook["sleep"]["seconds"],
            0..=pod["terminationGracePeriodSeconds"]
                .as_int()
                .unwrap_or(30)
                .max(0),
        );
    }
    for policy in container["resizePolicy"].items() {
        f.choice(&policy["resourceName"], &["cpu", "memory"]);
        f.choice(
            &policy["restartPolicy"],
            if pod["restartPolicy"] == "Never" {
                &["NotRequired"]
            } else {
                &["NotRequired", "RestartContainer"]
            },
        );
    }
    f.unique(
        container["resizePolicy"]
            .items()
            .iter()
            .map(|policy| &policy["resourceName"]),
    );
    resources::of_container(&container["resources"], pod, f);
    security::of_container(&container["securityContext"], f);
}

fn variable<'v>(variable: &'v Value, f: &mut Findings<'v>) {
    f.may(Code::Name, &variable["name"], syntax::ENV_NAME);
    f.at_most_one(variable, &["value", "valueFrom"]);
    let from = &variable["valueFrom"];
    f.exactly_one(
        from,
        &[
            "fieldRef",
            "resourceFieldRef",
            "configMapKeyRef",
            "secretKeyRef",
            "fileKeyRef",
        ],
    );
    let fields = [
        "spec.nodeName",
        "spec.host",
        "spec.serviceAccountName",
        "status.hostIP",
        "status.hostIPs",
        "status.podIP",
        "status.podIPs",
    ];
    downward(from, &fields, f);
    for reference in [&from["configMapKeyRef"], &from["secretKeyRef"]] {
        f.require(reference, &["name"]);
        f.may(Code::Name, &reference["name"], syntax::DNS_SUBDOMAIN);
        f.may(Code::Name, &reference["key"], syntax::DATA_KEY);
    }
}

/// A `fieldRef` or a `resourceFieldRef`. `fields` are those that may be named here besides the usual ones.
pub fn downward<'v>(holder: &'v Value, fields: &[&str], f: &mut Findings<'v>) {
    let (path, resource) = (
        &holder["fieldRef"]["fieldPath"],
        &holder["resourceFieldRef"],
    );
    f.choice(&holder["fieldRef"]["apiVersion"], &["", "v1"]);
    let is_entry = match path
        .text()
        .strip_suffix("']")
        .and_then(|rest| rest.split_once("['"))
    {
        Some(("metadata.labels", key)) => syntax::is_qualified_name(key),
        Some(("metadata.annotations", key)) => syntax::is_qualified_name(&key.to_lowercase()),
        _ => false,
    };
    if !is_entry {
        f.choice(
            path,
            &[
                &["metadata.name", "metadata.namespace", "metadata.uid"],
                fields,
            ]
            .concat(),
        );
    }
    let name = resource["resource"].text();
    if !name.starts_with("limits.hugepages-") && !name.starts_with("requests.hugepages-") {
        f.choice(
            &resource["resource"],
            &[
                "limits.cpu",
                "limits.memory",
                "limits.ephemeral-storage",
                "requests.cpu",
                "requests.memory",
                "requests.ephemeral-storage",
            ],
        );
    }
    let units = if name.ends_with(".cpu") {
        "0 1m 1"
    } else {
        "0 1 1k 1M 1G 1T 1P 1E 1Ki 1Mi 1Gi 1Ti 1Pi 1Ei"
    };
    if crate::quantity::Quantity::of(&resource["divisor"]).is_some_and(|size| {
        !units
            .split(' ')
            .any(|unit| crate::quantity::Quantity::parse(unit) == Some(size))
    }) {
        f.invalid(
            Code::Quantity,
            &resource["divisor"],
            format!("must be one of {}", &units[2..]),
        );
    }
}

fn probe<'v>(probe: &'v Value, is_readiness: bool, f: &mut Findings<'v>) {
    handler(probe, &["exec", "httpGet", "tcpSocket", "grpc"], f);
    f.at_least(
        probe,
        &[
            "initialDelaySeconds",
            "timeoutSeconds",
            "periodSeconds",
            "successThreshold",
            "failureThreshold",
        ],
        0,
    );
    f.at_least(probe, &["terminationGracePeriodSeconds"], 1);
    if is_readiness {
        f.forbid(
            probe,
            &["terminationGracePeriodSeconds"],
            "on a readiness probe",
        );
    } else if probe["successThreshold"].as_int() > Some(1) {
        f.invalid(
            Code::Range,
            &probe["successThreshold"],
            "must be 1, but for a readiness probe",
        );
    }
}

fn handler<'v>(handler: &'v Value, kinds: &[&str], f: &mut Findings<'v>) {
    f.exactly_one(handler, kinds);
    f.require(&handler["exec"], &["command"]);
    ["httpGet", "tcpSocket", "grpc"]
        .iter()
        .for_each(|kind| f.port(&handler[kind]["port"]));
    handler["httpGet"]["httpHeaders"]
        .items()
        .iter()
        .for_each(|header| f.must(Code::Name, &header["name"], HEADER));
}

pub fn mounts<'v>(container: &'v Value, pod: &Value, claims: &Value, f: &mut Findings<'v>) {
    let names = || {
        pod["volumes"]
            .items()
            .iter()
            .map(|volume| volume["name"].text())
            .chain(
                claims
                    .items()
                    .iter()
                    .map(|claim| claim["metadata"]["name"].text()),
            )
    };
    let (mounts, devices) = (
        container["volumeMounts"].items(),
        container["volumeDevices"].items(),
    );
    for name in mounts
        .iter()
        .chain(devices)
        .map(|mount| &mount["name"])
        .filter(|name| is_given(name) && !names().any(|known| *name == known))
    {
        f.add(
            name,
            Problem::new(
                Code::Dangling,
                format!("the pod has no volume {}", f.quote(name)),
            )
            .choose_from(name.text(), names()),
        );
    }
    for mount in mounts {
        f.at_most_one(mount, &["subPath", "subPathExpr"]);
        ["subPath", "subPathExpr"]
            .iter()
            .for_each(|key| f.must(Code::Path, &mount[key], syntax::RELATIVE_PATH));
        let propagation = &mount["mountPropagation"];
        f.choice(propagation, &["None", "HostToContainer", "Bidirectional"]);
        if propagation == "Bidirectional" && !container["securityContext"]["privileged"].is_true() {
            f.invalid(Code::Conflict, propagation, "needs a privileged container");
        }
        let recursive = &mount["recursiveReadOnly"];
        f.choice(recursive, &["Disabled", "IfPossible", "Enabled"]);
        if recursive.is_set()
            && recursive != "Disabled"
            && (!mount["readOnly"].is_true() || or_default(propagation, "None") != "None")
        {
            f.invalid(
                Code::Conflict,
                recursive,
                "needs `readOnly: true`, and no `mountPropagation`",
            );
        }
    }
    for device in devices {
        f.must(Code::Path, &device["devicePath"], syntax::NO_BACKSTEPS);
        let volume = pod["volumes"]
            .items()
            .iter()
            .find(|volume| volume["name"] == device["name"]);
        if volume.is_some_and(|volume| {
            volume["persistentVolumeClaim"].is_null() && volume["ephemeral"].is_null()
        }) && claims.items().is_empty()
        {
            f.invalid(
                Code::Conflict,
                &device["name"],
                "must be a claim, to be used as a device",
            );
        }
        if mounts.iter().any(|mount| {
            mount["name"] == device["name"] || mount["mountPath"] == device["devicePath"]
        }) {
            f.field(
                Code::Conflict,
                device,
                "name",
                "and `devicePath` cannot be in `volumeMounts` too",
            );
        }
    }
    f.unique(devices.iter().map(|device| &device["name"]));
}

pub fn host_ports<'v>(pod: &'v Value, f: &mut Findings<'v>) {
    let mut seen = HashSet::new();
    for port in pod["containers"]
        .items()
        .iter()
        .flat_map(|container| container["ports"].items())
    {
        let Some(number @ 1..) = port["hostPort"].as_int() else {
            continue;
        };
        if !seen.insert((
            number,
            or_default(&port["protocol"], "TCP"),
            port["hostIP"].text(),
        )) {
            f.invalid(Code::Duplicate, &port["hostPort"], "is used twice");
        }
        if pod["hostNetwork"].is_true() && port["hostPort"] != port["containerPort"] {
            f.invalid(
                Code::Port,
                &port["hostPort"],
                "must equal `containerPort` with `hostNetwork`",
            );
        }
    }
}
