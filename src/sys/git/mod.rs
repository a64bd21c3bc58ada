//! The `git` program, which has the user's configuration and credentials.

mod attributes;
mod blobs;
mod checkout;
pub mod download;
mod export;
mod filters;
mod listing;
mod remotes;
mod snapshot;
mod store;
mod submodules;
mod table;
mod work_tree;

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use remotes::{prefix, remote_urls};
pub use snapshot::{Snapshot, Version};
pub use work_tree::WorkTree;

use super::process;
use crate::problem::{Code, Problem};
use crate::text::without_credentials;
use crate::tree::{is_within, join, normalize};

#[derive(Clone)]
pub struct Git {
    /// The top of the work tree, where every command runs.
    top: PathBuf,
    /// The path from there to beget.yaml's folder.
    prefix: String,
    repository: Repository,
}

/// How Git finds the repository.
#[derive(Clone)]
enum Repository {
    /// As it would for the user, whose environment may name one.
    Users,
    /// By the `.git` at the top alone.
    AtTop,
    /// It is this folder, and the top only stands in for a work tree.
    At(PathBuf),
}

/// In a hook, these are about the repository that runs the hook.
const REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
];

impl Git {
    /// The repository that holds `root`.
    pub fn find(root: &Path) -> Result<Git, Problem> {
        let mut command = process::command(
            root,
            &["git", "rev-parse", "--show-toplevel", "--show-prefix"],
        );
        // In a hook, Git may have set GIT_DIR, which makes any folder pass for the top.
        if std::env::var_os("GIT_WORK_TREE").is_none() && is_in_work_tree(root) {
            command.env_remove("GIT_DIR");
        }
        let found = text(output(&mut command, &[])?);
        let (top, prefix) = found.split_once('\n').unwrap_or((&found, ""));
        Ok(Git {
            top: top.into(),
            prefix: normalize(prefix),
            repository: Repository::Users,
        })
    }

