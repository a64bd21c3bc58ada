//! The sources in the cache's folder. Each file appears whole, by a rename, and none is trusted unchecked.
//!
//! - `archives/` has each archive by its digest.
//! - `seen/` has an empty file for each entry of a lock that a server has borne out. Without it, an edited lock could
//!   pass off any archive in a warm cache as another source.
//! - `baselines/` has what a baseline's source was resolved to, where that commit's lock does not say.

use std::fs;
use std::path::{Path, PathBuf};

use crate::digest::{oci_digest, sha256};
use crate::problem::{Code, Problem};
use crate::remote::{Lock, Pin, Remote, archive, lock};
use crate::sys::disk;

const ELSEWHERE: &str = "set BEGET_CACHE to a folder that you may write to";

#[derive(Clone, Default)]
pub struct Store {
    folder: Option<PathBuf>,
}

impl Store {
    pub fn new(cache: Option<&Path>) -> Store {
        Store {
            folder: cache.map(|folder| folder.join("sources")),
        }
    }

    /// `None` if it is missing or damaged.
    pub fn read(&self, remote: &Remote, pin: &Pin) -> Option<Vec<u8>> {
        self.read_file(&seen_path(remote, pin))?;
        self.archive(&pin.digest)
    }

    /// A quick guess, which does not look at the archive.
    pub fn may_have(&self, remote: &Remote, pin: &Pin) -> bool {
        self.read_file(&seen_path(remote, pin)).is_some()
    }

    /// `digest` is well formed.
    pub fn archive(&self, digest: &str) -> Option<Vec<u8>> {
        let bytes = self.read_file(&archive_path(digest))?;
        (oci_digest(&bytes) == digest).then_some(bytes)
    }

    pub fn keep(&self, remote: &Remote, pin: &Pin, archive: &[u8]) -> Result<(), Problem> {
        self.write_file(&archive_path(&pin.digest), archive)?;
        self.write_file(&seen_path(remote, pin), &[])
    }

    /// Only one whose archive is here, which also shows that the record is not damaged.
    pub fn baseline_pin(&self, commit: &str, remote: &Remote) -> Option<Pin> {
        let bytes = self.read_file(&baseline_path(commit, remote))?;
        let pin = Lock::parse(&bytes).ok()?.0.remove(remote)?;
        self.read(remote, &pin).map(|_| pin)
    }

    pub fn keep_baseline_pin(
        &self,
        commit: &str,
        remote: &Remote,
        pin: &Pin,
    ) -> Result<(), Problem> {
        let record = Lock([(remote.clone(), pin.clone())].into());
        self.write_file(&baseline_path(commit, remote), record.text().as_bytes())
    }

    fn read_file(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.folder.as_ref()?.join(path);
        let metadata = fs::metadata(&file).ok()?;
        // A commit's archive holds its paths too.
        if !metadata.is_file() || metadata.len() > 2 * archive::MOST_BYTES as u64 {
            return None;
        }
        fs::read(file).ok()
    }

    fn write_file(&self, path: &str, bytes: &[u8]) -> Result<(), Problem> {
        let Some(folder) = &self.folder else {
            let problem = Problem::new(Code::Io, "there is no folder for the cache");
            return Err(problem.hint(ELSEWHERE).circumstantial());
        };
        if self.read_file(path).is_some_and(|present| present == bytes) {
            return Ok(());
        }
        let file = folder.join(path);
        // A rename does not replace a folder.
        fs::remove_dir(&file).ok();
        disk::replace(&file, bytes).map_err(|problem| problem.hint(ELSEWHERE).circumstantial())
    }
}

fn archive_path(digest: &str) -> String {
    format!("archives/{}", digest.trim_start_matches("sha256:"))
}

fn seen_path(remote: &Remote, pin: &Pin) -> String {
    format!("seen/{}", sha256(lock::entry_text(remote, pin)))
}

/// By commit, so that what one repository has fetched does not change what another's baseline is.
fn baseline_path(commit: &str, remote: &Remote) -> String {
    let entry = lock::entry_text(remote, &Pin::default());
    format!("baselines/{}", sha256(format!("{commit} {entry}")))
}
