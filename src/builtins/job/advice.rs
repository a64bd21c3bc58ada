//! What to write in a Job instead of the fields and shapes of Argo Workflows, a pod or a CI system.

use crate::problem::{Code, Problem};
use crate::value::Step;

const IN_SCHEDULE: &str = "put it in `schedule`, as in `schedule: {cron: \"0 2 * * *\", timeZone: Europe/Oslo, suspend: true}`";
const IN_FINALLY: &str = "steps that always run last go in the list `spec.finally`";
const ARTIFACTS: &str = "write `artifacts: {NAME: /out/PATH}`, and take one with `artifacts: {inputs: {NAME: /in/PATH}}`";
const DURATION: &str = "give it a unit, as in `90s`, `45m` or `36h`";

/// A hint for a problem that the schema has with a Job.
pub fn advice(problem: &Problem) -> Option<&'static str> {
    let mut keys = Vec::new();
    for step in &problem.path.0 {
        if let Step::Key(key) = step {
            keys.push(key.as_str());
        }
    }
    let is_item = matches!(problem.path.0.last(), Some(Step::Index(_)));
    match (problem.code, &keys[..]) {
        (Code::UnknownField, ["spec", .., "env", _, "valueFrom"]) => {
            Some("leave out `valueFrom`, as in `TOKEN: {secretKeyRef: {name: api, key: token}}`")
        }
        (Code::UnknownField, ["spec", .., "volumes", "claimName" | "claim"]) => {
            Some("give the claim's name as `name`")
        }
        (Code::UnknownField, ["spec", "steps" | "finally", key]) => for_field_of_step(key),
        (Code::UnknownField, ["spec", key]) => for_field_of_job(key),
        (Code::WrongType, _) if is_item => None,
        (Code::WrongType, ["spec", "steps" | "finally", rest @ ..]) => for_shape_in_step(rest),
        (Code::WrongType, ["spec", "parameters", _]) if problem.hint.is_none() => {
            Some(r#"a parameter is a string, so write a list as JSON, as in `'["a", "b"]'`"#)
        }
        (Code::WrongType, ["spec", rest @ ..]) => for_shape(rest),
        _ => None,
    }
}

fn for_field_of_job(key: &str) -> Option<&'static str> {
    Some(match key {
        "timeZone" | "timezone" | "suspend" | "concurrencyPolicy" | "startingDeadline" => {
            IN_SCHEDULE
        }
        "cron" => "did you mean `schedule`?",
        "onExit" | "always" => IN_FINALLY,
        "command" | "args" | "script" | "forEach" | "when" | "artifacts" | "sharedMemory"
        | "retries" | "workingDir" => "it is a field of a step, so set it in each of `steps`",
        _ => return None,
    })
}

fn for_field_of_step(key: &str) -> Option<&'static str> {
    Some(match key {
        "withItems" | "withParam" | "matrix" | "items" | "loop" => "did you mean `forEach`?",
        "dependsOn" | "dependencies" | "depends" | "after" | "runAfter" => "did you mean `needs`?",
        "if" | "condition" => "did you mean `when`?",
        "run" | "source" => "did you mean `script`?",
        "shm" | "shmSize" => "did you mean `sharedMemory`?",
        "retryStrategy" | "backoffLimit" => "did you mean `retries`?",
        "volumeMounts" => "did you mean `volumes`?",
        "finally" | "always" | "onExit" => IN_FINALLY,
        "inputs" => ARTIFACTS,
        _ => return None,
    })
}

fn for_shape_in_step(keys: &[&str]) -> Option<&'static str> {
    match keys {
        ["artifacts", ..] => Some(ARTIFACTS),
        ["outputs", ..] => Some("write `outputs: {NAME: /out/PATH}`"),
        ["command"] => {
            Some("write a list, as in `[python, train.py]`, or put the line in `script`")
        }
        ["script"] => Some(
            "write its lines below `script: |`, and name its language as in `command: [python]`",
        ),
        ["forEach"] => Some("list each item, as in `[0, 1, 2]` or `[{rate: 0.1}, {rate: 0.01}]`"),
        ["sharedMemory"] => Some("write a size, as in `8Gi`"),
        _ => for_shape(keys),
    }
}

fn for_shape(keys: &[&str]) -> Option<&'static str> {
    match keys {
        ["env" | "parameters"] => Some("write `NAME: value` for each"),
        ["timeout"] | ["schedule", "startingDeadline"] => Some(DURATION),
        ["schedule"] => Some("write one schedule, as in `\"0 2,14 * * *\"`"),
        _ => None,
    }
}
