//! Reads earlier output, and tells beget's files from other people's.

use std::collections::{BTreeMap, HashSet};
use std::io;

use rayon::prelude::*;

use crate::layout::{self, Folder, INDEX, Record, Text};
use crate::problem::{Code, Problem};
use crate::tree::{Entry, Tree, join};

/// One folder of the output.
#[derive(Clone, Default)]
pub struct Stored {
    /// beget's files but the kustomization, sorted by name, with `\n` for line ends.
    pub files: Vec<(String, Text)>,
    pub index: Option<Text>,
    /// Folders, links and other people's files, sorted by name.
    pub others: Vec<(String, Entry)>,
}

/// One copy of an environment's output, read down to the level above the parents' folders.
pub struct Output<'a> {
    tree: &'a dyn Tree,
    pub root: &'a str,
    pub at_root: Stored,
    pub tops: BTreeMap<String, Stored>,
}

impl<'a> Output<'a> {
    pub fn open(tree: &'a dyn Tree, root: &'a str) -> Result<Output<'a>, Problem> {
        for path in root
            .match_indices('/')
            .map(|(end, _)| &root[..end])
            .chain([root])
        {
            match tree
                .entry(path)
                .map_err(|error| Problem::io("read", path, &error))?
            {
                None | Some(Entry::Folder) => {}
                Some(entry) => return Err(in_the_way(path, &entry)),
            }
        }
        let at_root = Stored::read(tree, root)?;
        if let Some(format) = at_root.record().format.filter(|format| {
            format
                .parse()
                .is_ok_and(|number: u32| number > layout::FORMAT)
        }) {
            let problem = Problem::new(
                Code::OutputFormat,
                format!(
                    "`{root}` is in output format {format}, and this beget knows format {}",
                    layout::FORMAT
                ),
            );
            return Err(problem.hint("upgrade beget"));
        }
        let tops: Vec<&String> = at_root.folders().collect();
        let tops = tops
            .into_par_iter()
            .map(|top| Ok((top.clone(), Stored::read(tree, &join(root, top))?)))
            .collect::<Result<_, Problem>>()?;
        Ok(Output {
            tree,
            root,
            at_root,
            tops,
        })
    }

    /// Every folder at the level of parents, whoever made it.
    pub fn folders(&self) -> impl Iterator<Item = Folder> {
        self.tops.iter().flat_map(|(top, stored)| {
            stored.folders().map(|name| Folder {
                top: top.clone(),
                name: name.clone(),
            })
        })
    }

    pub fn read(&self, folder: &Folder) -> Result<Stored, Problem> {
        let exists = self
            .tops
            .get(&folder.top)
            .is_some_and(|top| top.other(&folder.name) == Some(&Entry::Folder));
        if exists {
            Stored::read(self.tree, &folder.below(self.root))
        } else {
            Ok(Stored::default())
        }
    }

    /// Whether the kustomization above lists a folder, or it has one of ours itself.
    pub fn is_ours(&self, folder: &Folder) -> bool {
        // Scanning a long list for each folder would cost more than it saves.
        let above = self
            .tops
            .get(&folder.top)
            .and_then(|top| top.index.as_deref())
            .filter(|index| index.len() < 4096);
        above.is_some_and(|index| layout::read_index(index).1.contains(&folder.name.as_str()))
            || self.peek(folder).is_some()
    }

    /// A folder's kustomization, if it is one of ours.
    pub fn peek(&self, folder: &Folder) -> Option<Text> {
        let text = lines(
            self.tree
                .read(&join(&folder.below(self.root), INDEX))
                .ok()?,
        );
        is_our_index(&text).then_some(text)
    }

    /// Refuses to go through a link or a file where a folder is due.
    pub fn make_way(&self, folder: &Folder) -> Result<(), Problem> {
        let top = (
            join(self.root, &folder.top),
            self.at_root.other(&folder.top),
        );
        let own = (
            folder.below(self.root),
            self.tops
                .get(&folder.top)
                .and_then(|top| top.other(&folder.name)),
        );
        [top, own].into_iter().try_for_each(|(path, entry)| {
            entry
                .filter(|entry| **entry != Entry::Folder)
                .map_or(Ok(()), |entry| Err(in_the_way(&path, entry)))
        })
    }
}

