//! A schema's JSON to [`Node`]s.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::format::Pattern;
use super::{
    Body, Definitions, Dialect, Limits, List, Node, Others, Schema, Type, cel, kubernetes,
};
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Str, Value, from_json, value};

impl Definitions {
    pub(super) fn new(
        dialect: Dialect,
        bodies: impl IntoIterator<Item = (String, Body)>,
    ) -> Arc<Definitions> {
        let (names, bodies) = bodies
            .into_iter()
            .map(|(name, body)| (name, (body, OnceLock::new())))
            .unzip();
        Arc::new(Definitions {
            dialect,
            names,
            bodies,
        })
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.names
            .binary_search_by(|other| other.as_str().cmp(name))
            .ok()
    }

    pub(super) fn node(&self, index: usize) -> &Node {
        let (body, node) = &self.bodies[index];
        node.get_or_init(|| match body {
            Body::Parsed(schema) => compile(schema, self),
            Body::Embedded(json) => {
                let mut node = compile(
                    &from_json(json.as_bytes()).expect("embedded schemas are JSON"),
                    self,
                );
                kubernetes::correct(&self.names[index], &mut node);
                node
            }
        })
    }
}

pub(super) fn json_schema(schema: &Value) -> Result<Schema, Problem> {
    let mut referred = BTreeMap::new();
    inspect(schema, schema, &mut referred)?;
    for (name, body) in &referred {
        if leads_to(name, body, &referred, 0) {
            return Err(Problem::new(
                Code::Schema,
                format!("`{name}` refers to itself without going into a field"),
            ));
        }
    }
    let bodies = referred
        .into_iter()
        .map(|(name, body)| (name.to_owned(), Body::Parsed(body.clone())));
    let definitions = Definitions::new(Dialect::Json, bodies);
    Ok(Schema {
        root: compile(schema, &definitions),
        definitions,
        object_meta: None,
    })
}

pub(super) fn structural(schema: &Value, object_meta: Arc<Schema>) -> Schema {
    let definitions = Definitions::new(Dialect::Structural, []);
    Schema {
        root: Node {
            is_resource: true,
            ..compile(schema, &definitions)
        },
        definitions,
        object_meta: Some(object_meta),
    }
}

/// The schemas that apply to the same value as this one.
fn combined(schema: &Value) -> impl Iterator<Item = &Value> {
    let lists = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .flat_map(|key| schema[key].items());
    lists.chain(
        ["not", "if", "then", "else"]
            .into_iter()
            .filter_map(|key| schema.get(key)),
    )
}

fn leads_to(name: &str, schema: &Value, referred: &BTreeMap<&str, &Value>, depth: usize) -> bool {
    let next = referred.get(schema["$ref"].text()).copied();
    schema["$ref"] == name
        || depth > 64
        || next
            .into_iter()
            .chain(combined(schema))
            .any(|next| leads_to(name, next, referred, depth + 1))
}

/// Finds what `$ref`s name, and refuses what is not a schema.
fn inspect<'a>(
    root: &'a Value,
    schema: &'a Value,
    referred: &mut BTreeMap<&'a str, &'a Value>,
) -> Result<(), Problem> {
    let fault = |at: &Value, message: String| {
        Problem::new(Code::Schema, message).field(root.path_of(at).unwrap_or_default())
    };
    if !matches!(schema, Value::Map(_) | Value::Bool(_)) {
        return Err(fault(
            schema,
            format!("expected a schema, found {}", schema.type_name()),
        ));
    }
    if let Some(name) = one_or_many(&schema["type"])
        .iter()
        .find(|name| !Type::NAMES.iter().any(|(known, _)| *name == known))
    {
        return Err(fault(name, format!("{name} is not a type"))
            .choose_from(name.text(), Type::NAMES.map(|(name, _)| name)));
    }
    if let Some(name) = schema["$ref"]
        .as_str()
        .filter(|name| !referred.contains_key(name))
    {
        let step = |path: FieldPath, part: &str| match path.follow(root) {
            Some(Value::List(_)) => path.index(part.parse().unwrap_or(usize::MAX)),
            _ => path.key(&part.replace("~1", "/").replace("~0", "~")),
        };
        let pointer = name
            .strip_prefix('#')
            .filter(|pointer| pointer.is_empty() || pointer.starts_with('/'));
        let target = pointer.and_then(|pointer| {
            pointer
                .split('/')
                .skip(1)
                .fold(FieldPath::default(), step)
                .follow(root)
        });
        let target = target.ok_or_else(|| {
            fault(&schema["$ref"], format!("`{name}` is not in this file"))
                .hint("a `$ref` must start with `#/`, as in `#/$defs/Volume`")
        })?;
        referred.insert(name, target);
        inspect(root, target, referred)?;
    }
    let named = ["properties", "patternProperties"]
        .into_iter()
        .flat_map(|key| schema[key].entries())
        .map(|(_, value)| value);
    let direct = [
        "items",
        "prefixItems",
        "additionalProperties",
        "propertyNames",
        "contains",
    ];
    let direct = direct.into_iter().flat_map(|key| one_or_many(&schema[key]));
    named
        .chain(direct)
        .chain(combined(schema))
        .try_for_each(|child| inspect(root, child, referred))
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::List(items) => items,
        _ => std::slice::from_ref(value),
    }
}

fn strings(list: &Value) -> Vec<Str> {
    list.items().iter().map(|item| item.text().into()).collect()
}

