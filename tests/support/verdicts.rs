//! beget's verdicts on many creates and updates at once, beside the API server's.
//! Each case is an environment of its own, named by its index.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Repo, fields, items, read_project_file};

pub struct Case {
    pub id: String,
    /// Null for a create.
    pub before: Value,
    pub object: Value,
    /// The API server's message, if it refuses.
    pub refusal: Option<String>,
}

/// Where beget and the server disagree.
#[derive(Default)]
pub struct Comparison {
    /// The server accepts these, and beget refuses them. Each has beget's reason.
    pub wrongly_refused: Vec<Disagreement>,
    /// The server refuses these, and beget accepts them. Each has the server's reason.
    pub missed: Vec<Disagreement>,
    /// Both refuse these, but not for the same field. Each has the field that beget blames.
    pub other_field: Vec<Disagreement>,
    /// How many cases both refuse, with a field in the server's message.
    pub fields_compared: usize,
}

#[derive(Debug)]
pub struct Disagreement {
    pub id: String,
    pub detail: String,
}

/// One of beget's reasons to refuse a case.
struct Refusal {
    field: String,
    message: String,
}

/// By the index of the case.
type Refusals = BTreeMap<usize, Vec<Refusal>>;

/// The checks of one object, as opposed to those of an update.
const OBJECT_CHECKS: &[&str] = &[
    "address",
    "cel",
    "conflict",
    "cron",
    "dangling",
    "duplicate",
    "enum",
    "format",
    "label",
    "name",
    "node-port",
    "path",
    "pattern",
    "port",
    "quantity",
    "range",
    "required",
    "selector",
    "size",
    "unknown-field",
    "wrong-type",
];

/// The cases in a file of `testdata/verdicts`.
pub fn recorded(file: &str) -> Vec<Case> {
    #[derive(Deserialize)]
    struct Line {
        id: String,
        before: Value,
        object: Value,
        accepted: bool,
        message: Option<String>,
    }

    let mut cases = Vec::new();
    for line in read_project_file(&format!("testdata/verdicts/{file}")).lines() {
        let line: Line = serde_json::from_str(line).unwrap();
        let refusal = if line.accepted {
            None
        } else {
            Some(line.message.unwrap())
        };
        cases.push(Case {
            id: line.id,
            before: line.before,
            object: line.object,
            refusal,
        });
    }
    cases
}

pub fn compare(cases: &[Case]) -> Comparison {
    let refusals = refusals(cases);
    let mut comparison = Comparison::default();
    for (index, case) in cases.iter().enumerate() {
        let disagreement = |detail: &str| Disagreement {
            id: case.id.clone(),
            detail: detail.to_owned(),
        };
        match (&case.refusal, refusals.get(&index)) {
            (None, None) => {}
            (None, Some(ours)) => {
                let reason = format!("{} {}", ours[0].field, ours[0].message);
                comparison.wrongly_refused.push(disagreement(&reason));
            }
            (Some(message), None) => comparison.missed.push(disagreement(message)),
            (Some(message), Some(ours)) => {
                let theirs = fields::named_in(message, &case.object);
                if theirs.is_empty() {
                    continue;
                }
                comparison.fields_compared += 1;
                if !ours
                    .iter()
                    .any(|refusal| fields::is_within_any(&refusal.field, &theirs))
                {
                    comparison.other_field.push(disagreement(&ours[0].field));
                }
            }
        }
    }
    comparison
}

fn refusals(cases: &[Case]) -> Refusals {
    let repo = Repo::new();
    repo.ok(r#"mkdir crds; cp "$ROOT"/testdata/verdicts/*crds.yaml crds"#);
    let mut refusals = invalid_objects(&repo, cases);
    let updates: Vec<usize> = (0..cases.len())
        .filter(|index| !cases[*index].before.is_null() && !refusals.contains_key(index))
        .collect();
    refusals.retain(|_, found| !found.is_empty());
    if !updates.is_empty() {
        refusals.extend(rejected_updates(&repo, cases, &updates));
    }
    refusals
}

fn invalid_objects(repo: &Repo, cases: &[Case]) -> Refusals {
    let all: Vec<usize> = (0..cases.len()).collect();
    write_settings(repo, &all, &[]);
    for (index, case) in cases.iter().enumerate() {
        write_object(repo, index, &case.object);
    }
    let mut refusals = Refusals::new();
    for problem in items(&repo.report("")["problems"]) {
        if problem["severity"] != "error" {
            continue;
        }
        let file = problem["file"].as_str().unwrap_or_default();
        let Some(index) = file.strip_suffix(".json") else {
            panic!("this problem is in no case: {problem}");
        };
        let found = refusals.entry(index.parse().unwrap()).or_default();
        // That is Kustomize's verdict, not the server's. The empty entry keeps the case from being rendered.
        if problem["code"] != "breaks-build" {
            found.push(Refusal {
                field: problem["path"].as_str().unwrap_or_default().to_owned(),
                message: problem["message"].as_str().unwrap().to_owned(),
            });
        }
    }
    refusals
}

fn rejected_updates(repo: &Repo, cases: &[Case], updates: &[usize]) -> Refusals {
    // The server took the earlier objects, so they are rendered whatever beget thinks of them.
    write_settings(repo, updates, OBJECT_CHECKS);
    for &index in updates {
        write_object(repo, index, &cases[index].before);
    }
    repo.ok("beget render 2>&1");

    write_settings(repo, updates, &[]);
    for &index in updates {
        write_object(repo, index, &cases[index].object);
    }
    let report = repo.report("");
    for problem in items(&report["problems"]) {
        assert!(problem["severity"] != "error", "{problem}");
    }
    let mut refusals = Refusals::new();
    for change in items(&report["changes"]) {
        let index: usize = change["environment"].as_str().unwrap().parse().unwrap();
        for effect in items(&change["effects"]) {
            if effect["risk"] == "rejected" {
                let message = effect["effect"].as_str().unwrap();
                refusals.entry(index).or_default().push(Refusal {
                    field: field_of_effect(message).unwrap_or_default().to_owned(),
                    message: message.to_owned(),
                });
            }
        }
    }
    refusals
}

/// The report has an effect's field only in its text.
fn field_of_effect(effect: &str) -> Option<&str> {
    effect
        .strip_prefix("will be refused at `")?
        .split('`')
        .next()
}

fn write_settings(repo: &Repo, indexes: &[usize], checks_off: &[&str]) {
    let mut environments = Map::new();
    for index in indexes {
        environments.insert(
            index.to_string(),
            json!({"parents": [format!("{index}.json")]}),
        );
    }
    let checks: Value = checks_off.iter().map(|code| (*code, "off")).collect();
    let settings = json!({"version": 1, "kubernetes": super::releases::under_test(), "environments": environments, "checks": checks});
    repo.write("beget.yaml", settings.to_string());
}

fn write_object(repo: &Repo, index: usize, object: &Value) {
    repo.write(&format!("{index}.json"), object.to_string());
}
