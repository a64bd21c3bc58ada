//! A folder as a tree, and the lock that makes runs on it take turns.

use std::collections::BTreeSet;
use std::fs::{self, File, FileType, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;

use super::git::{self, WorkTree};
use super::{Files, reads};
use crate::problem::Problem;
use crate::tree::{Entry, MAX_BYTES, Tree, join, link_not_checked_out, split, too_large, way_to};

/// Spares a write for each file that is read for the first time. Only a file's owner may ask for it.
#[cfg(target_os = "linux")]
const KEEP_ACCESS_TIME: OFlags = OFlags::NOATIME;
#[cfg(not(target_os = "linux"))]
const KEEP_ACCESS_TIME: OFlags = OFlags::empty();

/// In bytes. A longer file is not taken for the target of a link.
const LONGEST_TARGET: usize = 1024;

#[derive(Clone, Copy)]
pub enum LockFor {
    /// Runs that only read do not wait for each other.
    Reading,
    Writing,
}

/// What Git tracks and has not checked out is an error to read, and never merely absent.
pub struct Disk {
    root: PathBuf,
    /// Opening files relative to this spares the kernel a walk down to the root each time.
    handle: File,
    work_tree: WorkTree,
}

impl Disk {
    pub fn open(root: &Path) -> Result<Disk, Problem> {
        let handle = File::open(root)
            .map_err(|error| Problem::io("open", &root.to_string_lossy(), &error))?;
        Ok(Disk {
            root: root.into(),
            handle,
            work_tree: WorkTree::new(root),
        })
    }

    /// Waits for other runs, until the result is dropped.
    pub fn lock(&self, purpose: LockFor, on_wait: impl FnOnce()) -> Option<File> {
        // The folder itself is locked, so there is no lock file to leave behind. Not every file system can do it.
        let file = File::open(&self.root).ok()?;
        let attempt = match purpose {
            LockFor::Reading => file.try_lock_shared(),
            LockFor::Writing => file.try_lock(),
        };
        if let Err(TryLockError::WouldBlock) = attempt {
            on_wait();
            match purpose {
                LockFor::Reading => file.lock_shared().ok()?,
                LockFor::Writing => file.lock().ok()?,
            }
        }
        Some(file)
    }

    fn open_file(&self, path: &str) -> io::Result<File> {
        // Without NONBLOCK, opening a named pipe would wait for ever.
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let descriptor = match openat(&self.handle, path, flags | KEEP_ACCESS_TIME, Mode::empty()) {
            Err(Errno::PERM) => openat(&self.handle, path, flags, Mode::empty())?,
            Err(Errno::NOENT) => {
                self.work_tree.explain_absence(path)?;
                return Err(Errno::NOENT.into());
            }
            opened => opened?,
        };
        Ok(File::from(descriptor))
    }

    /// The target, if `content` is what Git writes in place of a link. Git is asked only if it looks like one.
    fn target_in<'a>(&self, path: &str, content: &'a [u8]) -> Option<&'a str> {
        let is_one_line = (1..LONGEST_TARGET).contains(&content.len()) && !content.contains(&b'\n');
        if !is_one_line || content.starts_with(b"{") {
            return None;
        }
        let target = str::from_utf8(content).ok()?;
        let (folder, _) = split(path);
        let looks_like_target = match self.root.join(folder).join(target).symlink_metadata() {
            Ok(_) => true,
            // The way may lead through another such link, or to what is not checked out.
            Err(error) => error.kind() == io::ErrorKind::NotADirectory || target.starts_with("../"),
        };
        (looks_like_target && self.work_tree.may_be_link(path)).then_some(target)
    }

    fn refuse_link_as_file(&self, path: &str, content: &[u8]) -> io::Result<()> {
        match self.target_in(path, content) {
            Some(_) => Err(io::Error::other(link_not_checked_out(path))),
            None => Ok(()),
        }
    }

    /// Fails if the file that stands where `path` needs a folder should be a link.
    fn explain_not_a_folder(&self, path: &str) -> io::Result<()> {
        let file = way_to(path).find(|step| self.root.join(step).is_file());
        match file {
            Some(file) if self.link_as_file(file).is_some() => {
                Err(io::Error::other(link_not_checked_out(file)))
            }
            _ => Ok(()),
        }
    }

    /// What is on disk, whatever Git says.
    fn list_present(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let listing = match fs::read_dir(self.root.join(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
                self.explain_not_a_folder(path)?;
                return Err(error);
            }
            listing => listing?,
        };
        let mut entries = Vec::new();
        for found in listing {
            let found = found?;
            match found.file_name().into_string() {
                Ok(name) => entries.push((name, classify(found.file_type()?, || found.path())?)),
                Err(not_utf8) => entries.push((not_utf8.to_string_lossy().into(), Entry::Other)),
            }
        }
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        Ok(entries)
    }
}

