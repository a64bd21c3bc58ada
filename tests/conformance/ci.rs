//! The GitHub action's and the GitLab job's own steps, run against a scratch repository.

use serde_json::Value;

use crate::forge::Forge;
use crate::packaging::{serve_release, stand_in_for_cargo};
use crate::support::{Repo, documents, items, read_project_file, script, yaml_blocks_in_docs};

/// The default directory's comment after a bad input, and then that of a second directory.
const COMMENTS: [&str; 2] = [
    "<!-- beget --> ## beget: 1 error, nothing rendered",
    "<!-- beget other/ --> ## beget: no changes",
];

fn read(file: &str) -> Value {
    documents(&read_project_file(file)).remove(0)
}

/// A repository with a beget.yaml at its top and one in `other`, on a branch from `origin/main`.
fn repository() -> Repo {
    let repo = Repo::new();
    repo.ok(
        "git init -q; beget init; beget render; beget init other; beget -C other render; commit",
    );
    repo.ok("git update-ref refs/remotes/origin/main HEAD; git checkout -qb topic");
    repo
}

/// A pull request that removes a Project. Gives the job's exit codes as it is mended, and at last broken.
fn pull_request(repo: &mut Repo, job: impl Fn(&mut Repo) -> i32) -> Vec<i32> {
    let steps = [
        "rm parents/demo/project.yaml",
        "echo 'allow: [data-loss=Project/demo]' >>beget.yaml",
        "beget render",
        "echo '{' >parents/bad.yaml",
    ];
    let mut codes = Vec::new();
    for step in steps {
        repo.ok(&format!("{step}; commit"));
        codes.push(job(repo));
    }
    codes
}

/// Runs the action's steps as a runner would, until one fails.
fn action(repo: &mut Repo, inputs: &[(&str, &str)]) -> i32 {
    let action = read("action.yml");
    repo.ok("rm -f ../outputs ../summary");
    for step in items(&action["runs"]["steps"]) {
        // Only GitHub can restore and save a cache.
        if step["uses"].is_string() {
            continue;
        }
        if let Some(variables) = step["env"].as_object() {
            for (name, expression) in variables {
                let value = evaluate(expression.as_str().unwrap(), repo, &action, inputs);
                repo.set(name, value);
            }
        }
        repo.write("../step.sh", step["run"].as_str().unwrap());
        repo.ok("shellcheck -s bash ../step.sh");
        let code = repo.exit_code("bash -eo pipefail ../step.sh");
        if code != 0 {
            return code;
        }
    }
    0
}

/// The value of one of the action's `${{ ... }}` expressions.
fn evaluate(expression: &str, repo: &Repo, action: &Value, inputs: &[(&str, &str)]) -> String {
    let words: Vec<&str> = expression
        .trim_matches(['$', '{', '}', ' '])
        .split('.')
        .collect();
    match words[..] {
        ["inputs", input] => match inputs.iter().find(|(name, _)| *name == input) {
            Some((_, given)) => given.to_string(),
            None => action["inputs"][input]["default"].as_str().unwrap().into(),
        },
        ["steps", _, "outputs", output] => {
            let prefix = format!("{output}=");
            let outputs = repo.read("../outputs");
            let value = outputs.lines().find_map(|line| line.strip_prefix(&prefix));
            value.unwrap().into()
        }
        ["github", "event", "pull_request", "number"] => "5".into(),
        ["github", "event", "repository", "default_branch"] => "main".into(),
        _ => panic!("{expression} is not known"),
    }
}

/// Gives the repository a runner's variables.
fn set_up_github(repo: &mut Repo) -> Forge {
    let forge = Forge::start(repo);
    repo.set("GITHUB_SERVER_URL", &forge.url);
    repo.set("GITHUB_BASE_REF", "main");
    repo.set("GITHUB_REPOSITORY", "a/b");
    repo.set("RUNNER_TEMP", "..");
    repo.set("GITHUB_OUTPUT", "../outputs");
    repo.set("GITHUB_STEP_SUMMARY", "../summary");
    repo.set("GH_NO_UPDATE_NOTIFIER", "1");
    repo.set("GH_TELEMETRY", "false");
    forge
}

#[test]
fn the_action_gates_and_keeps_one_comment_for_each_directory() {
    for token in ["job", "personal"] {
        let mut repo = repository();
        let forge = set_up_github(&mut repo);
        assert_eq!(
            pull_request(&mut repo, |repo| action(repo, &[("token", token)])),
            [3, 1, 0, 2]
        );
        for directory in ["other", "./other/"] {
            assert_eq!(
                action(&mut repo, &[("token", token), ("directory", directory)]),
                0
            );
        }
        assert!(repo.read("../summary").contains("no changes"));
        assert_eq!(
            action(&mut repo, &[("token", "expired"), ("directory", "other")]),
            0
        );
        assert_eq!(forge.posted(), COMMENTS, "{token}");
    }
}

