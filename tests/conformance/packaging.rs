//! What the scripts in `packaging` make, served and installed on loopback.

use crate::registry::registry;
use crate::support::{Background, Repo, eventually, free_port, script, tutorial};

/// The tests run on one of the release's two architectures for Linux.
pub const TARGET: &str = if cfg!(target_arch = "aarch64") {
    "aarch64-unknown-linux-musl"
} else {
    "x86_64-unknown-linux-musl"
};

/// Commits a copy of the project, as it is on disk, to `../source`, with its version as a tag.
pub fn copy_source(repo: &mut Repo) {
    repo.set("TARGET", TARGET);
    repo.set("TAG", concat!("v", env!("CARGO_PKG_VERSION")));
    repo.set("PIP_NO_INDEX", "1");
    repo.set("PIP_DISABLE_PIP_VERSION_CHECK", "1");
    repo.ok(r#"mkdir ../source; cd "$ROOT"
        git -c safe.directory='*' ls-files -z --cached --others --exclude-standard -- . ':!testdata' |
            tar --null --ignore-failed-read -T - -cf - 2>/dev/null | tar -xmf - -C "$HOME/source"
        cd "$HOME/source"; git init -q; commit; git tag "$TAG""#);
}

/// Serves the repository `owner/beget` and its release, which has the binary under test, at GitHub's paths.
pub fn serve_release(repo: &mut Repo) -> Background {
    copy_source(repo);
    let release = repo.path("../www/owner/beget/releases/download");
    repo.set(
        "RELEASE",
        format!("{}/{}", release.display(), repo.variables["TAG"]),
    );
    repo.ok(r#"set -e
        strip -o ../stripped "$(command -v beget)"
        ../source/packaging/pack.sh ../stripped "$TARGET" "$RELEASE"
        ../source/packaging/checksums.sh "$TAG" "$RELEASE"
        git clone -q --bare ../source ../www/owner/beget.git
        git -C ../www/owner/beget.git update-server-info"#);
    let port = free_port();
    let server = repo.spawn(&format!(
        "python3 -m http.server --bind 127.0.0.1 --directory ../www {port} >../www.log 2>&1"
    ));
    eventually("the server listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    repo.set("SERVER", format!("http://127.0.0.1:{port}"));
    forget_the_built_beget(repo);
    server
}

pub fn forget_the_built_beget(repo: &mut Repo) {
    let path = repo.variables["PATH"].clone();
    let folders = path.split(':');
    let others: Vec<&str> = folders
        .filter(|folder| !std::path::Path::new(folder).join("beget").exists())
        .collect();
    repo.set("PATH", others.join(":"));
}

/// Puts a `cargo` on PATH that only says that it was called, and installs the binary under test.
pub fn stand_in_for_cargo(repo: &mut Repo) {
    repo.write(
        "../stand-in/cargo",
        r#"#!/bin/sh
        echo "cargo $1" >>"$HOME/builds"
        for root; do :; done
        mkdir -p "$root/bin" && cp "$HOME/stripped" "$root/bin/beget""#,
    );
    repo.ok("chmod +x ../stand-in/cargo; touch ../builds");
    repo.use_programs_in("../stand-in");
}

/// In a folder of its own, with the beget that `installer` has put into `folder`.
pub fn follow_tutorial_with(installer: &Repo, folder: &str) {
    let mut reader = Repo::new();
    forget_the_built_beget(&mut reader);
    reader.use_programs_in(&installer.path(folder).to_string_lossy());
    tutorial::follow(&reader);
}

#[test]
fn pip_and_pre_commit_install_the_wheel_of_a_release() {
    let mut repo = crate::repo();
    let _server = serve_release(&mut repo);
    stand_in_for_cargo(&mut repo);
    script::run(&repo, "testdata/conformance/servers/wheel.txt");
    follow_tutorial_with(&repo, "../direct/bin");
}

#[test]
fn the_image_is_pushed_and_its_layers_hold_programs_that_run() {
    let mut repo = crate::repo();
    let _server = serve_release(&mut repo);
    repo.ok(
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=registry -addext subjectAltName=IP:127.0.0.1 \
         -keyout ../registry.key -out ../registry.crt",
    );
    let tls = "tls: {certificate: ../registry.crt, key: ../registry.key}";
    let _registry = registry(&mut repo, "REGISTRY", tls, "");
    // The image's packages come from wherever this machine gets its own.
    repo.set("REAL_HOME", std::env::var("HOME").unwrap());
    for (name, value) in std::env::vars() {
        if name.starts_with("MAMBA_") || name.starts_with("CONDA_") {
            repo.set(&name, value);
        }
    }
    script::run(&repo, "testdata/conformance/servers/image.txt");
}

/// The builds are unoptimised and share one folder, as only what they hold is in question.
#[test]
#[ignore = "it builds beget four times, which takes minutes"]
fn install_from_source_in_every_way() {
    let mut repo = crate::repo();
    copy_source(&mut repo);
    forget_the_built_beget(&mut repo);
    let builds = concat!(env!("CARGO_TARGET_TMPDIR"), "/install");
    repo.set("CARGO_TARGET_DIR", builds);
    repo.set("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0");
    repo.set("CARGO_PROFILE_RELEASE_LTO", "off");
    script::run(&repo, "testdata/conformance/servers/install.txt");
    for root in ["packaged", "cloned", "by-pip"] {
        follow_tutorial_with(&repo, &format!("../{root}/bin"));
    }
}

#[test]
#[ignore = "it builds the static binary of a release, which takes minutes"]
fn install_the_wheel_of_a_real_release() {
    let mut repo = crate::repo();
    copy_source(&mut repo);
    let builds = concat!(env!("CARGO_TARGET_TMPDIR"), "/static");
    repo.set("CARGO_TARGET_DIR", builds);
    repo.ok(r#"set -e
        ../source/packaging/build.sh "$TARGET" ../dist
        python3 -m venv ../direct
        ../direct/bin/pip install ../dist/*.whl"#);
    follow_tutorial_with(&repo, "../direct/bin");
}
