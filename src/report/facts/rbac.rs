//! Who gets which role, what a role allows, and which requests a webhook sees.

use std::collections::BTreeMap;

use super::{Fact, push_new, words};
use crate::value::Value;

/// Each of these lets its holder gain rights that no binding shows.
const BROAD_VERBS: [&str; 5] = ["escalate", "bind", "impersonate", "approve", "sign"];
const BROAD_RESOURCES: [&str; 7] = [
    "secrets",
    "pods/exec",
    "pods/attach",
    "pods/portforward",
    "pods/ephemeralcontainers",
    "nodes/proxy",
    "serviceaccounts/token",
];
const BROAD_TO_WRITE: [&str; 15] = [
    "roles",
    "rolebindings",
    "clusterroles",
    "clusterrolebindings",
    "mutatingwebhookconfigurations",
    "validatingwebhookconfigurations",
    "mutatingadmissionpolicies",
    "mutatingadmissionpolicybindings",
    "validatingadmissionpolicies",
    "validatingadmissionpolicybindings",
    "apiservices",
    "customresourcedefinitions",
    "certificatesigningrequests/approval",
    "persistentvolumes",
    "nodes",
];
const READING: [&str; 3] = ["get", "list", "watch"];
const EVERYONE: [&str; 4] = [
    "system:anonymous",
    "system:authenticated",
    "system:unauthenticated",
    "system:serviceaccounts",
];
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to-";

pub fn of_binding(binding: &Value) -> Vec<Fact> {
    let role = &binding["roleRef"];
    let place = if binding["kind"] == "ClusterRoleBinding" {
        " in the whole cluster"
    } else {
        ""
    };
    let gift = format!(
        "gives {} {}{place} to",
        role["kind"].text(),
        role["name"].text()
    );
    let is_cluster_wide_write =
        !place.is_empty() && (role["name"] == "admin" || role["name"] == "edit");
    let mut is_broad = role["name"] == "cluster-admin" || is_cluster_wide_write;
    let mut subjects = Vec::new();
    let mut sorts = Vec::new();
    for subject in binding["subjects"].items() {
        is_broad |= EVERYONE.contains(&subject["name"].text());
        subjects.push(subject_name(subject));
        sorts.push(sort_of_subject(subject));
    }
    if subjects.is_empty() {
        subjects.push("no one".into());
    }
    let text = format!("{gift} {}", subjects.join(", "));
    if is_broad {
        return vec![Fact::broad(text)];
    }
    sorts.sort();
    vec![Fact::shaped(text, format!("{gift} {}", sorts.join(", ")))]
}

fn subject_name(subject: &Value) -> String {
    let kind = subject["kind"].text();
    let name = subject["name"].text();
    match subject["namespace"].text() {
        "" => format!("{kind} {name}"),
        namespace => format!("{kind} {namespace}/{name}"),
    }
}

/// Teams have their own users and groups, but one from another domain or namespace is of another sort.
fn sort_of_subject(subject: &Value) -> String {
    let name = subject["name"].text();
    if name.starts_with("system:") {
        return subject_name(subject);
    }
    let domain = name.split_once('@').map_or("", |(_, domain)| domain);
    let kind = subject["kind"].text();
    format!("{kind} {} {domain}", subject["namespace"].text())
}

/// A broad rule is spelled out. The others share a phrase if they have the same verbs.
pub fn of_role(role: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    let mut by_verbs: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for rule in role["rules"].items() {
        let verbs = words(&rule["verbs"]);
        let mut broad = Vec::new();
        for resource in words(&rule["resources"]) {
            if is_broad(rule, &verbs, &resource) {
                broad.push(target(rule, &resource) + &groups_of(rule));
            } else {
                let targets = by_verbs.entry(in_short(&verbs)).or_default();
                push_new(targets, target(rule, &resource));
            }
        }
        for url in words(&rule["nonResourceURLs"]) {
            if url == "*" || url == "/*" {
                broad.push(format!("the URL {url}"));
            } else {
                push_new(by_verbs.entry(in_short(&verbs)).or_default(), url);
            }
        }
        if !broad.is_empty() {
            let text = format!("allows {} on {}", verbs.join(", "), broad.join(", "));
            push_new(&mut facts, Fact::broad(text));
        }
    }
    for (verbs, targets) in by_verbs {
        facts.push(Fact::new(format!(
            "allows {verbs} on {}",
            targets.join(", ")
        )));
    }
    facts.extend(of_aggregation(role));
    facts
}

