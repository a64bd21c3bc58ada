//! A kind in all its versions, as a JSON Schema and as a CRD.

use super::Subject;
use crate::logic::{Kind, ParentSchema, SpecSchema, VersionListing};
use crate::object::{Scope, join_api_version};
use crate::problem::{Code, Problem};
use crate::schema::{Catalog, Defaults, Dialect, Shape, rebase_references, to_structural};
use crate::text::listing;
use crate::value::{Value, value};

pub(super) const DRAFT: &str = "https://json-schema.org/draft/2020-12/schema";
/// How many of the fields that storage drops a warning names.
const MOST_LOST_FIELDS: usize = 5;
/// A schema may refer to itself.
const DEEPEST_FIELD: usize = 6;

impl Subject<'_> {
    /// The versions to describe, from the best. Exactly one is the storage version.
    pub fn versions(&self, kind: &Kind) -> Vec<VersionListing> {
        let mut versions = kind.schema.versions(self.of);
        if versions.is_empty() {
            let mut only = VersionListing::served(&self.version());
            if let ParentSchema::Spec(spec) = &kind.schema
                && spec.is_deprecated()
            {
                only.deprecation = Some("".into());
            }
            versions.push(only);
        }
        if let Some(name) = self.only_version {
            versions.retain(|version| version.name == name);
        }
        let stored = versions.iter().position(|version| version.is_storage);
        for (index, version) in versions.iter_mut().enumerate() {
            version.is_storage = index == stored.unwrap_or(0);
        }
        versions
    }

    /// Several versions are the branches of a `oneOf`. `None` if the kind has no schema.
    pub fn json_schema(&self, kind: &Kind) -> Result<Option<Value>, Problem> {
        let mut branches = Vec::new();
        for version in self.versions(kind) {
            if version.is_served {
                branches.extend(self.json_schema_of(kind, &version)?);
            }
        }
        let mut schema = match &branches[..] {
            [] => return Ok(None),
            [only] => only.clone(),
            _ => self.one_of(kind, branches),
        };
        schema.set("$schema", DRAFT);
        Ok(Some(schema))
    }

    fn json_schema_of(
        &self,
        kind: &Kind,
        version: &VersionListing,
    ) -> Result<Option<Value>, Problem> {
        let whole = match &kind.schema {
            ParentSchema::Crd(catalog) => self.schema_in(catalog, &version.name)?,
            other => other.spec(&version.name).map(SpecSchema::whole),
        };
        let Some(mut schema) = whole else {
            return Ok(None);
        };
        let mut required = vec!["apiVersion".into(), "kind".into(), "metadata".into()];
        for name in schema["required"].items() {
            if !required.contains(name) {
                required.push(name.clone());
            }
        }
        if schema.at("properties.spec.required").is_set() && !required.contains(&"spec".into()) {
            required.push("spec".into());
        }
        let api_version = join_api_version(&self.of.group, &version.name);
        schema.remove("$schema");
        schema.merge(&self.heading(kind, value!({"const": api_version})));
        schema.set("required", required);
        if let Some(warning) = &version.deprecation {
            schema.set("deprecated", true);
            // Editors show this one.
            if !warning.is_empty() {
                schema.set("deprecationMessage", warning.as_str());
            }
        }
        Ok(Some(schema))
    }

    fn one_of(&self, kind: &Kind, mut branches: Vec<Value>) -> Value {
        let mut api_versions = Vec::new();
        for (index, branch) in branches.iter_mut().enumerate() {
            branch.remove("$id");
            rebase_references(branch, "#", &format!("#/oneOf/{index}"));
            api_versions.push(branch.at("properties.apiVersion.const").clone());
        }
        let mut schema = self.heading(kind, value!({"enum": api_versions}));
        schema.set("type", "object");
        schema.set("oneOf", branches);
        schema
    }

    /// What identifies a parent. `api_version` is the schema of that field.
    fn heading(&self, kind: &Kind, api_version: Value) -> Value {
        let in_metadata = match kind.scope {
            Scope::Cluster => vec!["name"],
            Scope::Namespaced => vec!["name", "namespace"],
        };
        value!({
            "title": self.of.kind,
            "properties": {
                "apiVersion": api_version,
                "kind": {"const": self.of.kind},
                "metadata": {"type": "object", "required": in_metadata},
            },
        })
    }

    pub fn crd(&self, kind: &Kind) -> Result<Value, Problem> {
        let of = self.of;
        let plural = match kind.schema.plural() {
            Some(plural) => plural.into(),
            None => self.definitions.catalog.plural(of),
        };
        let mut versions = Vec::new();
        for version in self.versions(kind) {
            versions.push(self.crd_version(kind, &version)?);
        }
        Ok(value!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", of.group)},
            "spec": {
                "group": of.group,
                "names": {"kind": of.kind, "plural": plural, "singular": of.kind.to_lowercase()},
                "scope": format!("{:?}", kind.scope),
                "versions": versions,
            },
        }))
    }

    fn crd_version(&self, kind: &Kind, version: &VersionListing) -> Result<Value, Problem> {
        let column = |name: &str, kind: &str, path: &str| value!({"name": name, "type": kind, "jsonPath": path});
        let columns = [
            column("Phase", "string", ".status.phase"),
            column("Message", "string", ".status.message"),
            column("Age", "date", ".metadata.creationTimestamp"),
        ];
        let mut entry = value!({
            "name": version.name,
            "served": version.is_served,
            "storage": version.is_storage,
            "subresources": {"status": {}},
            "additionalPrinterColumns": columns,
            "schema": {"openAPIV3Schema": self.structural_schema(kind, &version.name)?},
        });
        if let Some(warning) = &version.deprecation {
            entry.set("deprecated", true);
            if !warning.is_empty() {
                entry.set("deprecationWarning", warning.as_str());
            }
        }
        Ok(entry)
    }

    fn structural_schema(&self, kind: &Kind, version: &str) -> Result<Value, Problem> {
        let anything = value!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let catalog = match &kind.schema {
            ParentSchema::Crd(catalog) => catalog,
            _ => &self.definitions.catalog,
        };
        let mut schema = if let Some(spec) = kind.schema.spec(version) {
            // The server writes defaults into `spec`, which would change a frozen parent's digest.
            let defaults = if kind.freeze.is_some() {
                Defaults::Omit
            } else {
                Defaults::Keep
            };
            structural(spec, defaults)
        } else if let Some(schema) = self.schema_in(catalog, version)? {
            schema
        } else {
            value!({"type": "object", "properties": {"spec": anything}})
        };
        schema.entry("properties").set("status", anything);
        Ok(schema)
    }

    /// The schema that the kind's CRD in `catalog` has for a version, if there is one.
    fn schema_in(&self, catalog: &Catalog, version: &str) -> Result<Option<Value>, Problem> {
        let Some(crd) = catalog.crd(self.of) else {
            return Ok(None);
        };
        Ok(crd.version(version)?.map(|version| version.source.clone()))
    }

    /// The CRD has no conversion, so the server only relabels an object, and drops what the storage version lacks.
    pub fn lost_in_storage(&self, kind: &Kind) -> Vec<Problem> {
        let versions = self.versions(kind);
        let Some(storage) = versions.iter().find(|version| version.is_storage) else {
            return Vec::new();
        };
        let Ok(Some(stored)) = kind.schema.of(self.of, &storage.name) else {
            return Vec::new();
        };
        let mut warnings = Vec::new();
        for version in &versions {
            let Ok(Some(own)) = kind.schema.of(self.of, &version.name) else {
                continue;
            };
            let mut lost = Vec::new();
            find_lost_fields(own.root(), stored.root(), &mut Vec::new(), &mut lost);
            if lost.is_empty() {
                continue;
            }
            let message = format!(
                "a cluster stores a `{}` parent as `{}`, and so drops {}",
                version.name,
                storage.name,
                listing(lost.into_iter(), MOST_LOST_FIELDS)
            );
            let hint =
                "keep those fields in the storage version, or give the CRD a conversion webhook";
            warnings.push(Problem::warning(Code::ApiVersion, message).hint(hint));
        }
        warnings
    }
}

