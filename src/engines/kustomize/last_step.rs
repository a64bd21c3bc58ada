//! An environment's `kustomize` step.

use std::collections::HashMap;

use super::{FILE_NAMES, Gatherer, Origin, RemoteBases, stream, values};
use crate::config::Place;
use crate::engines::Tools;
use crate::logic::{LastStep, Rewritten};
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::secrets;
use crate::value::{Value, value};

/// Follows an object through the last step, so that a change of identity is seen for what it is.
const POSITION_ANNOTATION: &str = "beget.dev/position";

pub struct KustomizeComponent {
    pub tools: Tools,
    pub path: String,
    pub place: Place,
}

impl LastStep for KustomizeComponent {
    fn apply(&self, objects: &[&Object]) -> Result<Vec<Rewritten>, Vec<Problem>> {
        let blame = |problem| self.place.blame(problem);
        let documents = self.build(objects).map_err(blame)?;
        let position_by_id: HashMap<&Id, usize> = objects
            .iter()
            .enumerate()
            .map(|(position, object)| (&object.id, position))
            .collect();
        let mut results = Vec::with_capacity(documents.len());
        for mut document in documents {
            let marked_position = take_position(&mut document, objects);
            let object = Object::new(document).map_err(blame)?;
            // A patch that replaces all the annotations takes the position with them.
            let was = marked_position.or_else(|| position_by_id.get(&object.id).copied());
            results.push(Rewritten { was, object });
        }
        Ok(results)
    }

    fn file(&self) -> &str {
        &self.path
    }
}

impl KustomizeComponent {
    /// Builds a kustomization that applies this component to the objects.
    fn build(&self, objects: &[&Object]) -> Result<Vec<Value>, Problem> {
        let cache = &self.tools.cache;
        let mut gatherer = Gatherer::new(cache, RemoteBases::Refuse);
        let component = gatherer.add_path(&Origin::repository(&self.tools), &self.path)?;
        let kustomization = value!({"resources": ["objects.yaml"], "components": [component]});
        let mut bundle = gatherer.bundle;
        bundle.add_made_up("objects.yaml", stream_with_positions(objects));
        bundle.add_made_up(FILE_NAMES[0], kustomization.to_string());
        let failure = match bundle.build(cache, "") {
            Ok(built) => return Ok(values(built)),
            Err(failure) => failure,
        };
        let mut hidden = secrets::Values::default();
        for object in objects {
            hidden.add_object(object);
        }
        let mut problem = failure.into_problem(&bundle, "");
        secrets::redact(std::slice::from_mut(&mut problem), &hidden);
        Err(problem)
    }
}

fn stream_with_positions(objects: &[&Object]) -> String {
    let mut text = String::new();
    for (position, object) in objects.iter().enumerate() {
        let mut marked = object.value.clone();
        let annotations = marked.entry("metadata").entry("annotations");
        annotations.set(POSITION_ANNOTATION, position.to_string());
        text += &stream(&[marked]);
    }
    text
}

/// Takes the position among `originals` out of a document that Kustomize printed, and leaves no trace of it.
fn take_position(document: &mut Value, originals: &[&Object]) -> Option<usize> {
    let metadata = document.entry("metadata");
    let annotations = metadata.get_mut("annotations")?;
    let position: usize = annotations
        .remove(POSITION_ANNOTATION)?
        .text()
        .parse()
        .ok()?;
    let original = originals.get(position)?;
    if annotations.entries().is_empty() {
        metadata.remove("annotations");
        if let Some(written) = original.value["metadata"].get("annotations")
            && written.entries().is_empty()
        {
            metadata.set("annotations", written.clone());
        }
    }
    Some(position)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::from_json;

    #[test]
    fn a_position_leaves_no_trace() {
        let cases = [
            ("no annotations", value!({"name": "a"})),
            (
                "empty annotations",
                value!({"name": "a", "annotations": {}}),
            ),
            (
                "null annotations",
                value!({"name": "a", "annotations": null}),
            ),
            ("others", value!({"name": "a", "annotations": {"b": "c"}})),
        ];
        for (name, metadata) in cases {
            let written = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata});
            let object = Object::new(written).unwrap();
            let stream = stream_with_positions(&[&object]);
            let mut document = from_json(stream.trim_start_matches("---").as_bytes()).unwrap();
            assert_eq!(take_position(&mut document, &[&object]), Some(0), "{name}");
            assert_eq!(document, object.value, "{name}");
        }
    }
}
