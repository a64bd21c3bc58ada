//! ValidatingAdmissionPolicy, MutatingAdmissionPolicy and their bindings.

use super::matching;
use crate::admission::cel::ResultType;
use crate::check::server::expression::{self, Environment};
use crate::check::server::field::{field_of_each, is_given};
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const MOST_AUDIT_ANNOTATIONS: usize = 20;
const MOST_AUDIT_EXPRESSION_BYTES: usize = 5 << 10;
const REASONS: &[&str] = &["Forbidden", "Invalid", "RequestEntityTooLarge"];

const API_VERSION: Syntax = Syntax {
    test: |text| {
        let (group, version) = text.split_once('/').unwrap_or(("", text));
        (group.is_empty() || syntax::is_dns_subdomain(group))
            && syntax::DNS_1035_LABEL.accepts(version)
    },
    described: "an API version, such as v1 or example.com/v1",
};
const KIND: Syntax = Syntax {
    test: |kind| syntax::DNS_1035_LABEL.accepts(&kind.to_lowercase()),
    described: "a kind, such as ConfigMap",
};
const VARIABLE_NAME: Syntax = Syntax {
    test: |name| {
        !name.starts_with(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !syntax::CEL_RESERVED_WORDS.contains(&name)
    },
    described: "letters, digits and `_`, not starting with a digit, and not a word that CEL reserves",
};
const MESSAGE: Syntax = Syntax {
    test: |text| !text.trim().is_empty() && !text.trim().contains(['\n', '\r']),
    described: "one line of text",
};
const AUDIT_KEY: Syntax = Syntax {
    test: |key| !key.contains('/') && syntax::is_qualified_name(key),
    ..syntax::LABEL_VALUE
};

pub fn check_validating_policy<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_policy(object, findings);
    if !is_given(&spec["auditAnnotations"]) {
        findings.require_because(spec, "validations", "without `auditAnnotations`");
    }
    let environment = check_variables(spec, findings);
    findings.no_empty_items(&spec["validations"]);
    for validation in spec["validations"].items() {
        environment.check(&validation["expression"], ResultType::Bool, findings);
        environment.check(
            &validation["messageExpression"],
            ResultType::String,
            findings,
        );
        findings.check_syntax_unless_empty(Code::Format, &validation["message"], MESSAGE);
        findings.one_of(&validation["reason"], REASONS);
    }
    check_audit_annotations(&spec["auditAnnotations"], &environment, findings);
}

pub fn check_mutating_policy<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_policy(object, findings);
    forbid_deletions(&spec["matchConstraints"], findings);
    check_variables(spec, findings);
    findings.require(spec, &["mutations", "reinvocationPolicy"]);
    findings.one_of(&spec["reinvocationPolicy"], &["", "IfNeeded", "Never"]);
    for mutation in spec["mutations"].items() {
        check_mutation(mutation, findings);
    }
}

pub fn check_validating_binding<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_binding(object, findings);
    findings.require(spec, &["validationActions"]);
    let actions = &spec["validationActions"];
    findings.no_empty_items(actions);
    let has = |wanted: &str| actions.items().iter().any(|action| action == wanted);
    if has("Deny") && has("Warn") {
        findings.invalid(
            Code::Conflict,
            actions,
            "cannot have both `Deny` and `Warn`",
        );
    }
}

pub fn check_mutating_binding<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    check_binding(object, findings);
    forbid_deletions(object.at("spec.matchResources"), findings);
}

/// What both kinds of policy have.
fn check_policy<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.one_of(&spec["failurePolicy"], &["Fail", "Ignore"]);

    let param_kind = &spec["paramKind"];
    findings.require(param_kind, &["apiVersion", "kind"]);
    findings.check_syntax_unless_empty(Code::Name, &param_kind["apiVersion"], API_VERSION);
    findings.check_syntax_unless_empty(Code::Name, &param_kind["kind"], KIND);

    findings.require(spec, &["matchConstraints"]);
    findings.require(&spec["matchConstraints"], &["resourceRules"]);
    matching::check_match_resources(&spec["matchConstraints"], findings);
    matching::check_conditions(spec, findings);
}

/// Gives what the policy's other expressions can name.
fn check_variables<'v>(spec: &'v Value, findings: &mut Findings<'v>) -> Environment {
    let mut environment = Environment::of(spec);
    for variable in spec["variables"].items() {
        findings.check_syntax(Code::Name, &variable["name"], VARIABLE_NAME);
        environment.declare(variable, findings);
    }
    environment
}

fn check_audit_annotations<'v>(
    annotations: &'v Value,
    environment: &Environment,
    findings: &mut Findings<'v>,
) {
    findings.at_most_items(annotations, MOST_AUDIT_ANNOTATIONS);
    findings.unique(field_of_each(annotations, "key"));
    for annotation in annotations.items() {
        findings.check_syntax_unless_empty(Code::Name, &annotation["key"], AUDIT_KEY);
        let expression = &annotation["valueExpression"];
        if expression.text().trim().len() > MOST_AUDIT_EXPRESSION_BYTES {
            let message = "this expression is over the limit of 5 KiB";
            findings.add(expression, Problem::new(Code::Size, message));
        }
        environment.check(expression, ResultType::StringOrNull, findings);
    }
}

fn check_mutation<'v>(mutation: &'v Value, findings: &mut Findings<'v>) {
    let (wanted, other) = match mutation["patchType"].text() {
        "ApplyConfiguration" => ("applyConfiguration", "jsonPatch"),
        "JSONPatch" => ("jsonPatch", "applyConfiguration"),
        _ => return,
    };
    findings.require_because(mutation, wanted, "with this `patchType`");
    findings.forbid(mutation, &[other], "with this `patchType`");
    findings.require(&mutation[wanted], &["expression"]);
    expression::check_grammar(&mutation[wanted]["expression"], findings);
}

fn forbid_deletions<'v>(matching: &'v Value, findings: &mut Findings<'v>) {
    for rule in matching["resourceRules"].items() {
        for operation in rule["operations"].items() {
            if operation == "DELETE" {
                findings.invalid(Code::Enum, operation, "has no object to mutate");
            }
        }
    }
}

/// What both kinds of binding have.
fn check_binding<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.require(spec, &["policyName"]);
    findings.check_syntax_unless_empty(Code::Name, &spec["policyName"], syntax::DNS_SUBDOMAIN);
    matching::check_match_resources(&spec["matchResources"], findings);

    let params = &spec["paramRef"];
    findings.exactly_one(params, &["name", "selector"]);
    findings.check_syntax(Code::Name, &params["name"], syntax::PATH_SEGMENT);
    findings.check_label_selector(&params["selector"]);
    findings.require(params, &["parameterNotFoundAction"]);
    findings.one_of(&params["parameterNotFoundAction"], &["", "Allow", "Deny"]);
}
