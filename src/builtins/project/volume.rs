//! A Project's volumes: each a PersistentVolume and the claim that is bound to it.

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::build::{Build, PROTECTED, annotated, labels, some};
use crate::builtins::workload::Amount;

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
    pub read_only: bool,
    /// More mount options for the driver, such as `uid=1000`.
    #[serde(default)]
    mount_options: Vec<String>,
    /// A share on an SMB server.
    smb: Option<Smb>,
    /// An S3 bucket, through Mountpoint, reached with the project's IAM role.
    pub s3: Option<S3>,
    /// An FSx for Lustre file system that exists already.
    pub fsx: Option<Fsx>,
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
pub struct Fsx {
    /// The ID that AWS gave the file system.
    #[schemars(pattern(r"^fs-[0-9a-f]{8,}$"))]
    file_system_id: String,
    /// The mount name that AWS gave it. The default is `fsx`, which only SCRATCH_1 has.
    mount_name: Option<String>,
    /// The default is `<fileSystemId>.fsx.<region>.amazonaws.com`.
    dns_name: Option<String>,
}

impl S3 {
    /// Empty, or ending in `/`. Without the slash, `raw` would reach `raw-private` too.
    pub fn prefix(&self) -> String {
        self.prefix.as_ref().map_or(String::new(), |prefix| {
            format!("{}/", prefix.strip_suffix('/').unwrap_or(prefix))
        })
    }
}

impl Volume {
    pub fn add(&self, build: &mut Build, at: &str) {
        // Neither part can hold a dot, so no two projects derive one name.
        let name = format!("{}.{}", build.name, self.name);
        let Some((csi, mut options)) = self.source(build, &name) else {
            return build.refuse(at, "set exactly one of `smb`, `s3` and `fsx`");
        };
        // Ours are defaults: of two options with one name, the user's stays.
        let option_name = |option: &str| option.split('=').next().unwrap_or_default().to_owned();
        options.retain(|ours| {
            !self
                .mount_options
                .iter()
                .any(|theirs| option_name(theirs) == option_name(ours))
        });
        options.extend(self.mount_options.clone());
        // The FSx driver has no ReadOnlyMany.
        let modes = Some(vec![
            if self.read_only && self.fsx.is_none() {
                "ReadOnlyMany"
            } else {
                "ReadWriteMany"
            }
            .to_owned(),
        ]);
        let size = Some(
            [(
                "storage".to_owned(),
                self.size.clone().unwrap_or("1Gi".into()).quantity(),
            )]
            .into(),
        );
        let claim_ref = core::ObjectReference {
            namespace: Some(build.namespace.into()),
            name: Some(self.name.clone()),
            ..Default::default()
        };
        let spec = core::PersistentVolumeSpec {
            access_modes: modes.clone(),
            capacity: Option::clone(&size),
            claim_ref: Some(claim_ref),
            csi: Some(core::CSIPersistentVolumeSource {
                read_only: self.read_only.then_some(true),
                ..csi
            }),
            mount_options: some(options),
            persistent_volume_reclaim_policy: Some("Retain".into()),
            storage_class_name: Some(String::new()),
            ..Default::default()
        };
        build.add(core::PersistentVolume {
            metadata: annotated(build.cluster_meta(&name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
        let spec = core::PersistentVolumeClaimSpec {
            access_modes: modes,
            resources: Some(core::VolumeResourceRequirements {
                requests: size,
                limits: None,
            }),
            storage_class_name: Some(String::new()),
            volume_name: Some(name),
            ..Default::default()
        };
        build.add(core::PersistentVolumeClaim {
            metadata: annotated(build.meta(&self.name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
    }

    /// The CSI source and its mount options. A pod that mounts two equal handles hangs, so each holds `name`.
    fn source(
        &self,
        build: &mut Build,
        name: &str,
    ) -> Option<(core::CSIPersistentVolumeSource, Vec<String>)> {
        let csi =
            |driver: &str, volume_handle: String, attributes| core::CSIPersistentVolumeSource {
                driver: driver.into(),
                volume_handle,
                volume_attributes: Some(attributes),
                ..Default::default()
            };
        let options = |always: &[&str], read_only: &[&str], writable: &[&str]| {
            always
                .iter()
                .chain(if self.read_only { read_only } else { writable })
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        Some(match (&self.smb, &self.s3, &self.fsx) {
            (Some(smb), None, None) => {
                let mut attributes =
                    labels([("source", &format!("//{}/{}", smb.server, smb.share))]);
                attributes.extend(smb.sub_dir.clone().map(|folder| ("subDir".into(), folder)));
                let mut source = csi("smb.csi.k8s.io", name.into(), attributes);
                source.node_stage_secret_ref = Some(core::SecretReference {
                    name: Some(smb.secret.clone()),
                    namespace: Some(build.namespace.into()),
                });
                (
                    source,
                    options(
                        &["dir_mode=0777", "file_mode=0777", "noserverino"],
                        &["ro"],
                        &[],
                    ),
                )
            }
            (None, Some(s3), None) => {
                let attributes = labels([
                    ("bucketName", &s3.bucket),
                    ("authenticationSource", "pod"),
                    ("stsRegion", build.region()),
                ]);
                let mut all = vec![format!(
                    "region {}",
                    s3.region.as_deref().unwrap_or(build.region())
                )];
                all.extend(
                    s3.prefix
                        .is_some()
                        .then(|| format!("prefix {}", s3.prefix())),
                );
                all.extend(options(
                    &["allow-other"],
                    &["read-only"],
                    &["allow-delete", "allow-overwrite"],
                ));
                (csi("s3.csi.aws.com", name.into(), attributes), all)
            }
            (None, None, Some(fsx)) => {
                let host = fsx.dns_name.clone().unwrap_or_else(|| {
                    let region = build.region();
                    format!(
                        "{}.fsx.{region}.amazonaws.com{}",
                        fsx.file_system_id,
                        if region.starts_with("cn-") { ".cn" } else { "" }
                    )
                });
                let attributes = labels([
                    ("dnsname", &host),
                    ("mountname", fsx.mount_name.as_deref().unwrap_or("fsx")),
                ]);
                (
                    csi(
                        "fsx.csi.aws.com",
                        format!("{}.{name}", fsx.file_system_id),
                        attributes,
                    ),
                    options(&["flock"], &["ro"], &[]),
                )
            }
            _ => return None,
        })
    }
}
