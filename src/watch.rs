//! Waits for an input to change.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::config::{self, Config};
use crate::input::is_manifest_name;
use crate::problem::{Code, Problem};
use crate::schema::Release;
use crate::sys::disk::Disk;
use crate::tree;

/// An editor saves in several steps, and Git switches branches in many.
const QUIET: Duration = Duration::from_millis(80);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Where other programs keep their own files.
const TOOL_FOLDERS: [&str; 6] = [
    ".git",
    ".venv",
    ".mypy_cache",
    "__pycache__",
    "node_modules",
    "target",
];

pub struct Watcher {
    root: PathBuf,
    inner: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    output: PathBuf,
    /// The files and folders that beget.yaml names as inputs.
    inputs: Vec<PathBuf>,
    /// What changed while the last render ran. If it does so again, that is the logic's own doing.
    changed_last_time: BTreeSet<PathBuf>,
}

impl Watcher {
    pub fn new(root: PathBuf) -> Result<Watcher, Problem> {
        let (sender, events) = mpsc::channel();
        let inner = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let is_access = matches!(&event, Ok(event) if event.kind.is_access());
            if !is_access {
                sender.send(event).ok();
            }
        })
        .map_err(failed)?;
        Ok(Watcher {
            output: root.join("rendered"),
            root,
            inner,
            events,
            inputs: Vec::new(),
            changed_last_time: BTreeSet::new(),
        })
    }

    /// Call it before each render, since folders come and go and beget.yaml may name new ones.
    pub fn follow(&mut self) -> Result<(), Problem> {
        // While beget.yaml is broken, the paths that it last named still hold.
        if let Ok(config) = Config::read(&Disk::open(&self.root)?, &Release::embedded()) {
            self.inputs = self.inputs_named_by(&config);
            self.output = self.absolute(&config.output);
        }
        self.inner
            .watch(&self.root, RecursiveMode::NonRecursive)
            .map_err(failed)?;
        for path in self.paths_to_watch() {
            // A folder that is gone again, or cannot be read, is for the render to report.
            if let Err(error) = self.inner.watch(&path, RecursiveMode::Recursive)
                && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
            {
                return Err(failed(error));
            }
        }
        Ok(())
    }

    /// Returns once something has changed and things are quiet again.
    pub fn wait(&mut self) {
        let changed_during_render = self.changes_until_quiet();
        let is_due = changed_during_render
            .iter()
            .any(|path| self.is_known_input(path) || !self.changed_last_time.contains(path));
        self.changed_last_time = changed_during_render;
        if !is_due {
            self.wait_for_change();
            self.changes_until_quiet();
        }
    }

    fn inputs_named_by(&self, config: &Config) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for environment in &config.environments {
            for parents in &environment.parents {
                inputs.push(self.absolute(&parents.value.path));
            }
            for crds in &environment.crds {
                inputs.push(self.absolute(&crds.path));
            }
        }
        inputs
    }

    /// A path from beget.yaml, up to its first `*`.
    fn absolute(&self, pattern: &str) -> PathBuf {
        let fixed_part = pattern.split('*').next().unwrap_or_default();
        let path = self.root.join(fixed_part);
        Path::new("/").join(tree::normalize(&path.to_string_lossy()))
    }

    /// The folders in the root, and the inputs outside it.
    fn paths_to_watch(&self) -> Vec<PathBuf> {
        let mut paths = subfolders(&self.root);
        for input in &self.inputs {
            if !input.starts_with(&self.root) {
                paths.push(input.clone());
            }
        }
        paths.retain(|path| !self.is_ignored(path));
        paths
    }

    fn wait_for_change(&self) {
        for event in &self.events {
            if !self.changed_paths(event).is_empty() {
                return;
            }
        }
    }

    fn changes_until_quiet(&self) -> BTreeSet<PathBuf> {
        let deadline = Instant::now() + LONGEST_WAIT;
        let mut changed = BTreeSet::new();
        while Instant::now() < deadline
            && let Ok(event) = self.events.recv_timeout(QUIET)
        {
            changed.extend(self.changed_paths(event));
        }
        changed
    }

    fn changed_paths(&self, event: notify::Result<Event>) -> Vec<PathBuf> {
        match event {
            Ok(event) if !event.need_rescan() => event
                .paths
                .into_iter()
                .filter(|path| {
                    !self.is_ignored(path) && !is_editors_file(path) && !is_own_log(path)
                })
                .collect(),
            // Events were lost, so anything may have changed. A change of beget.yaml always leads to a render.
            _ => vec![self.root.join(config::FILE_NAME)],
        }
    }

    /// Whether beget itself reads this. Any other file may or may not be one that a program reads.
    fn is_known_input(&self, path: &Path) -> bool {
        let is_starlark = path.extension().is_some_and(|ending| ending == "star");
        if is_starlark || path.ends_with(config::FILE_NAME) {
            return true;
        }
        let may_be_folder = path.extension().is_none();
        self.inputs.iter().any(|input| path.starts_with(input))
            && (may_be_folder || is_manifest_name(&path.to_string_lossy()))
    }

    /// Whether a path is output, or lies in a folder such as `.git` that beget.yaml names no input in.
    fn is_ignored(&self, path: &Path) -> bool {
        if path.starts_with(&self.output) {
            return true;
        }
        let Ok(from_root) = path.strip_prefix(&self.root) else {
            return false;
        };
        let is_in_tool_folder = from_root
            .iter()
            .any(|part| TOOL_FOLDERS.iter().any(|name| part == *name));
        let is_named = self
            .inputs
            .iter()
            .any(|input| *input != self.root && path.starts_with(input));
        is_in_tool_folder && !is_named
    }
}

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return Vec::new();
    };
    entries
        .filter_map(Result::ok)
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect()
}

/// A swap file, a lock or a backup.
fn is_editors_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~')
}

/// Whether beget's own stdout or stderr is redirected to this file.
fn is_own_log(path: &Path) -> bool {
    is_same_file(path, Path::new("/dev/stdout")) || is_same_file(path, Path::new("/dev/stderr"))
}

fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.metadata(), b.metadata()) {
        (Ok(a), Ok(b)) => a.dev() == b.dev() && a.ino() == b.ino(),
        _ => false,
    }
}

fn failed(error: notify::Error) -> Problem {
    Problem::new(Code::Io, format!("cannot watch for changes: {error}"))
}
