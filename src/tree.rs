//! A read-only tree of files. A folder, a Git revision, Git's index and memory all look like this.
//!
//! Paths are relative to `beget.yaml`'s folder and use `/`. The root is `""`.

use std::collections::BTreeMap;
use std::io;

use crate::problem::{Code, Problem};

/// The largest file, and the largest reply from outside logic.
pub const MAX_BYTES: usize = 64 << 20;

pub trait Tree: Send + Sync {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// A folder's entries, sorted by name.
    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>>;
    /// What is at `path`, if anything. A link is not followed.
    fn entry(&self, path: &str) -> io::Result<Option<Entry>>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    Link(String),
    /// A device, a pipe or a Git submodule.
    Other,
}

pub fn too_large() -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        "it is over the limit of 64 MiB a file",
    )
}

pub fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.into()
    } else {
        [folder, "/", name].concat()
    }
}

/// The folder and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Removes `.`, `..` and doubled slashes. A path above the root keeps its leading `..`.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// Whether `path` is `folder` or lies below it. Both are normalized.
pub fn is_within(path: &str, folder: &str) -> bool {
    if folder.is_empty() {
        return !is_within(path, "..");
    }
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// Follows every link in `path`, and refuses one that leaves the repository.
pub fn resolve(tree: &dyn Tree, path: &str) -> Result<(String, Entry), Problem> {
    let outside = || {
        Problem::new(Code::OutsideRepository, format!("`{path}` leads out of the repository"))
            .hint("what beget reads must be below beget.yaml's folder, so that every checkout renders the same")
    };
    if is_absolute(path) {
        return Err(outside());
    }
    let mut todo: Vec<String> = path.rsplit('/').map(String::from).collect();
    let (mut real, mut entry, mut links) = (String::new(), Entry::Folder, 0);
    while let Some(part) = todo.pop() {
        let next = normalize(&join(&real, &part));
        if !is_within(&next, "") {
            return Err(outside());
        }
        match tree
            .entry(&next)
            .map_err(|error| Problem::io("read", path, &error))?
        {
            None => return Err(missing(tree, path, &next)),
            Some(Entry::Link(target)) if is_absolute(&target) => return Err(outside()),
            Some(Entry::Link(_)) if links == 40 => {
                return Err(Problem::new(
                    Code::Io,
                    format!("`{path}` is a loop of symbolic links"),
                ));
            }
            Some(Entry::Link(target)) => {
                links += 1;
                todo.extend(target.rsplit('/').map(String::from));
            }
            Some(found) => (real, entry) = (next, found),
        }
    }
    Ok((real, entry))
}

/// Reads a file that must be inside the repository, through any links.
pub fn read_inside(tree: &dyn Tree, path: &str) -> Result<Vec<u8>, Problem> {
    tree.read(&resolve(tree, path)?.0)
        .map_err(|error| Problem::io("read", path, &error))
}

/// Says that `path` does not exist, and suggests a neighbour of the part that is `absent`.
pub fn missing(tree: &dyn Tree, path: &str, absent: &str) -> Problem {
    let (folder, name) = split(absent);
    let neighbours = tree.list(folder).unwrap_or_default();
    Problem::new(Code::MissingPath, format!("`{path}` does not exist"))
        .suggest(name, neighbours.iter().map(|(name, _)| name.as_str()))
}

/// Lists `folder` for a tree that is kept as one sorted table of files.
pub fn list_table<T>(
    files: &BTreeMap<String, T>,
    folder: &str,
    entry: impl Fn(&T) -> io::Result<Entry>,
) -> io::Result<Vec<(String, Entry)>> {
    let prefix = join(folder, "");
    let (mut from, mut entries) = (prefix.clone(), Vec::new());
    while let Some((path, file)) = files.range(from.clone()..).next()
        && let Some(rest) = path.strip_prefix(&prefix)
    {
        if let Some((name, _)) = rest.split_once('/') {
            entries.push((name.to_owned(), Entry::Folder));
            from = format!("{prefix}{name}0"); // `0` follows `/`.
        } else {
            entries.push((rest.to_owned(), entry(file)?));
            from = format!("{path}\0");
        }
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    if entries.is_empty() && !folder.is_empty() {
        Err(io::ErrorKind::NotFound.into())
    } else {
        Ok(entries)
    }
}

/// Whether a sorted table of files has any below `path`.
pub fn table_has_folder<T>(files: &BTreeMap<String, T>, path: &str) -> bool {
    let prefix = join(path, "");
    path.is_empty()
        || files
            .range(prefix.clone()..)
            .next()
            .is_some_and(|(first, _)| first.starts_with(&prefix))
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory(pub BTreeMap<String, Vec<u8>>);

impl Tree for Memory {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0
            .get(path)
            .cloned()
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        list_table(&self.0, path, |_| Ok(Entry::File))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let file = self.0.contains_key(path).then_some(Entry::File);
        Ok(file.or_else(|| table_has_folder(&self.0, path).then_some(Entry::Folder)))
    }
}