impl Stored {
    pub fn read(tree: &dyn Tree, path: &str) -> Result<Stored, Problem> {
        let entries = match tree.list(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            listed => listed.map_err(|error| Problem::io("read", path, &error))?,
        };
        let (mut stored, mut unmarked) = (Stored::default(), Vec::new());
        for (name, entry) in entries {
            let file = join(path, &name);
            match (entry == Entry::File && name.ends_with(".yaml") && !name.starts_with('.'))
                .then(|| tree.read(&file).map(lines))
            {
                Some(Ok(text)) if name == INDEX && is_our_index(&text) => stored.index = Some(text),
                Some(Ok(text)) if layout::is_marked(&text) => stored.files.push((name, text)),
                Some(Ok(text)) => unmarked.push((name, text)),
                Some(Err(error)) if error.kind() != io::ErrorKind::FileTooLarge => {
                    return Err(Problem::io("read", &file, &error));
                }
                _ => stored.others.push((name, entry)),
            }
        }
        if !unmarked.is_empty() {
            let index = stored.index.clone().unwrap_or_default();
            let listed: HashSet<&str> = layout::read_index(&index).1.into_iter().collect();
            for (name, text) in unmarked {
                if listed.contains(name.as_str()) {
                    stored.files.push((name, text))
                } else {
                    stored.others.push((name, Entry::File))
                }
            }
            stored.files.sort();
            stored.others.sort_by(|a, b| a.0.cmp(&b.0));
        }
        Ok(stored)
    }

    pub fn record(&self) -> Record {
        self.index
            .as_ref()
            .map(|text| layout::read_index(text).0)
            .unwrap_or_default()
    }

    pub fn file(&self, name: &str) -> Option<&Text> {
        self.files
            .binary_search_by(|(other, _)| other.as_str().cmp(name))
            .ok()
            .map(|index| &self.files[index].1)
    }

    pub fn other(&self, name: &str) -> Option<&Entry> {
        self.others
            .binary_search_by(|(other, _)| other.as_str().cmp(name))
            .ok()
            .map(|index| &self.others[index].1)
    }

    pub fn folders(&self) -> impl Iterator<Item = &String> {
        self.others
            .iter()
            .filter(|(name, entry)| *entry == Entry::Folder && !name.starts_with('.'))
            .map(|(name, _)| name)
    }

    pub fn holds_ours(&self) -> bool {
        self.index.is_some() || !self.files.is_empty()
    }
}

/// Whether two texts are equal but for their line ends. `stored` has only `\n`.
pub fn same(stored: &str, wanted: &str) -> bool {
    stored == wanted || (wanted.contains('\r') && stored == wanted.replace("\r\n", "\n"))
}

fn lines(bytes: Vec<u8>) -> Text {
    let text = String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
    if text.contains('\r') {
        text.replace("\r\n", "\n").into()
    } else {
        text.into()
    }
}

/// One that lost its first line is still ours, and an empty one is no one's.
fn is_our_index(text: &str) -> bool {
    layout::is_marked(text)
        || text.trim().is_empty()
        || layout::read_index(text).0 != Record::default()
}

pub fn in_the_way(path: &str, entry: &Entry) -> Problem {
    let problem = match entry {
        Entry::Link(_) => Problem::new(
            Code::ForeignFile,
            format!("`{path}` is a symbolic link, and beget writes through none"),
        ),
        _ => Problem::new(
            Code::ForeignFile,
            format!("`{path}` is in the way, and beget did not write it"),
        ),
    };
    problem.hint("move or delete it")
}
