//! The report for programs. Later versions only add to it.

use serde::Serialize;

use super::escape::is_control;
use super::{Counts, Report};
use crate::object::Id;
use crate::plan::{Change, Decision, Plan};
use crate::problem::{Problem, Severity};
use crate::value::Value;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    summary: Counts,
    changes: Vec<ChangeRow<'a>>,
    held: Vec<HeldRow<'a>>,
    problems: Vec<ProblemRow<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChangeRow<'a> {
    environment: &'a str,
    parent: Option<String>,
    parent_group: Option<&'a str>,
    action: &'static str,
    cause: &'static str,
    risks: Vec<&'static str>,
    api_version: String,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_from: Option<&'a str>,
    fields: Vec<FieldRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    effects: Vec<EffectRow<'a>>,
}

#[derive(Serialize)]
struct FieldRow<'a> {
    path: String,
    before: &'a Option<Value>,
    after: &'a Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reordered: bool,
}

#[derive(Serialize)]
struct EffectRow<'a> {
    risk: &'static str,
    effect: &'a str,
    allowed: bool,
    denied: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HeldRow<'a> {
    environment: &'a str,
    parent: String,
    parent_group: &'a str,
    failure: Option<&'a str>,
}

#[derive(Serialize)]
struct ProblemRow<'a> {
    severity: Severity,
    code: &'static str,
    message: &'a str,
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    source: Option<&'a str>,
    object: Option<&'a str>,
    path: Option<String>,
    hint: Option<&'a str>,
    notes: Vec<String>,
    environments: &'a [String],
}

pub fn write(report: &Report) -> String {
    let changes = report.plans.iter().flat_map(|plan| {
        plan.changes
            .iter()
            .map(move |change| change_row(report, plan, change))
    });
    let held = report.plans.iter().flat_map(|plan| {
        plan.held.iter().map(|held| HeldRow {
            environment: &plan.environment,
            parent: held.parent.as_parent(),
            parent_group: &held.parent.of.group,
            failure: held.failure.as_deref(),
        })
    });
    let problems = report.problems.iter().map(problem_row).collect();
    let document = Document {
        version: 1,
        summary: Counts::of(report.plans),
        changes: changes.collect(),
        held: held.collect(),
        problems,
    };
    // These can stand only in a string, where an escape means the same and is harmless in a terminal or a CI log.
    let text = serde_json::to_string_pretty(&document)
        .expect("every key is a string")
        .replace("##[", "#\\u0023[")
        + "\n";
    let is_harmful = |c: char| c != '\n' && is_control(c);
    if !text.contains(is_harmful) {
        return text;
    }
    text.chars()
        .map(|c| {
            if is_harmful(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect()
}

fn change_row<'a>(report: &Report, plan: &'a Plan, change: &'a Change) -> ChangeRow<'a> {
    let (id, parent) = (change.id(), change.owner().parent.as_ref());
    let mut risks: Vec<_> = change
        .risks
        .iter()
        .map(|hazard| hazard.risk.name())
        .collect();
    risks.dedup();
    let effects = change.risks.iter().map(|hazard| {
        let verdict = report.gate.decide(plan, change, hazard.risk);
        EffectRow {
            risk: hazard.risk.name(),
            effect: &hazard.effect,
            allowed: verdict == Decision::Allowed,
            denied: verdict == Decision::Denied,
        }
    });
    ChangeRow {
        environment: &plan.environment,
        parent: parent.map(Id::as_parent),
        parent_group: parent.map(|parent| parent.of.group.as_str()),
        action: change.action.name(),
        cause: change.cause(),
        risks,
        api_version: change.object.api_version(),
        kind: &id.of.kind,
        namespace: Some(id.namespace.as_str()).filter(|namespace| !namespace.is_empty()),
        name: &id.name,
        moved_from: change
            .moved_from()
            .map(|owner| owner.parent.as_ref().map_or("plain".into(), Id::as_parent)),
        renamed_from: change.renamed_from().map(|old| old.name.as_str()),
        fields: change
            .fields()
            .iter()
            .map(|field| FieldRow {
                path: field.path.to_string(),
                before: &field.before,
                after: &field.after,
                reordered: field.reordered,
            })
            .collect(),
        effects: effects.collect(),
    }
}

fn problem_row(problem: &Problem) -> ProblemRow<'_> {
    let (location, on_line) = (
        problem.location.as_ref(),
        problem
            .location
            .as_ref()
            .filter(|location| location.line > 0),
    );
    let related = problem
        .related
        .iter()
        .map(|(label, location)| format!("{label}: {location}"));
    ProblemRow {
        severity: problem.severity,
        code: problem.code.name(),
        message: &problem.message,
        file: location.map(|location| location.file.as_str()),
        line: on_line.map(|location| location.line),
        column: on_line.map(|location| location.column),
        source: location.and_then(|location| location.text.as_deref()),
        object: problem.object.as_deref(),
        path: (!problem.path.is_empty()).then(|| problem.path.to_string()),
        hint: problem.hint.as_deref(),
        notes: related.chain(problem.notes.iter().cloned()).collect(),
        environments: &problem.environments,
    }
}
