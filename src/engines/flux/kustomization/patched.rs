//! Finds the patch that gave a field its value, so that a problem does not point at the line that it overrode.

use std::sync::{Arc, OnceLock};

use crate::engines::kustomize::{Gatherer, Role};
use crate::logic::Context;
use crate::object::Object;
use crate::problem::Location;
use crate::value::{FieldPath, Step, Value, pointer_steps};
use crate::yaml::{self, Document, Duplicates, Overlay, Source};

/// Lists whose items hold a patch as text, or are one.
const LISTS_OF_PATCHES: [&str; 3] = ["patches", "patchesJson6902", "patchesStrategicMerge"];

/// All that may have changed the objects of one build. It is parsed only for a problem.
#[derive(Debug)]
pub struct Patches {
    /// The Flux Kustomization's `spec`.
    spec: Option<Document>,
    kustomizations: Vec<Source>,
    files: Vec<Source>,
    parsed: OnceLock<Parsed>,
}

#[derive(Debug)]
struct Parsed {
    /// What is applied last comes first.
    holders: Vec<Document>,
    files: Vec<Document>,
}

/// One object, as written and as built.
#[derive(Debug)]
pub struct Patched {
    written: Source,
    printed: Source,
    patches: Arc<Patches>,
    values: OnceLock<Values>,
}

#[derive(Debug)]
struct Values {
    written: Value,
    built: Value,
}

/// A field of the built object. A patch may move a list's items, so its way has only keys.
#[derive(Clone, Copy)]
struct Sought<'a> {
    keys: &'a [&'a str],
    value: &'a Value,
}

impl Patches {
    pub fn of(gatherer: &Gatherer, parent: &Object, context: &Context) -> Patches {
        let spec = &parent.value["spec"];
        let has_edits =
            spec["images"].is_set() || LISTS_OF_PATCHES.iter().any(|list| spec[*list].is_set());
        let input = has_edits
            .then(|| context.surroundings.find(&parent.id))
            .flatten();
        let written = |path: &String| gatherer.bundle.as_written(path);
        let patch_files = gatherer
            .named
            .iter()
            .filter(|named| named.role == Role::Patch);
        Patches {
            spec: input.map(|input| Document {
                value: spec.clone(),
                source: input.source.within(&"spec".into()),
            }),
            kustomizations: gatherer
                .kustomizations
                .iter()
                .rev()
                .filter_map(written)
                .collect(),
            files: patch_files
                .rev()
                .filter_map(|named| written(&named.path))
                .collect(),
            parsed: OnceLock::new(),
        }
    }

    /// Parsing uses rayon, whose waiting thread could come here again. So it is done before the lock is taken.
    fn parsed(&self) -> &Parsed {
        if let Some(parsed) = self.parsed.get() {
            return parsed;
        }
        let mut holders = Vec::from_iter(self.spec.clone());
        holders.extend(self.kustomizations.iter().flat_map(parse));
        let files = self.files.iter().flat_map(parse).collect();
        self.parsed.get_or_init(|| Parsed { holders, files })
    }

    fn find(&self, sought: Sought) -> Option<Location> {
        let parsed = self.parsed();
        for Document { value, source } in &parsed.holders {
            if let Some(field) = sought
                .in_inline_patches(value)
                .or_else(|| sought.in_images(value))
            {
                return Some(source.find_value(&value.path_of(field)?));
            }
        }
        for Document { value, source } in &parsed.files {
            if let Some(field) = sought.in_patch(value) {
                return Some(source.find_value(&value.path_of(field)?));
            }
        }
        None
    }
}

impl Patched {
    pub fn over(written: Source, printed: &Source, patches: &Arc<Patches>) -> Source {
        let patched = Patched {
            written: written.clone(),
            printed: printed.clone(),
            patches: patches.clone(),
            values: OnceLock::new(),
        };
        written.with_overlay(Arc::new(patched))
    }
}

impl Overlay for Patched {
    fn locate(&self, path: &FieldPath) -> Option<Location> {
        let Values { written, built } = self.values.get_or_init(|| Values {
            written: self.written.value(),
            built: self.printed.value(),
        });
        let value = path.follow(built)?;
        let as_written = path.follow(written);
        let mut keys = Vec::new();
        for step in &path.0 {
            if let Step::Key(key) = step {
                keys.push(key.as_str());
            }
        }
        let is_identity = matches!(
            keys[..],
            [] | ["metadata"] | ["metadata", "name" | "namespace"]
        );
        if is_identity || as_written == Some(value) {
            return None;
        }
        let sought = Sought { keys: &keys, value };
        if let Some(moved) = sought.within(written) {
            return Some(self.written.find_value(&written.path_of(moved)?));
        }
        let found = self.patches.find(sought);
        let is_overridden = value.is_scalar() && as_written.is_some();
        if found.is_none() && is_overridden {
            return Some(self.written.find_value(&"kind".into()));
        }
        found
    }
}

impl Sought<'_> {
    fn within(self, tree: &Value) -> Option<&Value> {
        if self.keys.is_empty() && tree == self.value {
            return Some(tree);
        }
        if let Value::List(items) = tree {
            return items.iter().find_map(|item| self.within(item));
        }
        let (key, keys) = self.keys.split_first()?;
        Sought { keys, ..self }.within(tree.get(key)?)
    }

    fn in_patch(self, patch: &Value) -> Option<&Value> {
        if patch.as_map().is_some() {
            return self.within(patch);
        }
        patch
            .items()
            .iter()
            .rev()
            .find_map(|operation| self.in_operation(operation))
    }

    fn in_operation(self, operation: &Value) -> Option<&Value> {
        let mut keys = self.keys;
        for key in pointer_steps(operation["path"].text()) {
            let is_index = key == "-" || key.parse::<usize>().is_ok();
            match keys.split_first() {
                Some((first, rest)) if *first == key => keys = rest,
                _ if is_index => {}
                _ => return None,
            }
        }
        Sought { keys, ..self }.within(operation.get("value")?)
    }

    fn in_inline_patches(self, holder: &Value) -> Option<&Value> {
        for list in LISTS_OF_PATCHES {
            for item in holder[list].items().iter().rev() {
                let field = item.get("patch").unwrap_or(item);
                let documents =
                    yaml::read_text("", field.text(), Duplicates::Warn, &mut Vec::new());
                if documents
                    .iter()
                    .any(|patch| self.in_patch(&patch.value).is_some())
                {
                    return Some(field);
                }
            }
        }
        None
    }

    fn in_images(self, holder: &Value) -> Option<&Value> {
        if self.keys.last() != Some(&"image") {
            return None;
        }
        holder["images"].items().iter().find(|image| {
            let name = image["newName"].as_str().unwrap_or(image["name"].text());
            self.value.text().starts_with(name)
        })
    }
}

fn parse(file: &Source) -> Vec<Document> {
    yaml::read_text(file.file(), file.text(), Duplicates::Warn, &mut Vec::new())
}
