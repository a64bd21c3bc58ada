//! Mounts of a Project's volumes and of other claims, and the pod's volumes behind them.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use super::claim;
use crate::builtins::build::Build;
use crate::digest::{sha256, with_suffix};
use crate::object::Object;
use crate::syntax;
use crate::value::Value;

const LONGEST_LABEL: usize = 63;
/// The volumes that Argo Workflows adds to a Job's pods.
const ARGO_VOLUMES: [&str; 4] = [
    "argo-staging",
    "input-artifacts",
    "tmp-dir-argo",
    "var-run-argo",
];

/// One of the project's volumes, or any other PersistentVolumeClaim of the namespace.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    /// The volume's name in the Project, or the claim's.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub name: String,
    /// Where it appears in the container.
    #[schemars(pattern(r"^/"))]
    pub mount_path: String,
    /// A folder within the volume, to mount instead of all of it.
    sub_path: Option<String>,
    /// Mounts it read-only. A volume that is read-only in the Project always is.
    pub read_only: Option<bool>,
    /// Says that the claim is made outside this repository, so that its name is not checked.
    pub external: Option<bool>,
}

/// The volumes of a pod that has one container, and that container's mounts.
pub struct PodVolumes {
    pub volumes: Vec<core::Volume>,
    pub mounts: Vec<core::VolumeMount>,
}

impl PodVolumes {
    /// Starts with the mounts in `spec.volumes`.
    pub fn new(build: &mut Build, mounts: &[Mount]) -> PodVolumes {
        claim::check_neighbours(build, mounts);
        PodVolumes {
            volumes: claim_volumes(build, mounts),
            mounts: volume_mounts(build, mounts, "spec.volumes"),
        }
    }

    pub fn mount(&mut self, mount_path: &str, volume: core::Volume) {
        self.mounts.push(core::VolumeMount {
            name: volume.name.clone(),
            mount_path: mount_path.into(),
            ..Default::default()
        });
        self.volumes.push(volume);
    }

    pub fn mount_empty_dir(&mut self, mount_path: &str, name: &str) {
        let volume = core::Volume {
            name: name.into(),
            empty_dir: Some(Default::default()),
            ..Default::default()
        };
        self.mount(mount_path, volume);
    }
}

/// Checks mounts against the Project, where that is in the tree. `at` is the list's path.
pub fn volume_mounts(build: &mut Build, mounts: &[Mount], at: &str) -> Vec<core::VolumeMount> {
    build.require_unique(mounts.iter().map(|mount| &mount.mount_path), |index| {
        format!("{at}[{index}].mountPath")
    });
    if mounts.is_empty() {
        return Vec::new();
    }
    let project = build.project();
    let volumes = project.map(volumes_by_name).unwrap_or_default();
    let mut volume_mounts = Vec::new();
    for (index, mount) in mounts.iter().enumerate() {
        let mut is_read_only = mount.read_only == Some(true);
        if let Some(volume) = volumes.get(mount.name.as_str()) {
            is_read_only |= volume["readOnly"].is_true() || volume.at("nfs.readOnly").is_true();
        } else if let Some(project) = project
            && mount.external != Some(true)
            && !build.has_enough_errors()
            && let Some(problem) = claim::check_name(build, project, &mount.name)
        {
            build.report(problem.field(format!("{at}[{index}].name")));
        }
        if let Some(sub_path) = &mount.sub_path {
            let field = format!("{at}[{index}].subPath");
            build.require_syntax(field, sub_path, syntax::RELATIVE_PATH);
        }
        volume_mounts.push(core::VolumeMount {
            name: volume_name(build, &mount.name),
            mount_path: mount.mount_path.clone(),
            sub_path: mount.sub_path.clone(),
            read_only: is_read_only.then_some(true),
            ..Default::default()
        });
    }
    volume_mounts
}

fn volumes_by_name(project: &Object) -> BTreeMap<&str, &Value> {
    let mut volumes = BTreeMap::new();
    for volume in project.value.at("spec.volumes").items() {
        volumes.entry(volume["name"].text()).or_insert(volume);
    }
    volumes
}

/// A volume's name is a DNS label, and a claim's need not be.
fn volume_name(build: &Build, claim: &str) -> String {
    let is_taken = build.builtin() == "Job" && ARGO_VOLUMES.contains(&claim);
    if syntax::is_dns_label(claim) && !is_taken {
        return claim.into();
    }
    with_suffix(&claim.replace('.', "-"), &sha256(claim)[..8], LONGEST_LABEL)
}

/// The claims behind some mounts, each once.
pub fn claim_volumes<'a>(
    build: &Build,
    mounts: impl IntoIterator<Item = &'a Mount>,
) -> Vec<core::Volume> {
    let names: BTreeSet<&str> = mounts
        .into_iter()
        .map(|mount| mount.name.as_str())
        .collect();
    names
        .into_iter()
        .map(|name| claim_volume(build, name))
        .collect()
}

fn claim_volume(build: &Build, name: &str) -> core::Volume {
    core::Volume {
        name: volume_name(build, name),
        persistent_volume_claim: Some(core::PersistentVolumeClaimVolumeSource {
            claim_name: name.into(),
            read_only: None,
        }),
        ..Default::default()
    }
}
