//! Container: a development container, reached by SSH inside TLS through Contour.

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{VERBATIM, annotate, annotated, match_labels, string_map, strings};
use super::spec::Spec;
use super::ssh;
use super::workload::{Mount, PodVolumes, Runtime, SERVICE_ACCOUNT, image_pull_secrets};
use crate::digest::{sha256, with_suffix};
use crate::syntax;
use crate::value::value;

const HTTP_PROXY: ChildType = ChildType::new("projectcontour.io/v1", "HTTPProxy");
const CERTIFICATE: ChildType = ChildType::new("cert-manager.io/v1", "Certificate");

const SCRIPT: &str = include_str!("container.sh");
const SERVICE_PORT: i32 = 22;
/// The annotation that tells the owners how to log in.
const LOGIN_ANNOTATION: &str = "beget.dev/ssh";

/// A development container that its owners reach by SSH at `<name>.<namespace>.ssh.<domain>`. A change to anything but
/// `sshKeys` replaces the pod, so keep work on a volume.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// The container image. It must hold `sh` and OpenSSH's `sshd` and `ssh-keygen`, and is started as root.
    #[schemars(length(min = 1))]
    image: String,
    /// The public keys that may log in, each a line of a `.pub` file. Removing one revokes it.
    ssh_keys: Vec<String>,
    /// The account to log in to, which must exist in the image. The default is `root`.
    #[schemars(pattern(r"^[a-z_][a-z0-9_-]{0,31}$"))]
    user: Option<String>,
    /// A Secret whose `ssh-privatekey` is the host's key. Without it, each new pod makes a new one.
    #[schemars(extend("format" = "k8s-long-name"))]
    host_key_secret: Option<String>,
    /// The project's volumes to mount.
    #[serde(default)]
    volumes: Vec<Mount>,
    /// Secrets for pulling the image.
    #[serde(default)]
    image_pull_secrets: Vec<String>,
    #[serde(flatten)]
    runtime: Runtime,
}

impl Spec for Container {
    const CHILDREN: &[ChildType] = &[
        ChildType::of::<apps::Deployment>(),
        ChildType::of::<core::Service>(),
        ChildType::of::<core::ConfigMap>(),
        HTTP_PROXY,
        CERTIFICATE,
    ];

    fn expand(self, build: &mut Build) {
        let names = Names::new(build);
        build.require_syntax("metadata.name", build.name, syntax::DNS_LABEL);
        build.claim("metadata.name", format!("the SSH host `{}`", names.host));
        self.runtime.check(build, "spec");
        self.check_keys(build);

        let user = self.user.as_deref().unwrap_or("root");
        let sshd_config = ssh::sshd_config(user);
        let login = ssh::login_command(user, &names.host);
        self.add_config_map(build, &names, &sshd_config);
        let template = self.pod_template(build, &names, &sshd_config);
        add_deployment(build, &names, template, &login);
        add_service(build, &names);
        add_certificate(build, &names);
        add_http_proxy(build, &names, &login);
    }
}

/// The children's names. None can be an App's, as no App can have a dot in its name, or guess the hash.
struct Names {
    host: String,
    /// Of the ConfigMap, the Certificate and the HTTPProxy.
    dotted: String,
    /// Of the Service, whose name can have no dot, and of the Deployment.
    hashed: String,
    tls_secret: String,
}

impl Names {
    fn new(build: &mut Build) -> Names {
        let domain = build.domain();
        let name = build.name;
        Names {
            host: format!("{name}.{}.ssh.{domain}", build.namespace),
            dotted: format!("{name}.ssh"),
            hashed: with_suffix(&format!("ssh-{name}"), &sha256(name)[..6], 63),
            tls_secret: format!("{name}.ssh-tls"),
        }
    }
}

impl Container {
    fn check_keys(&self, build: &mut Build) {
        for (index, key) in self.ssh_keys.iter().enumerate() {
            if !ssh::is_public_key(key.trim()) {
                let field = format!("spec.sshKeys[{index}]");
                let problem = invalid(field, "this is not one SSH public key")
                    .hint("paste the one line of a file such as ~/.ssh/id_ed25519.pub");
                build.report(problem);
            }
        }
    }

    fn add_config_map(&self, build: &mut Build, names: &Names, sshd_config: &str) {
        let data = string_map([
            ("sshd_config", sshd_config),
            ("authorized_keys", &ssh::authorized_keys(&self.ssh_keys)),
        ]);
        build.add(core::ConfigMap {
            metadata: annotated(build.meta(&names.dotted), VERBATIM),
            data: Some(data),
            ..Default::default()
        });
    }

    fn pod_template(
        &self,
        build: &mut Build,
        names: &Names,
        sshd_config: &str,
    ) -> core::PodTemplateSpec {
        let mut metadata = ObjectMeta {
            labels: Some(build.labels()),
            ..Default::default()
        };
        // sshd reads its settings once, so new ones need a new pod. It reads the keys at each login.
        let digest = &sha256(sshd_config)[..10];
        annotate(&mut metadata, "beget.dev/sshd-config", digest);
        let PodVolumes { volumes, mounts } = self.pod_volumes(build, names);
        let spec = core::PodSpec {
            containers: vec![self.sshd_container(mounts)],
            volumes: Some(volumes),
            hostname: Some(build.name.into()),
            service_account_name: Some(SERVICE_ACCOUNT.into()),
            enable_service_links: Some(false),
            image_pull_secrets: image_pull_secrets(&self.image_pull_secrets),
            ..self.runtime.pod()
        };
        core::PodTemplateSpec {
            metadata: Some(metadata),
            spec: Some(spec),
        }
    }

