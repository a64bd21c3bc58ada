//! Helm repositories and registries that behave as hosted ones do: with logins, redirects, pages and passing failures.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::mock::{self, Reply};
use crate::support::{Repo, script};

/// `ci:hunter2`, in base64.
const LOGIN: &str = "Y2k6aHVudGVyMg==";
const CHART_LAYER: &str = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

/// It gives each path's replies in turn, and the last one for ever.
struct Site {
    url: String,
    replies: Arc<Mutex<HashMap<String, Vec<Reply>>>>,
    /// A path, and after it any `Authorization`.
    log: Arc<Mutex<Vec<String>>>,
}

impl Site {
    fn new() -> Site {
        Site::behind(|_, _| None)
    }

    /// `guard` gets the site's URL and the request, and may answer first.
    fn behind(guard: fn(&str, &mock::Request) -> Option<Reply>) -> Site {
        let replies: Arc<Mutex<HashMap<String, Vec<Reply>>>> = Arc::default();
        let log: Arc<Mutex<Vec<String>>> = Arc::default();
        let own_replies = replies.clone();
        let own_log = log.clone();
        let url = mock::serve(move |own, request| {
            let line = format!("{} {}", request.path, request.header("authorization"));
            own_log.lock().unwrap().push(line.trim_end().into());
            if let Some(reply) = guard(own, &request) {
                return reply;
            }
            match own_replies.lock().unwrap().get_mut(&request.path) {
                Some(queue) if queue.len() > 1 => queue.remove(0),
                Some(queue) => queue[0].clone(),
                None => Reply::status(404),
            }
        });
        Site { url, replies, log }
    }

    fn answer(&self, path: &str, replies: &[Reply]) {
        self.replies
            .lock()
            .unwrap()
            .insert(path.into(), replies.to_vec());
    }

    fn put(&self, path: &str, body: impl Into<Vec<u8>>) {
        self.answer(path, &[Reply::status(200).body(body)]);
    }

    fn redirect(&self, path: &str, target: &str) {
        self.answer(path, &[Reply::status(302).header("Location", target)]);
    }

    /// Puts a manifest with these layers under a tag of the repository `app`, and gives its digest.
    fn push(&self, tag: &str, layers: &[(&str, &[u8])]) -> String {
        let mut descriptors = Vec::new();
        for (media_type, content) in layers {
            self.put(&format!("/v2/app/blobs/{}", digest(content)), *content);
            descriptors.push(json!({"mediaType": media_type, "digest": digest(content)}));
        }
        let manifest = json!({"layers": descriptors}).to_string();
        let own_digest = digest(manifest.as_bytes());
        self.put(&format!("/v2/app/manifests/{tag}"), &*manifest);
        self.put(&format!("/v2/app/manifests/{own_digest}"), manifest);
        own_digest
    }

    fn host(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    /// Those since the last call, sorted.
    fn requests(&self) -> Vec<String> {
        let mut requests = std::mem::take(&mut *self.log.lock().unwrap());
        requests.sort();
        requests
    }
}

fn digest(bytes: &[u8]) -> String {
    let hex: String = Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    format!("sha256:{hex}")
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn chart(name: &str, version: &str) -> Vec<u8> {
    let metadata = format!("{{apiVersion: v2, name: {name}, version: {version}}}");
    let template = format!(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: a}}, data: {{from: {version}}}}}"
    );
    let mut builder = tar::Builder::new(Vec::new());
    for (path, text) in [("Chart.yaml", metadata), ("templates/a.yaml", template)] {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        builder
            .append_data(&mut header, format!("{name}/{path}"), text.as_bytes())
            .unwrap();
    }
    gzip(&builder.into_inner().unwrap())
}

/// Of version 1.0.0 of each chart, with its URL.
fn index(charts: &[(&str, &str)]) -> String {
    let mut text = String::from("entries:\n");
    for (name, url) in charts {
        let digest = digest(&chart(name, "1.0.0")).replace("sha256:", "");
        text +=
            &format!("  {name}:\n  - {{version: 1.0.0, digest: '{digest}', urls: ['{url}']}}\n");
    }
    text
}

/// With the scripts' commands, and `url` as the repository of each `release`.
fn repo(url: &str) -> Repo {
    let mut repo = Repo::new();
    repo.use_programs_in("../bin");
    script::run(&repo, "testdata/cli/sources/_setup.txt");
    let kind = if url.starts_with("oci:") {
        "oci"
    } else {
        "default"
    };
    let source = repo.read("parents/charts.yaml");
    let source = source.replace(
        "\"https://charts.example.com\"",
        &format!("'{url}', type: {kind}"),
    );
    repo.write("parents/charts.yaml", source);
    repo
}

