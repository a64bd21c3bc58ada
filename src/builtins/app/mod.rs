//! App: the golden path for a web service.

mod access;
mod entra;
mod mesh;
mod network;

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::autoscaling::v2 as autoscaling;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1::ServiceBackendPort;
use k8s_openapi::api::policy::v1 as policy;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, Labels, VERBATIM, annotated, labels, some, strings};
use super::workload::{
    EnvSource, Mount, Runtime, SERVICE_ACCOUNT, add_ingress, claim_volumes, volume_mounts,
};
use crate::syntax;
use crate::value::Value;
use mesh::Mesh;

const PORT_NAME: &str = "http";

/// A web service with its scaling, ingress and identity. It can call no one, and no one can call it, but as
/// `accessPolicy` says. Others reach it at `http://<name>.<namespace>`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct App {
    /// The container image. It must run as a user other than root, by number, unless `runAsUser` is set.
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
    /// The user to run as, in place of the image's.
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

/// With `max` above `min`, an autoscaler chooses.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Replicas {
    /// The default is 2.
    #[schemars(range(min = 0))]
    min: Option<i32>,
    /// The default is 4, or `min` if that is more.
    #[schemars(range(min = 0))]
    max: Option<i32>,
    /// The use of CPU to aim for, as a percentage of the request. The default is 50.
    #[schemars(range(min = 1))]
    cpu_threshold_percentage: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Probe {
    /// The path to GET.
    #[schemars(pattern(r"^/"))]
    path: String,
    /// The default is the app's port.
    #[schemars(range(min = 1, max = 65535))]
    port: Option<i32>,
    /// Seconds before the first try.
    #[schemars(range(min = 0))]
    initial_delay: Option<i32>,
    /// Seconds between tries.
    #[schemars(range(min = 1))]
    period_seconds: Option<i32>,
    /// Seconds to wait for an answer.
    #[schemars(range(min = 1))]
    timeout: Option<i32>,
    /// How many tries in a row must fail.
    #[schemars(range(min = 1))]
    failure_threshold: Option<i32>,
}

impl Spec for App {
    const CHILDREN: &str = "apps/v1/Deployment v1/Service v1/ServiceAccount autoscaling/v2/HorizontalPodAutoscaler \
        policy/v1/PodDisruptionBudget networking.k8s.io/v1/Ingress networking.k8s.io/v1/NetworkPolicy \
        security.istio.io/v1/AuthorizationPolicy?mesh=istio security.istio.io/v1/PeerAuthentication?mesh=istio \
        policy.linkerd.io/v1beta3/Server?mesh=linkerd policy.linkerd.io/v1alpha1/AuthorizationPolicy?mesh=linkerd \
        policy.linkerd.io/v1alpha1/MeshTLSAuthentication?mesh=linkerd nais.io/v1/AzureAdApplication?entraId";

    fn expand(mut self, build: &mut Build) {
        let (name, mesh) = (build.name, Mesh::of(build));
        build.require_syntax("metadata.name", name, syntax::DNS_1035_LABEL);
        if name == SERVICE_ACCOUNT || name == "default" {
            build.refuse(
                "metadata.name",
                format!(
                    "`{name}` is a service account that other pods use, and an App needs its own"
                ),
            );
        }
        self.runtime.check(build, "spec");
        let hosts = self.hosts(build);
        let access = self.access_policy.resolve(build, !hosts.is_empty());
        network::add(build, &access, mesh);
        mesh.add_policy(build, &access);
        if let secret @ Some(_) = self.entra_id.add(build, &self.access_policy, &hosts) {
            self.runtime.env_from.push(EnvSource {
                secret,
                config_map: None,
            });
        }
        if !hosts.is_empty() {
            add_ingress(
                build,
                name,
                hosts,
                name,
                ServiceBackendPort {
                    number: Some(80),
                    name: None,
                },
            );
        }
        build.add(core::ServiceAccount {
            metadata: build.meta(name),
            ..Default::default()
        });
        let port = core::ServicePort {
            name: Some(PORT_NAME.into()),
            port: 80,
            target_port: Some(IntOrString::String(PORT_NAME.into())),
            ..Default::default()
        };
        let spec = Some(core::ServiceSpec {
            selector: Some(app_label(name)),
            ports: Some(vec![port]),
            ..Default::default()
        });
        build.add(core::Service {
            metadata: build.meta(name),
            spec,
            status: None,
        });
        let spec = policy::PodDisruptionBudgetSpec {
            max_unavailable: Some(IntOrString::Int(1)),
            selector: Some(selector(name)),
            ..Default::default()
        };
        build.add(policy::PodDisruptionBudget {
            metadata: build.meta(name),
            spec: Some(spec),
            status: None,
        });
        let (replicas, template) = (
            self.replicas.add_autoscaler(build),
            self.template(build, mesh),
        );
        let has_variables = Value::of(&template).to_string().contains("${");
        let spec = Some(apps::DeploymentSpec {
            replicas,
            selector: selector(name),
            template,
            ..Default::default()
        });
        build.add(apps::Deployment {
            metadata: annotated(
                build.meta(name),
                VERBATIM.into_iter().filter(|_| has_variables),
            ),
            spec,
            status: None,
        });
    }
}

/// The label by which policies, and NAIS's operators, know an app's pods.
fn app_label(name: &str) -> Labels {
    labels([("app", name)])
}

