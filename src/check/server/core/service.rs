//! Service.

use std::collections::HashSet;

use crate::check::server::rules::{is_given, or_default};
use crate::check::server::update::{RECREATE, Update};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const CLUSTER_IP: Syntax = Syntax {
    test: |text| text == "None" || syntax::ip(text).is_some(),
    described: "an IP address or `None`",
};
const EXTERNAL_IP: Syntax = Syntax {
    test: |text| {
        syntax::ip(text).is_some_and(|ip| {
            !ip.is_unspecified()
                && !ip.is_loopback()
                && !["169.254.", "224.0.0.", "fe80:"]
                    .iter()
                    .any(|local| text.starts_with(local))
        })
    },
    described: "an IP address that is not loopback or link-local",
};

fn cluster_ip(spec: &Value) -> &str {
    or_default(&spec["clusterIP"], "")
}

pub fn check<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    let (kind, is_headless) = (
        or_default(&spec["type"], "ClusterIP"),
        cluster_ip(spec) == "None",
    );
    let has_node_ports = matches!(kind, "NodePort" | "LoadBalancer");
    f.require(object, &["spec"]);
    if kind == "ExternalName" {
        f.require_because(spec, "externalName", "with `type: ExternalName`");
        f.may(
            Code::Name,
            &spec["externalName"],
            Syntax {
                test: |name| syntax::is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
                ..syntax::DNS_SUBDOMAIN
            },
        );
        f.forbid(
            spec,
            &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"],
            "with `type: ExternalName`",
        );
    } else if !is_headless {
        f.require_because(spec, "ports", "unless the Service is headless");
    } else if has_node_ports {
        f.field(
            Code::Conflict,
            spec,
            "clusterIP",
            format!("cannot be `None` with `type: {kind}`"),
        );
    }
    ports(spec, kind, f);
    f.labels(&spec["selector"]);
    f.may(Code::Address, &spec["clusterIP"], CLUSTER_IP);
    f.each_must(Code::Address, &spec["clusterIPs"], CLUSTER_IP);
    if spec["clusterIPs"]
        .items()
        .first()
        .is_some_and(|first| *first != spec["clusterIP"])
    {
        f.field(
            Code::Conflict,
            spec,
            "clusterIPs",
            "must start with `clusterIP`",
        );
    }
    f.unique(spec["ipFamilies"].items());
    if spec["ipFamilies"].items().len() > 1
        && or_default(&spec["ipFamilyPolicy"], "SingleStack") == "SingleStack"
        && !is_headless
    {
        f.field(
            Code::Conflict,
            spec,
            "ipFamilies",
            "can have two items only with a dual-stack `ipFamilyPolicy`",
        );
    }
    f.each_must(Code::Address, &spec["externalIPs"], EXTERNAL_IP);
    f.each_must(
        Code::Address,
        &spec["loadBalancerSourceRanges"],
        Syntax {
            test: |text| syntax::cidr(text.trim()).is_some(),
            ..syntax::CIDR
        },
    );
    f.must(
        Code::Name,
        &spec["loadBalancerClass"],
        syntax::QUALIFIED_NAME,
    );
    if kind != "LoadBalancer" {
        f.forbid(
            spec,
            &[
                "loadBalancerSourceRanges",
                "loadBalancerClass",
                "allocateLoadBalancerNodePorts",
            ],
            "without `type: LoadBalancer`",
        );
        f.forbid(
            &object["metadata"]["annotations"],
            &["service.beta.kubernetes.io/load-balancer-source-ranges"],
            "without `type: LoadBalancer`",
        );
    }
    if !(has_node_ports || (kind == "ClusterIP" && is_given(&spec["externalIPs"]))) {
        f.forbid(
            spec,
            &["externalTrafficPolicy"],
            "on a Service that is not reached from outside",
        );
    }
    if spec["healthCheckNodePort"] != Value::Int(0)
        && (kind != "LoadBalancer" || spec["externalTrafficPolicy"] != "Local")
    {
        f.forbid(
            spec,
            &["healthCheckNodePort"],
            "without `type: LoadBalancer` and `externalTrafficPolicy: Local`",
        );
    }
    f.optional_port(&spec["healthCheckNodePort"]);
    if spec["sessionAffinity"] == "ClientIP" {
        f.within(
            spec.at("sessionAffinityConfig.clientIP.timeoutSeconds"),
            1..=86400,
        );
    }
    f.choice(&spec["internalTrafficPolicy"], &["Cluster", "Local"]);
    f.choice(
        &spec["ipFamilyPolicy"],
        &["SingleStack", "PreferDualStack", "RequireDualStack"],
    );
    f.choice(
        &spec["trafficDistribution"],
        &["PreferClose", "PreferSameZone", "PreferSameNode"],
    );
}

fn ports<'v>(spec: &'v Value, kind: &str, f: &mut Findings<'v>) {
    let (ports, mut node_ports) = (spec["ports"].items(), HashSet::new());
    f.unique(ports.iter().map(|port| &port["name"]));
    for port in ports {
        if ports.len() > 1 {
            f.require_because(port, "name", "when there are several ports");
        }
        f.may(Code::Name, &port["name"], syntax::DNS_LABEL);
        f.port(&port["port"]);
        f.optional_port(&port["targetPort"]);
        f.must(Code::Name, &port["appProtocol"], syntax::QUALIFIED_NAME);
        let Some(number) = port["nodePort"].as_int().filter(|number| *number != 0) else {
            continue;
        };
        if kind == "ClusterIP" {
            f.field(
                Code::Conflict,
                port,
                "nodePort",
                "needs `type: NodePort` or `LoadBalancer`",
            );
        } else if !node_ports.insert((number, or_default(&port["protocol"], "TCP"))) {
            f.invalid(Code::Duplicate, &port["nodePort"], "is used twice");
        } else if kind != "ExternalName" && !(30000..=32767).contains(&number) {
            f.invalid(
                Code::NodePort,
                &port["nodePort"],
                "is outside the usual range of node ports, 30000 to 32767",
            );
        }
    }
}

pub fn update<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let (old, new) = (&update.old["spec"], &update.new["spec"]);
    if old["type"] == "ExternalName" || new["type"] == "ExternalName" {
        return;
    }
    match (cluster_ip(old), cluster_ip(new)) {
        // What is left out is kept.
        ("None", "") if matches!(new["type"].text(), "NodePort" | "LoadBalancer") => update.refuse(
            "spec.type",
            "a headless Service stays headless",
            RECREATE,
            f,
        ),
        ("", after) if !after.is_empty() && after != "None" => {
            f.add(
                &new["clusterIP"],
                Problem::warning(
                    Code::NotChecked,
                    "this is refused unless it is the address that the Service already has",
                ),
            );
        }
        (before, after) if after.is_empty() || before == after => {}
        _ => update.refuse(
            "spec.clusterIP",
            "`spec.clusterIP` is immutable",
            RECREATE,
            f,
        ),
    }
    if old["type"] == "LoadBalancer" && new["type"] == "LoadBalancer" {
        update.keeps(&["spec.loadBalancerClass"], RECREATE, f);
    }
    if [old, new]
        .iter()
        .all(|spec| spec["healthCheckNodePort"].as_int() > Some(0))
    {
        update.keeps(&["spec.healthCheckNodePort"], RECREATE, f);
    }
}
