//! Registries that behave as hosted ones do: with tokens, blobs that are kept elsewhere, and passing failures.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::support::Repo;
use crate::support::mock::{self, Reply, Request};

/// `ci:hunter2`, in base64.
const LOGIN: &str = "Y2k6aHVudGVyMg==";

/// A registry without a login that keeps what it is sent.
#[derive(Default)]
struct Store {
    /// By tag or digest.
    contents: HashMap<String, Vec<u8>>,
}

impl Store {
    fn answer(&mut self, request: Request) -> Reply {
        let name = tag_or_digest(&request).to_owned();
        match request.method.as_str() {
            "POST" => Reply::status(202).header("Location", "/v2/a/blobs/uploads/1"),
            "PUT" => {
                self.contents.insert(name, request.body);
                Reply::status(201)
            }
            _ => match self.contents.get(&name) {
                Some(content) => Reply::status(200).body(content.clone()),
                None => Reply::status(404),
            },
        }
    }
}

/// It ends the path, or in an upload the query.
fn tag_or_digest(request: &Request) -> &str {
    request.path.rsplit(['/', '=']).next().unwrap()
}

fn host(url: &str) -> &str {
    url.trim_start_matches("http://")
}

fn publish(registry: &str, flags: &str) -> (i32, String) {
    let repo = Repo::new();
    repo.ok("beget init");
    repo.run(&format!(
        "beget publish --oci {}/a:prod {flags}",
        host(registry)
    ))
}

/// A registry that wants a token for each scope, and redirects to another server for its blobs.
fn hosted_registry() -> String {
    let store = Arc::new(Mutex::new(Store::default()));
    let blobs = store.clone();
    let storage = mock::serve(move |_, request| {
        if !request.header("authorization").is_empty() {
            return Reply::status(400);
        }
        blobs.lock().unwrap().answer(request)
    });
    mock::serve(move |own, request| {
        let authorization = request.header("authorization");
        if request.path.starts_with("/token?service=test&")
            && authorization == format!("Basic {LOGIN}")
        {
            let granted = if request.path.ends_with("push") {
                "push"
            } else {
                "pull"
            };
            return Reply::status(200).body(format!(r#"{{"token": "may-{granted}"}}"#));
        }
        let scope = if request.method == "GET" {
            "pull"
        } else {
            "push"
        };
        if authorization != format!("Bearer may-{scope}") && authorization != "Bearer may-push" {
            let challenge = format!(
                r#"Bearer realm="{own}/token",service="test",scope="repository:a:{scope}""#
            );
            return Reply::status(401).header("WWW-Authenticate", &challenge);
        }
        match request.method.as_str() {
            "POST" => Reply::status(202).header("Location", "/v2/a/blobs/uploads/1?state=x"),
            "GET" | "HEAD" if request.path.contains("/blobs/") => {
                let location = format!("{storage}/{}", tag_or_digest(&request));
                Reply::status(307).header("Location", &location)
            }
            _ => store.lock().unwrap().answer(request),
        }
    })
}

#[test]
fn a_token_is_fetched_for_each_scope_and_goes_only_to_the_registry() {
    let registry = hosted_registry();
    let host = host(&registry);
    let repo = Repo::new();
    repo.ok("beget init");
    let command = format!("beget publish --oci {host}/a:prod");
    let (code, output) = repo.run(&command);
    assert!(
        code == 2 && output.contains("refused the login"),
        "{output}"
    );

    repo.write(
        "../.docker/config.json",
        format!(r#"{{"auths": {{"{host}": {{"auth": "{LOGIN}"}}}}}}"#),
    );
    for expected in ["Published", "is up to date"] {
        let (code, output) = repo.run(&command);
        assert!(code == 0 && output.contains(expected), "{output}");
        assert!(
            !output.contains("may-") && !output.contains("hunter2"),
            "{output}"
        );
    }
}

/// As Quay does.
#[test]
fn a_repository_that_is_made_by_asking_to_push_takes_a_first_publish() {
    let mut exists = false;
    let mut store = Store::default();
    let registry = mock::serve(move |own, request| {
        if request.path.starts_with("/token?") {
            if request.path.ends_with("scope=repository%3Aa%3Apull%2Cpush") {
                exists = true;
            }
            return Reply::status(200).body(r#"{"token": "t"}"#);
        }
        if exists && request.header("authorization") == "Bearer t" {
            return store.answer(request);
        }
        let challenge = format!(r#"Bearer realm="{own}/token",scope="repository:a:pull""#);
        Reply::status(401).header("WWW-Authenticate", &challenge)
    });
    // A diff makes no repository, and does not take the refusal for an empty one.
    let (code, output) = publish(&registry, "--diff");
    assert!(
        code == 2 && output.contains("does not exist yet"),
        "{output}"
    );
    let (code, output) = publish(&registry, "");
    assert!(code == 0 && output.contains("Published"), "{output}");
    let (code, output) = publish(&registry, "--diff");
    assert!(code == 0 && output.contains("no changes"), "{output}");
}

#[test]
fn each_request_is_tried_again_after_a_passing_failure() {
    let failures = [
        Reply::status(429).header("Retry-After", "0"),
        Reply::status(503),
        Reply::hang_up(),
        Reply::status(502).header("Retry-After", "0"),
    ];
    let mut failures = failures.into_iter().cycle();
    let mut fails = false;
    let mut store = Store::default();
    let registry = mock::serve(move |_, request| {
        if request.path != "/v2/" {
            fails = !fails;
        }
        if fails {
            failures.next().unwrap()
        } else {
            store.answer(request)
        }
    });
    for expected in ["Published", "is up to date"] {
        let (code, output) = publish(&registry, "");
        assert!(code == 0 && output.contains(expected), "{output}");
    }
}

#[test]
fn a_lasting_failure_ends_the_publish() {
    let unavailable = Reply::status(503).header("Retry-After", "0");
    assert_eq!(tries_until_failure(unavailable, "answered 503"), 5);
    let long_wait = Reply::status(429).header("Retry-After", "3600");
    assert_eq!(tries_until_failure(long_wait, "answered 429"), 1);
    assert_eq!(tries_until_failure(Reply::status(403), "answered 403"), 1);
}

/// Publishes to a registry that has one reply for everything, and counts the requests.
fn tries_until_failure(reply: Reply, expected: &str) -> usize {
    let tries = Arc::new(AtomicUsize::new(0));
    let counter = tries.clone();
    let registry = mock::serve(move |_, request| {
        if request.path != "/v2/" {
            counter.fetch_add(1, Ordering::SeqCst);
        }
        reply.clone()
    });
    let (code, output) = publish(&registry, "");
    assert!(code == 2 && output.contains(expected), "{output}");
    tries.load(Ordering::SeqCst)
}
