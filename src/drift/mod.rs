//! A cluster compared with what beget renders.
//!
//! A [`Survey`] says which kinds to list, is shown each object that the cluster returns, and keeps only what it has to
//! report. The result is changes whose baseline is the cluster.

mod absent;
mod appliers;
mod caveats;
mod changes;
mod leftovers;
mod listing;
mod names;
pub mod object;
mod past;
mod present;
mod resources;
mod survey;
mod tracking;
mod wanted;

pub use listing::{Call, Listing, Place, calls, calls_within_rights};
pub use past::Past;
pub use resources::Resources;
pub use survey::{Cause, Findings, Survey};
pub use wanted::{Git, Wanted};
