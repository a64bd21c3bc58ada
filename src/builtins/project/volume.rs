//! A Project's volumes: each a PersistentVolume and the claim that is bound to it.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::amount::Amount;
use crate::builtins::build::Build;
use crate::builtins::manifest::{PROTECTED, annotated, non_empty, string_map, strings};

/// Set one of `smb`, `s3` and `fsx`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// The claim's name, by which Jobs and Containers mount it.
    #[schemars(extend("format" = "k8s-short-name"))]
    pub name: String,
    /// The size to declare. These drivers do not enforce it, and it cannot change later. The default is 1Gi.
    size: Option<Amount>,
    /// Makes the volume read-only, in IAM too.
    #[serde(default)]
    read_only: bool,
    /// More mount options for the driver, such as `uid=1000`.
    #[serde(default)]
    mount_options: Vec<String>,
    /// A share on an SMB server.
    smb: Option<Smb>,
    /// An S3 bucket, through Mountpoint, reached with the project's IAM role.
    pub s3: Option<S3>,
    /// An FSx for Lustre file system that exists already.
    fsx: Option<Fsx>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Smb {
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
struct Fsx {
    /// The ID that AWS gave the file system.
    #[schemars(pattern(r"^fs-[0-9a-f]{8,}$"))]
    file_system_id: String,
    /// The mount name that AWS gave it. The default is `fsx`, which only SCRATCH_1 has.
    mount_name: Option<String>,
    /// The default is `<fileSystemId>.fsx.<region>.amazonaws.com`.
    dns_name: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    ReadOnly,
    ReadWrite,
}

/// What a CSI driver needs to mount a volume.
struct Source {
    csi: core::CSIPersistentVolumeSource,
    default_options: Vec<String>,
}

pub fn add_all(build: &mut Build, volumes: &[Volume]) {
    build.require_unique(volumes.iter().map(|volume| &volume.name), |index| {
        format!("spec.volumes[{index}].name")
    });
    for (index, volume) in volumes.iter().enumerate() {
        // Neither part can hold a dot, so no two projects derive one name.
        let volume_name = format!("{}.{}", build.name, volume.name);
        let Some(source) = volume.source(build, &volume_name) else {
            let field = format!("spec.volumes[{index}]");
            build.refuse(field, "set exactly one of `smb`, `s3` and `fsx`");
            continue;
        };
        volume.add_persistent_volume(build, &volume_name, source);
        volume.add_claim(build, volume_name);
    }
}

impl Volume {
    pub fn is_in_aws(&self) -> bool {
        self.s3.is_some() || self.fsx.is_some()
    }

    pub fn access(&self) -> Access {
        if self.read_only {
            Access::ReadOnly
        } else {
            Access::ReadWrite
        }
    }

    /// A pod that mounts two equal handles hangs, so each holds the PersistentVolume's name.
    fn source(&self, build: &mut Build, volume_name: &str) -> Option<Source> {
        match (&self.smb, &self.s3, &self.fsx) {
            (Some(smb), None, None) => Some(smb.source(build, volume_name, self.access())),
            (None, Some(s3), None) => Some(s3.source(build, volume_name, self.access())),
            (None, None, Some(fsx)) => Some(fsx.source(build, volume_name, self.access())),
            _ => None,
        }
    }

    fn add_persistent_volume(&self, build: &mut Build, volume_name: &str, source: Source) {
        let options = merge_options(source.default_options, &self.mount_options);
        let spec = core::PersistentVolumeSpec {
            access_modes: Some(self.access_modes()),
            capacity: Some(self.capacity()),
            claim_ref: Some(core::ObjectReference {
                namespace: Some(build.namespace.into()),
                name: Some(self.name.clone()),
                ..Default::default()
            }),
            csi: Some(core::CSIPersistentVolumeSource {
                read_only: self.read_only.then_some(true),
                ..source.csi
            }),
            mount_options: non_empty(options),
            persistent_volume_reclaim_policy: Some("Retain".into()),
            storage_class_name: Some(String::new()),
            ..Default::default()
        };
        build.add(core::PersistentVolume {
            metadata: annotated(build.cluster_meta(volume_name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
    }

    fn add_claim(&self, build: &mut Build, volume_name: String) {
        let spec = core::PersistentVolumeClaimSpec {
            access_modes: Some(self.access_modes()),
            resources: Some(core::VolumeResourceRequirements {
                requests: Some(self.capacity()),
                limits: None,
            }),
            // Without it, the claim would get the cluster's default class.
            storage_class_name: Some(String::new()),
            volume_name: Some(volume_name),
            ..Default::default()
        };
        build.add(core::PersistentVolumeClaim {
            metadata: annotated(build.meta(&self.name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
    }

    fn access_modes(&self) -> Vec<String> {
        // The FSx driver has no ReadOnlyMany.
        if self.read_only && self.fsx.is_none() {
            strings(["ReadOnlyMany"])
        } else {
            strings(["ReadWriteMany"])
        }
    }

    fn capacity(&self) -> BTreeMap<String, Quantity> {
        let size = match &self.size {
            Some(size) => size.quantity(),
            None => Quantity("1Gi".into()),
        };
        BTreeMap::from([("storage".into(), size)])
    }
}

impl Smb {
    fn source(&self, build: &Build, volume_name: &str, access: Access) -> Source {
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
        Source {
            csi,
            default_options,
        }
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

    fn source(&self, build: &mut Build, volume_name: &str, access: Access) -> Source {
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
        Source {
            csi,
            default_options,
        }
    }
}

impl Fsx {
    fn source(&self, build: &mut Build, volume_name: &str, access: Access) -> Source {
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
        Source {
            csi,
            default_options,
        }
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

/// Of two mount options with one name, the written one stays.
fn merge_options(defaults: Vec<String>, written: &[String]) -> Vec<String> {
    let written_names: Vec<&str> = written.iter().map(|option| option_name(option)).collect();
    let mut options = defaults;
    options.retain(|default| !written_names.contains(&option_name(default)));
    options.extend_from_slice(written);
    options
}

fn option_name(option: &str) -> &str {
    match option.split_once('=') {
        Some((name, _value)) => name,
        None => option,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_written_mount_option_replaces_the_default_of_its_name() {
        let defaults = strings(["dir_mode=0777", "file_mode=0777", "ro"]);
        let written = strings(["uid=1000", "dir_mode=0700", "ro"]);
        assert_eq!(
            merge_options(defaults, &written),
            ["file_mode=0777", "uid=1000", "dir_mode=0700", "ro"]
        );
    }
}
