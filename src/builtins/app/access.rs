//! An App's `accessPolicy`, which has the shape and the meaning of NAIS's.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::builtins::build::Build;
use crate::problem::{Code, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

pub const ANY: &str = "*";
const NAME_OR_ANY: Syntax = Syntax {
    test: |text| text == ANY || syntax::is_dns_label(text),
    described: "a name, or `*` for any",
};
const IPV4: Syntax = Syntax {
    test: |text| {
        text.parse::<std::net::Ipv4Addr>().is_ok()
            || text
                .parse::<ipnet::Ipv4Net>()
                .is_ok_and(|range| range == range.trunc())
    },
    described: "an IPv4 address, or a range such as 192.0.2.0/24",
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AccessPolicy {
    /// Who may call this app. Traffic through its ingresses needs no rule.
    pub inbound: Inbound,
    /// Whom this app may call.
    outbound: Outbound,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Inbound {
    /// The callers.
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Outbound {
    /// Other apps.
    rules: Vec<Rule>,
    /// Addresses outside the cluster.
    external: Vec<External>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Rule {
    /// The other app's name. An inbound rule may say `*` for any pod of the namespace.
    pub application: String,
    /// Its namespace, or `*` for any. The default is this app's.
    pub namespace: Option<String>,
    /// Its cluster. One other than `values.cluster` counts only for Entra ID.
    pub cluster: Option<String>,
    /// What a caller is granted in Entra ID.
    pub permissions: Option<Permissions>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Permissions {
    /// For calls on the caller's own behalf.
    roles: Option<Vec<String>>,
    /// For calls on a user's behalf.
    scopes: Option<Vec<String>>,
}

/// Set one of `ipv4` and `host`.
#[derive(Deserialize, JsonSchema)]
pub struct External {
    /// An address or a range.
    ipv4: Option<String>,
    /// A host name. A NetworkPolicy cannot express one, so it draws a warning.
    host: Option<String>,
    /// The default is 443.
    #[serde(default)]
    ports: Vec<Port>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Port {
    /// The port's number.
    #[schemars(range(min = 1, max = 65535))]
    pub port: i32,
    /// The default is TCP.
    #[schemars(extend("enum" = ["TCP", "UDP"]))]
    pub protocol: Option<String>,
}

/// Either part may be [`ANY`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Peer<'a> {
    pub namespace: &'a str,
    pub application: &'a str,
}

/// The policy within this cluster, with what the platform adds.
pub struct Access<'a> {
    pub callers: BTreeSet<Peer<'a>>,
    pub callees: BTreeSet<Peer<'a>>,
    /// Ranges of addresses, with their ports.
    pub external: Vec<(String, Vec<Port>)>,
}

impl AccessPolicy {
    pub fn resolve<'a, 'b: 'a>(&'a self, build: &mut Build<'b>, is_exposed: bool) -> Access<'a> {
        let mut callers = peers(build, &self.inbound.rules, "inbound", "outbound");
        let ingress = is_exposed.then(|| build.value("ingress.namespace", syntax::DNS_LABEL));
        let platform = [
            ingress,
            build.optional_value("monitoring.namespace", syntax::DNS_LABEL),
        ];
        callers.extend(platform.into_iter().flatten().map(|namespace| Peer {
            namespace,
            application: ANY,
        }));
        let mut external = Vec::new();
        for (index, External { ipv4, host, ports }) in self.outbound.external.iter().enumerate() {
            let at = format!("spec.accessPolicy.outbound.external[{index}]");
            match (ipv4, host) {
                (Some(range), None) => {
                    build.require_syntax(format!("{at}.ipv4"), range, IPV4);
                    let ports = if ports.is_empty() {
                        vec![Port {
                            port: 443,
                            protocol: None,
                        }]
                    } else {
                        ports.clone()
                    };
                    external.push((
                        if range.contains('/') {
                            range.clone()
                        } else {
                            format!("{range}/32")
                        },
                        ports,
                    ));
                }
                (None, Some(host)) => {
                    let warning = Problem::new(
                        Code::ExternalHost,
                        format!("a NetworkPolicy cannot name a host, so `{host}` stays blocked"),
                    );
                    build.report(warning.field(format!("{at}.host")).hint(
                        "give its addresses in `ipv4`, or allow it in your CNI's own policy",
                    ));
                }
                _ => build.refuse(at, "set exactly one of `ipv4` and `host`"),
            }
        }
        Access {
            callers,
            callees: peers(build, &self.outbound.rules, "outbound", "inbound"),
            external,
        }
    }
}

fn peers<'a, 'b: 'a>(
    build: &mut Build<'b>,
    rules: &'a [Rule],
    side: &str,
    other_side: &str,
) -> BTreeSet<Peer<'a>> {
    let (mut peers, here) = (
        BTreeSet::new(),
        build.optional_value("cluster", syntax::DNS_SUBDOMAIN),
    );
    for (index, rule) in rules.iter().enumerate() {
        let at = format!("spec.accessPolicy.{side}.rules[{index}]");
        let peer = Peer {
            namespace: rule.namespace.as_deref().unwrap_or(build.namespace),
            application: &rule.application,
        };
        build.require_syntax(format!("{at}.application"), peer.application, NAME_OR_ANY);
        build.require_syntax(format!("{at}.namespace"), peer.namespace, NAME_OR_ANY);
        let warning = |code, field: &str, message: String| {
            Problem::warning(code, message).field(format!("{at}.{field}"))
        };
        match rule.cluster.as_deref() {
            Some(cluster) if here.is_none() => {
                let warning = warning(
                    Code::IdleRule,
                    "cluster",
                    format!(
                        "`{cluster}` is taken to be another cluster, so this rule opens nothing here"
                    ),
                );
                build.report(warning.hint("name this cluster in `values.cluster`"));
            }
            Some(cluster) if here != Some(cluster) => {}
            _ if side == "outbound" && peer.application == ANY => build.report(warning(
                Code::IdleRule,
                "application",
                "an outbound rule must name its app, so this one opens nothing".into(),
            )),
            _ => {
                let other = build
                    .context
                    .builtin_input("App", peer.namespace, peer.application);
                let agrees = |rule: &Value| {
                    let fits = |pattern: &str, name: &str, may_be_any: bool| {
                        pattern == name || (may_be_any && pattern == ANY)
                    };
                    fits(
                        rule["application"].text(),
                        build.name,
                        other_side == "inbound",
                    ) && fits(
                        rule["namespace"].as_str().unwrap_or(peer.namespace),
                        build.namespace,
                        true,
                    ) && (rule["cluster"].is_null() || rule["cluster"].as_str() == here)
                };
                if let Some(other) = other.filter(|other| {
                    !other.object.value.at("spec.accessPolicy")[other_side]["rules"]
                        .items()
                        .iter()
                        .any(agrees)
                }) {
                    let message = format!(
                        "{} has no {other_side} rule for `{}`, so the call is blocked",
                        other.object.id.as_parent(),
                        build.name
                    );
                    build.report(
                        warning(Code::OneSidedRule, "application", message)
                            .also("the other app", other.location())
                            .hint("a call needs a rule on both sides"),
                    );
                }
                peers.insert(peer);
            }
        }
    }
    peers
}
