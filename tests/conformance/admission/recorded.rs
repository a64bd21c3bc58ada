//! Has a real server judge `testdata/admission/cases.jsonl` again.

use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::judge::{Judge, Ruling, root_certificate};
use crate::support::admission::{Case, Verdict, recorded};
use crate::support::eventually;

/// Admission's caches cannot be watched from outside.
const CACHE_LAG: Duration = Duration::from_millis(200);

/// Each case has its own Namespaces, and cases that share a CRD agree on it.
const KEPT: [&str; 2] = ["Namespace", "CustomResourceDefinition"];

#[test]
#[ignore = "takes minutes"]
fn a_real_server_gives_the_recorded_verdicts() {
    let judge = Judge::start();
    // When the last policy with a built-in kind of parameter goes, the server stops watching that kind for good.
    judge.raise_canary("anchor", Some(&root_certificate()));
    let mut faults = Vec::new();
    for case in recorded() {
        let Ruling { verdict, message } = judge_alone(&judge, &case);
        if verdict != case.verdict {
            faults.push(format!("{} is now {verdict:?}: {message}", case.id));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn judge_alone(judge: &Judge, case: &Case) -> Ruling {
    for object in &case.world {
        settle(judge, object);
    }
    let mut canary = Vec::new();
    if case.world.iter().any(is_policy) {
        canary = judge.raise_canary("canary", last_parameter(&case.world));
    }
    if !case.before.is_null() {
        settle(judge, &case.before);
    }
    let ruling = judge.run(&case.object);

    for object in case.world.iter().chain([&case.object]).chain(&canary) {
        let is_kept = KEPT.iter().any(|kind| object["kind"] == *kind);
        if object["metadata"]["namespace"].is_null() && !is_kept {
            judge.delete(object);
        }
    }
    eventually("the policies are gone", || !judge.canary_sings("canary"));
    ruling
}

fn settle(judge: &Judge, object: &Value) {
    let ruling = judge.run(object);
    assert_eq!(ruling.verdict, Verdict::Applies, "{}", ruling.message);
    judge.await_ready(object);
    sleep(CACHE_LAG);
}

fn is_policy(object: &Value) -> bool {
    object["kind"] == "ValidatingAdmissionPolicy"
}

fn last_parameter(world: &[Value]) -> Option<&Value> {
    world.iter().rfind(|object| {
        let mut policies = world.iter().filter(|other| is_policy(other));
        policies.any(|policy| policy["spec"]["paramKind"]["kind"] == object["kind"])
    })
}
