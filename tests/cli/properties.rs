//! Seeded properties of Job and App.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Random, Repo, documents, items};

/// One line of JSON.
fn parent(kind: &str, namespace: &str, name: &str, spec: Value) -> String {
    let metadata = json!({"name": name, "namespace": namespace});
    let parent =
        json!({"apiVersion": "beget.dev/v1", "kind": kind, "metadata": metadata, "spec": spec});
    format!("{parent}\n")
}

const STEPS: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    step: usize,
    needs: usize,
}

type Graph = BTreeSet<Edge>;

fn random_graph(random: &mut Random) -> Graph {
    let mut graph = Graph::new();
    for _ in 0..random.below(12) {
        graph.insert(Edge {
            step: random.below(STEPS),
            needs: random.below(STEPS),
        });
    }
    graph
}

/// Takes away steps that need nothing, until none is left or all are stuck.
fn is_cyclic(graph: &Graph) -> bool {
    let mut left = graph.clone();
    left.retain(|edge| graph.iter().any(|other| other.step == edge.needs));
    !left.is_empty() && (left == *graph || is_cyclic(&left))
}

fn job_spec(graph: &Graph) -> Value {
    let mut steps = Vec::new();
    for step in 0..STEPS {
        let needs: Vec<String> = graph
            .iter()
            .filter(|edge| edge.step == step)
            .map(|edge| format!("s{}", edge.needs))
            .collect();
        steps.push(json!({"name": format!("s{step}"), "image": "a", "needs": needs}));
    }
    json!({"steps": steps})
}

/// The number in a name such as `s3` or `j12`.
fn number_in(name: &Value) -> usize {
    name.as_str().unwrap()[1..].parse().unwrap()
}

fn graph_of(tasks: &[Value]) -> Graph {
    let mut graph = Graph::new();
    for task in tasks {
        for dependency in items(&task["dependencies"]) {
            graph.insert(Edge {
                step: number_in(&task["name"]),
                needs: number_in(dependency),
            });
        }
    }
    graph
}

#[test]
fn a_workflow_has_exactly_the_declared_edges_and_every_cycle_is_refused() {
    let repo = Repo::new();
    repo.write("beget.yaml", "version: 1");
    let mut random = Random(3);
    let graphs: Vec<Graph> = (0..300).map(|_| random_graph(&mut random)).collect();
    let mut cyclic = BTreeSet::new();
    for (index, graph) in graphs.iter().enumerate() {
        let file = format!("parents/{index}.json");
        repo.write(
            &file,
            parent("Job", "a", &format!("j{index}"), job_spec(graph)),
        );
        if is_cyclic(graph) {
            cyclic.insert(file);
        }
    }

    let mut refused = BTreeSet::new();
    for problem in items(&repo.report("")["problems"]) {
        if problem["severity"] == "error" {
            assert!(
                problem["message"].to_string().contains("cycle"),
                "{problem}"
            );
            refused.insert(problem["file"].as_str().unwrap().to_owned());
        }
    }
    assert_eq!(refused, cyclic);

    for file in &refused {
        std::fs::remove_file(repo.path(file)).unwrap();
    }
    let workflows = documents(&repo.ok("beget expand"));
    assert!(refused.len() > 50 && workflows.len() > 50);
    assert_eq!(refused.len() + workflows.len(), graphs.len());
    for workflow in workflows {
        let index = number_in(&workflow["metadata"]["labels"]["app.kubernetes.io/name"]);
        let tasks = items(&workflow["spec"]["templates"][0]["dag"]["tasks"]);
        assert_eq!(tasks.len(), STEPS);
        assert_eq!(graph_of(tasks), graphs[index]);
    }
}

#[derive(Debug)]
struct App {
    namespace: &'static str,
    name: &'static str,
    policy: Value,
}

impl App {
    /// Whether a rule on the `inbound` or `outbound` side of its access policy covers the other App.
    fn declares(&self, side: &str, other: &App) -> bool {
        items(&self.policy[side]["rules"]).iter().any(|rule| {
            let namespace = rule["namespace"].as_str().unwrap_or(self.namespace);
            let is_any_caller = rule["application"] == "*" && side == "inbound";
            rule["cluster"] != "there"
                && (namespace == "*" || namespace == other.namespace)
                && (rule["application"] == other.name || is_any_caller)
        })
    }

    /// The spec of its child of some kind, or null if it has none.
    fn child<'a>(&self, objects: &'a [Value], kind: &str) -> &'a Value {
        let child = objects.iter().find(|object| {
            object["kind"] == kind
                && object["metadata"]["namespace"] == self.namespace
                && object["metadata"]["name"] == self.name
        });
        child.map_or(&Value::Null, |child| &child["spec"])
    }
}

