//! Stands in for the comments of GitHub Enterprise Server and the notes of GitLab, for the real `gh` and `curl`.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Repo, mock};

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
        let (certificate, key) = (repo.path("../forge.crt"), repo.path("../forge.key"));
        let url = mock::serve_tls(&certificate, &key, move |own, request| {
            answer(own, &request, &mut shared.lock().unwrap())
        });
        for name in ["SSL_CERT_FILE", "CURL_CA_BUNDLE"] {
            repo.variables
                .insert(name.into(), certificate.to_str().unwrap().into());
        }
        // A request for any other host ends at a port of loopback where nothing listens.
        repo.variables.insert(
            "HTTPS_PROXY".into(),
            format!("http://127.0.0.1:{}", crate::support::free_port()),
        );
        repo.variables.insert("NO_PROXY".into(), "127.0.0.1".into());
        Forge { url, comments }
    }

    /// The first two lines of each comment that was posted.
    pub fn posted(&self) -> Vec<String> {
        let heading = |comment: &Value| {
            comment["body"]
                .as_str()
                .unwrap()
                .lines()
                .take(2)
                .collect::<Vec<_>>()
                .join(" ")
        };
        self.comments.lock().unwrap()[PAGE..]
            .iter()
            .map(heading)
            .collect()
    }
}

fn user(token: &str) -> Value {
    json!({"login": token, "type": if token == "job" { "Bot" } else { "User" }})
}

fn answer(own: &str, request: &mock::Request, comments: &mut Vec<Value>) -> mock::Reply {
    let reply = |status: &str, body: Value| {
        (
            format!("{status}\r\nContent-Type: application/json"),
            body.to_string().into(),
        )
    };
    let token = [
        request.header("private-token"),
        request.header("authorization").trim_start_matches("token "),
    ]
    .concat();
    if token != "job" && token != "personal" {
        return reply("401 -", json!({}));
    }
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let is_list = [
        "/api/v3/repos/a/b/issues/5/comments",
        "/api/v4/projects/1/merge_requests/5/notes",
    ]
    .contains(&path);
    match request.method.as_str() {
        "GET" if path == "/api/v3/user" && token == "personal" => reply("200 -", user(&token)),
        "GET" if is_list && query.split('&').any(|parameter| parameter == "page=2") => {
            reply("200 -", comments[PAGE..].into())
        }
        "GET" if is_list => reply(
            &format!("200 -\r\nLink: <{own}{path}?page=2>; rel=\"next\""),
            comments[..PAGE].into(),
        ),
        "POST" if is_list => {
            comments
                .push(json!({"id": comments.len(), "body": text(request), "user": user(&token)}));
            reply("201 -", json!({}))
        }
        "PATCH" | "PUT" => {
            let id: usize = path.rsplit('/').next().unwrap().parse().unwrap();
            comments[id]["body"] = text(request).into();
            reply("200 -", json!({}))
        }
        _ => reply("403 -", json!({})),
    }
}

/// A comment's text, from GitHub's JSON or GitLab's form.
fn text(request: &mock::Request) -> String {
    match serde_json::from_slice::<Value>(&request.body) {
        Ok(object) => object["body"].as_str().unwrap().into(),
        Err(_) => form_urlencoded::parse(&request.body)
            .find(|(name, _)| name == "body")
            .unwrap()
            .1
            .into(),
    }
}
