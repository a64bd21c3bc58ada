//! An App's NetworkPolicy.

use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::access::{ANY, Access, Peer, Port};
use super::mesh::Mesh;
use super::selector;
use crate::builtins::build::{Build, labels, some, strings};

pub fn add(build: &mut Build, access: &Access, mesh: Mesh) {
    // A rule with no peers would allow everyone, so there is a rule only where there are some.
    let ingress = some(access.callers.iter().copied().map(peer).collect()).map(|from| {
        vec![networking::NetworkPolicyIngressRule {
            from: Some(from),
            ports: None,
        }]
    });
    let rule = |to: Vec<_>, ports: &[Port]| {
        some(to).map(|to| networking::NetworkPolicyEgressRule {
            to: Some(to),
            ports: some(ports.iter().map(port).collect()),
        })
    };
    let dns = networking::NetworkPolicyPeer {
        pod_selector: Some(having("k8s-app", "kube-dns")),
        ..peer(Peer {
            namespace: "kube-system",
            application: ANY,
        })
    };
    let control_plane = mesh.namespace(build).map(|namespace| Peer {
        namespace,
        application: ANY,
    });
    let inside = [
        rule(
            vec![dns],
            &["UDP", "TCP"].map(|protocol| Port {
                port: 53,
                protocol: Some(protocol.into()),
            }),
        ),
        rule(
            access
                .callees
                .iter()
                .copied()
                .chain(control_plane)
                .map(peer)
                .collect(),
            &[],
        ),
    ];
    let range = |cidr: &String| networking::NetworkPolicyPeer {
        ip_block: Some(networking::IPBlock {
            cidr: cidr.clone(),
            except: None,
        }),
        ..Default::default()
    };
    let egress = inside
        .into_iter()
        .chain(
            access
                .external
                .iter()
                .map(|(cidr, ports)| rule(vec![range(cidr)], ports)),
        )
        .flatten()
        .collect();
    let spec = networking::NetworkPolicySpec {
        pod_selector: Some(selector(build.name)),
        policy_types: strings(["Ingress", "Egress"]),
        ingress,
        egress: Some(egress),
    };
    build.add(networking::NetworkPolicy {
        metadata: build.meta(build.name),
        spec: Some(spec),
    });
}

fn having(key: &str, value: &str) -> LabelSelector {
    LabelSelector {
        match_labels: Some(labels([(key, value)])),
        match_expressions: None,
    }
}

fn peer(
    Peer {
        namespace,
        application,
    }: Peer,
) -> networking::NetworkPolicyPeer {
    networking::NetworkPolicyPeer {
        namespace_selector: Some(if namespace == ANY {
            LabelSelector::default()
        } else {
            having("kubernetes.io/metadata.name", namespace)
        }),
        pod_selector: (application != ANY).then(|| selector(application)),
        ip_block: None,
    }
}

fn port(Port { port, protocol }: &Port) -> networking::NetworkPolicyPort {
    networking::NetworkPolicyPort {
        port: Some(IntOrString::Int(*port)),
        protocol: protocol.clone().or(Some("TCP".into())),
        end_port: None,
    }
}
