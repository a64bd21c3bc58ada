//! Container: a development container, reached by SSH inside TLS through Contour.

mod pod;
mod ssh;

use k8s_openapi::api::apps::v1 as apps;
use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{VERBATIM, annotate, annotated, match_labels, string_map};
use super::spec::Spec;
use super::workload::{Mount, Runtime, security};
use crate::digest::{sha256, with_suffix};
use crate::syntax;
use crate::value::value;

const HTTP_PROXY: ChildType = ChildType::new("projectcontour.io/v1", "HTTPProxy");
const CERTIFICATE: ChildType = ChildType::new("cert-manager.io/v1", "Certificate");

/// The account to log in to, where it cannot be `root`.
const ORDINARY_USER: &str = "dev";
const SERVICE_PORT: i32 = 22;
/// The annotation that tells the owners how to log in.
const LOGIN_ANNOTATION: &str = "beget.dev/ssh";

/// A development container that its owners reach by SSH at `<name>.<namespace>.ssh.<domain>`. A change to anything but
/// `sshKeys` replaces the pod, so keep work on a volume.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// The container image. It must hold `sh` and OpenSSH's `sshd` and `ssh-keygen`.
    #[schemars(length(min = 1))]
    image: String,
    /// The public keys that may log in, each a line of a `.pub` file. Removing one revokes it.
    ssh_keys: Vec<String>,
    /// The account to log in to. If sshd runs as root, the image must have it, and the default is `root`. Otherwise it
    /// is made if need be, and the default is `dev`.
    #[schemars(pattern(r"^[a-z_][a-z0-9_-]{0,31}$"))]
    user: Option<String>,
    /// Runs sshd and its sessions as this user and group, within the restricted Pod Security Standard. The default is
    /// 1000 in a restricted Project, and elsewhere root.
    #[schemars(range(min = 1))]
    run_as_user: Option<i32>,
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

        let account = self.account(build);
        let sshd_config = ssh::sshd_config(account.name);
        let login = ssh::login_command(account.name, &names.host);
        self.add_config_map(build, &names, &sshd_config);
        let template = pod::template(build, &self, &account, &names, &sshd_config);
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

/// Whom the owners log in as.
struct Account<'a> {
    name: &'a str,
    /// The user that sshd runs as, and so every session. `None` for root, who can log in any account.
    uid: Option<i64>,
}

impl Container {
    fn account(&self, build: &mut Build) -> Account<'_> {
        let uid = match self.run_as_user {
            Some(uid) => i64::from(uid),
            None if security::is_restricted(build) => security::DEFAULT_USER,
            None => {
                let name = self.user.as_deref().unwrap_or("root");
                return Account { name, uid: None };
            }
        };
        let name = self.user.as_deref().unwrap_or(ORDINARY_USER);
        if name == "root" {
            let reason = if security::is_restricted(build) {
                format!("`{}` is a restricted namespace", build.namespace)
            } else {
                "`runAsUser` is set".to_owned()
            };
            let problem = invalid(
                "spec.user",
                format!("no one can log in as root, as {reason}"),
            )
            .hint(format!(
                "name another account, or leave `user` out for `{ORDINARY_USER}`"
            ));
            build.report(problem);
        }
        Account {
            name,
            uid: Some(uid),
        }
    }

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
