//! A chart's files, read from a folder or an archive.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::archive;
use super::role::Role;
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, Tree};

/// Helm's own limit is 100 MiB, after `.helmignore`.
pub const MOST_BYTES: usize = 256 << 20;
const MOST_ENTRIES: usize = 100_000;

/// By their paths from the chart's folder.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Chart {
    pub tree: Arc<dyn Tree>,
    /// Its folder or its archive.
    pub path: String,
    /// What stands for the content of `tree`, where that is known without reading it.
    pub digest: Option<String>,
}

/// All of a chart, in memory.
#[derive(Clone)]
pub struct Content {
    pub files: Files,
    /// Helm heeds `.helmignore` only in a folder.
    pub is_packaged: bool,
}

impl Chart {
    /// One file, by its path from the chart's folder.
    pub fn file(&self, path: &str) -> Result<Option<Vec<u8>>, Problem> {
        let top = tree::resolve(&*self.tree, &self.path)?;
        if top.entry != Entry::Folder {
            return Ok(self.unpack()?.remove(path));
        }
        match tree::read_inside(&*self.tree, &tree::join(&top.path, path)) {
            Ok(content) => Ok(Some(content)),
            Err(problem) if problem.code == Code::MissingPath => Ok(None),
            Err(problem) => Err(problem),
        }
    }

    /// Every file, through any links.
    pub fn content(&self) -> Result<Content, Problem> {
        let top = tree::resolve(&*self.tree, &self.path)?;
        if top.entry == Entry::Folder {
            Ok(Content {
                files: read_folder(&*self.tree, &top.path)?,
                is_packaged: false,
            })
        } else {
            Ok(Content {
                files: self.unpack()?,
                is_packaged: true,
            })
        }
    }

    fn unpack(&self) -> Result<Files, Problem> {
        let bytes = tree::read_inside(&*self.tree, &self.path)?;
        archive::unpack(&bytes).map_err(|error| {
            Problem::io("unpack", &self.path, &error)
                .hint("a chart is a folder with a Chart.yaml, or what `helm package` makes of one")
        })
    }
}

fn read_folder(tree: &dyn Tree, top: &str) -> Result<Files, Problem> {
    let mut walk = Walk {
        tree,
        files: Files::new(),
        open_folders: Vec::new(),
        bytes: 0,
        entries: 0,
        first_unusable: None,
    };
    walk.folder(top, "")?;
    // A chart that embeds no file can do without its logo.
    match walk.first_unusable {
        Some(problem) if embeds_files(&walk.files) => Err(problem),
        _ => Ok(walk.files),
    }
}

struct Walk<'a> {
    tree: &'a dyn Tree,
    files: Files,
    /// The real paths of the folders on the way down.
    open_folders: Vec<String>,
    bytes: usize,
    entries: usize,
    first_unusable: Option<Problem>,
}

impl Walk<'_> {
    fn folder(&mut self, real_path: &str, in_chart: &str) -> Result<(), Problem> {
        if self.open_folders.iter().any(|open| open == real_path) {
            return Ok(());
        }
        self.open_folders.push(real_path.to_owned());
        let entries = self
            .tree
            .list(real_path)
            .map_err(|error| Problem::io("read", real_path, &error))?;
        for (name, entry) in entries {
            if name != ".git" {
                let path = tree::join(real_path, &name);
                self.entry(&path, &entry, tree::join(in_chart, &name))?;
            }
        }
        self.open_folders.pop();
        Ok(())
    }

    fn entry(&mut self, path: &str, entry: &Entry, in_chart: String) -> Result<(), Problem> {
        self.entries += 1;
        if self.entries > MOST_ENTRIES || self.bytes > MOST_BYTES {
            let message = "the chart's folder is over the limit of 256 MiB or 100,000 files";
            return Err(
                Problem::new(Code::Limit, message).hint("move the chart to a folder of its own")
            );
        }
        match entry {
            Entry::Folder => self.folder(path, &in_chart),
            Entry::File => self.file(path, in_chart),
            Entry::Link(_) => {
                let target = tree::resolve(self.tree, path)?;
                self.entry(&target.path, &target.entry, in_chart)
            }
            Entry::Other
                if path.contains(char::REPLACEMENT_CHARACTER) && is_always_loaded(&in_chart) =>
            {
                Err(Problem::io("read", path, &tree::misnamed()))
            }
            Entry::Other => Ok(()),
        }
    }

    fn file(&mut self, real_path: &str, in_chart: String) -> Result<(), Problem> {
        match read_content(self.tree, real_path) {
            Ok(content) => {
                self.bytes += content.len();
                self.files.insert(in_chart, content);
            }
            Err(problem) if is_always_loaded(&in_chart) => return Err(problem),
            Err(problem) => {
                self.first_unusable.get_or_insert(problem);
            }
        }
        Ok(())
    }
}

fn read_content(tree: &dyn Tree, path: &str) -> Result<Vec<u8>, Problem> {
    let content = tree
        .read(path)
        .map_err(|error| Problem::io("read", path, &error))?;
    tree::refuse_placeholder(path, &content)?;
    Ok(content)
}

fn is_always_loaded(path: &str) -> bool {
    let (folder, name) = tree::split(path);
    // A linked folder may have been checked out as a file.
    let may_be_folder =
        matches!(name, "charts" | "templates" | "crds") || tree::split(folder).1 == "charts";
    may_be_folder || name == ".helmignore" || Role::of(path) != Role::Other
}

fn embeds_files(files: &Files) -> bool {
    files.iter().any(|(path, content)| {
        is_always_loaded(path) && String::from_utf8_lossy(content).contains(".Files")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Memory;

    const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

    #[test]
    fn a_pointer_is_refused_if_helm_may_use_it() {
        let cases = [
            ("c/logo.png", "{{ .Values.a }}", false),
            ("c/data.csv", "{{ .Files.Get \"data.csv\" }}", true),
            ("c/charts/db.tgz", "", true),
            ("c/charts/common", "", true),
            ("c/crds", "", true),
            ("c/crds/a.yaml", "", true),
        ];
        for (pointer, template, is_refused) in cases {
            let files = [(pointer, POINTER), ("c/templates/a.yaml", template)];
            let tree = Memory(files.map(|(path, text)| (path.into(), text.into())).into());
            assert_eq!(read_folder(&tree, "c").is_err(), is_refused, "{pointer}");
        }
    }
}
