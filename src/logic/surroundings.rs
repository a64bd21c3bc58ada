//! What a controller would ask of its cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::applier::nested::bootstrap_source;
use crate::input::{Input, Inputs};
use crate::object::{GroupKind, Id};
use crate::schema::Catalog;

/// In a preview, the answers grow as other parents expand, and logic runs again if one that it was given has changed.
/// So it should ask no more than it needs.
pub trait Surroundings: Sync {
    /// A ConfigMap, a Secret, or one of Flux's objects. In a `flux` environment, any object.
    fn find(&self, id: &Id) -> Option<Arc<Input>>;

    /// All of one such kind, sorted.
    fn list(&self, of: &GroupKind) -> Vec<Arc<Input>>;

    /// The source of the Kustomization that Flux begins with.
    fn root_source(&self) -> Id;

    /// Whether the cluster serves `group/version`, or `group/version/Kind`.
    fn serves(&self, api_version: &str) -> bool;

    /// All that it serves, in both forms.
    fn api_versions(&self) -> BTreeSet<String>;

    /// Says which files the logic reads, by a digest. If it then fails, that tells whether they have changed.
    fn note_content(&self, digest: &str);

    /// Says which of this repository's files and folders the logic reads, so that a change can be traced to one.
    fn note_paths(&self, paths: Vec<String>);
}

/// Outside a preview, the inputs stand for the cluster.
pub struct AmongInputs<'a> {
    pub inputs: &'a Inputs,
    pub catalog: &'a Catalog,
}

impl Surroundings for AmongInputs<'_> {
    fn find(&self, id: &Id) -> Option<Arc<Input>> {
        self.inputs.get(id).cloned()
    }

    fn list(&self, of: &GroupKind) -> Vec<Arc<Input>> {
        self.inputs.list(of, None).to_vec()
    }

    fn root_source(&self) -> Id {
        bootstrap_source()
    }

    fn serves(&self, api_version: &str) -> bool {
        self.api_versions().contains(api_version)
    }

    fn api_versions(&self) -> BTreeSet<String> {
        self.catalog.api_versions()
    }

    fn note_content(&self, _: &str) {}

    fn note_paths(&self, _: Vec<String>) {}
}
