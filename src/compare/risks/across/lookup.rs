//! Finds objects anywhere in an environment, and parses only the files that may hold them.

use std::collections::BTreeSet;

use rayon::prelude::*;

use crate::compare::Comparison;
use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::{Cluster, Contents, File, Preview, Rendered, objects_in};

/// A render of some parents is meant to be quick, so it does not read the others' folders in a larger environment.
pub const MOST_TOPS_TO_READ: usize = 200;

pub trait Search: Sync {
    /// What is kept of an object.
    type Found: Send;

    fn may_be_in(&self, file: &File) -> bool;
    fn read(&self, object: &Object) -> Vec<Self::Found>;
}

pub struct Findings<T> {
    pub found: Vec<T>,
    /// False if there are folders that were not searched.
    pub is_complete: bool,
}

/// Searches the baseline or what is wanted, with the folders that a render of some parents leaves out of both.
pub fn everywhere<S: Search>(
    comparison: &Comparison,
    rendered: &Rendered,
    search: &S,
) -> Result<Findings<S::Found>, Problem> {
    let mut found = in_families(comparison.cluster, rendered, search);
    let left_out = &comparison.baseline.left_out;
    let tops: BTreeSet<&String> = left_out.iter().map(|folder| &folder.top).collect();
    let is_complete = tops.len() <= MOST_TOPS_TO_READ;
    if is_complete {
        for top in tops {
            for contents in (comparison.left_out_below)(top)? {
                found.extend(in_folder(comparison.cluster, None, &contents, search));
            }
        }
    }
    Ok(Findings { found, is_complete })
}

pub fn in_families<S: Search>(cluster: &Cluster, rendered: &Rendered, search: &S) -> Vec<S::Found> {
    rendered
        .families
        .par_iter()
        .flat_map_iter(|family| {
            in_folder(
                cluster,
                family.preview.as_deref(),
                &family.files.unpack(),
                search,
            )
        })
        .collect()
}

/// The start of a file's name: its object's kind, in lower case, and any unfamiliar group.
pub fn kind_label(file: &File) -> &str {
    file.name.split('_').next().unwrap_or_default()
}

fn in_folder<S: Search>(
    cluster: &Cluster,
    preview: Option<&Preview>,
    contents: &Contents,
    search: &S,
) -> Vec<S::Found> {
    let handler = cluster.handler(preview);
    let mut found = Vec::new();
    for file in &contents.files {
        if !search.may_be_in(file) {
            continue;
        }
        for object in objects_in(&file.text) {
            if handler.builds(&object) {
                found.extend(search.read(&cluster.scoped(object)));
            }
        }
    }
    found
}
