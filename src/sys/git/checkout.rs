//! What one repository's work tree lacks: submodules, symbolic links, and what a sparse checkout leaves out.
//!
//! An index may have 150,000 entries, so Git lists it only once the disk shows a sign that something is missing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::table::{LINK, SUBMODULE};
use super::{Git, Repository, output, submodules};
use crate::problem::{Code, Problem};
use crate::tree::{Entry, below, is_within, join, list_table, table_has_folder, way_to};

/// Paths are relative to its top.
pub struct Checkout {
    top: PathBuf,
    /// The way to it from the outermost superproject, for messages.
    shown_as: String,
    skips: Skips,
    /// The submodules in `.gitmodules` that are checked out, by their paths.
    nested: BTreeMap<String, Checkout>,
    /// The paths of the others. The file may be out of date, so the index has the last word.
    doubtful: Vec<String>,
    optional: OnceLock<Result<Optional, Problem>>,
    /// The symbolic links in the index, if Git can tell.
    links: OnceLock<Option<BTreeSet<String>>>,
}

struct IndexEntry<'a> {
    path: &'a str,
    mode: u32,
    is_skipped: bool,
}

/// A path within a submodule that is checked out.
struct Inside<'a> {
    checkout: &'a Checkout,
    path: &'a str,
}

/// The modes of the index's entries that need not be on disk: submodules, and those with the skip-worktree bit.
type Optional = BTreeMap<String, u32>;

/// Whether any entry of the index may have the skip-worktree bit.
#[derive(Clone, Copy, PartialEq)]
enum Skips {
    None,
    /// By `git update-index`, which is mostly for a file that stays on disk.
    ByHand,
    Sparse,
}

impl Checkout {
    pub fn open(top: &Path, shown_as: &str) -> Checkout {
        let mut checkout = Checkout {
            top: top.into(),
            shown_as: shown_as.into(),
            skips: Skips::of(&git_folder(top)),
            nested: BTreeMap::new(),
            doubtful: Vec::new(),
            optional: OnceLock::new(),
            links: OnceLock::new(),
        };
        let declarations = fs::read(top.join(submodules::FILE_NAME)).unwrap_or_default();
        for submodule in submodules::parse(&declarations) {
            let folder = top.join(&submodule.path);
            // A link could lead back here.
            if folder.canonicalize().is_ok_and(|real| real != folder) {
                continue;
            }
            if is_checked_out(&folder) {
                let nested = Checkout::open(&folder, &join(shown_as, &submodule.path));
                checkout.nested.insert(submodule.path, nested);
            } else {
                checkout.doubtful.push(submodule.path);
            }
        }
        checkout
    }

    /// Fails if `path`, which is not on disk, is only not checked out.
    pub fn explain_absence(&self, path: &str) -> Result<(), Problem> {
        if let Some(inside) = self.in_submodule(path) {
            return inside.checkout.explain_absence(inside.path);
        }
        if !self.has_sign_for(path) && !self.is_below_empty_folder(path) {
            return Ok(());
        }
        let optional = self.optional()?;
        self.require_submodule_around(path, optional)?;
        if !optional.contains_key(path) && !table_has_folder(optional, path) {
            return Ok(());
        }
        if self.skips == Skips::None
            && let Some(submodule) = optional.keys().find(|one| is_within(one, path))
        {
            return Err(submodules::not_checked_out(&self.show(submodule)));
        }
        Err(self.left_out(path))
    }

    /// The entries of a folder that are not checked out. `present` is sorted.
    pub fn absent_from(
        &self,
        folder: &str,
        present: &[(String, Entry)],
    ) -> Result<Vec<(String, Entry)>, Problem> {
        if let Some(inside) = self.in_submodule(folder) {
            return inside.checkout.absent_from(inside.path, present);
        }
        // Git keeps no empty folder but for a submodule, which need not be in `.gitmodules`.
        let is_empty = present.is_empty() && self.top.join(folder).is_dir();
        if !self.has_sign_for(folder) && !is_empty {
            return Ok(Vec::new());
        }
        let optional = self.optional()?;
        self.require_submodule_around(folder, optional)?;
        let mut absent =
            list_table(optional, folder, |mode| Ok(entry_of(*mode))).unwrap_or_default();
        absent.retain(|(name, _)| {
            present
                .binary_search_by(|(other, _)| other.cmp(name))
                .is_err()
        });
        Ok(absent)
    }

    /// Whether Git tracks a symbolic link at `path`, or cannot rule that out.
    pub fn may_be_link(&self, path: &str) -> bool {
        if let Some(inside) = self.in_submodule(path) {
            return inside.checkout.may_be_link(inside.path);
        }
        match self.links.get_or_init(|| self.ask_for_links().ok()) {
            Some(links) => links.contains(path),
            None => true,
        }
    }

    fn in_submodule<'a>(&'a self, path: &'a str) -> Option<Inside<'a>> {
        for folder in way_to(path) {
            if let Some(checkout) = self.nested.get(folder) {
                let path = below(path, folder).unwrap_or_default();
                return Some(Inside { checkout, path });
            }
        }
        None
    }

    fn has_sign_for(&self, path: &str) -> bool {
        let is_related = |other: &String| is_within(path, other) || is_within(other, path);
        self.skips != Skips::None || self.doubtful.iter().any(is_related)
    }

    fn is_below_empty_folder(&self, path: &str) -> bool {
        for folder in self.top.join(path).ancestors() {
            if let Ok(mut entries) = fs::read_dir(folder) {
                return entries.next().is_none();
            }
        }
        false
    }

