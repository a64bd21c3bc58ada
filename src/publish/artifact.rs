//! An environment's folder as a `.tar.gz` that depends on nothing but its files.

use std::io::{self, Read};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

use crate::layout::INDEX;
use crate::output::Edits;
use crate::problem::{Code, Problem};
use crate::sys::disk::read_limited;
use crate::text::reason;
use crate::tree::{self, Memory, Tree};

const MOST_UNPACKED_BYTES: u64 = 512 << 20;

/// The files last unpacked. They are kept at the output's usual path, and are at the root in the `.tar.gz`.
pub struct Artifact {
    folder: String,
    files: Arc<Memory>,
}

impl Artifact {
    pub fn new(folder: &str) -> Artifact {
        Artifact {
            folder: folder.into(),
            files: Arc::default(),
        }
    }

    /// `bytes` is `None` where nothing has been published yet. `name` is for messages.
    pub fn unpack(&mut self, bytes: Option<&[u8]>, name: &str) -> Result<Arc<dyn Tree>, Problem> {
        let mut files = Memory::default();
        if let Some(bytes) = bytes {
            files = extract(bytes, &self.folder).map_err(|error| foreign(name, &reason(&error)))?;
            if !files.0.contains_key(&tree::join(&self.folder, INDEX)) {
                return Err(foreign(name, "it has no kustomization.yaml at its root"));
            }
        }
        self.files = Arc::new(files);
        Ok(self.files.clone())
    }

    /// Packs the files as the edits leave them.
    pub fn pack(&self, edits: &Edits) -> Result<Vec<u8>, Problem> {
        let mut files = Memory(self.files.0.clone());
        for edit in edits.files() {
            match edit.text {
                Some(text) => files.0.insert(edit.path, text.into()),
                None => files.0.remove(&edit.path),
            };
        }
        compress(&files, &self.folder).map_err(|error| Problem::io("pack", &self.folder, &error))
    }
}

fn foreign(name: &str, why: &str) -> Problem {
    let message = format!("`{name}` holds something that beget did not publish: {why}");
    Problem::new(Code::Publish, message).hint("delete it, or publish elsewhere")
}

/// The files of a `.tar.gz`, put below `folder`.
fn extract(bytes: &[u8], folder: &str) -> io::Result<Memory> {
    let mut files = Memory::default();
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(MOST_UNPACKED_BYTES));
    for entry in archive.entries()? {
        let entry = entry?;
        let path = tree::normalize(&entry.path()?.to_string_lossy());
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() {
            continue;
        }
        if !kind.is_file() || !tree::is_within(&path, "") {
            let why = format!("`{path}` is not a plain file within it");
            return Err(io::Error::other(why));
        }
        let content = read_limited(entry)?;
        files.0.insert(tree::join(folder, &path), content);
    }
    Ok(files)
}

/// A `.tar.gz` of files that are all below `folder`.
fn compress(files: &Memory, folder: &str) -> io::Result<Vec<u8>> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));
    for (path, content) in &files.0 {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(0);
        header.set_uid(0);
        header.set_gid(0);
        let below_folder = &path[folder.len() + "/".len()..];
        builder.append_data(&mut header, below_folder, content.as_slice())?;
    }
    builder.into_inner()?.finish()
}
