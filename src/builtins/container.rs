//! Container: a development container, reached by SSH inside TLS through Contour.

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, VERBATIM, annotated, invalid, labels, strings};
use super::workload::{Mount, Runtime, SERVICE_ACCOUNT, claim_volumes, volume_mounts};
use crate::digest::{sha256, with_suffix};
use crate::syntax;
use crate::value::value;

const PORT: i32 = 2222;
const SCRIPT: &str = include_str!("container.sh");
const CLIENT: &str = "openssl s_client -quiet -verify_quiet -verify_return_error -verify_hostname %h -connect %h:443 -servername %h";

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
    const CHILDREN: &str = "apps/v1/Deployment v1/Service v1/ConfigMap projectcontour.io/v1/HTTPProxy cert-manager.io/v1/Certificate";

    fn expand(self, build: &mut Build) {
        let (domain, user) = (build.domain(), self.user.as_deref().unwrap_or("root"));
        let host = format!("{}.{}.ssh.{domain}", build.name, build.namespace);
        build.require_syntax("metadata.name", build.name, syntax::DNS_LABEL);
        build.claim("metadata.name", format!("the SSH host `{host}`"));
        self.runtime.check(build, "spec");
        for (index, _) in self
            .ssh_keys
            .iter()
            .enumerate()
            .filter(|(_, key)| !is_public_key(key.trim()))
        {
            let problem = invalid(
                format!("spec.sshKeys[{index}]"),
                "this is not one SSH public key",
            );
            build
                .report(problem.hint("paste the one line of a file such as ~/.ssh/id_ed25519.pub"));
        }
        // No App can have a dot in its name, or guess the hash.
        let (name, service) = (
            format!("{}.ssh", build.name),
            with_suffix(&format!("ssh-{}", build.name), &sha256(build.name)[..6], 63),
        );
        let (settings, keys) = (
            sshd_config(user),
            self.ssh_keys
                .iter()
                .map(|key| format!("{}\n", key.trim()))
                .collect::<String>(),
        );
        let data = Some(labels([
            ("sshd_config", &settings),
            ("authorized_keys", &keys),
        ]));
        build.add(core::ConfigMap {
            metadata: annotated(build.meta(&name), VERBATIM),
            data,
            ..Default::default()
        });

        let command = format!("ssh -o ProxyCommand='{CLIENT}' {user}@{host}");
        let annotation = ("beget.dev/ssh", command.as_str());
        let spec = self.deployment(build, &name, &settings);
        build.add(apps::Deployment {
            metadata: annotated(
                build.meta(&service),
                VERBATIM.into_iter().chain([annotation]),
            ),
            spec: Some(spec),
            status: None,
        });

        let port = core::ServicePort {
            name: Some("ssh".into()),
            port: 22,
            target_port: Some(IntOrString::Int(PORT)),
            ..Default::default()
        };
        let spec = Some(core::ServiceSpec {
            selector: Some(build.labels()),
            ports: Some(vec![port]),
            ..Default::default()
        });
        build.add(core::Service {
            metadata: build.meta(&service),
            spec,
            status: None,
        });

        let (secret, issuer) = (
            format!("{name}-tls"),
            build.value("ingress.issuer", syntax::DNS_SUBDOMAIN),
        );
        let spec = value!({"secretName": secret, "dnsNames": [host], "issuerRef": {"kind": "ClusterIssuer", "name": issuer}});
        build.add_custom("cert-manager.io/v1", "Certificate", build.meta(&name), spec);
        let class = build
            .optional_value("ssh.className", syntax::DNS_SUBDOMAIN)
            .or_else(|| build.optional_value("ingress.className", syntax::DNS_SUBDOMAIN));
        let spec = value!({
            "ingressClassName": class,
            "virtualhost": {"fqdn": host, "tls": {"secretName": secret}},
            "tcpproxy": {"services": [{"name": service, "port": 22}]},
        });
        build.add_custom(
            "projectcontour.io/v1",
            "HTTPProxy",
            annotated(build.meta(&name), [annotation]),
            spec,
        );
    }
}

