//! Seeded properties of Job and App.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Random, Repo, documents, items};

fn parent(kind: &str, namespace: &str, name: &str, spec: Value) -> String {
    format!(
        "{}\n",
        json!({"apiVersion": "beget.dev/v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
    )
}

type Edges = BTreeSet<(usize, usize)>;

/// Takes away steps that need nothing, until none is left or all are stuck.
fn is_cyclic(edges: &Edges) -> bool {
    let left: Edges = edges
        .iter()
        .copied()
        .filter(|(_, need)| edges.iter().any(|(step, _)| step == need))
        .collect();
    !left.is_empty() && (left == *edges || is_cyclic(&left))
}

#[test]
fn a_workflow_has_exactly_the_declared_edges_and_every_cycle_is_refused() {
    let (repo, mut random) = (Repo::new(), Random(3));
    repo.write("beget.yaml", "version: 1");
    let graphs: Vec<Edges> = (0..300)
        .map(|_| {
            (0..random.below(12))
                .map(|_| (random.below(9), random.below(9)))
                .collect()
        })
        .collect();
    for (index, edges) in graphs.iter().enumerate() {
        let step = |step| json!({"name": format!("s{step}"), "image": "a", "needs": edges.iter().filter(|edge| edge.0 == step).map(|edge| format!("s{}", edge.1)).collect::<Vec<_>>()});
        repo.write(
            &format!("parents/{index}.json"),
            parent(
                "Job",
                "a",
                &format!("j{index}"),
                json!({"steps": (0..9).map(step).collect::<Vec<_>>()}),
            ),
        );
    }
    let report = repo.report("");
    let errors = items(&report["problems"])
        .iter()
        .filter(|problem| problem["severity"] == "error");
    let refused: BTreeSet<String> = errors
        .inspect(|problem| assert!(problem["message"].to_string().contains("cycle")))
        .map(|problem| problem["file"].as_str().unwrap().into())
        .collect();
    assert_eq!(
        refused,
        (0..graphs.len())
            .filter(|index| is_cyclic(&graphs[*index]))
            .map(|index| format!("parents/{index}.json"))
            .collect()
    );
    let workflows = documents(&repo.ok(&format!(
        "rm {}; beget expand",
        Vec::from_iter(refused.clone()).join(" ")
    )));
    assert!(
        refused.len() > 50
            && workflows.len() > 50
            && refused.len() + workflows.len() == graphs.len()
    );
    let number = |name: &Value| name.as_str().unwrap()[1..].parse::<usize>().unwrap();
    for workflow in workflows {
        let tasks = items(&workflow["spec"]["templates"][0]["dag"]["tasks"]);
        let edges = tasks.iter().flat_map(|task| {
            items(&task["dependencies"])
                .iter()
                .map(|need| (number(&task["name"]), number(need)))
        });
        assert_eq!(
            (tasks.len(), &edges.collect::<Edges>()),
            (
                9,
                &graphs[number(&workflow["metadata"]["labels"]["app.kubernetes.io/name"])]
            )
        );
    }
}

/// Kubernetes' reading of a NetworkPolicy's rules. A rule with no peers allows all.
fn network_allows(rules: &Value, key: &str, own: &str, (namespace, app): (&str, &str)) -> bool {
    let selects = |selector: &Value, key: &str, value: &str| {
        selector["matchLabels"].as_object().is_none_or(|labels| {
            labels
                .iter()
                .all(|label| label == (&key.into(), &json!(value)))
        })
    };
    let matches = |peer: &Value| {
        let in_namespace = peer
            .get("namespaceSelector")
            .map_or(namespace == own, |selector| {
                selects(selector, "kubernetes.io/metadata.name", namespace)
            });
        peer["ipBlock"].is_null() && in_namespace && selects(&peer["podSelector"], "app", app)
    };
    items(rules)
        .iter()
        .any(|rule| items(&rule[key]).is_empty() || items(&rule[key]).iter().any(matches))
}

fn fits(pattern: &Value, text: &str) -> bool {
    pattern
        .as_str()
        .unwrap()
        .strip_prefix('*')
        .map_or(pattern == text, |end| text.ends_with(end))
}

#[test]
fn an_access_policy_allows_exactly_the_declared_callers() {
    let (repo, mut random) = (Repo::new(), Random(5));
    let (namespaces, names) = (["a", "b", "ab"], ["web", "db", "webdb"]);
    let apps: Vec<(&str, &str)> = namespaces
        .iter()
        .flat_map(|namespace| names.map(|name| (*namespace, name)))
        .collect();
    repo.write("beget.yaml", "{version: 1, values: {cluster: here}, environments: {istio: {values: {mesh: istio}}, linkerd: {values: {mesh: linkerd}}}}");
    for _ in 0..12 {
        let mut rules = || -> Vec<Value> {
            let rule = |random: &mut Random| {
                let (application, namespace) = (
                    *random.pick(&["web", "db", "webdb", "web", "*"]),
                    *random.pick(&[Some("a"), Some("b"), Some("ab"), None, None, Some("*")]),
                );
                json!({"application": application, "namespace": namespace, "cluster": random.pick(&[None, None, None, Some("here"), Some("there")])})
            };
            (0..random.below(4)).map(|_| rule(&mut random)).collect()
        };
        let policies: Vec<Value> = apps
            .iter()
            .map(|_| json!({"inbound": {"rules": rules()}, "outbound": {"rules": rules()}}))
            .collect();
        repo.write(
            "parents/apps.json",
            apps.iter()
                .zip(&policies)
                .map(|((namespace, name), policy)| {
                    parent(
                        "App",
                        namespace,
                        name,
                        json!({"image": "a", "accessPolicy": policy}),
                    )
                })
                .collect::<String>(),
        );
        let [istio, linkerd] = ["istio", "linkerd"]
            .map(|mesh| documents(&repo.ok(&format!("beget expand --env {mesh}"))));
        for ((own, policy), other) in apps
            .iter()
            .zip(&policies)
            .flat_map(|app| apps.iter().map(move |other| (app, *other)))
        {
            let declares = |side: &str| {
                items(&policy[side]["rules"]).iter().any(|rule| {
                    let namespace = rule["namespace"].as_str().unwrap_or(own.0);
                    rule["cluster"] != "there"
                        && (namespace == "*" || namespace == other.0)
                        && (rule["application"] == other.1
                            || (rule["application"] == "*" && side == "inbound"))
                })
            };
            let spec = |objects: &[Value], kind: &str| {
                let is_own = |object: &&Value| {
                    object["kind"] == kind
                        && object["metadata"]["namespace"] == own.0
                        && object["metadata"]["name"] == own.1
                };
                objects
                    .iter()
                    .find(is_own)
                    .map(|object| object["spec"].clone())
                    .unwrap_or_default()
            };
            let (network, principal) = (
                spec(&istio, "NetworkPolicy"),
                format!("cluster.local/ns/{}/sa/{}", other.0, other.1),
            );
            let admits = |from: &Value| {
                items(&from["source"]["principals"])
                    .iter()
                    .any(|pattern| fits(pattern, &principal))
                    || items(&from["source"]["namespaces"]).contains(&json!(other.0))
            };
            let in_istio = items(&spec(&istio, "AuthorizationPolicy")["rules"])
                .iter()
                .any(|rule| {
                    items(&rule["from"]).is_empty() || items(&rule["from"]).iter().any(admits)
                });
            let identity = format!(
                "{}.{}.serviceaccount.identity.linkerd.cluster.local",
                other.1, other.0
            );
            let in_linkerd = spec(&linkerd, "AuthorizationPolicy").is_object()
                && items(&spec(&linkerd, "MeshTLSAuthentication")["identities"])
                    .iter()
                    .any(|pattern| fits(pattern, &identity));
            assert_eq!(
                [
                    network_allows(&network["ingress"], "from", own.0, other),
                    in_istio,
                    in_linkerd
                ],
                [declares("inbound"); 3],
                "{other:?} calls {own:?}: {policy}"
            );
            assert_eq!(
                network_allows(&network["egress"], "to", own.0, other),
                declares("outbound"),
                "{own:?} calls {other:?}: {policy}"
            );
            assert!(
                network["policyTypes"] == json!(["Ingress", "Egress"])
                    && spec(&istio, "AuthorizationPolicy")["action"] == "ALLOW"
                    && spec(&linkerd, "Server")["accessPolicy"] == "deny"
            );
        }
    }
}
