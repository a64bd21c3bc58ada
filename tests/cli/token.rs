//! A registry that hands out tokens and keeps its blobs elsewhere, as most hosted ones do.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::support::{Repo, mock};

#[test]
fn a_token_is_fetched_for_each_scope_and_goes_only_to_the_registry() {
    let stored: Arc<Mutex<HashMap<String, Vec<u8>>>> = Arc::default();
    let blobs = stored.clone();
    let storage = mock::serve(move |_, request| match request.authorization.as_str() {
        "" => ("200 -".into(), blobs.lock().unwrap()[&request.path[1..]].clone()),
        _ => ("400 -".into(), Vec::new()),
    });
    let registry = mock::serve(move |own, request| {
        let (scope, name) =
            (if request.method == "GET" { "pull" } else { "push" }, request.path.rsplit(['/', '=']).next().unwrap());
        let (mut stored, bare) = (stored.lock().unwrap(), |status: String| (status, Vec::new()));
        match request.method.as_str() {
            // `ci:hunter2`
            _ if request.path.starts_with("/token?service=test&")
                && request.authorization == "Basic Y2k6aHVudGVyMg==" =>
            {
                ("200 -".into(), format!(r#"{{"token": "may-{}"}}"#, &name[name.len() - 4..]).into())
            }
            _ if request.authorization != format!("Bearer may-{scope}")
                && request.authorization != "Bearer may-push" =>
            {
                bare(format!(
                    "401 -\r\nWWW-Authenticate: Bearer realm=\"{own}/token\",service=\"test\",scope=\"repository:a:{scope}\""
                ))
            }
            "POST" => bare("202 -\r\nLocation: /v2/a/blobs/uploads/1?state=x".into()),
            "PUT" => (bare("201 -".into()), stored.insert(name.into(), request.body)).0,
            _ if request.path.contains("/blobs/") => bare(format!("307 -\r\nLocation: {storage}/{name}")),
            _ => stored.get(name).map_or(bare("404 -".into()), |manifest| ("200 -".into(), manifest.clone())),
        }
    });
    let (repo, host) = (Repo::new(), registry.trim_start_matches("http://"));
    let publish = || repo.run(&format!("beget publish --oci {host}/a:prod"));
    repo.ok("beget init");
    assert!(matches!(publish(), (2, output) if output.contains("refused the login")));
    repo.write("../.docker/config.json", format!(r#"{{"auths": {{"{host}": {{"auth": "Y2k6aHVudGVyMg=="}}}}}}"#));
    for expected in ["Published", "is up to date"] {
        let (code, output) = publish();
        assert!(
            code == 0 && output.contains(expected) && !output.contains("may-") && !output.contains("hunter2"),
            "{output}"
        );
    }
}
