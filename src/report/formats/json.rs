//! The report for programs. Later versions only add to it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::compare::{Cause, Change, Finding};
use crate::config::FILE_NAME;
use crate::diff::{Move, Position};
use crate::object::Id;
use crate::plan::{Decision, Plan};
use crate::problem::{Problem, Severity};
use crate::report::escape::is_control;
use crate::report::{Counts, Report, drift};
use crate::value::Value;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    summary: Counts,
    #[serde(skip_serializing_if = "Option::is_none")]
    drift: Option<DriftSummary<'a>>,
    changes: Vec<ChangeRow<'a>>,
    held: Vec<HeldRow<'a>>,
    problems: Vec<ProblemRow<'a>>,
}

#[derive(Serialize)]
struct DriftSummary<'a> {
    environment: &'a str,
    context: Option<&'a str>,
    agrees: bool,
    /// Whether all could be read and compared.
    complete: bool,
    objects: Option<usize>,
    findings: BTreeMap<&'static str, usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ChangeRow<'a> {
    environment: &'a str,
    parent: Option<String>,
    parent_group: Option<&'a str>,
    action: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    finding: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outlook: Option<&'a str>,
    cause: &'static str,
    causes: Vec<CauseRow>,
    risks: Vec<&'static str>,
    api_version: String,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    preview: bool,
    /// For a previewed object, the file that a person would edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    moved_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_from: Option<&'a str>,
    fields: Vec<FieldRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    effects: Vec<EffectRow<'a>>,
}

#[derive(Serialize)]
struct CauseRow {
    r#type: &'static str,
    name: Option<String>,
    file: Option<String>,
    certain: bool,
    /// A chart's versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<String>,
}

#[derive(Serialize)]
struct FieldRow<'a> {
    path: String,
    before: &'a Option<Value>,
    after: &'a Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reordered: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    moves: Vec<Move<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    reformatted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<&'a Position>,
    #[serde(flatten)]
    drift: Option<HolderRow<'a>>,
}

/// Who holds a field in a cluster.
#[derive(Serialize)]
struct HolderRow<'a> {
    manager: Option<&'a String>,
    managers: &'a [String],
    stays: bool,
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
    let mut document = Document {
        version: 1,
        summary: Counts::of(report.plans),
        drift: report.of_cluster().map(drift_summary),
        changes: Vec::new(),
        held: Vec::new(),
        problems: report.problems.iter().map(problem_row).collect(),
    };
    for plan in report.plans {
        for change in &plan.changes {
            document.changes.push(change_row(report, plan, change));
        }
        for held in &plan.held {
            document.held.push(HeldRow {
                environment: &plan.environment,
                parent: held.parent.as_parent(),
                parent_group: &held.parent.of.group,
                failure: held.failure.as_deref(),
            });
        }
    }
    let json = serde_json::to_string_pretty(&document).expect("every key is a string");
    inert_json(&json) + "\n"
}

/// Escapes what a terminal or a CI runner would obey. That can stand only in a string, where an escape means the same.
fn inert_json(json: &str) -> String {
    let json = json.replace("##[", "#\\u0023[");
    let is_harmful = |c: char| c != '\n' && is_control(c);
    if !json.contains(is_harmful) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_harmful(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn change_row<'a>(report: &Report, plan: &'a Plan, change: &'a Change) -> ChangeRow<'a> {
    let id = change.id();
    let parent = change.owner().parent.as_ref();
    let previewed = change.owner().preview.as_ref();
    let effects = effect_rows(report, plan, change);
    let mut risks: Vec<&str> = effects.iter().map(|effect| effect.risk).collect();
    risks.dedup();
    let moved_from = change.moved_from().map(|owner| match &owner.parent {
        Some(parent) => parent.as_parent(),
        None => "plain".into(),
    });
    ChangeRow {
        environment: &plan.environment,
        parent: parent.map(Id::as_parent),
        parent_group: parent.map(|parent| parent.of.group.as_str()),
        action: change.action.name(),
        finding: change.finding().map(Finding::name),
        outlook: change.drift.as_ref().map(|drift| drift.outlook.as_str()),
        cause: change.cause(),
        causes: cause_rows(change),
        risks,
        api_version: change.object.api_version(),
        kind: &id.of.kind,
        namespace: (!id.namespace.is_empty()).then_some(id.namespace.as_str()),
        name: &id.name,
        preview: change.is_previewed(),
        file: previewed.map(|previewed| previewed.file_of(id)),
        moved_from,
        renamed_from: change.renamed_from().map(|old| old.name.as_str()),
        fields: field_rows(change),
        effects,
    }
}

fn cause_rows(change: &Change) -> Vec<CauseRow> {
    let explanation = change.explanation();
    let mut rows = Vec::new();
    for cause in explanation.certain.iter().chain(&explanation.possible) {
        let (r#type, file) = match cause {
            Cause::Parent => ("parent", change.owner().file.as_deref()),
            Cause::Chart { .. } => ("chart", None),
            Cause::Value(_) => ("value", Some(FILE_NAME)),
            Cause::Setting(_) => ("setting", Some(FILE_NAME)),
            Cause::Patch { name, .. } => ("patch", name.split(':').next()),
            Cause::Input { file, .. } => ("input", Some(file.as_str())),
            Cause::File { path, .. } => ("file", Some(path.as_str())),
        };
        let parent = || change.owner().parent.as_ref().map(Id::as_parent);
        let mut row = CauseRow {
            r#type,
            name: cause.name().or_else(parent),
            file: file.map(String::from),
            certain: explanation.certain.contains(cause),
            before: None,
            after: None,
        };
        if let Cause::Chart { before, after, .. } = cause {
            row.before = Some(before.clone());
            row.after = Some(after.clone());
        }
        rows.push(row);
    }
    rows
}

fn effect_rows<'a>(report: &Report, plan: &Plan, change: &'a Change) -> Vec<EffectRow<'a>> {
    let mut rows = Vec::new();
    for consequence in &change.risks {
        let decision = report.gate.decide(plan, change, consequence.risk);
        rows.push(EffectRow {
            risk: consequence.risk.name(),
            effect: &consequence.effect,
            allowed: decision == Decision::Allowed,
            denied: decision == Decision::Denied,
        });
    }
    rows
}

fn field_rows(change: &Change) -> Vec<FieldRow<'_>> {
    let mut rows = Vec::new();
    for (position, field) in change.fields().iter().enumerate() {
        let holder = change
            .drift
            .as_ref()
            .and_then(|drift| drift.fields.get(position));
        rows.push(FieldRow {
            path: field.path.to_string(),
            before: &field.before,
            after: &field.after,
            reordered: field.reordered,
            moves: field.moves(),
            reformatted: field.reformatted,
            position: field.position.as_ref(),
            drift: holder.map(|holder| HolderRow {
                manager: holder.managers.first(),
                managers: &holder.managers,
                stays: holder.stays,
            }),
        });
    }
    rows
}

fn drift_summary(plan: &Plan) -> DriftSummary<'_> {
    let counts = drift::counts(plan).into_iter();
    DriftSummary {
        environment: &plan.environment,
        context: plan.context.as_deref(),
        agrees: !plan.has_news(),
        complete: plan.blind_spots.is_empty(),
        objects: plan.objects,
        findings: counts
            .map(|(finding, number)| (finding.name(), number))
            .collect(),
    }
}

fn problem_row(problem: &Problem) -> ProblemRow<'_> {
    let location = problem.location.as_ref();
    let on_line = location.filter(|location| location.line > 0);
    let related = problem
        .related
        .iter()
        .map(|related| format!("{}: {}", related.label, related.location));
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
