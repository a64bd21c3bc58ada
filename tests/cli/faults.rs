//! Whatever goes wrong, every file stays whole, and the next run gives exactly a clean render.

use std::collections::BTreeMap;
use std::process::Stdio;

use crate::support::{Random, Repo, eventually};

type Files = BTreeMap<String, String>;

/// A repository with a frozen Job, and a change that is not rendered yet.
struct Pending {
    repo: Repo,
    /// The output as it is.
    before: Files,
    /// What a clean render gives.
    after: Files,
}

impl Pending {
    fn new() -> Pending {
        let repo = Repo::new().fleet(40);
        repo.write(
            "parents/job.yaml",
            "{apiVersion: beget.dev/v1, kind: Job, metadata: {name: a, namespace: a},
              spec: {steps: [{name: a, image: a}]}}",
        );
        repo.ok(r#"
            beget render
            cp -R rendered ../before
            echo 'patches: [{target: {kind: Workflow}, patch: "{spec: {parallelism: 1}}"}]' >>beget.yaml
            edit tenant.star s/contour/nginx/
            rm parents/tenant-0000*
            sed s/00010/00099/ parents/tenant-00010.yaml >parents/new.yaml"#);
        let before = repo.tree("rendered");
        repo.ok("beget render");
        let after = repo.tree("rendered");
        assert!(before != after);
        for (path, text) in &before {
            if path.contains("job_a") {
                assert_eq!(after[path], *text, "{path} is frozen");
            }
        }
        let pending = Pending {
            repo,
            before,
            after,
        };
        pending.restore();
        pending
    }

    /// The output, without what a run has only staged.
    fn output(&self) -> Files {
        let mut files = self.repo.tree("rendered");
        files.retain(|path, _| !path.starts_with(".beget-staging/"));
        files
    }

    fn is_staging(&self) -> bool {
        self.repo.path("rendered/.beget-staging/default").exists()
    }

    fn restore(&self) {
        self.repo.ok("rm -r rendered; cp -R ../before rendered");
    }

    /// Starts a render, and kills it as soon as it is seen to have got somewhere. It may have ended by then.
    fn kill_render_when(&self, has_arrived: impl Fn() -> bool) {
        let mut run = self.repo.spawn("beget render >/dev/null 2>&1");
        while !has_arrived() && !run.has_ended() {}
    }

    #[track_caller]
    fn assert_recovers(&self) {
        for (path, text) in &self.output() {
            assert!(
                self.before.get(path) == Some(text) || self.after.get(path) == Some(text),
                "{path} is torn"
            );
        }
        self.repo.ok("beget render");
        assert!(self.repo.tree("rendered") == self.after);
        assert_eq!(self.repo.ok("find rendered -type d -empty"), "");
    }
}

#[test]
fn a_kill_at_any_moment() {
    let pending = Pending::new();
    let Pending {
        repo,
        before,
        after,
    } = &pending;

    for _ in 0..3 {
        repeat_until_a_kill_lands("while files are staged", || {
            pending.kill_render_when(|| pending.is_staging());
            let has_landed = pending.is_staging() && pending.output() == *before;
            pending.assert_recovers();
            pending.restore();
            has_landed
        });
    }

    let changing: Vec<&String> = before
        .keys()
        .filter(|path| after.get(*path) != before.get(*path))
        .collect();
    let mut random = Random(1);
    for _ in 0..9 {
        repeat_until_a_kill_lands("between the first file and the last", || {
            let path = *random.pick(&changing);
            pending.kill_render_when(|| repo.read(&format!("rendered/{path}")) != before[path]);
            let output = pending.output();
            let has_landed = output != *before && output != *after;
            pending.assert_recovers();
            pending.restore();
            has_landed
        });
    }
}

/// A busy machine may let a run get past the moment that a kill aims at. Such a round does not count.
#[track_caller]
fn repeat_until_a_kill_lands(moment: &str, mut round: impl FnMut() -> bool) {
    for _ in 0..100 {
        if round() {
            return;
        }
        println!("a kill came too late to land {moment}");
    }
    panic!("no kill landed {moment}");
}

