//! A CustomResourceDefinition. Its schemas can run to megabytes, so they are parsed only when a render needs them.

use std::sync::{Arc, OnceLock};

use super::{Release, Schema, compile};
use crate::object::{GroupKind, Object, Scope, flatten};
use crate::problem::Problem;
use crate::value::{Str, Value};
use crate::yaml::{self, Document, Duplicates, Limit, Load, Source};

pub struct Crd {
    pub of: GroupKind,
    pub plural: Str,
    pub scope: Scope,
    pub served: Vec<Str>,
    /// The version in which objects are stored.
    pub storage: Str,
    pub has_conversion_webhook: bool,
    /// Set while the schemas are still text.
    unparsed: Option<Source>,
    server: Server,
    versions: OnceLock<Result<Vec<CrdVersion>, Problem>>,
}

pub struct CrdVersion {
    pub name: Str,
    /// Its `openAPIV3Schema`.
    pub source: Value,
    /// Whether `status` is a subresource, which applying an object cannot set.
    pub ignores_status: bool,
    /// Its `subresources.scale`, or null.
    pub scale: Value,
    server: Server,
    /// If it is deprecated, its `deprecationWarning`, which may be empty.
    pub deprecation: Option<Str>,
    compiled: OnceLock<Schema>,
}

/// What a schema takes from the release of Kubernetes.
#[derive(Clone)]
struct Server {
    object_meta: Arc<Schema>,
    minor: u32,
}

