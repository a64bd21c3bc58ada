//! What follows for an App from the Project's volumes that it mounts.

use crate::builtins::build::Build;
use crate::builtins::project::Volume;
use crate::builtins::workload::{Mount, security};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};

/// Without the Project, any mount on a platform in AWS may be of a bucket, for which the App would need a role.
pub fn check_unknown(build: &mut Build, mounts: &[Mount]) {
    if build.project().is_some() || build.raw_value("aws").is_null() {
        return;
    }
    for (index, mount) in mounts.iter().enumerate() {
        let claim = Id {
            of: GroupKind::new("", "PersistentVolumeClaim"),
            namespace: build.namespace.into(),
            name: mount.name.as_str().into(),
        };
        if mount.external == Some(true) || build.context.inputs.get(&claim).is_some() {
            continue;
        }
        let message = format!(
            "if `{}` is an S3 volume, the App has no role to mount it with, as Project/{} is not in the repository",
            mount.name, build.namespace
        );
        let warning = Problem::warning(Code::NotChecked, message)
            .field(format!("spec.volumes[{index}].name"))
            .hint(
                "add the Project; or set `external: true` if the volume needs no role from beget",
            );
        build.report(warning);
    }
}

/// Each is read-only if all its mounts are. There are none if the Project is not in the tree.
pub fn mounted(build: &Build, mounts: &[Mount]) -> Vec<Volume> {
    let Some(project) = build.project() else {
        return Vec::new();
    };
    let mut volumes = Vec::new();
    for written in project.value.at("spec.volumes").items() {
        let name = written["name"].text();
        let its_mounts: Vec<&Mount> = mounts.iter().filter(|mount| mount.name == name).collect();
        if its_mounts.is_empty() {
            continue;
        }
        // A fault in it is reported for the Project.
        let Ok(mut volume) = written.parse::<Volume>() else {
            continue;
        };
        if its_mounts.iter().all(|mount| mount.read_only == Some(true)) {
            volume.read_only = true;
        }
        volumes.push(volume);
    }
    volumes
}

/// Whether the App, which is never root, needs an `fsGroup` to write to what it mounts.
pub fn needs_group(build: &Build, mounts: &[Mount], mounted: &[Volume]) -> bool {
    for mount in mounts {
        let needs_one = match mounted.iter().find(|volume| volume.name == mount.name) {
            Some(volume) => volume.needs_group(),
            // Beside a Project it is some other claim, and most of those are disks. Without one, nothing is known.
            None => build.project().is_some(),
        };
        if needs_one || security::is_declared_restricted(build) {
            return true;
        }
    }
    false
}
