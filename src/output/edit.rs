//! The writes and deletions that bring one copy of the output up to date.

use std::collections::HashSet;

use rayon::prelude::*;

use super::listing::{Listing, Others, in_the_way};
use super::{Stored, index};
use crate::applier::Template;
use crate::layout::{self, Folder, INDEX};
use crate::problem::Problem;
use crate::rendered::{Contents, Family, File, Packed, Packer, Rendered, appliers};
use crate::tree::{Entry, Tree, join};

#[derive(Default)]
pub struct Edits {
    /// A folder comes before the one above it, so that no kustomization lists what is not there yet.
    pub folders: Vec<FolderEdit>,
    /// Whether this copy has no output for the environment yet.
    pub is_first: bool,
}

/// The kustomization is to change last, as it says what the folder is.
pub struct FolderEdit {
    pub path: String,
    /// Whether nothing is there now.
    pub is_new: bool,
    pub write: Writes,
    /// Sorted.
    pub delete: Vec<String>,
    /// Deletes the kustomization, and then the folder if that leaves it empty.
    pub remove: bool,
}

/// What to write in a folder. It refers to the wanted files, as a copy for each folder of a fleet takes much memory.
pub struct Writes {
    wanted: Packed,
    /// The positions of those that are right as they are, sorted.
    unchanged: Box<[u32]>,
    /// Whether the kustomization is to be written too.
    has_index: bool,
}

pub struct FileEdit {
    pub path: String,
    /// `None` if the file is to be deleted.
    pub text: Option<String>,
}

pub fn edits(
    destination: &Stored,
    wanted: &Rendered,
    template: Option<&Template>,
) -> Result<Edits, Vec<Problem>> {
    let mut folders = of_families(destination, wanted)?;
    folders.extend(index::edits(destination, wanted)?);
    folders.extend(of_appliers(destination, wanted, template)?);
    Ok(Edits {
        folders,
        is_first: !destination.exists(),
    })
}

