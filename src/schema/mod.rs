//! One schema model for Kubernetes' own types, CRDs and JSON Schema, and the walks over it.

mod added;
mod catalog;
mod cel;
mod compile;
mod crd;
mod defaults;
mod definitions;
mod fields;
mod format;
mod idle;
mod json_schema;
mod kubernetes;
mod lifetimes;
mod merge;
mod re2;
mod re2_syntax;
mod shape;
mod structural;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use added::AddedFields;
pub use catalog::{Catalog, Lookup, Served};
pub use cel::{Analysis, Analyzer, GuardedPath, Purpose, Subject};
pub use crd::{Crd, CrdVersion};
pub use fields::Misfit;
pub use idle::idle_parts;
pub use json_schema::rebase_references;
pub use kubernetes::Release;
pub use merge::Merge;
pub use re2_syntax::fault_in_pattern;
pub use shape::Shape;
pub use structural::{Defaults, to_structural};

use self::defaults::Nulls;
use self::definitions::NamedSchemas;
use self::re2::Re2;

use crate::problem::{Findings, Problem};
use crate::value::{FieldPath, Str, Value};

pub struct Schema {
    root: Node,
    definitions: Arc<NamedSchemas>,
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
    /// What `$ref` names, as an index into the schema's definitions.
    reference: Option<usize>,
    limits: Option<Box<Limits>>,
    all_of: Vec<Node>,
    any_of: Vec<Node>,
    one_of: Vec<Node>,
    rules: Vec<cel::CelRule>,
    /// Whether this is a whole object, which may always have `apiVersion`, `kind` and `metadata`.
    is_resource: bool,
    /// Whether it is such an object within another.
    is_embedded: bool,
    /// Whether server-side apply replaces this mapping whole.
    is_atomic: bool,
    /// Whether the server stores fields that the schema lacks.
    keeps_unknown_fields: bool,
    /// Whether this node or one below it has a default, a CEL rule or an embedded object, so that most walks end at once.
    has_defaults: bool,
    has_embedded: bool,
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
    minimum: Option<Bound>,
    maximum: Option<Bound>,
    multiple_of: Option<f64>,
    length: SizeRange,
    item_count: SizeRange,
    property_count: SizeRange,
    pattern: Option<Re2>,
    pattern_properties: Vec<PatternProperty>,
    property_names: Option<Node>,
    prefix_items: Vec<Node>,
    contains: Option<Node>,
    dependent_required: Vec<Dependency>,
    not: Option<Node>,
    condition: Option<Condition>,
}

#[derive(Clone, Copy)]
enum Bound {
    Inclusive(f64),
    Exclusive(f64),
}

#[derive(Clone, Copy, Default)]
struct SizeRange {
    min: Option<i64>,
    max: Option<i64>,
}

/// The schema of every field whose key matches.
struct PatternProperty {
    key: Re2,
    node: Node,
}

/// A mapping that has `key` must have `requires` too.
struct Dependency {
    key: Str,
    requires: Str,
}

/// `if`, `then` and `else`.
struct Condition {
    test: Node,
    then: Node,
    otherwise: Node,
}

impl Schema {
    /// Compiles a JSON Schema. An error's path points into it.
    pub fn from_json_schema(schema: &Value) -> Result<Schema, Problem> {
        json_schema::compile(schema)
    }

    /// Compiles a part of a CRD's schema. An embedded resource may have any `metadata`, and an `int32` any size.
    pub fn from_structural(part: &Value) -> Schema {
        let definitions = NamedSchemas::new(Dialect::Structural, []);
        let mut root = compile::node(part, &definitions);
        compile::drop_int32(&mut root);
        Schema {
            root,
            definitions,
            object_meta: None,
        }
    }

    /// Turns a schema for `spec` into one for the whole parent.
    pub fn for_parent(self, release: &Release) -> Schema {
        let spec = self.root;
        let root = Node {
            others: Others::Nothing,
            is_resource: true,
            has_defaults: spec.has_defaults,
            has_rules: spec.has_rules,
            properties: vec![("spec".into(), spec)],
            ..Node::default()
        };
        Schema {
            root,
            definitions: self.definitions,
            object_meta: Some(release.object_meta.clone()),
        }
    }

