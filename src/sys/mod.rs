//! The disk, Git and other programs.

pub mod cache;
pub mod credentials;
pub mod disk;
pub mod exported;
pub mod git;
pub mod http;
pub mod kubectl;
pub mod process;
mod proxy;
pub mod reads;
pub mod registry;
pub mod reset;
pub mod threads;
mod tls;
pub mod write;

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::problem::Problem;
use crate::tree::Tree;

/// A tree that other programs can be run in.
pub trait Files: Tree {
    /// The tree's root as a folder on disk.
    fn on_disk(&self) -> Result<PathBuf, Problem>;

    /// What it has though no commit will, from the top of the work tree.
    fn ignored_by_git(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }
}
