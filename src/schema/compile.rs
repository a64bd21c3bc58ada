//! A schema's JSON to [`Node`]s.

use std::sync::Arc;

use super::{
    Bound, Condition, Dependency, Dialect, Limits, List, NamedSchemas, Node, Others,
    PatternProperty, Re2, Schema, SizeRange, Type, cel,
};
use crate::value::{Str, Value, value};

/// The keywords that [`Limits`] holds.
const LIMIT_KEYWORDS: [&str; 19] = [
    "contains",
    "dependentRequired",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "if",
    "maxItems",
    "maxLength",
    "maxProperties",
    "maximum",
    "minItems",
    "minLength",
    "minProperties",
    "minimum",
    "multipleOf",
    "not",
    "pattern",
    "patternProperties",
    "prefixItems",
    "propertyNames",
];

/// Compiles a CRD's `openAPIV3Schema`.
pub(super) fn structural(schema: &Value, object_meta: Arc<Schema>) -> Schema {
    let definitions = NamedSchemas::new(Dialect::Structural, []);
    let mut root = node(schema, &definitions);
    root.is_resource = true;
    Schema {
        root,
        definitions,
        object_meta: Some(object_meta),
    }
}

/// Before Kubernetes 1.36, the server stores any integer in a custom resource's `int32`.
pub(super) fn drop_int32(node: &mut Node) {
    if node.format == "int32" {
        node.format.clear();
    }
    for (_, property) in &mut node.properties {
        drop_int32(property);
    }
    if let Some(items) = &mut node.items {
        drop_int32(items);
    }
    if let Others::Each(each) = &mut node.others {
        drop_int32(each);
    }
}

pub(super) fn node(schema: &Value, definitions: &NamedSchemas) -> Node {
    if *schema == Value::Bool(false) {
        return node(&value!({"not": {}}), definitions);
    }
    let rules = schema["x-kubernetes-validations"].items();
    let mut compiled = Node {
        types: types(schema),
        nullable: schema["nullable"].is_true(),
        format: schema["format"].text().into(),
        description: schema["description"].text().into(),
        default: schema.get("default").cloned(),
        choices: choices(schema),
        properties: properties(schema, definitions),
        required: strings(&schema["required"]),
        list: list_type(schema),
        merge_key: merge_key(schema),
        items: items(schema, definitions),
        reference: definitions.index_of(schema["$ref"].text()),
        limits: limits(schema, definitions).map(Box::new),
        all_of: nodes(&schema["allOf"], definitions),
        any_of: nodes(&schema["anyOf"], definitions),
        one_of: nodes(&schema["oneOf"], definitions),
        rules: rules.iter().map(cel::CelRule::new).collect(),
        is_resource: schema["x-kubernetes-embedded-resource"].is_true(),
        is_embedded: schema["x-kubernetes-embedded-resource"].is_true(),
        is_atomic: schema["x-kubernetes-map-type"] == "atomic",
        keeps_unknown_fields: schema["x-kubernetes-preserve-unknown-fields"].is_true()
            || matches!(schema["additionalProperties"], Value::Bool(_)),
        ..Node::default()
    };
    if schema["x-kubernetes-int-or-string"].is_true() {
        compiled.types = vec![Type::Integer, Type::String];
        // Such a schema may name the two types again in `anyOf`.
        compiled.any_of.retain(|branch| branch.types.is_empty());
    }
    compiled.others = others(schema, &compiled, definitions);
    // What a `$ref` names is not compiled yet, so any default or rule may be behind it.
    let is_indirect = compiled.reference.is_some() || combined(schema).next().is_some();
    let may_hide_more = is_indirect && definitions.dialect == Dialect::Json;
    compiled.has_defaults = may_hide_more || has_defaults(&compiled);
    compiled.has_rules = may_hide_more || has_rules(&compiled);
    compiled.has_embedded = has_embedded(&compiled);
    compiled
}

/// The schemas that apply to the same value as this one.
pub(super) fn combined(schema: &Value) -> impl Iterator<Item = &Value> {
    let listed = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .flat_map(|key| schema[key].items());
    let single = ["not", "if", "then", "else"]
        .into_iter()
        .filter_map(|key| schema.get(key));
    listed.chain(single)
}

pub(super) fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::List(items) => items,
        _ => std::slice::from_ref(value),
    }
}

fn strings(list: &Value) -> Vec<Str> {
    list.items().iter().map(|item| item.text().into()).collect()
}

fn nodes(list: &Value, definitions: &NamedSchemas) -> Vec<Node> {
    list.items()
        .iter()
        .map(|schema| node(schema, definitions))
        .collect()
}

fn types(schema: &Value) -> Vec<Type> {
    let names = one_or_many(&schema["type"]).iter().map(Value::text);
    names.filter_map(Type::from_name).collect()
}

fn choices(schema: &Value) -> Vec<Value> {
    match schema.get("const") {
        Some(only) => vec![only.clone()],
        None => schema["enum"].items().to_vec(),
    }
}

fn properties(schema: &Value, definitions: &NamedSchemas) -> Vec<(Str, Node)> {
    let entries = schema["properties"].entries().iter();
    entries
        .map(|(key, property)| (key.clone(), node(property, definitions)))
        .collect()
}

