//! An environment's folder as a `.tar.gz` that depends on nothing but its files.

use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use super::{Target, Update};
use crate::digest::sha256;
use crate::plan::Edits;
use crate::problem::{Code, Problem};
use crate::sys::disk::{self, read_limited};
use crate::text::reason;
use crate::tree::{self, Memory, Tree};

const MOST_UNPACKED_BYTES: u64 = 512 << 20;

pub struct Archive {
    file: PathBuf,
    contents: Contents,
    bytes: Option<Vec<u8>>,
}

/// An artifact's files, kept at the output's usual path. In the artifact they are at the root.
pub struct Contents {
    folder: String,
    pub files: Arc<Memory>,
}

impl Archive {
    pub fn new(file: PathBuf, folder: &str) -> Archive {
        Archive {
            file,
            contents: Contents::new(folder),
            bytes: None,
        }
    }

    fn load(&self) -> Result<Option<Vec<u8>>, Problem> {
        match std::fs::File::open(&self.file).and_then(read_limited) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            // An empty file is what `mktemp` leaves.
            read => read
                .map(|bytes| Some(bytes).filter(|bytes| !bytes.is_empty()))
                .map_err(|error| Problem::io("read", &self.file.to_string_lossy(), &error)),
        }
    }
}

impl Target for Archive {
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem> {
        self.bytes = self.load()?;
        self.contents
            .unpack(self.bytes.as_deref(), &self.file.to_string_lossy())
    }

    fn update(&mut self, edits: &Edits, _: &str) -> Result<Update, Problem> {
        let name = self.file.display();
        if let Some(bytes) = self.bytes.as_ref().filter(|_| edits.is_empty()) {
            return Ok(Update::Done(format!(
                "{name} is up to date: sha256:{}",
                sha256(bytes)
            )));
        }
        let bytes = self.contents.pack(edits)?;
        if self.load()? != self.bytes {
            return Ok(Update::LostRace);
        }
        disk::replace(&self.file, &bytes)?;
        Ok(Update::Done(format!(
            "Published {name}: sha256:{}",
            sha256(&bytes)
        )))
    }
}

impl Contents {
    pub fn new(folder: &str) -> Contents {
        Contents {
            folder: folder.into(),
            files: Arc::default(),
        }
    }

    pub fn unpack(&mut self, bytes: Option<&[u8]>, name: &str) -> Result<Arc<dyn Tree>, Problem> {
        let mut files = Memory::default();
        let read = |bytes| {
            for entry in
                tar::Archive::new(GzDecoder::new(bytes).take(MOST_UNPACKED_BYTES)).entries()?
            {
                let entry = entry?;
                let (path, kind) = (
                    tree::normalize(&entry.path()?.to_string_lossy()),
                    entry.header().entry_type(),
                );
                if kind.is_file() && tree::is_within(&path, "") {
                    files
                        .0
                        .insert(tree::join(&self.folder, &path), read_limited(entry)?);
                } else if !kind.is_dir() && !kind.is_pax_global_extensions() {
                    return Err(io::Error::other(format!(
                        "`{path}` is not a plain file within it"
                    )));
                }
            }
            Ok(())
        };
        let refuse = |why: String| {
            Problem::new(
                Code::Publish,
                format!("`{name}` holds something that beget did not publish: {why}"),
            )
            .hint("delete it, or publish elsewhere")
        };
        bytes
            .map_or(Ok(()), read)
            .map_err(|error: io::Error| refuse(reason(&error)))?;
        if bytes.is_some()
            && !files
                .0
                .contains_key(&tree::join(&self.folder, crate::layout::INDEX))
        {
            return Err(refuse("it has no kustomization.yaml at its root".into()));
        }
        self.files = Arc::new(files);
        Ok(self.files.clone())
    }

    pub fn pack(&self, edits: &Edits) -> Result<Vec<u8>, Problem> {
        let mut files = self.files.0.clone();
        for (path, text) in edits.files() {
            match text {
                Some(text) => files.insert(path, text.into()),
                None => files.remove(&path),
            };
        }
        let write = || {
            let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
            for (path, bytes) in &files {
                let mut header = tar::Header::new_gnu();
                header.set_size(bytes.len() as u64);
                header.set_mode(0o644);
                header.set_mtime(0);
                header.set_uid(0);
                header.set_gid(0);
                builder.append_data(&mut header, &path[self.folder.len() + 1..], &bytes[..])?;
            }
            builder.into_inner()?.finish()
        };
        write().map_err(|error| Problem::io("pack", &self.folder, &error))
    }
}
