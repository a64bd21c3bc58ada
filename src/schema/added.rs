//! The fields that an extension adds to a kind's `spec`, and the schemas that result.

use super::json_schema::{follow, rebase_references};
use super::structural::{OPEN, RULES};
use super::{Defaults, Schema, to_structural};
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Str, Value, value};

/// The keywords that relate the fields of a mapping to each other.
const RELATIONS: [&str; 8] = [
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "patternProperties",
];
/// Beside `spec`, a schema for a whole parent has only these.
const OUTER_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

/// An extension's JSON Schema. The paths of all problems point into it.
pub struct AddedFields {
    document: Value,
    /// The schemas that apply to `spec` itself: the first, and those that its `$ref` and `allOf` name.
    parts: Vec<FieldPath>,
}

impl AddedFields {
    pub fn read(document: Value) -> Result<AddedFields, Problem> {
        Schema::from_json_schema(&document)?;
        let mut parts = Vec::new();
        for part in applied_with(schema_of_spec(&document), &document) {
            parts.extend(document.path_of(part));
        }
        let added = AddedFields { document, parts };
        if !added.parts().any(says_anything) {
            let example = r#"{"properties": {"owner": {"type": "string"}}}"#;
            return Err(
                Problem::new(Code::Schema, "this schema adds nothing to `spec`").hint(format!(
                    "list the fields below `properties`, as in `{example}`"
                )),
            );
        }
        Ok(added)
    }

    pub fn names(&self) -> Vec<Str> {
        self.parts().flat_map(property_names).collect()
    }

    /// A JSON Schema for `spec`, with these fields too. `kind` is for messages.
    pub fn add_to_json_schema(&self, base: &Value, kind: &str) -> Result<Value, Problem> {
        let mut spec = with_root_inlined(base);
        let existing: Vec<Str> = applied_with(&spec, &spec)
            .into_iter()
            .flat_map(property_names)
            .collect();
        if existing.is_empty() && spec["additionalProperties"].is_null() {
            // With its first `properties` it would refuse all other fields.
            spec.set("additionalProperties", true);
        }
        self.check_against(&existing, spec["additionalProperties"].is_true(), kind)?;
        self.add_to(&mut spec);
        Ok(spec)
    }

    /// A CRD's `openAPIV3Schema`, with as much of these fields as a CRD can say.
    pub fn add_to_structural(&self, base: &Value, kind: &str) -> Result<Value, Problem> {
        let mut whole = base.clone();
        let keeps_unknown_fields = whole[OPEN].is_true();
        let spec = whole.entry("properties").entry("spec");
        if spec.is_null() {
            spec.set("type", "object");
            if keeps_unknown_fields {
                spec.set(OPEN, true);
            }
        }
        self.check_against(&property_names(spec), spec[OPEN].is_true(), kind)?;
        let mut own = value!({"type": "object"});
        self.add_to(&mut own);
        for keyword in RELATIONS.into_iter().chain(["allOf"]) {
            own.remove(keyword);
        }
        add_fields(spec, &to_structural(&own, Defaults::Keep));
        Ok(whole)
    }

    /// Checks these fields of a `spec`, and lets all others pass. CEL rules on the whole `spec` are left out, as they
    /// need the others' types.
    pub fn on_their_own(&self) -> Result<Schema, Problem> {
        let mut spec = value!({"additionalProperties": true});
        self.add_to(&mut spec);
        spec.remove(RULES);
        Schema::from_json_schema(&spec)
    }

    fn parts(&self) -> impl Iterator<Item = &Value> {
        let paths = self.parts.iter();
        paths.filter_map(|path| path.follow(&self.document))
    }

