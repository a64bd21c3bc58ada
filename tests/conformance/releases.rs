//! What is recorded of one release, beside its real server. `releases.sh` runs these for each release.

use serde_json::Value;

use crate::cluster::{Cluster, Mode};
use crate::support::releases::{Case, Outcome, cases, under_test};
use crate::support::verdicts::{self, compare, recorded};
use crate::support::{items, read_project_file};

/// How the server's warnings say that something is deprecated.
const DEPRECATIONS: [&str; 3] = ["deprecated", "non-functional", "\" instead"];
const NOT_SERVED: &str = "the server could not find the requested resource";

#[test]
fn the_schemas_are_what_the_server_publishes() {
    let release = under_test();
    let cluster = Cluster::start();
    let script = r#"python3 "$ROOT/schemas/kubernetes.py" "$KUBECONFIG""#;
    let (published, file) = if release == "1.34" {
        (cluster.repo.ok(script), "kubernetes.jsonl".to_owned())
    } else {
        let command = format!(r#"{script} "$ROOT/schemas/kubernetes.jsonl""#);
        (
            cluster.repo.ok(&command),
            format!("kubernetes-{release}.jsonl"),
        )
    };
    let committed = read_project_file(&format!("schemas/{file}"));
    assert!(
        without_patch(&published, &release) == without_patch(&committed, &release),
        "schemas/{file} is stale; schemas/kubernetes.py says how to make it"
    );
}

/// The lines of a file of schemas, which another patch of the same release shares.
fn without_patch(text: &str, release: &str) -> Vec<Value> {
    let mut lines: Vec<Value> = text
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let version = lines[0]["version"].take();
    assert!(
        version
            .as_str()
            .unwrap()
            .starts_with(&format!("v{release}.")),
        "{version} is not {release}"
    );
    lines
}

#[test]
fn the_recorded_outcomes_are_the_servers() {
    let minor: u32 = under_test().strip_prefix("1.").unwrap().parse().unwrap();
    let cluster = Cluster::start();
    cluster.repo.ok("kubectl create namespace demo");
    let mut faults = Vec::new();
    for case in cases() {
        let found = ask(&cluster, &case);
        if found != case.outcome_in(minor) {
            faults.push(format!("{}: {found:?}", case.name));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn ask(cluster: &Cluster, case: &Case) -> Outcome {
    let Some(before) = &case.before else {
        return dry_run(cluster, &case.object);
    };
    let path = path_of(cluster, before);
    assert!(cluster.store(&path, before), "{}", case.name);
    let outcome = dry_run(cluster, &case.object);
    cluster.remove(&path);
    outcome
}

fn path_of(cluster: &Cluster, object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap();
    let escaped: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!("{}/{escaped}", cluster.collection(object))
}

/// Through kubectl, which shows the server's warnings.
fn dry_run(cluster: &Cluster, object: &Value) -> Outcome {
    let repo = &cluster.repo;
    repo.write("object.json", object.to_string());
    let apply =
        "kubectl apply --server-side --field-manager=judge --dry-run=server -f object.json -o json";
    if repo.exit_code(&format!("{apply} >stored.json 2>warnings")) != 0 {
        return Outcome::Refused;
    }
    let stored: Value = serde_json::from_str(&repo.read("stored.json")).unwrap();
    let warnings = repo.read("warnings");
    if !has_all_fields(&stored, object) {
        Outcome::Dropped
    } else if DEPRECATIONS.iter().any(|phrase| warnings.contains(phrase)) {
        Outcome::Deprecated
    } else {
        Outcome::Accepted
    }
}

fn has_all_fields(stored: &Value, written: &Value) -> bool {
    match written {
        Value::Object(fields) => fields.iter().all(|(key, field)| {
            stored
                .get(key)
                .is_some_and(|kept| has_all_fields(kept, field))
        }),
        Value::Array(list) => {
            let kept = stored.as_array().map_or(0, Vec::len);
            kept >= list.len()
                && items(stored)
                    .iter()
                    .zip(list)
                    .all(|(kept, item)| has_all_fields(kept, item))
        }
        _ => true,
    }
}

/// The cases were recorded with 1.34. Only those that this server judges otherwise are compared here.
#[test]
fn beget_follows_where_the_common_cases_get_another_verdict() {
    let cluster = Cluster::start();
    cluster.repo.ok(crate::differential::FIXTURES);
    let mut asked = 0;
    let mut changed = Vec::new();
    for case in recorded("cases.jsonl")
        .into_iter()
        .chain(recorded("edges.jsonl"))
    {
        if case.refusal.as_deref() == Some(NOT_SERVED) {
            continue;
        }
        let path = path_of(&cluster, &case.object);
        let is_update = !case.before.is_null();
        if is_update && !cluster.store(&path, &case.before) {
            println!("the earlier object is refused: {}", case.id);
            continue;
        }
        // A dry run allocates no port, and so refuses none.
        let is_service = case.object["kind"] == "Service";
        let mode = if is_service {
            Mode::Store
        } else {
            Mode::DryRun
        };
        let response = cluster.apply(&path, &case.object, mode);
        if is_update || (is_service && response.is_success()) {
            cluster.remove(&path);
        }
        asked += 1;
        if response.is_success() != case.refusal.is_none() {
            println!("another verdict: {}: {}", case.id, response.body["message"]);
            let refusal = (!response.is_success()).then(|| response.body["message"].to_string());
            changed.push(verdicts::Case { refusal, ..case });
        }
    }
    println!("{} of {asked} cases get another verdict", changed.len());
    if !changed.is_empty() {
        let found = compare(&changed);
        assert!(found.missed.is_empty(), "{:?}", found.missed);
        assert!(
            found.wrongly_refused.is_empty(),
            "{:?}",
            found.wrongly_refused
        );
    }
}
