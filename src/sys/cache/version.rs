//! Tells a program's version, as a rule without starting it.

use std::collections::HashMap;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use super::store::Store;
use crate::digest::sha256;
use crate::sys::process::{self, locked};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Versions {
    /// By the stamp of a program's file.
    known: Mutex<HashMap<String, Option<String>>>,
}

impl Versions {
    /// `None` if it is missing, or does not say.
    pub fn of(&self, program: &str, store: &Store) -> Option<String> {
        let path = find_on_path(program)?;
        let stamp = stamp(&path, &fs::metadata(&path).ok()?);
        let mut known = locked(&self.known);
        if let Some(version) = known.get(&stamp) {
            return version.clone();
        }
        let version = if is_launcher(program, &path) {
            ask(&path).map(|version| format!("{version}\0{stamp}"))
        } else {
            recall_or_ask(&path, &stamp, store)
        };
        known.insert(stamp, version.clone());
        version
    }
}

/// The length tells apart most builds of one version, and is the same for each machine's copy of a build.
pub fn of_beget() -> String {
    let metadata = std::env::current_exe().and_then(fs::metadata);
    let length = metadata.map_or(0, |metadata| metadata.len());
    format!("{} {length}", env!("CARGO_PKG_VERSION"))
}

fn find_on_path(program: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    for folder in std::env::split_paths(&folders) {
        let path = folder.join(program);
        if fs::metadata(&path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0) {
            // What a relative folder holds depends on where the program is started.
            return path.is_absolute().then_some(path);
        }
    }
    None
}

/// It changes whenever the file is written or replaced.
fn stamp(path: &Path, metadata: &Metadata) -> String {
    sha256(format!(
        "{} {} {} {} {}.{}",
        path.display(),
        metadata.dev(),
        metadata.ino(),
        metadata.len(),
        metadata.ctime(),
        metadata.ctime_nsec()
    ))
}

/// A script, or the shim of a version manager, stays the same while the program behind it changes.
fn is_launcher(program: &str, path: &Path) -> bool {
    let Ok(real_path) = path.canonicalize() else {
        return true;
    };
    let real_name = real_path.file_name().unwrap_or_default().to_string_lossy();
    let mut start = [0; 2];
    let is_read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    is_read.is_err()
        || start == *b"#!"
        || !real_name.starts_with(program)
        || path.iter().any(|part| part == "shims")
}

fn recall_or_ask(path: &Path, stamp: &str, store: &Store) -> Option<String> {
    if let Some(bytes) = store.get(stamp) {
        return String::from_utf8(bytes).ok();
    }
    // A build from source may call itself only `(devel)`.
    let version = format!("{}\0{}", ask(path)?, fs::metadata(path).ok()?.len());
    store.put(stamp, version.clone().into_bytes());
    Some(version)
}

fn ask(path: &Path) -> Option<String> {
    let printed = process::run(Command::new(path).arg("version"), Vec::new(), TIMEOUT).ok()?;
    String::from_utf8(printed.stdout).ok()
}