fn log_in_to_helm_repository(repo: &mut Repo, url: &str) {
    repo.write("../helm/repositories.yaml", format!("repositories: [{{url: '{url}', username: ci, password: hunter2, pass_credentials_all: true}}]"));
    repo.set("HELM_CONFIG_HOME", "../helm");
}

/// For the repository `app`.
fn name_artifact(repo: &Repo, registry: &Site, fields: &str) {
    let source = format!(
        "{{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {{name: app, namespace: a}}, spec: {{interval: 1h, url: 'oci://{}/app', {fields}}}}}",
        registry.host()
    );
    let release = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app, namespace: a}, spec: {interval: 1h, chartRef: {kind: OCIRepository, name: app}}}";
    repo.write("parents/app.yaml", format!("{source}\n---\n{release}"));
}

#[track_caller]
fn assert_fails(repo: &Repo, command: &str, said: &str) {
    let (code, output) = repo.run(command);
    assert_eq!(code, 2, "{output}");
    assert!(output.contains(said), "{output}");
    assert!(!output.contains("hunter2"), "{output}");
}

#[test]
fn a_login_goes_only_to_its_repositorys_host_and_nothing_is_asked_twice() {
    let site = Site::new();
    let storage = Site::new();
    let elsewhere = format!("{}/db.tgz", storage.url);
    let listed = index(&[
        ("app", "../files/app.tgz"),
        ("db", &elsewhere),
        ("web", "web.tgz"),
    ]);
    site.put("/charts/index.yaml", gzip(listed.as_bytes()));
    site.put("/files/app.tgz", chart("app", "1.0.0"));
    site.redirect("/charts/web.tgz", &format!("{}/web.tgz", storage.url));
    storage.put("/db.tgz", chart("db", "1.0.0"));
    storage.put("/web.tgz", chart("web", "1.0.0"));
    let url = format!("{}/charts", site.url);
    let mut repo = repo(&url);
    log_in_to_helm_repository(&mut repo, &url);
    repo.ok("release app 1.x; release db 1.x; release web 1.x");
    assert_fails(&repo, "beget render", "[unfetched]");
    assert_eq!(site.requests(), [""; 0]);

    repo.ok("beget fetch; beget fetch --locked; beget render --fetch");
    let paths = ["/charts/index.yaml", "/charts/web.tgz", "/files/app.tgz"];
    assert_eq!(
        site.requests(),
        paths.map(|path| format!("{path} Basic {LOGIN}"))
    );
    assert_eq!(storage.requests(), ["/db.tgz", "/web.tgz"]);
}

#[test]
fn a_mirror_gets_no_login_or_token_of_the_original_and_the_lock_has_neither() {
    let original = Site::new();
    let mirror = Site::new();
    original.put("/index.yaml?sig=hunter2", index(&[("app", "app.tgz")]));
    original.put("/app.tgz?sig=hunter2", chart("app", "1.0.0"));
    let mut repo = repo(&format!(
        "http://ci:hunter2@{}?sig=hunter2",
        original.host()
    ));
    log_in_to_helm_repository(&mut repo, &original.url);
    let output = repo.ok("release app 1.0.0; beget fetch; cat beget.lock");
    assert!(!output.contains("hunter2"), "{output}");
    assert_eq!(original.requests().len(), 2);

    mirror.put(
        "/m/index.yaml",
        index(&[("app", &format!("{}/app.tgz", original.url))]),
    );
    mirror.put("/m/app.tgz", chart("app", "1.0.0"));
    repo.ok(&format!(
        "edit beget.yaml 's|https://charts.example.com/:.*|{}: {}/m|'",
        original.url, mirror.url
    ));
    repo.ok("BEGET_CACHE=../cold beget fetch --update --locked");
    assert_eq!(mirror.requests(), ["/m/app.tgz", "/m/index.yaml"]);
    assert_eq!(original.requests(), [""; 0]);
}

