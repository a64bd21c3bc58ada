//! Writes a commit through `git fast-import`, which needs neither a work tree nor the index.

use crate::output::Edits;
use crate::problem::Problem;
use crate::sys::git::{self, Git};

pub struct Commit<'a> {
    pub parent: Option<&'a str>,
    pub message: &'a str,
    pub edits: &'a Edits,
    /// How many digits an object's name has in this repository: 40 for SHA-1, and 64 for SHA-256.
    pub id_length: usize,
}

/// Writes a commit that no branch has yet, and gives its name.
pub fn write(git: &Git, commit: &Commit) -> Result<String, Problem> {
    let author = identity(git, "GIT_AUTHOR_IDENT")?;
    let committer = identity(git, "GIT_COMMITTER_IDENT")?;
    // fast-import commits only to a ref, so it gets one that the script deletes again.
    let scratch_ref = format!("refs/beget/publish-{}", std::process::id());

    let mut script = format!("commit {scratch_ref}\nmark :1\n");
    script += &format!("author {author}\ncommitter {committer}\n");
    push_data(&mut script, commit.message);
    if let Some(parent) = commit.parent {
        script += &format!("from {parent}\n");
    }
    for edit in commit.edits.files() {
        let path = quote(&git.path(&edit.path));
        match edit.text {
            Some(text) => {
                script += &format!("M 100644 inline {path}\n");
                push_data(&mut script, &text);
            }
            None => script += &format!("D {path}\n"),
        }
    }
    script += "\nget-mark :1\n";
    // Resetting a ref to the null object deletes it.
    let null_id = "0".repeat(commit.id_length);
    script += &format!("reset {scratch_ref}\nfrom {null_id}\n\ndone\n");

    let mut command = git.command(&["fast-import", "--quiet", "--done"]);
    git::output(&mut command, script.as_bytes()).map(git::text)
}

/// The user's name, address and time, or beget's own where Git knows no user, as is usual in CI.
fn identity(git: &Git, variable: &str) -> Result<String, Problem> {
    if let Ok(configured) = git.run(&["var", variable]) {
        return Ok(configured);
    }
    git.run(&[
        "-c",
        "user.name=beget",
        "-c",
        "user.email=beget@localhost",
        "var",
        variable,
    ])
}

fn push_data(script: &mut String, data: &str) {
    script.push_str(&format!("data {}\n", data.len()));
    script.push_str(data);
    script.push('\n');
}

/// A path in Git's C-style quotes.
fn quote(path: &str) -> String {
    let escaped = path
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("\"{escaped}\"")
}
