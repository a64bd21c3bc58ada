//! Spells out in a kind's JSON Schema the rules that beget takes from CRDs, which an editor's validator does not know.

use crate::schema::rebase_references;
use crate::value::{Value, value};

/// The keywords whose schemas describe the same value as the schema that has them.
const COMBINING: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "if", "then", "else"];

/// Whether other schemas may declare more fields of the same mapping.
#[derive(Clone, Copy, PartialEq)]
enum Fields {
    AllHere,
    AlsoElsewhere,
}

/// `schema` describes whole parents: those of one version, or with `oneOf`, of several.
pub fn for_editors(mut schema: Value) -> Value {
    let is_of_versions = schema.at("properties.apiVersion.enum").is_set();
    if !is_of_versions {
        adapt_parent(&mut schema);
        // It may stand for every version.
        schema
            .entry("properties")
            .set("apiVersion", value!({"type": "string"}));
        return schema;
    }
    // With `oneOf`, an editor may explain a fault by the rules of another version.
    let mut branches = Vec::new();
    let mut versions = schema.remove("oneOf").unwrap_or_default();
    for (index, version) in versions.items_mut().iter_mut().enumerate() {
        rebase_references(
            version,
            &format!("#/oneOf/{index}"),
            &format!("#/allOf/{index}/then"),
        );
        adapt_parent(version);
        let test = value!({"properties": {"apiVersion": version.at("properties.apiVersion")}});
        branches.push(value!({"if": test, "then": version}));
    }
    adapt_parent(&mut schema);
    schema.set("allOf", branches);
    schema
}

fn adapt_parent(schema: &mut Value) {
    let definitions = if schema.find(&mut extends_a_reference).is_some() {
        Fields::AlsoElsewhere
    } else {
        Fields::AllHere
    };
    adapt(schema, Fields::AlsoElsewhere, definitions);
    // The namespace may come from beget.yaml.
    let metadata = schema.entry("properties").entry("metadata");
    metadata.set("required", value!(["name"]));
}

fn extends_a_reference(schema: &Value) -> bool {
    let has_own_fields = schema["$ref"].is_set() && schema["properties"].is_set();
    has_own_fields || schema["allOf"].items().len() > 1
}

/// `definitions` holds for every schema in `$defs`.
fn adapt(schema: &mut Value, fields: Fields, definitions: Fields) {
    if schema.as_map().is_none() {
        return;
    }
    if fields == Fields::AllHere && is_closed(schema) {
        schema.set("additionalProperties", false);
    }
    allow_null(schema);
    excuse_defaults(schema);
    let Value::Map(keywords) = schema else {
        return;
    };
    for (keyword, below) in keywords.iter_mut() {
        match (keyword.as_str(), below) {
            ("properties" | "patternProperties", Value::Map(named)) => {
                // A resource's `metadata` only narrows the standard one.
                for (_, property) in named.iter_mut().filter(|(name, _)| *name != "metadata") {
                    adapt(property, Fields::AllHere, definitions);
                }
            }
            ("$defs" | "definitions", Value::Map(named)) => {
                for (_, definition) in named.iter_mut() {
                    adapt(definition, definitions, definitions);
                }
            }
            ("items" | "additionalProperties", each) => adapt(each, Fields::AllHere, definitions),
            ("allOf" | "anyOf" | "oneOf", Value::List(parts)) => {
                for part in parts {
                    adapt(part, Fields::AlsoElsewhere, definitions);
                }
            }
            _ => {}
        }
    }
}

fn is_closed(schema: &Value) -> bool {
    let mut widening = COMBINING.iter().chain(&["$ref", "additionalProperties"]);
    schema["type"] == "object"
        && !schema["properties"].entries().is_empty()
        && !schema["x-kubernetes-preserve-unknown-fields"].is_true()
        && !schema["x-kubernetes-embedded-resource"].is_true()
        && widening.all(|keyword| schema[*keyword].is_null())
}

fn allow_null(schema: &mut Value) {
    if !schema["nullable"].is_true() {
        return;
    }
    if let Some(name) = schema["type"].as_str() {
        schema.set("type", value!([name, "null"]));
    }
    if let Some(Value::List(choices)) = schema.get_mut("enum")
        && !choices.contains(&Value::Null)
    {
        choices.push(Value::Null);
    }
}

/// Defaults are filled in before a parent is checked.
fn excuse_defaults(schema: &mut Value) {
    let mut required = schema["required"].items().to_vec();
    required.retain(|name| schema["properties"][name.text()]["default"].is_null());
    if required.len() < schema["required"].items().len() {
        schema.set("required", required);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::from_json;

    #[test]
    fn the_rules_of_a_crd_are_spelled_out() {
        let cases = [
            (
                "declared fields are the only ones",
                r#"{"type":"object","properties":{"a":{}}}"#,
                r#"{"additionalProperties":false,"properties":{"a":{}},"type":"object"}"#,
            ),
            (
                "unless unknown ones are kept",
                r#"{"type":"object","properties":{"a":{}},"x-kubernetes-preserve-unknown-fields":true}"#,
                r#"{"properties":{"a":{}},"type":"object","x-kubernetes-preserve-unknown-fields":true}"#,
            ),
            (
                "or another schema declares more",
                r#"{"type":"object","properties":{"a":{}},"allOf":[{"type":"object","properties":{"b":{}}}]}"#,
                r#"{"allOf":[{"properties":{"b":{}},"type":"object"}],"properties":{"a":{}},"type":"object"}"#,
            ),
            (
                "null is a value of its own",
                r#"{"items":{"type":"string","enum":["a"],"nullable":true}}"#,
                r#"{"items":{"enum":["a",null],"nullable":true,"type":["string","null"]}}"#,
            ),
            (
                "a field with a default may be left out",
                r#"{"required":["a","b"],"properties":{"a":{"default":0}}}"#,
                r#"{"properties":{"a":{"default":0}},"required":["b"]}"#,
            ),
        ];
        for (name, spec, expected) in cases {
            let spec = from_json(spec.as_bytes()).unwrap();
            let adapted = for_editors(value!({"properties": {"spec": spec}}));
            assert_eq!(
                adapted.at("properties.spec").to_string(),
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn a_version_is_picked_before_it_is_checked() {
        let metadata = value!({"required": ["name"]});
        let version = |reference: &str| value!({"properties": {"apiVersion": {"const": "a/v1"}, "metadata": metadata, "spec": {"$ref": reference}}});
        let heading = value!({"apiVersion": {"enum": ["a/v1"]}, "metadata": metadata});
        let test = value!({"properties": {"apiVersion": {"const": "a/v1"}}});
        assert_eq!(
            for_editors(value!({"properties": heading, "oneOf": [version("#/oneOf/0/$defs/a")]})),
            value!({"properties": heading, "allOf": [{"if": test, "then": version("#/allOf/0/then/$defs/a")}]})
        );
    }
}