#[test]
fn the_action_downloads_its_own_release_and_builds_only_if_there_is_none() {
    let mut repo = crate::repo();
    let _server = serve_release(&mut repo);
    stand_in_for_cargo(&mut repo);
    let action = read("action.yml");
    let step = action["runs"]["steps"][0]["run"].as_str().unwrap();
    repo.write("../step.sh", step);
    script::run(&repo, "testdata/conformance/servers/action.txt");
}

/// With the options that GitLab's runner sets.
const GITLAB_JOB: &str = "bash -eo pipefail ../job.sh";

/// Gives the repository the job's script and a runner's variables.
fn set_up_gitlab(repo: &mut Repo) -> Forge {
    let forge = Forge::start(repo);
    let job = &read("integrations/gitlab/beget.gitlab-ci.yml")["beget"];
    for (name, value) in job["variables"].as_object().unwrap() {
        repo.set(
            name,
            value.as_str().unwrap().replace("$CI_PROJECT_DIR", "."),
        );
    }
    let base = repo.ok("git rev-parse HEAD");
    repo.set("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim());
    repo.set("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "");
    repo.set("CI_API_V4_URL", format!("{}/api/v4", forge.url));
    repo.set("CI_DEFAULT_BRANCH", "main");
    repo.set("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
    repo.set("CI_PROJECT_ID", "1");
    repo.set("CI_MERGE_REQUEST_IID", "5");
    repo.set("BEGET_TOKEN", "personal");
    repo.write("../job.sh", job["script"][0].as_str().unwrap());
    repo.ok("shellcheck -s sh ../job.sh");
    forge
}

#[test]
fn the_gitlab_job_gates_and_keeps_one_note_for_each_directory() {
    let mut repo = repository();
    let forge = set_up_gitlab(&mut repo);
    assert_eq!(
        pull_request(&mut repo, |repo| repo.exit_code(GITLAB_JOB)),
        [3, 1, 0, 2]
    );
    repo.set("BEGET_DIRECTORY", "other");
    assert_eq!(repo.exit_code("sh -e ../job.sh"), 0);
    repo.set("BEGET_TOKEN", "expired");
    let (code, output) = repo.run(GITLAB_JOB);
    assert!(
        code == 0 && output.contains("The token cannot comment."),
        "{output}"
    );
    assert_eq!(forge.posted(), COMMENTS);
}

#[test]
fn a_merged_results_pipeline_is_not_blamed_for_what_others_have_merged() {
    let mut repo = repository();
    set_up_gitlab(&mut repo);
    repo.ok("echo notes >NOTES; commit");
    repo.ok("git checkout -q main; rm parents/demo/project.yaml; beget render; commit");
    let target = repo.ok("git rev-parse HEAD");
    repo.ok("git checkout -q --detach; git merge -q --no-edit topic");
    assert_eq!(repo.exit_code(GITLAB_JOB), 3);
    repo.set("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", target.trim());
    assert_eq!(repo.exit_code(GITLAB_JOB), 0);
}

/// `main` has gained a Job since `prod` left it, and then a patch that the Job is held against.
fn promotion() -> Repo {
    let repo = repository();
    repo.write(
        "parents/late.yaml",
        "{apiVersion: beget.dev/v1, kind: Job, metadata: {name: late, namespace: demo}, spec: {steps: [{name: a, image: a}]}}",
    );
    repo.ok(r#"
        git update-ref refs/remotes/origin/prod HEAD
        git checkout -q main; beget render; commit
        echo 'patches: [{target: {kind: Workflow}, patch: "{spec: {parallelism: 1}}"}]' >>beget.yaml; commit
        git remote add origin ."#);
    repo
}

#[test]
fn a_promotion_brings_the_frozen_children_of_the_default_branch() {
    let mut repo = promotion();
    let _forge = set_up_gitlab(&mut repo);
    let base = repo.ok("git rev-parse origin/prod");
    repo.set("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim());
    assert_eq!(repo.exit_code(GITLAB_JOB), 2, "a request to main");
    repo.set("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "prod");
    assert_eq!(repo.exit_code(GITLAB_JOB), 0);

    let mut repo = promotion();
    let _forge = set_up_github(&mut repo);
    repo.set("GITHUB_BASE_REF", "prod");
    assert_eq!(action(&mut repo, &[("token", "job")]), 2);
    repo.ok("git fetch -q origin");
    assert_eq!(action(&mut repo, &[("token", "job")]), 0);
}

/// The guides' workflows are linted too, with this action's real inputs.
#[test]
fn actionlint_passes() {
    let repo = Repo::new();
    repo.ok(r#"git init -q; cp -R "$ROOT/.github" "$ROOT/action.yml" ."#);
    let mut workflows = yaml_blocks_in_docs();
    workflows.retain(|block| block.contains("runs-on:"));
    assert!(workflows.len() >= 2);
    for (index, workflow) in workflows.iter().enumerate() {
        repo.write(
            &format!(".github/workflows/guide-{index}.yml"),
            workflow.replace("OWNER/beget@v0.1.0", "./"),
        );
    }
    repo.ok("actionlint");
}
