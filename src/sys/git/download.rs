//! Another repository, through an empty one of beget's own. Nothing is checked out, so no hook and no filter runs.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::SystemTime;

use super::{REPOSITORY_VARIABLES, output, text};
use crate::problem::{Code, Problem};
use crate::remote::archive::{self, MOST_BYTES};
use crate::sys::process::{self, Scratch};
use crate::sys::registry::retry;

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.recurseSubmodules=false",
    // A server that sends nothing for a minute is given up.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// What Git and curl say of a failure that may pass.
const TRANSIENT: [&str; 8] = [
    "error: 408",
    "error: 429",
    "error: 50",
    "HTTP 429",
    "HTTP 50",
    "Connection reset",
    "Empty reply",
    "early EOF",
];

pub struct RemoteRepository {
    url: String,
    scratch: Scratch,
}

/// A line of `git ls-tree --long`.
struct Listed<'a> {
    id: &'a str,
    size: usize,
    path: &'a str,
}

impl RemoteRepository {
    pub fn new(url: &str) -> Result<RemoteRepository, Problem> {
        Ok(RemoteRepository {
            url: url.into(),
            scratch: Scratch::new()?,
        })
    }

    /// The commit of each ref whose name ends as one of `patterns`, by its full name.
    pub fn refs(&self, patterns: &[String]) -> Result<BTreeMap<String, String>, Problem> {
        let mut command = self.command(&["ls-remote", "--", &self.url]);
        for pattern in patterns {
            command.arg(pattern).arg(format!("{pattern}^{{}}"));
        }
        let listing = text(with_retries(&mut command)?);
        let mut refs = BTreeMap::new();
        // An annotated tag's commit follows the tag, with `^{}` after its name.
        for (id, name) in listing.lines().filter_map(|line| line.split_once('\t')) {
            refs.insert(name.trim_end_matches("^{}").to_owned(), id.to_owned());
        }
        Ok(refs)
    }

    /// The commit's plain files as one archive, or `None` if the repository lacks it. Flux serves no links, and by
    /// default no submodules.
    pub fn pack(&self, commit: &str) -> Result<Option<Vec<u8>>, Problem> {
        self.download(commit)?;
        if self
            .run(&["cat-file", "-e", &format!("{commit}^{{commit}}")], "")
            .is_err()
        {
            return Ok(None);
        }
        let listing = self.run(&["ls-tree", "-r", "-z", "--long", commit], "")?;
        let listing = String::from_utf8_lossy(&listing);
        let files: Vec<Listed> = listing.split('\0').filter_map(plain_file).collect();
        if files.iter().map(|file| file.size).sum::<usize>() > MOST_BYTES {
            return Err(archive::too_large(MOST_BYTES));
        }
        let ids: String = files.iter().map(|file| format!("{}\n", file.id)).collect();
        let contents = self.run(&["cat-file", "--batch="], &ids)?;
        let mut packed = Vec::new();
        let mut position = 0;
        // Each content stands between an empty heading's line break and one of its own.
        for file in files {
            let Some(content) = contents.get(position + 1..position + 1 + file.size) else {
                return Err(Problem::new(
                    Code::Git,
                    "`git cat-file` gave less than was asked for",
                ));
            };
            archive::pack_file(&mut packed, file.path, content);
            position += file.size + 2;
        }
        Ok(Some(packed))
    }

    fn download(&self, commit: &str) -> Result<(), Problem> {
        let format = if commit.len() == 64 {
            "--object-format=sha256"
        } else {
            "--object-format=sha1"
        };
        self.run(&["init", "--quiet", "--bare", "--template=", format], "")?;
        let mut alone = self.command(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--depth=1",
            "--",
            &self.url,
            commit,
        ]);
        if with_retries(&mut alone).is_ok() {
            return Ok(());
        }
        // Some servers give no commit by its hash, or no part of a history.
        let branches = "+refs/heads/*:refs/heads/*";
        let tags = "+refs/tags/*:refs/tags/*";
        with_retries(&mut self.command(&["fetch", "--quiet", "--", &self.url, branches, tags]))?;
        Ok(())
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, Problem> {
        output(&mut self.command(arguments), input.as_bytes())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::command(self.scratch.path(), &["git"]);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        // Several run at once, and for hosts that the user has never chosen to log in to.
        command.env("GIT_TERMINAL_PROMPT", "0");
        command.env("GIT_DIR", self.scratch.path());
        command.env("LC_ALL", "C");
        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        command.args(arguments);
        command
    }
}

fn with_retries(command: &mut Command) -> Result<Vec<u8>, Problem> {
    let mut tries = 0;
    loop {
        let problem = match output(command, &[]) {
            Ok(printed) => return Ok(printed),
            Err(problem) if problem.code == Code::Git => problem,
            Err(problem) => return Err(problem.circumstantial()),
        };
        tries += 1;
        let said = problem.notes.join("\n");
        let is_transient = TRANSIENT.iter().any(|words| said.contains(words));
        match retry::pause(tries, "", SystemTime::now()) {
            Some(pause) if is_transient => std::thread::sleep(pause),
            _ => {
                let failure = Problem::new(Code::Unfetched, "Git cannot read the repository");
                return Err(failure.with_note(said).circumstantial());
            }
        }
    }
}

fn plain_file(line: &str) -> Option<Listed<'_>> {
    let (facts, path) = line.split_once('\t')?;
    let [mode, _, id, size] = facts.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    if !mode.starts_with("100") {
        return None;
    }
    Some(Listed {
        id,
        size: size.parse().ok()?,
        path,
    })
}
