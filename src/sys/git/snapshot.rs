//! A commit or Git's index as a tree, with no checkout.

use std::io;
use std::ops::Bound;
use std::path::PathBuf;
use std::sync::OnceLock;

use super::blobs::Blobs;
use super::export;
use super::listing::{Blob, BlobListing, SUBMODULE};
use crate::problem::Problem;
use crate::sys::Files;
use crate::sys::process::Scratch;
use crate::tree::{self, Entry, Tree};

#[derive(Clone)]
pub enum Version {
    Commit(String),
    /// `HEAD`, or nothing where there is no repository or no commit.
    Head,
    Index,
}

/// Git is first asked when the tree is first read.
pub struct Snapshot {
    root: PathBuf,
    version: Version,
    /// The one folder of interest, which spares listing a large repository.
    only: Option<String>,
    /// The folder that outside programs have no use for.
    unexported: OnceLock<String>,
    listing: OnceLock<Result<Option<BlobListing>, Problem>>,
    blobs: Blobs,
    exported: OnceLock<Result<Scratch, Problem>>,
}

impl Snapshot {
    /// `root` is beget.yaml's folder.
    pub fn new(root: PathBuf, version: Version, only: Option<&str>) -> Snapshot {
        Snapshot {
            root,
            version,
            only: only.map(String::from),
            unexported: OnceLock::new(),
            listing: OnceLock::new(),
            blobs: Blobs::default(),
            exported: OnceLock::new(),
        }
    }

    /// Asks Git now, for an error that is clearer than a failed read.
    pub fn opened(self) -> Result<Snapshot, Problem> {
        self.listing()?;
        Ok(self)
    }

    /// Leaves a folder out of what `on_disk` writes.
    pub fn skip_on_disk(&self, folder: &str) {
        self.unexported.get_or_init(|| folder.into());
    }

    fn listing(&self) -> Result<Option<&BlobListing>, Problem> {
        let loaded = self
            .listing
            .get_or_init(|| BlobListing::load(&self.root, &self.version, self.only.as_deref()));
        match loaded {
            Ok(listing) => Ok(listing.as_ref()),
            Err(problem) => Err(problem.clone()),
        }
    }

    fn export(&self) -> Result<Scratch, Problem> {
        let scratch = Scratch::new()?;
        if let Some(listing) = self.listing()? {
            let skipped = self.unexported.get().map(String::as_str);
            export::write(listing, &self.blobs, skipped, scratch.path())?;
        }
        Ok(scratch)
    }
}

impl Tree for Snapshot {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let Some(listing) = self.listing().map_err(to_io_error)? else {
            return Err(io::ErrorKind::NotFound.into());
        };
        let path = listing.git.path(path);
        match listing.files.get(&path) {
            Some(blob) if blob.mode != SUBMODULE => {
                self.blobs
                    .read_ahead(&listing.git, blob, manifests_after(listing, &path))
            }
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let Some(BlobListing { git, files }) = self.listing().map_err(to_io_error)? else {
            return Err(io::ErrorKind::NotFound.into());
        };
        tree::list_table(files, &git.path(path), |blob| self.blobs.entry(git, blob))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let Some(BlobListing { git, files }) = self.listing().map_err(to_io_error)? else {
            return Ok(None);
        };
        let path = git.path(path);
        match files.get(&path) {
            Some(blob) => Ok(Some(self.blobs.entry(git, blob)?)),
            None if tree::table_has_folder(files, &path) => Ok(Some(Entry::Folder)),
            None => Ok(None),
        }
    }
}

impl Files for Snapshot {
    fn on_disk(&self) -> Result<PathBuf, Problem> {
        let exported = self.exported.get_or_init(|| self.export());
        let top = exported.as_ref().map_err(Problem::clone)?.path();
        let prefix = self.listing()?.map_or("", |listing| &listing.git.prefix);
        Ok(top.join(prefix))
    }
}

/// The YAML files that directly follow `path` in its folder, which are likely to be read next.
fn manifests_after<'a>(listing: &'a BlobListing, path: &'a str) -> impl Iterator<Item = &'a Blob> {
    let (folder, _) = tree::split(path);
    listing
        .files
        .range::<str, _>((Bound::Excluded(path), Bound::Unbounded))
        .take_while(move |(next, blob)| {
            let (next_folder, name) = tree::split(next);
            next_folder == folder && name.ends_with(".yaml") && blob.mode != SUBMODULE
        })
        .map(|(_, blob)| blob)
}

fn to_io_error(problem: Problem) -> io::Error {
    let mut text = problem.message.clone();
    for note in &problem.notes {
        text.push_str(": ");
        text.push_str(note);
    }
    io::Error::other(text)
}
