//! A run that has ended is never made again.

use serde_json::{Value, json};

use super::*;
use crate::support::Random;

fn job(image: &str) -> Value {
    let mut job = builtin("Job", json!({"steps": [{"name": "a", "image": image}]}));
    job["metadata"]["uid"] = "2".into();
    job
}

fn serve_builtins() -> (Repo, Server) {
    let repo = Repo::new();
    repo.write("beget.yaml", "version: 1");
    let server = repo.serve("");
    (repo, server)
}

/// Each history has bad edits, statuses that are not written, and a Workflow that ends and is deleted.
#[test]
fn no_history_runs_a_job_again_whose_end_was_seen() {
    let (_repo, server) = serve_builtins();
    for seed in 0..40 {
        let mut random = Random(seed);
        let mut stored = json!({});
        let mut workflow: Option<(Value, &str)> = None;
        let mut has_ended = false;
        for step in 0..25 {
            let mut parent = job(if step > 0 && random.below(3) == 0 {
                ""
            } else {
                "a"
            });
            parent["metadata"]["uid"] = format!("{seed}").into();
            let request = match &workflow {
                Some((child, phase)) => {
                    has_ended |= *phase != "Running";
                    let applied = json!({"status": stored["status"], "children": [child]});
                    request_with_children(&parent, &applied, json!({"phase": phase}))
                }
                None => request_without_children(&parent, &stored),
            };
            let reply = sync(&server, request);
            let children = items(&reply["children"]);
            if workflow.is_some() {
                assert_eq!(children.len(), 1, "seed {seed}: {reply}");
            } else if let [child] = children {
                assert!(!has_ended, "seed {seed}, step {step}: {reply}");
                workflow = Some((child.clone(), "Running"));
            }
            if step == 0 || random.below(3) > 0 {
                stored = reply;
            }
            workflow = match (workflow, random.below(3)) {
                (Some((child, "Running")), 0) => {
                    Some((child, *random.pick(&["Succeeded", "Error"])))
                }
                (Some(_), 0) if has_ended => None,
                (workflow, _) => workflow,
            };
        }
    }
}

#[test]
fn a_workflow_with_a_ttl_that_goes_between_two_syncs_is_not_made_again() {
    let (_repo, server) = serve_builtins();
    let first = sync(&server, first_request(&job("a")));
    let mut defaulted = first.clone();
    defaulted["children"][0]["spec"]["ttlStrategy"] = json!({"secondsAfterCompletion": 0});
    let running = sync(&server, request_while_running(&job("a"), &defaulted));

    let gone = sync(&server, request_without_children(&job("a"), &running));
    assert_eq!(gone["children"], json!([]));
    assert_eq!(gone["status"]["phase"], "Deleted");
    assert_eq!(
        sync(&server, request_without_children(&job("a"), &gone)),
        gone
    );
}

#[test]
fn a_retry_undoes_an_end() {
    let (_repo, server) = serve_builtins();
    let first = sync(&server, first_request(&job("a")));
    let failed = request_with_children(&job("a"), &first, json!({"phase": "Failed"}));
    let failed = sync(&server, failed);
    let retried = sync(&server, request_while_running(&job("a"), &failed));
    assert_eq!(retried["status"]["phase"], "Running");
}

#[test]
fn nothing_is_made_for_a_job_that_is_being_deleted() {
    let (_repo, server) = serve_builtins();
    let mut request = first_request(&job("a"));
    request["parent"]["metadata"]["deletionTimestamp"] = "2026-01-02T00:00:00Z".into();
    request["finalizing"] = true.into();
    let reply = sync(&server, request);
    assert_eq!(reply["children"], json!([]));
    assert_eq!(reply["finalized"], true);
}

#[test]
fn a_job_that_another_hook_ran_is_taken_over_as_it_is() {
    let (_repo, server) = serve_builtins();
    let mut parent = job("a");
    parent["metadata"]["generation"] = 3.into();
    let workflow = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"name": "theirs"}});
    let theirs = json!({"status": {"observedGeneration": 3}, "children": [workflow]});
    let reply = sync(&server, request_after_success(&parent, &theirs));
    assert_eq!(reply["children"], theirs["children"]);
    assert_eq!(reply["status"]["phase"], "Succeeded");
    let collected = sync(&server, request_without_children(&parent, &reply));
    assert_eq!(collected["children"], json!([]));

    // A `spec` that it had yet to see is a new run.
    parent["metadata"]["generation"] = 4.into();
    let reply = sync(&server, request_after_success(&parent, &theirs));
    assert_ne!(reply["children"][0]["metadata"]["name"], "theirs");
}

