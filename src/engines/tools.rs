//! What the engines that run Helm and Kustomize are given.

use std::sync::Arc;

use super::flux::Served;
use crate::sources::Sources;
use crate::sys::Files;
use crate::sys::cache::Cache;

#[derive(Clone)]
pub struct Tools {
    /// The repository, from beget.yaml's folder.
    pub files: Arc<dyn Files>,
    /// That folder in the checkout, whichever version `files` is. Git is asked there.
    pub root: std::path::PathBuf,
    /// What Flux's sources make of `files`. Other files need a new one.
    pub served: Arc<Served>,
    pub cache: Arc<Cache>,
    pub sources: Arc<Sources>,
}
