//! Parts of a `spec` that several built-in kinds have.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::apimachinery::pkg::api::resource;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::build::{Build, annotated, invalid, some};
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::{FieldPath, Value};

/// The name of every project's service account.
pub const SERVICE_ACCOUNT: &str = "project";

/// A quantity, such as `500m`, `4` or `16Gi`.
#[derive(Clone, Deserialize)]
pub struct Amount(Value);

impl Amount {
    pub fn size(&self) -> Quantity {
        Quantity::of(&self.0).unwrap_or_default()
    }

    pub fn quantity(&self) -> resource::Quantity {
        resource::Quantity(
            self.0
                .as_str()
                .map_or_else(|| self.0.to_string(), String::from),
        )
    }
}

impl From<&str> for Amount {
    fn from(text: &str) -> Amount {
        Amount(text.into())
    }
}

impl JsonSchema for Amount {
    fn schema_name() -> Cow<'static, str> {
        "Quantity".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number"], "format": "quantity"})
    }
}

pub fn quantities(amounts: &BTreeMap<String, Amount>) -> BTreeMap<String, resource::Quantity> {
    amounts
        .iter()
        .map(|(name, amount)| (name.clone(), amount.quantity()))
        .collect()
}

/// Adds an Ingress that sends each of `hosts` to one Service, with a certificate if there is an issuer.
pub fn add_ingress(
    build: &mut Build,
    name: &str,
    hosts: Vec<String>,
    service: &str,
    port: networking::ServiceBackendPort,
) {
    let issuer = build.optional_value("ingress.issuer", syntax::DNS_SUBDOMAIN);
    let service = networking::IngressServiceBackend {
        name: service.into(),
        port: Some(port),
    };
    let backend = networking::IngressBackend {
        service: Some(service),
        resource: None,
    };
    let paths = vec![networking::HTTPIngressPath {
        path: Some("/".into()),
        path_type: "Prefix".into(),
        backend,
    }];
    let http = Some(networking::HTTPIngressRuleValue { paths });
    let spec = networking::IngressSpec {
        ingress_class_name: Some(
            build
                .value("ingress.className", syntax::DNS_SUBDOMAIN)
                .into(),
        ),
        rules: Some(
            hosts
                .iter()
                .map(|host| networking::IngressRule {
                    host: Some(host.clone()),
                    http: http.clone(),
                })
                .collect(),
        ),
        tls: issuer.map(|_| {
            vec![networking::IngressTLS {
                hosts: Some(hosts),
                secret_name: Some(format!("{name}-tls")),
            }]
        }),
        default_backend: None,
    };
    let metadata = annotated(
        build.meta(name),
        issuer.map(|issuer| ("cert-manager.io/cluster-issuer", issuer)),
    );
    build.add(networking::Ingress {
        metadata,
        spec: Some(spec),
        status: None,
    });
}

/// What a container runs with.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Runtime {
    /// Environment variables by name: a string, or one key of a Secret or a ConfigMap.
    pub env: BTreeMap<String, Variable>,
    /// Secrets and ConfigMaps whose keys all become environment variables.
    pub env_from: Vec<EnvSource>,
    /// CPU, memory and devices. Unless set, a container requests 100m of CPU and 128Mi of memory.
    pub resources: Resources,
    /// The labels that a node must have.
    pub node_selector: BTreeMap<String, String>,
    /// The nodes' taints that are acceptable.
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Variable {
    Text(String),
    From(Reference),
}

/// Set one of the two.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    /// A key of a Secret in the same namespace.
    secret_key_ref: Option<KeyRef>,
    /// A key of a ConfigMap in the same namespace.
    config_map_key_ref: Option<KeyRef>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct KeyRef {
    /// The object's name.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub name: String,
    /// The key within it.
    #[schemars(pattern(r"^[-._a-zA-Z0-9]+$"))]
    pub key: String,
}

/// Set one of the two.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvSource {
    /// The name of a Secret.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub secret: Option<String>,
    /// The name of a ConfigMap.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub config_map: Option<String>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resources {
    /// What is reserved, by resource: `cpu`, `memory`, `ephemeral-storage`.
    requests: BTreeMap<String, Amount>,
    /// The most that may be used, by resource. Ask for a device here, as in `nvidia.com/gpu: 1`.
    limits: BTreeMap<String, Amount>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Toleration {
    /// The taint's key.
    key: String,
    /// The taint's value. Without it, any value is tolerated.
    value: Option<String>,
    /// The taint's effect. Without it, every effect is tolerated.
    #[schemars(extend("enum" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    effect: Option<String>,
}

