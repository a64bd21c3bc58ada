//! One schema model for Kubernetes' own types, CRDs and JSON Schema, and the walks over it.

mod catalog;
mod cel;
mod compile;
mod crd;
mod defaults;
mod format;
mod kubernetes;
mod structural;
mod validate;

use std::sync::{Arc, OnceLock};

pub use catalog::{Catalog, Lookup};
pub use crd::Crd;
pub use kubernetes::Release;
pub use structural::to_structural;

use crate::problem::{Findings, Problem};
use crate::value::{Str, Value};

pub struct Schema {
    root: Node,
    definitions: Arc<Definitions>,
    /// Set for a custom resource, whose own schema leaves `metadata` to Kubernetes.
    object_meta: Option<Arc<Schema>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Kubernetes' own Go types: null and `""` mean "not set".
    Native,
    /// A CRD's structural schema.
    Structural,
    Json,
}

/// What `$ref` can name, sorted by name. Each is compiled when first used.
struct Definitions {
    dialect: Dialect,
    names: Vec<String>,
    bodies: Vec<(Body, OnceLock<Node>)>,
}

enum Body {
    Parsed(Value),
    Embedded(&'static str),
}

#[derive(Default)]
pub struct Node {
    /// JSON Schema's type names. Empty allows all.
    pub types: Vec<Type>,
    pub nullable: bool,
    pub format: Str,
    pub description: String,
    pub default: Option<Value>,
    pub choices: Vec<Value>,
    /// Sorted by name.
    pub properties: Vec<(Str, Node)>,
    pub required: Vec<Str>,
    pub list: List,
    /// The key by which a strategic merge patch pairs items, if it merges this list. Empty for a list of scalars.
    pub merge_key: Option<Str>,
    others: Others,
    items: Option<Box<Node>>,
    reference: Option<usize>,
    limits: Option<Box<Limits>>,
    all_of: Vec<Node>,
    any_of: Vec<Node>,
    one_of: Vec<Node>,
    rules: Vec<cel::Rule>,
    /// Whether this is a whole object, which may always have `apiVersion`, `kind` and `metadata`.
    is_resource: bool,
    /// Whether this node or one below it has a default or a CEL rule, so that most walks end at once.
    has_defaults: bool,
    has_rules: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Null,
    Boolean,
    Integer,
    Number,
    String,
    Array,
    Object,
}

#[derive(Default)]
pub enum List {
    #[default]
    Atomic,
    Set,
    Map(Vec<Str>),
}

/// What a mapping may hold besides its `properties`.
#[derive(Default)]
enum Others {
    #[default]
    Any,
    /// Nothing, unless a schema combined with this one declares it.
    Undeclared,
    Nothing,
    Each(Box<Node>),
}

/// The keywords that few nodes have.
#[derive(Default)]
struct Limits {
    /// Each with whether it is exclusive.
    minimum: Option<(f64, bool)>,
    maximum: Option<(f64, bool)>,
    multiple_of: Option<f64>,
    length: (Option<i64>, Option<i64>),
    items: (Option<i64>, Option<i64>),
    properties: (Option<i64>, Option<i64>),
    pattern: Option<format::Pattern>,
    pattern_properties: Vec<(format::Pattern, Node)>,
    property_names: Option<Node>,
    prefix_items: Vec<Node>,
    contains: Option<Node>,
    dependent_required: Vec<(Str, Str)>,
    not: Option<Node>,
    /// `if`, `then` and `else`.
    condition: Option<[Node; 3]>,
}

/// A place in a schema.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub node: &'a Node,
    schema: &'a Schema,
}

impl Schema {
    /// Compiles a JSON Schema. An error's path points into it.
    pub fn from_json_schema(schema: &Value) -> Result<Schema, Problem> {
        compile::json_schema(schema)
    }

    /// Turns a schema for `spec` into one for the whole parent.
    pub fn for_parent(self, release: &Release) -> Schema {
        let Node {
            has_defaults,
            has_rules,
            ..
        } = self.root;
        let properties = vec![("spec".into(), self.root)];
        let root = Node {
            properties,
            others: Others::Nothing,
            is_resource: true,
            has_defaults,
            has_rules,
            ..Node::default()
        };
        Schema {
            root,
            object_meta: Some(release.object_meta.clone()),
            ..self
        }
    }

