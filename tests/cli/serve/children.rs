//! A reply deletes no protected child and spoils no list, and a decorator's leaves its object's status alone.

use serde_json::{Value, json};

use super::*;

/// A Box yields what it holds, in any namespace.
fn serve_boxes() -> (Repo, Server) {
    let repo = Repo::new();
    repo.write(
        "beget.yaml",
        "{version: 1, kinds: {Box.a.example: {starlark: a.star, scope: Cluster}}}",
    );
    repo.write(
        "a.star",
        "def expand(parent, ctx):\n    return parent['spec']['holds']",
    );
    let server = repo.serve("");
    (repo, server)
}

fn holding(children: &[&Value]) -> Value {
    json!({"apiVersion": "a.example/v1", "kind": "Box", "metadata": {"name": "a", "uid": "2"}, "spec": {"holds": children}})
}

fn object(api_version: &str, kind: &str, rest: Value) -> Value {
    let mut object = rest;
    object["apiVersion"] = api_version.into();
    object["kind"] = kind.into();
    object["metadata"]["name"] = "a".into();
    object["metadata"]["namespace"] = "a".into();
    object
}

fn protected_map(text: &str) -> Value {
    let labels = json!({"kustomize.toolkit.fluxcd.io/prune": "disabled"});
    object(
        "v1",
        "ConfigMap",
        json!({"metadata": {"labels": labels}, "data": {"a": text}}),
    )
}

/// The request for a Box that has had some children, and now is to have others.
fn request(had: &[&Value], wants: &[&Value]) -> Value {
    request_with_children(&holding(wants), &json!({"children": had}), json!({}))
}

fn with_method(mut request: Value, api_version: &str, resource: &str, method: &str) -> Value {
    let rule = json!({"apiVersion": api_version, "resource": resource, "updateStrategy": {"method": method}});
    request["controller"] = json!({"spec": {"childResources": [rule]}});
    request
}

#[test]
fn a_protected_child_that_is_dropped_stays_with_its_namespace_until_it_is_deleted() {
    let (_repo, server) = serve_boxes();
    let map = protected_map("a");
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}});
    let account = object("v1", "ServiceAccount", json!({}));
    let mut request = request(&[&map, &namespace, &account], &[]);
    let reply = sync(&server, request.clone());
    assert_eq!(reply["children"], json!([map, namespace]));
    assert_eq!(
        reply["status"]["message"],
        "ConfigMap a/a is protected, so it is kept although the parent no longer yields it; to let it go, run \
         `kubectl delete -n a configmap a` (and 1 more in `kept`)"
    );

    request["children"]["ConfigMap"]["a"]["metadata"]["deletionTimestamp"] =
        "2026-01-02T00:00:00Z".into();
    assert_eq!(sync(&server, request)["children"], json!([]));
}

#[test]
fn each_appliers_mark_protects() {
    let (_repo, server) = serve_boxes();
    let options = "argocd.argoproj.io/sync-options";
    let cases = [
        ("kustomize.toolkit.fluxcd.io/prune", "Disabled", 1),
        ("kustomize.toolkit.fluxcd.io/prune", "enabled", 0),
        (options, "Replace=true, Prune=false", 1),
        (options, "Delete=confirm", 1),
        (options, "Replace=true", 0),
        ("helm.sh/resource-policy", "keep", 1),
    ];
    for (key, value, expected) in cases {
        let map = object(
            "v1",
            "ConfigMap",
            json!({"metadata": {"annotations": {key: value}}}),
        );
        let reply = sync(&server, request(&[&map], &[]));
        assert_eq!(items(&reply["children"]).len(), expected, "{key}: {value}");
    }
}

#[test]
fn a_child_is_listed_in_the_version_that_is_observed() {
    let (_repo, server) = serve_boxes();
    let metadata = json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}});
    let old = object("b.example/v1", "Disk", metadata.clone());
    let new = object("b.example/v2", "Disk", metadata);
    assert_eq!(
        sync(&server, request(&[&old], &[&new]))["children"],
        json!([old])
    );

    // The controller has moved on since the child was applied.
    let mut request = request(&[&old], &[]);
    request["children"]["Disk"]["a"]["apiVersion"] = "b.example/v2".into();
    assert_eq!(sync(&server, request)["children"], json!([new]));
}

#[test]
fn a_protected_child_is_not_recreated() {
    let (_repo, server) = serve_boxes();
    let old = protected_map("old");
    let new = protected_map("new");
    let edit = |method| with_method(request(&[&old], &[&new]), "v1", "configmaps", method);
    assert_eq!(sync(&server, edit("InPlace"))["children"], json!([new]));
    for method in ["Recreate", "RollingRecreate"] {
        let reply = sync(&server, edit(method));
        assert_eq!(reply["children"], json!([old]));
        assert_eq!(reply["status"]["kept"][0]["kind"], "ConfigMap");

        let mut drifted = edit(method);
        drifted["children"]["ConfigMap"]["a"]["data"]["a"] = "by hand".into();
        assert_eq!(post(&server.url, drifted).status, 409);
    }
}

