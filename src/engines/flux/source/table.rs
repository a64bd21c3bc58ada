//! A tree that is put together file by file.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::GzDecoder;

use super::view::View;
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, Tree};

/// In bytes, as Flux has it for an archive that it extracts.
const MOST_UNPACKED: u64 = 100 << 20;

#[derive(Default)]
pub struct Table {
    pub files: BTreeMap<String, Content>,
    /// Why it is empty.
    pub reason: Option<String>,
}

pub enum Content {
    Bytes(Vec<u8>),
    Copy { view: Arc<dyn View>, path: String },
}

impl Table {
    /// The files of a `.tgz`.
    pub fn unpack(tree: &dyn Tree, archive: &str) -> Result<Table, Problem> {
        let bytes = tree::read_inside(tree, archive)?;
        let mut unpacked = GzDecoder::new(&bytes[..]).take(MOST_UNPACKED);
        let files = read_tar(&mut unpacked);
        if unpacked.limit() == 0 {
            let message = format!("`{archive}` is over the limit of 100 MiB when it is unpacked");
            return Err(Problem::new(Code::Limit, message));
        }
        Ok(Table {
            files: files.map_err(|error| Problem::io("unpack", archive, &error))?,
            reason: None,
        })
    }

    pub fn of_one_file(name: &str, bytes: Vec<u8>) -> Table {
        let mut table = Table::default();
        table.files.insert(name.into(), Content::Bytes(bytes));
        table
    }
}

fn read_tar(stream: impl Read) -> io::Result<BTreeMap<String, Content>> {
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(stream).entries()? {
        let mut entry = entry?;
        if !entry.header().entry_type().is_file() {
            continue;
        }
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = tree::normalize(&name);
        if tree::is_absolute(&name) || !tree::is_within(&path, "") {
            return Err(io::Error::other(format!("`{name}` leads out of it")));
        }
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes)?;
        files.insert(path, Content::Bytes(bytes));
    }
    Ok(files)
}

impl Tree for Table {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self.files.get(path) {
            Some(Content::Bytes(bytes)) => Ok(bytes.clone()),
            Some(Content::Copy { view, path }) => view.read(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        tree::list_table(&self.files, path, |_| Ok(Entry::File))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if self.files.contains_key(path) {
            return Ok(Some(Entry::File));
        }
        Ok(tree::table_has_folder(&self.files, path).then_some(Entry::Folder))
    }
}

impl View for Table {
    /// A folder is taken to come from where its first file does.
    fn in_repository(&self, wanted: &str) -> Option<String> {
        let start = if self.files.contains_key(wanted) {
            wanted.to_owned()
        } else {
            tree::join(wanted, "")
        };
        let (first, content) = self.files.range(start..).next()?;
        let rest = tree::below(first, wanted)?;
        let Content::Copy { view, path } = content else {
            return None;
        };
        view.in_repository(path.strip_suffix(rest)?.trim_end_matches('/'))
    }

    fn why_absent(&self, _: &str) -> Option<String> {
        self.reason.clone()
    }
}
