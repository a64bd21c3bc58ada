//! App: the golden path for a web service.

mod access;
mod entra;
mod mesh;
mod network;
mod pod;
mod replicas;
mod sidecar;
mod volumes;

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::autoscaling::v2 as autoscaling;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::api::policy::v1 as policy;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::Build;
use super::child_type::ChildType;
use super::ingress::add_ingress;
use super::manifest::{Labels, annotate, match_labels, string_map, verbatim_if_needed};
use super::project::{self, Volume};
use super::spec::Spec;
use super::workload::{EnvSource, Mount, Runtime, SERVICE_ACCOUNT, Sharing, sharing};
use crate::syntax;
use crate::value::Value;
use mesh::Mesh;
use pod::Probe;
use replicas::Replicas;

const PORT_NAME: &str = "http";
const SERVICE_PORT: i32 = 80;

/// A web service with its scaling, ingress and identity. It can call no one, and no one can call it, but as
/// `accessPolicy` says. Others reach it at `http://<name>.<namespace>`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct App {
    /// The container image. It must run as a user other than root, by number, unless `runAsUser` gives one.
    #[schemars(length(min = 1))]
    image: String,
    /// The port that it listens on. The default is 8080.
    #[schemars(range(min = 1, max = 65535))]
    port: Option<i32>,
    /// Replaces the image's entrypoint.
    #[serde(default)]
    command: Vec<String>,
    /// Replaces the image's arguments.
    #[serde(default)]
    args: Vec<String>,
    /// How many pods to run.
    #[serde(default)]
    replicas: Replicas,
    /// Says when a pod may get traffic.
    readiness: Option<Probe>,
    /// Says when a pod must be restarted.
    liveness: Option<Probe>,
    /// Holds the other probes off until a slow start is over.
    startup: Option<Probe>,
    /// Hosts to serve. `store` is `store.<domain>`, and a name with a dot is the whole host.
    #[serde(default)]
    ingresses: Vec<String>,
    /// An Entra ID client, whose credentials the pods get as `AZURE_*` variables.
    #[serde(default)]
    entra_id: entra::EntraId,
    /// Who may call this app, and whom it may call. A call needs a rule on both sides.
    #[serde(default)]
    access_policy: access::AccessPolicy,
    /// The project's volumes to mount.
    #[serde(default)]
    volumes: Vec<Mount>,
    /// The user to run as, in place of the image's. The default is 1000 under a Project's `podSecurity: restricted`.
    #[schemars(range(min = 1))]
    run_as_user: Option<i32>,
    /// Lets it write outside `/tmp` and its volumes.
    #[serde(default)]
    writable_root: bool,
    /// Secrets for pulling the image.
    #[serde(default)]
    image_pull_secrets: Vec<String>,
    #[serde(flatten)]
    runtime: Runtime,
}

impl Spec for App {
    const CHILDREN: &[ChildType] = &[
        ChildType::of::<apps::Deployment>(),
        ChildType::of::<core::Service>(),
        ChildType::of::<core::ServiceAccount>(),
        ChildType::of::<autoscaling::HorizontalPodAutoscaler>(),
        ChildType::of::<policy::PodDisruptionBudget>(),
        ChildType::of::<networking::Ingress>(),
        ChildType::of::<networking::NetworkPolicy>(),
        mesh::ISTIO_AUTHORIZATION.if_value_equals("mesh", "istio"),
        mesh::ISTIO_AUTHENTICATION.if_value_equals("mesh", "istio"),
        mesh::LINKERD_SERVER.if_value_equals("mesh", "linkerd"),
        mesh::LINKERD_AUTHORIZATION.if_value_equals("mesh", "linkerd"),
        mesh::LINKERD_AUTHENTICATION.if_value_equals("mesh", "linkerd"),
        entra::APPLICATION.if_value_is_set("entraId"),
        project::IAM_ROLE.if_value_is_set("aws"),
    ];

    fn expand(mut self, build: &mut Build) {
        let mesh = Mesh::of(build);
        check_name(build);
        self.runtime.check(build, "spec");
        let hosts = self.hosts(build);
        let access = self.access_policy.resolve(build, &hosts);
        network::add_policy(build, &access, mesh);
        mesh.add_policy(build, &access);
        sidecar::check(build, mesh);
        if let Some(secret) = self.entra_id.add_client(build, &self.access_policy, &hosts) {
            self.runtime.env_from.push(EnvSource {
                secret: Some(secret),
                config_map: None,
            });
        }
        if !hosts.is_empty() {
            add_ingress(build, build.name, hosts, ingress_backend(build.name));
        }
        volumes::check_unknown(build, &self.volumes);
        let mounted = volumes::mounted(build, &self.volumes);
        add_service_account(build, &mounted);
        add_service(build);
        add_disruption_budget(build);
        self.replicas.add_autoscaler(build, mesh);
        self.add_deployment(build, mesh, &mounted);
    }
}

