//! Mutates valid objects field by field, and compares beget's verdict with the real server's.

use std::collections::HashSet;

use serde_json::Value;

use crate::cluster::{Cluster, Mode, Response};
use crate::mutate::Stock;
use crate::support::releases::under_test;
use crate::support::verdicts::{Case, compare, recorded};
use crate::support::{Random, documents, number_in, read_project_file};

pub const FIXTURES: &str = r#"kubectl apply --server-side -f "$ROOT/testdata/verdicts/crds.yaml"
kubectl wait --for=condition=Established crd --all
kubectl create namespace demo
echo '{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "standard"},
  "provisioner": "disk.example.com", "allowVolumeExpansion": true}' | kubectl apply -f -"#;

/// Refusals that are about the cluster's state or its flags rather than the manifest.
const OF_THE_CLUSTER: [&str; 4] = [
    "failed to allocate IP",
    "not configured",
    "already allocated",
    "is not in the valid range. The range of valid IPs",
];

/// Refusals of an object that does not fit its type, which do not come as a 400 or a 422.
const OF_THE_TYPE: [&str; 3] = [
    "failed to create typed patch",
    "failed to convert",
    "unable to convert",
];

/// No controller is there to finish the deletion of a Namespace, and the server would call what the others name.
const NEVER_STORED: [&str; 4] = [
    "Namespace",
    "APIService",
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

#[derive(Debug, PartialEq)]
enum Verdict {
    Accepted,
    Refused(String),
    /// The answer is not about the manifest.
    Unknown,
}

impl Verdict {
    fn of(response: &Response) -> Verdict {
        let message = response.body["message"].as_str().unwrap_or_default();
        let says_any = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
        if response.is_success() {
            Verdict::Accepted
        } else if says_any(&OF_THE_CLUSTER) {
            Verdict::Unknown
        } else if matches!(response.status, 400 | 422) || says_any(&OF_THE_TYPE) {
            Verdict::Refused(format!("{message:.260}"))
        } else {
            Verdict::Unknown
        }
    }

    fn into_case(self, id: String, before: &Value, object: &Value) -> Option<Case> {
        let refusal = match self {
            Verdict::Accepted => None,
            Verdict::Refused(message) => Some(message),
            Verdict::Unknown => return None,
        };
        Some(Case {
            id,
            before: before.clone(),
            object: object.clone(),
            refusal,
        })
    }
}

/// Asks the server about variants of one valid object.
struct Trial<'a> {
    cluster: &'a Cluster,
    seed: &'a Value,
    collection: String,
}

impl Trial<'_> {
    fn path(&self, object: &Value) -> String {
        let name = object["metadata"]["name"].as_str().unwrap();
        let escaped: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
        format!("{}/{escaped}", self.collection)
    }

    fn apply(&self, object: &Value, mode: Mode) -> Verdict {
        Verdict::of(&self.cluster.apply(&self.path(object), object, mode))
    }

    fn creates(&self, stock: &Stock, random: &mut Random, rounds: usize) -> Vec<Case> {
        let seed = self.seed;
        let label = format!("{} {}", seed["kind"], seed["metadata"]["name"]).replace('"', "");
        // A dry run allocates no port, and so refuses none.
        let mode = if seed["kind"] == "Service" {
            Mode::Store
        } else {
            Mode::DryRun
        };
        let mut cases = Vec::new();
        let mut seen = HashSet::from([seed.to_string()]);
        for _ in 0..rounds * seed.to_string().len() / 100 {
            let mutant = stock.mutate(seed, random);
            if !seen.insert(mutant.object.to_string()) {
                continue;
            }
            let verdict = self.apply(&mutant.object, mode);
            if mode == Mode::Store && verdict == Verdict::Accepted {
                self.cluster.remove(&self.path(&mutant.object));
            }
            let id = format!("{label} {}", mutant.change);
            cases.extend(verdict.into_case(id, &Value::Null, &mutant.object));
        }
        cases
    }

    /// Each valid variant is tried as an update, and every fourth as the earlier object.
    fn updates(&self, creates: &[Case]) -> Vec<Case> {
        let seed = self.seed;
        let path = self.path(seed);
        let variants: Vec<&Case> = creates
            .iter()
            .filter(|case| case.refusal.is_none() && self.path(&case.object) == path)
            .collect();
        let mut cases = Vec::new();

        assert!(self.cluster.store(&path, seed), "{seed}");
        for variant in &variants {
            let verdict = self.apply(&variant.object, Mode::DryRun);
            cases.extend(verdict.into_case(format!("to {}", variant.id), seed, &variant.object));
        }
        self.cluster.remove(&path);

        for variant in variants.iter().step_by(4) {
            if !self.cluster.store(&path, &variant.object) {
                continue;
            }
            let verdict = self.apply(seed, Mode::DryRun);
            cases.extend(verdict.into_case(format!("from {}", variant.id), &variant.object, seed));
            self.cluster.remove(&path);
        }
        cases
    }
}

/// `SEED` and `ROUNDS` choose other mutations, and more of them.
#[test]
fn verdicts_agree_with_the_api_server() {
    let mut seeds = documents(&read_project_file("testdata/verdicts/seeds.yaml"));
    for case in recorded("cases.jsonl") {
        if case.refusal.is_none() {
            seeds.push(case.object);
        }
    }
    let stock = Stock::new(&seeds);
    let mut random = Random(number_in("SEED", 1) as u64);
    let rounds = number_in("ROUNDS", 12);
    let cluster = Cluster::start();
    cluster.repo.ok(FIXTURES);

    let mut cases = Vec::new();
    for seed in &seeds {
        if !cluster.serves(seed) {
            assert_ne!(under_test(), "1.34", "{seed}");
            let verdict = Verdict::Refused("no such kind".into());
            cases.extend(verdict.into_case(format!("the seed {seed}"), &Value::Null, seed));
            continue;
        }
        let trial = Trial {
            cluster: &cluster,
            seed,
            collection: cluster.collection(seed),
        };
        let verdict = trial.apply(seed, Mode::DryRun);
        if verdict != Verdict::Accepted {
            // The seeds are valid in 1.34. If another release refuses one, so must beget.
            assert_ne!(under_test(), "1.34", "{verdict:?}");
            cases.extend(verdict.into_case(format!("the seed {seed}"), &Value::Null, seed));
            continue;
        }
        let creates = trial.creates(&stock, &mut random, rounds);
        let updates = if NEVER_STORED.iter().any(|kind| seed["kind"] == *kind) {
            Vec::new()
        } else {
            trial.updates(&creates)
        };
        cases.extend(creates);
        cases.extend(updates);
    }

    let found = compare(&cases);
    for case in &found.missed {
        println!("missed: {}: {}", case.id, case.detail);
    }
    for case in &found.wrongly_refused {
        println!("wrongly refused: {}: {}", case.id, case.detail);
    }
    let refused = cases.iter().filter(|case| case.refusal.is_some()).count();
    println!(
        "caught {} of {refused} refusals; wrongly refused {} of {} accepted",
        refused - found.missed.len(),
        found.wrongly_refused.len(),
        cases.len() - refused
    );
    assert!(found.wrongly_refused.is_empty());
    assert!(refused > 1000);
    assert!(found.missed.len() * 100 <= refused);
}
