//! A Container's pod template, in which sshd runs either as root or as an ordinary user.

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::{Account, Container, Names, ssh};
use crate::builtins::build::Build;
use crate::builtins::manifest::{annotate, strings};
use crate::builtins::workload::{PodVolumes, SERVICE_ACCOUNT, image_pull_secrets, security};
use crate::digest::sha256;

const START_AS_ROOT: &str = concat!(
    "set -eu\n",
    "state=/run/beget\n",
    "mkdir -p \"$state\" /run/sshd /var/empty\n",
    include_str!("scripts/host_key.sh"),
    include_str!("scripts/unlock.sh"),
    include_str!("scripts/sshd.sh"),
);

/// Without root, sshd needs no folder for privilege separation, and cannot read that a password is locked.
const START_AS_USER: &str = concat!(
    "set -eu\n",
    "state=/run/beget\n",
    "mkdir -p \"$state\"\n",
    include_str!("scripts/host_key.sh"),
    // A kubelet that restarts opens the volume's files to `fsGroup` again, and sshd refuses such a key.
    "chmod 600 \"$state/host_key\"\n",
    include_str!("scripts/sshd.sh"),
);

const WRITE_ACCOUNT: &str = include_str!("scripts/account.sh");
const STATE_VOLUME: &str = "beget-state";

pub fn template(
    build: &mut Build,
    container: &Container,
    account: &Account,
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

    let PodVolumes { volumes, mounts } = pod_volumes(build, container, names);
    let mut spec = core::PodSpec {
        volumes: Some(volumes),
        hostname: Some(build.name.into()),
        service_account_name: Some(SERVICE_ACCOUNT.into()),
        enable_service_links: Some(false),
        image_pull_secrets: image_pull_secrets(&container.image_pull_secrets),
        ..container.runtime.pod()
    };
    match account.uid {
        None => spec.containers = vec![sshd_as_root(container, mounts)],
        Some(uid) => {
            let writer = account_writer(container, account.name, mounts.clone());
            spec.init_containers = Some(vec![writer]);
            spec.containers = vec![sshd_as_user(container, mounts)];
            spec.security_context = Some(core::PodSecurityContext {
                run_as_user: Some(uid),
                run_as_group: Some(uid),
                ..security::with_shared_group(security::restricted_pod())
            });
        }
    }
    core::PodTemplateSpec {
        metadata: Some(metadata),
        spec: Some(spec),
    }
}

fn sshd_as_root(container: &Container, mounts: Vec<core::VolumeMount>) -> core::Container {
    let context = core::SecurityContext {
        run_as_user: Some(0),
        // Some runtimes grant neither by default, and sshd needs both.
        capabilities: Some(core::Capabilities {
            add: Some(strings(["AUDIT_WRITE", "SYS_CHROOT"])),
            drop: None,
        }),
        ..Default::default()
    };
    core::Container {
        security_context: Some(context),
        ..sshd(container, START_AS_ROOT, mounts)
    }
}

fn sshd_as_user(container: &Container, mut mounts: Vec<core::VolumeMount>) -> core::Container {
    for file in ["passwd", "group"] {
        mounts.push(core::VolumeMount {
            name: STATE_VOLUME.into(),
            mount_path: format!("/etc/{file}"),
            sub_path: Some(file.into()),
            read_only: Some(true),
            ..Default::default()
        });
    }
    core::Container {
        security_context: Some(security::restricted_container()),
        ..sshd(container, START_AS_USER, mounts)
    }
}

fn sshd(container: &Container, script: &str, mounts: Vec<core::VolumeMount>) -> core::Container {
    core::Container {
        command: Some(strings(["/bin/sh", "-c", script])),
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
        volume_mounts: Some(mounts),
        ..container.runtime.container("sshd", &container.image)
    }
}

/// An ordinary user cannot edit /etc/passwd, so this writes a copy for sshd's container to mount. It has that
/// container's mounts, as the home may be on one, and its resources, which a quota counts only once.
fn account_writer(
    container: &Container,
    name: &str,
    mounts: Vec<core::VolumeMount>,
) -> core::Container {
    core::Container {
        command: Some(strings(["/bin/sh", "-c", WRITE_ACCOUNT, "account", name])),
        env: None,
        env_from: None,
        security_context: Some(security::restricted_container()),
        volume_mounts: Some(mounts),
        ..container.runtime.container("account", &container.image)
    }
}

fn pod_volumes(build: &mut Build, container: &Container, names: &Names) -> PodVolumes {
    let mut volumes = PodVolumes::new(build, &container.volumes);
    // It is mounted whole, as a mount with `subPath` would never see a key go.
    volumes.mount("/etc/beget", config_map_volume(&names.dotted));
    volumes.mount_empty_dir("/run/beget", STATE_VOLUME);
    if let Some(secret) = &container.host_key_secret {
        volumes.mount("/etc/beget-host-key", host_key_volume(secret));
    }
    volumes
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

/// The file is root's. In a pod with an `fsGroup`, the kubelet lets that group read it too.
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
