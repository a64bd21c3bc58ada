//! Mutates valid objects field by field, and compares beget's verdict with the real server's.

use std::collections::HashSet;

use serde_json::Value;

use crate::cluster::Cluster;
use crate::mutate::Stock;
use crate::support::verdicts::{Case, disagreements, recorded};
use crate::support::{ROOT, Random, documents};

const FIXTURES: &str = r#"kubectl apply --server-side -f "$ROOT/testdata/verdicts/crds.yaml"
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

/// `Some(None)` if the server accepts, and `None` if its answer is no verdict on the manifest.
fn verdict((code, body): (u16, Value)) -> Option<Option<String>> {
    let message = body["message"].as_str().unwrap_or_default();
    let is_misfit = [
        "failed to create typed patch",
        "failed to convert",
        "unable to convert",
    ]
    .iter()
    .any(|words| message.contains(words));
    match code {
        ..300 => Some(None),
        _ if OF_THE_CLUSTER.iter().any(|words| message.contains(words)) => None,
        _ => (code == 400 || code == 422 || is_misfit).then(|| Some(format!("{message:.260}"))),
    }
}

fn cases(
    cluster: &Cluster,
    seed: &Value,
    stock: &Stock,
    random: &mut Random,
    rounds: usize,
) -> Vec<Case> {
    let collection = cluster.collection(seed);
    let path = |object: &Value| {
        format!(
            "{collection}/{}",
            object["metadata"]["name"]
                .as_str()
                .unwrap()
                .bytes()
                .map(|byte| format!("%{byte:02X}"))
                .collect::<String>()
        )
    };
    let label = format!("{} {}", seed["kind"], seed["metadata"]["name"]).replace('"', "");
    assert_eq!(
        verdict(cluster.apply(&path(seed), seed, true)),
        Some(None),
        "{label}"
    );
    let (mut cases, mut seen) = (Vec::new(), HashSet::from([seed.to_string()]));
    for (object, change) in (0..rounds * seed.to_string().len() / 100)
        .map(|_| stock.mutate(seed, random))
        .filter(|(object, _)| seen.insert(object.to_string()))
    {
        // A dry run allocates no port, and so refuses none.
        let is_dry = seed["kind"] != "Service";
        let refusal = verdict(cluster.apply(&path(&object), &object, is_dry));
        if !is_dry && refusal == Some(None) {
            cluster.remove(&path(&object));
        }
        cases.extend(refusal.map(|refusal| Case {
            id: format!("{label} {change}"),
            before: Value::Null,
            object,
            refusal,
        }));
    }
    // Each valid variant is also tried as an update, and every fourth as the earlier object.
    let variants: Vec<(String, Value)> = cases
        .iter()
        .filter(|case| case.refusal.is_none() && path(&case.object) == path(seed))
        .map(|case| (case.id.clone(), case.object.clone()))
        .collect();
    if seed["kind"] == "Namespace" {
        return cases;
    }
    let mut update = |id: String, before: &Value, object: &Value| {
        let refusal = verdict(cluster.apply(&path(seed), object, true));
        cases.extend(refusal.map(|refusal| Case {
            id,
            before: before.clone(),
            object: object.clone(),
            refusal,
        }));
    };
    assert!(cluster.store(&path(seed), seed), "{label}");
    variants
        .iter()
        .for_each(|(id, object)| update(format!("to {id}"), seed, object));
    cluster.remove(&path(seed));
    for (id, before) in variants
        .iter()
        .step_by(4)
        .filter(|(_, before)| cluster.store(&path(seed), before))
    {
        update(format!("from {id}"), before, seed);
        cluster.remove(&path(seed));
    }
    cases
}

/// `SEED` and `ROUNDS` choose other mutations, and more of them.
#[test]
fn verdicts_agree_with_the_api_server() {
    let number =
        |name: &str, usual: usize| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut seeds = documents(
        &std::fs::read_to_string(format!("{ROOT}/testdata/verdicts/seeds.yaml")).unwrap(),
    );
    seeds.extend(
        recorded("cases.jsonl")
            .into_iter()
            .filter(|case| case.refusal.is_none())
            .map(|case| case.object),
    );
    let (cluster, stock, mut random) = (
        Cluster::start(),
        Stock::new(&seeds),
        Random(number("SEED", 1) as u64),
    );
    cluster.repo.ok(FIXTURES);
    let cases: Vec<Case> = seeds
        .iter()
        .flat_map(|seed| cases(&cluster, seed, &stock, &mut random, number("ROUNDS", 12)))
        .collect();
    let (wrong, missed) = disagreements(&cases);
    let refused = cases.iter().filter(|case| case.refusal.is_some()).count();
    missed.iter().for_each(|case| println!("missed: {case}"));
    wrong
        .iter()
        .for_each(|case| println!("wrongly refused: {case}"));
    println!(
        "caught {} of {refused} refusals; wrongly refused {} of {} accepted",
        refused - missed.len(),
        wrong.len(),
        cases.len() - refused
    );
    assert!(wrong.is_empty() && refused > 1000 && missed.len() * 100 <= refused);
}
