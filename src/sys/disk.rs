//! A folder as a tree, and the lock that makes runs on it take turns.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};
use rustix::io::Errno;

use super::Files;
use crate::problem::Problem;
use crate::tree::{Entry, MAX_BYTES, Tree, too_large};

/// Spares a write for each file that is read for the first time. Only a file's owner may ask for it.
#[cfg(target_os = "linux")]
const KEEP_ACCESS_TIME: OFlags = OFlags::NOATIME;
#[cfg(not(target_os = "linux"))]
const KEEP_ACCESS_TIME: OFlags = OFlags::empty();

pub struct Disk {
    root: PathBuf,
    /// Opening files relative to this spares the kernel a walk down to the root each time.
    handle: File,
}

impl Disk {
    pub fn open(root: &Path) -> Result<Disk, Problem> {
        let handle = File::open(root)
            .map_err(|error| Problem::io("open", &root.to_string_lossy(), &error))?;
        Ok(Disk {
            root: root.into(),
            handle,
        })
    }

    /// Waits for other runs, until the result is dropped. Runs that only read do not wait for each other.
    pub fn lock(&self, writes: bool, on_wait: impl FnOnce()) -> Option<File> {
        // The folder itself is locked, so there is no lock file to leave behind. Not every file system can do it.
        let file = File::open(&self.root).ok()?;
        if let Err(fs::TryLockError::WouldBlock) = if writes {
            file.try_lock()
        } else {
            file.try_lock_shared()
        } {
            on_wait();
            if writes {
                file.lock()
            } else {
                file.lock_shared()
            }
            .ok()?;
        }
        Some(file)
    }
}

impl Tree for Disk {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        // Without NONBLOCK, opening a named pipe would wait for ever.
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        let open = |flags| openat(&self.handle, path, flags, Mode::empty());
        let mut file = File::from(open(flags | KEEP_ACCESS_TIME).or_else(|error| {
            if error == Errno::PERM {
                open(flags)
            } else {
                Err(error)
            }
        })?);
        // Nearly every file is small, and one read that comes up short has all of it.
        let mut start = [0; 4096];
        let taken = file.read(&mut start)?;
        if taken < start.len() {
            return Ok(start[..taken].into());
        }
        let size = file.metadata()?.len();
        if size > MAX_BYTES as u64 {
            return Err(too_large());
        }
        read_limited(start[..taken].chain(file))
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let named = |found: io::Result<fs::DirEntry>| {
            let found = found?;
            Ok(match found.file_name().into_string() {
                Ok(name) => (name, entry(found.file_type()?, || found.path())?),
                Err(name) => (name.to_string_lossy().into(), Entry::Other),
            })
        };
        let mut entries = fs::read_dir(self.root.join(path))?
            .map(named)
            .collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        let path = self.root.join(path);
        match fs::symlink_metadata(&path) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                Ok(None)
            }
            found => entry(found?.file_type(), || path).map(Some),
        }
    }
}

impl Files for Disk {
    fn on_disk(&self) -> Result<PathBuf, Problem> {
        Ok(self.root.clone())
    }
}

fn entry(kind: FileType, path: impl FnOnce() -> PathBuf) -> io::Result<Entry> {
    Ok(match () {
        () if kind.is_file() => Entry::File,
        () if kind.is_dir() => Entry::Folder,
        () if kind.is_symlink() => Entry::Link(fs::read_link(path())?.to_string_lossy().into()),
        () => Entry::Other,
    })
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
    use std::io::Write;
    use std::os::unix::fs::PermissionsExt;
    let write = || {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)
            .map(drop)
            .map_err(|failure| failure.error)
    };
    write().map_err(|error| Problem::io("write", &path.to_string_lossy(), &error))
}
