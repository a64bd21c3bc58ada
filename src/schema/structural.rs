//! A JSON Schema as a CRD's structural schema. What that cannot say is left open, for beget to check.

use super::compile::one_or_many;
use crate::value::{Value, pointer_steps, value};

/// The keywords that mean the same in both.
const KEPT: [&str; 12] = [
    "description",
    "enum",
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "x-kubernetes-map-type",
];
pub(super) const RULES: &str = "x-kubernetes-validations";
pub(super) const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
pub(super) const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

/// What becomes of the schema's `default` keywords.
#[derive(Clone, Copy, PartialEq)]
pub enum Defaults {
    Keep,
    Omit,
}

pub fn to_structural(schema: &Value, defaults: Defaults) -> Value {
    let mut converter = Converter {
        root: schema,
        defaults,
        following: Vec::new(),
    };
    let mut converted = converter.node(schema);
    converted.set("type", "object");
    converted
}

struct Converter<'a> {
    root: &'a Value,
    defaults: Defaults,
    /// The references that are being inlined. A recursive one ends in an open node.
    following: Vec<&'a str>,
}

impl<'a> Converter<'a> {
    fn node(&mut self, schema: &'a Value) -> Value {
        let mut node = self.structure(schema);
        if let Some(description) = schema.get("description") {
            node.set("description", description.clone());
        }
        // The server cannot compile a rule for a value of no type.
        if schema[RULES].is_set() && (node["type"].is_set() || node[INT_OR_STRING].is_set()) {
            let rules = [node[RULES].items(), schema[RULES].items()].concat();
            node.set(RULES, rules);
        }
        // The API server refuses a CRD with a default that lacks a required field.
        let default = &schema["default"];
        if self.defaults == Defaults::Keep && default.is_set() && node["required"].is_null() {
            node.set("default", default.clone());
        }
        node
    }

    fn structure(&mut self, schema: &'a Value) -> Value {
        if schema[INT_OR_STRING].is_true() {
            return value!({INT_OR_STRING: true});
        }
        let branches: Vec<&Value> = ["anyOf", "oneOf", "allOf"]
            .iter()
            .flat_map(|key| schema[key].items())
            .filter(|branch| branch["type"] != "null")
            .collect();
        let has_type = schema["type"].is_set();
        if has_type && branches.is_empty() {
            return self.typed(schema);
        }
        if let Some(reference) = schema["$ref"].as_str() {
            return self.inline(reference);
        }
        match branches[..] {
            [only] if !has_type => self.node(only),
            _ => open_node(),
        }
    }

    fn inline(&mut self, reference: &'a str) -> Value {
        if self.following.contains(&reference) {
            return open_node();
        }
        let mut referenced = self.root;
        for step in pointer_steps(reference) {
            referenced = &referenced[&step];
        }
        self.following.push(reference);
        let node = self.node(referenced);
        self.following.pop();
        node
    }

    fn typed(&mut self, schema: &'a Value) -> Value {
        let types: Vec<&str> = one_or_many(&schema["type"])
            .iter()
            .map(Value::text)
            .filter(|name| *name != "null")
            .collect();
        let [type_name] = types[..] else {
            return open_node();
        };
        let mut node = constraints(schema);
        node.set("type", type_name);
        match type_name {
            "array" => {
                node.set("items", self.node(&schema["items"]));
                keep_list_type(schema, &mut node);
            }
            "object" if schema["properties"].entries().is_empty() => {
                self.add_free_keys(schema, &mut node)
            }
            "object" => self.add_properties(schema, &mut node),
            _ => {}
        }
        node
    }

    fn add_free_keys(&mut self, schema: &'a Value, node: &mut Value) {
        match &schema["additionalProperties"] {
            each @ Value::Map(_) => node.set("additionalProperties", self.node(each)),
            _ => node.set(OPEN, true),
        }
    }

    fn add_properties(&mut self, schema: &'a Value, node: &mut Value) {
        let properties = &schema["properties"];
        for (name, property) in properties.entries() {
            node.entry("properties").set(name, self.node(property));
        }
        let required: Vec<Value> = schema["required"]
            .items()
            .iter()
            .filter(|name| properties[name.text()]["default"].is_null())
            .cloned()
            .collect();
        if !required.is_empty() {
            node.set("required", required);
        }
        // A CRD cannot give a schema for other fields beside its `properties`.
        let others = &schema["additionalProperties"];
        let allows_others = others.is_true() || others.as_map().is_some() || schema[OPEN].is_true();
        if allows_others || schema["patternProperties"].is_set() {
            node.set(OPEN, true);
        }
    }
}

/// A rule with `oldSelf` needs a list's keys. The server refuses a key that an item may lack, and a set of mappings.
fn keep_list_type(schema: &Value, node: &mut Value) {
    let item = &node["items"];
    let is_always_set = |key: &Value| {
        item["required"].items().contains(key) || item["properties"][key.text()]["default"].is_set()
    };
    let keys = schema[LIST_KEYS].items();
    let is_scalar = !matches!(item["type"].text(), "" | "object" | "array");
    match schema[LIST_TYPE].text() {
        "map" if !keys.is_empty() && keys.iter().all(is_always_set) => {
            node.set(LIST_TYPE, "map");
            node.set(LIST_KEYS, keys.to_vec());
        }
        "set" if is_scalar => node.set(LIST_TYPE, "set"),
        _ => {}
    }
}

fn open_node() -> Value {
    value!({OPEN: true})
}

/// The keywords that hold no schema, as OpenAPI spells them.
fn constraints(schema: &Value) -> Value {
    let mut node: Value = schema
        .entries()
        .iter()
        .filter(|(key, _)| KEPT.contains(&key.as_str()))
        .cloned()
        .collect();
    if let Some(Value::List(choices)) = node.get_mut("enum") {
        choices.retain(Value::is_set);
    }
    if let Some(only) = schema.get("const") {
        node.set("enum", vec![only.clone()]);
    }
    if let Some(pattern) = schema["pattern"].as_str()
        && regex::Regex::new(pattern).is_ok()
    {
        node.set("pattern", pattern);
    }
    // JSON Schema gives an exclusive bound itself. OpenAPI marks the plain bound as exclusive.
    for (exclusive, plain) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if schema[exclusive].as_number().is_some() {
            node.set(plain, schema[exclusive].clone());
            node.set(exclusive, true);
        }
    }
    node
}
