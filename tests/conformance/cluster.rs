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
        let mut repo = Repo::new();
        let file = repo
            .ok(r#"bash "$ROOT/tests/conformance/cluster.sh" up "$HOME/cluster""#)
            .trim()
            .to_owned();
        let config: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
        repo.variables.insert("KUBECONFIG".into(), file);
        let text = |pointer: &str| {
            config
                .pointer(pointer)
                .unwrap()
                .as_str()
                .unwrap()
                .to_owned()
        };
        Cluster {
            repo,
            url: text("/clusters/0/cluster/server"),
            token: text("/users/0/user/token"),
            agent: http(),
            controllers: None,
        }
    }

    /// Binds claims, and collects garbage.
    pub fn with_controllers(mut self) -> Cluster {
        let controllers = "persistentvolume-binder,garbagecollector,pvc-protection,pv-protection,resourcequota,namespace";
        let flags = "--leader-elect=false --secure-port=0 --pvclaimbinder-sync-period=1s --kube-api-qps=200";
        let command = format!(
            r#"kube-controller-manager --kubeconfig="$KUBECONFIG" --controllers={controllers} {flags} >"$HOME/controllers.log" 2>&1"#
        );
        self.repo.ok("command -v kube-controller-manager");
        self.controllers = Some(self.repo.spawn(&command));
        self
    }

    /// Installs the upstream CRDs in some folders, and names all of them in `$CRDS`.
    pub fn with_crds(mut self, folders: &str) -> Cluster {
        self.repo.variables.insert("CRDS".into(), upstream_crds());
        self.repo
            .ok(&format!(r#"cd "$CRDS"; for folder in {folders}; do kubectl apply --server-side -f "$folder"; done"#));
        // kubectl fails at once on a CRD that has no conditions yet.
        eventually("the CRDs are served", || {
            self.repo
                .run("kubectl wait --for=condition=Established crd --all")
                .0
                == 0
        });
        self
    }

    pub fn call(&self, method: &str, path: &str, media: &str, body: &Value) -> (u16, Value) {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let request = request
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", format!("application/{media}"));
        // A few objects make the server's handler panic, and it then drops the connection.
        let Ok(mut response) = self.agent.run(
            request
                .body(if body.is_null() {
                    String::new()
                } else {
                    body.to_string()
                })
                .unwrap(),
        ) else {
            return (502, Value::Null);
        };
        (
            response.status().as_u16(),
            serde_json::from_str(&response.body_mut().read_to_string().unwrap())
                .unwrap_or_default(),
        )
    }

    /// Where objects of this one's kind and namespace are.
    pub fn collection(&self, object: &Value) -> String {
        let version = object["apiVersion"].as_str().unwrap();
        let base = format!(
            "/{}/{version}",
            if version.contains('/') { "apis" } else { "api" }
        );
        let listing = self.call("GET", &base, "json", &Value::Null).1;
        let resource = items(&listing["resources"])
            .iter()
            .find(|resource| resource["kind"] == object["kind"])
            .unwrap();
        let scope = if resource["namespaced"] == true {
            format!(
                "/namespaces/{}",
                object["metadata"]["namespace"].as_str().unwrap()
            )
        } else {
            String::new()
        };
        format!("{base}{scope}/{}", resource["name"].as_str().unwrap())
    }

    /// Applies on the server's side, as Flux does.
    pub fn apply(&self, path: &str, object: &Value, is_dry: bool) -> (u16, Value) {
        self.call(
            "PATCH",
            &format!("{path}?{APPLY}{}", if is_dry { "&dryRun=All" } else { "" }),
            "apply-patch+yaml",
            object,
        )
    }

    /// Stores an object. A claim is left as a provisioner would leave it.
    pub fn store(&self, path: &str, object: &Value) -> bool {
        let (code, stored) = self.apply(path, object, false);
        if code < 300 && stored["kind"] == "PersistentVolumeClaim" {
            let (spec, merge) = (&stored["spec"], |path: &str, patch| {
                assert_eq!(
                    self.call(
                        "PATCH",
                        &format!("{path}?fieldManager=controller"),
                        "merge-patch+json",
                        &patch
                    )
                    .0,
                    200
                )
            });
            merge(
                path,
                json!({"spec": {"volumeName": spec["volumeName"].as_str().unwrap_or("provisioned")}}),
            );
            merge(
                &format!("{path}/status"),
                json!({"status": {"phase": "Bound", "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"]}}),
            );
        }
        code < 300
    }

    pub fn remove(&self, path: &str) {
        self.call(
            "DELETE",
            path,
            "json",
            &json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"}),
        );
        self.call(
            "PATCH",
            path,
            "merge-patch+json",
            &json!({"metadata": {"finalizers": null}}),
        );
        assert_eq!(
            self.call("GET", path, "json", &Value::Null).0,
            404,
            "{path}"
        );
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.controllers = None;
        self.repo
            .run(r#"bash "$ROOT/tests/conformance/cluster.sh" down "$HOME/cluster""#);
    }
}
