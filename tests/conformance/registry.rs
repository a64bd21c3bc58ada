//! A real registry, and skopeo as a client that shares nothing with beget.

use crate::support::{Background, Repo, eventually, free_port, script};

/// The user `ci` with the password `hunter2`, for this test alone.
const PASSWORDS: &str = "ci:$2a$04$9T3ERbYyqV0cmrJV0b5iTOdgITXKlfjNpzBnQDtRDL9LyoAoV8xry";

pub fn registry(repo: &mut Repo, name: &str, http: &str, settings: &str) -> Background {
    let address = format!("127.0.0.1:{}", free_port());
    repo.write(
        &format!("../{name}.yaml"),
        format!("version: 0.1\nstorage: {{inmemory: {{}}}}\nhttp: {{addr: '{address}', {http}}}\n{settings}"),
    );
    let server = repo.spawn(&format!(
        "docker-registry serve ../{name}.yaml >../{name}.log 2>&1"
    ));
    eventually("the registry listens", || {
        std::net::TcpStream::connect(&address).is_ok()
    });
    repo.set(name, address);
    server
}

#[test]
fn an_artifact_is_pushed_with_and_without_a_password_and_pulled_back() {
    let mut repo = Repo::new();
    repo.write("../passwords", PASSWORDS)
        .ok("command -v docker-registry; command -v skopeo");
    let _servers = [
        registry(&mut repo, "OPEN", "", ""),
        registry(
            &mut repo,
            "LOCKED",
            "",
            "auth: {htpasswd: {realm: test, path: ../passwords}}",
        ),
    ];
    script::run(&repo, "testdata/conformance/servers/registry.txt");
}

#[test]
fn what_helm_has_pushed_is_fetched_with_helms_login() {
    let mut repo = Repo::new();
    repo.write("../passwords", PASSWORDS);
    let _server = registry(
        &mut repo,
        "LOCKED",
        "",
        "auth: {htpasswd: {realm: test, path: ../passwords}}",
    );
    script::run(&repo, "testdata/conformance/servers/sources.txt");
}

/// Docker's recipe for a registry makes a certificate that is its own CA.
#[test]
fn a_self_signed_certificate_is_trusted_only_if_it_is_named_and_valid() {
    let mut repo = Repo::new();
    repo.ok(r#"beget init
        new() { openssl req -x509 -newkey rsa:2048 -nodes -subj "/CN=$1" -addext "subjectAltName=$2" -keyout "../$1.key" -out "../$1.crt" 2>/dev/null; }
        new GOOD IP:127.0.0.1; new ELSEWHERE DNS:registry.example.com; new EXPIRED IP:127.0.0.1
        openssl x509 -in ../EXPIRED.crt -key ../EXPIRED.key -not_before 20200101000000Z -not_after 20200102000000Z -out ../EXPIRED.crt"#);
    let mut servers = Vec::new();
    for name in ["GOOD", "ELSEWHERE", "EXPIRED"] {
        let tls = format!("tls: {{certificate: ../{name}.crt, key: ../{name}.key}}");
        servers.push(registry(&mut repo, name, &tls, ""));
    }
    let assert_publish = |server: &str, trusted: &str, expected_code: i32, said: &str| {
        let (code, output) = repo.run(&format!(
            "SSL_CERT_FILE=../{trusted}.crt beget publish --oci ${server}/a:prod"
        ));
        assert_eq!(code, expected_code, "{server}: {output}");
        assert!(output.contains(said), "{server}: {output}");
        assert!(!output.contains("--plain-http"), "{server}: {output}");
    };
    assert_publish("GOOD", "GOOD", 0, "Published");
    assert_publish("GOOD", "ELSEWHERE", 2, "name that file in SSL_CERT_FILE");
    assert_publish("ELSEWHERE", "ELSEWHERE", 2, "not valid for name");
    assert_publish("EXPIRED", "EXPIRED", 2, "expired");
}
