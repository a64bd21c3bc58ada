//! Where a pod may run.

use crate::check::server::rules::{is_given, or_default};
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub fn check<'v>(spec: &'v Value, f: &mut Findings<'v>) {
    f.labels(&spec["nodeSelector"]);
    spec["tolerations"]
        .items()
        .iter()
        .for_each(|each| toleration(each, f));
    let nodes = &spec["affinity"]["nodeAffinity"];
    f.require(&nodes[REQUIRED], &["nodeSelectorTerms"]);
    nodes[REQUIRED]["nodeSelectorTerms"]
        .items()
        .iter()
        .for_each(|term| node_selector_term(term, true, f));
    for preferred in nodes[PREFERRED].items() {
        f.within(&preferred["weight"], 1..=100);
        node_selector_term(&preferred["preference"], false, f);
    }
    for pods in [
        &spec["affinity"]["podAffinity"],
        &spec["affinity"]["podAntiAffinity"],
    ] {
        pods[PREFERRED]
            .items()
            .iter()
            .for_each(|preferred| f.within(&preferred["weight"], 1..=100));
        for term in pods[REQUIRED].items().iter().chain(
            pods[PREFERRED]
                .items()
                .iter()
                .map(|preferred| &preferred["podAffinityTerm"]),
        ) {
            f.may(Code::Label, &term["topologyKey"], syntax::QUALIFIED_NAME);
            f.each_must(Code::Name, &term["namespaces"], syntax::DNS_LABEL);
            f.selector(&term["namespaceSelector"]);
            pod_selector(term, f);
        }
    }
    for constraint in spec["topologySpreadConstraints"].items() {
        f.at_least(constraint, &["maxSkew", "minDomains"], 1);
        if constraint["whenUnsatisfiable"] != "DoNotSchedule" {
            f.forbid(
                constraint,
                &["minDomains"],
                "without `whenUnsatisfiable: DoNotSchedule`",
            );
        }
        ["nodeAffinityPolicy", "nodeTaintsPolicy"]
            .iter()
            .for_each(|key| f.choice(&constraint[key], &["Honor", "Ignore"]));
        pod_selector(constraint, f);
    }
}

fn pod_selector<'v>(holder: &'v Value, f: &mut Findings<'v>) {
    f.selector(&holder["labelSelector"]);
    for key in ["matchLabelKeys", "mismatchLabelKeys"] {
        f.each_must(Code::Label, &holder[key], syntax::QUALIFIED_NAME);
        if holder["labelSelector"].is_null() {
            f.forbid(holder, &[key], "without `labelSelector`");
        }
    }
}

/// Only a required term's values must be valid labels.
pub fn node_selector_term<'v>(term: &'v Value, is_required: bool, f: &mut Findings<'v>) {
    for expression in term["matchExpressions"].items() {
        f.expression(expression);
        if is_required {
            f.each_must(Code::Label, &expression["values"], syntax::LABEL_VALUE);
        }
    }
    for field in term["matchFields"].items() {
        f.choice(&field["key"], &["metadata.name"]);
        f.choice(&field["operator"], &["In", "NotIn"]);
        f.require(field, &["values"]);
        f.at_most_items(&field["values"], 1);
        f.each_must(Code::Name, &field["values"], syntax::DNS_SUBDOMAIN);
    }
}

fn toleration<'v>(toleration: &'v Value, f: &mut Findings<'v>) {
    f.may(Code::Label, &toleration["key"], syntax::QUALIFIED_NAME);
    if or_default(&toleration["operator"], "Equal") == "Exists" {
        f.forbid(toleration, &["value"], "with `operator: Exists`");
    } else if !is_given(&toleration["key"]) {
        f.field(
            Code::Required,
            toleration,
            "key",
            "is required without `operator: Exists`",
        );
    }
    f.must(Code::Label, &toleration["value"], syntax::LABEL_VALUE);
    if toleration["effect"] != "NoExecute" {
        f.forbid(
            toleration,
            &["tolerationSeconds"],
            "without `effect: NoExecute`",
        );
    }
}
