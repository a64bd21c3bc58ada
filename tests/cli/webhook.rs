//! Metacontroller's protocol, against a hook that these tests run.

use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::mock::{self, Reply};
use crate::support::{Repo, documents, free_port};

const CONFIG_MAPS: &str = "\
{apiVersion: v1, kind: ConfigMap, metadata: {name: near, namespace: a, labels: {shared: all}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: far, namespace: b, labels: {shared: all}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: private, namespace: a, labels: {shared: none}}}
";

struct Hook {
    url: String,
    calls: Receiver<Call>,
}

struct Call {
    path: String,
    body: Value,
}

impl Hook {
    /// `answer` gets the path of each request.
    fn start(answer: fn(&str) -> Reply) -> Hook {
        let (sender, calls) = mpsc::channel();
        let url = mock::serve(move |_, request| {
            let reply = answer(&request.path);
            let body = serde_json::from_slice(&request.body).unwrap();
            sender
                .send(Call {
                    path: request.path,
                    body,
                })
                .ok();
            reply
        });
        Hook {
            url: url + "/unused",
            calls,
        }
    }
}

fn ok(body: Value) -> Reply {
    Reply::status(200).body(body.to_string())
}

fn child() -> Value {
    json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "child"}})
}

fn repo(url: &str, controller: &Value) -> Repo {
    let repo = Repo::new();
    let kind = json!({"webhook": {"url": url, "pure": true}, "controller": "controller.json", "keep": true});
    let settings = json!({"version": 1, "kinds": {"Site.a.example": kind}});
    repo.write("beget.yaml", settings.to_string());
    repo.write("controller.json", controller.to_string());
    repo.write(
        "parents/site.yaml",
        "{apiVersion: a.example/v1, kind: Site, metadata: {name: a, namespace: a, labels: {old: x, managed: x}}}",
    );
    repo.write("parents/maps.yaml", CONFIG_MAPS);
    repo
}

#[test]
fn a_composite_hook_of_version_1_gets_related_objects_of_its_namespace() {
    assert_eq!(related_objects_of_composite_hook("v1"), ["near"]);
}

#[test]
fn a_composite_hook_of_version_2_gets_related_objects_of_any_namespace() {
    assert_eq!(related_objects_of_composite_hook("v2"), ["a/near", "b/far"]);
}

