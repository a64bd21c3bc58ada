//! Finds the document that each object comes from, by the annotation in which Kustomize names its file.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Child;
use super::patched::{Patched, Patches};
use crate::engines::kustomize::{Built, Bundle, Gatherer, Role};
use crate::logic::Context;
use crate::object::{Object, flatten};
use crate::tree::{self, join};
use crate::value::{FieldPath, Value};
use crate::yaml::{self, Document, Duplicates, Source};

const ORIGIN: &str = "config.kubernetes.io/origin";

/// `folder` is the one in the bundle that was built.
pub fn trace(
    built: Vec<Built>,
    gatherer: &Gatherer,
    folder: &str,
    parent: &Object,
    context: &Context,
) -> Vec<Child> {
    let mut children = Vec::with_capacity(built.len());
    let mut positions_by_file: BTreeMap<Option<String>, Vec<usize>> = BTreeMap::new();
    for (position, Built { value, printed }) in built.into_iter().enumerate() {
        let file = origin_of(&value).map(|path| tree::normalize(&join(folder, &path)));
        positions_by_file.entry(file).or_default().push(position);
        children.push(Child {
            value,
            printed,
            written_in: None,
        });
    }
    let patches = Arc::new(Patches::of(gatherer, parent, context));
    for (file, positions) in positions_by_file {
        let objects: Vec<&Value> = positions.iter().map(|at| &children[*at].value).collect();
        let sources = match &file {
            Some(file) if gatherer.kustomizations.contains(file) => {
                generators(&gatherer.bundle, file, &objects)
            }
            Some(file) => documents(&gatherer.bundle, file, &objects),
            None => among_all_resources(gatherer, &objects),
        };
        let is_generated = file.is_some_and(|file| gatherer.kustomizations.contains(&file));
        for (position, source) in positions.into_iter().zip(sources) {
            let child = &mut children[position];
            child.written_in = match source {
                Some(source) if !is_generated => {
                    Some(Patched::over(source, &child.printed, &patches))
                }
                other => other,
            };
        }
    }
    children
}

pub fn remove_origin(object: &mut Value) {
    let metadata = object.entry("metadata");
    if let Some(annotations) = metadata.get_mut("annotations")
        && annotations.remove(ORIGIN).is_some()
        && annotations.entries().is_empty()
    {
        metadata.remove("annotations");
    }
}

fn origin_of(object: &Value) -> Option<String> {
    let text = object["metadata"]["annotations"][ORIGIN].as_str()?;
    let origin = yaml::read_one(ORIGIN, text.as_bytes()).ok()?.value;
    let path = origin["path"]
        .as_str()
        .or(origin["configuredIn"].as_str())?;
    Some(path.into())
}

/// Kustomize keeps the order of a file's documents, so they need no parsing unless some are gone.
fn documents(bundle: &Bundle, file: &str, objects: &[&Value]) -> Vec<Option<Source>> {
    let Some(written) = bundle.as_written(file) else {
        return Vec::new();
    };
    let sources = yaml::split(written.file(), written.text());
    let is_its_own = |(source, object): (&Source, &&Value)| {
        let text = source.text();
        let may_be_list =
            text.contains("List") && (text.contains("\nitems:") || text.contains("\"items\""));
        let has_name = sources.len() == 1 || text.contains(object["metadata"]["name"].text());
        text.contains(object["kind"].text()) && has_name && !may_be_list
    };
    if sources.len() == objects.len() && sources.iter().zip(objects).all(is_its_own) {
        return sources.into_iter().map(Some).collect();
    }
    closest_of_each(&parse_objects(&written), objects)
}

/// For objects whose annotations a patch has replaced.
fn among_all_resources(gatherer: &Gatherer, objects: &[&Value]) -> Vec<Option<Source>> {
    let mut candidates = Vec::new();
    for named in &gatherer.named {
        if named.role == Role::Resource
            && let Some(written) = gatherer.bundle.as_written(&named.path)
        {
            candidates.extend(parse_objects(&written));
        }
    }
    closest_of_each(&candidates, objects)
}

fn generators(bundle: &Bundle, file: &str, objects: &[&Value]) -> Vec<Option<Source>> {
    let kustomization = bundle
        .as_written(file)
        .and_then(|written| parse_objects(&written).into_iter().next());
    let Some(Document { value, source }) = kustomization else {
        return Vec::new();
    };
    let mut candidates = Vec::new();
    for (list, kind) in [
        ("configMapGenerator", "ConfigMap"),
        ("secretGenerator", "Secret"),
    ] {
        for (index, generator) in value[list].items().iter().enumerate() {
            let mut stand_in = Value::Null;
            stand_in.set("kind", kind);
            stand_in.set("metadata", generator.clone());
            candidates.push(Document {
                value: stand_in,
                source: source.within(&FieldPath::from(list).index(index)),
            });
        }
    }
    closest_of_each(&candidates, objects)
}

fn parse_objects(file: &Source) -> Vec<Document> {
    let mut objects = Vec::new();
    for document in yaml::read_text(file.file(), file.text(), Duplicates::Warn, &mut Vec::new()) {
        for item in flatten(document.value) {
            objects.push(Document {
                value: item.value,
                source: document.source.within(&item.path),
            });
        }
    }
    objects
}

/// A name may have gained a prefix or a suffix, so the longest that it holds is taken.
fn closest_of_each(candidates: &[Document], objects: &[&Value]) -> Vec<Option<Source>> {
    let mut sources = Vec::with_capacity(objects.len());
    for object in objects {
        let metadata = &object["metadata"];
        let likeness = |candidate: &&Document| {
            let own = &candidate.value["metadata"];
            let name = own["name"].text();
            let shared = metadata["name"].text().contains(name).then_some(name.len());
            (shared, own["namespace"] == metadata["namespace"])
        };
        let of_kind = candidates
            .iter()
            .filter(|one| one.value["kind"] == object["kind"]);
        sources.push(of_kind.max_by_key(likeness).map(|one| one.source.clone()));
    }
    sources
}
