//! A Project's volumes: each a claim, and its PersistentVolume unless a storage class provides that.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use schemars::JsonSchema;
use serde::Deserialize;

use super::storage::{Access, Fsx, Nfs, S3, Smb, Source};
use crate::builtins::amount::Amount;
use crate::builtins::build::{Build, invalid};
use crate::builtins::manifest::{PROTECTED, annotated, non_empty, strings};
use crate::builtins::slips;
use crate::quantity;

const ACCESS_MODES: [&str; 4] = [
    "ReadWriteOnce",
    "ReadWriteOncePod",
    "ReadWriteMany",
    "ReadOnlyMany",
];

/// Set one of `storageClass`, `nfs`, `smb`, `s3` and `fsx`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// The claim's name, by which Jobs, Containers and Apps mount it.
    #[schemars(extend("format" = "k8s-short-name"))]
    pub name: String,
    /// The default is 1Gi. A volume of a storage class gets this size, and can grow if the class allows it. For any
    /// other it limits nothing, and cannot change.
    size: Option<Amount>,
    /// Makes the volume read-only, in IAM too.
    #[serde(default)]
    pub read_only: bool,
    /// More mount options for the driver, such as `uid=1000`.
    #[serde(default)]
    mount_options: Vec<String>,
    /// How a volume of `storageClass` or `nfs` can be mounted. It cannot change later. The default for a storage
    /// class is `ReadWriteOnce`, which is one node at a time.
    #[serde(default)]
    #[schemars(extend("items" = {"type": "string", "enum": ACCESS_MODES}))]
    access_modes: Vec<String>,
    /// The StorageClass that provisions a new, empty volume. It cannot change later.
    #[schemars(extend("format" = "k8s-long-name"))]
    storage_class: Option<String>,
    /// An export of an NFS server.
    nfs: Option<Nfs>,
    /// A share on an SMB server.
    smb: Option<Smb>,
    /// An S3 bucket, through Mountpoint, reached with the project's IAM role.
    pub s3: Option<S3>,
    /// An FSx for Lustre file system that exists already.
    fsx: Option<Fsx>,
}

pub fn add_all(build: &mut Build, volumes: &[Volume]) {
    build.require_unique(volumes.iter().map(|volume| &volume.name), |index| {
        format!("spec.volumes[{index}].name")
    });
    for (index, volume) in volumes.iter().enumerate() {
        volume.check(build, &format!("spec.volumes[{index}]"));
        // Neither part can hold a dot, so no two projects derive one name.
        let volume_name = format!("{}.{}", build.name, volume.name);
        if let Some(source) = volume.source(build, &volume_name) {
            volume.add_persistent_volume(build, &volume_name, source);
            volume.add_claim(build, Some(volume_name));
        } else {
            volume.add_claim(build, None);
        }
    }
}

impl Volume {
    pub fn is_in_aws(&self) -> bool {
        self.s3.is_some() || self.fsx.is_some()
    }

    /// Whether only root can write to it, unless the pod has an `fsGroup`. The other sorts ignore that.
    pub fn needs_group(&self) -> bool {
        self.storage_class.is_some() || self.s3.is_some()
    }

    /// Whether pods on two nodes cannot have it at once.
    pub fn is_for_one_node(&self) -> bool {
        self.access_modes()
            .iter()
            .all(|mode| mode.starts_with("ReadWriteOnce"))
    }

    pub fn access(&self) -> Access {
        if self.read_only || self.nfs.as_ref().is_some_and(|nfs| nfs.read_only) {
            Access::ReadOnly
        } else {
            Access::ReadWrite
        }
    }

    fn check(&self, build: &mut Build, at: &str) {
        let sources = [
            self.storage_class.is_some(),
            self.nfs.is_some(),
            self.smb.is_some(),
            self.s3.is_some(),
            self.fsx.is_some(),
        ];
        if sources.iter().filter(|is_set| **is_set).count() != 1 {
            let message = "set exactly one of `storageClass`, `nfs`, `smb`, `s3` and `fsx`";
            build.refuse(at, message);
            return;
        }
        if let Some(size) = &self.size
            && size.size() <= quantity::Quantity::ZERO
        {
            build.refuse(format!("{at}.size"), "`size` must be more than zero");
        }
        if let Some(size) = &self.size
            && let Some(warning) = slips::of_amount("storage", size)
        {
            build.report(warning.field(format!("{at}.size")));
        }
        if self.storage_class.is_some() && !self.mount_options.is_empty() {
            let message = "a volume of a storage class has the mount options of that class";
            let problem = invalid(format!("{at}.mountOptions"), message)
                .hint("set `mountOptions` in the StorageClass");
            build.report(problem);
        }
        if let Some(nfs) = &self.nfs {
            nfs.check(build, &format!("{at}.nfs"));
        }
        self.check_access_modes(build, &format!("{at}.accessModes"));
    }

    fn check_access_modes(&self, build: &mut Build, at: &str) {
        let modes = &self.access_modes;
        if !modes.is_empty() && self.storage_class.is_none() && self.nfs.is_none() {
            let problem = invalid(at, "`accessModes` is only for `storageClass` and `nfs`")
                .hint("any number of nodes can mount this volume; to keep them from writing, set `readOnly`");
            build.report(problem);
        }
        build.require_unique(modes, |index| format!("{at}[{index}]"));
        if modes.len() > 1 && modes.iter().any(|mode| mode == "ReadWriteOncePod") {
            build.refuse(at, "`ReadWriteOncePod` cannot go with another mode");
        }
    }

    /// `None` if a provisioner makes the PersistentVolume. A pod that mounts two equal CSI handles hangs, so each
    /// holds the PersistentVolume's name.
    fn source(&self, build: &mut Build, volume_name: &str) -> Option<Source> {
        let access = self.access();
        if let Some(nfs) = &self.nfs {
            return Some(nfs.source(access));
        }
        if let Some(smb) = &self.smb {
            return Some(smb.source(build, volume_name, access));
        }
        if let Some(s3) = &self.s3 {
            return Some(s3.source(build, volume_name, access));
        }
        if let Some(fsx) = &self.fsx {
            return Some(fsx.source(build, volume_name, access));
        }
        None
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
            mount_options: non_empty(options),
            persistent_volume_reclaim_policy: Some("Retain".into()),
            storage_class_name: Some(String::new()),
            ..source.spec
        };
        build.add(core::PersistentVolume {
            metadata: annotated(build.cluster_meta(volume_name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
    }

    fn add_claim(&self, build: &mut Build, volume_name: Option<String>) {
        let spec = core::PersistentVolumeClaimSpec {
            access_modes: Some(self.access_modes()),
            resources: Some(core::VolumeResourceRequirements {
                requests: Some(self.capacity()),
                limits: None,
            }),
            // Without even an empty one, the claim would get the cluster's default class.
            storage_class_name: Some(self.storage_class.clone().unwrap_or_default()),
            volume_name,
            ..Default::default()
        };
        build.add(core::PersistentVolumeClaim {
            metadata: annotated(build.meta(&self.name), PROTECTED),
            spec: Some(spec),
            status: None,
        });
    }

    fn access_modes(&self) -> Vec<String> {
        if !self.access_modes.is_empty() {
            // The server takes another order for a change, and refuses it.
            let mut modes = self.access_modes.clone();
            modes.sort();
            return modes;
        }
        if self.storage_class.is_some() {
            return strings(["ReadWriteOnce"]);
        }
        // The FSx driver has no ReadOnlyMany.
        if self.access() == Access::ReadOnly && self.fsx.is_none() {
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
