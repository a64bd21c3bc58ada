//! What is mounted in a step's container, and the volumes that last only as long as its pod.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1 as core;

use super::artifacts::{Input, Output};
use crate::builtins::amount::Amount;
use crate::builtins::build::{Build, invalid};
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::value::FieldPath;

const SHARED_MEMORY: &str = "/dev/shm";
const LEAST_SHARED_MEMORY: i64 = 1 << 20;
const SOURCE_FILES: [&str; 5] = [".R", ".jl", ".js", ".py", ".sh"];
/// Folders at the top that anyone can write in, or in which images keep files that a volume would hide.
const IMAGE_FOLDERS: [&str; 20] = [
    "app",
    "argo",
    "bin",
    "code",
    "dev",
    "etc",
    "home",
    "lib",
    "lib64",
    "opt",
    "proc",
    "root",
    "run",
    "sbin",
    "src",
    "srv",
    "tmp",
    "usr",
    "var",
    "workspace",
];

pub struct Storage {
    pub mounts: Vec<core::VolumeMount>,
    /// The template's own. The claims are the Workflow's.
    pub volumes: Vec<core::Volume>,
    /// The paths of the step's input artifacts, which Argo mounts.
    artifact_paths: Vec<String>,
}

impl Storage {
    pub fn new(mounts: Vec<core::VolumeMount>) -> Storage {
        Storage {
            mounts,
            volumes: Vec::new(),
            artifact_paths: Vec::new(),
        }
    }

    pub fn add_shared_memory(
        &mut self,
        build: &mut Build,
        at: FieldPath,
        size: &Amount,
        container: &core::Container,
    ) {
        let written = size.quantity();
        if size.size() < Quantity::whole(LEAST_SHARED_MEMORY) {
            let problem = invalid(
                at,
                format!("`{}` is less than 1Mi of shared memory", written.0),
            );
            build.report(problem.hint("write it as in `512Mi` or `8Gi`"));
            return;
        }
        if self.is_mounted_at(SHARED_MEMORY) {
            build.refuse(
                at,
                format!("a volume is mounted at `{SHARED_MEMORY}` already"),
            );
            return;
        }
        if memory_limit(container).is_some_and(|limit| limit < size.size()) {
            let message = format!(
                "`{}` of shared memory is more than the step's memory limit",
                written.0
            );
            let warning = Problem::warning(Code::Quantity, message).field(at);
            build.report(warning.hint("shared memory counts against that limit, so raise it"));
        }
        let memory = core::EmptyDirVolumeSource {
            medium: Some("Memory".into()),
            size_limit: Some(written),
        };
        self.mount_empty_dir("shared-memory", SHARED_MEMORY, memory);
    }

    pub fn add_artifact(&mut self, build: &mut Build, input: &Input) {
        let path = &input.path;
        let field = input.field.clone();
        let around = self
            .mounts
            .iter()
            .filter(|mount| is_within(path, &mount.mount_path));
        let innermost = around.max_by_key(|mount| mount.mount_path.len());
        let overlaps = |other: &String| is_within(path, other) || is_within(other, path);
        if self.is_mounted_at(path) {
            build.refuse(field, format!("a volume is mounted at `{path}` already"));
        } else if innermost.is_some_and(|mount| mount.read_only == Some(true)) {
            build.refuse(field, format!("`{path}` is on a read-only volume"));
        } else if let Some(other) = self.artifact_paths.iter().find(|other| overlaps(other)) {
            build.refuse(
                field,
                format!("`{path}` overlaps another artifact, at `{other}`"),
            );
        }
        self.artifact_paths.push(path.clone());
    }

    /// Only root can make a folder such as `/out`, so for any other user an empty one is mounted there.
    pub fn add_folders_for(
        &mut self,
        build: &mut Build,
        outputs: &[&Output],
        container: &core::Container,
    ) {
        let mut folders = BTreeSet::new();
        for output in outputs {
            if self.is_on_a_volume(&output.path) {
                continue;
            }
            let folder = fixed_folder(&output.path);
            if folder.is_empty() {
                let message = format!(
                    "the step does not run as root, so it cannot create `{}`",
                    output.path
                );
                let warning =
                    Problem::warning(Code::PodSecurity, message).field(output.field.clone());
                build.report(warning.hint("put it in a folder, such as `/out` or `/tmp`"));
            } else if !may_hold_the_images_files(folder, container) {
                folders.insert(folder);
            }
        }
        for folder in folders {
            if !self.is_on_a_volume(folder) {
                self.mount_empty_dir("outputs", folder, core::EmptyDirVolumeSource::default());
            }
        }
    }

    fn mount_empty_dir(
        &mut self,
        wanted_name: &str,
        path: &str,
        source: core::EmptyDirVolumeSource,
    ) {
        let mut name = wanted_name.to_owned();
        let mut number = 1;
        while self.mounts.iter().any(|mount| mount.name == name) {
            number += 1;
            name = format!("{wanted_name}-{number}");
        }
        self.mounts.push(core::VolumeMount {
            name: name.clone(),
            mount_path: path.into(),
            ..Default::default()
        });
        self.volumes.push(core::Volume {
            name,
            empty_dir: Some(source),
            ..Default::default()
        });
    }

    fn is_mounted_at(&self, path: &str) -> bool {
        let path = path.trim_end_matches('/');
        self.mounts
            .iter()
            .any(|mount| mount.mount_path.trim_end_matches('/') == path)
    }

    fn is_on_a_volume(&self, path: &str) -> bool {
        let mount_paths = self.mounts.iter().map(|mount| &mount.mount_path);
        mount_paths
            .chain(&self.artifact_paths)
            .any(|folder| is_within(path, folder))
    }
}

/// The folder that holds `path`, or the last one above it whose name has no tag. It is empty for `/`.
fn fixed_folder(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    let (fixed, _) = path.split_once("{{").unwrap_or((path, ""));
    fixed.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Of a command's later words only source files count, as another is often the very path that the step is to write.
fn may_hold_the_images_files(folder: &str, container: &core::Container) -> bool {
    let top = folder
        .split('/')
        .find(|name| !name.is_empty())
        .unwrap_or_default();
    let program = container.command.iter().flatten().take(1);
    let words = container.command.iter().chain(&container.args).flatten();
    let sources = words.filter(|word| SOURCE_FILES.iter().any(|end| word.ends_with(end)));
    let mut needed = program.chain(sources).chain(&container.working_dir);
    IMAGE_FOLDERS.contains(&top) || needed.any(|path| is_within(path, folder))
}

fn is_within(path: &str, folder: &str) -> bool {
    let below = path.strip_prefix(folder.trim_end_matches('/'));
    below.is_some_and(|below| below.is_empty() || below.starts_with('/'))
}

fn memory_limit(container: &core::Container) -> Option<Quantity> {
    let limits = container.resources.as_ref()?.limits.as_ref()?;
    Quantity::parse(&limits.get("memory")?.0)
}
