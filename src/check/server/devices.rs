//! DeviceClass, ResourceClaim and ResourceClaimTemplate.

use super::field::{field_of_each, or_default};
use super::field_checks::FieldChecks;
use super::update::{RECREATE_HINT, Update};
use super::{expression, meta, minor};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// Of requests, constraints, configurations or selectors.
const MOST_ITEMS: usize = 32;
const MOST_ALTERNATIVES: usize = 8;
const MOST_EXPRESSION_BYTES: usize = 10 << 10;
const MOST_PARAMETER_BYTES: usize = 10 << 10;

const DRIVER: Syntax = Syntax {
    test: is_driver,
    described: "a domain of at most 63 characters",
};
const ATTRIBUTE: Syntax = Syntax {
    test: |text| {
        let (domain, name) = text.split_once('/').unwrap_or_default();
        // The server does not look into a name with a second `/`.
        name.contains('/') || (is_driver(domain) && is_attribute_name(name))
    },
    described: "a domain, `/`, and at most 32 letters, digits and `_`, such as example.com/numa",
};
const EXTENDED_RESOURCE: Syntax = Syntax {
    test: |name| {
        name.contains('/')
            && !name.contains("kubernetes.io/")
            && !name.starts_with("requests.")
            && syntax::is_qualified_name(name)
    },
    described: "a resource's name with a domain of your own, such as example.com/gpu",
};

pub fn check_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_selectors(&spec["selectors"], findings);
    check_configurations(&spec["config"], findings);
    // An earlier server drops this field.
    if minor(findings) >= 36 {
        findings.check_syntax(Code::Name, &spec["extendedResourceName"], EXTENDED_RESOURCE);
    }
}

pub fn check_claim<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    check_devices(object.at("spec.devices"), findings);
}

pub fn check_template<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let metadata = object.at("spec.metadata");
    meta::check_labels_and_annotations(metadata, findings);
    let identity = [
        "name",
        "generateName",
        "namespace",
        "finalizers",
        "ownerReferences",
    ];
    findings.forbid(metadata, &identity, "in a claim's template");
    check_devices(object.at("spec.spec.devices"), findings);
}

/// For a claim or a template.
pub fn check_spec_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let compared = |object: &Value| stored_form("spec", &object["spec"]);
    update.forbid_change_by("spec", compared, RECREATE_HINT, findings);
}

fn check_devices<'v>(devices: &'v Value, findings: &mut Findings<'v>) {
    let requests = &devices["requests"];
    check_names(requests, MOST_ITEMS, findings);
    for request in requests.items() {
        findings.exactly_one(request, &["exactly", "firstAvailable"]);
        check_request(&request["exactly"], findings);
        check_names(&request["firstAvailable"], MOST_ALTERNATIVES, findings);
        for alternative in request["firstAvailable"].items() {
            check_request(alternative, findings);
        }
    }

    findings.at_most_items(&devices["constraints"], MOST_ITEMS);
    findings.no_empty_items(&devices["constraints"]);
    for constraint in devices["constraints"].items() {
        check_references(&constraint["requests"], requests, findings);
        if constraint["distinctAttribute"].is_null() {
            findings.require(constraint, &["matchAttribute"]);
        } else if constraint["matchAttribute"].is_null() {
            findings.check_syntax(Code::Name, &constraint["distinctAttribute"], ATTRIBUTE);
        }
        findings.check_syntax(Code::Name, &constraint["matchAttribute"], ATTRIBUTE);
    }

    check_configurations(&devices["config"], findings);
    for configuration in devices["config"].items() {
        check_references(&configuration["requests"], requests, findings);
    }
}

fn check_names<'v>(requests: &'v Value, most: usize, findings: &mut Findings<'v>) {
    findings.at_most_items(requests, most);
    findings.no_empty_items(requests);
    findings.unique(field_of_each(requests, "name"));
    for name in field_of_each(requests, "name") {
        findings.check_syntax_unless_empty(Code::Name, name, syntax::DNS_LABEL);
    }
}

