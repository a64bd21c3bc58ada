//! What a NetworkPolicy lets through.

use super::{Fact, plain, words};
use crate::value::Value;

const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

struct Direction {
    policy_type: &'static str,
    /// The key of the rules.
    rules: &'static str,
    /// The key of a rule's peers, which is also the word for them.
    peers: &'static str,
}

const DIRECTIONS: [Direction; 2] = [
    Direction {
        policy_type: "Ingress",
        rules: "ingress",
        peers: "from",
    },
    Direction {
        policy_type: "Egress",
        rules: "egress",
        peers: "to",
    },
];

pub fn of_policy(spec: &Value) -> Vec<Fact> {
    let mut facts = vec![Fact::new(format!(
        "for {}",
        selected("pods", &spec["podSelector"])
    ))];
    let types = words(&spec["policyTypes"]);
    for direction in &DIRECTIONS {
        let rules = spec[direction.rules].items();
        // These are the server's defaults.
        let is_governed = if types.is_empty() {
            direction.rules == "ingress" || !rules.is_empty()
        } else {
            types.iter().any(|name| name == direction.policy_type)
        };
        if !is_governed {
            continue;
        }
        if rules.is_empty() {
            facts.push(Fact::new(format!("allows no {}", direction.rules)));
        }
        for rule in rules {
            facts.push(of_rule(direction, rule));
        }
    }
    facts
}

fn of_rule(direction: &Direction, rule: &Value) -> Fact {
    let listed = rule[direction.peers].items();
    let mut peers: Vec<String> = listed.iter().map(peer).collect();
    if peers.is_empty() {
        peers.push("anywhere".into());
    }
    let mut text = format!(
        "allows {} {} {}",
        direction.rules,
        direction.peers,
        peers.join(", ")
    );
    let ports: Vec<String> = rule["ports"].items().iter().map(port).collect();
    if !ports.is_empty() {
        text += &format!(" on {}", ports.join(", "));
    }
    let has_every_address = listed
        .iter()
        .any(|peer| peer.at("ipBlock.cidr").text().ends_with("/0"));
    Fact::broad_if(listed.is_empty() || has_every_address, text)
}

fn peer(peer: &Value) -> String {
    if let Some(block) = peer.get("ipBlock") {
        let excepted = words(&block["except"]);
        if excepted.is_empty() {
            return plain(&block["cidr"]);
        }
        return format!("{} but {}", plain(&block["cidr"]), excepted.join(" and "));
    }
    let pods = selected("pods", &peer["podSelector"]);
    let selector = &peer["namespaceSelector"];
    if selector.is_null() {
        return format!("{pods} in its namespace");
    }
    match &requirements(selector)[..] {
        [_] if selector["matchLabels"][NAMESPACE_NAME].is_set() => {
            format!(
                "{pods} in {}",
                selector["matchLabels"][NAMESPACE_NAME].text()
            )
        }
        _ => format!("{pods} in {}", selected("namespaces", selector)),
    }
}

fn port(port: &Value) -> String {
    let protocol = port["protocol"].as_str().unwrap_or("TCP");
    match (port.get("port"), port.get("endPort")) {
        (Some(first), Some(last)) => format!("{}-{last}/{protocol}", plain(first)),
        (Some(only), None) => format!("{}/{protocol}", plain(only)),
        (None, _) => format!("all of {protocol}"),
    }
}

/// `pods app=web`, or `all pods`.
pub fn selected(things: &str, selector: &Value) -> String {
    let requirements = requirements(selector);
    if requirements.is_empty() {
        format!("all {things}")
    } else {
        format!("{things} {}", requirements.join(","))
    }
}

fn requirements(selector: &Value) -> Vec<String> {
    let mut requirements = Vec::new();
    for (key, value) in selector["matchLabels"].entries() {
        requirements.push(format!("{key}={}", plain(value)));
    }
    for expression in selector["matchExpressions"].items() {
        let mut requirement = format!(
            "{} {}",
            expression["key"].text(),
            expression["operator"].text()
        );
        if expression["values"].is_set() {
            requirement += &format!(" {}", plain(&expression["values"]));
        }
        requirements.push(requirement);
    }
    requirements
}