    fn at(top: &Path, repository: Repository) -> Git {
        Git {
            top: top.into(),
            prefix: String::new(),
            repository,
        }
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
        let mut command = process::command(&self.top, &["git", "--literal-pathspecs"]);
        command.args(arguments);
        if !matches!(self.repository, Repository::Users) {
            for variable in REPOSITORY_VARIABLES {
                command.env_remove(variable);
            }
        }
        if let Repository::At(folder) = &self.repository {
            command
                .env("GIT_DIR", folder)
                .env("GIT_WORK_TREE", &self.top);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Result<String, Problem> {
        output(&mut self.command(arguments), &[]).map(text)
    }

    /// That of `origin`. A clone made for CI does not record it, and then these are the usual ones that it has.
    pub fn default_branches(&self) -> Vec<String> {
        const ORIGIN: &str = "refs/remotes/origin/";
        if let Ok(target) = self.run(&["symbolic-ref", "--quiet", &format!("{ORIGIN}HEAD")]) {
            return vec![target.trim_start_matches(ORIGIN).into()];
        }
        let mut usual = vec!["main".to_owned(), "master".to_owned()];
        usual.retain(|name| self.commit(&format!("{ORIGIN}{name}")).is_some());
        usual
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
            return self
                .commit(revision)
                .ok_or_else(|| self.unknown_revision(revision));
        };
        let other = if other.is_empty() { "HEAD" } else { other };
        self.run(&["merge-base", &self.resolve(name)?, &self.resolve(other)?])
            .map_err(|_| self.no_merge_base(name, other))
    }

    /// A commit is its own ancestor. One that this clone does not have is nobody's.
    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> bool {
        self.run(&[
            "merge-base",
            "--is-ancestor",
            "--end-of-options",
            ancestor,
            descendant,
        ])
        .is_ok()
    }

    pub fn is_shallow(&self) -> bool {
        self.run(&["rev-parse", "--is-shallow-repository"])
            .is_ok_and(|answer| answer == "true")
    }

    fn no_merge_base(&self, name: &str, other: &str) -> Problem {
        let message = format!("`{name}` and `{other}` have no common ancestor here");
        let problem = Problem::new(Code::Git, message);
        if self.is_shallow() {
            return problem.hint(SHALLOW);
        }
        problem.hint(format!(
            "leave out the dots to compare with `{name}` itself"
        ))
    }

    fn unknown_revision(&self, revision: &str) -> Problem {
        let message = format!("this clone has no revision `{revision}`");
        let problem = Problem::new(Code::Git, message).hint(self.how_to_get(revision));
        if self.is_shallow() {
            problem.with_note(SHALLOW)
        } else {
            problem
        }
    }

    fn how_to_get(&self, revision: &str) -> String {
        if self.commit(&format!("origin/{revision}")).is_some() {
            return format!("did you mean `origin/{revision}`?");
        }
        // `main` of `main~2`.
        let name = revision.split(['~', '^']).next().unwrap_or_default();
        if name == "HEAD" && !self.is_shallow() {
            return "there are not that many commits yet".into();
        }
        if self.commit(name).is_some() {
            return "fetch more history with `git fetch --unshallow`".into();
        }
        if let Some((remote, branch)) = name.split_once('/')
            && (remote == "origin" || self.has_remote(remote))
        {
            return format!("fetch it with `git fetch {remote} {branch}:refs/remotes/{name}`");
        }
        format!(
            "fetch it with `git fetch origin {name}:{name}`, or for a tag, `git fetch origin tag {name}`"
        )
    }

    /// The untracked files and folders that Git ignores, from the top.
    fn ignored(&self) -> Result<BTreeSet<String>, Problem> {
        let listed = self.run(&[
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
            "-z",
        ])?;
        let paths = listed.split_terminator('\0');
        Ok(paths
            .map(|path| path.trim_end_matches('/').into())
            .collect())
    }

    fn folders(&self) -> Result<GitFolders, Problem> {
        let found = self.run(&["rev-parse", "--git-dir", "--git-common-dir"])?;
        let (own, common) = found.split_once('\n').unwrap_or((&found, &found));
        Ok(GitFolders {
            own: self.top.join(own),
            common: self.top.join(common),
        })
    }

    fn has_remote(&self, name: &str) -> bool {
        self.run(&["remote"])
            .is_ok_and(|remotes| remotes.lines().any(|remote| remote == name))
    }
}

/// Both are `.git`, but for a linked work tree.
struct GitFolders {
    own: PathBuf,
    common: PathBuf,
}

pub const SHALLOW: &str = "this is a shallow clone: run `git fetch --unshallow`, or check out with `fetch-depth: 0` \
    (GitHub) or `GIT_DEPTH: 0` (GitLab)";

/// What Git ignores in the work tree around `folder`, from its top. It is empty if Git cannot tell.
pub fn ignored_around(folder: &Path) -> BTreeSet<String> {
    match remotes::top(folder) {
        Some(top) => Git::at(top, Repository::AtTop)
            .ignored()
            .unwrap_or_default(),
        None => BTreeSet::new(),
    }
}

/// The paths in the text of a `.gitmodules`.
pub fn submodule_paths(declarations: &[u8]) -> Vec<String> {
    let declared = submodules::parse(declarations).into_iter();
    declared.map(|submodule| submodule.path).collect()
}

/// Runs Git in the foreground, where it can ask for a password, and gives its stdout.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    let stdin = child.stdin.take();
    // Git may fill the pipe of its output before it has read all its input.
    let finished = std::thread::scope(|scope| {
        if let Some(mut stdin) = stdin {
            scope.spawn(move || stdin.write_all(input));
        }
        child.wait_with_output().map_err(cannot_run)
    })?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let verb = command
        .get_args()
        .map(|word| word.to_string_lossy())
        .find(|word| !word.starts_with('-'))
        .unwrap_or_default();
    let stderr = without_credentials(&text(finished.stderr));
    Err(Problem::new(Code::Git, format!("`git {verb}` failed")).with_note(stderr))
}

/// What Git printed, without the line breaks at its end.
pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes)
        .trim_end_matches('\n')
        .into()
}

fn cannot_run(error: std::io::Error) -> Problem {
    Problem::io("run", "git", &error).hint("install Git, and put it on PATH")
}

/// Whether there is a `.git` here or above, whatever Git would make of it.
fn is_in_work_tree(folder: &Path) -> bool {
    remotes::top(folder).is_some()
}
