//! `patches` in Kustomize's syntax, applied in process.

mod strategic;
mod target;

use std::sync::atomic::{AtomicBool, Ordering};

use target::Target;

use crate::config::{Place, Placed, file};
use crate::object::Object;
use crate::problem::{Code, Location, Problem};
use crate::schema::{Catalog, Dialect};
use crate::tree::{self, Tree};
use crate::value::Value;
use crate::yaml::{self, Document};

#[derive(Default)]
pub struct Patches(Vec<Patch>);

struct Patch {
    target: Target,
    edit: Edit,
    place: Place,
    has_matched: AtomicBool,
}

enum Edit {
    Merge(Value),
    Operations(Vec<json_patch::PatchOperation>),
}

impl Patches {
    pub fn load(
        tree: &dyn Tree,
        entries: &[Placed<file::Patch>],
        problems: &mut Vec<Problem>,
    ) -> Patches {
        let load = |(entry, place): &Placed<file::Patch>| {
            Patch::load(tree, entry, place)
                .map_err(|found| problems.extend(found))
                .ok()
        };
        Patches(entries.iter().filter_map(load).flatten().collect())
    }

    pub fn touches(&self, object: &Object) -> bool {
        self.0.iter().any(|patch| patch.target.matches(object))
    }

    /// `None` if a patch deletes the object.
    pub fn apply(&self, catalog: &Catalog, mut object: Object) -> Result<Option<Object>, Problem> {
        for patch in &self.0 {
            if !patch.target.matches(&object) {
                continue;
            }
            patch.has_matched.store(true, Ordering::Relaxed);
            let failed = |why: &str| {
                patch.place.blame(Problem::new(
                    Code::Patch,
                    format!("this patch fails on {}: {why}", object.id),
                ))
            };
            let patched = match &patch.edit {
                _ if object.is_encrypted() => return Err(failed("it is encrypted")),
                Edit::Merge(edit) => {
                    // Kustomize has no schemas for custom resources, so it replaces their lists whole.
                    let shape = catalog
                        .shape(&object)
                        .filter(|shape| shape.dialect() == Dialect::Native);
                    strategic::merge(Some(object.value.clone()), edit, shape)
                }
                Edit::Operations(operations) => {
                    // Under Kustomize an object always has annotations, so one can be added straight away.
                    let mut annotated = object.value.clone();
                    annotated
                        .entry("metadata")
                        .entry("annotations")
                        .merge(&Value::Map(Default::default()));
                    operate(&annotated, operations).map(Some)
                }
            };
            let Some(mut patched) = patched.map_err(|why| failed(&why))? else {
                return Ok(None);
            };
            if patched["metadata"]["annotations"]
                .as_map()
                .is_some_and(|annotations| annotations.is_empty())
            {
                patched.entry("metadata").remove("annotations");
            }
            if ["apiVersion", "kind", "metadata.name", "metadata.namespace"]
                .iter()
                .any(|field| patched.at(field) != object.value.at(field))
            {
                return Err(failed("it changes the object's identity"));
            }
            object.value = patched;
        }
        Ok(Some(object))
    }

    /// To be asked once everything has been expanded.
    pub fn unmatched(&self) -> Vec<Problem> {
        let problem = |patch: &Patch| {
            Problem::new(Code::UnmatchedPatch, "this patch matches nothing")
                .hint(patch.target.describe())
        };
        self.0
            .iter()
            .filter(|patch| !patch.has_matched.load(Ordering::Relaxed))
            .map(|patch| patch.place.blame(problem(patch)))
            .collect()
    }
}

impl Patch {
    fn load(
        tree: &dyn Tree,
        entry: &file::Patch,
        place: &Place,
    ) -> Result<Vec<Patch>, Vec<Problem>> {
        let mut problems = Vec::new();
        let documents = match (&entry.path, &entry.patch) {
            (Some(path), None) => yaml::read(
                path,
                &tree::read_inside(tree, path)
                    .map_err(|problem| place.below("path").blame(problem))?,
                &mut problems,
            ),
            (None, Some(text)) => {
                let documents = yaml::read("patch", text.as_bytes(), &mut problems);
                let here = Location {
                    text: None,
                    ..place.below("patch").location()
                };
                problems = problems
                    .into_iter()
                    .map(|mut problem| {
                        problem.related.clear();
                        problem.at(here.clone())
                    })
                    .collect();
                documents
            }
            _ => {
                return Err(place
                    .error("a patch needs one of `path` and `patch`")
                    .into());
            }
        };
        if problems.is_empty()
            && (documents.is_empty() || (documents.len() > 1 && entry.target.is_some()))
        {
            problems.push(
                place.error("a patch needs one document, or without a `target`, at least one"),
            );
        }
        if !problems.is_empty() {
            return Err(problems);
        }
        let parse = |document: Document| {
            Patch::parse(document.value, entry.target.as_ref(), place)
                .map_err(|why| place.blame(Problem::new(Code::Patch, why)))
        };
        Ok(documents.into_iter().map(parse).collect::<Result<_, _>>()?)
    }

