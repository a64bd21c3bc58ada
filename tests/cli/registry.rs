//! Registries that behave as hosted ones do: with tokens, blobs that are kept elsewhere, and passing failures.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::support::{Repo, mock};

#[test]
fn a_token_is_fetched_for_each_scope_and_goes_only_to_the_registry() {
    let stored: Arc<Mutex<HashMap<String, Vec<u8>>>> = Arc::default();
    let blobs = stored.clone();
    let storage = mock::serve(move |_, request| match request.header("authorization") {
        "" => (
            "200 -".into(),
            blobs.lock().unwrap()[&request.path[1..]].clone(),
        ),
        _ => ("400 -".into(), Vec::new()),
    });
    let registry = mock::serve(move |own, request| {
        let (scope, name) = (
            if request.method == "GET" {
                "pull"
            } else {
                "push"
            },
            request.path.rsplit(['/', '=']).next().unwrap(),
        );
        let (mut stored, bare) = (stored.lock().unwrap(), |status: String| {
            (status, Vec::new())
        });
        match request.method.as_str() {
            // `ci:hunter2`
            _ if request.path.starts_with("/token?service=test&")
                && request.header("authorization") == "Basic Y2k6aHVudGVyMg==" =>
            {
                (
                    "200 -".into(),
                    format!(r#"{{"token": "may-{}"}}"#, &name[name.len() - 4..]).into(),
                )
            }
            _ if request.header("authorization") != format!("Bearer may-{scope}")
                && request.header("authorization") != "Bearer may-push" =>
            {
                bare(format!(
                    "401 -\r\nWWW-Authenticate: Bearer realm=\"{own}/token\",service=\"test\",scope=\"repository:a:{scope}\""
                ))
            }
            "POST" => bare("202 -\r\nLocation: /v2/a/blobs/uploads/1?state=x".into()),
            "PUT" => {
                (
                    bare("201 -".into()),
                    stored.insert(name.into(), request.body),
                )
                    .0
            }
            _ if request.path.contains("/blobs/") => {
                bare(format!("307 -\r\nLocation: {storage}/{name}"))
            }
            _ => stored.get(name).map_or(bare("404 -".into()), |manifest| {
                ("200 -".into(), manifest.clone())
            }),
        }
    });
    let (repo, host) = (Repo::new(), registry.trim_start_matches("http://"));
    let publish = || repo.run(&format!("beget publish --oci {host}/a:prod"));
    repo.ok("beget init");
    assert!(matches!(publish(), (2, output) if output.contains("refused the login")));
    repo.write(
        "../.docker/config.json",
        format!(r#"{{"auths": {{"{host}": {{"auth": "Y2k6aHVudGVyMg=="}}}}}}"#),
    );
    for expected in ["Published", "is up to date"] {
        let (code, output) = publish();
        assert!(
            code == 0
                && output.contains(expected)
                && !output.contains("may-")
                && !output.contains("hunter2"),
            "{output}"
        );
    }
}

/// A registry without a login that keeps what it is sent.
fn plain_registry() -> impl FnMut(mock::Request) -> mock::Reply {
    let mut stored: HashMap<String, Vec<u8>> = HashMap::new();
    move |request| {
        let name = request.path.rsplit(['/', '=']).next().unwrap().to_owned();
        match request.method.as_str() {
            "POST" => (
                "202 -\r\nLocation: /v2/a/blobs/uploads/1".into(),
                Vec::new(),
            ),
            "PUT" => {
                stored.insert(name, request.body);
                ("201 -".into(), Vec::new())
            }
            _ => stored
                .get(&name)
                .map_or(("404 -".into(), Vec::new()), |body| {
                    ("200 -".into(), body.clone())
                }),
        }
    }
}

fn publish(registry: &str, flags: &str) -> (i32, String) {
    let repo = Repo::new();
    repo.ok("beget init");
    repo.run(&format!(
        "beget publish --oci {}/a:prod {flags}",
        registry.trim_start_matches("http://")
    ))
}

/// As Quay does.
#[test]
fn a_repository_that_is_made_by_asking_to_push_takes_a_first_publish() {
    let (mut exists, mut store) = (false, plain_registry());
    let registry = mock::serve(move |own, request| {
        if request.path.starts_with("/token?") {
            exists |= request.path.ends_with("scope=repository%3Aa%3Apull%2Cpush");
            return ("200 -".into(), br#"{"token": "t"}"#.into());
        }
        if exists && request.header("authorization") == "Bearer t" {
            return store(request);
        }
        (
            format!(
                "401 -\r\nWWW-Authenticate: Bearer realm=\"{own}/token\",scope=\"repository:a:pull\""
            ),
            Vec::new(),
        )
    });
    // A diff makes no repository, and does not take the refusal for an empty one.
    let (code, output) = publish(&registry, "--diff");
    assert!(
        code == 2 && output.contains("does not exist yet"),
        "{output}"
    );
    for (flags, expected) in [("", "Published"), ("--diff", "no changes")] {
        let (code, output) = publish(&registry, flags);
        assert!(code == 0 && output.contains(expected), "{output}");
    }
}

#[test]
fn each_request_is_tried_again_after_a_passing_failure() {
    let mut failures = [
        "429 -\r\nRetry-After: 0",
        "503 -",
        "",
        "502 -\r\nRetry-After: 0",
    ]
    .into_iter()
    .cycle();
    let (mut has_failed, mut store) = (false, plain_registry());
    let registry = mock::serve(move |_, request| {
        if request.path != "/v2/" {
            has_failed = !has_failed;
        }
        if has_failed {
            (failures.next().unwrap().into(), Vec::new())
        } else {
            store(request)
        }
    });
    for expected in ["Published", "is up to date"] {
        let (code, output) = publish(&registry, "");
        assert!(code == 0 && output.contains(expected), "{output}");
    }
}

#[test]
fn a_lasting_failure_ends_the_publish() {
    for (status, tries) in [
        ("503 -\r\nRetry-After: 0", 5),
        ("429 -\r\nRetry-After: 3600", 1),
        ("403 -", 1),
    ] {
        let asked = Arc::new(Mutex::new(0));
        let counter = asked.clone();
        let registry = mock::serve(move |_, request| {
            *counter.lock().unwrap() += usize::from(request.path != "/v2/");
            (status.into(), Vec::new())
        });
        let (code, output) = publish(&registry, "");
        assert!(
            code == 2 && output.contains(&format!("answered {}", &status[..3])),
            "{output}"
        );
        assert_eq!(*asked.lock().unwrap(), tries, "{status}");
    }
}
