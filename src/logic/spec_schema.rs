//! The schema of one version of a kind, as a file or a built-in kind gives it.

use crate::problem::Problem;
use crate::schema::{Dialect, Release, Schema, rebase_references};
use crate::value::{Value, value};

/// Where `spec` is in the schema of a whole parent, as a `$ref` spells it.
const SPEC: &str = "#/properties/spec";
/// The keywords under which a JSON Schema keeps what its `$ref`s name.
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];

pub struct SpecSchema {
    /// The schema of `spec`, from which its `$ref`s start. It is null if the parent has no `spec`.
    pub source: Value,
    /// The same, compiled for the whole parent.
    pub of_parent: Schema,
    /// All else that the schema of a whole parent said, such as rules at its top. It is null for a schema of `spec`.
    outer: Value,
}

impl SpecSchema {
    /// From a JSON Schema for `spec`. An error's path points into `source`.
    pub fn compile(source: Value, release: &Release) -> Result<SpecSchema, Problem> {
        let of_parent = Schema::from_json_schema(&source)?.for_parent(release);
        Ok(SpecSchema {
            source,
            of_parent,
            outer: Value::Null,
        })
    }

    /// From a JSON Schema for a whole parent.
    pub fn from_whole(mut whole: Value, release: &Release) -> Result<SpecSchema, Problem> {
        // The kind may be served under another name than the file has.
        for key in ["apiVersion", "kind"] {
            whole.entry("properties").remove(key);
        }
        // A parent without a namespace has an error of its own, and one without `spec` gets an empty one.
        if let Some(metadata) = whole.entry("properties").get_mut("metadata") {
            metadata.remove("required");
        }
        move_definitions_into_spec(&mut whole);
        let mut source = whole.entry("properties").remove("spec").unwrap_or_default();
        rebase_references(&mut source, SPEC, "#");
        assemble(source, whole, Dialect::Json, release)
    }

    /// From the `openAPIV3Schema` of a CRD's version.
    pub fn from_crd(mut whole: Value, release: &Release) -> Result<SpecSchema, Problem> {
        let source = whole.entry("properties").remove("spec").unwrap_or_default();
        assemble(source, whole, Dialect::Structural, release)
    }

    /// The same with another schema for `spec`, in the same dialect.
    pub fn with_source(&self, source: Value, release: &Release) -> Result<SpecSchema, Problem> {
        if self.outer.is_null() {
            return SpecSchema::compile(source, release);
        }
        let dialect = self.of_parent.dialect();
        assemble(source, self.outer.clone(), dialect, release)
    }

    /// The schema of a whole parent, which leaves `apiVersion` and `kind` open.
    pub fn whole(&self) -> Value {
        if self.outer.is_set() {
            return around(self.source.clone(), self.outer.clone());
        }
        let outer =
            value!({"type": "object", "additionalProperties": false, "properties": {"status": {}}});
        around(self.source.clone(), outer)
    }

    /// Whether it says `deprecated: true` at its top.
    pub fn is_deprecated(&self) -> bool {
        self.source["deprecated"].is_true() || self.outer["deprecated"].is_true()
    }
}

fn assemble(
    source: Value,
    outer: Value,
    dialect: Dialect,
    release: &Release,
) -> Result<SpecSchema, Problem> {
    let whole = around(source.clone(), outer.clone());
    let of_parent = match dialect {
        Dialect::Structural => Schema::from_open_api(&whole, release),
        Dialect::Json | Dialect::Native => Schema::from_json_schema(&whole)?.for_resource(release),
    };
    Ok(SpecSchema {
        source,
        of_parent,
        outer,
    })
}

fn around(mut spec: Value, mut outer: Value) -> Value {
    if spec.is_set() {
        spec.remove("$schema");
        spec.remove("$id");
        rebase_references(&mut spec, "#", SPEC);
        outer.entry("properties").set("spec", spec);
    }
    outer
}

/// The schema of `spec` must stand alone. Pydantic puts it, and all that it names, among the definitions at the top.
fn move_definitions_into_spec(whole: &mut Value) {
    if whole.at("properties.spec").as_map().is_none() {
        return;
    }
    for keyword in DEFINITIONS {
        let Some(definitions) = whole.remove(keyword) else {
            continue;
        };
        let spec = whole.entry("properties").entry("spec");
        let reference = spec["$ref"].text().to_owned();
        for (name, definition) in definitions.entries() {
            spec.entry(keyword).set(name, definition.clone());
            if reference == format!("#/{keyword}/{name}") {
                inline(spec, definition);
            }
        }
        rebase_references(whole, &format!("#/{keyword}"), &format!("{SPEC}/{keyword}"));
    }
}

/// Puts what a schema's `$ref` names in its place, unless the two share a keyword that constrains.
fn inline(schema: &mut Value, referenced: &Value) {
    let is_shared =
        |key: &str| schema.get(key).is_some() && !matches!(key, "title" | "description");
    if referenced.as_map().is_none() || referenced.entries().iter().any(|(key, _)| is_shared(key)) {
        return;
    }
    schema.remove("$ref");
    for (key, value) in referenced.entries() {
        schema.set(key, value.clone());
    }
}