impl Runtime {
    /// Reports what the API server would refuse only when the pod is made. `at` is this runtime's path.
    pub fn check(&self, build: &mut Build, at: &str) {
        let path = |field: &str, key: &str| FieldPath::from(format!("{at}.{field}")).key(key);
        for (name, variable) in &self.env {
            build.require_syntax(path("env", name), name, syntax::ENV_NAME);
            if matches!(variable, Variable::From(from) if from.secret_key_ref.is_some() == from.config_map_key_ref.is_some())
            {
                build.refuse(
                    path("env", name),
                    "set exactly one of `secretKeyRef` and `configMapKeyRef`",
                );
            }
        }
        for (index, _) in self
            .env_from
            .iter()
            .enumerate()
            .filter(|(_, from)| from.secret.is_some() == from.config_map.is_some())
        {
            build.refuse(
                format!("{at}.envFrom[{index}]"),
                "set exactly one of `secret` and `configMap`",
            );
        }
        for (key, value) in &self.node_selector {
            build.require_syntax(path("nodeSelector", key), key, syntax::QUALIFIED_NAME);
            build.require_syntax(path("nodeSelector", key), value, syntax::LABEL_VALUE);
        }
        let Resources { requests, limits } = &self.resources;
        for (field, (name, amount)) in requests
            .iter()
            .map(|each| ("resources.requests", each))
            .chain(limits.iter().map(|each| ("resources.limits", each)))
        {
            let (size, limit) = (amount.size(), limits.get(name).map(Amount::size));
            let standard = ["cpu", "memory", "ephemeral-storage"];
            if !(standard.contains(&name.as_str())
                || name.starts_with("hugepages-")
                || name.contains('/'))
            {
                let problem = invalid(path(field, name), format!("`{name}` is not a resource"));
                build.report(
                    problem
                        .hint("a device has a domain, as in `nvidia.com/gpu`")
                        .suggest(name, standard),
                );
            } else if size < Quantity::ZERO || (name.contains('/') && !size.is_whole()) {
                build.refuse(
                    path(field, name),
                    format!(
                        "`{name}` must be {}",
                        if size.is_whole() {
                            "at least 0"
                        } else {
                            "whole and at least 0"
                        }
                    ),
                );
            } else if limit
                .is_some_and(|limit| size > limit || (name.contains('/') && size != limit))
            {
                build.refuse(
                    path(field, name),
                    format!(
                        "the request for `{name}` must {} its limit",
                        if name.contains('/') {
                            "equal"
                        } else {
                            "not exceed"
                        }
                    ),
                );
            }
        }
    }

    /// This runtime over a more general one.
    pub fn over(mut self, general: &Runtime) -> Runtime {
        let mut merged = general.clone();
        merged.env.append(&mut self.env);
        merged.env_from.append(&mut self.env_from);
        merged.node_selector.append(&mut self.node_selector);
        merged.tolerations.append(&mut self.tolerations);
        if !self.resources.requests.is_empty() || !self.resources.limits.is_empty() {
            merged.resources = self.resources;
        }
        merged
    }

    pub fn container(&self, name: &str, image: &str) -> core::Container {
        let variable = |(name, variable): (&String, &Variable)| match variable {
            Variable::Text(text) => core::EnvVar {
                name: name.clone(),
                value: Some(text.clone()),
                value_from: None,
            },
            Variable::From(from) => {
                let source = core::EnvVarSource {
                    secret_key_ref: from.secret_key_ref.clone().map(|KeyRef { name, key }| {
                        core::SecretKeySelector {
                            name,
                            key,
                            optional: None,
                        }
                    }),
                    config_map_key_ref: from.config_map_key_ref.clone().map(
                        |KeyRef { name, key }| core::ConfigMapKeySelector {
                            name,
                            key,
                            optional: None,
                        },
                    ),
                    ..Default::default()
                };
                core::EnvVar {
                    name: name.clone(),
                    value: None,
                    value_from: Some(source),
                }
            }
        };
        let source = |from: &EnvSource| core::EnvFromSource {
            secret_ref: from.secret.clone().map(|name| core::SecretEnvSource {
                name,
                optional: None,
            }),
            config_map_ref: from
                .config_map
                .clone()
                .map(|name| core::ConfigMapEnvSource {
                    name,
                    optional: None,
                }),
            prefix: None,
        };
        let (mut requests, mut limits) = (
            quantities(&self.resources.requests),
            quantities(&self.resources.limits),
        );
        // Under a quota, a pod without requests is refused.
        for (name, default) in [("cpu", "100m"), ("memory", "128Mi")]
            .into_iter()
            .filter(|(name, _)| !limits.contains_key(*name))
        {
            requests
                .entry(name.into())
                .or_insert_with(|| Amount::from(default).quantity());
        }
        for (name, amount) in requests
            .iter()
            .filter(|(name, _)| name.contains('/') || name.starts_with("hugepages-"))
        {
            limits.entry(name.clone()).or_insert_with(|| amount.clone());
        }
        core::Container {
            name: name.into(),
            image: Some(image.into()),
            env: some(self.env.iter().map(variable).collect()),
            env_from: some(self.env_from.iter().map(source).collect()),
            resources: Some(core::ResourceRequirements {
                requests: some(requests),
                limits: some(limits),
                claims: None,
            }),
            ..Default::default()
        }
    }

