//! Runs a script against a cluster of its own, in namespaces where nothing but loopback can be reached.

use std::process::Command;

use crate::support::{ROOT, Repo, script};

/// Set for the copy of the test binary that runs inside the namespaces.
const INSIDE: &str = "BEGET_IN_SANDBOX";

/// The operators' CRDs that `examples/platform` needs. Argo Workflows brings its own.
pub const OPERATORS: &[&str] = &[
    "ack-iam",
    "cert-manager",
    "contour",
    "crossplane-aws",
    "istio",
    "keycloak-epam",
    "linkerd",
    "nais",
];

pub struct Case {
    /// The test's full name.
    pub test: &'static str,
    /// `flux` or `argo-cd`.
    pub applier: &'static str,
    /// A file in `testdata/appliers`, without `.txt`.
    pub script: &'static str,
    /// Folders of upstream CRDs to install.
    pub crds: &'static [&'static str],
    pub variables: &'static [(&'static str, &'static str)],
}

impl Case {
    pub fn run(&self) {
        if std::env::var_os(INSIDE).is_some() {
            self.run_script();
        } else {
            self.enter_sandbox();
        }
    }

    /// When the first process of a PID namespace ends, the kernel ends the others, so nothing outlives the test.
    fn enter_sandbox(&self) {
        let name = self.test.strip_prefix("appliers::").unwrap();
        let output = Command::new("unshare")
            .args([
                "--map-root-user",
                "--net",
                "--mount",
                "--pid",
                "--fork",
                "--kill-child",
                "--mount-proc",
            ])
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", name, "--nocapture"])
            .env(INSIDE, "1")
            .env("RUST_BACKTRACE", "0")
            .output()
            .expect("unshare is on PATH");
        let printed =
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            output.status.success() && printed.contains("1 passed"),
            "{printed}"
        );
    }

    fn run_script(&self) {
        let repo = self.repo();
        let upstream = folder_in("BEGET_UPSTREAM_CRDS");
        let crds: Vec<String> = self
            .crds
            .iter()
            .map(|folder| format!("'{upstream}/{folder}'"))
            .collect();
        let logs = format!(
            "{}/{}",
            env!("CARGO_TARGET_TMPDIR"),
            self.test.replace("::", "/")
        );
        repo.ok(&format!(
            r#"rm -rf '{logs}'; mkdir -p '{logs}'; ln -s '{logs}' "$HOME/logs""#
        ));
        println!("The controllers' logs are in {logs}");
        repo.ok(&format!(
            r#"bash "$ROOT/tests/appliers/start.sh" {}"#,
            crds.join(" ")
        ));
        repo.ok(r#"git init -q; git remote add origin "$HOME/git/platform.git""#);
        script::run(&repo, &format!("testdata/appliers/{}.txt", self.script));
    }

    fn repo(&self) -> Repo {
        let mut repo = Repo::new();
        let controllers = folder_in("BEGET_CONTROLLERS");
        let home = repo.variables["HOME"].clone();
        let path = repo.variables["PATH"].clone();
        repo.set(
            "PATH",
            format!("{ROOT}/tests/appliers/bin:{controllers}/bin:{path}"),
        );
        repo.set("CONTROLLER_CRDS", format!("{controllers}/crds"));
        repo.set("APPLIER", self.applier);
        repo.set("KUBECONFIG", format!("{home}/cluster/kubeconfig"));
        repo.set("SSL_CERT_FILE", format!("{home}/cluster/authority.crt"));
        repo.set("GIT_SSL_CAINFO", format!("{home}/cluster/authority.crt"));
        for (name, value) in self.variables {
            repo.set(name, *value);
        }
        if let Ok(root) = std::env::var("PYENV_ROOT") {
            repo.set("PYENV_ROOT", root);
        }
        repo
    }
}

fn folder_in(variable: &str) -> String {
    let folder = std::env::var(variable)
        .unwrap_or_else(|_| panic!("{variable} names a folder; see docs/testing.md"));
    let folder = std::fs::canonicalize(&folder).unwrap_or_else(|_| panic!("{folder} is missing"));
    folder.to_str().unwrap().into()
}