    fn pod_volumes(&self, build: &mut Build, names: &Names) -> PodVolumes {
        let mut volumes = PodVolumes::new(build, &self.volumes);
        // It is mounted whole, as a mount with `subPath` would never see a key go.
        volumes.mount("/etc/beget", config_map_volume(&names.dotted));
        volumes.mount_empty_dir("/run/beget", "beget-state");
        if let Some(secret) = &self.host_key_secret {
            volumes.mount("/etc/beget-host-key", host_key_volume(secret));
        }
        volumes
    }

    fn sshd_container(&self, mounts: Vec<core::VolumeMount>) -> core::Container {
        core::Container {
            command: Some(strings(["/bin/sh", "-c", SCRIPT])),
            ports: Some(vec![core::ContainerPort {
                name: Some("ssh".into()),
                container_port: ssh::PORT,
                ..Default::default()
            }]),
            startup_probe: Some(core::Probe {
                tcp_socket: Some(core::TCPSocketAction {
                    port: IntOrString::Int(ssh::PORT),
                    host: None,
                }),
                period_seconds: Some(2),
                failure_threshold: Some(60),
                ..Default::default()
            }),
            security_context: Some(core::SecurityContext {
                run_as_user: Some(0),
                // Some runtimes grant neither by default, and sshd needs both.
                capabilities: Some(core::Capabilities {
                    add: Some(strings(["AUDIT_WRITE", "SYS_CHROOT"])),
                    drop: None,
                }),
                ..Default::default()
            }),
            volume_mounts: Some(mounts),
            ..self.runtime.container("sshd", &self.image)
        }
    }
}

fn config_map_volume(config_map: &str) -> core::Volume {
    core::Volume {
        name: "beget-ssh".into(),
        config_map: Some(core::ConfigMapVolumeSource {
            name: config_map.into(),
            ..Default::default()
        }),
        ..Default::default()
    }
}

fn host_key_volume(secret: &str) -> core::Volume {
    let key = core::KeyToPath {
        key: "ssh-privatekey".into(),
        path: "key".into(),
        mode: Some(0o400),
    };
    core::Volume {
        name: "beget-host-key".into(),
        secret: Some(core::SecretVolumeSource {
            secret_name: Some(secret.into()),
            items: Some(vec![key]),
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// Flux's dry run refuses a bare Pod whose account is new too, or whose predecessor still holds the quota. A
/// StatefulSet would wait for a lost node to confirm that its pod is gone.
fn add_deployment(build: &mut Build, names: &Names, template: core::PodTemplateSpec, login: &str) {
    let mut metadata = annotated(build.meta(&names.hashed), VERBATIM);
    annotate(&mut metadata, LOGIN_ANNOTATION, login);
    let spec = apps::DeploymentSpec {
        replicas: Some(1),
        // The old pod gives up its share of the quota, and its volumes, before the new one is made.
        strategy: Some(apps::DeploymentStrategy {
            type_: Some("Recreate".into()),
            rolling_update: None,
        }),
        selector: match_labels(build.labels()),
        template,
        ..Default::default()
    };
    build.add(apps::Deployment {
        metadata,
        spec: Some(spec),
        status: None,
    });
}

fn add_service(build: &mut Build, names: &Names) {
    let port = core::ServicePort {
        name: Some("ssh".into()),
        port: SERVICE_PORT,
        target_port: Some(IntOrString::Int(ssh::PORT)),
        ..Default::default()
    };
    let spec = core::ServiceSpec {
        selector: Some(build.labels()),
        ports: Some(vec![port]),
        ..Default::default()
    };
    build.add(core::Service {
        metadata: build.meta(&names.hashed),
        spec: Some(spec),
        status: None,
    });
}

fn add_certificate(build: &mut Build, names: &Names) {
    let issuer = build.value("ingress.issuer", syntax::DNS_SUBDOMAIN);
    let spec = value!({
        "secretName": names.tls_secret,
        "dnsNames": [names.host],
        "issuerRef": {"kind": "ClusterIssuer", "name": issuer},
    });
    build.add_custom(CERTIFICATE, build.meta(&names.dotted), spec);
}

fn add_http_proxy(build: &mut Build, names: &Names, login: &str) {
    let mut class = build.optional_value("ssh.className", syntax::DNS_SUBDOMAIN);
    if class.is_none() {
        class = build.optional_value("ingress.className", syntax::DNS_SUBDOMAIN);
    }
    let spec = value!({
        "ingressClassName": class,
        "virtualhost": {"fqdn": names.host, "tls": {"secretName": names.tls_secret}},
        "tcpproxy": {"services": [{"name": names.hashed, "port": SERVICE_PORT}]},
    });
    let metadata = annotated(build.meta(&names.dotted), [(LOGIN_ANNOTATION, login)]);
    build.add_custom(HTTP_PROXY, metadata, spec);
}
