//! Places other than the folder that an environment's output can go to.

mod archive;
mod branch;
mod registry;
mod retry;
mod session;

use std::sync::Arc;

pub use archive::Archive;
pub use branch::Branch;
pub use registry::Registry;
pub use session::Access;

use crate::plan::Edits;
use crate::problem::Problem;
use crate::tree::Tree;

pub trait Target {
    /// What the target holds now, at the output's usual path.
    fn read(&mut self) -> Result<Arc<dyn Tree>, Problem>;

    /// What speaks against making these edits to what was last read.
    fn objections(&self, _edits: &Edits) -> Vec<Problem> {
        Vec::new()
    }

    /// Makes the edits to what was last read. `summary` is such as `2 added`.
    fn update(&mut self, edits: &Edits, summary: &str) -> Result<Update, Problem>;
}

pub enum Update {
    /// With a line that says where the output now is.
    Done(String),
    /// The target changed after it was read.
    LostRace,
}