#[test]
fn an_end_outlasts_new_logic_and_a_hooks_own_phase() {
    let repo = Repo::new();
    repo.write(
        "beget.yaml",
        "{version: 1, kinds: {Run.a.example: {exec: {command: [cat, reply.json]}, freeze: true}}}",
    );
    let set_logic = |names: &[&str]| {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "a", "image": "a"}]});
        let batch_job = |name| json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}});
        let children = Vec::from_iter(names.iter().map(batch_job));
        let reply = json!({"status": {"phase": "Mine"}, "children": children});
        repo.write("reply.json", reply.to_string());
    };
    set_logic(&["a", "b"]);
    let server = repo.serve("");
    let run = parent("Run", json!({}));
    let first = sync(&server, first_request(&run));

    // Of two runs, only the one that has not ended is made again.
    let mut request = request_with_children(&run, &first, json!({}));
    request["children"]["Job"]["a"]["status"] =
        json!({"conditions": [{"type": "Complete", "status": "True"}]});
    let half = sync(&server, request);
    let reply = sync(&server, request_without_children(&run, &half));
    assert_eq!(reply["children"], json!([first["children"][1]]));
    assert_eq!(reply["status"]["phase"], "Mine");

    set_logic(&["renamed"]);
    let reply = sync(&server, request_without_children(&run, &reply));
    assert_eq!(reply["children"], json!([]));
}

#[test]
fn a_scheduled_job_tells_of_its_cron_workflow_and_never_ends() {
    let (_repo, server) = serve_builtins();
    let once = sync(&server, first_request(&job("a")));
    let ended = sync(&server, request_after_success(&job("a"), &once));
    let mut scheduled = job("a");
    scheduled["spec"]["schedule"] = "0 2 * * *".into();
    let first = sync(&server, request_after_success(&scheduled, &ended));
    assert_eq!(first["status"]["phase"], "Expanded");

    let status = json!({
        "phase": "Active", "succeeded": 2, "active": [{"name": "a-1"}],
        "conditions": [{"type": "SubmissionError", "status": "True", "message": "no room"}],
    });
    let reply = sync(&server, request_with_children(&scheduled, &first, status));
    assert_eq!(reply["status"]["phase"], "Scheduled");
    assert_eq!(reply["status"]["active"], json!(["a-1"]));
    assert_eq!(reply["status"]["succeeded"], 2);
    assert_eq!(reply["status"]["message"], "no room");
    let remade = sync(&server, request_without_children(&scheduled, &reply));
    assert_eq!(remade["children"], first["children"]);

    // A controller from before there were schedules.
    let rules = json!([{"apiVersion": "argoproj.io/v1alpha1", "resource": "workflows"}]);
    let mut request = first_request(&scheduled);
    request["controller"] = json!({"spec": {"childResources": rules}});
    request["children"] = json!({"Workflow.argoproj.io/v1alpha1": {}});
    assert_eq!(
        sync(&server, request)["status"]["message"],
        "the controller does not list argoproj.io/v1alpha1 CronWorkflow, so CronWorkflow.argoproj.io a/a is never \
         updated or deleted; apply `beget schema Job.beget.dev --as controller` again"
    );
}

#[test]
fn a_schedule_follows_its_project_unless_it_is_frozen() {
    let mut scheduled = job("a");
    scheduled["spec"]["schedule"] = "@daily".into();
    for (settings, follows) in [
        ("", true),
        ("kinds: {Job.beget.dev: {freeze: true}}", false),
    ] {
        let repo = Repo::new();
        repo.write("beget.yaml", format!("version: 1\n{settings}"));
        let mut project =
            json!({"apiVersion": "beget.dev/v1", "kind": "Project", "metadata": {"name": "a"}});
        repo.write("parents/a.json", project.to_string());
        let first = sync(&repo.serve(""), first_request(&scheduled));
        project["spec"] = json!({"podSecurity": "restricted"});
        repo.write("parents/a.json", project.to_string());
        let request = request_with_children(&scheduled, &first, json!({}));
        let reply = sync(&repo.serve(""), request);
        let security = &reply["children"][0]["spec"]["workflowSpec"]["securityContext"];
        assert_eq!(security["runAsNonRoot"] == true, follows, "{reply}");
    }
}