impl Crd {
    /// `None` for anything but a CRD that names its kind.
    pub fn new(crd: &Value, release: &Release) -> Option<Crd> {
        if crd["kind"] != "CustomResourceDefinition" {
            return None;
        }
        let spec = &crd["spec"];
        let of = GroupKind::new(spec["group"].as_str()?, spec["names"]["kind"].as_str()?);
        let scope = if spec["scope"] == "Cluster" {
            Scope::Cluster
        } else {
            Scope::Namespaced
        };
        let served = spec["versions"]
            .items()
            .iter()
            .filter(|version| version["served"].is_true())
            .map(|version| version["name"].text().into())
            .collect();
        let mut versions = spec["versions"].items().iter();
        let storage = versions.find(|version| version["storage"].is_true());
        let server = Server::of(release);
        Some(Crd {
            of,
            plural: spec["names"]["plural"].text().into(),
            scope,
            served,
            storage: storage.map_or("", |version| version["name"].text()).into(),
            has_conversion_webhook: spec["conversion"]["strategy"] == "Webhook",
            unparsed: None,
            versions: OnceLock::from(Ok(read_versions(crd, &server))),
            server,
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
        let mut crds = Vec::new();
        let mut problems = Vec::new();
        let mut parsed_in_full: Vec<Document> = Vec::new();
        let is_json = text.trim_start().starts_with('{');
        if is_json {
            parsed_in_full = yaml::read_text(file, &text, Duplicates::Warn, &mut problems);
        } else {
            let mut load = Load::default();
            for source in yaml::split(file, &text) {
                if let Some(crd) = Crd::with_unparsed_schemas(&source, release) {
                    crds.push(crd);
                    continue;
                }
                let parsed = yaml::parse(source, Duplicates::Warn);
                problems.extend(parsed.problems);
                parsed_in_full.extend(parsed.document);
                load.add(parsed.load);
                if let Err(excess) = Limit::FILE.check(&load) {
                    problems.push(excess.in_file(file));
                    break;
                }
            }
        }
        problems.retain(Problem::is_error);
        if !problems.is_empty() {
            return Err(problems);
        }
        for document in parsed_in_full {
            for item in flatten(document.value) {
                crds.extend(Crd::new(&item.value, release));
            }
        }
        Ok(crds)
    }

    /// `None` if the document is no CRD, or cannot be read without its schemas.
    fn with_unparsed_schemas(source: &Source, release: &Release) -> Option<Crd> {
        let outline = Source::new(&source.file().into(), &without_schemas(source.text()), 1);
        let document = yaml::parse(outline, Duplicates::Warn).document?;
        let crd = Crd::new(&document.value, release)?;
        Some(Crd {
            unparsed: Some(source.clone()),
            versions: OnceLock::new(),
            ..crd
        })
    }

    pub fn version(&self, name: &str) -> Result<Option<&CrdVersion>, Problem> {
        Ok(self.versions()?.iter().find(|version| version.name == name))
    }

    /// The same CRD, with each version's `openAPIV3Schema` changed.
    pub fn with_schemas(
        &self,
        change: impl Fn(&Value) -> Result<Value, Problem>,
    ) -> Result<Crd, Problem> {
        let mut versions = Vec::new();
        for version in self.versions()? {
            versions.push(CrdVersion {
                name: version.name.clone(),
                source: change(&version.source)?,
                ignores_status: version.ignores_status,
                scale: version.scale.clone(),
                server: version.server.clone(),
                deprecation: version.deprecation.clone(),
                compiled: OnceLock::new(),
            });
        }
        Ok(Crd {
            of: self.of.clone(),
            plural: self.plural.clone(),
            served: self.served.clone(),
            storage: self.storage.clone(),
            unparsed: None,
            server: self.server.clone(),
            versions: OnceLock::from(Ok(versions)),
            ..*self
        })
    }

    pub fn versions(&self) -> Result<&[CrdVersion], Problem> {
        match self.versions.get_or_init(|| self.parse_versions()) {
            Ok(versions) => Ok(versions),
            Err(problem) => Err(problem.clone()),
        }
    }

    fn parse_versions(&self) -> Result<Vec<CrdVersion>, Problem> {
        let Some(source) = &self.unparsed else {
            return Ok(Vec::new());
        };
        let parsed = yaml::parse(source.clone(), Duplicates::Warn);
        if let Some(error) = parsed.problems.into_iter().find(Problem::is_error) {
            return Err(error);
        }
        match parsed.document {
            Some(document) => Ok(read_versions(&document.value, &self.server)),
            None => Ok(Vec::new()),
        }
    }
}

impl CrdVersion {
    pub fn schema(&self) -> &Schema {
        self.compiled
            .get_or_init(|| self.server.compile(&self.source))
    }
}

impl Schema {
    /// Compiles the `openAPIV3Schema` of a CRD's version.
    pub fn from_open_api(source: &Value, release: &Release) -> Schema {
        Server::of(release).compile(source)
    }
}

impl Server {
    fn of(release: &Release) -> Server {
        Server {
            object_meta: release.object_meta.clone(),
            minor: release.minor(),
        }
    }

    fn compile(&self, source: &Value) -> Schema {
        let mut schema = compile::structural(source, self.object_meta.clone());
        if self.minor < 36 {
            compile::drop_int32(&mut schema.root);
        }
        schema
    }
}

fn read_versions(crd: &Value, server: &Server) -> Vec<CrdVersion> {
    let versions = crd["spec"]["versions"].items().iter();
    versions
        .map(|version| CrdVersion {
            name: version["name"].text().into(),
            source: version["schema"]["openAPIV3Schema"].clone(),
            ignores_status: version["subresources"]["status"].is_set(),
            scale: version["subresources"]["scale"].clone(),
            server: server.clone(),
            deprecation: version["deprecated"]
                .is_true()
                .then(|| version["deprecationWarning"].text().into()),
            compiled: OnceLock::new(),
        })
        .collect()
}

/// Leaves out what is indented below each `openAPIV3Schema:`.
fn without_schemas(text: &str) -> String {
    let mut kept = String::new();
    // While in a schema, the indent of its key.
    let mut schema_indent = None;
    for line in text.split_inclusive('\n') {
        let indent = line.bytes().take_while(|byte| *byte == b' ').count();
        let content = &line[indent..];
        if let Some(schema_indent) = schema_indent
            && (indent > schema_indent || content.starts_with(['\n', '#']))
        {
            continue;
        }
        let starts_schema = content.trim_end() == "openAPIV3Schema:";
        schema_indent = starts_schema.then_some(indent);
        kept.push_str(line);
    }
    kept
}