    fn check_against(&self, existing: &[Str], is_open: bool, kind: &str) -> Result<(), Problem> {
        let mut known = self.names();
        known.extend_from_slice(existing);
        for (path, part) in self.parts.iter().zip(self.parts()) {
            for name in property_names(part) {
                if existing.contains(&name) {
                    let message = format!("`{kind}` has a field `spec.{name}` already");
                    return Err(Problem::new(Code::Schema, message)
                        .key(path.clone().key("properties").key(&name))
                        .hint("give yours another name; to restrict the existing field, call `fail` in `extend`"));
                }
            }
            for (index, name) in part["required"].items().iter().enumerate() {
                if !is_open && !known.iter().any(|field| field == name.text()) {
                    let message =
                        format!("`{}` is required, but is no field of `spec`", name.text());
                    return Err(Problem::new(Code::Schema, message)
                        .field(path.clone().key("required").index(index))
                        .choose_from(name.text(), known.iter().map(Str::as_str)));
                }
            }
        }
        Ok(())
    }

    /// What a `$ref` names goes below a key of its own in `$defs`, where it can clash with none of the kind's.
    fn add_to(&self, spec: &mut Value) {
        let mut key = String::from("extension");
        while spec["$defs"].get(&key).is_some() {
            key.push('_');
        }
        let mut document = self.document.clone();
        rebase_references(&mut document, "#", &format!("#/$defs/{key}"));
        for path in &self.parts {
            if let Some(part) = path.follow(&document) {
                add_fields(spec, part);
                add_relations(spec, part);
            }
        }
        if document != self.document {
            document.remove("$schema");
            document.remove("$id");
            spec.entry("$defs").set(&key, document);
        }
    }
}

/// A document may be for the whole parent, as an editor wants it.
fn schema_of_spec(document: &Value) -> &Value {
    let mut names = property_names(document);
    names.retain(|name| !OUTER_FIELDS.contains(&name.as_str()));
    if names == ["spec"] {
        &document["properties"]["spec"]
    } else {
        document
    }
}

/// A schema, and all that hold for the same value through `$ref` and `allOf`. `root` has been checked for loops.
fn applied_with<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let mut all = vec![schema];
    if let Some(referenced) = follow(root, schema["$ref"].text()) {
        all.extend(applied_with(referenced, root));
    }
    for branch in schema["allOf"].items() {
        all.extend(applied_with(branch, root));
    }
    all
}

/// Pydantic writes a recursive model as a `$ref`. What that names may refuse other fields, so it is copied to the root.
fn with_root_inlined(schema: &Value) -> Value {
    let mut inlined = schema.clone();
    if schema["properties"].is_null()
        && let Some(referenced) = follow(schema, schema["$ref"].text())
    {
        inlined.remove("$ref");
        for (keyword, value) in referenced.entries() {
            if inlined.get(keyword).is_none() {
                inlined.set(keyword, value.clone());
            }
        }
    }
    inlined
}

fn property_names(schema: &Value) -> Vec<Str> {
    let properties = schema["properties"].entries().iter();
    properties.map(|(name, _)| name.clone()).collect()
}

fn says_anything(schema: &Value) -> bool {
    let mut keywords = RELATIONS.into_iter().chain(["required", RULES]);
    !property_names(schema).is_empty() || keywords.any(|keyword| schema[keyword].is_set())
}

fn add_fields(spec: &mut Value, part: &Value) {
    for (name, property) in part["properties"].entries() {
        spec.entry("properties").set(name, property.clone());
    }
    for keyword in ["required", RULES] {
        for item in part[keyword].items() {
            append(spec.entry(keyword), item.clone());
        }
    }
}

fn add_relations(spec: &mut Value, part: &Value) {
    let relations: Value = part
        .entries()
        .iter()
        .filter(|(keyword, _)| RELATIONS.contains(&keyword.as_str()))
        .cloned()
        .collect();
    let written = relations.entries();
    if written.iter().any(|(keyword, _)| spec[keyword].is_set()) {
        append(spec.entry("allOf"), relations);
        return;
    }
    for (keyword, value) in written {
        spec.set(keyword, value.clone());
    }
}

fn append(list: &mut Value, item: Value) {
    let mut items = list.items().to_vec();
    if !items.contains(&item) {
        items.push(item);
    }
    *list = items.into();
}