impl Tree for Disk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        reads::note_path(&self.root, path);
        let mut file = self.open_file(path)?;
        // Nearly every file is small, and one read that comes up short has all of it.
        let mut start = [0; 4096];
        let taken = file.read(&mut start)?;
        if taken < start.len() {
            self.refuse_link_as_file(path, &start[..taken])?;
            return Ok(start[..taken].into());
        }
        let size = file.metadata()?.len();
        if size > MAX_BYTES as u64 {
            return Err(too_large());
        }
        read_limited(start[..taken].chain(file))
    }

    fn read_start(&self, path: &str) -> io::Result<Vec<u8>> {
        reads::note_path(&self.root, path);
        let mut start = [0; 8192];
        let taken = self.open_file(path)?.read(&mut start)?;
        self.refuse_link_as_file(path, &start[..taken])?;
        Ok(start[..taken].into())
    }

    fn link_as_file(&self, path: &str) -> Option<String> {
        let mut start = [0; LONGEST_TARGET];
        let taken = self.open_file(path).ok()?.read(&mut start).ok()?;
        self.target_in(path, &start[..taken]).map(String::from)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        reads::note_folder(&self.root, path);
        let entries = match self.list_present(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                self.work_tree.explain_absence(path)?;
                return Err(error);
            }
            listed => listed?,
        };
        for (name, _) in self.work_tree.absent_from(path, &entries)? {
            self.work_tree.explain_absence(&join(path, &name))?;
        }
        Ok(entries)
    }

    fn list_with_absent(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        reads::note_folder(&self.root, path);
        let mut entries = match self.list_present(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let absent = self.work_tree.absent_from(path, &[])?;
                return if absent.is_empty() {
                    Err(error)
                } else {
                    Ok(absent)
                };
            }
            listed => listed?,
        };
        let absent = self.work_tree.absent_from(path, &entries)?;
        if !absent.is_empty() {
            entries.extend(absent);
            entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        }
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        reads::note_path(&self.root, path);
        let on_disk = self.root.join(path);
        match fs::symlink_metadata(&on_disk) {
            Ok(metadata) => Ok(Some(classify(metadata.file_type(), || on_disk)?)),
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound => {
                    self.work_tree.explain_absence(path)?;
                    Ok(None)
                }
                io::ErrorKind::NotADirectory => {
                    self.explain_not_a_folder(path)?;
                    Ok(None)
                }
                _ => Err(error),
            },
        }
    }
}

impl Files for Disk {
    fn on_disk(&self) -> Result<PathBuf, Problem> {
        Ok(self.root.clone())
    }

    fn ignored_by_git(&self) -> BTreeSet<String> {
        git::ignored_around(&self.root)
    }
}

/// Only a link needs its path, so that is not made for the others.
fn classify(kind: FileType, path: impl FnOnce() -> PathBuf) -> io::Result<Entry> {
    if kind.is_file() {
        Ok(Entry::File)
    } else if kind.is_dir() {
        Ok(Entry::Folder)
    } else if kind.is_symlink() {
        let target = fs::read_link(path())?;
        Ok(Entry::Link(target.to_string_lossy().into()))
    } else {
        Ok(Entry::Other)
    }
}

/// Reads a stream to its end, within the limit for a file.
pub fn read_limited(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// Writes a file whole or not at all, with the folders above it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Problem> {
    write_and_rename(path, bytes)
        .map_err(|error| Problem::io("write", &path.to_string_lossy(), &error))
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = match path.parent() {
        Some(folder) if !folder.as_os_str().is_empty() => folder,
        _ => Path::new("."),
    };
    fs::create_dir_all(folder)?;
    // A temporary file is only its owner's by default. With this mode the umask decides, as for any new file.
    let mut file = tempfile::Builder::new()
        .permissions(fs::Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}