#[test]
fn a_passing_failure_is_retried_and_a_lasting_one_is_named() {
    let site = Site::new();
    let repo = repo(&site.url);
    repo.ok("release app 1.0.0");
    let listing = |url: &str| Reply::status(200).body(index(&[("app", url)]));
    let busy = Reply::status(429).header("Retry-After", "0");
    site.put("/other.tgz", chart("app", "2.0.0"));
    let cases = [
        (busy.clone(), "try again later"),
        (Reply::status(401), "helm repo add --username"),
        (Reply::status(200).body("<html></html>"), "has no `entries`"),
        (
            Reply::status(302).header("Location", "/index.yaml"),
            "redirects too often",
        ),
        (
            Reply::status(302).header("Location", "file:///index.yaml"),
            "not an HTTP URL",
        ),
        (listing("file:///app.tgz"), "does not start with `https://`"),
        (listing("gone.tgz?sig=hunter2"), "answered 404"),
        (listing("other.tgz"), "does not match the digest"),
    ];
    for (reply, said) in cases {
        site.answer("/index.yaml", &[reply]);
        assert_fails(&repo, "beget fetch", said);
    }
    assert!(!repo.path("beget.lock").exists());

    site.answer("/index.yaml", &[busy, listing("app.tgz")]);
    site.answer(
        "/app.tgz",
        &[
            Reply::hang_up(),
            Reply::status(200).body(chart("app", "1.0.0")),
        ],
    );
    assert_eq!(repo.ok("beget fetch >&2; seen"), "  from: 1.0.0\n");
}

/// Such a server cannot give a part of a history, or a commit by its hash.
#[test]
fn a_git_repository_is_read_from_a_busy_server_of_plain_files() {
    let repo = repo("https://charts.example.com");
    repo.ok("commit-chart one; commit-chart two; cd ../git/app; git tag v1 HEAD~; git update-server-info");
    let folder = repo.path("../git/app/.git");
    let mut is_busy = true;
    let url = mock::serve(move |_, request| {
        if std::mem::take(&mut is_busy) {
            return Reply::status(503);
        }
        let path = request
            .path
            .trim_start_matches("/app/")
            .split('?')
            .next()
            .unwrap();
        match std::fs::read(folder.join(path)) {
            Ok(content) => Reply::status(200).body(content),
            Err(_) => Reply::status(404),
        }
    });
    let script = format!("from-git {url}/app '{{tag: v1}}'; beget fetch >&2; seen");
    assert_eq!(repo.ok(&script), "  from: one\n");
}

#[test]
fn runs_that_share_a_cache_do_not_disturb_each_other() {
    let site = Site::new();
    site.put("/index.yaml", index(&[("app", "app.tgz")]));
    site.put("/app.tgz", chart("app", "1.0.0"));
    let repo = repo(&site.url);
    let script = "release app 1.0.0; for copy in 1 2 3 4; do cp -R . ../$copy; (cd ../$copy; beget fetch >&2 && seen) & done; wait";
    assert_eq!(repo.ok(script), "  from: 1.0.0\n".repeat(4));
}

#[test]
fn an_archive_that_many_sources_bring_is_one_download() {
    let site = Site::new();
    site.put("/index.yaml", index(&[("app", "app.tgz")]));
    site.put("/app.tgz", chart("app", "1.0.0"));
    let repo = repo(&site.url);
    for patch in 1..=8 {
        let spec = format!(
            "{{repository: '{}', chart: app, version: '<1.0.{patch}'}}",
            site.url
        );
        let metadata = format!("{{name: app, namespace: n{patch}}}");
        repo.write(
            &format!("parents/app{patch}.yaml"),
            format!(
                "{{apiVersion: beget.dev/v1, kind: HelmChart, metadata: {metadata}, spec: {spec}}}"
            ),
        );
    }
    for cache in 1..=5 {
        let script = format!(
            "rm -f beget.lock; BEGET_CACHE=../cache{cache} beget fetch 2>&1 | grep sources,"
        );
        assert_eq!(
            repo.ok(&script),
            "8 sources, 1 download. Wrote beget.lock.\n"
        );
    }
}

