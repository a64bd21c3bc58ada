//! beget beside the real programs, on loopback. A program that is missing fails its test. `.ci/run` installs them.

mod admission;
mod browser;
mod cache;
mod ci;
mod cluster;
mod differential;
mod drift;
mod drift_edits;
mod expressions;
mod forge;
mod gate;
mod in_cluster;
mod jobs;
mod kustomizations;
mod mutate;
mod packaging;
mod patches;
mod registry;
mod releases;
#[path = "../support/mod.rs"]
mod support;

use support::{Repo, script};

/// The programs find their own libraries and caches as they would for the user.
fn repo() -> Repo {
    let mut repo = Repo::new();
    let home = std::env::var("HOME").unwrap();
    for (name, usual) in [
        ("CARGO_HOME", ".cargo"),
        ("RUSTUP_HOME", ".rustup"),
        ("PYENV_ROOT", ".pyenv"),
    ] {
        repo.set(
            name,
            std::env::var(name).unwrap_or(format!("{home}/{usual}")),
        );
    }
    for (name, value) in std::env::vars() {
        let is_passed_on = name.starts_with("CARGO_REGISTR")
            || name.starts_with("CARGO_HTTP")
            || name.contains("SSL_CERT")
            || name == "RUSTUP_TOOLCHAIN";
        if is_passed_on {
            repo.set(&name, value);
        }
    }
    repo.set("CRDS", cluster::upstream_crds());
    repo.set("PORT", support::free_port().to_string());
    repo.set("SCRATCH", env!("CARGO_TARGET_TMPDIR"));
    repo
}

scripts!("conformance", |name| script::run(&repo(), name), causes crds disk engines examples flux_environment flux_fork flux_inherited flux_own_source flux_root flux_sources helm helm_bump helm_capabilities helm_clock helm_copies helm_numbers helm_release helm_release_gate kustomize pre_commit race sshd sshd_without_root started_hooks upgrade);
