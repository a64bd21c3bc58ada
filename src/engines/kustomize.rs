//! KustomizeBase and an environment's last step, through `kustomize build`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::kustomization::{Local, require_local};
use super::{Tools, kustomize_secrets, program};
use crate::builtins::{KustomizeBase, parse_spec};
use crate::config::Place;
use crate::logic::{Context, Expander, Expansion, LastStep, Rewritten};
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::secrets;
use crate::sys::disk;
use crate::sys::process::Scratch;
use crate::value::{Value, value};
use crate::yaml;

/// Follows an object through the last step, so that a change of identity is seen for what it is.
const POSITION_ANNOTATION: &str = "beget.dev/position";

/// The logic of a KustomizeBase.
pub struct KustomizeBuild(pub Tools);

/// An environment's `kustomize` step.
pub struct KustomizeComponent {
    pub tools: Tools,
    pub path: String,
    pub place: Place,
}

impl Expander for KustomizeBuild {
    fn expand(&self, parent: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        let KustomizeBuild(Tools { files, .. }) = self;
        let spec: KustomizeBase = parse_spec(parent)?;
        let Local {
            real_path: folder,
            mut warnings,
        } = require_local(&**files, &spec.path).map_err(|problem| problem.field("spec.path"))?;
        let command = ["kustomize".into(), "build".into(), format!("./{folder}")];
        let mut result = program::manifests(&files.on_disk()?, &command, Vec::new());
        program::redact(&mut result, || {
            kustomize_secrets::values_below(&**files, &folder)
        });
        let manifests = result?;
        warnings.extend(manifests.warnings);
        Ok(Expansion {
            children: manifests.documents,
            warnings,
            ..Expansion::default()
        })
    }

    fn is_external(&self) -> bool {
        true
    }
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
    /// Builds a temporary kustomization that applies this component to the objects.
    fn build(&self, objects: &[&Object]) -> Result<Vec<Value>, Problem> {
        let root = self.tools.files.on_disk()?;
        let folder = root.join(require_local(&*self.tools.files, &self.path)?.real_path);
        let scratch = Scratch::new()?;
        // Kustomize takes only a relative path.
        let component = relative_path(&self.real_path(scratch.path())?, &self.real_path(&folder)?);
        let kustomization = value!({"resources": ["objects.yaml"], "components": [component]});
        disk::replace(
            &scratch.path().join("objects.yaml"),
            stream_with_positions(objects).as_bytes(),
        )?;
        disk::replace(
            &scratch.path().join("kustomization.yaml"),
            yaml::emit(&kustomization).as_bytes(),
        )?;
        let command = ["kustomize".into(), "build".into()];
        let mut result = program::manifests(scratch.path(), &command, Vec::new());
        program::redact(&mut result, || self.secret_values(objects));
        Ok(result?.documents)
    }

    fn secret_values(&self, objects: &[&Object]) -> secrets::Values {
        let mut values = kustomize_secrets::values_below(&*self.tools.files, &self.path);
        for object in objects {
            values.add_object(object);
        }
        values
    }

    fn real_path(&self, path: &Path) -> Result<PathBuf, Problem> {
        path.canonicalize()
            .map_err(|error| Problem::io("read", &self.path, &error))
    }
}

/// The way from one absolute path to another, through the root.
fn relative_path(from: &Path, to: &Path) -> String {
    let depth = from.components().count() - 1;
    "../".repeat(depth) + to.to_string_lossy().trim_start_matches('/')
}

fn stream_with_positions(objects: &[&Object]) -> String {
    let mut stream = String::new();
    for (position, object) in objects.iter().enumerate() {
        let mut marked = object.value.clone();
        let annotations = marked.entry("metadata").entry("annotations");
        annotations.set(POSITION_ANNOTATION, position.to_string());
        stream.push_str("---\n");
        // As JSON, since Kustomize retypes some strings that YAML needs no quotes for.
        stream.push_str(&marked.to_string());
        stream.push('\n');
    }
    stream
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