fn of_families(destination: &Stored, wanted: &Rendered) -> Result<Vec<FolderEdit>, Vec<Problem>> {
    let folders = wanted.folders_with(&destination.rendered);
    let results: Vec<Result<FolderEdit, Problem>> = folders
        .into_par_iter()
        .filter_map(|folder| of_family(destination, folder, wanted.family(folder)).transpose())
        .collect();
    let mut edits = Vec::with_capacity(results.len());
    let mut problems = Vec::new();
    for result in results {
        match result {
            Ok(edit) => edits.push(edit),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.is_empty() {
        Ok(edits)
    } else {
        Err(problems)
    }
}

fn of_family(
    destination: &Stored,
    folder: &Folder,
    wanted: Option<&Family>,
) -> Result<Option<FolderEdit>, Problem> {
    let root = &destination.rendered.root;
    let stored = destination.rendered.family(folder);
    let others = destination.others.get(folder);
    if let Some(wanted) = wanted {
        if stored.is_some_and(|stored| stored.files.is_shared_with(&wanted.files)) {
            return Ok(None);
        }
        destination.at_root.others.make_way(root, &folder.top)?;
        if let Some(top) = destination.tops.get(&folder.top) {
            top.others
                .make_way(&join(root, &folder.top), &folder.name)?;
        }
        if stored.is_none() && others.is_none() {
            return Ok(Some(FolderEdit::creating(
                folder.below(root),
                wanted.files.clone(),
            )));
        }
    }
    let unpack = |family: Option<&Family>| {
        family
            .map(|family| family.files.unpack())
            .unwrap_or_default()
    };
    let path = folder.below(root);
    let packed = wanted.map(|family| &family.files);
    let wanted = unpack(wanted);
    let mut stored = unpack(stored);
    let mut others = others.cloned().unwrap_or_default();
    for file in left_by_a_killed_run(destination.tree, &path, &others, &wanted) {
        others.remove(&file.name);
        stored.files.push(file);
    }
    stored.files.sort();
    FolderEdit::sharing(path, &stored, &others, &wanted, packed)
}

/// An encrypted file has no first line of beget's, and lands before the kustomization that makes it ours.
fn left_by_a_killed_run(
    tree: &dyn Tree,
    path: &str,
    others: &Others,
    wanted: &Contents,
) -> Vec<File> {
    let mut found = Vec::new();
    for file in &wanted.files {
        if others.get(&file.name) == Some(&Entry::File)
            && let Ok(bytes) = tree.read(&join(path, &file.name))
            && bytes == file.text.as_bytes()
        {
            found.push(file.clone());
        }
    }
    found
}

/// After a partial render, each copy may have other top folders, so the template is filled for this one.
fn of_appliers(
    destination: &Stored,
    wanted: &Rendered,
    template: Option<&Template>,
) -> Result<Option<FolderEdit>, Problem> {
    let root = &destination.rendered.root;
    let mut contents = Contents::default();
    if let Some(template) = template {
        destination
            .at_root
            .others
            .make_way(root, layout::APPLIERS)?;
        let tops = wanted.tops_beside(&destination.rendered.left_out);
        contents = appliers::contents(&appliers::objects(template, &tops)?);
    }
    let nothing = Listing::default();
    let stored = destination.tops.get(layout::APPLIERS).unwrap_or(&nothing);
    FolderEdit::between(
        join(root, layout::APPLIERS),
        &stored.ours,
        &stored.others,
        &contents,
    )
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.folders.is_empty()
    }

    pub fn files(&self) -> impl Iterator<Item = FileEdit> {
        self.folders.iter().flat_map(FolderEdit::files)
    }
}

/// Whether `today` is out of date in a file that the baseline has as it is wanted. No change of the inputs explains
/// that. `outdated` are today's edits.
pub fn has_unexplained_edit(baseline: &Stored, today: &Stored, outdated: &Edits) -> bool {
    if outdated.is_empty() || outdated.is_first {
        return false;
    }
    let mut as_in_baseline = HashSet::new();
    for family in &today.rendered.families {
        if let Some(earlier) = baseline.rendered.family(&family.folder)
            && earlier.files.is_shared_with(&family.files)
        {
            as_in_baseline.insert(family.folder.below(&today.rendered.root));
        }
    }
    let folders = outdated
        .folders
        .iter()
        .filter(|folder| !as_in_baseline.contains(&folder.path));
    folders.flat_map(FolderEdit::files).any(|file| {
        let earlier = baseline.tree.read(&file.path).ok();
        earlier.as_deref() == file.text.as_deref().map(str::as_bytes)
    })
}

impl Writes {
    pub fn unpack(&self) -> Contents {
        let wanted = self.wanted.unpack();
        let mut contents = Contents::default();
        for (position, file) in wanted.files.into_iter().enumerate() {
            if self.unchanged.binary_search(&(position as u32)).is_err() {
                contents.files.push(file);
            }
        }
        if self.has_index {
            contents.index = wanted.index;
        }
        contents
    }
}

impl FolderEdit {
    fn creating(path: String, files: Packed) -> FolderEdit {
        FolderEdit {
            path,
            is_new: true,
            write: Writes {
                wanted: files,
                unchanged: Box::default(),
                has_index: true,
            },
            delete: Vec::new(),
            remove: false,
        }
    }

    /// `None` if the folder is right as it is. Without a kustomization in `wanted`, the folder is to go.
    pub(super) fn between(
        path: String,
        stored: &Contents,
        others: &Others,
        wanted: &Contents,
    ) -> Result<Option<FolderEdit>, Problem> {
        FolderEdit::sharing(path, stored, others, wanted, None)
    }

    /// The same. If there is `packed`, it holds `wanted`, and the edit keeps that rather than a copy.
    fn sharing(
        path: String,
        stored: &Contents,
        others: &Others,
        wanted: &Contents,
        packed: Option<&Packed>,
    ) -> Result<Option<FolderEdit>, Problem> {
        let names = wanted.files.iter().map(|file| file.name.as_str());
        for name in names.chain(wanted.index.as_ref().map(|_| INDEX)) {
            if let Some(entry) = others.get(name) {
                return Err(in_the_way(&join(&path, name), entry));
            }
        }
        let mut unchanged = Vec::new();
        for (position, file) in wanted.files.iter().enumerate() {
            if stored.has(file) {
                unchanged.push(position as u32);
            }
        }
        let has_index = wanted.index.is_some() && wanted.index != stored.index;
        let writes_nothing = !has_index && unchanged.len() == wanted.files.len();
        let unwanted = stored
            .files
            .iter()
            .filter(|file| wanted.file(&file.name).is_none());
        let delete: Vec<String> = unwanted.map(|file| file.name.clone()).collect();
        let remove = wanted.index.is_none() && !stored.is_empty();
        if writes_nothing && delete.is_empty() && !remove {
            return Ok(None);
        }
        let pack = || Packer::without_dictionary().pack(wanted);
        Ok(Some(FolderEdit {
            path,
            is_new: stored.is_empty() && others.is_empty(),
            write: Writes {
                wanted: packed.cloned().unwrap_or_else(pack),
                unchanged: unchanged.into(),
                has_index,
            },
            delete,
            remove,
        }))
    }

    fn files(&self) -> Vec<FileEdit> {
        let written = self.write.unpack();
        let mut files = Vec::new();
        for file in written.files {
            files.push(FileEdit {
                path: join(&self.path, &file.name),
                text: Some(file.text.to_string()),
            });
        }
        if let Some(index) = written.index {
            files.push(FileEdit {
                path: join(&self.path, INDEX),
                text: Some(index.to_string()),
            });
        }
        for name in &self.delete {
            files.push(FileEdit {
                path: join(&self.path, name),
                text: None,
            });
        }
        if self.remove {
            files.push(FileEdit {
                path: join(&self.path, INDEX),
                text: None,
            });
        }
        files
    }
}
