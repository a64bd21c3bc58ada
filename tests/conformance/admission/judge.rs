//! Gets a verdict from a real server and its controllers, once their caches have caught up.

use std::collections::HashMap;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::cluster::{Cluster, Mode, Response};
use crate::support::admission::Verdict;
use crate::support::{eventually, items};

/// Refusals that say only that the server is not ready.
const TRANSIENT: [&str; 4] = [
    "status unknown for quota",
    "has been modified",
    "not yet ready",
    "not yet synced",
];
const FAILURES: [&str; 2] = ["FailedCreate", "ReplicaSetCreateError"];
const SONG: &str = "the canary sings";

/// A controller that creates an object twice, from a stale cache, may be refused by a quota and yet lack nothing.
const QUOTA_GRACE: Duration = Duration::from_millis(1500);

pub struct Judge {
    cluster: Cluster,
    /// By the objects' kind, version and namespace.
    collections: Mutex<HashMap<String, String>>,
}

pub struct Ruling {
    pub verdict: Verdict,
    pub message: String,
}

impl Ruling {
    fn new(verdict: Verdict, message: &str) -> Ruling {
        Ruling {
            verdict,
            message: message.to_owned(),
        }
    }
}

impl Judge {
    /// The cluster has one Node, so that a DaemonSet wants one pod. Nothing is scheduled.
    pub fn start() -> Judge {
        let judge = Judge {
            cluster: Cluster::start_admitting(),
            collections: Mutex::default(),
        };
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "idle"}});
        judge.store(&node);
        let untainted = json!({"spec": {"taints": null}});
        judge.cluster.merge(&judge.path(&node), untainted);
        judge
    }

    fn path(&self, object: &Value) -> String {
        let metadata = &object["metadata"];
        let key = json!([object["apiVersion"], object["kind"], metadata["namespace"]]).to_string();
        let known = self.collections.lock().unwrap().get(&key).cloned();
        let collection = known.unwrap_or_else(|| self.cluster.collection(object));
        let path = format!("{collection}/{}", metadata["name"].as_str().unwrap());
        self.collections.lock().unwrap().insert(key, collection);
        path
    }

    /// Asks again for as long as the answer is not about the object.
    pub fn apply(&self, object: &Value, mode: Mode) -> Response {
        let path = self.path(object);
        let mut answer = None;
        eventually(&format!("{path} gets an answer"), || {
            let response = self.cluster.apply(&path, object, mode);
            let is_final = !is_transient(response.message());
            answer = Some(response);
            is_final
        });
        let response = answer.unwrap();
        let is_verdict = response.is_success() || matches!(response.status, 403 | 422);
        assert!(
            is_verdict,
            "{}: {}\n{object}",
            response.status, response.body
        );
        response
    }

    /// Stores an object that the server must take, and gives it as stored.
    pub fn store(&self, object: &Value) -> Value {
        let response = self.apply(object, Mode::Store);
        assert!(response.is_success(), "{}\n{object}", response.message());
        response.body
    }

    /// Stores an object if the server takes it, and binds it if it is a claim.
    pub fn offer(&self, object: &Value) -> bool {
        self.cluster.store(&self.path(object), object)
    }

    pub fn delete(&self, object: &Value) {
        self.cluster.delete(&self.path(object));
    }

    /// Keeps a workload that stalls from trying again and again. No garbage collector runs.
    pub fn abandon(&self, workload: &Value) {
        self.delete(workload);
        if workload["kind"] == "Deployment" {
            let namespace = workload["metadata"]["namespace"].as_str().unwrap();
            let selector = selector(&workload["spec"]["selector"]["matchLabels"]);
            let sets = format!("/apis/apps/v1/namespaces/{namespace}/replicasets");
            self.cluster.delete(&format!("{sets}?{selector}"));
        }
    }

    /// Waits for what the controllers or the server add to a stored object of these kinds.
    pub fn await_ready(&self, object: &Value) {
        let path = self.path(object);
        let exists = |child: &str| self.cluster.get(&format!("{path}/{child}")).is_success();
        let status = || self.cluster.get(&path).body["status"].take();
        eventually(&format!("{path} is ready"), || {
            match object["kind"].as_str().unwrap() {
                "Namespace" => {
                    exists("serviceaccounts/default") && exists("configmaps/kube-root-ca.crt")
                }
                "ResourceQuota" => {
                    let used = status()["used"].take();
                    let hard = object["spec"]["hard"].as_object().unwrap();
                    hard.keys().all(|name| !used[name].is_null())
                }
                "CustomResourceDefinition" => items(&status()["conditions"])
                    .iter()
                    .any(|condition| condition["type"] == "Established"),
                _ => true,
            }
        });
    }

    /// A policy that is stored after the others is active after them, and so is its parameter.
    pub fn raise_canary(&self, name: &str, parameter: Option<&Value>) -> Vec<Value> {
        let parts = canary(name, parameter);
        for part in &parts {
            self.store(part);
        }
        eventually("the policies are active", || self.canary_sings(name));
        parts
    }

    pub fn canary_sings(&self, name: &str) -> bool {
        let probe = json!({
            "apiVersion": "v1",
            "kind": "PodTemplate",
            "metadata": {"name": name, "namespace": "default"},
            "template": {"spec": {"containers": [{"name": "probe", "image": "probe"}]}},
        });
        self.apply(&probe, Mode::DryRun).message().contains(SONG)
    }

    /// The verdict on an object that makes no pods. The cluster stays as it is.
    pub fn dry_run(&self, object: &Value) -> Ruling {
        let response = self.apply(object, Mode::DryRun);
        if response.is_success() {
            Ruling::new(Verdict::Applies, "")
        } else {
            Ruling::new(Verdict::Refused, response.message())
        }
    }

    /// Stores an object if the server takes it, and waits for its pods.
    pub fn run(&self, object: &Value) -> Ruling {
        let response = self.apply(object, Mode::Store);
        if !response.is_success() {
            return Ruling::new(Verdict::Refused, response.message());
        }
        if object["kind"] != "CronJob" {
            return self.await_pods(&response.body);
        }
        let job = first_job(&response.body);
        let mut ruling = self.run(&job);
        if ruling.verdict == Verdict::Refused {
            ruling.verdict = Verdict::Stalls;
        }
        ruling
    }

    fn await_pods(&self, workload: &Value) -> Ruling {
        let wanted = pods_wanted(workload);
        let mut ruling = Ruling::new(Verdict::Applies, "");
        let mut failing_since = None;
        eventually(&format!("this gets pods or fails to: {workload}"), || {
            if wanted == 0 {
                return true;
            }
            sleep(Duration::from_millis(40));
            if self.count_pods(workload) >= wanted {
                return true;
            }
            let Some(message) = self.failure(workload) else {
                return false;
            };
            let since = failing_since.get_or_insert_with(Instant::now);
            if message.contains("exceeded quota") && since.elapsed() < QUOTA_GRACE {
                return false;
            }
            ruling = Ruling::new(Verdict::Stalls, &message);
            true
        });
        ruling
    }

    fn count_pods(&self, workload: &Value) -> usize {
        let namespace = workload["metadata"]["namespace"].as_str().unwrap();
        let selector = selector(&workload["spec"]["template"]["metadata"]["labels"]);
        let pods = format!("/api/v1/namespaces/{namespace}/pods?{selector}");
        items(&self.cluster.get(&pods).body["items"]).len()
    }

    /// Why the workload's controller, or that of its ReplicaSet, could not create something.
    fn failure(&self, workload: &Value) -> Option<String> {
        let name = workload["metadata"]["name"].as_str().unwrap();
        let namespace = workload["metadata"]["namespace"].as_str().unwrap();
        let path = format!("/api/v1/namespaces/{namespace}/events?fieldSelector=type%3DWarning");
        for event in items(&self.cluster.get(&path).body["items"]) {
            let about = event["involvedObject"]["name"].as_str().unwrap();
            let message = event["message"].as_str().unwrap();
            let is_own = about == name || about.starts_with(&format!("{name}-"));
            let is_failure = FAILURES.iter().any(|reason| event["reason"] == *reason);
            if is_own && is_failure && !is_transient(message) {
                return Some(message.to_owned());
            }
        }
        None
    }
}

