//! A read-only tree of files. A folder, a Git revision, Git's index and memory all look like this.
//!
//! Paths are relative to `beget.yaml`'s folder and use `/`. The root is `""`.

use std::collections::BTreeMap;
use std::io;

use crate::problem::{Code, Problem};

/// The largest file, and the largest reply from outside logic.
pub const MAX_BYTES: usize = 64 << 20;

/// How many symbolic links one path may pass through, as on Linux.
const MAX_LINKS: usize = 40;

pub trait Tree: Send + Sync {
    fn read(&self, path: &str) -> io::Result<Vec<u8>>;
    /// A folder's entries, sorted by name.
    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>>;
    /// What is at `path`, if anything. A link is not followed.
    fn entry(&self, path: &str) -> io::Result<Option<Entry>>;

    /// The first few kilobytes of a file, or more.
    fn read_start(&self, path: &str) -> io::Result<Vec<u8>> {
        self.read(path)
    }

    /// For a reader that needs only some of a folder. Where `list` fails because an entry is not checked out, this
    /// gives that entry too, and reading it fails.
    fn list_with_absent(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.list(path)
    }

    /// The target of a symbolic link that Git has checked out as a file, under `core.symlinks=false`. Reading such a
    /// file fails.
    fn link_as_file(&self, _path: &str) -> Option<String> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    File,
    Folder,
    Link(String),
    /// A device, a pipe, or anything whose name is not UTF-8.
    Other,
}

pub fn too_large() -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        "it is over the limit of 64 MiB a file",
    )
}

pub fn misnamed() -> io::Error {
    io::Error::other("its name is not UTF-8")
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
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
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

/// `path` and the folders above it, the shortest first, without the root.
pub fn way_to(path: &str) -> impl Iterator<Item = &str> {
    let above = path.match_indices('/').map(|(end, _)| &path[..end]);
    above.chain([path]).filter(|step| !step.is_empty())
}

/// The way from `folder` to `path`, if that is `folder` or lies below it.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if !is_within(path, folder) {
        return None;
    }
    Some(path[folder.len()..].trim_start_matches('/'))
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path.as_bytes().get(1) == Some(&b':')
}

/// Where a path leads.
pub struct Resolved {
    /// It passes through no link.
    pub path: String,
    pub entry: Entry,
}

/// A link whose target is being followed.
struct OpenLink {
    path: String,
    target: String,
    /// How many parts of the way come after its target.
    parts_after: usize,
}

/// Follows every link in `path`, and refuses one that leaves the repository.
pub fn resolve(tree: &dyn Tree, path: &str) -> Result<Resolved, Problem> {
    if is_absolute(path) {
        return Err(leads_outside(path));
    }
    // A stack, with the next part on top.
    let mut parts: Vec<String> = path.rsplit('/').map(String::from).collect();
    let mut real_path = String::new();
    let mut real_entry = Entry::Folder;
    let mut links_followed = 0;
    let mut open_links: Vec<OpenLink> = Vec::new();
    while let Some(part) = parts.pop() {
        open_links.retain(|link| link.parts_after <= parts.len());
        let next = normalize(&join(&real_path, &part));
        if !is_within(&next, "") {
            return Err(leads_outside(path));
        }
        let entry = tree
            .entry(&next)
            .map_err(|error| Problem::io("read", path, &error))?;
        match entry {
            None => {
                return Err(match open_links.last() {
                    Some(link) => dangling(tree, link, &next),
                    None => missing(tree, path, &next),
                });
            }
            Some(Entry::Link(target)) if is_absolute(&target) => return Err(leads_outside(path)),
            Some(Entry::Link(_)) if links_followed == MAX_LINKS => {
                let message = format!("`{path}` is a loop of symbolic links");
                return Err(Problem::new(Code::Io, message));
            }
            Some(Entry::Link(target)) => {
                links_followed += 1;
                let parts_after = parts.len();
                parts.extend(target.rsplit('/').map(String::from));
                open_links.push(OpenLink {
                    path: next,
                    target,
                    parts_after,
                });
            }
            Some(entry) => {
                real_path = next;
                real_entry = entry;
            }
        }
    }
    Ok(Resolved {
        path: real_path,
        entry: real_entry,
    })
}

