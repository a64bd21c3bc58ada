//! A JSON Schema as a CRD's structural schema. What that cannot say is left open, for beget to check.

use crate::value::{Value, value};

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
    "x-kubernetes-validations",
];
const OPEN: &str = "x-kubernetes-preserve-unknown-fields";

pub fn to_structural(schema: &Value, with_defaults: bool) -> Value {
    let mut converted = Converter {
        root: schema,
        with_defaults,
        following: Vec::new(),
    }
    .node(schema);
    converted.set("type", "object");
    converted
}

struct Converter<'a> {
    root: &'a Value,
    with_defaults: bool,
    /// The references that are being inlined. A recursive one ends in an open node.
    following: Vec<&'a str>,
}

impl<'a> Converter<'a> {
    fn node(&mut self, schema: &'a Value) -> Value {
        let branches: Vec<&Value> = ["anyOf", "oneOf", "allOf"]
            .iter()
            .flat_map(|key| schema[key].items())
            .filter(|branch| branch["type"] != "null")
            .collect();
        let mut node = match (schema["$ref"].as_str(), &branches[..]) {
            _ if schema["type"].is_set() && branches.is_empty() => self.typed(schema),
            (Some(reference), _) if !self.following.contains(&reference) => {
                let steps = reference
                    .split('/')
                    .skip(1)
                    .map(|step| step.replace("~1", "/").replace("~0", "~"));
                self.following.push(reference);
                (
                    self.node(steps.fold(self.root, |at, step| &at[&step])),
                    self.following.pop(),
                )
                    .0
            }
            (None, [only]) if schema["type"].is_null() => self.node(only),
            _ => value!({OPEN: true}),
        };
        let default = schema
            .get("default")
            .filter(|default| self.with_defaults && default.is_set() && node["required"].is_null());
        schema
            .get("description")
            .map(|text| ("description", text))
            .into_iter()
            .chain(default.map(|default| ("default", default)))
            .for_each(|(key, value)| node.set(key, value.clone()));
        node
    }

    fn typed(&mut self, schema: &'a Value) -> Value {
        let types: Vec<&str> = schema["type"]
            .as_str()
            .into_iter()
            .chain(schema["type"].items().iter().map(Value::text))
            .filter(|name| *name != "null")
            .collect();
        let [only] = types[..] else {
            return value!({OPEN: true});
        };
        let mut node: Value = schema
            .entries()
            .iter()
            .filter(|(key, _)| KEPT.contains(&key.as_str()))
            .cloned()
            .collect();
        node.set("type", only);
        if let Some(Value::List(choices)) = node.get_mut("enum") {
            choices.retain(Value::is_set);
        }
        schema
            .get("const")
            .inspect(|only| node.set("enum", vec![(*only).clone()]));
        schema["pattern"]
            .as_str()
            .filter(|pattern| regex::Regex::new(pattern).is_ok())
            .inspect(|pattern| node.set("pattern", *pattern));
        for (exclusive, bound) in [
            ("exclusiveMinimum", "minimum"),
            ("exclusiveMaximum", "maximum"),
        ]
        .into_iter()
        .filter(|(key, _)| schema[key].as_number().is_some())
        {
            node.merge(&value!({bound: schema[exclusive], exclusive: true}));
        }
        match (
            only,
            schema["properties"].entries(),
            &schema["additionalProperties"],
        ) {
            ("array", ..) => node.set("items", self.node(&schema["items"])),
            ("object", [], each @ Value::Map(_)) => {
                node.set("additionalProperties", self.node(each))
            }
            ("object", [], _) => node.set(OPEN, true),
            ("object", properties, others) => {
                node.set(
                    "properties",
                    properties
                        .iter()
                        .map(|(name, field)| (name.clone(), self.node(field)))
                        .collect::<Value>(),
                );
                let required: Vec<Value> = schema["required"]
                    .items()
                    .iter()
                    .filter(|name| schema["properties"][name.text()]["default"].is_null())
                    .cloned()
                    .collect();
                if !required.is_empty() {
                    node.set("required", required);
                }
                if others.is_true()
                    || others.as_map().is_some()
                    || schema["patternProperties"].is_set()
                {
                    node.set(OPEN, true);
                }
            }
            _ => {}
        }
        node
    }
}