fn structural(spec: &SpecSchema, defaults: Defaults) -> Value {
    let mut whole = spec.whole();
    if spec.of_parent.dialect() == Dialect::Structural {
        return whole;
    }
    // The server has its own schema for these, and refuses most of what could be said of them.
    whole.entry("properties").remove("metadata");
    let mut converted = to_structural(&whole, defaults);
    if spec.source.is_set() {
        let of_spec = to_structural(&spec.source, defaults);
        converted.entry("properties").set("spec", of_spec);
    }
    // An empty `spec` stands in for a missing one.
    if let Some(Value::List(mut required)) = converted.remove("required") {
        required.retain(|name| !matches!(name.text(), "apiVersion" | "kind" | "metadata" | "spec"));
        if !required.is_empty() {
            converted.set("required", required);
        }
    }
    converted
}

fn find_lost_fields<'s>(
    own: Shape<'s>,
    stored: Shape,
    path: &mut Vec<&'s str>,
    lost: &mut Vec<String>,
) {
    let own = own.item().unwrap_or(own);
    let stored = stored.item().unwrap_or(stored);
    if path.len() >= DEEPEST_FIELD || stored.properties().next().is_none() {
        return;
    }
    for (name, field) in own.properties() {
        if path.is_empty() && matches!(name, "apiVersion" | "kind" | "metadata" | "status") {
            continue;
        }
        path.push(name);
        match stored.field(name) {
            Some(counterpart) => find_lost_fields(field, counterpart, path, lost),
            None => lost.push(format!("`{}`", path.join("."))),
        }
        path.pop();
    }
}
