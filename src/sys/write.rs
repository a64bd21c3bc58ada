//! Carries out a plan's edits on disk.
//!
//! Every new file is first written to a staging folder, so a full disk changes nothing. Only renames and deletions
//! touch the output, so a killed run tears no file. There is no `fsync`: the output can always be rendered again.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustix::fs::{Access, Mode, OFlags, access, openat};

use crate::layout::INDEX;
use crate::plan::FolderEdit;
use crate::problem::Problem;

const STAGING: &str = ".beget-staging";

/// `output` is the folder above the environments' folders. The caller holds the lock.
pub fn apply(
    root: &Path,
    output: &str,
    edits: &[&FolderEdit],
    progress: &(dyn Fn(usize) + Sync),
) -> Result<(), Problem> {
    let writer = Writer {
        root,
        output,
        staging: root.join(output).join(STAGING),
    };
    // A killed run may have left one.
    match fs::remove_dir_all(&writer.staging) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            return Err(Problem::io("clean", &format!("{output}/{STAGING}"), &error));
        }
        _ if edits.is_empty() => return Ok(()),
        _ => {}
    }
    let outcome = writer
        .stage(edits, progress)
        .and_then(|()| writer.commit(edits));
    fs::remove_dir_all(&writer.staging).ok();
    outcome
}

struct Writer<'a> {
    root: &'a Path,
    output: &'a str,
    staging: PathBuf,
}

impl Writer<'_> {
    fn staged(&self, edit: &FolderEdit) -> PathBuf {
        self.staging.join(&edit.path[self.output.len() + 1..])
    }

    fn stage(
        &self,
        edits: &[&FolderEdit],
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<(), Problem> {
        let prepared = fs::create_dir_all(&self.staging)
            .and_then(|()| fs::write(self.staging.join(".gitignore"), "*\n"));
        prepared.map_err(|error| Problem::io("write in", self.output, &error))?;
        let stage = |edit: &FolderEdit| {
            if !edit.is_new {
                access(self.root.join(&edit.path), Access::WRITE_OK)?;
            }
            progress(edits.len());
            let folder = self.staged(edit);
            fs::create_dir_all(&folder)?;
            let folder = File::open(folder)?;
            edit.write.files().try_for_each(|(name, text)| {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                File::from(openat(&folder, &name, flags, Mode::from_raw_mode(0o666))?)
                    .write_all(text.as_bytes())
            })
        };
        edits.par_iter().try_for_each(|edit| {
            stage(edit).map_err(|error| Problem::io("write in", &edit.path, &error))
        })
    }

    fn commit(&self, edits: &[&FolderEdit]) -> Result<(), Problem> {
        // A new folder moves into place whole, with all that is below it.
        let mut new: Vec<&FolderEdit> = edits.iter().copied().filter(|edit| edit.is_new).collect();
        new.sort_by_key(|edit| edit.path.len());
        let mut moved = HashSet::new();
        for edit in new {
            if !moved.contains(crate::tree::split(&edit.path).0) {
                fs::rename(self.staged(edit), self.root.join(&edit.path))
                    .map_err(|error| Problem::io("create", &edit.path, &error))?;
            }
            moved.insert(edit.path.as_str());
        }
        let mut existing = edits.iter().filter(|edit| !edit.is_new);
        existing.try_for_each(|edit| {
            self.update(edit)
                .map_err(|error| Problem::io("write in", &edit.path, &error))
        })
    }

    fn update(&self, edit: &FolderEdit) -> io::Result<()> {
        let (staged, folder) = (self.staged(edit), self.root.join(&edit.path));
        // With nothing of other people's in it, a folder goes whole, so that a killed run leaves no empty one.
        if edit.remove
            && fs::read_dir(&folder)?.all(|entry| {
                entry.is_ok_and(|entry| {
                    entry.file_name().to_str().is_some_and(|name| {
                        name == INDEX || edit.delete.binary_search(&name.into()).is_ok()
                    })
                })
            })
        {
            return fs::rename(folder, staged.join(".removed"));
        }
        let put = |name: &str| fs::rename(staged.join(name), folder.join(name));
        let delete = |name: &str| {
            fs::remove_file(folder.join(name)).or_else(|error| {
                if error.kind() == io::ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            })
        };
        let (index, others): (Vec<_>, Vec<_>) = edit
            .write
            .files()
            .map(|(name, _)| name)
            .partition(|name| name == INDEX);
        others.iter().try_for_each(|name| put(name))?;
        edit.delete.iter().try_for_each(|name| delete(name))?;
        index.iter().try_for_each(|name| put(name))?;
        if edit.remove {
            delete(INDEX)?;
        }
        Ok(())
    }
}
