//! What a render of some parents needs to know of the others. They are not expanded, but their folders say it.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Stored;
use super::listing::{Listing, read_index};
use crate::layout::{self, Folder};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::{Family, Rendered, objects_in, source_name};
use crate::tree::Tree;

const CRD: &str = "CustomResourceDefinition";

/// The CRDs that some folders hold. One that has not been rendered yet holds none.
pub fn crds_in(tree: &dyn Tree, root: &str, folders: &[Folder]) -> Result<Vec<Object>, Problem> {
    let lists_a_crd = |path: &String| {
        let index = read_index(tree, path).unwrap_or_default();
        let listed = layout::read_index(&index).resources;
        listed.iter().any(|name| layout::is_file_of(name, CRD))
    };
    let paths: Vec<String> = folders
        .par_iter()
        .map(|folder| folder.below(root))
        .filter(lists_a_crd)
        .collect();
    let mut crds = Vec::new();
    for path in paths {
        crds.extend(Listing::read(tree, &path)?.ours.objects_of_kind(CRD));
    }
    Ok(crds)
}

struct NewFile<'a> {
    family: &'a Family,
    text: layout::Text,
}

/// The objects that a selected parent now gives, and that a folder which is left out has too.
pub fn duplicates_with_left_out(destination: &Stored, wanted: &Rendered) -> Vec<Problem> {
    let stored = &destination.rendered;
    if stored.left_out.is_empty() {
        return Vec::new();
    }
    // An object's file has the same name in whichever folder it is.
    let new_files = new_files(stored, wanted);
    if new_files.is_empty() {
        return Vec::new();
    }
    let mut problems = Vec::new();
    for folder in &stored.left_out {
        let text = read_index(destination.tree, &folder.below(&stored.root)).unwrap_or_default();
        let index = layout::read_index(&text);
        for name in index.resources {
            if let Some(new) = new_files.get(name)
                && let Some(object) = objects_in(&new.text).pop()
            {
                let holder = source_name(index.record.parent.as_ref());
                let message = format!(
                    "{} comes from both {holder} and {}",
                    object.id,
                    new.family.name()
                );
                let problem = Problem::new(Code::DuplicateObject, message)
                    .at(new.family.origin.location_of(&object.id))
                    .hint("if it is moving from one to the other, render both");
                problems.push(problem);
            }
        }
    }
    problems
}

/// By name.
fn new_files<'a>(stored: &Rendered, wanted: &'a Rendered) -> HashMap<String, NewFile<'a>> {
    let mut new_files = HashMap::new();
    for family in &wanted.families {
        let earlier = stored
            .family(&family.folder)
            .map(|earlier| earlier.files.unpack())
            .unwrap_or_default();
        for file in family.files.unpack().files {
            if earlier.file(&file.name).is_none() {
                new_files.insert(
                    file.name,
                    NewFile {
                        family,
                        text: file.text,
                    },
                );
            }
        }
    }
    new_files
}
