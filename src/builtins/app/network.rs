//! An App's NetworkPolicy.

use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::access::{ANY, AddressRange, LocalPolicy, Peer};
use super::mesh::Mesh;
use super::selector;
use crate::builtins::build::Build;
use crate::builtins::manifest::{match_labels, non_empty, string_map, strings};

/// A rule with no peers would allow everyone, so there is a rule only where there are some.
pub fn add_policy(build: &mut Build, access: &LocalPolicy, mesh: Mesh) {
    let mut ingress = Vec::new();
    if !access.callers.is_empty() {
        ingress.push(networking::NetworkPolicyIngressRule {
            from: Some(access.callers.iter().map(pods_of).collect()),
            ports: None,
        });
    }

    let mut callees: Vec<_> = access.callees.iter().map(pods_of).collect();
    if let Some(control_plane) = mesh.namespace(build) {
        callees.push(pods_of(&Peer::any_in(control_plane)));
    }
    let mut egress = vec![egress_to_dns()];
    if !callees.is_empty() {
        egress.push(networking::NetworkPolicyEgressRule {
            to: Some(callees),
            ports: None,
        });
    }
    egress.extend(access.external.iter().map(egress_to_range));

    let spec = networking::NetworkPolicySpec {
        pod_selector: Some(selector(build.name)),
        policy_types: Some(strings(["Ingress", "Egress"])),
        ingress: non_empty(ingress),
        egress: Some(egress),
    };
    build.add(networking::NetworkPolicy {
        metadata: build.meta(build.name),
        spec: Some(spec),
    });
}

fn egress_to_dns() -> networking::NetworkPolicyEgressRule {
    let dns = networking::NetworkPolicyPeer {
        namespace_selector: Some(namespace_selector("kube-system")),
        pod_selector: Some(match_labels(string_map([("k8s-app", "kube-dns")]))),
        ip_block: None,
    };
    networking::NetworkPolicyEgressRule {
        to: Some(vec![dns]),
        ports: Some(vec![policy_port(53, "UDP"), policy_port(53, "TCP")]),
    }
}

fn egress_to_range(range: &AddressRange) -> networking::NetworkPolicyEgressRule {
    let addresses = networking::NetworkPolicyPeer {
        ip_block: Some(networking::IPBlock {
            cidr: range.cidr.clone(),
            except: None,
        }),
        ..Default::default()
    };
    let ports = range
        .ports
        .iter()
        .map(|port| policy_port(port.port, port.protocol.as_deref().unwrap_or("TCP")));
    networking::NetworkPolicyEgressRule {
        to: Some(vec![addresses]),
        ports: Some(ports.collect()),
    }
}

fn pods_of(peer: &Peer) -> networking::NetworkPolicyPeer {
    let pod_selector = match peer.application {
        ANY => None,
        application => Some(selector(application)),
    };
    networking::NetworkPolicyPeer {
        namespace_selector: Some(namespace_selector(peer.namespace)),
        pod_selector,
        ip_block: None,
    }
}

fn namespace_selector(namespace: &str) -> LabelSelector {
    match namespace {
        ANY => LabelSelector::default(),
        name => match_labels(string_map([("kubernetes.io/metadata.name", name)])),
    }
}

fn policy_port(number: i32, protocol: &str) -> networking::NetworkPolicyPort {
    networking::NetworkPolicyPort {
        port: Some(IntOrString::Int(number)),
        protocol: Some(protocol.into()),
        end_port: None,
    }
}
