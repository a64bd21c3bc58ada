//! What shows only across families. Each check starts from the summaries, and reads objects back only to word a problem.

mod duplicates;
mod late_crds;
mod order;
mod references;

pub use duplicates::{duplicate_claims, duplicate_objects, one_in_default};
pub use order::obstacles;
pub use references::references;
