//! Whatever goes wrong, every file stays whole, and the next run gives exactly a clean render.

use std::collections::BTreeMap;
use std::io::Read;
use std::process::Stdio;

use crate::support::{Random, Repo, eventually};

type Files = BTreeMap<String, String>;

/// A repository with a frozen Job, its output, and what a clean render of its pending change gives.
fn pending() -> (Repo, Files, Files) {
    let repo = Repo::new().fleet(40);
    repo.write("parents/job.yaml", "{apiVersion: beget.dev/v1, kind: Job, metadata: {name: a, namespace: a}, spec: {steps: [{name: a, image: a}]}}");
    repo.ok(r#"beget render; cp -R rendered ../before
        echo 'patches: [{target: {kind: Workflow}, patch: "{spec: {parallelism: 1}}"}]' >>beget.yaml
        edit tenant.star s/contour/nginx/; rm parents/tenant-0000*; sed s/00010/00099/ parents/tenant-00010.yaml >parents/new.yaml"#);
    let before = repo.tree("rendered");
    repo.ok("beget render");
    let after = repo.tree("rendered");
    restore(&repo);
    assert!(
        before
            .iter()
            .filter(|(path, _)| path.contains("job_a"))
            .all(|(path, text)| after[path] == *text)
            && before != after
    );
    (repo, before, after)
}

fn restore(repo: &Repo) {
    repo.ok("rm -r rendered; cp -R ../before rendered");
}

#[track_caller]
fn assert_recovers(repo: &Repo, before: &Files, after: &Files) {
    for (path, text) in repo
        .tree("rendered")
        .iter()
        .filter(|(path, _)| !path.starts_with(".beget-staging/"))
    {
        assert!(
            before.get(path) == Some(text) || after.get(path) == Some(text),
            "{path} is torn"
        );
    }
    repo.ok("beget render");
    assert!(repo.tree("rendered") == *after);
    repo.ok("test -z \"$(find rendered -type d -empty)\"");
}

#[test]
fn a_kill_at_any_moment() {
    let ((repo, before, after), mut random) = (pending(), Random(1));
    let changing: Vec<&String> = before
        .keys()
        .filter(|path| after.get(*path) != before.get(*path))
        .collect();
    // Each round kills the run as soon as it is seen to have reached some file, or to have begun staging.
    for round in 0..12 {
        let (mut run, path) = (
            repo.spawn("beget render >/dev/null 2>&1"),
            *random.pick(&changing),
        );
        let has_arrived = || {
            if round < 3 {
                repo.path("rendered/.beget-staging/default").exists()
            } else {
                repo.read(&format!("rendered/{path}")) != before[path]
            }
        };
        while !has_arrived() && run.0.try_wait().unwrap().is_none() {}
        drop(run);
        assert_recovers(&repo, &before, &after);
        restore(&repo);
    }
}

/// A limit on file size fails a write as a full disk does. The conformance tests fill a real one.
#[test]
fn a_write_that_fails_changes_nothing() {
    let (repo, before, after) = pending();
    let (code, output) = repo.run("trap '' XFSZ; ulimit -f 1; beget render");
    assert!(
        code == 2
            && output.contains("error[io]: cannot write in `rendered/default")
            && repo.tree("rendered") == before,
        "{output}"
    );
    assert_recovers(&repo, &before, &after);
}

#[test]
fn two_runs_at_once() {
    let (repo, before, after) = pending();
    repo.ok(
        "beget render & one=$!; beget render & two=$!; beget render --diff; wait $one; wait $two",
    );
    assert!(repo.tree("rendered") == after);
    assert_recovers(&repo, &before, &after);
}

#[test]
fn a_closed_pipe() {
    let (repo, before, after) = pending();
    for command in ["render --diff --full", "expand", "render"] {
        let mut run = repo
            .command(&format!("read -r _; exec beget {command}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(run.stdout.take());
        drop(run.stdin.take());
        let mut said = String::new();
        run.stderr
            .take()
            .unwrap()
            .read_to_string(&mut said)
            .unwrap();
        assert!(
            run.wait().unwrap().success() && !said.contains("error") && !said.contains("panic"),
            "{said}"
        );
    }
    assert!(repo.tree("rendered") == after);
    assert_recovers(&repo, &before, &after);
}

#[test]
fn links_lead_no_write_or_deletion_outside() {
    let (repo, before, after) = pending();
    let folder = |tenant: &str| {
        format!("default/tenant-000{tenant}/tenant.bench.example.com_tenant-000{tenant}")
    };
    let file = format!("{}/ingress_tenant-00020_jupyter.yaml", folder("20"));
    for path in [
        "",
        "/default",
        "/default/tenant-00020",
        &format!("/{}", folder("20")),
        &format!("/{}", folder("01")),
        &format!("/{file}"),
        "/.beget-staging",
    ] {
        repo.ok(&format!(r#"mkdir ../outside; [ -e rendered{path} ] || cp -R ../before rendered{path}; mv rendered{path} ../outside/it; ln -s "$HOME/outside/it" rendered{path}"#));
        let outside = repo.tree("../outside");
        repo.run("beget render");
        assert!(repo.tree("../outside") == outside, "{path}");
        repo.ok("rm -r ../outside");
        restore(&repo);
    }
    assert_recovers(&repo, &before, &after);
}

#[test]
fn no_program_outlives_beget() {
    for signal in ["INT", "TERM", "KILL"] {
        let repo = Repo::new();
        repo.write("beget.yaml", "{version: 1, kinds: {A.a.example: {webhook: {url: 'http://127.0.0.1:1', pure: true, start: [sh, hook.sh], timeout: 10m}}}}");
        repo.write(
            "parents/a.yaml",
            "{apiVersion: a.example/v1, kind: A, metadata: {name: a, namespace: a}}",
        );
        // The pipe ends only when the hook and its own child are both gone.
        repo.write("hook.sh", "exec 3>alive; sleep 600 & touch started; wait")
            .ok("mkfifo alive");
        let (run, mut reader) = (repo.spawn("beget render"), repo.spawn("cat alive"));
        eventually("the hook starts", || repo.path("started").exists());
        run.signal(signal);
        eventually("the hook ends", || reader.0.try_wait().unwrap().is_some());
    }
}