fn is_broad(rule: &Value, verbs: &[String], resource: &str) -> bool {
    let has_broad_verb = verbs
        .iter()
        .any(|verb| verb == "*" || BROAD_VERBS.contains(&verb.as_str()));
    has_broad_verb
        || resource.contains('*')
        || rule["apiGroups"].items().iter().any(|group| group == "*")
        || BROAD_RESOURCES.contains(&resource)
        || (BROAD_TO_WRITE.contains(&resource) && !only_reads(verbs))
}

fn only_reads(verbs: &[String]) -> bool {
    verbs.iter().all(|verb| READING.contains(&verb.as_str()))
}

fn in_short(verbs: &[String]) -> String {
    let mut sorted = verbs.to_vec();
    sorted.sort();
    sorted.dedup();
    sorted.join(", ")
}

fn target(rule: &Value, resource: &str) -> String {
    let names = words(&rule["resourceNames"]);
    if names.is_empty() {
        resource.into()
    } else {
        format!("{resource} named {}", names.join(" or "))
    }
}

/// Nothing for the core group.
fn groups_of(rule: &Value) -> String {
    let mut groups = words(&rule["apiGroups"]);
    if groups.iter().all(String::is_empty) {
        return String::new();
    }
    for group in &mut groups {
        if group.is_empty() {
            *group = "core".into();
        }
    }
    format!(" in API group {}", groups.join(" and "))
}

fn of_aggregation(role: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    for selector in role.at("aggregationRule.clusterRoleSelectors").items() {
        let selected = super::network::selected("ClusterRoles", selector);
        facts.push(Fact::broad(format!("has the rules of {selected}")));
    }
    let mut others = Vec::new();
    for (label, value) in role.at("metadata.labels").entries() {
        if let Some(other) = label.strip_prefix(AGGREGATE_TO)
            && value == "true"
        {
            others.push(other);
        }
    }
    if !others.is_empty() {
        let mut rules = role["rules"].items().iter();
        let writes = rules.any(|rule| !only_reads(&words(&rule["verbs"])));
        let text = format!("adds its rules to {}", others.join(", "));
        facts.push(Fact::broad_if(writes && others.contains(&"view"), text));
    }
    facts
}

pub fn of_webhooks(configuration: &Value) -> Vec<Fact> {
    let mut facts = Vec::new();
    for webhook in configuration["webhooks"].items() {
        let mut resources = Vec::new();
        for rule in webhook["rules"].items() {
            for resource in words(&rule["resources"]) {
                push_new(&mut resources, resource);
            }
        }
        let receiver = receiver(&webhook["clientConfig"]);
        let policy = webhook["failurePolicy"].as_str().unwrap_or("Fail");
        let is_broad = resources
            .iter()
            .any(|resource| resource.contains('*') || resource == "secrets");
        let text = format!(
            "sends {} to {receiver}, failurePolicy {policy}",
            resources.join(", ")
        );
        push_new(&mut facts, Fact::broad_if(is_broad, text));
    }
    facts
}

/// Where a webhook's `clientConfig` sends requests.
pub fn receiver(config: &Value) -> String {
    if let Some(url) = config["url"].as_str() {
        return url.into();
    }
    let service = &config["service"];
    format!(
        "Service {}/{}",
        service["namespace"].text(),
        service["name"].text()
    )
}
