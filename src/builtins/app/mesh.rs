//! An App's callers, as Istio's or Linkerd's policy. A mesh knows an app by its service account.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::access::{ANY, Access, Peer};
use super::{PORT_NAME, selector};
use crate::builtins::build::{Build, annotated, some};
use crate::problem::{Code, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{Value, value};

const LINKERD: &str = "policy.linkerd.io";

#[derive(Clone, Copy)]
pub enum Mesh {
    None,
    Istio,
    Linkerd,
}

impl Mesh {
    /// It has no default, so that a mistyped key cannot take every policy away.
    pub fn of(build: &mut Build) -> Mesh {
        match build.value(
            "mesh",
            Syntax {
                test: |text| ["none", "istio", "linkerd"].contains(&text),
                described: "`none`, `istio` or `linkerd`",
            },
        ) {
            "istio" => Mesh::Istio,
            "linkerd" => Mesh::Linkerd,
            _ => Mesh::None,
        }
    }

    /// Where the control plane runs, which every proxy must reach.
    pub fn namespace<'a>(self, build: &mut Build<'a>) -> Option<&'a str> {
        let usual = match self {
            Mesh::None => return None,
            Mesh::Istio => "istio-system",
            Mesh::Linkerd => "linkerd",
        };
        build
            .optional_value("meshNamespace", syntax::DNS_LABEL)
            .or(Some(usual))
    }

    /// A pod's metadata, asking for the mesh's proxy.
    pub fn injected(self, mut metadata: ObjectMeta) -> ObjectMeta {
        match self {
            Mesh::None => {}
            Mesh::Istio => drop(
                metadata
                    .labels
                    .get_or_insert_default()
                    .insert("sidecar.istio.io/inject".into(), "true".into()),
            ),
            Mesh::Linkerd => {
                metadata = annotated(
                    metadata,
                    [
                        ("linkerd.io/inject", "enabled"),
                        ("config.linkerd.io/default-inbound-policy", "deny"),
                    ],
                )
            }
        }
        metadata
    }

    pub fn add_policy(self, build: &mut Build, access: &Access) {
        let trust_domain = build
            .optional_value("meshTrustDomain", syntax::DNS_SUBDOMAIN)
            .unwrap_or("cluster.local");
        match self {
            Mesh::None => {}
            Mesh::Istio => add_istio(build, access, trust_domain),
            Mesh::Linkerd => add_linkerd(build, access, trust_domain),
        }
    }
}

fn add_istio(build: &mut Build, access: &Access, trust_domain: &str) {
    let source = |peer: &Peer| match (peer.namespace, peer.application) {
        (ANY, ANY) => value!({"principals": [ANY]}),
        (ANY, application) => value!({"principals": [format!("*/sa/{application}")]}),
        (namespace, ANY) => value!({"namespaces": [namespace]}),
        (namespace, application) => {
            value!({"principals": [format!("{trust_domain}/ns/{namespace}/sa/{application}")]})
        }
    };
    // No rules denies everything, and one empty rule would allow everything.
    let from: Vec<Value> = access
        .callers
        .iter()
        .map(|peer| value!({"source": source(peer)}))
        .collect();
    let name = build.name;
    let spec = value!({"selector": selector(name), "action": "ALLOW", "rules": some(from).map(|from| value!([{"from": from}]))});
    build.add_custom(
        "security.istio.io/v1",
        "AuthorizationPolicy",
        build.meta(name),
        spec,
    );
    build.add_custom(
        "security.istio.io/v1",
        "PeerAuthentication",
        build.meta(name),
        value!({"selector": selector(name), "mtls": {"mode": "STRICT"}}),
    );
}

fn add_linkerd(build: &mut Build, access: &Access, trust_domain: &str) {
    let (name, control_plane) = (
        build.name,
        Mesh::Linkerd.namespace(build).unwrap_or_default(),
    );
    let identity = |namespace: &str, application: &str| {
        format!("{application}.{namespace}.serviceaccount.identity.{control_plane}.{trust_domain}")
    };
    let mut identities = BTreeSet::new();
    for peer in &access.callers {
        match (peer.namespace, peer.application) {
            (ANY, ANY) => identities.extend([ANY.to_owned()]),
            // Linkerd has a wildcard only at the start of an identity.
            (ANY, application) => {
                let namesakes = build
                    .context
                    .builtin_inputs("App")
                    .map(|app| &app.object.id)
                    .filter(|id| id.name == application);
                identities.extend(namesakes.map(|id| identity(&id.namespace, application)));
                let message = format!(
                    "Linkerd cannot allow `{application}` from any namespace, so only the Apps of that name in this repository are allowed"
                );
                build.report(
                    Problem::new(Code::IdleRule, message)
                        .field("spec.accessPolicy.inbound.rules")
                        .hint("name the namespaces of any others"),
                );
            }
            (namespace, application) => identities.extend([identity(namespace, application)]),
        }
    }
    let spec = value!({"podSelector": selector(name), "port": PORT_NAME, "accessPolicy": "deny"});
    build.add_custom(
        "policy.linkerd.io/v1beta3",
        "Server",
        build.meta(name),
        spec,
    );
    if !identities.is_empty() {
        let reference = |kind: &str| value!({"group": LINKERD, "kind": kind, "name": name});
        build.add_custom(
            "policy.linkerd.io/v1alpha1",
            "MeshTLSAuthentication",
            build.meta(name),
            value!({"identities": identities}),
        );
        let spec = value!({"targetRef": reference("Server"), "requiredAuthenticationRefs": [reference("MeshTLSAuthentication")]});
        build.add_custom(
            "policy.linkerd.io/v1alpha1",
            "AuthorizationPolicy",
            build.meta(name),
            spec,
        );
    }
}
