//! Reads the files under a kind's `schema`: a JSON Schema for `spec`, one for a whole parent, or a CRD.

use super::{ParentSchema, SpecSchema, Version, VersionListing, Versions};
use crate::config::{Place, SchemaFiles};
use crate::object::{GroupKind, Scope, split_api_version};
use crate::problem::{Code, Problem, Severity, has_errors};
use crate::schema::{Crd, Release, Schema, idle_parts, rebase_references};
use crate::tree::{self, Tree};
use crate::value::{Value, value};
use crate::yaml::{self, Document};

pub struct SchemaReader<'a> {
    pub files: &'a dyn Tree,
    pub of: &'a GroupKind,
    pub release: &'a Release,
    pub warnings: &'a mut Vec<Problem>,
}

/// What one file holds.
enum Content {
    ForAnyVersion(Box<SpecSchema>),
    Versions(Versions),
}

impl SchemaReader<'_> {
    /// `place` is that of `schema` in beget.yaml.
    pub fn read(
        &mut self,
        named: &SchemaFiles,
        place: &Place,
    ) -> Result<ParentSchema, Vec<Problem>> {
        match named {
            SchemaFiles::One(file) => Ok(match self.read_file(file, place)? {
                Content::ForAnyVersion(schema) => ParentSchema::lazily(|| *schema),
                Content::Versions(versions) => ParentSchema::Versions(versions),
            }),
            SchemaFiles::ByVersion(files) => {
                let mut parts = Vec::new();
                let mut problems = Vec::new();
                for (name, file) in files {
                    match self.read_version(name, file, &place.below(name.as_str())) {
                        Ok(part) => parts.push(part),
                        Err(found) => problems.extend(found),
                    }
                }
                if !problems.is_empty() {
                    return Err(problems);
                }
                Ok(ParentSchema::Versions(joined(parts)))
            }
        }
    }

    /// The result has just that version. A file of one version gives its schema under any name.
    fn read_version(
        &mut self,
        name: &str,
        file: &str,
        place: &Place,
    ) -> Result<Versions, Vec<Problem>> {
        let mut versions = match self.read_file(file, place)? {
            Content::ForAnyVersion(schema) => Versions::new(vec![version(name, *schema)]),
            Content::Versions(versions) => versions,
        };
        if let [only] = &mut versions.all[..] {
            only.listing.name = name.into();
        }
        let names: Vec<&str> = versions.all.iter().map(|one| &*one.listing.name).collect();
        if !names.contains(&name) {
            let problem = place.error(format!("`{file}` has no version `{name}`"));
            return Err(problem.choose_from(name, names).into());
        }
        versions.all.retain(|one| one.listing.name == name);
        Ok(versions)
    }

    fn read_file(&mut self, file: &str, place: &Place) -> Result<Content, Vec<Problem>> {
        let bytes = tree::read_inside(self.files, file).map_err(|problem| place.blame(problem))?;
        let document = match yaml::read_one(file, &bytes) {
            Ok(document) => document,
            Err(problems) => self.own_crd_among(file, &bytes).ok_or(problems)?,
        };
        for mut problem in idle_parts(&document.value) {
            // The rest of the schema works without that part.
            problem.severity = Severity::Warning;
            self.warnings.push(document.source.place(problem));
        }
        let content = self.interpret(document.value);
        Ok(content.map_err(|problem| document.source.place(problem))?)
    }

    /// An operator's CRDs often come in one file.
    fn own_crd_among(&self, file: &str, bytes: &[u8]) -> Option<Document> {
        let mut problems = Vec::new();
        let documents = yaml::read(file, bytes, &mut problems);
        if has_errors(&problems) {
            return None;
        }
        documents.into_iter().find(|document| {
            Crd::new(&document.value, self.release).is_some_and(|crd| crd.of == *self.of)
        })
    }

    /// An error's path points into `file`.
    fn interpret(&self, file: Value) -> Result<Content, Problem> {
        // No keyword of JSON Schema has these names, so as a schema this would let anything pass.
        if file["apiVersion"].as_str().is_some() && file["kind"].as_str().is_some() {
            return self.versions_of_crd(&file).map(Content::Versions);
        }
        let wholes = self.whole_schemas(&file);
        if wholes.is_empty() {
            let schema = SpecSchema::compile(file, self.release)?;
            return Ok(Content::ForAnyVersion(Box::new(schema)));
        }
        // Its parts are about to move, so this is the last chance to point at a fault.
        Schema::from_json_schema(&file)?;
        let scope = scope_as_printed(&file);
        let mut all = Vec::new();
        for whole in wholes {
            let names = version_names(&whole);
            if names.is_empty() {
                let schema = SpecSchema::from_whole(whole, self.release)?;
                return Ok(Content::ForAnyVersion(Box::new(schema)));
            }
            for name in names {
                let mut one = version(&name, SpecSchema::from_whole(whole.clone(), self.release)?);
                if let Some(warning) = &mut one.listing.deprecation {
                    *warning = whole["deprecationMessage"].text().into();
                }
                all.push(one);
            }
        }
        Ok(Content::Versions(Versions {
            scope,
            ..Versions::new(all)
        }))
    }

    fn versions_of_crd(&self, file: &Value) -> Result<Versions, Problem> {
        let Some(crd) = Crd::new(file, self.release) else {
            if file["kind"] == "CustomResourceDefinition" {
                let message = "this CRD lacks `spec.group` or `spec.names.kind`";
                return Err(Problem::new(Code::Schema, message).field("spec"));
            }
            let message = format!("this is a `{}`, not a schema", file["kind"].text());
            let hint = "`schema` takes a JSON Schema or a CustomResourceDefinition";
            return Err(Problem::new(Code::Schema, message).field("kind").hint(hint));
        };
        let mut all = Vec::new();
        for listing in VersionListing::all_of(&crd) {
            if let Some(found) = crd.version(&listing.name)?
                && found.source.is_set()
            {
                let schema = SpecSchema::from_crd(found.source.clone(), self.release)?;
                all.push(Version { listing, schema });
            }
        }
        if all.is_empty() || all.len() < file["spec"]["versions"].items().len() {
            let message = "a CRD needs `versions`, each with a `schema.openAPIV3Schema`";
            return Err(Problem::new(Code::Schema, message).field("spec.versions"));
        }
        Ok(Versions {
            plural: (crd.of.kind == self.of.kind).then(|| crd.plural.clone()),
            scope: Some(crd.scope),
            ..Versions::new(all)
        })
    }

    /// The file itself, or each version in its `oneOf`. There are none if it is a schema for `spec`.
    fn whole_schemas(&self, file: &Value) -> Vec<Value> {
        if !self.describes_whole_parent(file) {
            return Vec::new();
        }
        let branches = file["oneOf"].items();
        let is_version = |branch: &Value| {
            self.describes_whole_parent(branch) && !version_names(branch).is_empty()
        };
        if branches.is_empty() || !branches.iter().all(is_version) {
            return vec![file.clone()];
        }
        let mut wholes = branches.to_vec();
        for (index, whole) in wholes.iter_mut().enumerate() {
            rebase_references(whole, &format!("#/oneOf/{index}"), "#");
        }
        wholes
    }

    /// A `spec` may hold an object too. So the schema must name this kind, or be what `beget schema` prints for another.
    fn describes_whole_parent(&self, schema: &Value) -> bool {
        let [kind] = constants(schema.at("properties.kind")) else {
            return false;
        };
        let is_printed = *kind == schema["title"] && !version_names(schema).is_empty();
        schema.at("properties.apiVersion").is_set() && (kind.text() == self.of.kind || is_printed)
    }
}