    /// Makes a schema of a whole object leave `metadata` to Kubernetes.
    pub fn for_resource(mut self, release: &Release) -> Schema {
        self.root.is_resource = true;
        self.object_meta = Some(release.object_meta.clone());
        self
    }

    pub fn root(&self) -> Shape<'_> {
        Shape::root_of(self)
    }

    pub fn dialect(&self) -> Dialect {
        self.definitions.dialect
    }

    /// Fills in defaults, as the API server does before it validates.
    pub fn apply_defaults(&self, value: &mut Value) {
        defaults::apply(self.root(), value, Nulls::Keep);
    }

    /// Fills in defaults, and drops a null where none is allowed: in a file that a person wrote, it means "not set".
    /// It gives a problem if that is over a limit.
    pub fn complete(&self, value: &mut Value) -> Option<Problem> {
        defaults::apply(self.root(), value, Nulls::Drop)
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
        if findings.attempts > validate::MAX_ATTEMPTS {
            findings.add(value, validate::too_many_attempts());
        }
        if findings.is_clean() {
            cel::check(self.root(), value, findings);
        }
    }

    /// Checks the CEL rules that compare with `oldSelf`.
    pub fn validate_update<'v>(&self, old: &Value, new: &'v Value, findings: &mut Findings<'v>) {
        cel::check_update(self.root(), old, new, findings);
    }

    /// The fields that those rules read.
    pub fn guarded_paths(&self) -> BTreeSet<GuardedPath> {
        cel::guarded_paths(self.root())
    }

    /// Takes out of a custom resource the fields that the server would not store, and gives their paths.
    pub fn prune(&self, value: &mut Value) -> Vec<FieldPath> {
        fields::prune(self.root(), value)
    }

    /// The first field of a custom resource that is unknown, or has the wrong type.
    pub fn misfit(&self, value: &Value) -> Option<Misfit> {
        fields::misfit(self.root(), value)
    }

    pub fn embedded_resources<'v>(&self, value: &'v Value) -> Vec<&'v Value> {
        let mut found = Vec::new();
        fields::find_embedded(self.root(), value, &mut found);
        found
    }

    /// The custom resource that server-side apply gives the server to validate, with its defaults.
    pub fn merge(&self, merge: Merge) -> Value {
        let mut merged = merge::merged(Some(self.root()), merge);
        self.apply_defaults(&mut merged);
        merged
    }
}

impl Node {
    /// Whether the value has one of the types, if any is named.
    fn admits_type_of(&self, value: &Value) -> bool {
        self.types.is_empty() || self.types.iter().any(|wanted| wanted.admits(value))
    }
}

impl Others {
    fn each(&self) -> Option<&Node> {
        match self {
            Others::Each(node) => Some(node),
            Others::Any | Others::Undeclared | Others::Nothing => None,
        }
    }
}

impl Type {
    const ALL: [Type; 7] = [
        Type::Null,
        Type::Boolean,
        Type::Integer,
        Type::Number,
        Type::String,
        Type::Array,
        Type::Object,
    ];

    fn from_name(name: &str) -> Option<Type> {
        Type::ALL.into_iter().find(|known| known.name() == name)
    }

    /// As JSON Schema spells it.
    pub fn name(self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Boolean => "boolean",
            Type::Integer => "integer",
            Type::Number => "number",
            Type::String => "string",
            Type::Array => "array",
            Type::Object => "object",
        }
    }

    /// For messages: "expected a list".
    pub fn described(self) -> &'static str {
        match self {
            Type::Null => "null",
            Type::Boolean => "a boolean",
            Type::Integer => "an integer",
            Type::Number => "a number",
            Type::String => "a string",
            Type::Array => "a list",
            Type::Object => "a mapping",
        }
    }

    pub fn admits(self, value: &Value) -> bool {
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
