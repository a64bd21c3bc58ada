//! One repository's commit or index as a tree, by Git's own paths. It gives what a checkout would, submodules included.

use std::collections::BTreeMap;
use std::io;
use std::sync::OnceLock;

use super::blobs::Blobs;
use super::filters::Filters;
use super::listing::BlobListing;
use super::table::{Blob, LINK, MISNAMED, SUBMODULE, Table};
use super::{Git, Version, submodules};
use crate::problem::Problem;
use crate::tree::{self, Entry, Tree, below};

pub struct Store {
    listing: BlobListing,
    blobs: Blobs,
    /// The one folder of interest.
    only: Option<String>,
    /// The way to it from the outermost superproject, for messages.
    shown_as: String,
    /// By their paths. Each is opened when it is first read.
    submodules: BTreeMap<String, OnceLock<Result<Store, Problem>>>,
    filters: OnceLock<Result<Filters, Problem>>,
}

/// A path within a submodule.
struct Inside<'a> {
    submodule: &'a Store,
    path: &'a str,
}

impl Store {
    pub fn load(git: Git, version: &Version, only: Option<&str>) -> Result<Store, Problem> {
        let listing = BlobListing::load(git, version, only)?;
        let mut submodules = BTreeMap::new();
        for (path, mode) in listing.files.paths() {
            if mode == SUBMODULE {
                submodules.insert(path, OnceLock::new());
            }
        }
        Ok(Store {
            listing,
            blobs: Blobs::default(),
            only: only.map(String::from),
            shown_as: String::new(),
            submodules,
            filters: OnceLock::new(),
        })
    }

    pub fn git(&self) -> &Git {
        &self.listing.git
    }

    pub fn files(&self) -> &Table {
        &self.listing.files
    }

    /// As Git stores it, with no filter.
    pub fn read_blob(&self, blob: &Blob) -> io::Result<Vec<u8>> {
        self.blobs.read(self.git(), blob)
    }

    pub fn filters(&self) -> Result<&Filters, Problem> {
        let loaded = self
            .filters
            .get_or_init(|| Filters::load(&self.listing, &self.blobs));
        loaded.as_ref().map_err(Problem::clone)
    }

    /// The submodule at `path`, at the commit that is recorded here.
    pub fn submodule(&self, path: &str) -> Result<&Store, Problem> {
        let opened = self.submodules[path].get_or_init(|| self.open_submodule(path));
        opened.as_ref().map_err(Problem::clone)
    }

    fn open_submodule(&self, path: &str) -> Result<Store, Problem> {
        let commit = &self.files().get(path).expect("it is listed").id;
        let mut declared = Vec::new();
        if let Some(blob) = self.files().get(submodules::FILE_NAME) {
            declared = submodules::parse(&self.read_blob(&blob).unwrap_or_default());
        }
        let shown_as = tree::join(&self.shown_as, path);
        let repositories = submodules::repositories(self.git(), path, &declared)?;
        let git = submodules::holding(commit, &repositories, &shown_as)?;
        let only = self.only.as_ref().and_then(|folder| below(folder, path));
        let store = Store::load(git, &Version::Commit(commit.to_string()), only)?;
        Ok(Store { shown_as, ..store })
    }

    fn in_submodule<'a>(&'a self, path: &'a str) -> io::Result<Option<Inside<'a>>> {
        if self.submodules.is_empty() {
            return Ok(None);
        }
        for folder in tree::way_to(path) {
            if self.submodules.contains_key(folder) {
                return Ok(Some(Inside {
                    submodule: self.submodule(folder).map_err(io::Error::other)?,
                    path: below(path, folder).unwrap_or_default(),
                }));
            }
        }
        Ok(None)
    }

    /// The YAML files that directly follow `path` in its folder, which are likely to be read next.
    fn manifests_after<'a>(&'a self, path: &'a str) -> impl Iterator<Item = Blob> {
        let (folder, name) = tree::split(path);
        self.files()
            .files_in(folder, name)
            .skip_while(move |(other, _)| *other == name)
            .take_while(|(name, blob)| name.ends_with(".yaml") && blob.mode != SUBMODULE)
            .map(|(_, blob)| blob)
    }
}

impl Tree for Store {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(inside) = self.in_submodule(path)? {
            return inside.submodule.read(inside.path);
        }
        let blob = self.files().get(path).ok_or(io::ErrorKind::NotFound)?;
        if blob.mode == MISNAMED {
            return Err(tree::misnamed());
        }
        let filters = self.filters().map_err(io::Error::other)?;
        let stored = self
            .blobs
            .read_ahead(self.git(), &blob, self.manifests_after(path))?;
        if blob.mode == LINK {
            return Ok(stored);
        }
        filters.apply(path, &blob, stored)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        if let Some(inside) = self.in_submodule(path)? {
            return inside.submodule.list(inside.path);
        }
        if !self.files().has_folder(path) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let mut entries = Vec::new();
        for (name, blob) in self.files().files_in(path, "") {
            entries.push((name.to_owned(), self.blobs.entry(self.git(), &blob)?));
        }
        for name in self.files().folders_in(path) {
            entries.push((name, Entry::Folder));
        }
        entries.sort_by(|(one, _), (other, _)| one.cmp(other));
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if let Some(blob) = self.files().get(path) {
            return Ok(Some(self.blobs.entry(self.git(), &blob)?));
        }
        if let Some(inside) = self.in_submodule(path)? {
            return inside.submodule.entry(inside.path);
        }
        Ok(self.files().has_folder(path).then_some(Entry::Folder))
    }
}
