//! A Git branch, updated without the work tree or the index, and never by force.

use std::io::Write;
use std::sync::Arc;

use super::{Target, Update};
use crate::config::Environment;
use crate::plan::Edits;
use crate::problem::{Code, Problem};
use crate::sys::git::{self, Git, Version};
use crate::text::without_credentials;
use crate::tree::{Memory, Tree, is_within};
use crate::workspace::Workspace;

pub struct Branch<'a> {
    workspace: &'a Workspace,
    environment: &'a str,
    git: Git,
    /// The commit that is being rendered.
    source: String,
    name: &'a str,
    reference: String,
    remote: Option<String>,
    rollback: bool,
    /// Where the branch was when last read,
    tip: Option<String>,
    /// and the commit to build on, which for a remote's new branch is the one of that name here.
    base: Option<String>,
}

impl<'a> Branch<'a> {
    pub fn new(
        workspace: &'a Workspace,
        environment: &'a Environment,
        git: Git,
        source: String,
        name: &'a str,
        remote: Option<&str>,
        rollback: bool,
    ) -> Result<Branch<'a>, Problem> {
        let (reference, refuse) = (format!("refs/heads/{name}"), |message: String| {
            Problem::new(Code::Publish, message)
        });
        if name.starts_with('-')
            || name == "HEAD"
            || git.run(&["check-ref-format", &reference]).is_err()
        {
            return Err(refuse(format!("`{name}` cannot name a branch")));
        }
        if !is_within(&git.path(environment.folder()?), "") {
            return Err(refuse("the output is outside the Git repository".into()));
        }
        if remote.is_none()
            && git
                .run(&["worktree", "list", "--porcelain"])?
                .lines()
                .any(|line| line.strip_prefix("branch ") == Some(&reference))
        {
            return Err(refuse(format!(
                "`{name}` is checked out, and its work tree would fall behind"
            ))
            .hint("publish to another branch, or run `beget render` and commit"));
        }
        // Git runs at the top of the work tree, where a relative path would mean something else.
        let remote = remote.map(|remote| {
            std::path::Path::new(remote)
                .canonicalize()
                .ok()
                .filter(|_| remote.contains('/'))
                .map_or(remote.into(), |path| path.to_string_lossy().into())
        });
        Ok(Branch {
            workspace,
            environment: &environment.name,
            git,
            source,
            name,
            reference,
            remote,
            rollback,
            tip: None,
            base: None,
        })
    }

    fn find_tip(&self) -> Result<Option<String>, Problem> {
        let Some(remote) = &self.remote else {
            return Ok(self.git.commit(&self.reference));
        };
        let listed = self
            .git
            .run(&["ls-remote", "--", remote, &self.reference])?;
        Ok(listed
            .lines()
            .find_map(|line| line.strip_suffix(&self.reference)?.strip_suffix('\t'))
            .map(String::from))
    }

    /// Refuses to go back to, or sideways from, the commit that this environment was last published from.
    fn regression(&self, edits: &Edits) -> Option<Problem> {
        let pattern = format!(
            "--grep=^Beget-Environment: {}$",
            self.environment.replace('.', "\\.")
        );
        let log = [
            "log",
            "-1",
            "--no-show-signature",
            "--basic-regexp",
            &pattern,
            "--format=%(trailers:key=Beget-Source,valueonly)",
            self.base.as_ref()?,
            "--",
        ];
        let earlier = match self.git.run(&log) {
            Ok(found) => found.split_whitespace().next()?.to_owned(),
            Err(problem) => return Some(problem),
        };
        let descends = |from: &str, to: &str| {
            self.git
                .run(&["merge-base", "--is-ancestor", "--end-of-options", from, to])
                .is_ok()
        };
        let relation = match () {
            () if descends(&earlier, &self.source) => {
                let warning = Problem::new(
                    Code::NoBaseline,
                    format!(
                        "`{}` was published before, but its output is not at this path",
                        self.name
                    ),
                );
                return edits.is_first.then(|| warning.hint("removals and frozen children cannot be seen; if `output` has changed, move the folder on the branch first"));
            }
            () if descends(&self.source, &earlier) => "which is newer than HEAD",
            () if self.git.commit(&earlier).is_none() => {
                "which this clone does not have, and which may be newer than HEAD"
            }
            () => "which HEAD does not descend from",
        };
        let problem = Problem::new(
            Code::Publish,
            format!(
                "`{}` was last published from {earlier:.12}, {relation}",
                self.name
            ),
        );
        let problem =
            problem.hint("publish from the latest commit; to go back on purpose, pass --rollback");
        Some(if self.git.is_shallow() {
            problem.with_note(git::SHALLOW)
        } else {
            problem
        })
    }

    /// Writes a commit that no branch has yet.
    fn commit(&self, edits: &Edits, summary: &str) -> Result<String, Problem> {
        let identity = |variable| {
            self.git.run(&["var", variable]).or_else(|_| {
                self.git.run(&[
                    "-c",
                    "user.name=beget",
                    "-c",
                    "user.email=beget@localhost",
                    "var",
                    variable,
                ])
            })
        };
        let (environment, source) = (self.environment, &self.source);
        let message = format!(
            "Publish {environment}: {summary}\n\nBeget-Environment: {environment}\nBeget-Source: {source}\n"
        );
        let scratch = format!("refs/beget/publish-{}", std::process::id());
        let (author, committer) = (
            identity("GIT_AUTHOR_IDENT")?,
            identity("GIT_COMMITTER_IDENT")?,
        );
        let mut script = format!(
            "commit {scratch}\nmark :1\nauthor {author}\ncommitter {committer}\ndata {}\n{message}\n",
            message.len()
        )
        .into_bytes();
        let write = |script: &mut Vec<u8>| {
            self.base
                .iter()
                .try_for_each(|base| writeln!(script, "from {base}"))?;
            for (path, text) in edits.files() {
                let path = self
                    .git
                    .path(&path)
                    .replace('\\', "\\\\")
                    .replace('"', "\\\"")
                    .replace('\n', "\\n");
                match text {
                    Some(text) => writeln!(
                        script,
                        "M 100644 inline \"{path}\"\ndata {}\n{text}",
                        text.len()
                    )?,
                    None => writeln!(script, "D \"{path}\"")?,
                }
            }
            writeln!(
                script,
                "\nget-mark :1\nreset {scratch}\nfrom {}\n\ndone",
                "0".repeat(source.len())
            )
        };
        write(&mut script).map_err(|error| Problem::io("write", "a commit", &error))?;
        git::output(
            &mut self.git.command(&["fast-import", "--quiet", "--done"]),
            &script,
        )
        .map(git::text)
    }
}