fn version(name: &str, schema: SpecSchema) -> Version {
    let mut listing = VersionListing::served(name);
    if schema.is_deprecated() {
        listing.deprecation = Some(schema.source["deprecationMessage"].text().into());
    }
    Version { listing, schema }
}

/// No one file knows all the versions, so none has a say in which is stored.
fn joined(parts: Vec<Versions>) -> Versions {
    let plural = parts.iter().find_map(|part| part.plural.clone());
    let scope = parts.iter().find_map(|part| part.scope);
    let mut all: Vec<Version> = parts.into_iter().flat_map(|part| part.all).collect();
    for version in &mut all {
        version.listing.is_storage = false;
    }
    Versions {
        plural,
        scope,
        ..Versions::new(all)
    }
}

/// The only values that a schema allows, if it lists them.
fn constants(schema: &Value) -> &[Value] {
    match schema.get("const") {
        Some(only) => std::slice::from_ref(only),
        None => schema["enum"].items(),
    }
}

fn version_names(whole: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for api_version in constants(whole.at("properties.apiVersion")) {
        let (_, name) = split_api_version(api_version.text());
        names.push(name.to_owned());
    }
    names
}

/// `beget schema` asks for a namespace unless the kind is cluster-scoped.
fn scope_as_printed(whole: &Value) -> Option<Scope> {
    let has_only_a_name =
        *whole.at("properties.metadata") == value!({"type": "object", "required": ["name"]});
    let is_printed = whole["title"] == *whole.at("properties.kind.const");
    (is_printed && has_only_a_name).then_some(Scope::Cluster)
}
