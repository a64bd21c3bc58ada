//! A throwaway kube-apiserver.

use serde_json::{Value, json};

use crate::support::{Background, Repo, eventually, http, items};

const APPLY: &str = "fieldManager=judge&force=true&fieldValidation=Strict";

pub struct Cluster {
    /// Its commands reach the cluster.
    pub repo: Repo,
    url: String,
    token: String,
    agent: ureq::Agent,
    controllers: Option<Background>,
}

pub struct Response {
    pub status: u16,
    pub body: Value,
}

impl Response {
    pub fn is_success(&self) -> bool {
        self.status < 300
    }

    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or_default()
    }
}

/// Whether the server stores what it accepts.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    DryRun,
    Store,
}

/// The folder of upstream CRDs, which are not part of this repository.
pub fn upstream_crds() -> String {
    let folder = std::env::var("BEGET_UPSTREAM_CRDS")
        .expect("BEGET_UPSTREAM_CRDS names a folder of CRDs; see docs/testing.md");
    std::fs::canonicalize(&folder)
        .unwrap_or_else(|_| panic!("{folder} is missing"))
        .to_str()
        .unwrap()
        .into()
}

impl Cluster {
    pub fn start() -> Cluster {
        Cluster::up("")
    }

    /// With every default admission plugin, and the controllers that make pods and count them.
    pub fn start_admitting() -> Cluster {
        let workloads = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job";
        let controllers =
            format!("{workloads},resourcequota,serviceaccount,root-ca-cert-publisher");
        Cluster::up("--admit-all").run_controllers(&controllers)
    }

    fn up(flags: &str) -> Cluster {
        let mut repo = Repo::new();
        let up = format!(r#"bash "$ROOT/tests/conformance/cluster.sh" up "$HOME/cluster" {flags}"#);
        let file = repo.ok(&up).trim().to_owned();
        let config: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        repo.set("KUBECONFIG", file);
        let url = config["clusters"][0]["cluster"]["server"].as_str().unwrap();
        let token = config["users"][0]["user"]["token"].as_str().unwrap();
        Cluster {
            repo,
            url: url.to_owned(),
            token: token.to_owned(),
            agent: http(),
            controllers: None,
        }
    }

    /// Binds claims, and collects garbage.
    pub fn with_controllers(self) -> Cluster {
        let controllers = "persistentvolume-binder,garbagecollector,pvc-protection,pv-protection,resourcequota,namespace";
        self.run_controllers(controllers)
    }

    fn run_controllers(mut self, controllers: &str) -> Cluster {
        let flags = "--leader-elect=false --secure-port=0 --pvclaimbinder-sync-period=1s --kube-api-qps=200 --kube-api-burst=400";
        let command = format!(
            r#"kube-controller-manager --kubeconfig="$KUBECONFIG" --controllers={controllers} {flags} >"$HOME/controllers.log" 2>&1"#
        );
        self.repo.ok("command -v kube-controller-manager");
        self.controllers = Some(self.repo.spawn(&command));
        self
    }

    /// Installs the upstream CRDs in some folders, and names all of them in `$CRDS`.
    pub fn with_crds(mut self, folders: &str) -> Cluster {
        self.repo.set("CRDS", upstream_crds());
        self.repo
            .ok(&format!(r#"cd "$CRDS"; for folder in {folders}; do kubectl apply --server-side -f "$folder"; done"#));
        // kubectl fails at once on a CRD that has no conditions yet.
        let wait = "kubectl wait --for=condition=Established crd --all";
        eventually("the CRDs are served", || self.repo.exit_code(wait) == 0);
        self
    }

    fn call(&self, method: &str, path: &str, media: &str, body: String) -> Response {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", format!("application/{media}"))
            .body(body)
            .unwrap();
        // A few objects make the server's handler panic, and it then drops the connection.
        let Ok(mut response) = self.agent.run(request) else {
            return Response {
                status: 502,
                body: Value::Null,
            };
        };
        let body = response.body_mut().read_to_string().unwrap();
        Response {
            status: response.status().as_u16(),
            body: serde_json::from_str(&body).unwrap_or_default(),
        }
    }

    pub fn get(&self, path: &str) -> Response {
        self.call("GET", path, "json", String::new())
    }

    pub fn merge(&self, path: &str, patch: Value) -> Response {
        self.call("PATCH", path, "merge-patch+json", patch.to_string())
    }

    pub fn serves(&self, object: &Value) -> bool {
        self.resource(object).is_some()
    }

    /// What discovery says of this object's kind.
    fn resource(&self, object: &Value) -> Option<Value> {
        let listing = self.get(&version_path(object)).body;
        let mut resources = items(&listing["resources"]).iter();
        let found = resources.find(|resource| resource["kind"] == object["kind"]);
        found.cloned()
    }

    /// Where objects of this one's kind and namespace are.
    pub fn collection(&self, object: &Value) -> String {
        let base = version_path(object);
        let resource = self.resource(object).unwrap();
        let plural = resource["name"].as_str().unwrap();
        if resource["namespaced"] == true {
            let namespace = object["metadata"]["namespace"].as_str().unwrap();
            format!("{base}/namespaces/{namespace}/{plural}")
        } else {
            format!("{base}/{plural}")
        }
    }

    /// Applies on the server's side, as Flux does.
    pub fn apply(&self, path: &str, object: &Value, mode: Mode) -> Response {
        let path = match mode {
            Mode::DryRun => format!("{path}?{APPLY}&dryRun=All"),
            Mode::Store => format!("{path}?{APPLY}"),
        };
        self.call("PATCH", &path, "apply-patch+yaml", object.to_string())
    }

    /// Stores an object, if the server takes it. A claim is left as a provisioner would leave it.
    pub fn store(&self, path: &str, object: &Value) -> bool {
        let stored = self.apply(path, object, Mode::Store);
        if stored.is_success() && stored.body["kind"] == "PersistentVolumeClaim" {
            self.bind_claim(path, &stored.body["spec"]);
        }
        stored.is_success()
    }

    fn bind_claim(&self, path: &str, spec: &Value) {
        let volume = spec["volumeName"].as_str().unwrap_or("provisioned");
        let patch = json!({"spec": {"volumeName": volume}});
        let response = self.merge(&format!("{path}?fieldManager=controller"), patch);
        assert_eq!(response.status, 200);

        let patch = json!({"status": {
            "phase": "Bound",
            "accessModes": spec["accessModes"],
            "capacity": spec["resources"]["requests"],
        }});
        let response = self.merge(&format!("{path}/status?fieldManager=controller"), patch);
        assert_eq!(response.status, 200);
    }

    /// Deletes an object, or all that a query selects, and does not wait.
    pub fn delete(&self, path: &str) {
        let options = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
        self.call("DELETE", path, "json", options.to_string());
    }

    pub fn remove(&self, path: &str) {
        self.delete(path);
        self.merge(path, json!({"metadata": {"finalizers": null}}));
        assert_eq!(self.get(path).status, 404, "{path}");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.controllers = None;
        self.repo
            .run(r#"bash "$ROOT/tests/conformance/cluster.sh" down "$HOME/cluster""#);
    }
}

fn version_path(object: &Value) -> String {
    let version = object["apiVersion"].as_str().unwrap();
    let prefix = if version.contains('/') { "apis" } else { "api" };
    format!("/{prefix}/{version}")
}
