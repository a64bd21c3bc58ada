//! Where a pod may run.

use std::ops::RangeInclusive;

use crate::check::server::feature::Feature;
use crate::check::server::field::{field_of_each, is_given};
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const WEIGHTS: RangeInclusive<i64> = 1..=100;

#[derive(Clone, Copy, PartialEq)]
enum Term {
    Required,
    Preferred,
}

pub fn check_scheduling<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    findings.check_labels(&spec["nodeSelector"]);
    for toleration in spec["tolerations"].items() {
        check_toleration(toleration, findings);
    }
    let affinity = &spec["affinity"];
    check_node_affinity(&affinity["nodeAffinity"], findings);
    check_pod_affinity(&affinity["podAffinity"], findings);
    check_pod_affinity(&affinity["podAntiAffinity"], findings);
    for constraint in spec["topologySpreadConstraints"].items() {
        check_spread_constraint(constraint, findings);
    }
}

fn check_toleration<'v>(toleration: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Label, &toleration["key"], syntax::QUALIFIED_NAME);
    if toleration["operator"] == "Exists" {
        findings.forbid(toleration, &["value"], "with `operator: Exists`");
    } else if !is_given(&toleration["key"]) {
        let complaint = "is required without `operator: Exists`";
        findings.field(Code::Required, toleration, "key", complaint);
    }
    findings.check_syntax(Code::Label, &toleration["value"], syntax::LABEL_VALUE);
    if toleration["effect"] != "NoExecute" {
        let why = "without `effect: NoExecute`";
        findings.forbid(toleration, &["tolerationSeconds"], why);
    }
}

fn check_node_affinity<'v>(affinity: &'v Value, findings: &mut Findings<'v>) {
    check_required_node_selector(&affinity[REQUIRED], findings);
    for preferred in affinity[PREFERRED].items() {
        findings.within(&preferred["weight"], WEIGHTS);
        check_node_selector_term(&preferred["preference"], Term::Preferred, findings);
    }
}

pub fn check_required_node_selector<'v>(selector: &'v Value, findings: &mut Findings<'v>) {
    findings.require(selector, &["nodeSelectorTerms"]);
    for term in selector["nodeSelectorTerms"].items() {
        check_node_selector_term(term, Term::Required, findings);
    }
}

fn check_node_selector_term<'v>(term: &'v Value, kind: Term, findings: &mut Findings<'v>) {
    for expression in term["matchExpressions"].items() {
        findings.check_match_expression(expression);
        // The server takes any value in a preferred term.
        if kind == Term::Required {
            findings.check_syntax_of_items(Code::Label, &expression["values"], syntax::LABEL_VALUE);
        }
    }
    for field in term["matchFields"].items() {
        findings.one_of(&field["key"], &["metadata.name"]);
        findings.one_of(&field["operator"], &["In", "NotIn"]);
        findings.require(field, &["values"]);
        findings.at_most_items(&field["values"], 1);
        findings.check_syntax_of_items(Code::Name, &field["values"], syntax::DNS_SUBDOMAIN);
    }
}

/// An affinity or an anti-affinity.
fn check_pod_affinity<'v>(affinity: &'v Value, findings: &mut Findings<'v>) {
    for weight in field_of_each(&affinity[PREFERRED], "weight") {
        findings.within(weight, WEIGHTS);
    }
    let preferred_terms = field_of_each(&affinity[PREFERRED], "podAffinityTerm");
    for term in affinity[REQUIRED].items().iter().chain(preferred_terms) {
        findings.check_syntax_unless_empty(
            Code::Label,
            &term["topologyKey"],
            syntax::QUALIFIED_NAME,
        );
        findings.check_syntax_of_items(Code::Name, &term["namespaces"], syntax::DNS_LABEL);
        findings.check_label_selector(&term["namespaceSelector"]);
        check_pod_selector(term, findings);
    }
}

fn check_spread_constraint<'v>(constraint: &'v Value, findings: &mut Findings<'v>) {
    findings.at_least(constraint, &["maxSkew", "minDomains"], 1);
    if constraint["whenUnsatisfiable"] != "DoNotSchedule" {
        let why = "without `whenUnsatisfiable: DoNotSchedule`";
        findings.forbid(constraint, &["minDomains"], why);
    }
    for key in ["nodeAffinityPolicy", "nodeTaintsPolicy"] {
        findings.one_of(&constraint[key], &["Honor", "Ignore"]);
    }
    check_pod_selector(constraint, findings);
    if !Feature::MergedSpreadKeys.is_on(findings) {
        let labels = &constraint["labelSelector"]["matchLabels"];
        for key in constraint["matchLabelKeys"].items() {
            if labels.get(key.text()).is_some() {
                findings.invalid(Code::Conflict, key, "cannot be in `labelSelector` too");
            }
        }
    }
}

fn check_pod_selector<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    findings.check_label_selector(&holder["labelSelector"]);
    for key in ["matchLabelKeys", "mismatchLabelKeys"] {
        findings.check_syntax_of_items(Code::Label, &holder[key], syntax::QUALIFIED_NAME);
        if holder["labelSelector"].is_null() {
            findings.forbid(holder, &[key], "without `labelSelector`");
        }
    }
}