fn is_transient(message: &str) -> bool {
    // A StatefulSet's controller creates a pod again if its cache lacks it.
    message.contains("already exists") || TRANSIENT.iter().any(|phrase| message.contains(phrase))
}

fn selector(labels: &Value) -> String {
    let mut terms = Vec::new();
    for (key, value) in labels.as_object().unwrap() {
        terms.push(format!("{key}%3D{}", value.as_str().unwrap()));
    }
    format!("labelSelector={}", terms.join(","))
}

/// How many pods the controller of a stored object makes while none of them runs.
fn pods_wanted(object: &Value) -> usize {
    let spec = &object["spec"];
    let number = |field: &str| spec[field].as_u64().unwrap_or(u64::MAX) as usize;
    match object["kind"].as_str().unwrap() {
        "StatefulSet" if spec["podManagementPolicy"] != "Parallel" => {
            assert!(number("replicas") <= 1, "its pods must run: {object}");
            number("replicas")
        }
        "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet" => number("replicas"),
        "Job" if spec["suspend"] == false => number("parallelism").min(number("completions")),
        "DaemonSet" => 1,
        _ => 0,
    }
}

/// The Job that a stored CronJob's controller would make when its time comes.
fn first_job(cron_job: &Value) -> Value {
    let owner = &cron_job["metadata"];
    let mut job = cron_job["spec"]["jobTemplate"].clone();
    job["apiVersion"] = json!("batch/v1");
    job["kind"] = json!("Job");
    job["metadata"]["name"] = json!(format!("{}-1", owner["name"].as_str().unwrap()));
    job["metadata"]["namespace"] = owner["namespace"].clone();
    job["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "batch/v1",
        "kind": "CronJob",
        "name": owner["name"],
        "uid": owner["uid"],
        "controller": true,
        "blockOwnerDeletion": true,
    }]);
    job
}

/// A policy and its binding, which refuse the PodTemplate of their name once the parameter is seen.
fn canary(name: &str, parameter: Option<&Value>) -> Vec<Value> {
    let mut policy = json!({
        "matchConstraints": {"resourceRules": [{
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["CREATE"],
            "resources": ["podtemplates"],
            "resourceNames": [name],
        }]},
        "validations": [{"expression": "false", "message": SONG}],
    });
    let mut binding = json!({"policyName": name, "validationActions": ["Deny"]});
    if let Some(parameter) = parameter {
        policy["paramKind"] =
            json!({"apiVersion": parameter["apiVersion"], "kind": parameter["kind"]});
        binding["paramRef"] = json!({
            "name": parameter["metadata"]["name"],
            "namespace": parameter["metadata"]["namespace"].as_str().unwrap_or_default(),
            "parameterNotFoundAction": "Allow",
        });
    }
    let object = |kind: &str, spec: Value| {
        let version = "admissionregistration.k8s.io/v1";
        json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec})
    };
    vec![
        object("ValidatingAdmissionPolicy", policy),
        object("ValidatingAdmissionPolicyBinding", binding),
    ]
}

/// A ConfigMap that every cluster has.
pub fn root_certificate() -> Value {
    let metadata = json!({"name": "kube-root-ca.crt", "namespace": "default"});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})
}
