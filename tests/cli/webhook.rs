//! Metacontroller's protocol, against a hook that these tests run.

use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::support::{Repo, documents, mock};

/// Serves `answer`, and passes on each request with its path.
fn hook(answer: fn(&str) -> (u16, Value)) -> (String, Receiver<(String, Value)>) {
    let (sender, requests) = mpsc::channel();
    let url = mock::serve(move |_, request| {
        let (status, reply) = answer(&request.path);
        sender
            .send((request.path, serde_json::from_slice(&request.body).unwrap()))
            .ok();
        (format!("{status} -"), reply.to_string().into())
    });
    (url + "/unused", requests)
}

fn repo(url: &str, controller: Value) -> Repo {
    let repo = Repo::new();
    let kind = json!({"webhook": {"url": url, "pure": true}, "controller": "controller.json", "keep": true});
    repo.write(
        "beget.yaml",
        json!({"version": 1, "kinds": {"Site.a.example": kind}}).to_string(),
    )
    .write("controller.json", controller.to_string());
    repo.write(
        "parents/site.yaml",
        "{apiVersion: a.example/v1, kind: Site, metadata: {name: a, namespace: a, labels: {old: x, managed: x}}}",
    );
    let map = |name, namespace, shared| {
        format!(
            "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}, namespace: {namespace}, labels: {{shared: {shared}}}}}}}\n"
        )
    };
    repo.write(
        "parents/maps.yaml",
        map("near", "a", "all") + &map("far", "b", "all") + &map("private", "a", "none"),
    );
    repo
}

#[test]
fn a_composite_hook_gets_its_child_types_and_related_objects() {
    for (version, related) in [("v1", vec!["near"]), ("v2", vec!["a/near", "b/far"])] {
        let (url, requests) = hook(|path| match path {
            "/customize" => (
                200,
                json!({"relatedResources": [{"apiVersion": "v1", "resource": "configmaps", "labelSelector": {"matchLabels": {"shared": "all"}}}]}),
            ),
            _ => (
                200,
                json!({"children": [{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "child"}}]}),
            ),
        });
        let hooks = json!({"sync": {"version": version, "webhook": {"url": "http://hook.platform/sync?a=b"}}, "customize": {"webhook": {"path": "/customize"}}});
        let children = json!([{"apiVersion": "v1", "resource": "serviceaccounts"}, {"apiVersion": "apps/v1", "resource": "statefulsets"}]);
        let controller = json!({"kind": "CompositeController", "spec": {"parentResource": {"apiVersion": "a.example/v1", "resource": "sites"}, "childResources": children, "hooks": hooks}});
        let objects =
            documents(&repo(&url, controller.clone()).ok("beget expand parents/site.yaml"));
        assert_eq!(
            objects[0],
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "child", "namespace": "a"}})
        );
        let [(first, customize), (second, sync)] = [(); 2].map(|()| requests.recv().unwrap());
        assert_eq!(
            (&*first, &*second, &customize),
            (
                "/customize",
                "/sync?a=b",
                &json!({"controller": controller, "parent": objects[1]})
            )
        );
        assert_eq!(
            Vec::from_iter(sync["related"]["ConfigMap.v1"].as_object().unwrap().keys()),
            related
        );
        let children = json!({"ServiceAccount.v1": {}, "StatefulSet.apps/v1": {}});
        assert_eq!(
            sync,
            json!({"controller": controller, "parent": objects[1], "children": children, "related": sync["related"], "finalizing": false})
        );
    }
}

#[test]
fn a_decorator_changes_labels_and_leaves_alone_what_it_does_not_select() {
    let (url, requests) = hook(|_| {
        (
            200,
            json!({"labels": {"old": null, "new": "x"}, "attachments": [{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "child"}}]}),
        )
    });
    let resources = json!([{"apiVersion": "a.example/v1", "resource": "sites", "labelSelector": {"matchLabels": {"managed": "x"}}}]);
    let attachments = json!([{"apiVersion": "v1", "resource": "serviceaccounts"}]);
    let repo = repo(
        &url,
        json!({"kind": "DecoratorController", "spec": {"resources": resources, "attachments": attachments}}),
    );
    let labels = |objects: Vec<Value>| {
        objects
            .iter()
            .map(|object| object["metadata"]["labels"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        labels(documents(&repo.ok("beget expand parents/site.yaml"))),
        [json!(null), json!({"managed": "x", "new": "x"})]
    );
    let request = requests.recv().unwrap().1;
    assert_eq!(
        (&request["object"]["kind"], &request["attachments"]),
        (&json!("Site"), &json!({"ServiceAccount.v1": {}}))
    );
    assert_eq!(
        labels(documents(&repo.ok(
            "edit parents/site.yaml 's/, managed: x//'; beget expand parents/site.yaml"
        ))),
        [json!({"old": "x"})]
    );
}

#[test]
fn a_hook_that_fails_names_the_parent_and_nothing_is_written() {
    let controller = |version| json!({"kind": "CompositeController", "spec": {"parentResource": {"apiVersion": "a.example/v1"}, "hooks": {"sync": {"version": version}}}});
    let cases = [
        (
            hook(|_| (500, json!("out of cheese"))).0,
            "v1",
            "out of cheese",
        ),
        (
            hook(|_| (200, json!({"children": [], "extra": 1}))).0,
            "v2",
            "unknown field `extra`",
        ),
        (
            format!(
                "http://user:hunter2@127.0.0.1:{}",
                crate::support::free_port()
            ),
            "v1",
            "start the hook first",
        ),
    ];
    for (url, version, why) in cases {
        let repo = repo(&url, controller(version));
        let (code, output) = repo.run("beget render");
        assert!(
            code == 2
                && output.contains("cannot expand Site/a/a")
                && output.contains(why)
                && !output.contains("hunter2")
                && !repo.path("rendered").exists(),
            "{output}"
        );
    }
}
