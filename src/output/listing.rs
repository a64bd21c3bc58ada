//! Reads one folder of the output, and tells beget's files from other people's.

use std::collections::HashSet;
use std::io;

use crate::layout::{self, INDEX, Record, Text};
use crate::problem::{Code, Problem};
use crate::rendered::{Contents, File};
use crate::tree::{Entry, Tree, join};

#[derive(Default)]
pub struct Listing {
    /// With `\n` for line ends.
    pub ours: Contents,
    pub others: Others,
}

/// Folders, links and other people's files, sorted by name.
#[derive(Clone, Default)]
pub struct Others(Vec<(String, Entry)>);

/// What beget puts in a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    OfFolders,
    OfObjects,
}

impl Listing {
    /// A family's folder, or the appliers'. One that is not there is empty.
    pub fn read(tree: &dyn Tree, path: &str) -> Result<Listing, Problem> {
        Listing::read_at(tree, path, Level::OfObjects)
    }

    pub(super) fn read_at(tree: &dyn Tree, path: &str, level: Level) -> Result<Listing, Problem> {
        let entries = match tree.list(path) {
            Ok(entries) => entries,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Problem::io("read", path, &error)),
        };
        let mut listing = Listing::default();
        let mut unmarked = Vec::new();
        for (name, entry) in entries {
            let Some(text) = read_manifest(tree, path, &name, &entry)? else {
                listing.others.0.push((name, entry));
                continue;
            };
            if name == INDEX && is_our_index(&text) {
                listing.ours.index = Some(text);
            } else if name != INDEX && layout::is_marked(&text) {
                listing.ours.files.push(File { name, text });
            } else if level == Level::OfFolders {
                listing.others.0.push((name, entry));
            } else {
                unmarked.push(File { name, text });
            }
        }
        if !unmarked.is_empty() {
            listing.sort_out(unmarked);
        }
        // There is one for each of a fleet's top folders.
        listing.others.0.shrink_to_fit();
        Ok(listing)
    }

    /// A file without beget's first line, such as an encrypted one, is ours if our kustomization lists it.
    fn sort_out(&mut self, unmarked: Vec<File>) {
        let index = self.ours.index.clone().unwrap_or_default();
        let listed: HashSet<&str> = layout::read_index(&index).resources.into_iter().collect();
        for file in unmarked {
            if listed.contains(file.name.as_str()) {
                self.ours.files.push(file);
            } else {
                self.others.0.push((file.name, Entry::File));
            }
        }
        self.ours.files.sort();
        self.others.0.sort_by(|(one, _), (other, _)| one.cmp(other));
    }
}

impl Others {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        let found = self
            .0
            .binary_search_by(|(other, _)| other.as_str().cmp(name));
        let (_, entry) = &self.0[found.ok()?];
        Some(entry)
    }

    pub fn all(&self) -> &[(String, Entry)] {
        &self.0
    }

    /// Whether there is anything but the folders that `folders` gives.
    pub fn has_files(&self) -> bool {
        self.folders().count() < self.0.len()
    }

    pub fn remove(&mut self, name: &str) {
        self.0.retain(|(other, _)| other != name);
    }

    pub fn folders(&self) -> impl Iterator<Item = &String> {
        self.0
            .iter()
            .filter(|(name, entry)| *entry == Entry::Folder && !name.starts_with('.'))
            .map(|(name, _)| name)
    }

    /// Refuses to go through a link or a file where a folder is due. `above` is the path of the listed folder.
    pub fn make_way(&self, above: &str, name: &str) -> Result<(), Problem> {
        match self.get(name) {
            None | Some(Entry::Folder) => Ok(()),
            Some(entry) => Err(in_the_way(&join(above, name), entry)),
        }
    }
}

/// A folder's kustomization, if it is one of ours.
pub fn read_index(tree: &dyn Tree, folder: &str) -> Option<Text> {
    let text = with_plain_line_ends(tree.read(&join(folder, INDEX)).ok()?);
    is_our_index(&text).then_some(text)
}

pub(super) fn read_file(tree: &dyn Tree, path: &str) -> Result<Text, Problem> {
    match tree.read(path) {
        Ok(bytes) => Ok(with_plain_line_ends(bytes)),
        Err(error) => Err(Problem::io("read", path, &error)),
    }
}

/// `None` for what beget cannot have written.
fn read_manifest(
    tree: &dyn Tree,
    folder: &str,
    name: &str,
    entry: &Entry,
) -> Result<Option<Text>, Problem> {
    if *entry != Entry::File || !name.ends_with(".yaml") || name.starts_with('.') {
        return Ok(None);
    }
    let path = join(folder, name);
    match tree.read(&path) {
        Ok(bytes) => Ok(Some(with_plain_line_ends(bytes))),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(None),
        Err(error) => Err(Problem::io("read", &path, &error)),
    }
}

/// Git may have checked the file out with `\r\n`.
fn with_plain_line_ends(bytes: Vec<u8>) -> Text {
    let text = match String::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) => String::from_utf8_lossy(error.as_bytes()).into(),
    };
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text.replace("\r\n", "\n").into()
    } else {
        text.into()
    }
}

/// One that lost its first line is still ours, and an empty one is no one's.
fn is_our_index(text: &str) -> bool {
    layout::is_marked(text)
        || text.trim().is_empty()
        || layout::read_index(text).record != Record::default()
}

pub fn in_the_way(path: &str, entry: &Entry) -> Problem {
    let message = match entry {
        Entry::Link(_) => format!("`{path}` is a symbolic link, and beget writes through none"),
        _ => format!("`{path}` is in the way, and beget did not write it"),
    };
    Problem::new(Code::ForeignFile, message).hint("move or delete it")
}
