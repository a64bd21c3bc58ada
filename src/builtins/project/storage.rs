//! Storage that exists outside the cluster, as the source of a PersistentVolume.

use std::net::Ipv6Addr;

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::build::{Build, invalid};
use crate::builtins::manifest::{string_map, strings};
use crate::problem::{Code, Problem};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Smb {
    /// The server's host name or address.
    #[schemars(pattern(r"^[^/\\\s]+$"))]
    server: String,
    /// The share's name.
    #[schemars(pattern(r"^[^/\\]"))]
    share: String,
    /// An existing folder within the share.
    sub_dir: Option<String>,
    /// A Secret in the project's namespace with the keys `username` and `password`, and optionally `domain`.
    #[schemars(extend("format" = "k8s-long-name"))]
    secret: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct S3 {
    /// The bucket's name.
    #[schemars(pattern(r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$"))]
    pub bucket: String,
    /// Limits the volume and the role to one folder of the bucket, such as `raw/`.
    // A wildcard would widen the policy, and a space or a comma would start another mount option.
    #[schemars(pattern(r"^[^/*?$,\s][^*?$,\s]*$"))]
    prefix: Option<String>,
    /// The bucket's region. The default is `values.aws.region`.
    #[schemars(extend("format" = "k8s-short-name"))]
    region: Option<String>,
    /// The ARN of the KMS key that encrypts the bucket, for the role to use.
    #[schemars(pattern(r"^arn:[a-z-]+:kms:[a-z0-9-]+:[0-9]{12}:key/[A-Za-z0-9-]+$"))]
    pub kms_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Fsx {
    /// The ID that AWS gave the file system.
    #[schemars(pattern(r"^fs-[0-9a-f]{8,}$"))]
    file_system_id: String,
    /// The mount name that AWS gave it. The default is `fsx`, which only SCRATCH_1 has.
    mount_name: Option<String>,
    /// The default is `<fileSystemId>.fsx.<region>.amazonaws.com`.
    dns_name: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Nfs {
    /// The server's host name or address. Nodes mount it, so it cannot be the name of a Service.
    #[schemars(pattern(r"^[^/\s]+$"))]
    server: String,
    /// The exported folder, such as `/exports/atlas`.
    #[schemars(pattern(r"^/"))]
    path: String,
    /// The same as the volume's `readOnly`, where Kubernetes has it.
    #[serde(default)]
    pub read_only: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

/// What a node needs to mount a volume.
pub struct Source {
    /// The part of a PersistentVolume that says where the data is.
    pub spec: core::PersistentVolumeSpec,
    pub default_options: Vec<String>,
}

impl Source {
    fn csi(
        mut csi: core::CSIPersistentVolumeSource,
        default_options: Vec<String>,
        access: Access,
    ) -> Source {
        if access == Access::ReadOnly {
            csi.read_only = Some(true);
        }
        let spec = core::PersistentVolumeSpec {
            csi: Some(csi),
            ..Default::default()
        };
        Source {
            spec,
            default_options,
        }
    }
}

impl Smb {
    pub fn source(&self, build: &Build, volume_name: &str, access: Access) -> Source {
        let share = format!("//{}/{}", self.server, self.share);
        let mut attributes = string_map([("source", &share)]);
        if let Some(folder) = &self.sub_dir {
            attributes.insert("subDir".into(), folder.clone());
        }
        let csi = core::CSIPersistentVolumeSource {
            driver: "smb.csi.k8s.io".into(),
            volume_handle: volume_name.into(),
            volume_attributes: Some(attributes),
            node_stage_secret_ref: Some(core::SecretReference {
                name: Some(self.secret.clone()),
                namespace: Some(build.namespace.into()),
            }),
            ..Default::default()
        };
        let mut default_options = strings(["dir_mode=0777", "file_mode=0777", "noserverino"]);
        if access == Access::ReadOnly {
            default_options.push("ro".into());
        }
        Source::csi(csi, default_options, access)
    }
}

impl S3 {
    /// Empty, or ending in `/`. Without the slash, `raw` would reach `raw-private` too.
    pub fn prefix(&self) -> String {
        match &self.prefix {
            None => String::new(),
            Some(prefix) if prefix.ends_with('/') => prefix.clone(),
            Some(prefix) => format!("{prefix}/"),
        }
    }

    pub fn source(&self, build: &mut Build, volume_name: &str, access: Access) -> Source {
        let cluster_region = build.region();
        let csi = core::CSIPersistentVolumeSource {
            driver: "s3.csi.aws.com".into(),
            volume_handle: volume_name.into(),
            volume_attributes: Some(string_map([
                ("bucketName", &self.bucket),
                ("authenticationSource", "pod"),
                ("stsRegion", cluster_region),
            ])),
            ..Default::default()
        };
        let region = self.region.as_deref().unwrap_or(cluster_region);
        let mut default_options = vec![format!("region {region}")];
        if self.prefix.is_some() {
            default_options.push(format!("prefix {}", self.prefix()));
        }
        default_options.push("allow-other".into());
        match access {
            Access::ReadOnly => default_options.push("read-only".into()),
            Access::ReadWrite => {
                default_options.extend(strings(["allow-delete", "allow-overwrite"]))
            }
        }
        Source::csi(csi, default_options, access)
    }
}

impl Fsx {
    pub fn source(&self, build: &mut Build, volume_name: &str, access: Access) -> Source {
        let dns_name = match &self.dns_name {
            Some(name) => name.clone(),
            None => self.default_dns_name(build.region()),
        };
        let csi = core::CSIPersistentVolumeSource {
            driver: "fsx.csi.aws.com".into(),
            volume_handle: format!("{}.{volume_name}", self.file_system_id),
            volume_attributes: Some(string_map([
                ("dnsname", &dns_name),
                ("mountname", self.mount_name.as_deref().unwrap_or("fsx")),
            ])),
            ..Default::default()
        };
        let mut default_options = strings(["flock"]);
        if access == Access::ReadOnly {
            default_options.push("ro".into());
        }
        Source::csi(csi, default_options, access)
    }

    fn default_dns_name(&self, region: &str) -> String {
        let domain = if region.starts_with("cn-") {
            "amazonaws.com.cn"
        } else {
            "amazonaws.com"
        };
        format!("{}.fsx.{region}.{domain}", self.file_system_id)
    }
}

impl Nfs {
    /// The API server takes any text for a server, and it is the node's `mount` that fails.
    pub fn check(&self, build: &mut Build, at: &str) {
        let field = format!("{at}.server");
        let server = &self.server;
        let address = server.trim_start_matches('[').trim_end_matches(']');
        if server.contains(':') && address.parse::<Ipv6Addr>().is_err() {
            let problem = invalid(
                field,
                format!("`{server}` is not a host name or an address"),
            )
            .hint("a port goes in the volume's `mountOptions`, as in `port=2049`");
            build.report(problem);
        } else if server.ends_with(".svc") || server.contains(".svc.cluster.local") {
            let message = format!("`{server}` names a Service, which most nodes cannot resolve");
            let warning = Problem::warning(Code::NotChecked, message)
                .field(field)
                .hint("nodes mount the export with their own DNS; give the Service's `clusterIP`");
            build.report(warning);
        }
    }

    pub fn source(&self, access: Access) -> Source {
        let mut nfs = core::NFSVolumeSource {
            server: self.server.clone(),
            path: self.path.clone(),
            read_only: None,
        };
        let mut default_options = Vec::new();
        if access == Access::ReadOnly {
            nfs.read_only = Some(true);
            // The kubelet goes by the pod's `readOnly`, and not by the PersistentVolume's.
            default_options.push("ro".into());
        }
        let spec = core::PersistentVolumeSpec {
            nfs: Some(nfs),
            ..Default::default()
        };
        Source {
            spec,
            default_options,
        }
    }
}