fn dangling(tree: &dyn Tree, link: &OpenLink, absent: &str) -> Problem {
    let OpenLink { path, target, .. } = link;
    let message = format!("`{path}` is a symbolic link to `{target}`, which does not exist");
    let hint = missing(tree, path, absent).hint.clone().unwrap_or_else(|| {
        "correct the link or remove it; its target counts from the link's own folder".into()
    });
    Problem::new(Code::MissingPath, message).hint(hint)
}

fn leads_outside(path: &str) -> Problem {
    let message = format!("`{path}` leads out of the repository");
    Problem::new(Code::OutsideRepository, message)
        .hint("what beget reads must be below beget.yaml's folder, so that every checkout renders the same")
}

/// Reads a file that must be inside the repository, through any links.
pub fn read_inside(tree: &dyn Tree, path: &str) -> Result<Vec<u8>, Problem> {
    let real_path = resolve(tree, path)?.path;
    let bytes = tree
        .read(&real_path)
        .map_err(|error| Problem::io("read", path, &error))?;
    refuse_placeholder(path, &bytes)?;
    Ok(bytes)
}

/// Refuses what Git leaves in a file's place when its filter has not run.
pub fn refuse_placeholder(path: &str, start: &[u8]) -> Result<(), Problem> {
    if is_lfs_pointer(start) {
        let message = format!("`{path}` is a Git LFS pointer, not the file itself");
        return Err(Problem::new(Code::NotCheckedOut, message).hint(
            "run `git lfs install` and `git lfs pull`, or check out with `lfs: true` (GitHub)",
        ));
    }
    if is_git_crypt(start) {
        let message = format!("`{path}` is still encrypted by git-crypt");
        return Err(Problem::new(Code::NotCheckedOut, message).hint("run `git-crypt unlock`"));
    }
    Ok(())
}

pub fn link_not_checked_out(path: &str) -> Problem {
    let message = format!("`{path}` is a symbolic link that Git has checked out as a plain file");
    Problem::new(Code::NotCheckedOut, message)
        .hint("run `git config core.symlinks true`, delete the file, and `git restore` it")
}

pub fn is_git_crypt(start: &[u8]) -> bool {
    start.starts_with(b"\0GITCRYPT\0")
}

pub fn is_lfs_pointer(start: &[u8]) -> bool {
    start.starts_with(b"version https://git-lfs.github.com/spec/")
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
    let mut entries = Vec::new();
    let mut from = prefix.clone();
    while let Some((path, file)) = files.range(from.clone()..).next()
        && let Some(rest) = path.strip_prefix(&prefix)
    {
        if let Some((name, _)) = rest.split_once('/') {
            entries.push((name.to_owned(), Entry::Folder));
            // `0` follows `/` in ASCII, so this skips all that is in the subfolder.
            from = format!("{prefix}{name}0");
        } else {
            entries.push((rest.to_owned(), entry(file)?));
            // The least string that sorts after `path`.
            from = format!("{path}\0");
        }
    }
    entries.sort_by(|(a, _), (b, _)| a.cmp(b));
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

/// For a table that holds only ordinary files.
pub fn entry_in_table<T>(files: &BTreeMap<String, T>, path: &str) -> Option<Entry> {
    if files.contains_key(path) {
        return Some(Entry::File);
    }
    table_has_folder(files, path).then_some(Entry::Folder)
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
        Ok(entry_in_table(&self.0, path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_normalized_without_looking_at_files() {
        let cases = [
            ("./a//b/", "a/b"),
            ("a/b/../c", "a/c"),
            ("a/..", ""),
            ("a/../../b", "../b"),
            ("../../a", "../../a"),
        ];
        for (path, expected) in cases {
            assert_eq!(normalize(path), expected, "{path}");
        }
    }

    #[test]
    fn a_table_lists_each_entry_once_in_order_of_name() {
        let paths = ["d/a.yaml", "d/a/x", "d/a/y/z", "d/a0", "d0"];
        let tree = Memory(paths.map(|path| (path.to_owned(), Vec::new())).into());
        let expected = [
            ("a".to_owned(), Entry::Folder),
            ("a.yaml".to_owned(), Entry::File),
            ("a0".to_owned(), Entry::File),
        ];
        assert_eq!(tree.list("d").unwrap(), expected);
        assert_eq!(tree.list("e").unwrap_err().kind(), io::ErrorKind::NotFound);
    }
}