fn items(schema: &Value, definitions: &NamedSchemas) -> Option<Box<Node>> {
    match &schema["items"] {
        items @ Value::Map(_) => Some(Box::new(node(items, definitions))),
        _ => None,
    }
}

fn list_type(schema: &Value) -> List {
    match schema["x-kubernetes-list-type"].text() {
        "map" => List::Map(strings(&schema["x-kubernetes-list-map-keys"])),
        "set" => List::Set,
        _ if schema["uniqueItems"].is_true() => List::Set,
        _ => List::Atomic,
    }
}

fn merge_key(schema: &Value) -> Option<Str> {
    // There can be several, as in `merge,retainKeys`.
    let strategies = schema["x-kubernetes-patch-strategy"].text();
    if strategies.contains("merge") {
        Some(schema["x-kubernetes-patch-merge-key"].text().into())
    } else {
        None
    }
}

fn others(schema: &Value, compiled: &Node, definitions: &NamedSchemas) -> Others {
    // A field that no one declared is more often a typo than a wish, so JSON Schema is closed as a CRD is.
    let is_closed = compiled.types.contains(&Type::Object)
        && !compiled.properties.is_empty()
        && !schema["x-kubernetes-preserve-unknown-fields"].is_true();
    match &schema["additionalProperties"] {
        each @ Value::Map(_) => Others::Each(Box::new(node(each, definitions))),
        Value::Bool(false) => Others::Nothing,
        Value::Null if is_closed => Others::Undeclared,
        _ => Others::Any,
    }
}

/// The nodes for a value's fields and items.
fn children(node: &Node) -> impl Iterator<Item = &Node> {
    let properties = node.properties.iter().map(|(_, property)| property);
    properties
        .chain(node.items.as_deref())
        .chain(node.others.each())
}

fn has_defaults(node: &Node) -> bool {
    children(node).any(|child| child.has_defaults || child.default.is_some())
}

fn has_embedded(node: &Node) -> bool {
    node.is_embedded || children(node).any(|child| child.has_embedded)
}

fn has_rules(node: &Node) -> bool {
    !node.rules.is_empty() || children(node).any(|child| child.has_rules)
}

fn limits(schema: &Value, definitions: &NamedSchemas) -> Option<Limits> {
    let has_keyword = schema
        .entries()
        .iter()
        .any(|(key, _)| LIMIT_KEYWORDS.contains(&key.as_str()));
    // Before the draft of 2020, `prefixItems` was spelled as a list under `items`.
    if !has_keyword && schema["items"].items().is_empty() {
        return None;
    }
    let mut prefix_items = nodes(&schema["prefixItems"], definitions);
    prefix_items.extend(nodes(&schema["items"], definitions));
    Some(Limits {
        minimum: bound(&schema["minimum"], &schema["exclusiveMinimum"]),
        maximum: bound(&schema["maximum"], &schema["exclusiveMaximum"]),
        multiple_of: schema["multipleOf"].as_number().filter(|step| *step > 0.0),
        length: size_range(&schema["minLength"], &schema["maxLength"]),
        item_count: size_range(&schema["minItems"], &schema["maxItems"]),
        property_count: size_range(&schema["minProperties"], &schema["maxProperties"]),
        pattern: schema["pattern"].as_str().map(Re2::new),
        pattern_properties: pattern_properties(schema, definitions),
        property_names: schema
            .get("propertyNames")
            .map(|names| node(names, definitions)),
        prefix_items,
        contains: schema.get("contains").map(|item| node(item, definitions)),
        dependent_required: dependencies(schema),
        not: schema.get("not").map(|not| node(not, definitions)),
        condition: condition(schema, definitions),
    })
}

/// OpenAPI marks a bound as exclusive. JSON Schema gives the exclusive bound itself.
fn bound(plain: &Value, exclusive: &Value) -> Option<Bound> {
    if let Some(number) = exclusive.as_number() {
        Some(Bound::Exclusive(number))
    } else if exclusive.is_true() {
        plain.as_number().map(Bound::Exclusive)
    } else {
        plain.as_number().map(Bound::Inclusive)
    }
}

fn size_range(min: &Value, max: &Value) -> SizeRange {
    SizeRange {
        min: min.as_int(),
        max: max.as_int(),
    }
}

fn pattern_properties(schema: &Value, definitions: &NamedSchemas) -> Vec<PatternProperty> {
    let entries = schema["patternProperties"].entries().iter();
    entries
        .map(|(pattern, property)| PatternProperty {
            key: Re2::new(pattern),
            node: node(property, definitions),
        })
        .collect()
}

fn dependencies(schema: &Value) -> Vec<Dependency> {
    let mut dependencies = Vec::new();
    for (key, required) in schema["dependentRequired"].entries() {
        for requires in strings(required) {
            let key = key.clone();
            dependencies.push(Dependency { key, requires });
        }
    }
    dependencies
}

fn condition(schema: &Value, definitions: &NamedSchemas) -> Option<Condition> {
    Some(Condition {
        test: node(schema.get("if")?, definitions),
        then: node(&schema["then"], definitions),
        otherwise: node(&schema["else"], definitions),
    })
}
