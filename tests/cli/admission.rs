//! Verdicts on admission that were recorded from a real kube-apiserver and its controllers.

use crate::support::admission::{Answer, Case, Signal, Verdict};
use crate::support::admission::{answers, complaints_of_worlds, recorded};

#[test]
fn each_change_gets_the_clusters_verdict() {
    let cases = recorded();
    let stopped = cases.iter().filter(|case| case.verdict != Verdict::Applies);
    assert_eq!(cases.len(), 167);
    assert_eq!(stopped.count(), 88);

    let mut faults = Vec::new();
    for (case, answer) in cases.iter().zip(answers(&cases)) {
        if !agrees(case, &answer) {
            faults.push(case.beside(&answer));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn what_the_cluster_held_before_draws_no_complaint() {
    let complaints = complaints_of_worlds(&recorded());
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn agrees(case: &Case, answer: &Answer) -> bool {
    let mut signals = answer.signals.clone();
    // A warning may say at which line an update is refused, or that the object's pods would be too.
    if case.verdict == Verdict::Refused {
        signals.remove(&Signal::Warning);
    }
    signals == case.expected() && is_for_the_same_rule(case, answer)
}

/// A family is named for its code, but for `reference`. An invalid label is no breach of Pod Security.
fn is_for_the_same_rule(case: &Case, answer: &Answer) -> bool {
    let has_code = case.family != "reference" && case.object["kind"] != "Namespace";
    !has_code || answer.codes.is_empty() || answer.codes.contains(&case.family)
}