    fn require_submodule_around(&self, path: &str, optional: &Optional) -> Result<(), Problem> {
        for folder in way_to(path) {
            let on_disk = self.top.join(folder);
            if optional.get(folder) != Some(&SUBMODULE) || is_checked_out(&on_disk) {
                continue;
            }
            if self.skips == Skips::Sparse && !on_disk.exists() {
                return Err(self.left_out(folder));
            }
            return Err(submodules::not_checked_out(&self.show(folder)));
        }
        Ok(())
    }

    /// It names the outermost folder that is absent, so that all below it are one problem.
    fn left_out(&self, path: &str) -> Problem {
        let is_absent = |step: &&str| self.top.join(step).symlink_metadata().is_err();
        let shown = self.show(way_to(path).find(is_absent).unwrap_or(path));
        if self.skips == Skips::Sparse {
            let message = format!("the sparse checkout leaves out `{shown}`");
            return Problem::new(Code::NotCheckedOut, message).hint(
                "add it with `git sparse-checkout add`, or run `git sparse-checkout disable`",
            );
        }
        let message = format!("`{shown}` is not checked out, as Git is told to skip it");
        Problem::new(Code::NotCheckedOut, message)
            .hint("run `git update-index --no-skip-worktree` and then `git restore` on its files")
    }

    fn show(&self, path: &str) -> String {
        join(&self.shown_as, path)
    }

    fn optional(&self) -> Result<&Optional, Problem> {
        let found = self.optional.get_or_init(|| match self.ask_git() {
            Ok(optional) => Ok(optional),
            Err(failure) if self.skips == Skips::Sparse => Err(cannot_tell(&failure)),
            Err(_) => Ok(self.blank_submodules()),
        });
        found.as_ref().map_err(Problem::clone)
    }

    fn ask_git(&self) -> Result<Optional, Problem> {
        let mut optional = Vec::new();
        self.each_in_index(|entry| {
            if entry.is_skipped || entry.mode == SUBMODULE {
                optional.push((entry.path.to_owned(), entry.mode));
            }
        })?;
        Ok(optional.into_iter().collect())
    }

    fn ask_for_links(&self) -> Result<BTreeSet<String>, Problem> {
        let mut links = BTreeSet::new();
        self.each_in_index(|entry| {
            if entry.mode == LINK {
                links.insert(entry.path.to_owned());
            }
        })?;
        Ok(links)
    }

    /// A row is `TAG MODE ID STAGE<tab>PATH`.
    fn each_in_index(&self, mut visit: impl FnMut(IndexEntry)) -> Result<(), Problem> {
        let git = Git::at(&self.top, Repository::AtTop);
        let rows = output(&mut git.command(&["ls-files", "-t", "--stage", "-z"]), &[])?;
        for row in String::from_utf8_lossy(&rows).split_terminator('\0') {
            let (fields, path) = row.split_once('\t').unwrap_or_default();
            let mut fields = fields.split(' ');
            let is_skipped = fields.next() == Some("S");
            let mode =
                u32::from_str_radix(fields.next().unwrap_or_default(), 8).unwrap_or_default();
            visit(IndexEntry {
                path,
                mode,
                is_skipped,
            });
        }
        Ok(())
    }

    /// Without Git's word, a submodule is taken to be missing if its folder has nothing to read.
    fn blank_submodules(&self) -> Optional {
        let mut blank = Optional::new();
        for path in &self.doubtful {
            if is_blank(&self.top.join(path)) {
                blank.insert(path.clone(), SUBMODULE);
            }
        }
        blank
    }
}

impl Skips {
    /// Git writes version 3 of the index only if an entry needs a flag such as skip-worktree, and else version 2.
    /// Version 4 and a split index give no such sign.
    fn of(git_folder: &Path) -> Skips {
        let mut header = [0; 8];
        let read =
            File::open(git_folder.join("index")).and_then(|mut file| file.read_exact(&mut header));
        if read.is_err() {
            return Skips::None;
        }
        let [.., version] = header;
        // The patterns stay when a sparse checkout is turned off.
        let has_patterns = git_folder.join("info/sparse-checkout").exists();
        if has_patterns && (version > 2 || has_split_index(git_folder)) {
            Skips::Sparse
        } else if version == 3 {
            Skips::ByHand
        } else {
            Skips::None
        }
    }
}

fn has_split_index(git_folder: &Path) -> bool {
    names_in(git_folder).any(|name| name.starts_with("sharedindex."))
}

/// In a submodule or a linked work tree, `.git` is a file that names the folder.
pub(super) fn git_folder(top: &Path) -> PathBuf {
    let dot_git = top.join(".git");
    let text = fs::read_to_string(&dot_git).unwrap_or_default();
    match text.strip_prefix("gitdir: ") {
        Some(folder) => top.join(folder.trim_end()),
        None => dot_git,
    }
}

/// An update that fails after it has cloned leaves a `.git`, but no index and no files.
fn is_checked_out(submodule: &Path) -> bool {
    submodule.join(".git").exists()
        && (git_folder(submodule).join("index").exists() || !is_blank(submodule))
}

fn is_blank(folder: &Path) -> bool {
    folder.is_dir() && names_in(folder).all(|name| name.starts_with('.'))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}

fn entry_of(mode: u32) -> Entry {
    match mode {
        SUBMODULE => Entry::Folder,
        // Following it fails before its target matters.
        LINK => Entry::Link(String::new()),
        _ => Entry::File,
    }
}

fn cannot_tell(failure: &Problem) -> Problem {
    let message = format!(
        "cannot tell what the sparse checkout leaves out: {}",
        failure.message
    );
    let mut problem = Problem::new(Code::NotCheckedOut, message);
    problem.hint.clone_from(&failure.hint);
    problem.notes.clone_from(&failure.notes);
    problem
}
