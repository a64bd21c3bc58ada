//! An environment's inputs: the parents and the plain objects.

mod clusters;
mod empty;
mod fence;
mod kustomization;
mod links;
mod namespace;
mod parents;
mod read;
mod skipped;
#[cfg(test)]
mod tests;
mod walk;

use std::cmp::Ordering;
use std::sync::Arc;

pub use clusters::{Clusters, find_clusters};
pub use empty::{empty_file, is_left_empty};
pub use fence::Fence;
pub use kustomization::is_kustomization;
pub use links::{Route, TenantFolders};
pub use namespace::DefaultNamespace;
pub use read::{from_document, parse, read, read_content};
pub use walk::{Walker, files_below, is_manifest_name};

use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Location, Problem};
use crate::value::Value;
use crate::yaml::Source;

#[derive(Clone)]
pub struct Input {
    pub object: Object,
    pub source: Source,
    pub fences: Vec<Arc<Fence>>,
    /// What it gets if it is namespaced and names no namespace.
    pub default_namespace: Option<Arc<DefaultNamespace>>,
    /// Whether it has got that. It then counts as written.
    pub has_default_namespace: bool,
    /// For a SOPS-encrypted file, which is copied whole.
    pub encrypted: Option<Arc<EncryptedFile>>,
    /// The object before patches, if one applied.
    pub unpatched: Option<Box<Value>>,
    /// Whether it is part of a preview. A controller may then have made more of it than `source` shows.
    pub is_made: bool,
}

pub struct EncryptedFile {
    pub text: Arc<str>,
    /// The object that gives the output file its name.
    pub first: Id,
}

/// Sorted by identity.
#[derive(Default)]
pub struct Inputs(Vec<Arc<Input>>);

impl Input {
    pub fn new(object: Object, source: Source) -> Input {
        Input {
            object,
            source,
            fences: Vec::new(),
            default_namespace: None,
            has_default_namespace: false,
            encrypted: None,
            unpatched: None,
            is_made: false,
        }
    }

    /// For an object that is in no file, or whose lines in `file` are not known.
    pub fn without_text(object: Object, file: &str) -> Input {
        Input::new(object, Source::new(&file.into(), "", 1))
    }

    /// An object of a preview.
    pub fn made(object: Object, source: Source, fences: &[Arc<Fence>]) -> Input {
        Input {
            fences: fences.to_vec(),
            is_made: true,
            ..Input::new(object, source)
        }
    }

    /// For a child that is in no file. Any problem with it then points at this one's name.
    pub fn source_of_name(&self) -> Source {
        self.source.within(&"metadata.name".into())
    }

    /// The object as its file has it.
    pub fn written(&self) -> &Value {
        self.unpatched.as_deref().unwrap_or(&self.object.value)
    }

    pub fn location(&self) -> Location {
        self.source.find_value(&"metadata.name".into())
    }
}

impl Inputs {
    /// Of two inputs with one identity, the second is a problem.
    pub fn new(mut all: Vec<Input>, problems: &mut Vec<Problem>) -> Inputs {
        all.sort_by(|a, b| a.object.id.cmp(&b.object.id));
        let mut unique: Vec<Arc<Input>> = Vec::with_capacity(all.len());
        for input in all {
            match unique.last() {
                Some(first) if first.object.id == input.object.id => {
                    problems.push(defined_twice(first, &input))
                }
                _ => unique.push(Arc::new(input)),
            }
        }
        Inputs(unique)
    }

    /// No two have one identity.
    pub fn of_shared(mut all: Vec<Arc<Input>>) -> Inputs {
        all.sort_by(|a, b| a.object.id.cmp(&b.object.id));
        Inputs(all)
    }

    pub fn all(&self) -> &[Arc<Input>] {
        &self.0
    }

    /// Each kind that there is an input of.
    pub fn kinds(&self) -> impl Iterator<Item = &GroupKind> {
        let mut start = 0;
        // It jumps from kind to kind, as there may be many inputs of each.
        std::iter::from_fn(move || {
            let kind = &self.0.get(start)?.object.id.of;
            start += self.list(kind, None).len();
            Some(kind)
        })
    }

    pub fn get(&self, id: &Id) -> Option<&Arc<Input>> {
        let index = self
            .0
            .binary_search_by(|input| input.object.id.cmp(id))
            .ok()?;
        Some(&self.0[index])
    }

    /// The inputs of a kind, in one namespace or in all.
    pub fn list(&self, kind: &GroupKind, namespace: Option<&str>) -> &[Arc<Input>] {
        let compare = |input: &Input| compare_with_selection(&input.object.id, kind, namespace);
        let start = self.0.partition_point(|input| compare(input).is_lt());
        let end = self.0.partition_point(|input| compare(input).is_le());
        &self.0[start..end]
    }
}

/// Whether an identity sorts before, among or after those of a kind, in one namespace or in all.
fn compare_with_selection(id: &Id, kind: &GroupKind, namespace: Option<&str>) -> Ordering {
    let by_kind = id.of.cmp(kind);
    match namespace {
        Some(namespace) => by_kind.then_with(|| id.namespace.as_str().cmp(namespace)),
        None => by_kind,
    }
}

fn defined_twice(first: &Input, second: &Input) -> Problem {
    let message = format!("{} is defined twice", first.object.id);
    Problem::new(Code::DuplicateObject, message)
        .at(second.location())
        .also("first defined here", first.location())
}
