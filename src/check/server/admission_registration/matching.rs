//! How a webhook, a policy or a binding chooses its requests.

use std::collections::HashSet;

use crate::admission::cel::ResultType;
use crate::check::server::expression::Environment;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

const MOST_CONDITIONS: usize = 64;

/// A policy's `matchConstraints`, or a binding's `matchResources`.
pub fn check_match_resources<'v>(matching: &'v Value, findings: &mut Findings<'v>) {
    check_selectors(matching, findings);
    for key in ["resourceRules", "excludeResourceRules"] {
        check_rules(&matching[key], findings);
        for rule in matching[key].items() {
            let names = &rule["resourceNames"];
            findings.check_syntax_of_items(Code::Name, names, syntax::PATH_SEGMENT);
            findings.unique(names.items());
        }
    }
}

pub fn check_selectors<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    findings.one_of(&holder["matchPolicy"], &["Equivalent", "Exact"]);
    findings.check_label_selector(&holder["namespaceSelector"]);
    findings.check_label_selector(&holder["objectSelector"]);
}

/// `holder` is a webhook, or a policy's `spec`. Its conditions cannot use the policy's variables.
pub fn check_conditions<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    let conditions = &holder["matchConditions"];
    let environment = Environment::of(holder);
    findings.at_most_items(conditions, MOST_CONDITIONS);
    for condition in conditions.items() {
        findings.check_syntax_unless_empty(Code::Name, &condition["name"], syntax::QUALIFIED_NAME);
        environment.check(&condition["expression"], ResultType::Bool, findings);
    }
}

pub fn check_rules<'v>(rules: &'v Value, findings: &mut Findings<'v>) {
    findings.no_empty_items(rules);
    for rule in rules.items() {
        check_rule(rule, findings);
    }
}

fn check_rule<'v>(rule: &'v Value, findings: &mut Findings<'v>) {
    let required = ["apiGroups", "apiVersions", "operations", "resources"];
    findings.require(rule, &required);
    for key in ["apiGroups", "apiVersions", "operations"] {
        findings.alone_in_list(&rule[key], "*");
    }
    findings.no_empty_items(&rule["operations"]);
    findings.no_empty_items(&rule["apiVersions"]);
    findings.one_of(&rule["scope"], &["*", "Cluster", "Namespaced"]);
    check_resources(&rule["resources"], findings);
}

fn check_resources<'v>(resources: &'v Value, findings: &mut Findings<'v>) {
    findings.no_empty_items(resources);
    findings.alone_in_list(resources, "*/*");
    check_subresources(resources, findings);

    // The server looks only at the last of those without a subresource, so it takes `[pods, "*"]`.
    let last = resources
        .items()
        .iter()
        .rfind(|resource| *resource != "" && !resource.text().contains('/'));
    if let Some(last) = last
        && last != "*"
        && resources.items().iter().any(|resource| resource == "*")
    {
        findings.invalid(Code::Conflict, last, "is covered by `*` already");
    }
}

/// A wildcard conflicts only with what comes after it.
fn check_subresources<'v>(resources: &'v Value, findings: &mut Findings<'v>) {
    let mut with_any_subresource = HashSet::new();
    let mut of_any_resource = HashSet::new();
    for item in resources.items() {
        let Some((resource, subresource)) = item.text().split_once('/') else {
            continue;
        };
        if with_any_subresource.contains(resource) || of_any_resource.contains(subresource) {
            findings.invalid(Code::Conflict, item, "is covered by an earlier item");
        }
        if subresource == "*" {
            with_any_subresource.insert(resource);
        }
        if resource == "*" {
            of_any_resource.insert(subresource);
        }
    }
}
