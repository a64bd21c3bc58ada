//! Stands in for the comments of GitHub Enterprise Server and the notes of GitLab, for the real `gh` and `curl`.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::mock::{self, Reply, Request};
use crate::support::{Repo, free_port};

const PAGE: usize = 100;

pub struct Forge {
    pub url: String,
    comments: Arc<Mutex<Vec<Value>>>,
}

impl Forge {
    /// It has the tokens `job` and `personal`, and starts with a whole page of other people's comments.
    pub fn start(repo: &mut Repo) -> Forge {
        repo.ok("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=forge -addext subjectAltName=IP:127.0.0.1 \
            -keyout ../forge.key -out ../forge.crt 2>/dev/null");
        let others = (0..PAGE)
            .map(|id| json!({"id": id, "body": "quoting <!-- beget -->", "user": user("other")}));
        let comments = Arc::new(Mutex::new(others.collect()));
        let shared = comments.clone();
        let certificate = repo.path("../forge.crt");
        let key = repo.path("../forge.key");
        let url = mock::serve_tls(&certificate, &key, move |own, request| {
            answer(own, &request, &mut shared.lock().unwrap())
        });
        for name in ["SSL_CERT_FILE", "CURL_CA_BUNDLE"] {
            repo.set(name, certificate.to_str().unwrap());
        }
        // A request for any other host ends at a port of loopback where nothing listens.
        repo.set("HTTPS_PROXY", format!("http://127.0.0.1:{}", free_port()));
        repo.set("NO_PROXY", "127.0.0.1");
        Forge { url, comments }
    }

    /// The first two lines of each comment that was posted.
    pub fn posted(&self) -> Vec<String> {
        let mut headings = Vec::new();
        for comment in &self.comments.lock().unwrap()[PAGE..] {
            let lines: Vec<&str> = comment["body"].as_str().unwrap().lines().take(2).collect();
            headings.push(lines.join(" "));
        }
        headings
    }
}

fn user(token: &str) -> Value {
    json!({"login": token, "type": if token == "job" { "Bot" } else { "User" }})
}

fn reply(status: u16, body: Value) -> Reply {
    Reply::status(status)
        .header("Content-Type", "application/json")
        .body(body.to_string())
}

fn answer(own: &str, request: &Request, comments: &mut Vec<Value>) -> Reply {
    let token = [
        request.header("private-token"),
        request.header("authorization").trim_start_matches("token "),
    ]
    .concat();
    if token != "job" && token != "personal" {
        return reply(401, json!({}));
    }
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let is_list = [
        "/api/v3/repos/a/b/issues/5/comments",
        "/api/v4/projects/1/merge_requests/5/notes",
    ]
    .contains(&path);
    match request.method.as_str() {
        "GET" if path == "/api/v3/user" && token == "personal" => reply(200, user(&token)),
        "GET" if is_list && query.split('&').any(|parameter| parameter == "page=2") => {
            reply(200, comments[PAGE..].into())
        }
        "GET" if is_list => {
            let next = format!("<{own}{path}?page=2>; rel=\"next\"");
            reply(200, comments[..PAGE].into()).header("Link", &next)
        }
        "POST" if is_list => {
            comments
                .push(json!({"id": comments.len(), "body": text(request), "user": user(&token)}));
            reply(201, json!({}))
        }
        "PATCH" | "PUT" => {
            let id: usize = path.rsplit('/').next().unwrap().parse().unwrap();
            comments[id]["body"] = text(request).into();
            reply(200, json!({}))
        }
        _ => reply(403, json!({})),
    }
}

/// A comment's text, from GitHub's JSON or GitLab's form.
fn text(request: &Request) -> String {
    if let Ok(object) = serde_json::from_slice::<Value>(&request.body) {
        return object["body"].as_str().unwrap().into();
    }
    let mut form = form_urlencoded::parse(&request.body);
    let (_, text) = form.find(|(name, _)| name == "body").unwrap();
    text.into()
}
