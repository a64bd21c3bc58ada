//! Bytes by key: a file for each, or memory where no file can be written.

use std::collections::HashMap;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags};

use crate::sys::process::locked;
use crate::tree::MAX_BYTES;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_UNUSED: Duration = DAY.saturating_mul(30);
const MOST_ON_DISK: u64 = 1 << 30;
const MOST_IN_MEMORY: usize = 64 << 20;
const LARGEST_FILE: u64 = 2 * MAX_BYTES as u64;
const KEY_DIGITS: usize = 64;
const UNFINISHED: &str = ".unfinished-";

pub struct Store {
    folder: Option<PathBuf>,
    memory: Mutex<InMemory>,
    sweep: Once,
}

#[derive(Default)]
struct InMemory {
    entries: HashMap<String, Vec<u8>>,
    bytes: usize,
}

impl Store {
    pub fn new(folder: Option<PathBuf>) -> Store {
        Store {
            folder,
            memory: Mutex::default(),
            sweep: Once::new(),
        }
    }

    /// `key` is a SHA-256 in hex.
    pub fn get(&self, key: &str) -> Option<Vec<u8>> {
        if let Some(bytes) = locked(&self.memory).entries.get(key) {
            return Some(bytes.clone());
        }
        read(self.folder.as_ref()?, key)
    }

    pub fn put(&self, key: &str, bytes: Vec<u8>) {
        if let Some(folder) = &self.folder {
            self.sweep.call_once(|| sweep(folder, MOST_ON_DISK));
            if write(folder, key, &bytes).is_ok() {
                return;
            }
        }
        let mut memory = locked(&self.memory);
        if memory.bytes + bytes.len() > MOST_IN_MEMORY {
            *memory = InMemory::default();
        }
        memory.bytes += bytes.len();
        memory.entries.insert(key.to_owned(), bytes);
    }
}

fn read(folder: &Path, key: &str) -> Option<Vec<u8>> {
    // Opening a pipe would wait for its writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder.join(key), flags, Mode::empty()).ok()?);
    let metadata = file.metadata().ok()?;
    // In a shared folder, another user could put any objects into our output.
    let is_ours = metadata.uid() == rustix::process::geteuid().as_raw();
    if !is_ours || !metadata.is_file() || metadata.len() > LARGEST_FILE {
        return None;
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.read_to_end(&mut bytes).ok()?;
    let (content, sum) = bytes.split_last_chunk()?;
    if *sum != checksum(key, content) {
        return None;
    }
    bytes.truncate(content.len());
    if age(&metadata) > DAY {
        file.set_modified(SystemTime::now()).ok();
    }
    Some(bytes)
}

fn write(folder: &Path, key: &str, content: &[u8]) -> io::Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    // A temporary file is only its owner's.
    let mut file = tempfile::Builder::new()
        .prefix(UNFINISHED)
        .tempfile_in(folder)?;
    file.write_all(content)?;
    file.write_all(&checksum(key, content))?;
    file.persist(folder.join(key))
        .map_err(|failure| failure.error)?;
    Ok(())
}

/// It covers the key, so that a whole entry under another's name is not believed.
fn checksum(key: &str, content: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(key.as_bytes());
    crc.update(content);
    crc.sum().to_le_bytes()
}

fn age(metadata: &fs::Metadata) -> Duration {
    let modified = metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH);
    modified.elapsed().unwrap_or_default()
}

struct Stored {
    path: PathBuf,
    age: Duration,
    bytes: u64,
}

/// Removes what has long been unused, and then the oldest until the rest fits.
fn sweep(folder: &Path, most_bytes: u64) {
    let Ok(listing) = fs::read_dir(folder) else {
        return;
    };
    let mut all = Vec::new();
    for entry in listing.flatten() {
        if is_written_by_beget(&entry.file_name().to_string_lossy())
            && let Ok(metadata) = entry.metadata()
        {
            all.push(Stored {
                path: entry.path(),
                age: age(&metadata),
                bytes: metadata.len(),
            });
        }
    }
    all.sort_by_key(|stored| stored.age);
    let mut total = 0;
    for stored in all {
        total += stored.bytes;
        if stored.age > LONGEST_UNUSED || total > most_bytes {
            fs::remove_file(stored.path).ok();
        }
    }
}

fn is_written_by_beget(name: &str) -> bool {
    let is_key = name.len() == KEY_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_key || name.starts_with(UNFINISHED)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::digest::sha256;

    fn write_aged(folder: &Path, name: &str, days: u32) {
        write(folder, name, b"123456").unwrap();
        let file = File::open(folder.join(name)).unwrap();
        file.set_modified(SystemTime::now() - DAY * days).unwrap();
    }

    #[test]
    fn a_sweep_keeps_what_was_used_last_and_what_is_not_begets() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        let names = [
            sha256("a"),
            sha256("b"),
            sha256("c"),
            sha256("d"),
            "notes".into(),
        ];
        for (name, days) in names.iter().zip([2, 3, 31, 40, 50]) {
            write_aged(folder, name, days);
        }
        let left = || names.clone().map(|name| folder.join(name).exists());
        assert_eq!(read(folder, &names[3]).unwrap(), b"123456");
        sweep(folder, MOST_ON_DISK);
        assert_eq!(left(), [true, true, false, true, true]);
        sweep(folder, 20);
        assert_eq!(left(), [true, false, false, true, true]);
    }

    #[test]
    fn any_damage_is_a_miss() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path();
        write(folder, "a", b"content").unwrap();
        let whole = fs::read(folder.join("a")).unwrap();
        fs::write(folder.join("b"), &whole).unwrap();
        assert_eq!(read(folder, "b"), None);
        for position in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[position] ^= 1;
            for damaged in [&flipped, &whole[..position]] {
                fs::write(folder.join("a"), damaged).unwrap();
                assert_eq!(read(folder, "a"), None, "{damaged:?}");
            }
        }
    }
}
