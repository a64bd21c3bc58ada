//! The GitHub action's and the GitLab job's own steps, run against a scratch repository.

use serde_json::Value;

use crate::forge::Forge;
use crate::support::{ROOT, Repo, documents, items};

/// The default directory's comment after a bad input, and then that of a second directory.
const COMMENTS: [&str; 2] = [
    "<!-- beget --> ## beget: 1 error, nothing rendered",
    "<!-- beget other/ --> ## beget: no changes",
];

fn read(file: &str) -> Value {
    documents(&std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap()).remove(0)
}

fn set(repo: &mut Repo, variables: &[(&str, &str)]) {
    repo.variables.extend(
        variables
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string())),
    );
}

/// A repository with a beget.yaml at its top and one in `other`, on a branch from `origin/main`.
fn repository() -> (Repo, Forge) {
    let mut repo = Repo::new();
    repo.ok(
        "git init -q; beget init; beget render; beget init other; beget -C other render; commit",
    );
    repo.ok("git update-ref refs/remotes/origin/main HEAD; git checkout -qb topic");
    let forge = Forge::start(&mut repo);
    (repo, forge)
}

/// A pull request that removes a Project. Gives the job's exit codes as it is mended, and at last broken.
fn pull_request(repo: &mut Repo, job: impl Fn(&mut Repo) -> i32) -> [i32; 4] {
    let steps = [
        "rm parents/demo/project.yaml",
        "echo 'allow: [data-loss=Project/demo]' >>beget.yaml",
        "beget render",
        "echo '{' >parents/bad.yaml",
    ];
    steps.map(|step| {
        repo.ok(&format!("{step}; commit"));
        job(repo)
    })
}

/// Runs the action's steps as a runner would, until one fails.
fn action(repo: &mut Repo, inputs: &[(&str, &str)]) -> i32 {
    let action = read("action.yml");
    repo.ok("rm -f ../outputs ../summary");
    for step in items(&action["runs"]["steps"]) {
        for (name, expression) in step["env"].as_object().into_iter().flatten() {
            let words: Vec<&str> = expression
                .as_str()
                .unwrap()
                .trim_matches(['$', '{', '}', ' '])
                .split('.')
                .collect();
            let value = match words[..] {
                ["inputs", input] => match inputs.iter().find(|(name, _)| *name == input) {
                    Some((_, given)) => given.to_string(),
                    None => action["inputs"][input]["default"]
                        .as_str()
                        .unwrap()
                        .to_owned(),
                },
                ["steps", "render", "outputs", output] => {
                    let outputs = repo.read("../outputs");
                    outputs
                        .lines()
                        .find_map(|line| line.strip_prefix(&format!("{output}=")))
                        .unwrap()
                        .into()
                }
                ["github", "event", "pull_request", "number"] => "5".into(),
                _ => panic!("{words:?}"),
            };
            repo.variables.insert(name.clone(), value);
        }
        repo.write("../step.sh", step["run"].as_str().unwrap())
            .ok("shellcheck -s bash ../step.sh");
        let (code, _) = repo.run("bash -eo pipefail ../step.sh");
        if code != 0 {
            return code;
        }
    }
    0
}

#[test]
fn the_action_gates_and_keeps_one_comment_for_each_directory() {
    for token in ["job", "personal"] {
        let (mut repo, forge) = repository();
        let runner = [
            ("GITHUB_SERVER_URL", forge.url.as_str()),
            ("GITHUB_BASE_REF", "main"),
            ("GITHUB_REPOSITORY", "a/b"),
            ("RUNNER_TEMP", ".."),
            ("GITHUB_OUTPUT", "../outputs"),
            ("GITHUB_STEP_SUMMARY", "../summary"),
            ("GH_NO_UPDATE_NOTIFIER", "1"),
            ("GH_TELEMETRY", "false"),
        ];
        set(&mut repo, &runner);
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

fn gitlab_repository() -> (Repo, Forge) {
    let (mut repo, forge) = repository();
    let job = &read("integrations/gitlab/beget.gitlab-ci.yml")["beget"];
    for (name, value) in job["variables"].as_object().unwrap() {
        set(&mut repo, &[(name, value.as_str().unwrap())]);
    }
    let (api, base) = (
        format!("{}/api/v4", forge.url),
        repo.ok("git rev-parse HEAD"),
    );
    let runner = [
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", base.trim()),
        ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
        ("CI_API_V4_URL", &api),
        ("CI_PROJECT_ID", "1"),
        ("CI_MERGE_REQUEST_IID", "5"),
        ("BEGET_TOKEN", "personal"),
    ];
    set(&mut repo, &runner);
    repo.write("../job.sh", job["script"][0].as_str().unwrap())
        .ok("shellcheck -s sh ../job.sh");
    (repo, forge)
}

/// With the options that GitLab's runner sets.
fn gitlab_job(repo: &Repo) -> (i32, String) {
    repo.run("bash -eo pipefail ../job.sh")
}

#[test]
fn the_gitlab_job_gates_and_keeps_one_note_for_each_directory() {
    let (mut repo, forge) = gitlab_repository();
    assert_eq!(
        pull_request(&mut repo, |repo| gitlab_job(repo).0),
        [3, 1, 0, 2]
    );
    set(&mut repo, &[("BEGET_DIRECTORY", "other")]);
    assert_eq!(repo.run("sh -e ../job.sh").0, 0);
    set(&mut repo, &[("BEGET_TOKEN", "expired")]);
    let (code, output) = gitlab_job(&repo);
    assert!(
        code == 0 && output.contains("The token cannot comment."),
        "{output}"
    );
    assert_eq!(forge.posted(), COMMENTS);
}

#[test]
fn a_merged_results_pipeline_is_not_blamed_for_what_others_have_merged() {
    let (mut repo, _forge) = gitlab_repository();
    repo.ok("echo notes >NOTES; commit; git checkout -q main; rm parents/demo/project.yaml; beget render; commit");
    let target =
        repo.ok("git rev-parse HEAD; git checkout -q --detach; git merge -q --no-edit topic");
    assert_eq!(gitlab_job(&repo).0, 3);
    set(
        &mut repo,
        &[("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", target.trim())],
    );
    assert_eq!(gitlab_job(&repo).0, 0);
}

/// The guides' workflows are linted too, with this action's real inputs.
#[test]
fn actionlint_passes() {
    let repo = Repo::new();
    repo.ok(r#"git init -q; cp -R "$ROOT/.github" "$ROOT/action.yml" ."#);
    let pages: String = repo.tree(&format!("{ROOT}/docs")).into_values().collect();
    let workflows: Vec<&str> = pages
        .split("```yaml\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .filter(|block| block.contains("runs-on:"))
        .collect();
    assert!(workflows.len() >= 2);
    for (index, workflow) in workflows.iter().enumerate() {
        repo.write(
            &format!(".github/workflows/guide-{index}.yml"),
            workflow.replace("OWNER/beget@v0.1.0", "./"),
        );
    }
    repo.ok("actionlint");
}