#[test]
fn a_parent_is_finalized_only_once_it_owns_no_protected_child() {
    let (_repo, server) = serve_boxes();
    let owners = json!([{"name": "a", "uid": "2"}]);
    let finalize = |applied: &Value, owners: &Value| {
        let mut request = request(&[applied], &[]);
        request["finalizing"] = true.into();
        request["parent"]["metadata"]["deletionTimestamp"] = "2026-01-02T00:00:00Z".into();
        request["children"]["ConfigMap"]["a"]["metadata"]["ownerReferences"] = owners.clone();
        sync(&server, request)
    };
    let first = finalize(&protected_map("a"), &owners);
    assert_eq!(first["children"][0]["metadata"]["ownerReferences"], owners);
    assert_eq!(first["finalized"], false);
    let second = finalize(&first["children"][0], &owners);
    assert_eq!(
        second["children"][0]["metadata"]["ownerReferences"],
        json!([])
    );
    assert_eq!(second["finalized"], false);
    assert_eq!(
        finalize(&second["children"][0], &json!([]))["finalized"],
        true
    );
}

#[test]
fn under_server_side_apply_a_bad_parent_lists_only_what_was_applied() {
    let (_repo, server) = serve_boxes();
    let applied = object("v1", "ConfigMap", json!({"data": {"ours": "a"}}));
    let mut live = applied.clone();
    live["data"]["theirs"] = "b".into();
    live["metadata"]["managedFields"] = json!([
        {"manager": "other", "operation": "Apply", "fieldsV1": {"f:data": {"f:theirs": {}}}},
        {"manager": "metacontroller", "operation": "Apply", "fieldsV1": {"f:data": {"f:ours": {}}}},
    ]);
    let request =
        json!({"parent": holding(&[&json!(1)]), "children": {"ConfigMap.v1": {"a/a": live}}});
    let reply = sync(&server, request);
    assert_eq!(reply["status"]["phase"], "Invalid");
    assert_eq!(reply["children"], json!([applied]));
}

#[test]
fn subjects_of_one_name_get_a_binding_each() {
    let (_repo, server) = serve_boxes();
    let account =
        |namespace| json!({"kind": "ServiceAccount", "namespace": namespace, "name": "a"});
    let group = json!({"kind": "Group", "name": "b"});
    let subjects = json!([account("ci"), account("cd"), group, account("ci")]);
    let fields = json!({"roleRef": {"kind": "Role", "name": "a"}, "subjects": subjects});
    let binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", fields);
    let reply = sync(&server, request(&[], &[&binding]));
    let children = &reply["children"];
    assert_eq!(children[0]["subjects"], json!([account("ci"), group]));
    assert_eq!(children[1]["subjects"], json!([account("cd")]));
    assert_eq!(children[1]["metadata"]["name"], "a-beget-2");
}

#[test]
fn any_other_list_that_an_update_would_spoil_stops_the_sync() {
    let (_repo, server) = serve_boxes();
    let parents =
        json!([{"name": "a", "sectionName": "http"}, {"name": "a", "sectionName": "https"}]);
    let route = object(
        "b.example/v1",
        "Route",
        json!({"spec": {"parentRefs": parents}}),
    );
    let first = sync(&server, request(&[], &[&route]));
    assert_eq!(first["children"], json!([route]));
    let warning = first["status"]["message"].as_str().unwrap();
    assert!(
        warning.contains("spec.parentRefs: items have the same `name`"),
        "{warning}"
    );

    let second = request(&[&route], &[&route]);
    let refused = post(&server.url, &second);
    assert_eq!(refused.status, 409);
    assert_eq!(refused.body["error"], format!("Box/a: {warning}"));
    let untouched = sync(
        &server,
        with_method(second, "b.example/v1", "routes", "OnDelete"),
    );
    assert_eq!(untouched["children"], json!([route]));
}

#[test]
fn a_decorator_gives_its_hooks_labels_and_keeps_the_objects_status() {
    let repo = Repo::new();
    repo.write(
        "beget.yaml",
        "{version: 1, kinds: {Service: {exec: {command: [cat, reply.json]}, controller: c.yaml, keep: true}}}",
    );
    repo.write(
        "c.yaml",
        "{kind: DecoratorController, spec: {resources: [{apiVersion: v1, resource: services}]}}",
    );
    let server = repo.serve("");
    let fields = json!({"spec": {"ports": [{"port": 80}]}, "status": {"loadBalancer": {}}});
    let mut service = object("v1", "Service", fields);
    let decorate = |service: &Value, reply: &Value| {
        repo.write("reply.json", reply.to_string());
        sync(&server, json!({"object": service, "attachments": {}}))
    };
    let reply =
        json!({"labels": {"new": "a", "old": null}, "annotations": {"b": "c"}, "attachments": []});
    assert_eq!(decorate(&service, &reply), reply);
    let with_status = decorate(&service, &json!({"status": {"conditions": []}}));
    assert_eq!(
        with_status["status"],
        json!({"loadBalancer": {}, "conditions": []})
    );

    let failed = decorate(&service, &json!([]));
    assert_eq!(failed.get("status"), None);
    let said = failed["annotations"]["beget.dev/status"].as_str().unwrap();
    assert!(said.contains(r#""phase":"Invalid""#), "{said}");
    service["metadata"]["annotations"] = failed["annotations"].clone();
    let mended = decorate(&service, &json!({}));
    assert_eq!(mended["annotations"], json!({"beget.dev/status": null}));
}