    /// A pod that is placed as this runtime asks. Nodes with a device are usually tainted with its name.
    pub fn pod(&self, pull_secrets: &[String]) -> core::PodSpec {
        let names: std::collections::BTreeSet<&String> = self
            .resources
            .limits
            .keys()
            .chain(self.resources.requests.keys())
            .collect();
        let device = |name: &String| Toleration {
            key: name.clone(),
            value: None,
            effect: Some("NoSchedule".into()),
        };
        let all = self.tolerations.iter().cloned().chain(
            names
                .into_iter()
                .filter(|name| name.contains('/'))
                .map(device),
        );
        let toleration = |Toleration { key, value, effect }| {
            let operator = Some(if value.is_some() { "Equal" } else { "Exists" }.into());
            core::Toleration {
                key: Some(key),
                operator,
                value,
                effect,
                toleration_seconds: None,
            }
        };
        core::PodSpec {
            node_selector: some(self.node_selector.clone()),
            tolerations: some(all.map(toleration).collect()),
            image_pull_secrets: some(
                pull_secrets
                    .iter()
                    .map(|name| core::LocalObjectReference { name: name.clone() })
                    .collect(),
            ),
            ..Default::default()
        }
    }
}

/// One of the project's volumes, by name.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// The volume's name in the Project.
    #[schemars(extend("format" = "k8s-short-name"))]
    pub name: String,
    /// Where it appears in the container.
    #[schemars(pattern(r"^/"))]
    pub mount_path: String,
    /// A folder within the volume, to mount instead of all of it.
    sub_path: Option<String>,
    /// Mounts it read-only. A volume that is read-only in the Project always is.
    read_only: Option<bool>,
}

/// Checks mounts against the Project, where that is in the tree. `at` is the list's path.
pub fn volume_mounts(build: &mut Build, mounts: &[Mount], at: &str) -> Vec<core::VolumeMount> {
    let volumes = build
        .context
        .builtin_input("Project", "", build.namespace)
        .map(|project| project.object.value.at("spec.volumes").items());
    build.require_unique(
        mounts.iter().map(|mount| mount.mount_path.as_str()),
        |index| format!("{at}[{index}].mountPath"),
    );
    let mount = |(index, mount): (usize, &Mount)| {
        let volume =
            volumes.map(|volumes| volumes.iter().find(|volume| volume["name"] == *mount.name));
        if let Some(None) = volume {
            let problem = invalid(
                format!("{at}[{index}].name"),
                format!("Project/{} has no volume `{}`", build.namespace, mount.name),
            );
            build.report(
                problem.choose_from(
                    &mount.name,
                    volumes
                        .unwrap_or_default()
                        .iter()
                        .map(|volume| volume["name"].text()),
                ),
            );
        }
        if let Some(sub_path) = &mount.sub_path {
            build.require_syntax(
                format!("{at}[{index}].subPath"),
                sub_path,
                syntax::RELATIVE_PATH,
            );
        }
        let read_only = mount.read_only == Some(true)
            || volume
                .flatten()
                .is_some_and(|volume| volume["readOnly"].is_true());
        let Mount {
            name,
            mount_path,
            sub_path,
            ..
        } = mount.clone();
        core::VolumeMount {
            name,
            mount_path,
            sub_path,
            read_only: read_only.then_some(true),
            ..Default::default()
        }
    };
    mounts.iter().enumerate().map(mount).collect()
}

/// The claims behind some mounts, each once.
pub fn claim_volumes<'a>(mounts: impl IntoIterator<Item = &'a Mount>) -> Vec<core::Volume> {
    let names: std::collections::BTreeSet<&String> =
        mounts.into_iter().map(|mount| &mount.name).collect();
    let claim = |name: &String| {
        Some(core::PersistentVolumeClaimVolumeSource {
            claim_name: name.clone(),
            read_only: None,
        })
    };
    names
        .into_iter()
        .map(|name| core::Volume {
            name: name.clone(),
            persistent_volume_claim: claim(name),
            ..Default::default()
        })
        .collect()
}