    fn parse(
        mut body: Value,
        target: Option<&file::Target>,
        place: &Place,
    ) -> Result<Patch, String> {
        let target = match target {
            Some(target) => Target::new(target)?,
            None if body.as_map().is_none() => {
                return Err("a JSON 6902 patch needs a `target`".into());
            }
            None => Target::exactly(&Object::new(body.clone()).map_err(|problem| {
                format!(
                    "a patch without a `target` must name its object: {}",
                    problem.message
                )
            })?),
        };
        let edit = if body.as_map().is_some() {
            // These only said which object is meant.
            ["apiVersion", "kind"]
                .iter()
                .for_each(|key| drop(body.remove(key)));
            body.get_mut("metadata").into_iter().for_each(|metadata| {
                ["name", "namespace"]
                    .iter()
                    .for_each(|key| drop(metadata.remove(key)))
            });
            Edit::Merge(body)
        } else {
            let json = serde_json::to_value(&body).map_err(|error| error.to_string())?;
            Edit::Operations(
                json.as_array()
                    .ok_or("a patch is a mapping or a list of operations")?
                    .iter()
                    .enumerate()
                    .map(operation)
                    .collect::<Result<_, _>>()?,
            )
        };
        Ok(Patch {
            target,
            edit,
            place: place.clone(),
            has_matched: AtomicBool::new(false),
        })
    }
}

fn operation(
    (index, json): (usize, &serde_json::Value),
) -> Result<json_patch::PatchOperation, String> {
    let invalid = |_| {
        format!(
            "operation {} needs a known `op`, a `path` that starts with `/`, and its `value` or `from`",
            index + 1
        )
    };
    serde_json::from_str(&json.to_string()).map_err(invalid)
}

/// Kustomize counts a negative index from the end of its list.
fn counted_from_the_start(
    mut operation: json_patch::PatchOperation,
    json: &serde_json::Value,
) -> json_patch::PatchOperation {
    use json_patch::PatchOperation::{Add, Remove, Replace, Test};
    let (path, past_the_end) = match &mut operation {
        Add(add) => (&mut add.path, 1),
        Remove(remove) => (&mut remove.path, 0),
        Replace(replace) => (&mut replace.path, 0),
        Test(test) => (&mut test.path, 0),
        _ => return operation,
    };
    let counted = path.as_str().rsplit_once("/-").and_then(|(list, back)| {
        format!(
            "{list}/{}",
            (json.pointer(list)?.as_array()?.len() + past_the_end)
                .checked_sub(back.parse().ok()?)?
        )
        .parse()
        .ok()
    });
    counted.into_iter().for_each(|counted| *path = counted);
    operation
}

fn operate(object: &Value, operations: &[json_patch::PatchOperation]) -> Result<Value, String> {
    use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
    let mut json = serde_json::to_value(object).map_err(|error| error.to_string())?;
    for (index, operation) in operations.iter().enumerate() {
        // Kustomize lets `replace` add a key to a mapping that exists.
        let operation = match counted_from_the_start(operation.clone(), &json) {
            PatchOperation::Replace(ReplaceOperation { path, value })
                if path
                    .parent()
                    .and_then(|above| json.pointer(above.as_str()))
                    .is_some_and(serde_json::Value::is_object) =>
            {
                PatchOperation::Add(AddOperation { path, value })
            }
            other => other,
        };
        json_patch::patch(&mut json, &[operation]).map_err(|error| {
            format!(
                "operation {} at `{}`: {}",
                index + 1,
                error.path,
                error.kind
            )
        })?;
    }
    Ok(json.into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_value, seeded};
    use crate::value::value;

    proptest! {
        #![proptest_config(seeded(1000))]

        #[test]
        fn merging_twice_is_merging_once(original in any_value(), patch in any_value(), names in proptest::collection::vec("[ab]", 0..3)) {
            let containers = |extra: &Value| names.iter().collect::<std::collections::BTreeSet<_>>().into_iter().map(|name| value!({"name": name, "env": extra})).collect::<Vec<_>>();
            let pod = Object::new(value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"containers": containers(&original), "other": original}})).unwrap();
            let (catalog, patch) = (Catalog::new(crate::schema::Release::embedded()), value!({"spec": {"containers": containers(&patch), "other": patch}}));
            if let Ok(once) = strategic::merge(Some(pod.value.clone()), &patch, catalog.shape(&pod)) {
                prop_assert_eq!(strategic::merge(once.clone(), &patch, catalog.shape(&pod)), Ok(once));
            }
        }

        #[test]
        fn what_an_operation_adds_can_be_removed_again(value in any_value(), path in "(/(a|b|0|-|~0|~|)){1,3}") {
            let object = value!({"a": {"a": [1]}});
            let parse = |op: &str| operation((0, &serde_json::json!({"op": op, "path": path, "value": value})));
            if let (Ok(add), Ok(remove)) = (parse("add"), parse("remove"))
                && !["/a", "/a/a", "/a/a/-"].contains(&path.as_str())
                && let Ok(added) = operate(&object, &[add])
            {
                prop_assert_eq!(operate(&added, &[remove]), Ok(object));
            }
        }
    }
}
