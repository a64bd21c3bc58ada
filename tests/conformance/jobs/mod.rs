//! Whatever Job beget accepts, Argo's own validator accepts its Workflow or CronWorkflow.

mod random_job;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use self::random_job::{FEATURES, RandomJob};
use crate::support::{Random, Repo, documents, items, number_in};

const PROJECTS: &str = "
{apiVersion: beget.dev/v1, kind: Project, metadata: {name: open}, spec: {}}
---
{apiVersion: beget.dev/v1, kind: Project, metadata: {name: strict}, spec: {podSecurity: restricted, quota: {cpu: 900}}}
";

/// `SEED` and `ROUNDS` choose other Jobs, and more of them.
#[test]
fn argo_accepts_what_random_jobs_give() {
    let first = number_in("SEED", 0);
    let rounds = number_in("ROUNDS", 200);
    let repo = repo();
    let mut jobs = BTreeMap::new();
    for seed in first..first + rounds {
        let job = RandomJob::new(&format!("job-{seed}"), Random(seed as u64));
        let file = format!("parents/job-{seed}.json");
        repo.write(&file, job.parent.to_string());
        jobs.insert(file, job);
    }

    for file in refused_files(&repo) {
        let job = jobs.remove(&file).unwrap();
        assert!(job.has_a_slip, "{file} is refused: {}", job.parent);
        std::fs::remove_file(repo.path(&file)).unwrap();
    }
    assert!(jobs.len() < rounds, "no slip was refused");
    assert!(jobs.len() > rounds * 2 / 3, "only {} render", jobs.len());
    for feature in FEATURES {
        let users = jobs.values().filter(|job| job.features.contains(feature));
        assert!(users.count() >= 5, "too few Jobs have `{feature}`");
    }

    // This holds them to Argo's CRDs, and their pods to each Project's rules.
    assert_eq!(repo.report("")["problems"], json!([]));
    let rendered = documents(&repo.ok("beget expand"));
    let workflows: Vec<&Value> = rendered
        .iter()
        .filter(|object| object["apiVersion"] == "argoproj.io/v1alpha1")
        .collect();
    assert_eq!(workflows.len(), jobs.len());
    assert_eq!(lint(&repo, &workflows), "no linting errors found!\n");
}

#[test]
fn the_validator_refuses_a_spoiled_workflow_of_either_kind() {
    let repo = repo();
    let steps = json!([{"name": "a", "image": "a", "forEach": [1], "script": "echo {{item}}"}]);
    for spec in [
        json!({"steps": steps}),
        json!({"steps": steps, "schedule": "@daily"}),
    ] {
        let parent = json!({
            "apiVersion": "beget.dev/v1",
            "kind": "Job",
            "metadata": {"name": "a", "namespace": "open"},
            "spec": spec,
        });
        repo.write("job.json", parent.to_string());
        let rendered = repo.ok("beget expand job.json");
        let spoiled = documents(&rendered.replace("parameters.ITEM", "parameters.other"));
        let verdict = lint(&repo, &[&spoiled[0]]);
        assert!(
            verdict.contains("failed to resolve {{inputs.parameters.other}}"),
            "{verdict}"
        );
    }
}

fn repo() -> Repo {
    let controllers = std::env::var("BEGET_CONTROLLERS")
        .expect("BEGET_CONTROLLERS names a folder; see docs/testing.md");
    let mut repo = Repo::new();
    repo.set("CONTROLLERS", controllers);
    repo.write("beget.yaml", "version: 1");
    repo.write("parents/projects.yaml", PROJECTS);
    repo.ok(r#"cp -R "$CONTROLLERS/crds/argo-workflows-full" crds"#);
    repo
}

/// The files that have an error. Each must be the Job's own, with its line, and not one found in its Workflow.
fn refused_files(repo: &Repo) -> BTreeSet<String> {
    let report = repo.report("");
    let mut files = BTreeSet::new();
    for problem in items(&report["problems"]) {
        if problem["severity"] == "error" {
            assert_eq!(problem["code"], "invalid-spec", "{problem}");
            assert!(problem["line"].is_u64(), "{problem}");
            files.insert(problem["file"].as_str().unwrap().to_owned());
        }
    }
    files
}

fn lint(repo: &Repo, workflows: &[&Value]) -> String {
    let texts: Vec<String> = workflows.iter().map(ToString::to_string).collect();
    repo.write("workflows.yaml", texts.join("\n---\n"));
    let (_, printed) = repo.run(r#""$CONTROLLERS/bin/argo-lint" workflows.yaml"#);
    printed
}
