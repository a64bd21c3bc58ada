//! `patches` in Kustomize's syntax, applied in process.

mod index;
mod json6902;
mod load;
mod strategic;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};

use json_patch::PatchOperation;

use self::index::Index;
use crate::config::Target;
use crate::config::{Place, Placed, file};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::schema::{Catalog, Dialect};
use crate::tree::Tree;
use crate::value::{Map, Value};

/// The fields that no patch may change.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata.name", "metadata.namespace"];

#[derive(Default)]
pub struct Patches {
    all: Vec<Patch>,
    index: Index,
}

struct Patch {
    target: Target,
    body: Body,
    place: Place,
    has_matched: AtomicBool,
}

enum Body {
    StrategicMerge(Value),
    Json6902(Vec<PatchOperation>),
}

impl Patches {
    pub fn load(
        tree: &dyn Tree,
        entries: &[Placed<file::Patch>],
        problems: &mut Vec<Problem>,
    ) -> Patches {
        let mut patches = Vec::new();
        for entry in entries {
            match load::entry(tree, &entry.value, &entry.place) {
                Ok(loaded) => patches.extend(loaded),
                Err(found) => problems.extend(found),
            }
        }
        let mut index = Index::default();
        for (position, patch) in patches.iter().enumerate() {
            index.add(position, &patch.target);
        }
        Patches {
            all: patches,
            index,
        }
    }

    pub fn touches(&self, object: &Object) -> bool {
        let mut candidates = self.index.candidates(&object.id).into_iter();
        candidates.any(|position| self.all[position].target.matches(object))
    }

    /// `None` if a patch deletes the object.
    pub fn apply(&self, catalog: &Catalog, mut object: Object) -> Result<Option<Object>, Problem> {
        for position in self.index.candidates(&object.id) {
            let patch = &self.all[position];
            if !patch.target.matches(&object) {
                continue;
            }
            patch.has_matched.store(true, Ordering::Relaxed);
            match patch.apply(catalog, &object) {
                Ok(Some(patched)) => object.value = patched,
                Ok(None) => return Ok(None),
                Err(why) => {
                    let message = format!("this patch fails on {}: {why}", object.id);
                    return Err(patch.place.blame(Problem::new(Code::Patch, message)));
                }
            }
        }
        Ok(Some(object))
    }

    /// To be asked once everything has been expanded.
    pub fn unmatched(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for patch in &self.all {
            if !patch.has_matched.load(Ordering::Relaxed) {
                let problem = Problem::new(Code::UnmatchedPatch, "this patch matches nothing")
                    .hint(patch.target.describe());
                problems.push(patch.place.blame(problem));
            }
        }
        problems
    }
}

impl Patch {
    /// `None` if it deletes the object.
    fn apply(&self, catalog: &Catalog, object: &Object) -> Result<Option<Value>, String> {
        if object.is_encrypted() {
            return Err("it is encrypted".into());
        }
        let mut value = object.value.clone();
        let patched = match &self.body {
            Body::StrategicMerge(patch) => {
                // Kustomize has no schemas for custom resources, so it replaces their lists whole.
                let shape = catalog
                    .shape(object)
                    .filter(|shape| shape.dialect() == Dialect::Native);
                strategic::merge(Some(value), patch, shape)?
            }
            Body::Json6902(operations) => {
                // Under Kustomize an object always has annotations, so one can be added straight away.
                ensure_annotations(&mut value);
                Some(json6902::apply(&value, operations)?)
            }
        };
        let Some(mut patched) = patched else {
            return Ok(None);
        };
        drop_empty_annotations(&mut patched);
        for field in IDENTITY {
            if patched.at(field) != object.value.at(field) {
                return Err("it changes the object's identity".into());
            }
        }
        Ok(Some(patched))
    }
}

fn ensure_annotations(object: &mut Value) {
    let annotations = object.entry("metadata").entry("annotations");
    if annotations.as_map().is_none() {
        *annotations = Value::Map(Map::default());
    }
}

fn drop_empty_annotations(object: &mut Value) {
    let annotations = object["metadata"]["annotations"].as_map();
    if annotations.is_some_and(Map::is_empty) {
        object.entry("metadata").remove("annotations");
    }
}
