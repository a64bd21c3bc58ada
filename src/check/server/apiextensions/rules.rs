//! The `x-kubernetes-validations` of a CRD's schema, as the server compiles them.

use super::field_path;
use super::keywords::{LIST_TYPE, VALIDATIONS, has};
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::schema::{Analysis, Analyzer, Purpose, Subject};
use crate::text::thousands;
use crate::value::Value;

const MOST_COST_OF_RULE: u64 = 10_000_000;
const MOST_COST_OF_SCHEMA: u64 = 100_000_000;
const COST_HINT: &str = "set `maxItems`, `maxProperties` and `maxLength` on what it reads, and on the lists and mappings around it";

const REASONS: &[&str] = &[
    "FieldValueDuplicate",
    "FieldValueForbidden",
    "FieldValueInvalid",
    "FieldValueRequired",
];

#[derive(Clone, Copy)]
struct Place<'v> {
    subject: Subject<'v>,
    /// Whether the server can pair a value here with its earlier one.
    has_past: bool,
    /// How many such values an object can have. `None` if the schema sets no bound.
    most_values: Option<u64>,
}

#[derive(Default)]
struct Walk<'v> {
    analyzer: Analyzer<'v>,
    /// Of the rules that are each within the limit.
    total_cost: u64,
}

pub fn check<'v>(root: &'v Value, findings: &mut Findings<'v>) {
    let place = Place {
        subject: Subject::root(root),
        has_past: true,
        most_values: Some(1),
    };
    let mut walk = Walk::default();
    walk.node(place, findings);
    if walk.total_cost > MOST_COST_OF_SCHEMA {
        let problem = too_costly("all rules together", walk.total_cost, MOST_COST_OF_SCHEMA);
        findings.add(root, problem);
    }
}

impl<'v> Walk<'v> {
    fn node(&mut self, place: Place<'v>, findings: &mut Findings<'v>) {
        let node = place.subject.schema;
        for rule in node[VALIDATIONS].items() {
            check_wording(rule, node, findings);
            self.rule(rule, place, findings);
        }
        for (_, property) in node["properties"].entries() {
            self.node(place.below(property, Some(1)), findings);
        }
        if let Some(values) = node.get("additionalProperties") {
            let most = node["maxProperties"].as_int();
            self.node(place.below(values, most), findings);
        }
        if let Some(items) = node.get("items") {
            let mut place = place.below(items, node["maxItems"].as_int());
            place.has_past &= node[LIST_TYPE] == "map";
            self.node(place, findings);
        }
    }

    fn rule(&mut self, rule: &'v Value, place: Place<'v>, findings: &mut Findings<'v>) {
        let mut subject = place.subject;
        subject.has_optional_old_self = rule["optionalOldSelf"].is_true();
        let text = &rule["rule"];
        if let Some(analysis) = self.analyze(text, subject, Purpose::Rule, findings) {
            check_old_self(rule, &analysis, place, findings);
            let times = place
                .most_values
                .unwrap_or_else(|| subject.most_in_a_request());
            self.spend(text, analysis.least_cost.saturating_mul(times), findings);
        }
        let text = &rule["messageExpression"];
        if let Some(analysis) = self.analyze(text, subject, Purpose::Message, findings) {
            self.spend(text, analysis.least_cost, findings);
        }
    }

    /// `None` if the expression is missing, at fault, or beyond what beget can read.
    fn analyze(
        &mut self,
        expression: &'v Value,
        subject: Subject<'v>,
        purpose: Purpose,
        findings: &mut Findings<'v>,
    ) -> Option<Analysis> {
        if expression.text().trim().is_empty() {
            return None;
        }
        match self.analyzer.analyze(expression.text(), subject, purpose) {
            Ok(analysis) => analysis,
            Err(problem) => {
                findings.add(expression, problem);
                None
            }
        }
    }

    fn spend(&mut self, expression: &'v Value, cost: u64, findings: &mut Findings<'v>) {
        if cost > MOST_COST_OF_RULE {
            findings.add(
                expression,
                too_costly("this expression", cost, MOST_COST_OF_RULE),
            );
        } else {
            self.total_cost += cost;
        }
    }
}

impl<'v> Place<'v> {
    /// `most` is how many such values one value here can hold.
    fn below(self, schema: &'v Value, most: Option<i64>) -> Place<'v> {
        let most_values = match (self.most_values, most) {
            (Some(outer), Some(inner)) => Some(outer.saturating_mul(inner.max(0) as u64)),
            _ => None,
        };
        Place {
            subject: Subject::field(schema),
            most_values,
            ..self
        }
    }
}

fn check_wording<'v>(rule: &'v Value, node: &Value, findings: &mut Findings<'v>) {
    let has_lines = |key: &str| rule[key].text().trim().contains(['\n', '\r']);
    findings.require(rule, &["rule"]);
    for key in ["rule", "message", "messageExpression"] {
        if has(rule, key) && rule[key].text().trim().is_empty() {
            findings.field(
                Code::Required,
                rule,
                key,
                "must be a string that is not blank",
            );
        }
    }
    if has_lines("message") {
        findings.field(Code::Format, rule, "message", "must be one line");
    }
    if has_lines("rule") {
        findings.require_because(rule, "message", "for a rule of several lines");
    }
    findings.one_of(&rule["reason"], REASONS);
    let path = &rule["fieldPath"];
    if field_path::follow(node, path.text()).is_none() {
        findings.invalid(Code::Path, path, field_path::COMPLAINT);
    }
}

fn check_old_self<'v>(
    rule: &'v Value,
    analysis: &Analysis,
    place: Place,
    findings: &mut Findings<'v>,
) {
    if analysis.uses_old_self && !place.has_past {
        let message = "`oldSelf` cannot be used in a list whose items have no keys";
        let hint = format!("give the list `{LIST_TYPE}: map`, or move the rule to the list");
        findings.add(&rule["rule"], Problem::new(Code::Cel, message).hint(hint));
    }
    if !analysis.uses_old_self && rule["optionalOldSelf"].is_set() {
        let complaint = "cannot be set for a rule without `oldSelf`";
        findings.field(Code::Conflict, rule, "optionalOldSelf", complaint);
    }
}

fn too_costly(what: &str, cost: u64, limit: u64) -> Problem {
    let message = format!(
        "the server estimates the cost of {what} at {} or more, and allows {}",
        thousands(cost as usize),
        thousands(limit as usize)
    );
    Problem::new(Code::Cel, message).hint(COST_HINT)
}
