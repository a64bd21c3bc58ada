//! The writes and deletions that bring one copy of the output up to date.

use super::packed::Packed;
use super::stored::{Stored, in_the_way, same};
use crate::layout::{INDEX, Text};
use crate::problem::Problem;
use crate::tree::join;

#[derive(Default)]
pub struct Edits {
    /// A folder comes before the one above it, so that no kustomization lists what is not there yet.
    pub folders: Vec<FolderEdit>,
    /// The top folders that there will be, sorted.
    pub tops: Vec<String>,
    /// Whether this copy has no output for the environment yet.
    pub is_first: bool,
}

/// The kustomization is to change last, as it says what the folder is.
pub struct FolderEdit {
    pub path: String,
    /// Whether nothing is there now.
    pub is_new: bool,
    /// Whether it gains a file.
    pub grows: bool,
    /// In order of name, and then any kustomization.
    pub write: Packed,
    pub delete: Vec<String>,
    /// Deletes the kustomization, and then the folder if that leaves it empty.
    pub remove: bool,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    /// Each file's path, with its new text unless it is to be deleted.
    pub fn files(&self) -> impl Iterator<Item = (String, Option<String>)> {
        self.folders.iter().flat_map(|folder| {
            let deletions = folder
                .delete
                .iter()
                .cloned()
                .chain(folder.remove.then(|| INDEX.into()))
                .map(|name| (name, None));
            folder
                .write
                .files()
                .map(|(name, text)| (name, Some(text)))
                .chain(deletions)
                .map(|(name, text)| (join(&folder.path, &name), text))
        })
    }
}

impl FolderEdit {
    /// `None` if the folder is right as it is. `files` is sorted. Without an `index`, the folder is not wanted.
    pub fn between(
        path: String,
        stored: &Stored,
        files: &[(String, Text)],
        index: Option<&Text>,
    ) -> Result<Option<FolderEdit>, Problem> {
        let mut wanted = files
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(index.map(|_| INDEX));
        if let Some((name, entry)) = wanted.find_map(|name| Some((name, stored.other(name)?))) {
            return Err(in_the_way(&join(&path, name), entry));
        }
        let is_wanted =
            |name: &String| files.binary_search_by(|(other, _)| other.cmp(name)).is_ok();
        let changed = files
            .iter()
            .filter(|(name, text)| !stored.file(name).is_some_and(|old| same(old, text)));
        let new_index = index
            .filter(|text| stored.index.as_ref() != Some(text))
            .map(|text| (INDEX, &**text));
        let edit = FolderEdit {
            path,
            is_new: !stored.holds_ours() && stored.others.is_empty(),
            grows: changed.clone().any(|(name, _)| stored.file(name).is_none()),
            write: Packed::new(
                changed
                    .map(|(name, text)| (name.as_str(), &**text))
                    .chain(new_index),
            ),
            delete: stored
                .files
                .iter()
                .map(|(name, _)| name)
                .filter(|name| !is_wanted(name))
                .cloned()
                .collect(),
            remove: index.is_none() && stored.holds_ours(),
        };
        Ok((edit.remove || !edit.write.is_empty() || !edit.delete.is_empty()).then_some(edit))
    }
}
