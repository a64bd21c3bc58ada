//! An App's pod template. It meets the restricted Pod Security Standard.

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::mesh::Mesh;
use super::{App, PORT_NAME, app_label, volumes};
use crate::builtins::build::Build;
use crate::builtins::manifest::non_empty;
use crate::builtins::project::Volume;
use crate::builtins::workload::{PodVolumes, check_sharing, image_pull_secrets, security};

const DEFAULT_PORT: i32 = 8080;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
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

pub fn template(
    build: &mut Build,
    app: &App,
    mesh: Mesh,
    mounted: &[Volume],
) -> core::PodTemplateSpec {
    let mut labels = build.labels();
    labels.extend(app_label(build.name));
    let mut metadata = ObjectMeta {
        labels: Some(labels),
        ..Default::default()
    };
    mesh.request_proxy(&mut metadata);

    if app.replicas.may_be_several() {
        check_sharing(build, &app.volumes, "spec.volumes", "the App's replicas");
    }
    let mut storage = PodVolumes::new(build, &app.volumes);
    if app.volumes.iter().all(|mount| mount.mount_path != "/tmp") {
        storage.mount_empty_dir("/tmp", "beget-tmp");
    }
    let spec = core::PodSpec {
        containers: vec![container(app, build.name, storage.mounts)],
        volumes: Some(storage.volumes),
        service_account_name: Some(build.name.into()),
        security_context: Some(security_context(build, app, mounted)),
        image_pull_secrets: image_pull_secrets(&app.image_pull_secrets),
        ..app.runtime.pod()
    };
    core::PodTemplateSpec {
        metadata: Some(metadata),
        spec: Some(spec),
    }
}

fn security_context(build: &Build, app: &App, mounted: &[Volume]) -> core::PodSecurityContext {
    let mut context = security::restricted_pod();
    context.run_as_user = user(build, app);
    if volumes::needs_group(build, &app.volumes, mounted) {
        context = security::with_shared_group(context);
    }
    context
}

/// Without one, the image's user runs it.
fn user(build: &Build, app: &App) -> Option<i64> {
    match app.run_as_user {
        Some(user) => Some(i64::from(user)),
        None if security::is_declared_restricted(build) => Some(security::DEFAULT_USER),
        None => None,
    }
}

fn container(app: &App, name: &str, mounts: Vec<core::VolumeMount>) -> core::Container {
    core::Container {
        command: non_empty(app.command.clone()),
        args: non_empty(app.args.clone()),
        ports: Some(vec![core::ContainerPort {
            name: Some(PORT_NAME.into()),
            container_port: app.port.unwrap_or(DEFAULT_PORT),
            ..Default::default()
        }]),
        readiness_probe: app.readiness.as_ref().map(Probe::to_probe),
        liveness_probe: app.liveness.as_ref().map(Probe::to_probe),
        startup_probe: app.startup.as_ref().map(Probe::to_probe),
        security_context: Some(core::SecurityContext {
            read_only_root_filesystem: Some(!app.writable_root),
            ..security::restricted_container()
        }),
        volume_mounts: Some(mounts),
        ..app.runtime.container(name, &app.image)
    }
}

impl Probe {
    fn to_probe(&self) -> core::Probe {
        let port = match self.port {
            Some(number) => IntOrString::Int(number),
            None => IntOrString::String(PORT_NAME.into()),
        };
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
