//! Places other than the folder that an environment's output can go to.

mod archive;
mod artifact;
mod branch;
mod fast_import;
mod registry;

use std::sync::Arc;

pub use archive::Archive;
pub use branch::{Branch, BranchOptions};
pub use registry::Registry;

pub use crate::sys::registry::{Permission, Scheme};

use crate::output::Edits;
use crate::problem::Problem;
use crate::tree::Tree;
use crate::workspace::Against;

pub trait PublishTarget {
    /// What the target holds now, at the output's usual path.
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem>;

    /// Where else the environment may be, and what is known of its past, as of the last read.
    fn against(&self) -> Result<Against, Problem> {
        Ok(Against::Artifact)
    }

    /// The target's own errors and warnings about making these edits to what was last read.
    fn check(&self, _edits: &Edits) -> Vec<Problem> {
        Vec::new()
    }

    /// Makes the edits to what was last read. `summary` is such as `2 added`.
    fn update(&mut self, edits: &Edits, summary: &str) -> Result<PublishAttempt, Problem>;
}

/// How one attempt to publish ended.
pub enum PublishAttempt {
    /// The target holds the output, or did already. The line says where.
    Published(String),
    /// The target changed after it was read.
    LostRace,
}