/// Some names are the start or the end of others, to catch a wildcard that matches too much.
fn random_apps(random: &mut Random) -> Vec<App> {
    let mut apps = Vec::new();
    for namespace in ["a", "b", "ab"] {
        for name in ["web", "db", "webdb"] {
            let inbound = random_rules(random);
            let outbound = random_rules(random);
            let policy = json!({"inbound": {"rules": inbound}, "outbound": {"rules": outbound}});
            apps.push(App {
                namespace,
                name,
                policy,
            });
        }
    }
    apps
}

fn random_rules(random: &mut Random) -> Vec<Value> {
    let mut rules = Vec::new();
    for _ in 0..random.below(4) {
        let application = *random.pick(&["web", "db", "webdb", "web", "*"]);
        let namespace = *random.pick(&[Some("a"), Some("b"), Some("ab"), None, None, Some("*")]);
        let cluster = *random.pick(&[None, None, None, Some("here"), Some("there")]);
        rules.push(json!({"application": application, "namespace": namespace, "cluster": cluster}));
    }
    rules
}

/// Whether a selector matches something that has just one label.
fn selects(selector: &Value, key: &str, value: &str) -> bool {
    let Some(labels) = selector["matchLabels"].as_object() else {
        return true;
    };
    labels
        .iter()
        .all(|(wanted_key, wanted_value)| wanted_key == key && wanted_value == value)
}

/// Kubernetes' reading of a NetworkPolicy's rules, whose peers are in `from` or `to`. A rule with no peers allows all.
fn network_allows(rules: &Value, peers_key: &str, own: &App, other: &App) -> bool {
    let matches = |peer: &Value| {
        let in_namespace = match peer.get("namespaceSelector") {
            Some(selector) => selects(selector, "kubernetes.io/metadata.name", other.namespace),
            None => other.namespace == own.namespace,
        };
        peer["ipBlock"].is_null()
            && in_namespace
            && selects(&peer["podSelector"], "app", other.name)
    };
    items(rules).iter().any(|rule| {
        let peers = items(&rule[peers_key]);
        peers.is_empty() || peers.iter().any(matches)
    })
}

/// A pattern may start with a wildcard.
fn any_fits(patterns: &Value, text: &str) -> bool {
    items(patterns).iter().any(
        |pattern| match pattern.as_str().unwrap().strip_prefix('*') {
            Some(end) => text.ends_with(end),
            None => pattern == text,
        },
    )
}

fn istio_allows(objects: &[Value], callee: &App, caller: &App) -> bool {
    let policy = callee.child(objects, "AuthorizationPolicy");
    assert_eq!(policy["action"], "ALLOW");
    let principal = format!("cluster.local/ns/{}/sa/{}", caller.namespace, caller.name);
    let admits = |from: &Value| {
        any_fits(&from["source"]["principals"], &principal)
            || items(&from["source"]["namespaces"]).contains(&json!(caller.namespace))
    };
    items(&policy["rules"]).iter().any(|rule| {
        let sources = items(&rule["from"]);
        sources.is_empty() || sources.iter().any(admits)
    })
}

fn linkerd_allows(objects: &[Value], callee: &App, caller: &App) -> bool {
    assert_eq!(callee.child(objects, "Server")["accessPolicy"], "deny");
    let identity = format!(
        "{}.{}.serviceaccount.identity.linkerd.cluster.local",
        caller.name, caller.namespace
    );
    let authentication = callee.child(objects, "MeshTLSAuthentication");
    callee.child(objects, "AuthorizationPolicy").is_object()
        && any_fits(&authentication["identities"], &identity)
}

#[test]
fn an_access_policy_allows_exactly_the_declared_callers() {
    let repo = Repo::new();
    repo.write(
        "beget.yaml",
        "{version: 1, values: {cluster: here},
          environments: {istio: {values: {mesh: istio}}, linkerd: {values: {mesh: linkerd}}}}",
    );
    let mut random = Random(5);
    for _ in 0..12 {
        let apps = random_apps(&mut random);
        let mut parents = String::new();
        for app in &apps {
            let spec = json!({"image": "a", "accessPolicy": app.policy});
            parents += &parent("App", app.namespace, app.name, spec);
        }
        repo.write("parents/apps.json", parents);
        let istio = documents(&repo.ok("beget expand --env istio"));
        let linkerd = documents(&repo.ok("beget expand --env linkerd"));

        for own in &apps {
            let network = own.child(&istio, "NetworkPolicy");
            assert_eq!(network["policyTypes"], json!(["Ingress", "Egress"]));
            for other in &apps {
                let pair = format!("{own:?} and {}/{}", other.namespace, other.name);
                let inbound = own.declares("inbound", other);
                assert_eq!(
                    network_allows(&network["ingress"], "from", own, other),
                    inbound,
                    "{pair}"
                );
                assert_eq!(istio_allows(&istio, own, other), inbound, "{pair}");
                assert_eq!(linkerd_allows(&linkerd, own, other), inbound, "{pair}");
                let outbound = own.declares("outbound", other);
                assert_eq!(
                    network_allows(&network["egress"], "to", own, other),
                    outbound,
                    "{pair}"
                );
            }
        }
    }
}
