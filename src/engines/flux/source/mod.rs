//! The files that source-controller would serve for one of its objects.

use std::sync::Arc;

use crate::engines::Tools;
use crate::logic::Context;
use crate::object::Id;
use crate::problem::Problem;
use crate::tree::Tree;

pub struct Artifact {
    /// From the artifact's top, without what the ignore rules leave out.
    pub tree: Arc<dyn Tree>,
    /// What stands for the content of `tree`, where that is known without reading it.
    pub digest: Option<String>,
}

impl Artifact {
    /// Where one of its files is in this repository, from beget.yaml's folder. `None` if it comes from elsewhere.
    pub fn in_repository(&self, path: &str) -> Option<String> {
        Some(path.into())
    }
}

/// `source` is a GitRepository, an OCIRepository, an ExternalArtifact or the like. A problem has no place, unless the
/// fault is in the source's own object.
pub fn artifact(tools: &Tools, _context: &Context, _source: &Id) -> Result<Artifact, Problem> {
    Ok(Artifact {
        tree: tools.files.clone(),
        digest: None,
    })
}
