//! The HTML report in Chromium.

use serde_json::{Value, json};

use crate::support::{Repo, eventually, free_port, http, items};

/// A WebDriver session.
struct Session {
    url: String,
}

fn post(url: &str, body: Value) -> Value {
    let mut response = http().post(url).send(body.to_string()).unwrap();
    let reply = response.body_mut().read_to_string().unwrap();
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(response.status(), 200, "{reply}");
    reply["value"].clone()
}

impl Session {
    fn start(driver_port: u16) -> Session {
        let sessions = format!("http://127.0.0.1:{driver_port}/session");
        let arguments = [
            "--headless",
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
        ];
        let options = json!({"goog:chromeOptions": {"args": arguments}});
        let session = post(&sessions, json!({"capabilities": {"alwaysMatch": options}}));
        let id = session["sessionId"].as_str().unwrap();
        Session {
            url: format!("{sessions}/{id}"),
        }
    }

    fn post(&self, path: &str, body: Value) -> Value {
        post(&format!("{}{path}", self.url), body)
    }

    fn type_into(&self, selector: &str, text: &str) {
        let found = self.post(
            "/element",
            json!({"using": "css selector", "value": selector}),
        );
        let element = found.as_object().unwrap().values().next().unwrap();
        let id = element.as_str().unwrap();
        self.post(&format!("/element/{id}/value"), json!({"text": text}));
    }

    fn search(&self, text: &str) {
        // Ctrl-A, and then Backspace.
        self.type_into("#search", &format!("\u{E009}a\u{E000}\u{E003}{text}"));
    }

    fn entries(&self) -> Vec<String> {
        self.visible(".entry > summary")
    }

    fn visible(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].filter((e) => e.checkVisibility()).map((e) => e.textContent)";
        let texts = self.post(
            "/execute/sync",
            json!({"script": script, "args": [selector]}),
        );
        items(&texts)
            .iter()
            .map(|text| text.as_str().unwrap().into())
            .collect()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        http().delete(&self.url).call().ok();
    }
}

#[test]
fn the_page_searches_and_filters_a_fleet_wide_change() {
    let repo = Repo::new().fleet(300);
    repo.ok("command -v chromedriver");
    repo.ok("beget render");
    repo.ok("edit tenant.star s/contour/nginx/");
    repo.ok("edit parents/tenant-00017.yaml '/name: scratch/,/mountName/d'");
    repo.write(
        "parents/text.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: text, namespace: a},
          data: {a: '</pre><img id=injected src=x>'}}",
    );
    repo.ok("beget render --diff --format html >report.html");
    let port = free_port();
    let _driver = repo.spawn(&format!("chromedriver --port={port} >/dev/null"));
    eventually("the driver listens", || {
        std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let page = Session::start(port);
    page.post(
        "/url",
        json!({"url": format!("file://{}", repo.path("report.html").display())}),
    );
    assert_eq!(page.entries().len(), 4);
    assert_eq!(page.visible("#risks li").len(), 2);
    assert_eq!(page.visible("#injected").len(), 0);

    page.search("tenant-00250 jupyter");
    assert_eq!(page.entries().len(), 1);
    assert_eq!(
        page.visible(".members li"),
        ["Ingress tenant-00250/jupyter Tenant/tenant-00250"]
    );

    page.search("injected");
    assert_eq!(page.entries(), ["+ ConfigMap a/text"]);
    assert_eq!(page.visible("#shown"), ["1 of 4 entries"]);

    page.search("");
    page.type_into("#risk", "data-loss");
    assert_eq!(
        page.entries(),
        [
            "- PersistentVolume tenant-00017-scratch data-loss",
            "- PersistentVolumeClaim tenant-00017/scratch data-loss"
        ]
    );
    page.type_into("#action", "added");
    assert_eq!(page.entries().len(), 0);
}