/// A limit on file size fails a write as a full disk does. The conformance tests fill a real one.
#[test]
fn a_write_that_fails_changes_nothing() {
    let pending = Pending::new();
    let (code, output) = pending.repo.run("trap '' XFSZ; ulimit -f 1; beget render");
    assert_eq!(code, 2, "{output}");
    assert!(
        output.contains("error[io]: cannot write in `rendered/default"),
        "{output}"
    );
    assert!(pending.repo.tree("rendered") == pending.before);
    pending.assert_recovers();
}

#[test]
fn two_runs_at_once() {
    let pending = Pending::new();
    pending.repo.ok("
        beget render & one=$!
        beget render & two=$!
        beget render --diff
        wait $one
        wait $two");
    assert!(pending.repo.tree("rendered") == pending.after);
    pending.assert_recovers();
}

#[test]
fn a_closed_pipe() {
    let pending = Pending::new();
    for command in ["render --diff --full", "expand", "render"] {
        // beget starts when stdin ends, and so after stdout is closed.
        let mut run = pending
            .repo
            .command(&format!("read -r _; exec beget {command}"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(run.stdout.take());
        drop(run.stdin.take());
        let ended = run.wait_with_output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.success(), "{said}");
        assert!(!said.contains("error") && !said.contains("panic"), "{said}");
    }
    assert!(pending.repo.tree("rendered") == pending.after);
    pending.assert_recovers();
}

#[test]
fn links_lead_no_write_or_deletion_outside() {
    let pending = Pending::new();
    let changed = "rendered/default/tenant-00020/tenant.bench.example.com_tenant-00020";
    let removed = "rendered/default/tenant-00001/tenant.bench.example.com_tenant-00001";

    let in_the_way = [
        "rendered",
        "rendered/default",
        "rendered/default/tenant-00020",
        changed,
        &format!("{changed}/ingress_tenant-00020_jupyter.yaml"),
    ];
    for link in in_the_way {
        let (code, output) = render_with_link(&pending, link);
        assert_eq!(code, 2, "{link}: {output}");
        let refusal = format!("error[foreign-file]: `{link}` is a symbolic link");
        assert!(output.contains(&refusal), "{link}: {output}");
    }

    // Nothing has to be written through these.
    for link in [removed, "rendered/.beget-staging"] {
        let (code, output) = render_with_link(&pending, link);
        assert_eq!(code, 0, "{link}: {output}");
    }
    pending.assert_recovers();
}

/// Moves a path out of the repository, leaves a link to it, and renders. Fails if anything out there changes.
fn render_with_link(pending: &Pending, link: &str) -> (i32, String) {
    let repo = &pending.repo;
    repo.ok(&format!(
        r#"
        mkdir ../outside
        [ -e {link} ] || cp -R ../before {link}
        mv {link} ../outside/it
        ln -s "$HOME/outside/it" {link}"#
    ));
    let outside = repo.tree("../outside");
    let outcome = repo.run("beget render");
    assert!(repo.tree("../outside") == outside, "{link}");
    repo.ok("rm -r ../outside");
    pending.restore();
    outcome
}

#[test]
fn no_program_outlives_beget() {
    for signal in ["INT", "TERM", "KILL"] {
        let repo = Repo::new();
        repo.write(
            "beget.yaml",
            "{version: 1, kinds: {A.a.example: {webhook:
              {url: 'http://127.0.0.1:1', pure: true, start: [sh, hook.sh], timeout: 10m}}}}",
        );
        repo.write(
            "parents/a.yaml",
            "{apiVersion: a.example/v1, kind: A, metadata: {name: a, namespace: a}}",
        );
        // The pipe ends only when the hook and its own child are both gone.
        repo.write("hook.sh", "exec 3>alive; sleep 600 & touch started; wait")
            .ok("mkfifo alive");
        let run = repo.spawn("beget render");
        let mut reader = repo.spawn("cat alive");
        eventually("the hook starts", || repo.path("started").exists());
        run.signal(signal);
        eventually("the hook ends", || reader.has_ended());
    }
}
