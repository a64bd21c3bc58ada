//! An artifact in a file on disk.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::artifact::Artifact;
use super::{PublishAttempt, PublishTarget};
use crate::digest::sha256;
use crate::output::Edits;
use crate::problem::Problem;
use crate::sys::disk::{self, read_limited};
use crate::tree::Tree;

pub struct Archive {
    file: PathBuf,
    artifact: Artifact,
    /// The file when last read.
    bytes: Option<Vec<u8>>,
}

impl Archive {
    pub fn new(file: PathBuf, folder: &str) -> Archive {
        Archive {
            file,
            artifact: Artifact::new(folder),
            bytes: None,
        }
    }

    fn read_file(&self) -> Result<Option<Vec<u8>>, Problem> {
        match File::open(&self.file).and_then(read_limited) {
            // An empty file is what `mktemp` leaves.
            Ok(bytes) if bytes.is_empty() => Ok(None),
            Ok(bytes) => Ok(Some(bytes)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(Problem::io("read", &self.file.to_string_lossy(), &error)),
        }
    }
}

impl PublishTarget for Archive {
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem> {
        self.bytes = self.read_file()?;
        let name = self.file.to_string_lossy();
        self.artifact.unpack(self.bytes.as_deref(), &name)
    }

    fn update(&mut self, edits: &Edits, _summary: &str) -> Result<PublishAttempt, Problem> {
        let name = self.file.display();
        if let Some(bytes) = &self.bytes
            && edits.is_empty()
        {
            let line = format!("{name} is up to date: sha256:{}", sha256(bytes));
            return Ok(PublishAttempt::Published(line));
        }
        let bytes = self.artifact.pack(edits)?;
        if self.read_file()? != self.bytes {
            return Ok(PublishAttempt::LostRace);
        }
        disk::replace(&self.file, &bytes)?;
        let line = format!("Published {name}: sha256:{}", sha256(&bytes));
        Ok(PublishAttempt::Published(line))
    }
}
