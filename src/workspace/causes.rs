//! Opens the commit that a baseline came from, so that `causes` can tell what has been edited since.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock, Mutex};

use super::{Against, Loaded, Workspace};
use crate::causes::{self, Versions};
use crate::compare::Change;
use crate::config::{Config, Environment, FILE_NAME};
use crate::engines::files_of_kustomization;
use crate::layout::{self, INDEX};
use crate::output::Environments;
use crate::rendered::Cluster;
use crate::sys::git::{self, Git, Snapshot, Version};
use crate::sys::process::locked;
use crate::tree::{Entry, Tree, join, normalize, way_to};

const STATUS: [&str; 5] = [
    "--no-optional-locks",
    "status",
    "--porcelain",
    "--no-renames",
    "--untracked-files=normal",
];

/// A commit, of which only the top folders that are read are listed. A fleet's output has most of the files.
struct LazyCommit<'a> {
    root: &'a Path,
    commit: String,
    /// The one under `""` has everything.
    by_top: Mutex<HashMap<String, Arc<Snapshot>>>,
}

impl Workspace {
    /// Whatever goes wrong, the changes only stay without their causes.
    pub(super) fn name_causes(
        &self,
        loaded: &Loaded,
        cluster: &Cluster,
        against: &Against,
        changes: &mut [Change],
    ) {
        let mut changes: Vec<&mut Change> = changes.iter_mut().collect();
        changes.retain(|change| causes::needs_explaining(change));
        if changes.is_empty() {
            return;
        }
        let environment = &loaded.definitions.environment;
        let commit = match against {
            Against::Revision(revision) | Against::Branch(revision) => revision.commit.clone(),
            Against::Artifact => return,
            Against::Folder | Against::FolderOrHead => {
                let Ok(Some(git)) = self.git() else {
                    return;
                };
                let unlike_head = self.output_unlike_head(&git, environment);
                let is_as_in_head = |change: &Change| {
                    let paths = unlike_head.as_ref();
                    paths.is_some_and(|paths| !has_file_among(&git, change, paths))
                };
                // The previews are compared with `HEAD` in any case.
                changes.retain(|change| change.is_previewed() || is_as_in_head(change));
                git.commit("HEAD").unwrap_or_default()
            }
        };
        if changes.is_empty() || commit.is_empty() {
            return;
        }
        let earlier_files = LazyCommit {
            root: &self.root,
            commit,
            by_top: Mutex::default(),
        };
        let config = Config::read(&earlier_files).ok();
        let earlier = config
            .as_ref()
            .and_then(|config| self.earlier_settings(config, &earlier_files, environment));
        // Flux applied its folder before beget.yaml knew of it.
        let Some(earlier) = earlier.or(environment.flux.as_ref().map(|_| environment)) else {
            return;
        };
        let tools = self.tools();
        let ignored = LazyLock::new(|| self.files.ignored_by_git());
        let prefix = LazyLock::new(|| git::prefix(&self.root));
        let versions = Versions {
            definitions: &loaded.definitions,
            inputs: &loaded.inputs,
            cluster,
            files: &*self.files,
            earlier,
            earlier_files: &earlier_files,
            earlier_output: &config.as_ref().unwrap_or(&self.config).output,
            is_ignored: &|path| way_to(&join(&prefix, path)).any(|step| ignored.contains(step)),
            files_of_kustomization: &|path| files_of_kustomization(&tools, path),
        };
        causes::explain(&versions, &mut changes);
    }

    fn earlier_settings<'a>(
        &self,
        config: &'a Config,
        files: &dyn Tree,
        today: &Environment,
    ) -> Option<&'a Environment> {
        if let Ok(namesake) = config.environment(&today.name) {
            return Some(namesake);
        }
        let earlier = Environments::parse(&files.read(FILE_NAME).ok()?)?;
        let name = earlier
            .renames(&self.todays_environments())
            .remove(&today.name)?;
        config.environment(&name).ok()
    }

    /// The paths at which the baseline, in the folder or in the index, differs from `HEAD`. `None` if that has no output.
    fn output_unlike_head(&self, git: &Git, environment: &Environment) -> Option<HashSet<String>> {
        let folder = environment.output.as_ref()?;
        let index = format!("HEAD:{}", git.path(&join(folder, INDEX)));
        git.run(&["cat-file", "-e", &index]).ok()?;
        let folder = git.path(folder);
        let is_from_disk = std::ptr::addr_eq(Arc::as_ptr(&self.files), Arc::as_ptr(&self.disk));
        let (command, status_width): (&[&str], usize) = if is_from_disk {
            (&STATUS, "?? ".len())
        } else {
            (&["diff-index", "--cached", "--name-only", "HEAD"], 0)
        };
        let mut command = git.command(&[command, &["-z", "--", &folder]].concat());
        let listing = git::output(&mut command, &[]).ok()?;
        let mut paths = HashSet::new();
        for entry in String::from_utf8_lossy(&listing).split_terminator('\0') {
            paths.insert(normalize(entry.get(status_width..)?));
        }
        Some(paths)
    }
}

/// Git names a new folder in place of its files.
fn has_file_among(git: &Git, change: &Change, paths: &HashSet<String>) -> bool {
    let mut manifests = vec![&change.object];
    if let Some(difference) = &change.difference {
        manifests.push(&difference.before);
    }
    for manifest in manifests {
        let id = &manifest.id;
        for name in [layout::file_name(id), layout::distinct_file_name(id)] {
            let file = git.path(&join(&manifest.owner.path, &name));
            if way_to(&file).any(|step| paths.contains(step)) {
                return true;
            }
        }
    }
    false
}

impl LazyCommit<'_> {
    fn holding(&self, path: &str) -> Arc<Snapshot> {
        let mut by_top = locked(&self.by_top);
        if let Some(everything) = by_top.get("") {
            return everything.clone();
        }
        let top = path.split('/').next().unwrap_or_default();
        let version = Version::Commit(self.commit.clone());
        let open = || Arc::new(Snapshot::new(self.root.into(), version, Some(top)));
        by_top.entry(top.into()).or_insert_with(open).clone()
    }
}

impl Tree for LazyCommit<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.holding(path).read(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.holding(path).list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if path.is_empty() {
            return Ok(Some(Entry::Folder));
        }
        self.holding(path).entry(path)
    }
}
