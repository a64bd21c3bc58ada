//! The HTML report in Chromium.

use serde_json::{Value, json};

use crate::support::{Repo, eventually, free_port, http, items};

struct Session(String);

impl Session {
    fn post(&self, path: &str, body: Value) -> Value {
        let mut response = http()
            .post(format!("{}{path}", self.0))
            .send(body.to_string())
            .unwrap();
        let reply: Value =
            serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap();
        assert_eq!(response.status(), 200, "{reply}");
        reply["value"].clone()
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        let found = self.post(
            "/element",
            json!({"using": "css selector", "value": selector}),
        );
        self.post(
            &format!(
                "/element/{}/{action}",
                found
                    .as_object()
                    .unwrap()
                    .values()
                    .next()
                    .unwrap()
                    .as_str()
                    .unwrap()
            ),
            body,
        );
    }

    fn search(&self, text: &str) {
        // Ctrl-A, and then Backspace.
        self.act(
            "#search",
            "value",
            json!({"text": format!("\u{E009}a\u{E000}\u{E003}{text}")}),
        );
    }

    fn visible(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility()).map((e) => e.textContent)";
        items(&self.post(
            "/execute/sync",
            json!({"script": script, "args": [selector]}),
        ))
        .iter()
        .map(|text| text.as_str().unwrap().into())
        .collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        http().delete(&self.0).call().ok();
    }
}

#[test]
fn the_page_searches_and_filters_a_fleet_wide_change() {
    let (repo, port) = (Repo::new().fleet(300), free_port());
    repo.ok("command -v chromedriver; beget render; edit tenant.star s/contour/nginx/; edit parents/tenant-00017.yaml '/name: scratch/,/mountName/d'");
    repo.write("parents/text.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: text, namespace: a}, data: {a: '</pre><img id=injected src=x>'}}");
    repo.ok("beget render --diff --format html >report.html");
    let _driver = repo.spawn(&format!("chromedriver --port={port} >/dev/null"));
    eventually("the driver listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let mut page = Session(format!("http://127.0.0.1:{port}/session"));
    let options = json!({"goog:chromeOptions": {"args": ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-background-networking"]}});
    page.0 = format!(
        "{}/{}",
        page.0,
        page.post("", json!({"capabilities": {"alwaysMatch": options}}))["sessionId"]
            .as_str()
            .unwrap()
    );
    page.post(
        "/url",
        json!({"url": format!("file://{}", repo.path("report.html").display())}),
    );
    let entries = || page.visible(".entry > summary");
    assert_eq!(
        (
            entries().len(),
            page.visible("#risks li").len(),
            page.visible("#injected").len()
        ),
        (4, 2, 0)
    );
    page.search("tenant-00250 jupyter");
    assert_eq!(
        (entries().len(), page.visible(".members li")),
        (
            1,
            vec!["Ingress tenant-00250/jupyter Tenant/tenant-00250".into()]
        )
    );
    page.search("injected");
    assert_eq!(
        (entries(), page.visible("#shown")),
        (
            vec!["+ ConfigMap a/text".into()],
            vec!["1 of 4 entries".into()]
        )
    );
    page.search("");
    page.act("#risk", "value", json!({"text": "data-loss"}));
    assert_eq!(
        entries(),
        [
            "- PersistentVolume tenant-00017-scratch data-loss",
            "- PersistentVolumeClaim tenant-00017/scratch data-loss"
        ]
    );
    page.act("#action", "value", json!({"text": "added"}));
    assert_eq!(entries().len(), 0);
}
