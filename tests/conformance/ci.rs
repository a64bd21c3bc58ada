//! The GitHub action's and the GitLab job's own steps, run against a scratch repository.

use serde_json::Value;

use crate::support::{ROOT, Repo, documents, items};

/// Stands in for `gh` and `curl`: it logs each call, and lists a comment once one is posted.
const FORGE: &str = r#"#!/bin/sh
case "$*" in
*--jq*) [ ! -f ../calls ] || echo 7 ;;
*per_page*) if [ -f ../calls ]; then echo '[{"id": 6, "body": "other"}, {"id": 7, "body": "<!-- beget -->"}]'; else echo '[]'; fi ;;
*) echo "$*" >>../calls ;;
esac
"#;

fn read(file: &str) -> Value {
    documents(&std::fs::read_to_string(format!("{ROOT}/{file}")).unwrap()).remove(0)
}

/// A pull request that removes a Project. Gives the exit codes as it is mended, and the calls to the forge.
fn pull_request(variables: &[(&str, &str)], job: impl Fn(&mut Repo) -> i32) -> (Vec<i32>, Vec<String>) {
    let mut repo = Repo::new();
    repo.write("../bin/gh", FORGE).write("../bin/curl", FORGE).ok("chmod +x ../bin/*; git init -q; beget init; beget render; commit; git update-ref refs/remotes/origin/main HEAD");
    repo.variables.insert("PATH".into(), format!("{}:{}", repo.path("../bin").display(), repo.variables["PATH"]));
    repo.variables.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
    let steps = [
        "git checkout -qb topic; rm parents/demo/project.yaml",
        "echo 'allow: [data-loss=Project/demo]' >>beget.yaml",
        "beget render",
        "echo '{' >parents/bad.yaml",
    ];
    let codes = steps.map(|step| {
        repo.ok(&format!("{step}; commit"));
        job(&mut repo)
    });
    (codes.into(), repo.read("../calls").lines().map(String::from).collect())
}

#[test]
fn the_action_gates_and_keeps_one_comment() {
    let action = read("action.yml");
    let runner = [
        ("GITHUB_BASE_REF", "main"),
        ("GITHUB_REPOSITORY", "a/b"),
        ("RUNNER_TEMP", ".."),
        ("GITHUB_OUTPUT", "../outputs"),
        ("GITHUB_STEP_SUMMARY", "../summary"),
    ];
    let (codes, calls) = pull_request(&runner, |repo| {
        repo.ok("rm -f ../outputs ../summary");
        for step in items(&action["runs"]["steps"]) {
            for (name, expression) in step["env"].as_object().into_iter().flatten() {
                let value = match expression
                    .as_str()
                    .unwrap()
                    .trim_matches(['$', '{', '}', ' '])
                    .split('.')
                    .collect::<Vec<_>>()[..]
                {
                    ["inputs", input] => action["inputs"][input]["default"].as_str().unwrap().to_owned(),
                    ["steps", "render", "outputs", output] => repo
                        .read("../outputs")
                        .lines()
                        .find_map(|line| line.strip_prefix(&format!("{output}=")))
                        .unwrap()
                        .into(),
                    ["github", "event", "pull_request", "number"] => "5".into(),
                    ref other => panic!("{other:?}"),
                };
                repo.variables.insert(name.clone(), value);
            }
            if let (code @ 1.., _) = repo
                .write("../step.sh", step["run"].as_str().unwrap())
                .run("shellcheck -s bash ../step.sh || exit 99; bash -eo pipefail ../step.sh")
            {
                return code;
            }
        }
        assert!(repo.read("../summary").contains("**data-loss** (allowed)"));
        0
    });
    assert_eq!(codes, [3, 1, 0, 2]);
    assert!(
        calls.len() == 4
            && calls[0].contains("POST repos/a/b/issues/5/comments")
            && calls[1..].iter().all(|call| call.contains("PATCH repos/a/b/issues/comments/7")),
        "{calls:?}"
    );
}

#[test]
fn the_gitlab_job_gates_and_keeps_one_comment() {
    let job = &read("integrations/gitlab/beget.gitlab-ci.yml")["beget"];
    let mut variables = vec![
        ("CI_MERGE_REQUEST_DIFF_BASE_SHA", "origin/main"),
        ("CI_API_V4_URL", "api"),
        ("CI_PROJECT_ID", "1"),
        ("CI_MERGE_REQUEST_IID", "5"),
        ("BEGET_TOKEN", "t"),
    ];
    variables.extend(
        job["variables"].as_object().unwrap().iter().map(|(name, value)| (name.as_str(), value.as_str().unwrap())),
    );
    let (codes, calls) = pull_request(&variables, |repo| {
        repo.write("../job.sh", job["script"][0].as_str().unwrap())
            .run("shellcheck -s sh ../job.sh || exit 99; sh -e ../job.sh")
            .0
    });
    assert_eq!(codes, [3, 1, 0, 2]);
    assert!(
        calls.len() == 4
            && calls[0].ends_with(" api/projects/1/merge_requests/5/notes")
            && calls[1..].iter().all(|call| call.ends_with("PUT api/projects/1/merge_requests/5/notes/7")),
        "{calls:?}"
    );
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
        repo.write(&format!(".github/workflows/guide-{index}.yml"), workflow.replace("OWNER/beget@v0.1.0", "./"));
    }
    repo.ok("actionlint");
}
