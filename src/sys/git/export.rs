//! Writes a commit or Git's index to a folder, for other programs to run in.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::Git;
use super::blobs::Blobs;
use super::listing::{Blob, BlobListing};
use crate::problem::Problem;
use crate::tree::{Entry, is_within};

/// `top` stands for the top of the work tree. `skipped` is a folder below beget.yaml's.
pub fn write(
    listing: &BlobListing,
    blobs: &Blobs,
    skipped: Option<&str>,
    top: &Path,
) -> Result<(), Problem> {
    let git = &listing.git;
    let skipped = skipped.map(|folder| git.path(folder));
    let is_skipped = |path: &str| {
        skipped
            .as_ref()
            .is_some_and(|folder| is_within(path, folder))
    };
    for (path, blob) in &listing.files {
        if !is_skipped(path) {
            write_blob(git, blobs, blob, path, top)
                .map_err(|error| Problem::io("export", path, &error))?;
        }
    }
    // A program also needs what Git ignores, such as its virtual environment.
    let ignored = git.run(&[
        "ls-files",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
        "-z",
    ])?;
    for path in ignored.split_terminator('\0') {
        let path = path.trim_end_matches('/');
        // Python's bytecode is that of the work tree's sources, not of these.
        if !is_skipped(path) && !path.contains("__pycache__") {
            link(&git.top.join(path), &top.join(path)).ok();
        }
    }
    Ok(())
}

fn write_blob(git: &Git, blobs: &Blobs, blob: &Blob, path: &str, top: &Path) -> io::Result<()> {
    let destination = top.join(path);
    match blobs.entry(git, blob)? {
        Entry::Link(target) => link(Path::new(&target), &destination),
        Entry::File => match blobs.read(git, blob) {
            Ok(content) => write_file(&destination, &content, blob.mode),
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(()),
            Err(error) => Err(error),
        },
        // A submodule's files are not in this repository, so its checkout stands in.
        _ => link(&git.top.join(path), &destination),
    }
}

fn write_file(path: &Path, content: &[u8], git_mode: u32) -> io::Result<()> {
    create_parent(path)?;
    fs::write(path, content)?;
    fs::set_permissions(path, Permissions::from_mode(git_mode & 0o777))
}

fn link(target: &Path, path: &Path) -> io::Result<()> {
    create_parent(path)?;
    symlink(target, path)
}

fn create_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) => fs::create_dir_all(folder),
        None => Ok(()),
    }
}
