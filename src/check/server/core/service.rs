//! Service.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use crate::check::server::field::{field_of_each, is_given, or_default};
use crate::check::server::field_checks::FieldChecks;
use crate::check::server::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// The default of the server's `--service-node-port-range`.
const USUAL_NODE_PORTS: RangeInclusive<i64> = 30000..=32767;
const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";

const CLUSTER_IP: Syntax = Syntax {
    test: |text| text == "None" || syntax::ip(text).is_some(),
    described: "an IP address or `None`",
};
const EXTERNAL_IP: Syntax = Syntax {
    test: is_external_ip,
    described: "an IP address that is not loopback or link-local",
};
const EXTERNAL_NAME: Syntax = Syntax {
    test: |name| syntax::is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
    ..syntax::DNS_SUBDOMAIN
};
const SOURCE_RANGE: Syntax = Syntax {
    test: |text| syntax::cidr(text.trim()).is_some(),
    ..syntax::CIDR
};

fn is_external_ip(text: &str) -> bool {
    const LINK_LOCAL: [&str; 3] = ["169.254.", "224.0.0.", "fe80:"];
    let Some(ip) = syntax::ip(text) else {
        return false;
    };
    let is_link_local = LINK_LOCAL.iter().any(|prefix| text.starts_with(prefix));
    !ip.is_unspecified() && !ip.is_loopback() && !is_link_local
}

fn service_type(spec: &Value) -> &str {
    or_default(&spec["type"], "ClusterIP")
}

fn is_headless(spec: &Value) -> bool {
    spec["clusterIP"] == "None"
}

fn has_node_ports(spec: &Value) -> bool {
    matches!(service_type(spec), "NodePort" | "LoadBalancer")
}

pub fn check_service<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    check_type(spec, findings);
    check_ports(spec, findings);
    findings.check_labels(&spec["selector"]);
    check_addresses(spec, findings);
    check_load_balancer(object, findings);
    check_external_traffic(spec, findings);
    if spec["sessionAffinity"] == "ClientIP" {
        let timeout = spec.at("sessionAffinityConfig.clientIP.timeoutSeconds");
        findings.within(timeout, 1..=86400);
    }
    findings.one_of(&spec["internalTrafficPolicy"], &["Cluster", "Local"]);
    let family_policies = ["SingleStack", "PreferDualStack", "RequireDualStack"];
    findings.one_of(&spec["ipFamilyPolicy"], &family_policies);
    let distributions = ["PreferClose", "PreferSameZone", "PreferSameNode"];
    findings.one_of(&spec["trafficDistribution"], &distributions);
}

fn check_type<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    if service_type(spec) == "ExternalName" {
        let why = "with `type: ExternalName`";
        findings.require_because(spec, "externalName", why);
        findings.check_syntax_unless_empty(Code::Name, &spec["externalName"], EXTERNAL_NAME);
        let address_keys = ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"];
        findings.forbid(spec, &address_keys, why);
    } else if !is_headless(spec) {
        findings.require_because(spec, "ports", "unless the Service is headless");
    } else if has_node_ports(spec) {
        let complaint = format!("cannot be `None` with `type: {}`", service_type(spec));
        findings.field(Code::Conflict, spec, "clusterIP", complaint);
    }
}

#[derive(PartialEq, Eq, Hash)]
struct NodePort<'v> {
    number: i64,
    protocol: &'v str,
}

fn check_ports<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let ports = spec["ports"].items();
    findings.unique(field_of_each(&spec["ports"], "name"));
    let mut taken = HashSet::new();
    for port in ports {
        if ports.len() > 1 {
            findings.require_because(port, "name", "when there are several ports");
        }
        findings.check_syntax_unless_empty(Code::Name, &port["name"], syntax::DNS_LABEL);
        findings.check_port(&port["port"]);
        findings.check_optional_port(&port["targetPort"]);
        findings.check_syntax(Code::Name, &port["appProtocol"], syntax::QUALIFIED_NAME);

        let number = port["nodePort"].as_int().unwrap_or(0);
        if number == 0 {
            continue;
        }
        let protocol = or_default(&port["protocol"], "TCP");
        if service_type(spec) == "ClusterIP" {
            let complaint = "needs `type: NodePort` or `LoadBalancer`";
            findings.field(Code::Conflict, port, "nodePort", complaint);
        } else if !taken.insert(NodePort { number, protocol }) {
            findings.invalid(Code::Duplicate, &port["nodePort"], "is used twice");
        } else if service_type(spec) != "ExternalName" && !USUAL_NODE_PORTS.contains(&number) {
            let complaint = "is outside the usual range of node ports, 30000 to 32767";
            findings.invalid(Code::NodePort, &port["nodePort"], complaint);
        }
    }
}

