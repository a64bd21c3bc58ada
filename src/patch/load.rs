//! Reads the patches that one entry of `patches` in beget.yaml gives.

use std::sync::atomic::AtomicBool;

use super::{Body, Patch, json6902};
use crate::config::Target;
use crate::config::{Place, file};
use crate::object::Object;
use crate::problem::{Code, Location, Problem};
use crate::tree::{self, Tree};
use crate::value::Value;
use crate::yaml::{self, Document};

/// One patch for each of the entry's documents.
pub fn entry(
    tree: &dyn Tree,
    entry: &file::Patch,
    place: &Place,
) -> Result<Vec<Patch>, Vec<Problem>> {
    let documents = match (&entry.path, &entry.patch) {
        (Some(path), None) => read_file(tree, path, place)?,
        (None, Some(text)) => read_inline(text, place)?,
        _ => return Err(vec![place.error("a patch needs one of `path` and `patch`")]),
    };
    if documents.is_empty() || (documents.len() > 1 && entry.target.is_some()) {
        let message = "a patch needs one document, or without a `target`, at least one";
        return Err(vec![place.error(message)]);
    }
    let mut patches = Vec::new();
    for document in documents {
        let patch = parse(document.value, entry.target.as_ref(), place)
            .map_err(|why| place.blame(Problem::new(Code::Patch, why)))?;
        patches.push(patch);
    }
    Ok(patches)
}

fn read_file(tree: &dyn Tree, path: &str, place: &Place) -> Result<Vec<Document>, Vec<Problem>> {
    let bytes =
        tree::read_inside(tree, path).map_err(|problem| place.below("path").blame(problem))?;
    let mut problems = Vec::new();
    let documents = yaml::read(path, &bytes, &mut problems);
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok(documents)
}

fn read_inline(text: &str, place: &Place) -> Result<Vec<Document>, Vec<Problem>> {
    let mut problems = Vec::new();
    let documents = yaml::read("patch", text.as_bytes(), &mut problems);
    if problems.is_empty() {
        return Ok(documents);
    }
    // Their places are within the text, which is no file, so they point at its key in beget.yaml instead.
    let key = Location {
        text: None,
        ..place.below("patch").location()
    };
    for problem in &mut problems {
        problem.location = Some(key.clone());
        problem.related.clear();
    }
    Err(problems)
}

fn parse(document: Value, target: Option<&file::Target>, place: &Place) -> Result<Patch, String> {
    let target = match target {
        Some(target) => Target::new(target)?,
        None => target_named_by(&document)?,
    };
    let body = match document {
        Value::Map(_) => Body::StrategicMerge(without_identity(document)),
        Value::List(operations) => Body::Json6902(json6902::parse(&operations)?),
        _ => return Err("a patch is a mapping or a list of operations".into()),
    };
    Ok(Patch {
        target,
        body,
        place: place.clone(),
        has_matched: AtomicBool::new(false),
    })
}

fn target_named_by(document: &Value) -> Result<Target, String> {
    if document.as_map().is_none() {
        return Err("a JSON 6902 patch needs a `target`".into());
    }
    match Object::new(document.clone()) {
        Ok(object) => Ok(Target::exactly(&object)),
        Err(problem) => Err(format!(
            "a patch without a `target` must name its object: {}",
            problem.message
        )),
    }
}

/// Removes the fields that only say which object is meant.
fn without_identity(mut patch: Value) -> Value {
    patch.remove("apiVersion");
    patch.remove("kind");
    if let Some(metadata) = patch.get_mut("metadata") {
        metadata.remove("name");
        metadata.remove("namespace");
    }
    patch
}
