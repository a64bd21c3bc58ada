//! An archive that is unpacked when it is first read. A chart whose result is in the cache never is.

use std::io;
use std::sync::OnceLock;

use crate::problem::Problem;
use crate::remote::archive::{Format, Unpacked};
use crate::tree::{Entry, Tree};

pub struct LazyFiles {
    archive: Vec<u8>,
    format: Format,
    unpacked: OnceLock<Result<Unpacked, Problem>>,
}

impl LazyFiles {
    pub fn new(archive: Vec<u8>, format: Format) -> LazyFiles {
        LazyFiles {
            archive,
            format,
            unpacked: OnceLock::new(),
        }
    }

    fn unpacked(&self) -> io::Result<&Unpacked> {
        let unpacked = self
            .unpacked
            .get_or_init(|| Unpacked::new(&self.archive, self.format));
        unpacked
            .as_ref()
            .map_err(|problem| io::Error::other(problem.clone()))
    }
}

impl Tree for LazyFiles {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.unpacked()?.read(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.unpacked()?.list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.unpacked()?.entry(path)
    }
}