    pub fn root(&self) -> Shape<'_> {
        Shape {
            node: &self.root,
            schema: self,
        }
    }

    pub fn dialect(&self) -> Dialect {
        self.definitions.dialect
    }

    /// Fills in defaults, as the API server does before it validates.
    pub fn apply_defaults(&self, value: &mut Value) {
        defaults::apply(self.root(), value, false);
    }

    /// Fills in defaults, and drops a null where none is allowed: in a file that a person wrote, it means "not set".
    pub fn complete(&self, value: &mut Value) {
        defaults::apply(self.root(), value, true);
    }

    pub fn has_defaults(&self) -> bool {
        self.root.has_defaults && self.dialect() != Dialect::Native
    }

    /// Whether it has any CEL rule.
    pub fn has_rules(&self) -> bool {
        self.root.has_rules
    }

    /// Checks a value that has its defaults.
    pub fn validate<'v>(&self, value: &'v Value, findings: &mut Findings<'v>) {
        validate::walk(self.root(), value, findings);
        if findings.is_clean() {
            cel::check(self.root(), value, findings);
        }
    }

    /// Checks the CEL rules that compare with `oldSelf`.
    pub fn validate_update<'v>(&self, old: &Value, new: &'v Value, findings: &mut Findings<'v>) {
        cel::check_update(self.root(), old, new, findings);
    }
}

impl<'a> Shape<'a> {
    fn with(self, node: &'a Node) -> Shape<'a> {
        Shape { node, ..self }
    }

    pub fn dialect(self) -> Dialect {
        self.schema.definitions.dialect
    }

    fn object_meta(self) -> Option<Shape<'a>> {
        self.schema.object_meta.as_ref()?.root().target()
    }

    fn target(self) -> Option<Shape<'a>> {
        Some(self.with(self.schema.definitions.node(self.node.reference?)))
    }

    /// Looks through `$ref`, and through the `anyOf` that only makes a field optional.
    pub fn resolved(mut self) -> Shape<'a> {
        loop {
            self = match (self.target(), &self.node.any_of[..], &self.node.all_of[..]) {
                _ if !self.node.properties.is_empty() => return self,
                (Some(target), ..) => target,
                (_, [only, null], _) | (_, [null, only], _) if null.types == [Type::Null] => {
                    self.with(only)
                }
                (_, _, [only]) if self.node.types.is_empty() => self.with(only),
                _ => return self,
            }
        }
    }

    fn property(self, key: &str) -> Option<Shape<'a>> {
        let properties = &self.node.properties;
        properties
            .binary_search_by(|(name, _)| crate::value::order(name, key))
            .ok()
            .map(|index| self.with(&properties[index].1))
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Shape<'a>)> {
        self.resolved()
            .node
            .properties
            .iter()
            .map(move |(name, node)| (name.as_str(), self.with(node)))
    }

    /// The shape of a mapping's value.
    pub fn field(self, key: &str) -> Option<Shape<'a>> {
        let this = self.resolved();
        if this.node.is_resource && key == "metadata" {
            return self.object_meta();
        }
        this.property(key).or_else(|| this.each_value())
    }

    /// The shape of every value of a mapping whose keys are free.
    pub fn each_value(self) -> Option<Shape<'a>> {
        if let Others::Each(node) = &self.resolved().node.others {
            Some(self.with(node))
        } else {
            None
        }
    }

    pub fn item(self) -> Option<Shape<'a>> {
        self.resolved()
            .node
            .items
            .as_deref()
            .map(|node| self.with(node))
    }

    /// The branches of `anyOf` and `oneOf`.
    pub fn alternatives(self) -> impl Iterator<Item = Shape<'a>> {
        self.node
            .any_of
            .iter()
            .chain(&self.node.one_of)
            .map(move |node| self.with(node))
    }

    /// What identifies an item of this list: the values of its keys, with their defaults.
    pub fn item_key<'v>(self, keys: &[Str], item: &'v Value) -> Vec<&'v Value>
    where
        'a: 'v,
    {
        let default = |key: &str| self.item()?.field(key)?.node.default.as_ref();
        keys.iter()
            .map(|key| {
                item.get(key)
                    .filter(|value| value.is_set())
                    .or_else(|| default(key))
                    .unwrap_or(&item[key])
            })
            .collect()
    }
}

impl Type {
    const NAMES: [(&str, Type); 7] = [
        ("null", Type::Null),
        ("boolean", Type::Boolean),
        ("integer", Type::Integer),
        ("number", Type::Number),
        ("string", Type::String),
        ("array", Type::Array),
        ("object", Type::Object),
    ];

    pub fn name(self) -> &'static str {
        Type::NAMES[self as usize].0
    }

    fn admits(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (Type::Null, Value::Null)
                | (Type::Boolean, Value::Bool(_))
                | (Type::Integer | Type::Number, Value::Int(_))
                | (Type::Number, Value::Float(_))
                | (Type::String, Value::Str(_))
                | (Type::Array, Value::List(_))
                | (Type::Object, Value::Map(_))
        )
    }
}
