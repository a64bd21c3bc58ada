//! Checks `anyOf` and `oneOf`, and reports on the branch that was most likely meant.

use super::{MAX_ATTEMPTS, attempt, report_not_a_choice, wrong_type};
use crate::problem::{Code, Findings};
use crate::schema::{Node, Shape, Type};
use crate::value::{Str, Value};

/// How many branches a value must fit.
#[derive(Clone, Copy, PartialEq)]
enum Quantifier {
    AtLeastOne,
    ExactlyOne,
}

/// How badly a value misses a branch. The fields are compared in order, and the least is the branch that was meant.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Mismatch {
    has_wrong_type: bool,
    /// Whether the value or a field is outside its `enum`, as the tag of another variant is.
    has_wrong_tag: bool,
    error_count: usize,
}

pub(super) fn check<'v>(shape: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    let node = shape.node;
    if !node.any_of.is_empty() {
        check_branches(shape, &node.any_of, Quantifier::AtLeastOne, value, findings);
    }
    if !node.one_of.is_empty() {
        check_branches(shape, &node.one_of, Quantifier::ExactlyOne, value, findings);
    }
}

fn check_branches<'v>(
    shape: Shape,
    branches: &[Node],
    quantifier: Quantifier,
    value: &'v Value,
    findings: &mut Findings<'v>,
) {
    let has_own_fields = !shape.node.properties.is_empty();
    let outer = has_own_fields.then_some(shape);
    let mut attempts = Vec::new();
    for branch in branches {
        let found = attempt(shape.with(branch), outer, value, findings);
        if found.is_clean() && quantifier == Quantifier::AtLeastOne {
            return;
        }
        attempts.push(found);
    }
    // The limit is reported instead, as some branches have not been tried.
    if findings.attempts > MAX_ATTEMPTS {
        return;
    }
    let fitting = attempts.iter().filter(|found| found.is_clean()).count();
    if fitting == 1 {
        return;
    }
    if let Some(fields) = choice_of_fields(branches) {
        let how_many = match quantifier {
            Quantifier::AtLeastOne => "at least",
            Quantifier::ExactlyOne => "exactly",
        };
        let complaint = format!("must set {how_many} one of `{}`", fields.join("`, `"));
        findings.invalid(Code::Conflict, value, complaint);
    } else if fitting > 1 {
        let complaint = "fits more than one of the schema's alternatives";
        findings.invalid(Code::Conflict, value, complaint);
    } else {
        report_no_fit(shape, branches, attempts, value, findings);
    }
}

/// The fields that the branches require, if that is what tells them apart.
fn choice_of_fields(branches: &[Node]) -> Option<Vec<&str>> {
    let mut fields = Vec::new();
    for branch in branches {
        if !branch.types.is_empty() || branch.reference.is_some() || !branch.choices.is_empty() {
            return None;
        }
        fields.extend(branch.required.iter().map(Str::as_str));
    }
    fields.dedup();
    if fields.is_empty() {
        None
    } else {
        Some(fields)
    }
}

fn report_no_fit<'v>(
    shape: Shape,
    branches: &[Node],
    attempts: Vec<Findings<'v>>,
    value: &'v Value,
    findings: &mut Findings<'v>,
) {
    let resolved: Vec<&Node> = branches
        .iter()
        .map(|branch| shape.with(branch).resolved().node)
        .collect();
    if !resolved.iter().any(|node| node.admits_type_of(value)) {
        let types: Vec<Type> = resolved
            .iter()
            .flat_map(|node| node.types.clone())
            .collect();
        findings.add(value, wrong_type(&types, value));
        return;
    }
    if resolved.iter().all(|node| !node.choices.is_empty()) {
        let choices: Vec<Value> = resolved
            .iter()
            .flat_map(|node| node.choices.clone())
            .collect();
        if !choices.contains(value) {
            report_not_a_choice(&choices, value, findings);
            return;
        }
    }
    if let Some(closest) = attempts
        .into_iter()
        .min_by_key(|found| mismatch(found, value))
    {
        findings.absorb(closest);
    }
}

fn mismatch(found: &Findings, value: &Value) -> Mismatch {
    let fields = value.entries().iter().map(|(_, field)| field);
    let mut tags = fields.chain([value]);
    Mismatch {
        has_wrong_type: has_error_at(found, Code::WrongType, value),
        has_wrong_tag: tags.any(|tag| has_error_at(found, Code::Enum, tag)),
        error_count: found.errors().count(),
    }
}

fn has_error_at(found: &Findings, code: Code, value: &Value) -> bool {
    found
        .errors()
        .any(|error| error.problem.code == code && std::ptr::eq(error.at, value))
}