/// Expands a parent, and checks what is the same in each version of the protocol.
fn related_objects_of_composite_hook(version: &str) -> Vec<String> {
    let hook = Hook::start(|path| match path {
        "/customize" => ok(json!({"relatedResources": [
            {"apiVersion": "v1", "resource": "configmaps", "labelSelector": {"matchLabels": {"shared": "all"}}},
        ]})),
        _ => ok(json!({"children": [child()]})),
    });
    let controller = json!({"kind": "CompositeController", "spec": {
        "parentResource": {"apiVersion": "a.example/v1", "resource": "sites"},
        "childResources": [
            {"apiVersion": "v1", "resource": "serviceaccounts"},
            {"apiVersion": "apps/v1", "resource": "statefulsets"},
        ],
        "hooks": {
            "sync": {"version": version, "webhook": {"url": "http://hook.platform/sync?a=b"}},
            "customize": {"version": version, "webhook": {"path": "/customize"}},
        },
    }});
    let objects = documents(&repo(&hook.url, &controller).ok("beget expand parents/site.yaml"));
    let mut expected_child = child();
    expected_child["metadata"]["namespace"] = "a".into();
    assert_eq!(objects[0], expected_child);
    let parent = &objects[1];

    let customize = hook.calls.recv().unwrap();
    assert_eq!(customize.path, "/customize");
    assert_eq!(
        customize.body,
        json!({"controller": controller, "parent": parent})
    );

    let sync = hook.calls.recv().unwrap();
    let related = &sync.body["related"];
    assert_eq!(sync.path, "/sync?a=b");
    assert_eq!(
        sync.body,
        json!({
            "controller": controller,
            "parent": parent,
            "children": {"ServiceAccount.v1": {}, "StatefulSet.apps/v1": {}},
            "related": related,
            "finalizing": false,
        })
    );
    related["ConfigMap.v1"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

#[test]
fn the_customize_hooks_version_decides_which_objects_are_related() {
    let related = |customize: &str, sync: &str, rule: Value| {
        let repo = Repo::new();
        let controller = json!({"kind": "CompositeController", "spec": {
            "parentResource": {"apiVersion": "a.example/v1", "resource": "sites"},
            "hooks": {"sync": {"version": sync}, "customize": {"version": customize}},
        }});
        let mut full_rule = json!({"apiVersion": "v1", "resource": "configmaps"});
        for (key, value) in rule.as_object().unwrap() {
            full_rule[key] = value.clone();
        }
        repo.write("controller.json", controller.to_string())
            .write("rules.json", json!({"relatedResources": [full_rule]}).to_string())
            .write("beget.yaml", "{version: 1, kinds: {Site.a.example: {exec: {command: [sh, hook.sh]}, controller: controller.json}}}")
            .write("hook.sh", r#"cat >request.json; if grep -q '"children"' request.json; then echo '{"children": []}'; else cat rules.json; fi"#)
            .write("parents/site.yaml", "{apiVersion: a.example/v1, kind: Site, metadata: {name: a, namespace: a}}")
            .write("parents/maps.yaml", CONFIG_MAPS);
        let (code, output) = repo.run("beget expand parents/site.yaml");
        if code != 0 {
            return output;
        }
        let request: Value = serde_json::from_str(&repo.read("request.json")).unwrap();
        let names = request["related"]["ConfigMap.v1"]
            .as_object()
            .unwrap()
            .keys();
        Vec::from_iter(names.cloned()).join(" ")
    };
    assert_eq!(related("v1", "v2", json!({})), "a/near a/private");
    assert_eq!(related("v1", "v2", json!({"names": ["far"]})), "b/far");
    assert_eq!(related("v2", "v1", json!({})), "near private");
    assert_eq!(related("v2", "v1", json!({"namespace": "b"})), "");
    assert_eq!(
        related("v1", "v1", json!({"namespace": "a", "extra": 1})),
        "near private"
    );

    let refusals = [
        ("v1", json!({"namespace": "b"}), "reaches beyond `a`"),
        ("v1", json!({"namespaceSelector": {}}), "reaches beyond `a`"),
        (
            "v2",
            json!({"resource": "nodes", "namespaceSelector": {}}),
            "only for resources that are in a namespace",
        ),
        ("v2", json!({"name": "far"}), "did you mean `names`?"),
    ];
    for (version, rule, why) in refusals {
        let output = related(version, "v2", rule);
        assert!(output.contains(why), "{output}");
    }
}

#[test]
fn a_controller_can_say_how_strictly_a_reply_is_read() {
    let wordy = Hook::start(|_| ok(json!({"children": [], "extra": 1})));
    for (version, mode, expected) in [("v2", "loose", 0), ("v1", "strict", 2)] {
        let controller = json!({"kind": "CompositeController", "spec": {
            "parentResource": {"apiVersion": "a.example/v1"},
            "hooks": {"sync": {"version": version, "webhook": {"responseUnMarshallMode": mode}}},
        }});
        let code = repo(&wordy.url, &controller).exit_code("beget render");
        assert_eq!(code, expected, "{version}, {mode}");
    }
}

#[test]
fn a_decorator_changes_labels_and_leaves_alone_what_it_does_not_select() {
    let hook =
        Hook::start(|_| ok(json!({"labels": {"old": null, "new": "x"}, "attachments": [child()]})));
    let controller = json!({"kind": "DecoratorController", "spec": {
        "resources": [
            {"apiVersion": "a.example/v1", "resource": "sites", "labelSelector": {"matchLabels": {"managed": "x"}}},
        ],
        "attachments": [{"apiVersion": "v1", "resource": "serviceaccounts"}],
    }});
    let repo = repo(&hook.url, &controller);
    assert_eq!(
        labels_of_each_object(&repo),
        [json!(null), json!({"managed": "x", "new": "x"})]
    );
    let request = hook.calls.recv().unwrap().body;
    assert_eq!(request["object"]["kind"], "Site");
    assert_eq!(request["attachments"], json!({"ServiceAccount.v1": {}}));

    repo.ok("edit parents/site.yaml 's/, managed: x//'");
    assert_eq!(labels_of_each_object(&repo), [json!({"old": "x"})]);
}

fn labels_of_each_object(repo: &Repo) -> Vec<Value> {
    documents(&repo.ok("beget expand parents/site.yaml"))
        .iter()
        .map(|object| object["metadata"]["labels"].clone())
        .collect()
}

#[test]
fn a_hook_that_fails_names_the_parent_and_nothing_is_written() {
    let broken = Hook::start(|_| Reply::status(500).body(r#""out of cheese""#));
    assert_render_fails(&broken.url, "v1", "out of cheese");

    let wordy = Hook::start(|_| ok(json!({"children": [], "extra": 1})));
    assert_render_fails(&wordy.url, "v2", "unknown field `extra`");

    let absent = format!("http://user:hunter2@127.0.0.1:{}", free_port());
    assert_render_fails(&absent, "v1", "start the hook first");
}

#[track_caller]
fn assert_render_fails(url: &str, version: &str, why: &str) {
    let controller = json!({"kind": "CompositeController", "spec": {
        "parentResource": {"apiVersion": "a.example/v1"},
        "hooks": {"sync": {"version": version}},
    }});
    let repo = repo(url, &controller);
    let (code, output) = repo.run("beget render");
    assert_eq!(code, 2, "{output}");
    assert!(output.contains("cannot expand Site/a/a"), "{output}");
    assert!(output.contains(why), "{output}");
    assert!(!output.contains("hunter2"), "{output}");
    assert!(!repo.path("rendered").exists());
}
