//! The files that a commit or Git's index holds.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Git, Version, is_in_work_tree, output};
use crate::problem::{Code, Problem};
use crate::tree::is_within;

/// The modes that Git gives to what is not a file.
pub const LINK: u32 = 0o120000;
pub const SUBMODULE: u32 = 0o160000;

pub struct BlobListing {
    pub git: Git,
    /// By Git's own paths.
    pub files: BTreeMap<String, Blob>,
}

pub struct Blob {
    pub mode: u32,
    pub id: Box<str>,
}

impl BlobListing {
    /// Lists everything, or `only` one folder below `root`. It is `None` where Git can hold nothing of that.
    pub fn load(
        root: &Path,
        version: &Version,
        only: Option<&str>,
    ) -> Result<Option<BlobListing>, Problem> {
        let git = match Git::find(root) {
            Ok(git) => git,
            Err(_) if matches!(version, Version::Head) && !is_in_work_tree(root) => {
                return Ok(None);
            }
            // Any other failure must not pass for "there is no committed copy".
            Err(problem) => return Err(problem),
        };
        let mut command = match version {
            Version::Head if git.commit("HEAD").is_none() => return Ok(None),
            Version::Head => git.command(&["ls-tree", "-r", "-z", "HEAD", "--"]),
            Version::Commit(commit) => git.command(&["ls-tree", "-r", "-z", commit, "--"]),
            Version::Index => git.command(&["ls-files", "--stage", "-z", "--"]),
        };
        if let Some(folder) = only {
            let folder = git.path(folder);
            if !is_within(&folder, "") {
                return Ok(None);
            }
            command.arg(folder);
        }
        let rows = output(&mut command, &[])?;
        let mut files = parse_rows(&String::from_utf8_lossy(&rows), version)?;
        if let Version::Index = version {
            // `git add --intent-to-add` makes an empty entry that no commit will hold.
            let intended = git.run(&["diff-files", "--name-only", "--diff-filter=A", "-z"])?;
            for path in intended.split_terminator('\0') {
                files.remove(path);
            }
        }
        Ok(Some(BlobListing { git, files }))
    }
}

/// A row is `MODE TYPE ID<tab>PATH` from `ls-tree`, and `MODE ID STAGE<tab>PATH` from `ls-files`.
fn parse_rows(rows: &str, version: &Version) -> Result<BTreeMap<String, Blob>, Problem> {
    let mut files = Vec::new();
    for row in rows.split_terminator('\0') {
        let (fields, path) = row.split_once('\t').unwrap_or_default();
        let fields: Vec<&str> = fields.split(' ').collect();
        let blob = match (version, fields.as_slice()) {
            (Version::Head | Version::Commit(_), [mode, _type, id]) => Blob::new(mode, id),
            // The other stages are the sides of a conflict.
            (Version::Index, [mode, id, "0"]) => Blob::new(mode, id),
            _ => {
                return Err(
                    Problem::new(Code::Git, format!("`{path}` has a merge conflict"))
                        .hint("resolve it and stage it; in the output, `beget render` resolves it"),
                );
            }
        };
        files.push((path.to_owned(), blob));
    }
    // Built at once, its nodes are full. Inserted in order, they would stay half empty.
    Ok(files.into_iter().collect())
}

impl Blob {
    fn new(octal_mode: &str, id: &str) -> Blob {
        Blob {
            mode: u32::from_str_radix(octal_mode, 8).unwrap_or_default(),
            id: id.into(),
        }
    }
}
