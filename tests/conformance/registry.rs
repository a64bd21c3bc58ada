//! A real registry, and skopeo as a client that shares nothing with beget.

use crate::support::{Background, Repo, eventually, free_port, script};

/// The user `ci` with the password `hunter2`, for this test alone.
const PASSWORDS: &str = "ci:$2a$04$9T3ERbYyqV0cmrJV0b5iTOdgITXKlfjNpzBnQDtRDL9LyoAoV8xry";

fn registry(repo: &mut Repo, name: &str, settings: &str) -> Background {
    let address = format!("127.0.0.1:{}", free_port());
    repo.write(
        &format!("../{name}.yaml"),
        format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}'}}\n{settings}"),
    );
    let server = repo.spawn(&format!("docker-registry serve ../{name}.yaml >../{name}.log 2>&1"));
    eventually("the registry listens", || std::net::TcpStream::connect(&address).is_ok());
    repo.variables.insert(name.into(), address);
    server
}

#[test]
fn an_artifact_is_pushed_with_and_without_a_password_and_pulled_back() {
    let mut repo = Repo::new();
    repo.write("../passwords", PASSWORDS).ok("command -v docker-registry; command -v skopeo");
    let _servers = [
        registry(&mut repo, "OPEN", ""),
        registry(&mut repo, "LOCKED", "auth: {htpasswd: {realm: test, path: ../passwords}}"),
    ];
    script::run(&repo, "testdata/conformance/servers/registry.txt");
}
