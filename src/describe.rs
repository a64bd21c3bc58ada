//! What an editor and a cluster need to know about a kind: its JSON Schema, its CRD and its controller.

use std::collections::BTreeSet;

use crate::builtins::{self, Builtin};
use crate::input::{Input, Inputs};
use crate::logic::{Kind, ParentSchema};
use crate::metacontroller::{self, Resource};
use crate::object::{GroupKind, Scope, join_api_version, split_api_version};
use crate::problem::{Code, Problem, has_errors};
use crate::render::{self, Definitions, OtherCrds, Request, Selection};
use crate::schema::{Catalog, Defaults, move_references, to_structural};
use crate::value::{Value, value};

/// One kind of one environment.
pub struct Subject<'a> {
    pub definitions: &'a Definitions,
    pub inputs: &'a Inputs,
    pub of: &'a GroupKind,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ChildType {
    api_version: String,
    kind: String,
}

impl Subject<'_> {
    /// The version to describe: that of its parents, or its CRD's last.
    pub fn version(&self) -> String {
        if let Some(parent) = self.inputs.list(self.of, None).first() {
            return parent.object.version().into();
        }
        let served = self.definitions.catalog.versions(self.of);
        served.last().copied().unwrap_or(builtins::VERSION).into()
    }

    /// The schema that the kind's CRD in `catalog` has for the version to describe, if there is one.
    fn schema_in(&self, catalog: &Catalog) -> Result<Option<Value>, Problem> {
        let Some(crd) = catalog.crd(self.of) else {
            return Ok(None);
        };
        let version = crd.version(&self.version())?;
        Ok(version.map(|version| version.source.clone()))
    }

    /// `None` if the kind has no schema.
    pub fn json_schema(&self, kind: &Kind) -> Result<Option<Value>, Problem> {
        let of = self.of;
        let version = self.version();
        let schema = match &kind.schema {
            ParentSchema::Spec(spec) => Some(around_spec(spec.source.clone())),
            ParentSchema::Crd(catalog) => self.schema_in(catalog)?,
            ParentSchema::None | ParentSchema::OwnChecks | ParentSchema::Unloaded => None,
        };
        let Some(mut schema) = schema else {
            return Ok(None);
        };
        let in_metadata = match kind.scope {
            Scope::Cluster => vec!["name"],
            Scope::Namespaced => vec!["name", "namespace"],
        };
        let mut required = vec!["apiVersion", "kind", "metadata"];
        if schema["required"].items().contains(&"spec".into())
            || schema.at("properties.spec.required").is_set()
        {
            required.push("spec");
        }
        schema.merge(&value!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": of.kind,
            "required": required,
            "properties": {
                "apiVersion": {"const": join_api_version(&of.group, &version)},
                "kind": {"const": of.kind},
                "metadata": {"type": "object", "required": in_metadata},
            },
        }));
        Ok(Some(schema))
    }

    pub fn crd(&self, kind: &Kind) -> Result<Value, Problem> {
        let schema = self.structural_schema(kind)?;
        let of = self.of;
        let plural = self.definitions.catalog.plural(of);
        let column = |name: &str, kind: &str, path: &str| value!({"name": name, "type": kind, "jsonPath": path});
        let columns = [
            column("Phase", "string", ".status.phase"),
            column("Message", "string", ".status.message"),
            column("Age", "date", ".metadata.creationTimestamp"),
        ];
        Ok(value!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.{}", of.group)},
            "spec": {
                "group": of.group,
                "names": {"kind": of.kind, "plural": plural, "singular": of.kind.to_lowercase()},
                "scope": format!("{:?}", kind.scope),
                "versions": [{
                    "name": self.version(),
                    "served": true,
                    "storage": true,
                    "subresources": {"status": {}},
                    "additionalPrinterColumns": columns,
                    "schema": {"openAPIV3Schema": schema},
                }],
            },
        }))
    }

    fn structural_schema(&self, kind: &Kind) -> Result<Value, Problem> {
        let anything = value!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
        let catalog = match &kind.schema {
            ParentSchema::Crd(own) => own,
            _ => &self.definitions.catalog,
        };
        let mut schema = if let ParentSchema::Spec(spec) = &kind.schema {
            // The server writes defaults into `spec`, which would change a frozen parent's digest.
            let defaults = if kind.freeze.is_some() {
                Defaults::Omit
            } else {
                Defaults::Keep
            };
            value!({"type": "object", "properties": {"spec": to_structural(&spec.source, defaults)}})
        } else if let Some(schema) = self.schema_in(catalog)? {
            schema
        } else {
            value!({"type": "object", "properties": {"spec": anything}})
        };
        schema.entry("properties").set("status", anything);
        Ok(schema)
    }

    /// A built-in kind knows its children's types. Another's are those that its parents in the repository yield.
    pub fn controller(
        &self,
        kind: &Kind,
        other_crds: OtherCrds,
        url: &str,
    ) -> Result<Value, Vec<Problem>> {
        let of = self.of;
        kind.servable(of)?;
        let is_of_kind = |input: &Input| input.object.id.of == *of;
        let request = Request {
            other_crds,
            repeats: false,
            ..Request::fresh(Selection::Inputs(&is_of_kind))
        };
        let mut problems = Vec::new();
        let rendered = render::render(self.definitions, self.inputs, &request, &mut problems);
        if has_errors(&problems) {
            return Err(problems);
        }
        let mut types = self.declared_types(kind)?;
        for family in &rendered.families {
            for manifest in family
                .summary
                .new_manifests
                .iter()
                .filter(|child| child.id.of != *of)
            {
                types.insert(ChildType {
                    api_version: manifest.api_version(),
                    kind: manifest.id.of.kind.to_string(),
                });
            }
        }
        if types.is_empty() {
            let message = format!("there is no telling what types of children `{of}` has");
            let hint = "they are taken from its parents in the repository; add one that uses every feature, if only to \
                        an environment with `output: false`";
            return Err(Problem::new(Code::Usage, message).hint(hint).into());
        }

        let catalog = self.definitions.cluster(&rendered.crds).catalog;
        let resource = |api_version: String, kind: &str| {
            let of = GroupKind::new(split_api_version(&api_version).0, kind);
            Resource {
                plural: catalog.plural(&of),
                of,
                api_version,
            }
        };
        let parent = resource(join_api_version(&of.group, &self.version()), &of.kind);
        let children: Vec<Resource> = types
            .into_iter()
            .map(|child| resource(child.api_version, &child.kind))
            .collect();
        Ok(metacontroller::composite_controller(
            &parent, &children, url,
        ))
    }

    fn declared_types(&self, kind: &Kind) -> Result<BTreeSet<ChildType>, Problem> {
        let mut types = BTreeSet::new();
        if let Some(name) = kind.builtin {
            for child in Builtin::find(name)?.child_types(&self.definitions.environment.values) {
                types.insert(ChildType {
                    api_version: child.api_version.into(),
                    kind: child.kind.into(),
                });
            }
        }
        Ok(types)
    }
}

/// A schema for a whole parent, from one for its `spec`.
fn around_spec(mut spec: Value) -> Value {
    spec.remove("$schema");
    spec.remove("$id");
    move_references(&mut spec, "#/properties/spec");
    value!({"type": "object", "additionalProperties": false, "properties": {"spec": spec, "status": {}}})
}
