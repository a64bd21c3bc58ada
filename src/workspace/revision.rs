//! A commit as its own beget.yaml has it. Since then, that file may have moved, and its output too.

use std::sync::Arc;

use super::Workspace;
use crate::config::FILE_NAME;
use crate::input::is_manifest_name;
use crate::layout::INDEX;
use crate::output::{Environments, read_index};
use crate::problem::Problem;
use crate::sys::git::{Git, Snapshot, Version};
use crate::tree::{Entry, Tree, join, normalize, split};

pub struct Revision {
    pub git: Git,
    /// The one with the settings and the inputs. This clone may lack it.
    pub commit: String,
    pub settings: Settings,
    /// The folder above the environments' folders, from today's beget.yaml.
    pub output: String,
    /// The commit that holds the output. For a published branch, it is not the one with the settings.
    pub output_commit: String,
    pub files: Arc<Snapshot>,
}

/// The commit's beget.yaml.
pub enum Settings {
    Read(Environments),
    /// It came later.
    Absent,
    /// It is damaged, or there is no telling which of several it is, or this clone lacks the commit.
    Unknown,
}

impl Revision {
    /// The settings of one commit, with the output that `output_commit` has where they put it.
    pub fn open(
        workspace: &Workspace,
        git: Git,
        commit: &str,
        output_commit: &str,
    ) -> Result<Revision, Problem> {
        let mut output = workspace.config.output.clone();
        let mut settings = Settings::Unknown;
        if git.commit(commit).is_some() {
            match &candidates(workspace, &git, commit)?[..] {
                [] => settings = Settings::Absent,
                [only] => {
                    if let Some(earlier) = Environments::parse(&only.bytes) {
                        output = relative(&git, &join(split(&only.path).0, &earlier.output));
                        settings = Settings::Read(earlier);
                    }
                }
                _ => {}
            }
        }
        let version = Version::Commit(output_commit.into());
        let files = Snapshot::new(workspace.root.clone(), version, Some(&output)).opened()?;
        Ok(Revision {
            git,
            commit: commit.into(),
            settings,
            output,
            output_commit: output_commit.into(),
            files: Arc::new(files),
        })
    }

    pub fn folder(&self, environment: &str) -> String {
        join(&self.output, environment)
    }

    /// A folder with only the likes of `.gitkeep` or `CODEOWNERS` has none. One that cannot be read may have.
    pub fn has_output_of(&self, environment: &str) -> bool {
        let folder = self.folder(environment);
        if matches!(self.files.entry(&folder), Ok(None)) {
            return false;
        }
        let Ok(entries) = self.files.list(&folder) else {
            return true;
        };
        let mut entries = entries.iter();
        entries.any(|(name, entry)| *entry != Entry::File || is_manifest_name(name))
    }

    /// The environments that it has a folder for, whether or not its settings still named them.
    pub fn environments(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (name, entry) in self.files.list(&self.output).unwrap_or_default() {
            let is_named =
                matches!(&self.settings, Settings::Read(earlier) if earlier.renders(&name));
            if entry == Entry::Folder
                && (is_named || read_index(&*self.files, &self.folder(&name)).is_some())
            {
                names.push(name);
            }
        }
        names
    }

    /// Whether a commit up to this one had output in a folder.
    pub fn ever_had(&self, folder: &str) -> Result<bool, Problem> {
        let index = self.git.path(&join(folder, INDEX));
        let arguments = ["rev-list", "-1", &self.output_commit, "--", &index];
        Ok(!self.git.run(&arguments)?.is_empty())
    }
}

/// A beget.yaml of the commit.
struct Candidate {
    /// As Git names it.
    path: String,
    bytes: Vec<u8>,
}

/// The one at today's path. Or else those that have gone since, as one of them may have moved here.
fn candidates(workspace: &Workspace, git: &Git, commit: &str) -> Result<Vec<Candidate>, Problem> {
    if let Some(in_place) = read(workspace, git, commit, &git.path(FILE_NAME))? {
        return Ok(vec![in_place]);
    }
    let gone = git.run(&[
        "diff-index",
        "--name-only",
        "--diff-filter=D",
        "-z",
        commit,
        "--",
    ])?;
    let mut candidates = Vec::new();
    for path in gone.split_terminator('\0') {
        if split(path).1 == FILE_NAME {
            candidates.extend(read(workspace, git, commit, path)?);
        }
    }
    let today = workspace.files.read(FILE_NAME).unwrap_or_default();
    if candidates.iter().any(|candidate| candidate.bytes == today) {
        candidates.retain(|candidate| candidate.bytes == today);
    }
    Ok(candidates)
}

fn read(
    workspace: &Workspace,
    git: &Git,
    commit: &str,
    path: &str,
) -> Result<Option<Candidate>, Problem> {
    let from_here = relative(git, path);
    let version = Version::Commit(commit.into());
    let files = Snapshot::new(workspace.root.clone(), version, Some(&from_here)).opened()?;
    match files.read(&from_here) {
        Ok(bytes) => Ok(Some(Candidate {
            path: path.into(),
            bytes,
        })),
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Problem::io("read", path, &error)),
    }
}

/// A path as Git names it, from beget.yaml's folder.
fn relative(git: &Git, path: &str) -> String {
    let here = git.path("");
    let path = normalize(path);
    let mut from = here.split_terminator('/').peekable();
    let mut to = path.split_terminator('/').peekable();
    while from.peek().is_some() && from.peek() == to.peek() {
        from.next();
        to.next();
    }
    let parts: Vec<&str> = from.map(|_| "..").chain(to).collect();
    parts.join("/")
}
