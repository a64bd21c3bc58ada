//! A tree that is put together file by file.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use super::view::View;
use crate::tree::{self, Entry, Tree};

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
    pub fn of_one_file(name: &str, bytes: Vec<u8>) -> Table {
        let mut table = Table::default();
        table.files.insert(name.into(), Content::Bytes(bytes));
        table
    }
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
        Ok(tree::entry_in_table(&self.files, path))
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
