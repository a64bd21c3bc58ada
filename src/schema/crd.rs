//! A CustomResourceDefinition. Its schemas can run to megabytes, so they are parsed only when a render needs them.

use std::sync::{Arc, OnceLock};

use super::{Release, Schema, compile};
use crate::object::{GroupKind, Object, Scope, flatten};
use crate::problem::Problem;
use crate::value::{Str, Value};
use crate::yaml::{self, Duplicates, Source};

pub struct Crd {
    pub of: GroupKind,
    pub plural: Str,
    pub scope: Scope,
    pub served: Vec<Str>,
    /// Set while the schemas are still text.
    unparsed: Option<Source>,
    object_meta: Arc<Schema>,
    versions: OnceLock<Result<Vec<Version>, Problem>>,
}

pub struct Version {
    pub name: Str,
    pub source: Value,
    /// Whether `status` is a subresource, which applying an object cannot set.
    pub ignores_status: bool,
    object_meta: Arc<Schema>,
    compiled: OnceLock<Schema>,
}

impl Crd {
    /// `None` for anything but a CRD that names its kind.
    pub fn new(crd: &Value, release: &Release) -> Option<Crd> {
        let spec = &crd["spec"];
        let kind = spec["names"]["kind"]
            .as_str()
            .filter(|_| crd["kind"] == "CustomResourceDefinition")?;
        let served = spec["versions"]
            .items()
            .iter()
            .filter(|version| version["served"].is_true());
        Some(Crd {
            of: GroupKind::new(spec["group"].as_str()?, kind),
            plural: spec["names"]["plural"].text().into(),
            scope: if spec["scope"] == "Cluster" {
                Scope::Cluster
            } else {
                Scope::Namespaced
            },
            served: served
                .map(|version| version["name"].text().into())
                .collect(),
            unparsed: None,
            object_meta: release.object_meta.clone(),
            versions: OnceLock::from(Ok(versions(crd, &release.object_meta))),
        })
    }

    /// `None` for an object of another kind.
    pub fn from_object(object: &Object, release: &Release) -> Option<Arc<Crd>> {
        if !object.id.of.is_crd() {
            return None;
        }
        Crd::new(&object.value, release).map(Arc::new)
    }

    /// The CRDs in a file. Its other objects are passed over, as in an operator's whole bundle.
    pub fn read(file: &str, bytes: &[u8], release: &Release) -> Result<Vec<Crd>, Vec<Problem>> {
        let text = yaml::decode(file, bytes)?;
        let (mut crds, mut problems, mut whole) = (Vec::new(), Vec::new(), Vec::new());
        if text.trim_start().starts_with('{') {
            whole = yaml::read_text(file, &text, Duplicates::Warn, &mut problems);
        } else {
            for source in yaml::split(file, &text) {
                let (outline, _) = yaml::parse(
                    Source::new(&file.into(), &without_schemas(source.text()), 1),
                    Duplicates::Warn,
                );
                if let Some(crd) = outline.and_then(|outline| Crd::new(&outline.value, release)) {
                    crds.push(Crd {
                        unparsed: Some(source),
                        versions: OnceLock::new(),
                        ..crd
                    });
                } else {
                    let (document, found) = yaml::parse(source, Duplicates::Warn);
                    problems.extend(found);
                    whole.extend(document);
                }
            }
        }
        crds.extend(
            whole
                .into_iter()
                .flat_map(|document| flatten(document.value))
                .filter_map(|(_, crd)| Crd::new(&crd, release)),
        );
        problems.retain(Problem::is_error);
        if problems.is_empty() {
            Ok(crds)
        } else {
            Err(problems)
        }
    }

    pub fn version(&self, name: &str) -> Result<Option<&Version>, Problem> {
        let parse = || match self
            .unparsed
            .clone()
            .map(|source| yaml::parse(source, Duplicates::Warn))
        {
            Some((Some(document), _)) => Ok(versions(&document.value, &self.object_meta)),
            failed => failed
                .and_then(|(_, problems)| problems.into_iter().find(Problem::is_error))
                .map_or(Ok(Vec::new()), Err),
        };
        let versions = self
            .versions
            .get_or_init(parse)
            .as_ref()
            .map_err(Problem::clone)?;
        Ok(versions.iter().find(|version| version.name == name))
    }
}

impl Version {
    pub fn schema(&self) -> &Schema {
        self.compiled
            .get_or_init(|| compile::structural(&self.source, self.object_meta.clone()))
    }
}

fn versions(crd: &Value, object_meta: &Arc<Schema>) -> Vec<Version> {
    let version = |version: &Value| Version {
        name: version["name"].text().into(),
        source: version["schema"]["openAPIV3Schema"].clone(),
        ignores_status: version["subresources"]["status"].is_set(),
        object_meta: object_meta.clone(),
        compiled: OnceLock::new(),
    };
    crd["spec"]["versions"]
        .items()
        .iter()
        .map(version)
        .collect()
}

/// Leaves out what is indented below each `openAPIV3Schema:`.
fn without_schemas(text: &str) -> String {
    let (mut kept, mut skipping_below) = (String::new(), None);
    for line in text.split_inclusive('\n') {
        let indent = line.bytes().take_while(|byte| *byte == b' ').count();
        if skipping_below.is_some_and(|key| {
            indent > key || matches!(line.as_bytes().get(indent), Some(b'\n' | b'#'))
        }) {
            continue;
        }
        skipping_below = (line[indent..].trim_end() == "openAPIV3Schema:").then_some(indent);
        kept.push_str(line);
    }
    kept
}
