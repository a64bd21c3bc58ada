//! One copy of an environment's output: in the folder, in Git's index, at a commit or in a registry.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::listing::{Level, Listing, Others, in_the_way, read_index};
use crate::layout::{self, Folder};
use crate::pattern::Pattern;
use crate::problem::{Code, Problem};
use crate::rendered::{Contents, Family, Packer, Rendered};
use crate::tree::{Entry, Tree, join};

/// A longer kustomization would take more time to search for each folder than it saves.
const MOST_BYTES_TO_SEARCH: usize = 4096;

pub struct Stored<'a> {
    pub(super) tree: &'a dyn Tree,
    /// The objects that it holds.
    pub rendered: Rendered,
    pub(super) at_root: Listing,
    pub(super) tops: BTreeMap<String, Listing>,
    /// What is not beget's in the families' folders. Most have nothing.
    pub(super) others: BTreeMap<Folder, Others>,
}

/// Which folders a render of some parents is about.
pub struct Part<'a> {
    /// They also name parents that have left the inputs, and whose folders are to go.
    pub patterns: &'a [Pattern],
    /// The folders of the inputs that they name.
    pub selected: BTreeSet<Folder>,
    /// The folders of all other inputs.
    pub unselected: BTreeSet<Folder>,
}

/// What reading a family's folder gives.
struct Read {
    folder: Folder,
    family: Option<Family>,
    others: Others,
}

