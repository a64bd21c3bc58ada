//! FlowSchema and PriorityLevelConfiguration.

use super::field::is_given;
use super::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// The name of the server's own schema and level, for requests that are never held back.
const EXEMPT: &str = "exempt";
const VERBS: &[&str] = &[
    "*",
    "create",
    "delete",
    "deletecollection",
    "get",
    "list",
    "patch",
    "proxy",
    "update",
    "watch",
];
const DEFAULT_QUEUES: i64 = 64;
const DEFAULT_HAND_SIZE: i64 = 8;
const MOST_QUEUES: i64 = 10_000_000;
/// A flow's queues are dealt from this many bits of its hash.
const HASH_BITS: f64 = 60.0;

const NAMESPACE: Syntax = Syntax {
    test: |name| name == "*" || syntax::is_dns_label(name),
    described: "a namespace's name, or `*`",
};
const ACCOUNT: Syntax = Syntax {
    test: |name| name == "*" || syntax::is_dns_subdomain(name),
    described: "a service account's name, or `*`",
};
const URL: Syntax = Syntax {
    test: |url| {
        let has_inner_wildcard = url.strip_suffix("/*").unwrap_or(url).contains('*');
        let is_path = url.starts_with('/') && !url.contains(' ') && !url.contains("//");
        url == "*" || (is_path && !has_inner_wildcard)
    },
    described: "`*`, or a path that starts with `/`, has no space or `//`, and has `*` only as its last part",
};

pub fn check_flow_schema<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    let precedence = &spec["matchingPrecedence"];
    // The server takes 0 for "not set".
    if *precedence != Value::Int(0) && object.at("metadata.name") != EXEMPT {
        findings.within(precedence, 2..=10_000);
    }
    let method = spec.at("distinguisherMethod.type");
    findings.one_of(method, &["ByNamespace", "ByUser"]);
    let level = spec.at("priorityLevelConfiguration.name");
    findings.check_syntax_unless_empty(Code::Name, level, syntax::DNS_SUBDOMAIN);
    findings.no_empty_items(&spec["rules"]);
    for rule in spec["rules"].items() {
        check_rule(rule, findings);
    }
}

fn check_rule<'v>(rule: &'v Value, findings: &mut Findings<'v>) {
    findings.require(rule, &["subjects"]);
    for key in ["subjects", "resourceRules", "nonResourceRules"] {
        findings.no_empty_items(&rule[key]);
    }
    for subject in rule["subjects"].items() {
        check_subject(subject, findings);
    }
    if !is_given(&rule["nonResourceRules"]) {
        findings.require_because(rule, "resourceRules", "without `nonResourceRules`");
    }
    for resources in rule["resourceRules"].items() {
        check_lists(resources, &["verbs", "apiGroups", "resources"], findings);
        if !resources["clusterScope"].is_true() {
            findings.require_because(resources, "namespaces", "without `clusterScope: true`");
        }
        findings.alone_in_list(&resources["namespaces"], "*");
        findings.check_syntax_of_items(Code::Name, &resources["namespaces"], NAMESPACE);
    }
    for urls in rule["nonResourceRules"].items() {
        check_lists(urls, &["verbs", "nonResourceURLs"], findings);
        findings.check_syntax_of_items(Code::Path, &urls["nonResourceURLs"], URL);
    }
}

/// What a rule for resources and one for URLs both have.
fn check_lists<'v>(rule: &'v Value, keys: &[&str], findings: &mut Findings<'v>) {
    findings.require(rule, keys);
    for key in keys {
        findings.alone_in_list(&rule[key], "*");
    }
    for verb in rule["verbs"].items() {
        findings.one_of(verb, VERBS);
    }
}

fn check_subject<'v>(subject: &'v Value, findings: &mut Findings<'v>) {
    findings.one_of(&subject["kind"], &["Group", "ServiceAccount", "User"]);
    let (wanted, others) = match subject["kind"].text() {
        "Group" => ("group", ["serviceAccount", "user"]),
        "ServiceAccount" => ("serviceAccount", ["group", "user"]),
        "User" => ("user", ["group", "serviceAccount"]),
        _ => return,
    };
    findings.require_because(subject, wanted, "with this `kind`");
    findings.forbid(subject, &others, "with this `kind`");
    let account = &subject["serviceAccount"];
    findings.check_syntax_unless_empty(Code::Name, &account["name"], ACCOUNT);
    findings.check_syntax_unless_empty(Code::Name, &account["namespace"], syntax::DNS_LABEL);
}

pub fn check_priority_level<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    if object.at("metadata.name") == EXEMPT {
        findings.one_of(&spec["type"], &["Exempt"]);
        findings.forbid(spec, &["limited"], "in the level `exempt`");
    } else {
        findings.one_of(&spec["type"], &["Limited"]);
        findings.require(spec, &["limited"]);
        findings.forbid(spec, &["exempt"], "outside the level `exempt`");
    }
    for shares in [&spec["exempt"], &spec["limited"]] {
        findings.at_least(
            shares,
            &["nominalConcurrencyShares", "borrowingLimitPercent"],
            0,
        );
        findings.within(&shares["lendablePercent"], 0..=100);
    }
    findings.require(&spec["limited"], &["limitResponse"]);
    let response = spec.at("limited.limitResponse");
    findings.one_of(&response["type"], &["Queue", "Reject"]);
    if response["type"] == "Queue" {
        findings.require_because(response, "queuing", "with `type: Queue`");
        check_queuing(&response["queuing"], findings);
    } else {
        findings.forbid(response, &["queuing"], "without `type: Queue`");
    }
}

/// The server takes 0 for "not set".
fn check_queuing<'v>(queuing: &'v Value, findings: &mut Findings<'v>) {
    findings.at_least(queuing, &["handSize", "queueLengthLimit"], 0);
    findings.within(&queuing["queues"], 0..=MOST_QUEUES);
    let or_default = |key: &str, default: i64| match queuing[key].as_int() {
        Some(0) | None => default,
        Some(number) => number,
    };
    let queues = or_default("queues", DEFAULT_QUEUES);
    let hand_size = or_default("handSize", DEFAULT_HAND_SIZE);
    if queues < 0 {
        return;
    }
    if hand_size > queues || (queues as f64).log2() * hand_size as f64 > HASH_BITS {
        let message = format!("a `handSize` of {hand_size} is too large for {queues} queues");
        let problem = Problem::new(Code::Range, message)
            .key("handSize")
            .hint("it can be at most `queues`, and at most 60 / log2(`queues`)");
        findings.add(queuing, problem);
    }
}
