//! Runs `helm template` so that a chart sees what it would on the cluster.

use std::sync::Arc;

use crate::engines::Tools;
use crate::logic::Context;
use crate::problem::{Code, Problem};
use crate::tree::Tree;
use crate::value::Value;

pub struct Chart {
    pub tree: Arc<dyn Tree>,
    /// Its folder or its archive.
    pub path: String,
    /// What stands for the content of `tree`, where that is known without reading it.
    pub digest: Option<String>,
    /// Files in place of the chart's own or beside them, by their path from its folder.
    pub overlay: Vec<(String, Vec<u8>)>,
}

pub struct Release<'a> {
    pub name: &'a str,
    pub namespace: &'a str,
    /// As in one file of values.
    pub values: &'a Value,
    /// The default is the environment's.
    pub kube_version: Option<&'a str>,
    /// Besides those that the cluster serves.
    pub api_versions: &'a [String],
    /// Whether the values are held to the chart's `values.schema.json`.
    pub checks_values: bool,
}

/// Each object is there once, and no list holds them.
#[derive(Default)]
pub struct Templated {
    /// From `crds/`, of the chart and of those it depends on.
    pub crds: Vec<Value>,
    /// From the templates, hooks of every kind included.
    pub manifests: Vec<Value>,
    pub warnings: Vec<Problem>,
}

/// A problem has no place, and may quote the values.
pub fn template(
    _tools: &Tools,
    _context: &Context,
    _chart: &Chart,
    _release: &Release,
) -> Result<Templated, Problem> {
    Err(Problem::new(Code::Internal, "not written yet"))
}