impl Target for Branch<'_> {
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem> {
        self.tip = self.find_tip()?;
        if let Some((remote, _)) = self
            .remote
            .as_ref()
            .zip(self.tip.as_ref())
            .filter(|(_, tip)| self.git.commit(tip).is_none())
        {
            self.git.run(&[
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--refmap=",
                "--",
                remote,
                &self.reference,
            ])?;
        }
        // A fresh clone has the branch only as its remote's, and starting afresh would lose the frozen children.
        let cloned = || {
            self.git
                .commit(&format!("refs/remotes/origin/{}", self.name))
                .filter(|_| self.remote.is_none())
        };
        self.base = self
            .tip
            .clone()
            .or_else(|| self.git.commit(&self.reference))
            .or_else(cloned);
        Ok(match &self.base {
            Some(base) => Arc::new(
                self.workspace
                    .output_at(Version::Commit(base.clone()))
                    .opened()?,
            ),
            None => Arc::new(Memory::default()),
        })
    }

    fn objections(&self, edits: &Edits) -> Vec<Problem> {
        let (here, output) = (
            self.git.path(""),
            self.git.path(&self.workspace.config.output),
        );
        let status = self
            .git
            .run(&[
                "--no-optional-locks",
                "status",
                "--porcelain",
                "--no-renames",
                "-z",
            ])
            .unwrap_or_default();
        let is_dirty = status
            .split_terminator('\0')
            .filter_map(|row| row.get(3..))
            .any(|path| is_within(path, &here) && !is_within(path.trim_end_matches('/'), &output));
        let warning = is_dirty.then(|| {
            Problem::new(
                Code::Uncommitted,
                "there are uncommitted changes, and only what HEAD holds is published",
            )
        });
        warning
            .into_iter()
            .chain(
                (!self.rollback && !edits.is_empty())
                    .then(|| self.regression(edits))
                    .flatten(),
            )
            .collect()
    }

    fn update(&mut self, edits: &Edits, summary: &str) -> Result<Update, Problem> {
        let place = self.remote.as_ref().map_or(self.name.into(), |remote| {
            format!("{} on {}", self.name, without_credentials(remote))
        });
        let commit = self
            .base
            .clone()
            .filter(|_| edits.is_empty())
            .map_or_else(|| self.commit(edits, summary), Ok)?;
        if self.tip.as_ref() == Some(&commit) {
            return Ok(Update::Done(format!("{place} is up to date: {commit:.12}")));
        }
        let moved = match &self.remote {
            Some(remote) => self.git.run(&[
                "push",
                "--quiet",
                "--no-follow-tags",
                "--",
                remote,
                &format!("{commit}:{}", self.reference),
            ]),
            None => self.git.run(&[
                "update-ref",
                "-m",
                "beget publish",
                &self.reference,
                &commit,
                self.tip.as_deref().unwrap_or_default(),
            ]),
        };
        match moved {
            Ok(_) => Ok(Update::Done(format!("Published {place}: {commit:.12}"))),
            Err(problem)
                if self.find_tip()? != self.tip
                    || problem
                        .notes
                        .iter()
                        .any(|note| note.contains("cannot lock ref") && note.contains(".lock")) =>
            {
                Ok(Update::LostRace)
            }
            Err(problem) => Err(problem),
        }
    }
}
