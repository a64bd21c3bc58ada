//! The paths, modes and IDs of a commit's files. A fleet's output has 150,000, so those of a folder are stored together.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::tree::{self, Entry, join, split};

/// The modes that Git gives to what is not a file.
pub const LINK: u32 = 0o120000;
pub const SUBMODULE: u32 = 0o160000;
/// Not one of Git's. It stands for a file or a folder whose name is not UTF-8.
pub const MISNAMED: u32 = 0;

/// One file, as Git lists it.
pub struct Row<'a> {
    pub path: Cow<'a, str>,
    pub mode: u32,
    /// In hex.
    pub id: &'a str,
}

#[derive(Clone)]
pub struct Blob {
    pub mode: u32,
    /// In hex.
    pub id: Box<str>,
}

pub struct Table {
    /// By path. A folder that has only other folders is not among them.
    folders: BTreeMap<String, Folder>,
}

struct Folder {
    /// Sorted by name.
    files: Box<[File]>,
    /// The files' names, one after another.
    names: Box<str>,
    /// The same for their IDs, which are equally long.
    ids: Box<[u8]>,
}

struct File {
    name_start: u32,
    name_end: u32,
    mode: u32,
}

impl Row<'_> {
    /// The folder and the name.
    fn place(&self) -> (&str, &str) {
        split(&self.path)
    }
}

impl Table {
    /// It fails if an ID is not in hex.
    pub fn new(mut rows: Vec<Row>) -> Result<Table, hex::FromHexError> {
        rows.sort_by(|one, other| (one.place(), one.mode).cmp(&(other.place(), other.mode)));
        // Names that are not UTF-8 may read alike, even like a proper one. What is kept is then `MISNAMED`.
        rows.dedup_by(|later, earlier| later.path == earlier.path);
        let mut folders = Vec::new();
        for in_folder in rows.chunk_by(|one, other| one.place().0 == other.place().0) {
            let (path, _) = in_folder[0].place();
            folders.push((path.to_owned(), Folder::new(in_folder)?));
        }
        Ok(Table {
            folders: folders.into_iter().collect(),
        })
    }

    pub fn get(&self, path: &str) -> Option<Blob> {
        let (above, name) = split(path);
        let folder = self.folders.get(above)?;
        Some(folder.blob(folder.position(name)?))
    }

    pub fn has_folder(&self, path: &str) -> bool {
        self.folders.contains_key(path) || tree::table_has_folder(&self.folders, path)
    }

    /// Each file's path and mode, which is quicker than `all`.
    pub fn paths(&self) -> impl Iterator<Item = (String, u32)> {
        self.folders.iter().flat_map(|(path, folder)| {
            let files = folder.files.iter();
            files.map(move |file| (join(path, folder.name(file)), file.mode))
        })
    }

    /// Each file's path and blob, a folder at a time.
    pub fn all(&self) -> impl Iterator<Item = (String, Blob)> {
        self.folders.keys().flat_map(|path| {
            let files = self.files_in(path, "");
            files.map(|(name, blob)| (join(path, name), blob))
        })
    }

    /// The names and blobs of the files directly in a folder, from the first name that is not before `start`.
    pub fn files_in(&self, path: &str, start: &str) -> impl Iterator<Item = (&str, Blob)> {
        self.folders.get(path).into_iter().flat_map(move |folder| {
            let files = &folder.files;
            let first = files.partition_point(|file| folder.name(file) < start);
            (first..files.len()).map(|index| (folder.name(&files[index]), folder.blob(index)))
        })
    }

    /// The names of the folders directly in a folder, sorted.
    pub fn folders_in(&self, path: &str) -> Vec<String> {
        let found = tree::list_table(&self.folders, path, |_| Ok(Entry::Folder));
        let found = found.unwrap_or_default().into_iter();
        let mut names: Vec<String> = found.map(|(name, _)| name).collect();
        // The root is among the paths, and a folder with both files and folders is found twice.
        names.retain(|name| !name.is_empty());
        names.dedup();
        names
    }
}

impl Folder {
    fn new(rows: &[Row]) -> Result<Folder, hex::FromHexError> {
        let mut files = Vec::with_capacity(rows.len());
        let mut names = String::new();
        let mut ids = Vec::new();
        for row in rows {
            let name_start = names.len() as u32;
            let (_, name) = row.place();
            names.push_str(name);
            files.push(File {
                name_start,
                name_end: names.len() as u32,
                mode: row.mode,
            });
            ids.extend(hex::decode(row.id)?);
        }
        // A copy has the exact size.
        Ok(Folder {
            files: files.into(),
            names: names[..].into(),
            ids: ids[..].into(),
        })
    }

    fn name(&self, file: &File) -> &str {
        &self.names[file.name_start as usize..file.name_end as usize]
    }

    fn position(&self, name: &str) -> Option<usize> {
        let found = self
            .files
            .binary_search_by(|file| self.name(file).cmp(name));
        found.ok()
    }

    fn blob(&self, position: usize) -> Blob {
        let length = self.ids.len() / self.files.len();
        let id = &self.ids[position * length..][..length];
        Blob {
            mode: self.files[position].mode,
            id: hex::encode(id).into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::digest::sha256;
    use crate::testing::seeded;
    use crate::tree::{Memory, Tree, way_to};

    /// `-` and `.` sort before `/`, and `0` after it.
    const FOLDER: &str = "(a[-.0]?/){0,3}";

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn it_answers_as_a_table_of_whole_paths_does(
            folders in proptest::collection::vec((FOLDER, "[a-cé]{1,2}\\.y"), 0..12),
            absent in FOLDER,
            id_length in prop_oneof![Just(40usize), Just(64)],
        ) {
            let mut ids = BTreeMap::new();
            for (folder, name) in folders {
                let path = folder + &name;
                ids.insert(path.clone(), sha256(path)[..id_length].to_owned());
            }
            let rows = ids.iter().map(|(path, id)| Row { path: path.into(), mode: path.len() as u32, id });
            let table = Table::new(rows.collect()).unwrap();
            let plain = Memory(ids.keys().map(|path| (path.clone(), Vec::new())).collect());

            let mut paths: Vec<_> = table.paths().collect();
            paths.sort();
            prop_assert!(paths.into_iter().eq(ids.keys().map(|path| (path.clone(), path.len() as u32))));
            for path in ids.keys().chain([&absent]).flat_map(|path| way_to(path.trim_end_matches('/'))).chain([""]) {
                let id = table.get(path).map(|blob| blob.id.into_string());
                prop_assert_eq!(id.as_ref(), ids.get(path));
                prop_assert_eq!(table.has_folder(path), plain.entry(path).unwrap() == Some(Entry::Folder));

                let (files, folders): (Vec<_>, Vec<_>) = plain.list(path).unwrap_or_default().into_iter().partition(|(_, entry)| *entry == Entry::File);
                prop_assert!(table.files_in(path, "").map(|(name, _)| name).eq(files.iter().map(|(name, _)| name)));
                prop_assert!(table.folders_in(path).iter().eq(folders.iter().map(|(name, _)| name)));
            }
        }
    }
}
