//! The `git` program, which has the user's configuration and credentials.

mod snapshot;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use snapshot::{Snapshot, Version};

use crate::problem::{Code, Problem};
use crate::tree::{is_within, join, normalize};

#[derive(Clone)]
pub struct Git {
    /// The top of the work tree, where every command runs.
    top: PathBuf,
    /// The path from there to beget.yaml's folder.
    prefix: String,
}

impl Git {
    /// The repository that holds `root`.
    pub fn find(root: &Path) -> Result<Git, Problem> {
        // In a hook, Git may have set GIT_DIR, which makes any folder pass for the top.
        let mut command = super::process::command(
            root,
            &["git", "rev-parse", "--show-toplevel", "--show-prefix"],
        );
        if std::env::var_os("GIT_WORK_TREE").is_none()
            && root.ancestors().any(|folder| folder.join(".git").exists())
        {
            command.env_remove("GIT_DIR");
        }
        let found = text(output(&mut command, &[])?);
        let (top, prefix) = found.split_once('\n').unwrap_or((&found, ""));
        Ok(Git {
            top: top.into(),
            prefix: normalize(prefix),
        })
    }

    /// A path of beget.yaml's, as Git names it.
    pub fn path(&self, path: &str) -> String {
        if self.prefix.is_empty() && is_within(path, "") {
            path.into()
        } else {
            normalize(&join(&self.prefix, path))
        }
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = super::process::command(&self.top, &["git", "--literal-pathspecs"]);
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String, Problem> {
        output(&mut self.command(arguments), &[]).map(text)
    }

    /// The commit that a revision names, if there is one.
    pub fn commit(&self, revision: &str) -> Option<String> {
        self.run(&[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ])
        .ok()
    }

    /// The commit for `REV`, or for `REV...` the merge base with `HEAD`. An error says what to fetch.
    pub fn resolve(&self, revision: &str) -> Result<String, Problem> {
        let Some((name, other)) = revision.split_once("...") else {
            return self.commit(revision).ok_or_else(|| self.unknown(revision));
        };
        let other = if other.is_empty() { "HEAD" } else { other };
        self.run(&["merge-base", &self.resolve(name)?, &self.resolve(other)?])
            .map_err(|_| {
                let problem = Problem::new(
                    Code::Git,
                    format!("`{name}` and `{other}` have no common ancestor here"),
                );
                if self.is_shallow() {
                    problem.hint(SHALLOW)
                } else {
                    problem.hint(format!(
                        "leave out the dots to compare with `{name}` itself"
                    ))
                }
            })
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    fn unknown(&self, revision: &str) -> Problem {
        let problem = Problem::new(
            Code::Git,
            format!("this clone has no revision `{revision}`"),
        );
        let remotes = self.run(&["remote"]).unwrap_or_default();
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        let hint = match name.split_once('/').filter(|(remote, _)| {
            remotes
                .lines()
                .chain(["origin"])
                .any(|known| known == *remote)
        }) {
            _ if self.commit(&format!("origin/{revision}")).is_some() => {
                format!("did you mean `origin/{revision}`?")
            }
            _ if name == "HEAD" && !self.is_shallow() => {
                "there are not that many commits yet".into()
            }
            _ if self.commit(name).is_some() => {
                "fetch more history with `git fetch --unshallow`".into()
            }
            Some((remote, branch)) => {
                format!("fetch it with `git fetch {remote} {branch}:refs/remotes/{name}`")
            }
            None => {
                format!(
                    "fetch it with `git fetch origin {name}:{name}`, or for a tag, `git fetch origin tag {name}`"
                )
            }
        };
        if self.is_shallow() {
            problem.hint(hint).with_note(SHALLOW)
        } else {
            problem.hint(hint)
        }
    }
}

pub const SHALLOW: &str = "this is a shallow clone: run `git fetch --unshallow`, or check out with `fetch-depth: 0` \
    (GitHub) or `GIT_DEPTH: 0` (GitLab)";

/// Runs Git in the foreground, where it can ask for a password, and gives its stdout.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Problem> {
    let failed = |error: std::io::Error| {
        Problem::io("run", "git", &error).hint("install Git, and put it on PATH")
    };
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(failed)?;
    let stdin = child.stdin.take();
    let done = std::thread::scope(|scope| {
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().map_err(failed)
    })?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    let verb = command
        .get_args()
        .map(|word| word.to_string_lossy())
        .find(|word| !word.starts_with('-'))
        .unwrap_or_default();
    Err(Problem::new(Code::Git, format!("`git {verb}` failed"))
        .with_note(crate::text::without_credentials(&text(done.stderr))))
}

pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes)
        .trim_end_matches('\n')
        .into()
}
