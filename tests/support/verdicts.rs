//! beget's verdicts on many creates and updates at once. Each case is an environment of its own.

use serde_json::{Map, Value, json};

use super::{ROOT, Repo, items};

pub struct Case {
    pub id: String,
    /// Null for a create.
    pub before: Value,
    pub object: Value,
    /// The API server's reason, if it refuses.
    pub refusal: Option<String>,
}

pub fn recorded(file: &str) -> Vec<Case> {
    let read = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let refusal = (case["accepted"] == false).then(|| case["message"].as_str().unwrap().into());
        Case {
            id: case["id"].as_str().unwrap().into(),
            before: case["before"].clone(),
            object: case["object"].clone(),
            refusal,
        }
    };
    std::fs::read_to_string(format!("{ROOT}/testdata/verdicts/{file}"))
        .unwrap()
        .lines()
        .map(read)
        .collect()
}

/// beget's reason for each case that it refuses.
pub fn refusals(cases: &[Case]) -> Vec<Option<String>> {
    let (repo, mut refusals) = (Repo::new(), vec![None; cases.len()]);
    repo.ok(r#"mkdir crds; cp "$ROOT/testdata/verdicts/crds.yaml" crds"#);
    let lay_out = |indexes: &[usize], pick: fn(&Case) -> &Value, checks: &Value| {
        let environments: Map<String, Value> = indexes
            .iter()
            .map(|index| {
                (
                    index.to_string(),
                    json!({"parents": [format!("{index}.json")]}),
                )
            })
            .collect();
        repo.write(
            "beget.yaml",
            json!({"version": 1, "environments": environments, "checks": checks}).to_string(),
        );
        for index in indexes {
            repo.write(&format!("{index}.json"), pick(&cases[*index]).to_string());
        }
    };
    lay_out(
        &Vec::from_iter(0..cases.len()),
        |case| &case.object,
        &json!({}),
    );
    for problem in items(&repo.report("")["problems"])
        .iter()
        .filter(|problem| problem["severity"] == "error")
    {
        let index: usize = problem["file"]
            .as_str()
            .and_then(|file| file.strip_suffix(".json"))
            .unwrap_or_else(|| panic!("{problem}"))
            .parse()
            .unwrap();
        refusals[index] = Some(format!("{} {}", problem["path"], problem["message"]));
    }
    let updates: Vec<usize> = (0..cases.len())
        .filter(|index| !cases[*index].before.is_null() && refusals[*index].is_none())
        .collect();
    if updates.is_empty() {
        return refusals;
    }
    // The server took the earlier objects, so they are rendered whatever beget thinks of them.
    let codes = "address cel conflict cron dangling duplicate enum format label name node-port path pattern port quantity range required selector size unknown-field wrong-type";
    lay_out(
        &updates,
        |case| &case.before,
        &codes.split(' ').map(|code| (code, "off")).collect(),
    );
    repo.ok("beget render 2>&1");
    lay_out(&updates, |case| &case.object, &json!({}));
    let report = repo.report("");
    assert!(
        items(&report["problems"])
            .iter()
            .all(|problem| problem["severity"] != "error"),
        "{}",
        report["problems"]
    );
    for change in items(&report["changes"]) {
        if let Some(effect) = items(&change["effects"])
            .iter()
            .find(|effect| effect["risk"] == "rejected")
        {
            refusals[change["environment"]
                .as_str()
                .unwrap()
                .parse::<usize>()
                .unwrap()] = Some(effect["effect"].to_string());
        }
    }
    refusals
}

/// The accepted cases that beget refuses, and the refused ones that it misses, each with the reason.
pub fn disagreements(cases: &[Case]) -> (Vec<String>, Vec<String>) {
    let (mut wrong, mut missed) = (Vec::new(), Vec::new());
    for (case, ours) in cases.iter().zip(refusals(cases)) {
        match (&case.refusal, ours) {
            (None, Some(reason)) => wrong.push(format!("{}: {reason}", case.id)),
            (Some(reason), None) => missed.push(format!("{}: {reason}", case.id)),
            _ => {}
        }
    }
    (wrong, missed)
}