fn selector(name: &str) -> LabelSelector {
    LabelSelector {
        match_labels: Some(app_label(name)),
        match_expressions: None,
    }
}

impl App {
    fn hosts(&self, build: &mut Build) -> Vec<String> {
        let host = |(index, name): (usize, &String)| {
            let host = if name.contains('.') {
                name.clone()
            } else {
                format!("{name}.{}", build.domain())
            };
            build.require_syntax(format!("spec.ingresses[{index}]"), &host, syntax::HOST);
            host
        };
        let hosts: Vec<String> = self.ingresses.iter().enumerate().map(host).collect();
        build.require_unique(hosts.iter().map(String::as_str), |index| {
            format!("spec.ingresses[{index}]")
        });
        hosts
    }

    /// It meets the restricted Pod Security Standard.
    fn template(&self, build: &mut Build, mesh: Mesh) -> core::PodTemplateSpec {
        let (mut mounts, mut volumes) = (
            volume_mounts(build, &self.volumes, "spec.volumes"),
            claim_volumes(&self.volumes),
        );
        if mounts.iter().all(|mount| mount.mount_path != "/tmp") {
            mounts.push(core::VolumeMount {
                name: "beget-tmp".into(),
                mount_path: "/tmp".into(),
                ..Default::default()
            });
            volumes.push(core::Volume {
                name: "beget-tmp".into(),
                empty_dir: Some(Default::default()),
                ..Default::default()
            });
        }
        let container = core::Container {
            command: some(self.command.clone()),
            args: some(self.args.clone()),
            ports: Some(vec![core::ContainerPort {
                name: Some(PORT_NAME.into()),
                container_port: self.port.unwrap_or(8080),
                ..Default::default()
            }]),
            readiness_probe: self.readiness.as_ref().map(Probe::to_probe),
            liveness_probe: self.liveness.as_ref().map(Probe::to_probe),
            startup_probe: self.startup.as_ref().map(Probe::to_probe),
            security_context: Some(core::SecurityContext {
                allow_privilege_escalation: Some(false),
                capabilities: Some(core::Capabilities {
                    drop: strings(["ALL"]),
                    add: None,
                }),
                read_only_root_filesystem: Some(!self.writable_root),
                ..Default::default()
            }),
            volume_mounts: Some(mounts),
            ..self.runtime.container(build.name, &self.image)
        };
        let spec = core::PodSpec {
            containers: vec![container],
            volumes: Some(volumes),
            service_account_name: Some(build.name.into()),
            security_context: Some(core::PodSecurityContext {
                run_as_non_root: Some(true),
                run_as_user: self.run_as_user.map(i64::from),
                seccomp_profile: Some(core::SeccompProfile {
                    type_: "RuntimeDefault".into(),
                    localhost_profile: None,
                }),
                ..Default::default()
            }),
            ..self.runtime.pod(&self.image_pull_secrets)
        };
        let metadata = ObjectMeta {
            labels: Some(
                build
                    .labels()
                    .into_iter()
                    .chain(app_label(build.name))
                    .collect(),
            ),
            ..Default::default()
        };
        core::PodTemplateSpec {
            metadata: Some(mesh.injected(metadata)),
            spec: Some(spec),
        }
    }
}

impl Replicas {
    /// Gives the fixed number instead if there is nothing to choose. With both, the applier would fight the autoscaler.
    fn add_autoscaler(&self, build: &mut Build) -> Option<i32> {
        let min = self.min.unwrap_or(self.max.unwrap_or(2).min(2));
        let max = self.max.unwrap_or(min.max(4));
        if min == max {
            return Some(min);
        }
        if min > max || min == 0 {
            build.refuse(
                "spec.replicas.min",
                if min == 0 {
                    "`min` can be 0 only if `max` is too"
                } else {
                    "`min` must not exceed `max`"
                },
            );
        }
        let target = autoscaling::MetricTarget {
            type_: "Utilization".into(),
            average_utilization: self.cpu_threshold_percentage.or(Some(50)),
            ..Default::default()
        };
        let metric = autoscaling::MetricSpec {
            type_: "Resource".into(),
            resource: Some(autoscaling::ResourceMetricSource {
                name: "cpu".into(),
                target,
            }),
            ..Default::default()
        };
        let scale_target_ref = autoscaling::CrossVersionObjectReference {
            api_version: Some("apps/v1".into()),
            kind: "Deployment".into(),
            name: build.name.into(),
        };
        let spec = autoscaling::HorizontalPodAutoscalerSpec {
            min_replicas: Some(min),
            max_replicas: max,
            metrics: Some(vec![metric]),
            scale_target_ref,
            behavior: None,
        };
        build.add(autoscaling::HorizontalPodAutoscaler {
            metadata: build.meta(build.name),
            spec: Some(spec),
            status: None,
        });
        None
    }
}

impl Probe {
    fn to_probe(&self) -> core::Probe {
        let port = self
            .port
            .map_or(IntOrString::String(PORT_NAME.into()), IntOrString::Int);
        core::Probe {
            http_get: Some(core::HTTPGetAction {
                path: Some(self.path.clone()),
                port,
                ..Default::default()
            }),
            initial_delay_seconds: self.initial_delay,
            period_seconds: self.period_seconds,
            timeout_seconds: self.timeout,
            failure_threshold: self.failure_threshold,
            ..Default::default()
        }
    }
}