/// A request's `exactly`, or an item of its `firstAvailable`.
fn check_request<'v>(request: &'v Value, findings: &mut Findings<'v>) {
    let class = &request["deviceClassName"];
    findings.check_syntax_unless_empty(Code::Name, class, syntax::DNS_SUBDOMAIN);
    check_selectors(&request["selectors"], findings);
    findings.one_of(&request["allocationMode"], &["", "All", "ExactCount"]);
    // The server takes 0 for "not set".
    findings.at_least(request, &["count"], 0);
    if request["allocationMode"] == "All" && request["count"] != Value::Int(0) {
        findings.forbid(request, &["count"], "with `allocationMode: All`");
    }
    for toleration in request["tolerations"].items() {
        findings.check_syntax_unless_empty(Code::Label, &toleration["key"], syntax::QUALIFIED_NAME);
        findings.check_syntax(Code::Label, &toleration["value"], syntax::LABEL_VALUE);
        if toleration["operator"] == "Exists" {
            findings.forbid(toleration, &["value"], "with `operator: Exists`");
        }
    }
}

fn check_selectors<'v>(selectors: &'v Value, findings: &mut Findings<'v>) {
    findings.at_most_items(selectors, MOST_ITEMS);
    findings.no_empty_items(selectors);
    for selector in selectors.items() {
        findings.require(selector, &["cel"]);
        let text = selector.at("cel.expression");
        expression::check_grammar(text, findings);
        if text.text().len() > MOST_EXPRESSION_BYTES {
            let message = "this expression is over the limit of 10 KiB";
            findings.add(text, Problem::new(Code::Size, message));
        }
    }
}

fn check_configurations<'v>(configurations: &'v Value, findings: &mut Findings<'v>) {
    findings.at_most_items(configurations, MOST_ITEMS);
    findings.no_empty_items(configurations);
    for configuration in configurations.items() {
        findings.require(configuration, &["opaque"]);
        let opaque = &configuration["opaque"];
        findings.check_syntax_unless_empty(Code::Name, &opaque["driver"], DRIVER);
        let parameters = &opaque["parameters"];
        let bytes = serde_json::to_vec(parameters).map_or(0, |json| json.len());
        if bytes > MOST_PARAMETER_BYTES {
            findings.field(
                Code::Size,
                opaque,
                "parameters",
                "is over the limit of 10 KiB",
            );
        }
    }
}

/// Each of `names` is a request's, or `REQUEST/ALTERNATIVE`.
fn check_references<'v>(names: &'v Value, requests: &Value, findings: &mut Findings<'v>) {
    findings.at_most_items(names, MOST_ITEMS);
    findings.unique(names.items());
    for name in names.items().iter().take(MOST_ITEMS) {
        if !has_request(requests, name.text()) {
            findings.invalid(Code::Dangling, name, "is not one of the claim's `requests`");
        }
    }
}

fn has_request(requests: &Value, path: &str) -> bool {
    let named = |list: &Value, name: &str| field_of_each(list, "name").any(|known| known == name);
    let Some((name, alternative)) = path.split_once('/') else {
        return named(requests, path);
    };
    requests
        .items()
        .iter()
        .any(|request| request["name"] == name && named(&request["firstAvailable"], alternative))
}

fn is_driver(name: &str) -> bool {
    name.len() <= 63 && syntax::is_dns_subdomain(&name.to_lowercase())
}

fn is_attribute_name(name: &str) -> bool {
    (1..=32).contains(&name.len())
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The field `key` of a claim, without what is empty or a default. It is only for comparing.
fn stored_form(key: &str, value: &Value) -> Value {
    match (key, value) {
        ("parameters" | "labels" | "annotations", _) if !value.entries().is_empty() => {
            value.clone()
        }
        // It is behind a feature gate, without which the server drops it.
        ("capacity", _) => Value::Null,
        ("allocationMode", _) => or_null(value, "ExactCount"),
        ("operator", _) => or_null(value, "Equal"),
        ("count", Value::Int(0 | 1)) => Value::Null,
        (_, Value::List(items)) if !items.is_empty() => {
            Value::List(items.iter().map(|item| stored_form("", item)).collect())
        }
        (_, Value::List(_)) => Value::Null,
        (_, Value::Map(_)) => stored_mapping(value),
        _ => or_null(value, ""),
    }
}

fn stored_mapping(mapping: &Value) -> Value {
    let mut kept = Value::Null;
    for (name, field) in mapping.entries() {
        let field = stored_form(name, field);
        if field.is_set() {
            kept.set(name, field);
        }
    }
    kept
}

fn or_null(value: &Value, default: &str) -> Value {
    if value.as_str().is_some() && or_default(value, default) == default {
        return Value::Null;
    }
    value.clone()
}