fn compile(schema: &Value, definitions: &Definitions) -> Node {
    if *schema == Value::Bool(false) {
        return compile(&value!({"not": {}}), definitions);
    }
    let child = |schema: &Value| compile(schema, definitions);
    let children = |key: &str| schema[key].items().iter().map(child).collect::<Vec<_>>();
    let known = |name: &Value| {
        Type::NAMES
            .iter()
            .find(|(known, _)| name == known)
            .map(|(_, found)| *found)
    };
    let mut node = Node {
        types: one_or_many(&schema["type"])
            .iter()
            .filter_map(known)
            .collect(),
        nullable: schema["nullable"].is_true(),
        format: schema["format"].text().into(),
        description: schema["description"].text().into(),
        default: schema.get("default").cloned(),
        choices: schema
            .get("const")
            .map_or(schema["enum"].items(), std::slice::from_ref)
            .to_vec(),
        properties: schema["properties"]
            .entries()
            .iter()
            .map(|(key, schema)| (key.clone(), child(schema)))
            .collect(),
        required: strings(&schema["required"]),
        list: match schema["x-kubernetes-list-type"].text() {
            "map" => List::Map(strings(&schema["x-kubernetes-list-map-keys"])),
            kind if kind == "set" || schema["uniqueItems"].is_true() => List::Set,
            _ => List::Atomic,
        },
        merge_key: (schema["x-kubernetes-patch-strategy"]
            .text()
            .contains("merge"))
        .then(|| schema["x-kubernetes-patch-merge-key"].text().into()),
        items: schema["items"]
            .as_map()
            .map(|_| Box::new(child(&schema["items"]))),
        reference: definitions.find(schema["$ref"].text()),
        limits: limits(schema, definitions).map(Box::new),
        all_of: children("allOf"),
        any_of: children("anyOf"),
        one_of: children("oneOf"),
        rules: schema["x-kubernetes-validations"]
            .items()
            .iter()
            .map(cel::Rule::new)
            .collect(),
        is_resource: schema["x-kubernetes-embedded-resource"].is_true(),
        ..Node::default()
    };
    if schema["x-kubernetes-int-or-string"].is_true() {
        node.types = vec![Type::Integer, Type::String];
        node.any_of.retain(|branch| branch.types.is_empty());
    }
    // A field that no one declared is more often a typo than a wish, so JSON Schema is closed as a CRD is.
    let is_complete = node.types.contains(&Type::Object) && !node.properties.is_empty();
    node.others = match &schema["additionalProperties"] {
        Value::Map(_) => Others::Each(Box::new(child(&schema["additionalProperties"]))),
        Value::Bool(false) => Others::Nothing,
        Value::Null if is_complete && !schema["x-kubernetes-preserve-unknown-fields"].is_true() => {
            Others::Undeclared
        }
        _ => Others::Any,
    };
    let each = if let Others::Each(each) = &node.others {
        Some(&**each)
    } else {
        None
    };
    let below = || {
        node.properties
            .iter()
            .map(|(_, node)| node)
            .chain(node.items.as_deref())
            .chain(each)
    };
    let indirect = node.reference.is_some() || combined(schema).next().is_some();
    let has_defaults = below().any(|node| node.has_defaults || node.default.is_some());
    let has_rules = !node.rules.is_empty() || below().any(|node| node.has_rules);
    let may_hide_more = indirect && definitions.dialect == Dialect::Json;
    Node {
        has_defaults: has_defaults || may_hide_more,
        has_rules: has_rules || may_hide_more,
        ..node
    }
}

fn limits(schema: &Value, definitions: &Definitions) -> Option<Limits> {
    const KEYWORDS: [&str; 7] = [
        "multipleOf",
        "propertyNames",
        "prefixItems",
        "contains",
        "dependentRequired",
        "not",
        "if",
    ];
    let is_limit = |key: &str| {
        ["min", "max", "exclusive", "pattern"]
            .iter()
            .any(|start| key.starts_with(start))
            || KEYWORDS.contains(&key)
    };
    if !schema.entries().iter().any(|(key, _)| is_limit(key)) && schema["items"].items().is_empty()
    {
        return None;
    }
    let child = |schema: &Value| compile(schema, definitions);
    // OpenAPI marks a bound as exclusive. JSON Schema gives the exclusive bound itself.
    let bound = |plain: &str, exclusive: &str| match schema[exclusive].as_number() {
        Some(bound) => Some((bound, true)),
        None => Some((schema[plain].as_number()?, schema[exclusive].is_true())),
    };
    let range = |of: &str| {
        (
            schema[&*format!("min{of}")].as_int(),
            schema[&*format!("max{of}")].as_int(),
        )
    };
    let needs = |(key, needed): &(Str, Value)| {
        strings(needed)
            .into_iter()
            .map(|other| (key.clone(), other))
            .collect::<Vec<_>>()
    };
    Some(Limits {
        minimum: bound("minimum", "exclusiveMinimum"),
        maximum: bound("maximum", "exclusiveMaximum"),
        multiple_of: schema["multipleOf"].as_number().filter(|step| *step > 0.0),
        length: range("Length"),
        items: range("Items"),
        properties: range("Properties"),
        pattern: schema["pattern"].as_str().map(Pattern::new),
        pattern_properties: schema["patternProperties"]
            .entries()
            .iter()
            .map(|(key, each)| (Pattern::new(key), child(each)))
            .collect(),
        property_names: schema.get("propertyNames").map(child),
        prefix_items: schema["prefixItems"]
            .items()
            .iter()
            .chain(schema["items"].items())
            .map(child)
            .collect(),
        contains: schema.get("contains").map(child),
        dependent_required: schema["dependentRequired"]
            .entries()
            .iter()
            .flat_map(needs)
            .collect(),
        not: schema.get("not").map(child),
        condition: schema
            .get("if")
            .map(|_| ["if", "then", "else"].map(|key| child(&schema[key]))),
    })
}
