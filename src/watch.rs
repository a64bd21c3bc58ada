//! Waits for an input to change.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::config::{self, Config};
use crate::problem::{Code, Problem};
use crate::schema::Release;
use crate::sys::disk::Disk;

/// An editor saves in several steps, and Git switches branches in many.
const QUIET: Duration = Duration::from_millis(80);
const LONGEST_WAIT: Duration = Duration::from_secs(2);
const NEVER_INPUT: [&str; 6] = [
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
        let is_change = |event: &notify::Result<Event>| {
            !matches!(
                event,
                Ok(Event {
                    kind: EventKind::Access(_),
                    ..
                })
            )
        };
        let inner = notify::recommended_watcher(move |event| {
            drop(is_change(&event).then(|| sender.send(event)))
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
        if let Ok(config) = Config::read(&Disk::open(&self.root)?, &Release::embedded()) {
            let absolute = |path: &str| {
                Path::new("/").join(crate::tree::normalize(
                    &self
                        .root
                        .join(path.split('*').next().unwrap_or_default())
                        .to_string_lossy(),
                ))
            };
            let named = config.environments.iter().flat_map(|one| {
                one.parents
                    .iter()
                    .map(|(parents, _)| &parents.path)
                    .chain(one.crds.iter().map(|(path, _)| path))
            });
            (self.inputs, self.output) = (
                named.map(|path| absolute(path)).collect(),
                absolute(&config.output),
            );
        }
        self.inner
            .watch(&self.root, RecursiveMode::NonRecursive)
            .map_err(failed)?;
        let folders = std::fs::read_dir(&self.root)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let above = self
            .inputs
            .iter()
            .filter(|path| !path.starts_with(&self.root))
            .cloned();
        for folder in folders
            .map(|entry| entry.path())
            .chain(above)
            .filter(|folder| !self.is_beside_the_point(folder))
            .collect::<Vec<_>>()
        {
            match self.inner.watch(&folder, RecursiveMode::Recursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => {
                    return Err(failed(error));
                }
                // A folder that is gone again, or cannot be read, is for the render to report.
                _ => {}
            }
        }
        Ok(())
    }

    /// Returns once something has changed and things are quiet again.
    pub fn wait(&mut self) {
        let during = self.gather();
        let is_input = |path: &PathBuf| {
            path.ends_with(config::FILE_NAME)
                || path.extension().is_some_and(|ending| ending == "star")
                || self.is_named_input(path)
        };
        let is_due = during
            .iter()
            .any(|path| is_input(path) || !self.changed_last_time.contains(path));
        self.changed_last_time = during;
        if !is_due {
            while self
                .events
                .recv()
                .is_ok_and(|event| self.paths(event).is_empty())
            {}
            self.gather();
        }
    }

    fn gather(&self) -> BTreeSet<PathBuf> {
        let deadline = Instant::now() + LONGEST_WAIT;
        std::iter::from_fn(|| {
            (Instant::now() < deadline).then(|| self.events.recv_timeout(QUIET).ok())?
        })
        .flat_map(|event| self.paths(event))
        .collect()
    }

    fn paths(&self, event: notify::Result<Event>) -> Vec<PathBuf> {
        match event {
            Ok(event) if !event.need_rescan() => event
                .paths
                .into_iter()
                .filter(|path| !self.is_beside_the_point(path) && !is_scratch(path))
                .collect(),
            _ => vec![self.root.join(config::FILE_NAME)],
        }
    }

    fn is_named_input(&self, path: &Path) -> bool {
        self.inputs.iter().any(|input| path.starts_with(input))
            && (path.extension().is_none()
                || crate::input::is_manifest_name(&path.to_string_lossy()))
    }

    fn is_beside_the_point(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(&self.root).unwrap_or(Path::new(""));
        let is_named = || {
            self.inputs
                .iter()
                .any(|input| *input != self.root && path.starts_with(input))
        };
        path.starts_with(&self.output)
            || (inside
                .iter()
                .any(|part| NEVER_INPUT.iter().any(|name| part == *name))
                && !is_named())
    }
}

/// An editor's swap file, or the file that beget's own output is redirected to.
fn is_scratch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    let is_our_log = identity(path).is_some_and(|file| {
        ["/dev/stdout", "/dev/stderr"]
            .iter()
            .any(|ours| identity(Path::new(ours)) == Some(file))
    });
    name.starts_with(['.', '#']) || name.ends_with('~') || is_our_log
}

fn failed(error: notify::Error) -> Problem {
    Problem::new(Code::Io, format!("cannot watch for changes: {error}"))
}
