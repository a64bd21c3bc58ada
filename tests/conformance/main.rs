//! beget beside the real programs, on loopback. A program that is missing fails its test. `.ci/run` installs them.

mod browser;
mod ci;
mod cluster;
mod differential;
mod forge;
mod in_cluster;
mod mutate;
mod patches;
mod registry;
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
        repo.variables.insert(
            name.into(),
            std::env::var(name).unwrap_or(format!("{home}/{usual}")),
        );
    }
    repo.variables.extend(std::env::vars().filter(|(name, _)| {
        name.starts_with("CARGO_REGISTR")
            || name.starts_with("CARGO_HTTP")
            || name.contains("SSL_CERT")
            || name == "RUSTUP_TOOLCHAIN"
    }));
    repo.variables
        .insert("CRDS".into(), cluster::upstream_crds());
    repo.variables
        .insert("PORT".into(), support::free_port().to_string());
    repo.variables
        .insert("SCRATCH".into(), env!("CARGO_TARGET_TMPDIR").into());
    repo
}

scripts!("conformance", |name| script::run(&repo(), name), crds disk engines examples helm install kustomize pre_commit race sshd);
