//! The server judges `beget drift`: an object has drifted if an edit by hand has changed what the server stores.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cluster::{Cluster, Mode};
use crate::mutate::Stock;
use crate::support::{Random, documents, items, number_in, read_project_file};

/// The server would consult these about the other objects.
const LEFT_OUT: [&str; 6] = [
    "APIService",
    "LimitRange",
    "MutatingWebhookConfiguration",
    "ResourceQuota",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];
const ROUNDS: usize = 3;
/// Most mutations are refused, or change nothing.
const ATTEMPTS: usize = 30;

/// `SEED` chooses other edits.
#[test]
fn drift_names_just_the_objects_that_were_edited() {
    let mut seeds = documents(&read_project_file("testdata/verdicts/seeds.yaml"));
    let stock = Stock::new(&seeds);
    seeds.retain(|seed| !LEFT_OUT.iter().any(|kind| seed["kind"] == *kind));
    // An aggregated role's rules are not Git's.
    seeds.retain(|seed| seed["aggregationRule"].is_null());
    let cluster = Cluster::start();
    cluster.repo.ok("kubectl create namespace demo");
    cluster.repo.write("beget.yaml", "version: 1\n");
    for (index, seed) in seeds.iter().enumerate() {
        let response = cluster.apply(&path_of(&cluster, seed), seed, Mode::Store);
        assert!(response.is_success(), "{}", response.message());
        cluster
            .repo
            .write(&format!("parents/{index}.json"), seed.to_string());
    }
    assert_eq!(drifted(&cluster), BTreeSet::new());

    let mut random = Random(number_in("SEED", 1) as u64);
    let mut edited = BTreeSet::new();
    for round in 0..ROUNDS {
        for seed in seeds.iter().skip(round).step_by(ROUNDS) {
            if let Some(change) = edit(&cluster, seed, &stock, &mut random) {
                let name = name_of(&seed["kind"], &seed["metadata"]["name"]);
                println!("{name}: {change}");
                edited.insert(name);
            }
        }
        let found = drifted(&cluster);
        let wrong: Vec<_> = found.symmetric_difference(&edited).collect();
        assert!(wrong.is_empty(), "{wrong:?}");
    }
    assert!(edited.len() * 4 > seeds.len() * 3);
}

fn path_of(cluster: &Cluster, object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap();
    format!("{}/{name}", cluster.collection(object))
}

fn name_of(kind: &Value, name: &Value) -> String {
    format!("{}/{}", kind.as_str().unwrap(), name.as_str().unwrap())
}

fn drifted(cluster: &Cluster) -> BTreeSet<String> {
    let (code, output) = cluster.repo.run("beget drift --format json 2>errors.txt");
    assert!(code < 2, "{}", cluster.repo.read("errors.txt"));
    let report: Value = serde_json::from_str(&output).unwrap();
    let mut names = BTreeSet::new();
    for change in items(&report["changes"]) {
        names.insert(name_of(&change["kind"], &change["name"]));
    }
    assert_eq!(code == 0, names.is_empty());
    names
}

/// Tries mutations until one changes the stored object, and says what that one did.
fn edit(cluster: &Cluster, seed: &Value, stock: &Stock, random: &mut Random) -> Option<String> {
    let path = path_of(cluster, seed);
    let before = content(cluster.get(&path).body);
    for _ in 0..ATTEMPTS {
        let mutant = stock.mutate(seed, random);
        let patch = merge_patch(seed, &mutant.object);
        let response = cluster.merge(&format!("{path}?fieldManager=kubectl-edit"), patch);
        if response.is_success() && content(response.body) != before {
            return Some(mutant.change);
        }
    }
    None
}

fn content(mut object: Value) -> Value {
    object["status"] = Value::Null;
    for key in ["generation", "managedFields", "resourceVersion"] {
        object["metadata"][key] = Value::Null;
    }
    object
}

fn merge_patch(before: &Value, after: &Value) -> Value {
    let (Some(old), Some(new)) = (before.as_object(), after.as_object()) else {
        return after.clone();
    };
    let mut patch = json!({});
    for key in old.keys().chain(new.keys()) {
        if before[key] != after[key] {
            patch[key] = merge_patch(&before[key], &after[key]);
        }
    }
    patch
}
