//! Writes a commit or Git's index to a folder, for other programs to run in.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use super::store::Store;
use super::table::{Blob, LINK, MISNAMED, SUBMODULE};
use super::{Git, Repository};
use crate::problem::Problem;
use crate::tree::{Entry, Tree, below, is_within};

/// `top` stands for the top of the work tree. `skipped` is a folder, as Git names it.
pub fn write(store: &Store, skipped: Option<&str>, top: &Path) -> Result<(), Problem> {
    let is_skipped = |path: &str| skipped.is_some_and(|folder| is_within(path, folder));
    let mut unfiltered = Vec::new();
    for (path, blob) in store.files().all() {
        if is_skipped(&path) || blob.mode == MISNAMED {
            continue;
        }
        if blob.mode == SUBMODULE {
            write_submodule(store, &path, skipped, top)?;
        } else if blob.mode != LINK && store.filters()?.applies_to(&path) {
            write_filtered(store, &path, &blob, top)?;
        } else {
            write_blob(store, &path, &blob, top)
                .map_err(|error| Problem::io("export", &path, &error))?;
            unfiltered.push((path, blob));
        }
    }
    store.filters()?.convert_line_ends(&unfiltered, top)?;
    link_ignored(store.git(), &is_skipped, top)
}

/// One that this clone lacks stays empty, since it may be unrelated. A chart or a base in it has been refused by now.
fn write_submodule(
    store: &Store,
    path: &str,
    skipped: Option<&str>,
    top: &Path,
) -> Result<(), Problem> {
    let folder = top.join(path);
    fs::create_dir_all(&folder).map_err(|error| Problem::io("export", path, &error))?;
    match store.submodule(path) {
        Ok(submodule) => write(
            submodule,
            skipped.and_then(|whole| below(whole, path)),
            &folder,
        ),
        Err(_) => Ok(()),
    }
}

/// One whose filter fails is left out, since it may be unrelated. A chart or a base with it has been refused by now.
fn write_filtered(store: &Store, path: &str, blob: &Blob, top: &Path) -> Result<(), Problem> {
    let Ok(content) = store.read(path) else {
        return Ok(());
    };
    write_file(&top.join(path), &content, blob.mode)
        .map_err(|error| Problem::io("export", path, &error))
}

fn write_blob(store: &Store, path: &str, blob: &Blob, top: &Path) -> io::Result<()> {
    let destination = top.join(path);
    if let Some(Entry::Link(target)) = store.entry(path)? {
        return link(Path::new(&target), &destination);
    }
    match store.read_blob(blob) {
        Ok(content) => write_file(&destination, &content, blob.mode),
        Err(error) if error.kind() == io::ErrorKind::FileTooLarge => Ok(()),
        Err(error) => Err(error),
    }
}

/// A program also needs what Git ignores, such as its virtual environment.
fn link_ignored(git: &Git, is_skipped: &dyn Fn(&str) -> bool, top: &Path) -> Result<(), Problem> {
    if let Repository::At(_) = git.repository {
        return Ok(());
    }
    for path in &git.ignored()? {
        // Python's bytecode is that of the work tree's sources, not of these.
        if !is_skipped(path) && !path.contains("__pycache__") {
            link(&git.top.join(path), &top.join(path)).ok();
        }
    }
    Ok(())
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
