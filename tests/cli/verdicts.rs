//! Verdicts that were recorded from a real kube-apiserver.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::json;

use crate::support::verdicts::{Comparison, Disagreement, compare, recorded};
use crate::support::{fields, read_project_file};

/// What `testdata/verdicts/disagreements.yaml` says of one file of cases.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Known {
    wrongly_refused: Vec<Group>,
    missed: Vec<Group>,
    other_field: Vec<Group>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Group {
    why: String,
    /// The field that beget blames, where that is the disagreement.
    blames: Option<String>,
    cases: BTreeSet<String>,
}

#[test]
fn common_mistakes_get_the_servers_verdict_and_field() {
    let fields_compared = assert_only_known_disagreements("cases.jsonl", 212);
    assert_eq!(fields_compared, 128);
}

#[test]
fn edge_cases_get_the_servers_verdict_and_field() {
    let fields_compared = assert_only_known_disagreements("edges.jsonl", 221);
    assert_eq!(fields_compared, 99);
}

#[test]
fn definitions_get_the_servers_verdict() {
    assert_only_known_verdicts("definitions.jsonl", 318);
}

#[test]
fn custom_resources_get_the_servers_verdict() {
    assert_only_known_verdicts("custom-resources.jsonl", 117);
}

#[test]
fn the_kinds_that_operators_ship_get_the_servers_verdict_and_field() {
    let fields_compared = assert_only_known_disagreements("kinds.jsonl", 115);
    assert_eq!(fields_compared, 80);
}

#[test]
fn spelling_rules_do_not_make_different_fields_agree() {
    let pod = json!({"spec": {"containers": [{"name": "a"}, {"name": "b"}]}});
    let message = r#"failed to create typed patch object (a/a; /v1, Kind=Pod): .spec.containers[name="b"].env: bad"#;
    let theirs = fields::named_in(message, &pod);
    for ours in ["spec.containers[1].env", "spec.containers[1].env[0].name"] {
        assert!(fields::is_within_any(ours, &theirs), "{ours}");
    }
    for ours in [
        "spec.containers[0].env",
        "spec.containers[1].envFrom",
        "spec.initContainers[1].env",
        "spec.containers[1]",
        "",
    ] {
        assert!(!fields::is_within_any(ours, &theirs), "{ours}");
    }
}

/// Fields are not compared: the server names those of its inner form of a CRD, and of the merged object.
fn assert_only_known_verdicts(file: &str, count: usize) {
    let cases = recorded(file);
    assert_eq!(cases.len(), count);
    let known = known_disagreements(file);
    let found = compare(&cases);
    let faults = wrong_verdicts(&found, &known);
    assert!(faults.is_empty(), "{file}:\n{}", faults.join("\n"));
}

fn known_disagreements(file: &str) -> Known {
    let list = read_project_file("testdata/verdicts/disagreements.yaml");
    let mut known: BTreeMap<String, Known> = serde_yaml::from_str(&list).unwrap();
    known.remove(file).unwrap()
}

/// Gives the number of cases whose fields were compared.
fn assert_only_known_disagreements(file: &str, count: usize) -> usize {
    let cases = recorded(file);
    assert_eq!(cases.len(), count);
    let known = known_disagreements(file);

    let found = compare(&cases);
    let mut faults = wrong_verdicts(&found, &known);
    faults.extend(differences(
        "other-field",
        &found.other_field,
        &known.other_field,
    ));
    assert!(faults.is_empty(), "{file}:\n{}", faults.join("\n"));
    found.fields_compared
}

fn wrong_verdicts(found: &Comparison, known: &Known) -> Vec<String> {
    let mut faults = differences(
        "wrongly-refused",
        &found.wrongly_refused,
        &known.wrongly_refused,
    );
    faults.extend(differences("missed", &found.missed, &known.missed));
    faults
}

/// A disagreement that is not listed is a fault, and so is a listed one that is gone.
fn differences(list: &str, found: &[Disagreement], known: &[Group]) -> Vec<String> {
    let mut faults = Vec::new();
    for Disagreement { id, detail } in found {
        let is_listed = known.iter().any(|group| {
            group.cases.contains(id) && group.blames.as_ref().is_none_or(|field| field == detail)
        });
        if !is_listed {
            faults.push(format!("{list}: {id:?} is new: {detail}"));
        }
    }
    for group in known {
        for id in &group.cases {
            if !found.iter().any(|disagreement| disagreement.id == *id) {
                faults.push(format!(
                    "{list}: {id:?} agrees now, so take it off the list. It was there for: {}",
                    group.why
                ));
            }
        }
    }
    faults
}