fn check_addresses<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Address, &spec["clusterIP"], CLUSTER_IP);
    findings.check_syntax_of_items(Code::Address, &spec["clusterIPs"], CLUSTER_IP);
    if let Some(first) = spec["clusterIPs"].items().first()
        && *first != spec["clusterIP"]
    {
        let complaint = "must start with `clusterIP`";
        findings.field(Code::Conflict, spec, "clusterIPs", complaint);
    }
    let families = spec["ipFamilies"].items();
    findings.unique(families);
    let is_single_stack = or_default(&spec["ipFamilyPolicy"], "SingleStack") == "SingleStack";
    if families.len() > 1 && is_single_stack && !is_headless(spec) {
        let complaint = "can have two items only with a dual-stack `ipFamilyPolicy`";
        findings.field(Code::Conflict, spec, "ipFamilies", complaint);
    }
    findings.check_syntax_of_items(Code::Address, &spec["externalIPs"], EXTERNAL_IP);
}

fn check_load_balancer<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    let source_ranges = &spec["loadBalancerSourceRanges"];
    findings.check_syntax_of_items(Code::Address, source_ranges, SOURCE_RANGE);
    findings.check_syntax(
        Code::Name,
        &spec["loadBalancerClass"],
        syntax::QUALIFIED_NAME,
    );
    if service_type(spec) != "LoadBalancer" {
        let why = "without `type: LoadBalancer`";
        let keys = [
            "loadBalancerSourceRanges",
            "loadBalancerClass",
            "allocateLoadBalancerNodePorts",
        ];
        findings.forbid(spec, &keys, why);
        let annotations = &object["metadata"]["annotations"];
        findings.forbid(annotations, &[SOURCE_RANGES_ANNOTATION], why);
    }
}

fn check_external_traffic<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let has_external_ips = service_type(spec) == "ClusterIP" && is_given(&spec["externalIPs"]);
    if !has_node_ports(spec) && !has_external_ips {
        let why = "on a Service that is not reached from outside";
        findings.forbid(spec, &["externalTrafficPolicy"], why);
    }
    let has_health_check =
        service_type(spec) == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local";
    if !has_health_check && spec["healthCheckNodePort"] != Value::Int(0) {
        let why = "without `type: LoadBalancer` and `externalTrafficPolicy: Local`";
        findings.forbid(spec, &["healthCheckNodePort"], why);
    }
    findings.check_optional_port(&spec["healthCheckNodePort"]);
}

pub fn check_service_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    if old["type"] == "ExternalName" || new["type"] == "ExternalName" {
        return;
    }
    check_cluster_ip_update(update, findings);
    if old["type"] == "LoadBalancer" && new["type"] == "LoadBalancer" {
        update.forbid_changes(&["spec.loadBalancerClass"], RECREATE_HINT, findings);
    }
    if names_health_check_port(old) && names_health_check_port(new) {
        update.forbid_changes(&["spec.healthCheckNodePort"], RECREATE_HINT, findings);
    }
}

fn names_health_check_port(spec: &Value) -> bool {
    matches!(spec["healthCheckNodePort"], Value::Int(1..))
}

fn check_cluster_ip_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    let old_ip = old["clusterIP"].text();
    let new_ip = new["clusterIP"].text();
    if new_ip.is_empty() {
        // The server keeps the `clusterIP` that is left out.
        if is_headless(old) && has_node_ports(new) {
            let message = "a headless Service stays headless";
            update.refuse("spec.type", message, RECREATE_HINT, findings);
        }
    } else if old_ip.is_empty() && !is_headless(new) {
        let message = "this is refused unless it is the address that the Service already has";
        let warning = Problem::warning(Code::NotChecked, message);
        findings.add(&new["clusterIP"], warning);
    } else if old_ip != new_ip {
        let message = "`spec.clusterIP` is immutable";
        update.refuse("spec.clusterIP", message, RECREATE_HINT, findings);
    }
}