impl App {
    fn hosts(&self, build: &mut Build) -> Vec<String> {
        let mut hosts = Vec::new();
        for (index, name) in self.ingresses.iter().enumerate() {
            let host = if name.contains('.') {
                name.clone()
            } else {
                format!("{name}.{}", build.domain())
            };
            build.require_syntax(format!("spec.ingresses[{index}]"), &host, syntax::HOST);
            hosts.push(host);
        }
        build.require_unique(&hosts, |index| format!("spec.ingresses[{index}]"));
        hosts
    }

    fn add_deployment(&self, build: &mut Build, mesh: Mesh, mounted: &[Volume]) {
        let template = pod::template(build, self, mesh, mounted);
        let mut metadata = verbatim_if_needed(build.meta(build.name), &Value::of(&template));
        self.entra_id.request_restarts(&mut metadata);
        let spec = apps::DeploymentSpec {
            replicas: self.replicas.fixed(),
            selector: selector(build.name),
            strategy: self.needs_one_node(build, mounted).then(stop_first),
            template,
            ..Default::default()
        };
        build.add(apps::Deployment {
            metadata,
            spec: Some(spec),
            status: None,
        });
    }

    /// `mounted` has the Project's volumes. Without a Project, other claims have never been looked at.
    fn needs_one_node(&self, build: &Build, mounted: &[Volume]) -> bool {
        let is_exclusive = |mount| sharing(build, mount) != Sharing::Free;
        mounted.iter().any(Volume::is_for_one_node)
            || (build.project().is_some() && self.volumes.iter().any(is_exclusive))
    }
}

fn check_name(build: &mut Build) {
    let name = build.name;
    build.require_syntax("metadata.name", name, syntax::DNS_1035_LABEL);
    if name == SERVICE_ACCOUNT || name == "default" {
        build.refuse(
            "metadata.name",
            format!("`{name}` is a service account that other pods use, and an App needs its own"),
        );
    }
}

/// By default an old pod stays until a new one is ready, which on another node would wait for its volume for ever.
/// `Recreate` would do too, but the server refuses to apply it over the defaults of a rolling update.
fn stop_first() -> apps::DeploymentStrategy {
    apps::DeploymentStrategy {
        type_: Some("RollingUpdate".into()),
        rolling_update: Some(apps::RollingUpdateDeployment {
            max_surge: Some(IntOrString::Int(0)),
            max_unavailable: Some(IntOrString::String("100%".into())),
        }),
    }
}

fn add_service_account(build: &mut Build, mounted: &[Volume]) {
    let mut metadata = build.meta(build.name);
    if let Some(arn) = project::add_app_role(build, mounted) {
        annotate(&mut metadata, project::ROLE_ANNOTATION, &arn);
    }
    build.add(core::ServiceAccount {
        metadata,
        ..Default::default()
    });
}

fn ingress_backend(service: &str) -> networking::IngressServiceBackend {
    networking::IngressServiceBackend {
        name: service.into(),
        port: Some(networking::ServiceBackendPort {
            number: Some(SERVICE_PORT),
            name: None,
        }),
    }
}

fn add_service(build: &mut Build) {
    let port = core::ServicePort {
        name: Some(PORT_NAME.into()),
        port: SERVICE_PORT,
        target_port: Some(IntOrString::String(PORT_NAME.into())),
        ..Default::default()
    };
    let spec = core::ServiceSpec {
        selector: Some(app_label(build.name)),
        ports: Some(vec![port]),
        ..Default::default()
    };
    build.add(core::Service {
        metadata: build.meta(build.name),
        spec: Some(spec),
        status: None,
    });
}

fn add_disruption_budget(build: &mut Build) {
    let spec = policy::PodDisruptionBudgetSpec {
        max_unavailable: Some(IntOrString::Int(1)),
        selector: Some(selector(build.name)),
        ..Default::default()
    };
    build.add(policy::PodDisruptionBudget {
        metadata: build.meta(build.name),
        spec: Some(spec),
        status: None,
    });
}

/// The label by which policies, and NAIS's operators, know an app's pods.
fn app_label(name: &str) -> Labels {
    string_map([("app", name)])
}

fn selector(name: &str) -> LabelSelector {
    match_labels(app_label(name))
}
