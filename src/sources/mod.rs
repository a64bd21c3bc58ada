//! Gives the files of what is remote, from the cache. Only when it is told to fetch does it use the network.

use std::sync::Arc;

use crate::problem::{Code, Problem};
use crate::remote::Remote;
use crate::tree::Tree;

/// The remote sources of one version of the repository, as its `beget.lock` has them.
#[derive(Default)]
pub struct Sources {}

/// A source in the cache.
#[derive(Clone)]
pub struct Fetched {
    /// Unpacked as they are in the archive or the commit. So a chart's are below a folder of its name.
    pub files: Arc<dyn Tree>,
    /// It differs whenever the files do.
    pub digest: String,
    /// A chart's version, an artifact's tag, or the branch or tag of a commit. It is empty if there is none.
    pub version: String,
    /// The digest of an artifact's manifest, as `sha256:…`, or a commit. It is empty for a chart in a Helm repository.
    pub revision: String,
}

impl Sources {
    /// The error has the code `unfetched` if only a fetch is lacking. It has no place.
    pub fn open(&self, remote: &Remote) -> Result<Fetched, Problem> {
        Err(Problem::new(
            Code::Unfetched,
            format!("{remote:?} is not in the cache"),
        ))
    }
}
