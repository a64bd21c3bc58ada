//! What can be reached from outside the cluster.

use super::{Fact, plain, push_new, walk, words};
use crate::object::GroupKind;
use crate::value::Value;

pub fn of_service(spec: &Value) -> Vec<Fact> {
    let mut ports = Vec::new();
    for port in spec["ports"].items() {
        ports.push(match port.get("nodePort") {
            Some(on_node) => format!("{} (node port {on_node})", port["port"]),
            None => plain(&port["port"]),
        });
    }
    let ports = ports.join(", ");
    let mut facts = Vec::new();
    match spec["type"].text() {
        "LoadBalancer" => {
            let ranges = words(&spec["loadBalancerSourceRanges"]);
            let sources = if ranges.is_empty() {
                "any address".into()
            } else {
                ranges.join(", ")
            };
            facts.push(Fact::new(format!(
                "LoadBalancer on port {ports}, for {sources}"
            )));
        }
        "NodePort" => facts.push(Fact::new(format!("NodePort for port {ports}"))),
        "ExternalName" => facts.push(Fact::new(format!(
            "points to {}",
            spec["externalName"].text()
        ))),
        _ => {}
    }
    let addresses = words(&spec["externalIPs"]);
    if !addresses.is_empty() {
        facts.push(Fact::broad(format!(
            "takes the traffic to {}",
            addresses.join(", ")
        )));
    }
    facts
}

pub fn of_ingress(ingress: &Value) -> Vec<Fact> {
    let spec = &ingress["spec"];
    let mut hosts = Vec::new();
    for rule in spec["rules"].items() {
        push_new(&mut hosts, rule["host"].as_str().unwrap_or("*").to_owned());
    }
    if spec["defaultBackend"].is_set() {
        push_new(&mut hosts, "*".into());
    }
    let remark = if spec["tls"].items().is_empty() {
        " without TLS"
    } else {
        ""
    };
    let mut facts = vec![serves(&hosts, remark)];
    for (key, _) in ingress["metadata"]["annotations"].entries() {
        // A snippet goes into the configuration of a proxy that all tenants share.
        if key.ends_with("-snippet") || key.ends_with("-snippets") {
            facts.push(Fact::broad(format!("has a {key}")));
        }
    }
    facts
}

/// The kinds of the Gateway API, Istio, Contour, Traefik and OpenShift that take requests for a host.
pub fn is_route(kind: &GroupKind) -> bool {
    match kind.group.as_str() {
        "gateway.networking.k8s.io" => kind.kind == "Gateway" || kind.kind.ends_with("Route"),
        "networking.istio.io" => kind.kind == "Gateway" || kind.kind == "VirtualService",
        "traefik.io" | "traefik.containo.us" => kind.kind.starts_with("IngressRoute"),
        "projectcontour.io" => kind.kind == "HTTPProxy",
        "route.openshift.io" => true,
        _ => false,
    }
}

pub fn of_route(spec: &Value) -> Vec<Fact> {
    let mut hosts = Vec::new();
    for field in ["host", "hosts", "hostnames", "virtualhost.fqdn"] {
        hosts.extend(words(spec.at(field)));
    }
    for field in ["listeners", "servers", "routes"] {
        walk(&spec[field], &mut |key, value| {
            let is_rule_of_traefik = key == "match" && value.as_str().is_some();
            if key == "hostname" || key == "hosts" || is_rule_of_traefik {
                for host in words(value) {
                    push_new(&mut hosts, host);
                }
            }
        });
    }
    let mut gateways = words(&spec["gateways"]);
    for parent in spec["parentRefs"].items() {
        gateways.push(parent["name"].text().into());
    }
    let remark = if gateways.is_empty() {
        String::new()
    } else {
        format!(" through {}", gateways.join(", "))
    };
    vec![serves(&hosts, &remark)]
}

fn serves(hosts: &[String], remark: &str) -> Fact {
    if hosts.is_empty() {
        return Fact::new(format!("names no host{remark}"));
    }
    let text = format!("serves {}{remark}", hosts.join(", "));
    if hosts.iter().any(|host| host == "*") {
        return Fact::broad(text);
    }
    let mut domains = Vec::new();
    for host in hosts {
        let domain = match host.split_once('.') {
            Some((first, domain)) if first != "*" => domain,
            _ => host,
        };
        domains.push(domain);
    }
    Fact::shaped(text, format!("serves {}{remark}", domains.join(", ")))
}
