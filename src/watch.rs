//! Waits for an input to change.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::config::{self, Config};
use crate::problem::{Code, Problem};
use crate::sys::disk::Disk;
use crate::sys::reads::{self, Reads};

/// An editor saves in several steps, and Git switches branches in many.
const QUIET: Duration = Duration::from_millis(80);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
/// Where other programs keep their own files.
const TOOL_FOLDERS: [&str; 5] = [
    ".git",
    ".venv",
    ".mypy_cache",
    "__pycache__",
    "node_modules",
];
/// Cargo's and Maven's output. Further down, a folder may have this name for any reason.
const BUILD_FOLDER: &str = "target";

pub struct Watcher {
    root: PathBuf,
    inner: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    output: PathBuf,
    /// What the last render looked at. Any other file may or may not be one that a program reads.
    reads: Reads,
    /// The folders that are watched only for the sake of `reads`.
    remote_folders: BTreeSet<PathBuf>,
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
            reads: reads::take(),
            remote_folders: BTreeSet::new(),
            changed_last_time: BTreeSet::new(),
        })
    }

    /// Call it before each render, since folders come and go.
    pub fn follow(&mut self) -> Result<(), Problem> {
        // While beget.yaml is broken, the output that it last named still holds.
        if let Ok(config) = Config::read(&Disk::open(&self.root)?) {
            self.output = reads::absolute(&self.root, &config.output);
        }
        self.inner
            .watch(&self.root, RecursiveMode::NonRecursive)
            .map_err(failed)?;
        for folder in subfolders(&self.root) {
            if !folder.starts_with(&self.output) && !self.is_remote(&folder) {
                self.watch(&folder, RecursiveMode::Recursive)?;
            }
        }
        for folder in self.remote_folders.clone() {
            self.watch(&folder, RecursiveMode::NonRecursive)?;
        }
        Ok(())
    }

    /// Returns once something has changed and things are quiet again.
    pub fn wait(&mut self) {
        self.reads = reads::take();
        let remote_folders = self.remote_folders_read();
        // What has changed in a folder that is not watched yet, only another render can tell.
        let has_new_folder = !remote_folders.is_subset(&self.remote_folders);
        self.remote_folders = remote_folders;

        let changed_during_render = self.changes_until_quiet();
        let has_news = changed_during_render
            .iter()
            .any(|path| self.was_read(path) || !self.changed_last_time.contains(path));
        self.changed_last_time = changed_during_render;
        if !has_new_folder && !has_news {
            self.wait_for_change();
            self.changes_until_quiet();
        }
    }

    fn watch(&mut self, folder: &Path, mode: RecursiveMode) -> Result<(), Problem> {
        match self.inner.watch(folder, mode) {
            Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                Err(failed(error))
            }
            // A folder that is gone again, or cannot be read, is for the render to report.
            _ => Ok(()),
        }
    }

    /// It is a file's folder that is watched, since editors save by putting a new file in its place.
    fn remote_folders_read(&self) -> BTreeSet<PathBuf> {
        let mut folders = BTreeSet::new();
        for path in self.reads.paths.iter().chain(&self.reads.folders) {
            if !self.is_remote(path) || path.starts_with(&self.output) {
                continue;
            }
            if self.reads.folders.contains(path) {
                folders.insert(path.clone());
            }
            let above = path.ancestors().skip(1).find(|folder| folder.is_dir());
            folders.extend(above.map(Path::to_path_buf));
        }
        folders.retain(|folder| self.is_remote(folder) && folder.is_dir());
        folders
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
                .filter(|path| self.matters(path))
                .collect(),
            // Events were lost, so anything may have changed. A change of beget.yaml always leads to a render.
            _ => vec![self.root.join(config::FILE_NAME)],
        }
    }

    fn matters(&self, path: &Path) -> bool {
        if path.starts_with(&self.output) || is_own_log(path) {
            return false;
        }
        if self.was_read(path) {
            return true;
        }
        let is_listed = path
            .parent()
            .is_some_and(|folder| self.reads.folders.contains(folder));
        !is_editors_file(path) && (is_listed || !self.is_remote(path))
    }

    /// A folder on the way to what was read counts too, as it may be missing or be moved.
    fn was_read(&self, path: &Path) -> bool {
        let Reads { paths, folders } = &self.reads;
        if paths.contains(path) || folders.contains(path) {
            return true;
        }
        !path.starts_with(&self.root) && paths.iter().any(|read| read.starts_with(path))
    }

    /// Whether a path lies outside the root, or in a folder such as `.git`. Only what was read matters there.
    fn is_remote(&self, path: &Path) -> bool {
        let Ok(from_root) = path.strip_prefix(&self.root) else {
            return true;
        };
        from_root.starts_with(BUILD_FOLDER)
            || from_root
                .iter()
                .any(|part| TOOL_FOLDERS.iter().any(|name| part == *name))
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

/// A swap file, a lock or a backup, as Vim, Emacs and Finder name them.
fn is_editors_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_swap = [".swp", ".swo", ".swx"]
        .iter()
        .any(|ending| name.ends_with(ending));
    let is_autosave = name.starts_with('#') && name.ends_with('#');
    let has_such_name = is_swap
        || is_autosave
        || name.starts_with(".#")
        || name.ends_with('~')
        || name == ".DS_Store";
    has_such_name && !path.is_dir()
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
