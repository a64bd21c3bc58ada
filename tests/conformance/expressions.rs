//! Asks a real server again for the answers that the unit tests of admission's CEL rely on.

use serde_json::{Value, json};

use crate::cluster::{Cluster, Mode};
use crate::support::{eventually, items};

const INPUTS: &str = include_str!("../../testdata/admission/expressions/inputs.json");
const ANSWERS: &str = include_str!("../../testdata/admission/expressions/answers.jsonl");

const CRD: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/samples.example.com";
const PARAMS: &str = "/api/v1/namespaces/default/configmaps/params";
const SAMPLE: &str = "/apis/example.com/v1/namespaces/default/samples/web";
const POLICY: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/cases";
const BINDING: &str =
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/cases";

/// So many expressions share a policy. Each request goes through all of them.
const BATCH: usize = 250;

/// A validation that is false has its own reason, and so the status 403. An error has 422.
fn policy(inputs: &Value, expressions: &[String]) -> Value {
    let mut validations = Vec::new();
    for expression in expressions {
        validations.push(json!({"expression": expression, "reason": "Forbidden"}));
    }
    let rule = json!({"apiGroups": ["example.com"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["samples"]});
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicy",
        "metadata": {"name": "cases"},
        "spec": {
            "paramKind": {"apiVersion": "v1", "kind": "ConfigMap"},
            "matchConstraints": {"resourceRules": [rule]},
            "variables": inputs["variables"],
            "validations": validations,
        },
    })
}

fn binding() -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingAdmissionPolicyBinding",
        "metadata": {"name": "cases"},
        "spec": {
            "policyName": "cases",
            "validationActions": ["Deny"],
            "paramRef": {"name": "params", "namespace": "default", "parameterNotFoundAction": "Deny"},
        },
    })
}

/// The sample's `case` says which expression is to be evaluated.
fn evaluate(cluster: &Cluster, inputs: &Value, case: &str) -> &'static str {
    let mut sample = inputs["object"].clone();
    sample["case"] = json!(case);
    match cluster.apply(SAMPLE, &sample, Mode::DryRun).status {
        201 => "true",
        403 => "false",
        422 => "error",
        _ => "no answer",
    }
}

fn ask(
    cluster: &Cluster,
    inputs: &Value,
    batch: usize,
    expressions: &[String],
) -> Vec<&'static str> {
    let compiled = cluster.apply(POLICY, &policy(inputs, expressions), Mode::DryRun);
    let causes = compiled.body["details"]["causes"].clone();
    let is_invalid = |number: usize| {
        let field = format!("spec.validations[{number}].expression");
        causes.is_array() && items(&causes).iter().any(|cause| cause["field"] == field)
    };

    let mut guarded = vec![format!("object.case != '{batch}'")];
    for (number, expression) in expressions.iter().enumerate() {
        if !is_invalid(number) {
            guarded.push(format!(
                "object.case != '{batch}.{number}' || ({expression}\n)"
            ));
        }
    }
    assert!(cluster.store(POLICY, &policy(inputs, &guarded)));
    eventually("the policy is in force", || {
        evaluate(cluster, inputs, &batch.to_string()) == "false"
    });

    let mut answers = Vec::new();
    for number in 0..expressions.len() {
        if is_invalid(number) {
            answers.push("invalid");
        } else {
            answers.push(evaluate(cluster, inputs, &format!("{batch}.{number}")));
        }
    }
    answers
}

#[test]
fn the_recorded_answers_are_the_servers() {
    let inputs: Value = serde_json::from_str(INPUTS).unwrap();
    let mut cases: Vec<Value> = Vec::new();
    for line in ANSWERS.lines() {
        cases.push(serde_json::from_str(line).unwrap());
    }
    let cluster = Cluster::start();
    assert!(cluster.store(CRD, &inputs["crd"]));
    eventually("the namespace is there", || {
        cluster.store(PARAMS, &inputs["params"])
    });
    assert!(cluster.store(BINDING, &binding()));

    let mut wrong = Vec::new();
    for (batch, cases) in cases.chunks(BATCH).enumerate() {
        let text = |case: &Value| case["expression"].as_str().unwrap().to_owned();
        let expressions: Vec<String> = cases.iter().map(text).collect();
        for (case, answer) in cases
            .iter()
            .zip(ask(&cluster, &inputs, batch, &expressions))
        {
            if case["answer"] != answer {
                wrong.push(format!("{answer} for {case}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
