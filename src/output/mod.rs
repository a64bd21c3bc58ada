//! Stored output: reading a copy of it, and the edits that bring a copy up to date.

mod edit;
pub mod frozen;
mod index;
mod left_out;
mod listing;
mod stored;

pub use edit::{Edits, FolderEdit, edits};
pub use left_out::{crds_in, duplicates_with_left_out};
pub use listing::Listing;
pub use stored::{Part, Stored};
