//! The files that have left an environment's output, by Git's log.

use std::collections::HashSet;

use super::Workspace;
use crate::compare::{Departed, History};
use crate::problem::Problem;
use crate::sys::git::Git;
use crate::tree::{is_within, split};

pub struct GitHistory {
    pub git: Git,
    /// The last commit that counts.
    pub commit: String,
    /// The environment's folder, from beget.yaml's.
    pub folder: String,
}

impl GitHistory {
    /// The newest first: each commit as `/ID`, and then the files that it deletes, with NUL between them.
    fn deletions(&self) -> Result<String, Problem> {
        let folder = self.git.path(&self.folder);
        if !is_within(&folder, "") {
            return Ok(String::new());
        }
        // An applier has seen only the first parents of merges.
        self.git.run(&[
            "log",
            "--first-parent",
            "--no-renames",
            "--no-follow",
            "--no-show-signature",
            "--diff-filter=D",
            "--name-only",
            "-z",
            "--format=/%H",
            &self.commit,
            "--",
            &folder,
        ])
    }
}

impl History for GitHistory {
    fn departed(&self, names: &[&str]) -> Result<Vec<Departed>, Problem> {
        let log = self.deletions()?;
        let mut sought: HashSet<&str> = names.iter().copied().collect();
        let mut departed = Vec::new();
        let mut commit = "";
        for entry in log.split('\0') {
            let line = entry.trim_start_matches('\n');
            let (_, name) = split(line);
            if let Some(id) = line.strip_prefix('/') {
                commit = id;
            } else if sought.remove(name) {
                let before = format!("{commit}^:{line}");
                departed.push(Departed {
                    name: name.into(),
                    text: self.git.run(&["cat-file", "blob", &before])?.into(),
                    commit: commit.into(),
                });
            }
        }
        Ok(departed)
    }

    fn is_cut_short(&self) -> bool {
        self.git.is_shallow()
    }
}

/// The history of an output folder, for which Git is asked only once it is needed.
pub struct HeadHistory<'a> {
    pub workspace: &'a Workspace,
    pub folder: &'a str,
}

impl HeadHistory<'_> {
    /// The names of the files that `HEAD` has. Where Git fails, there are none.
    pub fn present_names(&self) -> Vec<String> {
        let Some(GitHistory { git, commit, .. }) = self.open() else {
            return Vec::new();
        };
        let folder = git.path(self.folder);
        let files = git.run(&["ls-tree", "-r", "-z", "--name-only", &commit, "--", &folder]);
        let files = files.unwrap_or_default();
        files
            .split('\0')
            .map(|file| split(file).1.to_owned())
            .collect()
    }

    /// The names of all the files that have left. Where Git fails, there are none.
    pub fn departed_names(&self) -> Vec<String> {
        let log = self.open().and_then(|history| history.deletions().ok());
        let log = log.unwrap_or_default();
        let lines = log.split('\0').map(|entry| entry.trim_start_matches('\n'));
        let files = lines.filter(|line| !line.starts_with('/'));
        files.map(|file| split(file).1.to_owned()).collect()
    }

    /// The folder is the baseline, so a render needs no Git that works.
    fn open(&self) -> Option<GitHistory> {
        // `is_cut_short` tells of a failure.
        let Ok(Some(git)) = self.workspace.git() else {
            return None;
        };
        Some(GitHistory {
            commit: git.commit("HEAD")?,
            git,
            folder: self.folder.into(),
        })
    }
}

impl History for HeadHistory<'_> {
    fn departed(&self, names: &[&str]) -> Result<Vec<Departed>, Problem> {
        match self.open() {
            Some(history) => history.departed(names),
            None => Ok(Vec::new()),
        }
    }

    fn is_cut_short(&self) -> bool {
        match self.workspace.git() {
            Ok(git) => git.is_some_and(|git| git.is_shallow()),
            Err(_) => true,
        }
    }
}