impl Container {
    /// Flux's dry run refuses a bare Pod whose account is new too, or whose predecessor still holds the quota. A
    /// StatefulSet would wait for a lost node to confirm that its pod is gone.
    fn deployment(
        &self,
        build: &mut Build,
        config_map: &str,
        settings: &str,
    ) -> apps::DeploymentSpec {
        // sshd reads its settings once, so new ones need a new pod. It reads the keys at each login.
        let settings_digest = &sha256(settings)[..10];
        let metadata = ObjectMeta {
            labels: Some(build.labels()),
            ..Default::default()
        };
        let template = core::PodTemplateSpec {
            metadata: Some(annotated(
                metadata,
                [("beget.dev/sshd-config", settings_digest)],
            )),
            spec: Some(self.pod(build, config_map)),
        };
        apps::DeploymentSpec {
            replicas: Some(1),
            // The old pod gives up its share of the quota, and its volumes, before the new one is made.
            strategy: Some(apps::DeploymentStrategy {
                type_: Some("Recreate".into()),
                rolling_update: None,
            }),
            selector: LabelSelector {
                match_labels: Some(build.labels()),
                match_expressions: None,
            },
            template,
            ..Default::default()
        }
    }

    fn pod(&self, build: &mut Build, config_map: &str) -> core::PodSpec {
        let (mut mounts, mut volumes) = (
            volume_mounts(build, &self.volumes, "spec.volumes"),
            claim_volumes(&self.volumes),
        );
        // A mount with `subPath` would never see a key go.
        let mut add = |name: &str, path: &str, volume: core::Volume| {
            mounts.push(core::VolumeMount {
                name: name.into(),
                mount_path: path.into(),
                ..Default::default()
            });
            volumes.push(core::Volume {
                name: name.into(),
                ..volume
            });
        };
        let source = core::ConfigMapVolumeSource {
            name: config_map.into(),
            ..Default::default()
        };
        add(
            "beget-ssh",
            "/etc/beget",
            core::Volume {
                config_map: Some(source),
                ..Default::default()
            },
        );
        add(
            "beget-state",
            "/run/beget",
            core::Volume {
                empty_dir: Some(Default::default()),
                ..Default::default()
            },
        );
        if self.host_key_secret.is_some() {
            let items = Some(vec![core::KeyToPath {
                key: "ssh-privatekey".into(),
                path: "key".into(),
                mode: Some(0o400),
            }]);
            let source = core::SecretVolumeSource {
                secret_name: self.host_key_secret.clone(),
                items,
                ..Default::default()
            };
            add(
                "beget-host-key",
                "/etc/beget-host-key",
                core::Volume {
                    secret: Some(source),
                    ..Default::default()
                },
            );
        }
        let listening = core::TCPSocketAction {
            port: IntOrString::Int(PORT),
            host: None,
        };
        // Some runtimes grant neither by default, and sshd needs both.
        let capabilities = Some(core::Capabilities {
            add: strings(["AUDIT_WRITE", "SYS_CHROOT"]),
            drop: None,
        });
        let container = core::Container {
            command: strings(["/bin/sh", "-c", SCRIPT]),
            ports: Some(vec![core::ContainerPort {
                name: Some("ssh".into()),
                container_port: PORT,
                ..Default::default()
            }]),
            startup_probe: Some(core::Probe {
                tcp_socket: Some(listening),
                period_seconds: Some(2),
                failure_threshold: Some(60),
                ..Default::default()
            }),
            security_context: Some(core::SecurityContext {
                run_as_user: Some(0),
                capabilities,
                ..Default::default()
            }),
            volume_mounts: Some(mounts),
            ..self.runtime.container("sshd", &self.image)
        };
        core::PodSpec {
            containers: vec![container],
            volumes: Some(volumes),
            hostname: Some(build.name.into()),
            service_account_name: Some(SERVICE_ACCOUNT.into()),
            enable_service_links: Some(false),
            ..self.runtime.pod(&self.image_pull_secrets)
        }
    }
}

/// A ConfigMap's folder is writable by all, though mounted read-only, so `StrictModes` would refuse it.
fn sshd_config(user: &str) -> String {
    format!(
        "Port {PORT}\nHostKey /run/beget/host_key\nPidFile none\nAllowUsers {user}\nAuthorizedKeysFile /etc/beget/authorized_keys\n\
         StrictModes no\nAuthenticationMethods publickey\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n\
         PermitRootLogin prohibit-password\nClientAliveInterval 60\nSubsystem sftp internal-sftp\n"
    )
}

/// A type, its base64 blob and perhaps a comment. The blob is a run of sized fields, of which the first is the type.
fn is_public_key(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    let (kind, blob) = (
        words.next().unwrap_or_default(),
        words.next().and_then(syntax::base64).unwrap_or_default(),
    );
    let (mut rest, mut fields) = (&blob[..], Vec::new());
    while let Some((size, tail)) = rest.split_first_chunk()
        && let Some((field, tail)) = tail.split_at_checked(u32::from_be_bytes(*size) as usize)
    {
        fields.push(field);
        rest = tail;
    }
    !line.contains(['\n', '\r'])
        && rest.is_empty()
        && fields.len() > 1
        && fields[0] == kind.as_bytes()
}
