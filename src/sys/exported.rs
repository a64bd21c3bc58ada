//! Files in memory that a program can be run in. They are written to a temporary folder when one first is.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Files;
use super::process::Scratch;
use crate::problem::Problem;
use crate::tree::{Entry, Tree, join};

/// A fetched commit has no modes, and any of its files may be the program.
const EXECUTABLE: u32 = 0o755;

/// The tree must have no links, and no path that leaves it.
pub struct Exported {
    tree: Arc<dyn Tree>,
    folder: OnceLock<Result<Scratch, Problem>>,
}

impl Exported {
    pub fn new(tree: Arc<dyn Tree>) -> Exported {
        Exported {
            tree,
            folder: OnceLock::new(),
        }
    }

    fn export(&self) -> Result<Scratch, Problem> {
        let scratch = Scratch::new()?;
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let failed = |error| Problem::io("export", &folder, &error);
            fs::create_dir_all(scratch.path().join(&folder)).map_err(failed)?;
            for (name, entry) in self.tree.list(&folder).map_err(failed)? {
                let path = join(&folder, &name);
                if entry == Entry::Folder {
                    folders.push(path);
                } else {
                    self.write_file(&path, scratch.path())
                        .map_err(|error| Problem::io("export", &path, &error))?;
                }
            }
        }
        Ok(scratch)
    }

    /// One that is too large to read is left out, since it may be unrelated.
    fn write_file(&self, path: &str, top: &Path) -> io::Result<()> {
        let content = match self.tree.read(path) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Ok(()),
            other => other?,
        };
        let destination = top.join(path);
        fs::write(&destination, content)?;
        fs::set_permissions(&destination, Permissions::from_mode(EXECUTABLE))
    }
}

impl Tree for Exported {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.tree.read(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.tree.list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.tree.entry(path)
    }
}

impl Files for Exported {
    fn on_disk(&self) -> Result<PathBuf, Problem> {
        match self.folder.get_or_init(|| self.export()) {
            Ok(scratch) => Ok(scratch.path().into()),
            Err(problem) => Err(problem.clone()),
        }
    }
}