impl<'a> Stored<'a> {
    /// Reads all of it, or a part. A folder that is the same in one of `alike` takes no more memory.
    pub fn read(
        tree: &'a dyn Tree,
        root: &str,
        part: Option<&Part>,
        alike: &[&Rendered],
    ) -> Result<Stored<'a>, Vec<Problem>> {
        let mut stored = Stored::open(tree, root)?;
        let mut folders = Vec::new();
        let mut left_out = Vec::new();
        for folder in stored.folders() {
            if part.is_none_or(|part| stored.is_in(part, &folder)) {
                folders.push(folder);
            } else if folder.top != layout::APPLIERS && stored.is_ours(&folder) {
                left_out.push(folder);
            }
        }
        stored.rendered.is_partial = part.is_some();
        stored.rendered.left_out = left_out;
        stored.read_families(folders, alike)?;
        Ok(stored)
    }

    /// Whether the environment has been rendered here before.
    pub fn exists(&self) -> bool {
        self.at_root.ours.index.is_some() || !self.rendered.is_empty()
    }

    /// Whether beget's own files are the same in `earlier`, which must have been among those `alike` when this was read.
    pub fn is_same_as(&self, earlier: &Stored) -> bool {
        let is_unchanged = |family: &Family| {
            let before = earlier.rendered.family(&family.folder);
            before.is_some_and(|before| before.files.is_shared_with(&family.files))
        };
        self.rendered.families.len() == earlier.rendered.families.len()
            && self.rendered.families.iter().all(is_unchanged)
            && self.at_root.ours == earlier.at_root.ours
            && self.our_tops().eq(earlier.our_tops())
    }

    fn our_tops(&self) -> impl Iterator<Item = (&String, &Contents)> {
        let tops = self.tops.iter().map(|(name, top)| (name, &top.ours));
        tops.filter(|(_, ours)| !ours.is_empty())
    }

    pub fn is_in_tree(&self, tree: &dyn Tree) -> bool {
        std::ptr::addr_eq(self.tree, tree)
    }

    /// What the folders that are left out hold, below one top folder.
    pub fn left_out_below(&self, top: &str) -> Result<Vec<Contents>, Problem> {
        let mut found = Vec::new();
        for folder in &self.rendered.left_out {
            if folder.top == top {
                found.push(Listing::read(self.tree, &folder.below(&self.rendered.root))?.ours);
            }
        }
        Ok(found)
    }

    /// Reads down to the level above the families' folders.
    fn open(tree: &'a dyn Tree, root: &str) -> Result<Stored<'a>, Problem> {
        require_folders(tree, root)?;
        let at_root = Listing::read_at(tree, root, Level::OfFolders)?;
        require_known_format(root, &at_root)?;
        let names: Vec<&String> = at_root.others.folders().collect();
        let tops = names
            .into_par_iter()
            .map(|top| Ok((top.clone(), read_top(tree, root, top)?)))
            .collect::<Result<BTreeMap<_, _>, Problem>>()?;
        let appliers = tops.get(layout::APPLIERS).map(|listing| {
            let files = Packer::without_dictionary().pack(&listing.ours);
            Family::stored(Folder::of_appliers(), &listing.ours, files)
        });
        Ok(Stored {
            tree,
            rendered: Rendered {
                root: root.into(),
                appliers,
                ..Rendered::default()
            },
            at_root,
            tops,
            others: BTreeMap::new(),
        })
    }

    fn read_families(
        &mut self,
        folders: Vec<Folder>,
        alike: &[&Rendered],
    ) -> Result<(), Vec<Problem>> {
        let packer = Packer::default();
        let results: Vec<Result<Read, Problem>> = folders
            .into_par_iter()
            .map(|folder| self.read_family(folder, &packer, alike))
            .collect();
        let mut problems = Vec::new();
        self.rendered.families.reserve_exact(results.len());
        for result in results {
            match result {
                Ok(read) => {
                    self.rendered.families.extend(read.family);
                    if !read.others.is_empty() {
                        self.others.insert(read.folder, read.others);
                    }
                }
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(problems)
        }
    }

    fn read_family(
        &self,
        folder: Folder,
        packer: &Packer,
        alike: &[&Rendered],
    ) -> Result<Read, Problem> {
        let Listing { ours, others } =
            Listing::read(self.tree, &folder.below(&self.rendered.root))?;
        if ours.is_empty() {
            return Ok(Read {
                folder,
                family: None,
                others,
            });
        }
        let copies = alike.iter().filter_map(|copy| copy.family(&folder));
        let files = packer.pack_or_share(&ours, copies.map(|copy| &copy.files));
        let family = Family::stored(folder.clone(), &ours, files);
        Ok(Read {
            folder,
            family: Some(family),
            others,
        })
    }

    /// Every folder at the level of families, whoever made it, sorted.
    fn folders(&self) -> Vec<Folder> {
        let mut folders = Vec::new();
        for (top, listing) in &self.tops {
            for name in listing.others.folders() {
                folders.push(Folder {
                    top: top.clone(),
                    name: name.clone(),
                });
            }
        }
        folders
    }

    fn is_in(&self, part: &Part, folder: &Folder) -> bool {
        if part.selected.contains(folder) {
            return true;
        }
        if part.unselected.contains(folder) {
            return false;
        }
        let index = read_index(self.tree, &folder.below(&self.rendered.root)).unwrap_or_default();
        let Some(parent) = layout::read_index(&index).record.parent else {
            return false;
        };
        part.patterns.iter().any(|pattern| pattern.matches(&parent))
    }

    /// Whether the kustomization above lists a folder, or it has one of ours itself.
    fn is_ours(&self, folder: &Folder) -> bool {
        if let Some(top) = self.tops.get(&folder.top)
            && let Some(above) = &top.ours.index
            && above.len() < MOST_BYTES_TO_SEARCH
            && layout::read_index(above)
                .resources
                .contains(&folder.name.as_str())
        {
            return true;
        }
        read_index(self.tree, &folder.below(&self.rendered.root)).is_some()
    }
}

fn read_top(tree: &dyn Tree, root: &str, top: &str) -> Result<Listing, Problem> {
    let level = if top == layout::APPLIERS {
        Level::OfObjects
    } else {
        Level::OfFolders
    };
    Listing::read_at(tree, &join(root, top), level)
}

/// Refuses a link or a file anywhere on the way to `root`.
fn require_folders(tree: &dyn Tree, root: &str) -> Result<(), Problem> {
    let above = root.match_indices('/').map(|(end, _)| &root[..end]);
    for path in above.chain([root]) {
        match tree.entry(path) {
            Ok(None | Some(Entry::Folder)) => {}
            Ok(Some(entry)) => return Err(in_the_way(path, &entry)),
            Err(error) => return Err(Problem::io("read", path, &error)),
        }
    }
    Ok(())
}

fn require_known_format(root: &str, at_root: &Listing) -> Result<(), Problem> {
    if let Some(format) = at_root.ours.record().format
        && format
            .parse()
            .is_ok_and(|number: u32| number > layout::FORMAT)
    {
        let message = format!(
            "`{root}` is in output format {format}, and this beget knows format {}",
            layout::FORMAT
        );
        return Err(Problem::new(Code::OutputFormat, message).hint("upgrade beget"));
    }
    Ok(())
}
