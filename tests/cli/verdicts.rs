//! Verdicts that were recorded from a real kube-apiserver.

use crate::support::verdicts::{disagreements, recorded};

#[test]
fn every_recorded_verdict_is_matched() {
    let cases = recorded("cases.jsonl");
    assert_eq!(
        (cases.len(), disagreements(&cases)),
        (212, (Vec::new(), Vec::new()))
    );
}

/// The server takes these updates once, dropping a field, and would refuse the next apply of the same manifest.
const REFUSED_ON_PURPOSE: [&str; 2] = [
    "-> spec: {ports: [{port: 80, nodePort: 30001}]}:",
    "-> spec: {externalTrafficPolicy: Local}:",
];
/// An address that only the cluster knows, an empty value in place of none, and a field that has no effect.
const MISSED: [&str; 6] = [
    "-> spec: {clusterIP: 10.96.1.9}:",
    "securityContext: {}}]}}}:",
    "{rules: []}}:",
    "binaryData: {}:",
    "parameters: {}:",
    "generateName",
];

#[test]
fn edge_cases_are_matched_but_for_the_known_ones() {
    let (wrong, missed) = disagreements(&recorded("edges.jsonl"));
    for (found, known) in [(wrong, &REFUSED_ON_PURPOSE[..]), (missed, &MISSED)] {
        assert!(
            found.len() == known.len()
                && found
                    .iter()
                    .all(|case| known.iter().any(|part| case.contains(part))),
            "{found:#?}"
        );
    }
}