fn demand_token(own: &str, request: &mock::Request) -> Option<Reply> {
    let authorization = request.header("authorization");
    if request.path.starts_with("/token?") && authorization == format!("Basic {LOGIN}") {
        return Some(Reply::status(200).body(r#"{"token": "granted"}"#));
    }
    let challenge = format!(r#"Bearer realm="{own}/token",service="test""#);
    (authorization != "Bearer granted")
        .then(|| Reply::status(401).header("WWW-Authenticate", &challenge))
}

#[test]
fn a_range_is_resolved_over_all_pages_of_tags_with_dockers_login() {
    let registry = Site::behind(demand_token);
    let storage = Site::new();
    let first_page = Reply::status(200).header("Link", r#"</v2/app/tags/list?last=1>; rel="next""#);
    registry.answer(
        "/v2/app/tags/list?n=1000",
        &[first_page.body(r#"{"tags": ["1.9.0", "latest"]}"#)],
    );
    registry.put(
        "/v2/app/tags/list?last=1",
        r#"{"tags": ["1.10.0_b", "1.11.0-rc.1", "v1.12.0", "2.0.0"]}"#,
    );
    let archive = chart("app", "1.10.0+b");
    registry.push(
        "1.10.0_b",
        &[("provenance", b"signed"), (CHART_LAYER, &archive)],
    );
    registry.redirect(
        &format!("/v2/app/blobs/{}", digest(&archive)),
        &format!("{}/blob", storage.url),
    );
    storage.put("/blob", archive);
    let repo = repo(&format!("oci://{}", registry.host()));
    assert_fails(&repo, "release app ^1; beget fetch", "docker login");

    repo.write(
        "../.docker/config.json",
        json!({"auths": {registry.host(): {"auth": LOGIN}}}).to_string(),
    );
    assert_eq!(repo.ok("beget fetch >&2; seen"), "  from: 1.10.0+b\n");
    assert_eq!(storage.requests(), ["/blob"]);
}

#[test]
fn an_index_may_lead_to_a_registry() {
    let registry = Site::new();
    registry.push("1.0.0", &[(CHART_LAYER, &chart("app", "1.0.0"))]);
    let location = format!("oci://{}/app:1.0.0", registry.host());
    registry.put("/index.yaml", index(&[("app", &location)]));
    assert_eq!(
        repo(&registry.url).ok("release app 1.x; beget fetch >&2; seen"),
        "  from: 1.0.0\n"
    );
}

#[test]
fn an_artifacts_reference_and_layer_are_followed() {
    let registry = Site::new();
    let first = registry.push("1.0.0", &[("any", &chart("app", "1.0.0"))]);
    registry.push("2.0.0", &[("any", &chart("app", "2.0.0"))]);
    registry.push(
        "both",
        &[("any", b"notes"), ("other", &chart("app", "3.0.0"))],
    );
    registry.put(
        "/v2/app/manifests/index",
        json!({"manifests": [{"digest": first}]}).to_string(),
    );
    registry.put(
        "/v2/app/tags/list?n=1000",
        r#"{"tags": ["1.0.0", "2.0.0", "both"]}"#,
    );
    let repo = repo("https://charts.example.com");
    let cases = [
        (format!("ref: {{digest: '{first}'}}"), "1.0.0"),
        ("ref: {tag: index}".into(), "1.0.0"),
        ("ref: {semver: '*'}".into(), "2.0.0"),
        ("ref: {semver: '*', semverFilter: '^1'}".into(), "1.0.0"),
        (
            "ref: {tag: both}, layerSelector: {mediaType: other}".into(),
            "3.0.0",
        ),
    ];
    for (fields, version) in cases {
        name_artifact(&repo, &registry, &fields);
        assert_eq!(
            repo.ok("beget fetch >&2; seen"),
            format!("  from: {version}\n"),
            "{fields}"
        );
    }
    name_artifact(
        &repo,
        &registry,
        "ref: {tag: both}, layerSelector: {mediaType: third}",
    );
    assert_fails(&repo, "beget fetch", "expected one of `any`, `other`");
    name_artifact(&repo, &registry, "ref: {tag: 3.0.0}");
    assert_fails(&repo, "beget fetch", "the repository has 2.0.0, 1.0.0");
}

#[test]
fn a_tag_that_has_moved_gives_what_is_locked_or_fails() {
    let registry = Site::new();
    let archive = chart("app", "1.0.0");
    let locked = registry.push("latest", &[("any", &archive)]);
    let repo = repo("https://charts.example.com");
    name_artifact(&repo, &registry, "ref: {tag: latest}");
    repo.ok("beget fetch");
    registry.push("latest", &[("any", &chart("app", "2.0.0"))]);
    assert_eq!(
        repo.ok("export BEGET_CACHE=../a; beget fetch >&2; seen"),
        "  from: 1.0.0\n"
    );

    registry.put(
        &format!("/v2/app/blobs/{}", digest(&archive)),
        chart("app", "3.0.0"),
    );
    assert_fails(
        &repo,
        "BEGET_CACHE=../b beget fetch",
        "its layer does not match its digest",
    );
    registry.answer(
        &format!("/v2/app/manifests/{locked}"),
        &[Reply::status(404)],
    );
    assert_fails(
        &repo,
        "BEGET_CACHE=../b beget fetch",
        "its content is not what beget.lock has",
    );
    assert_eq!(repo.ok("beget fetch --update >&2; seen"), "  from: 2.0.0\n");
}
