//! Trees that are made of others without reading them, and that know where their files come from.

use std::io;
use std::sync::Arc;

use crate::problem::{Code, Problem};
use crate::remote::archive::{Format, Unpacked};
use crate::tree::{self, Entry, Tree};

pub trait View: Tree {
    /// From beget.yaml's folder.
    fn in_repository(&self, path: &str) -> Option<String>;

    /// A hint, if `path` is left out by a rule.
    fn why_absent(&self, _path: &str) -> Option<String> {
        None
    }
}

/// Files that are not in the checkout.
pub struct Foreign(pub Arc<dyn Tree>);

/// A tree with folders or files of others put into it.
pub struct Mounted {
    pub base: Mount,
    /// A later one hides an earlier one.
    pub mounts: Vec<Mount>,
}

pub struct Mount {
    pub to: String,
    pub view: Arc<dyn View>,
    pub from: String,
}

/// A folder whose content cannot be known.
pub struct Unreadable(pub Problem);

/// A path as one of the mounted views names it.
struct Inner<'a> {
    view: &'a dyn View,
    path: String,
}

/// The files below `top`, in order. Links are left out, as they are from every artifact.
pub fn files_below(tree: &dyn Tree, top: &str) -> Result<Vec<String>, Problem> {
    let mut files = Vec::new();
    for (name, entry) in list(tree, top)? {
        let path = tree::join(top, &name);
        match entry {
            Entry::File => files.push(path),
            Entry::Folder => files.extend(files_below(tree, &path)?),
            Entry::Link(_) | Entry::Other => {}
        }
    }
    Ok(files)
}

pub fn list(tree: &dyn Tree, folder: &str) -> Result<Vec<(String, Entry)>, Problem> {
    tree.list(folder)
        .map_err(|error| Problem::io("read", folder, &error))
}

pub fn entry(tree: &dyn Tree, path: &str) -> Result<Option<Entry>, Problem> {
    tree.entry(path)
        .map_err(|error| Problem::io("read", path, &error))
}

/// The files of a `.tgz`.
pub fn unpack(tree: &dyn Tree, archive: &str) -> Result<Arc<dyn View>, Problem> {
    let bytes = tree::read_inside(tree, archive)?;
    let unpacked = Unpacked::new(&bytes, Format::Layer).map_err(|fault| {
        let message = format!("cannot unpack `{archive}`: {}", fault.message);
        Problem::new(Code::InvalidSpec, message)
    })?;
    Ok(Arc::new(Foreign(Arc::new(unpacked))))
}

/// Says that `path` does not exist, and why if it can.
pub fn missing(view: &dyn View, path: &str) -> Problem {
    let is_absent = |step: &&str| matches!(view.entry(step), Ok(None));
    let absent = tree::way_to(path).find(is_absent).unwrap_or(path);
    let problem = tree::missing(view, path, absent);
    match view.why_absent(path) {
        Some(reason) => problem.hint(reason),
        None => problem,
    }
}

/// A path as Flux joins it to an artifact's top, which `..` does not leave.
pub fn confined(path: &str) -> String {
    let normal = tree::normalize(path);
    let parts: Vec<&str> = normal.split('/').skip_while(|part| *part == "..").collect();
    parts.join("/")
}

impl Tree for Foreign {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.0.read(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.0.list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.0.entry(path)
    }
}

impl View for Foreign {
    fn in_repository(&self, _: &str) -> Option<String> {
        None
    }
}

impl Mounted {
    /// The folder `from` of a view, with nothing in it yet.
    pub fn on(view: Arc<dyn View>, from: &str) -> Mounted {
        let base = Mount {
            to: String::new(),
            view,
            from: from.into(),
        };
        Mounted {
            base,
            mounts: Vec::new(),
        }
    }

    pub fn mount(&mut self, to: &str, view: Arc<dyn View>, from: &str) {
        self.mounts.push(Mount {
            to: to.into(),
            view,
            from: from.into(),
        });
    }

    fn inner(&self, path: &str) -> Inner<'_> {
        let mut latest_first = self.mounts.iter().rev();
        let around = latest_first.find(|mount| tree::is_within(path, &mount.to));
        let mount = around.unwrap_or(&self.base);
        let rest = tree::below(path, &mount.to).unwrap_or(path);
        Inner {
            view: &*mount.view,
            path: tree::normalize(&tree::join(&mount.from, rest)),
        }
    }

    /// The names in `folder` that lead to a mount.
    fn ways_from<'a>(&'a self, folder: &str) -> Vec<&'a str> {
        let mut names = Vec::new();
        for mount in &self.mounts {
            let rest = tree::below(&mount.to, folder).unwrap_or_default();
            names.extend(tree::way_to(rest).next());
        }
        names
    }
}

impl Tree for Mounted {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let inner = self.inner(path);
        inner.view.read(&inner.path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        let inner = self.inner(path);
        let ways = self.ways_from(path);
        let mut entries = match inner.view.list(&inner.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !ways.is_empty() => Vec::new(),
            listed => listed?,
        };
        for name in ways {
            entries.retain(|(other, _)| other != name);
            if let Some(entry) = self.entry(&tree::join(path, name))? {
                entries.push((name.into(), entry));
            }
        }
        entries.sort_by(|(a, _), (b, _)| a.cmp(b));
        Ok(entries)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if !self.ways_from(path).is_empty() {
            return Ok(Some(Entry::Folder));
        }
        let inner = self.inner(path);
        inner.view.entry(&inner.path)
    }
}

impl View for Mounted {
    fn in_repository(&self, path: &str) -> Option<String> {
        let inner = self.inner(path);
        inner.view.in_repository(&inner.path)
    }

    fn why_absent(&self, path: &str) -> Option<String> {
        let inner = self.inner(path);
        inner.view.why_absent(&inner.path)
    }
}

impl Tree for Unreadable {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Err(io::Error::other(self.0.clone()))
    }

    fn list(&self, _: &str) -> io::Result<Vec<(String, Entry)>> {
        Err(io::Error::other(self.0.clone()))
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if path.is_empty() {
            return Ok(Some(Entry::Folder));
        }
        Err(io::Error::other(self.0.clone()))
    }
}

impl View for Unreadable {
    fn in_repository(&self, _: &str) -> Option<String> {
        None
    }
}
