//! Verdicts that were recorded from the kube-apiserver of each release. Each case is an environment of its own.

use serde_json::{Map, Value, json};

use crate::support::releases::{Case, Outcome, cases};
use crate::support::{Repo, items};

#[test]
fn each_release_gets_its_own_servers_verdicts() {
    let (updates, creates): (Vec<Case>, Vec<Case>) =
        cases().into_iter().partition(|case| case.before.is_some());
    let mut faults = Vec::new();
    for minor in 33..=37 {
        faults.extend(disagreements(&creates, minor));
        faults.extend(disagreements(&updates, minor));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// The cases are all creates, or all updates.
fn disagreements(cases: &[Case], minor: u32) -> Vec<String> {
    let repo = Repo::new();
    let mut environments = Map::new();
    for (index, case) in cases.iter().enumerate() {
        let file = format!("{index}.json");
        if let Some(before) = &case.before {
            repo.write(&file, before.to_string());
        }
        environments.insert(index.to_string(), json!({"parents": [file]}));
    }
    let settings =
        json!({"version": 1, "kubernetes": format!("1.{minor}"), "environments": environments});
    repo.write("beget.yaml", settings.to_string());
    if cases[0].before.is_some() {
        repo.ok("beget render 2>&1");
    }
    for (index, case) in cases.iter().enumerate() {
        repo.write(&format!("{index}.json"), case.object.to_string());
    }

    let report = repo.report("");
    let mut faults = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let ours = outcome(&report, index);
        let theirs = case.outcome_in(minor);
        let agrees = if case.missed.contains(&minor) {
            ours != Outcome::Refused
        } else {
            ours == theirs
        };
        if !agrees {
            faults.push(format!(
                "1.{minor}, {}: {ours:?} by beget, {theirs:?} by the server",
                case.name
            ));
        }
    }
    faults
}

fn outcome(report: &Value, index: usize) -> Outcome {
    let problems: Vec<&Value> = items(&report["problems"])
        .iter()
        .filter(|problem| problem["file"] == format!("{index}.json"))
        .collect();
    let is_rejected = items(&report["changes"])
        .iter()
        .filter(|change| change["environment"] == index.to_string().as_str())
        .flat_map(|change| items(&change["effects"]))
        .any(|effect| effect["risk"] == "rejected");
    if is_rejected
        || problems
            .iter()
            .any(|problem| problem["severity"] == "error")
    {
        Outcome::Refused
    } else if problems
        .iter()
        .any(|problem| problem["code"] == "not-checked")
    {
        Outcome::Dropped
    } else if problems
        .iter()
        .any(|problem| problem["code"] == "deprecated")
    {
        Outcome::Deprecated
    } else {
        Outcome::Accepted
    }
}
