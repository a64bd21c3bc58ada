//! Moving about in a schema, as one moves about in a value.

use super::{Dialect, List, Node, Schema, Type};
use crate::value::{Str, Value, look_up};

/// A place in a schema.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub node: &'a Node,
    schema: &'a Schema,
}

impl<'a> Shape<'a> {
    pub(super) fn root_of(schema: &'a Schema) -> Shape<'a> {
        Shape {
            node: &schema.root,
            schema,
        }
    }

    /// Another node of the same schema.
    pub(super) fn with(self, node: &'a Node) -> Shape<'a> {
        Shape { node, ..self }
    }

    pub fn dialect(self) -> Dialect {
        self.schema.dialect()
    }

    /// Kubernetes' own schema for `metadata`, if this schema leaves that to Kubernetes.
    pub(super) fn object_meta(self) -> Option<Shape<'a>> {
        self.schema.object_meta.as_ref()?.root().referenced()
    }

    /// What `$ref` names.
    pub(super) fn referenced(self) -> Option<Shape<'a>> {
        let index = self.node.reference?;
        Some(self.with(self.schema.definitions.node(index)))
    }

    /// Looks through `$ref`, and through the `anyOf` that only makes a field optional.
    pub fn resolved(mut self) -> Shape<'a> {
        while let Some(inner) = self.wrapped() {
            self = inner;
        }
        self
    }

    /// The one schema that this one stands for, if it is only a wrapper.
    pub(super) fn wrapped(self) -> Option<Shape<'a>> {
        let node = self.node;
        if !node.properties.is_empty() {
            return None;
        }
        if let Some(referenced) = self.referenced() {
            return Some(referenced);
        }
        if let [first, second] = &node.any_of[..] {
            if second.types == [Type::Null] {
                return Some(self.with(first));
            }
            if first.types == [Type::Null] {
                return Some(self.with(second));
            }
        }
        match &node.all_of[..] {
            [only] if node.types.is_empty() => Some(self.with(only)),
            _ => None,
        }
    }

    /// A property of this very node. Unlike [`Shape::field`], it looks through nothing.
    pub(super) fn property(self, key: &str) -> Option<Shape<'a>> {
        Some(self.with(look_up(&self.node.properties, key)?))
    }

    pub fn has_property(self, key: &str) -> bool {
        self.resolved().property(key).is_some()
    }

    /// Whether the server drops this key from a mapping.
    pub fn prunes(self, key: &str) -> bool {
        let node = self.resolved().node;
        !node.keeps_unknown_fields && !node.properties.is_empty() && self.field(key).is_none()
    }

    /// Whether server-side apply replaces this mapping whole.
    pub fn is_atomic_mapping(self) -> bool {
        self.node.is_atomic || self.resolved().node.is_atomic
    }

    /// The keys by which server-side apply pairs this list's items: none for a set. `None` if it replaces the list whole.
    pub fn list_keys(self) -> Option<&'a [Str]> {
        match &self.node.list {
            List::Atomic => None,
            List::Set => Some(&[]),
            List::Map(keys) => Some(keys),
        }
    }

    pub fn properties(self) -> impl Iterator<Item = (&'a str, Shape<'a>)> {
        let properties = &self.resolved().node.properties;
        properties
            .iter()
            .map(move |(name, node)| (name.as_str(), self.with(node)))
    }

    /// The shape of a mapping's value.
    pub fn field(self, key: &str) -> Option<Shape<'a>> {
        let resolved = self.resolved();
        if resolved.node.is_resource && key == "metadata" {
            return self.object_meta();
        }
        resolved.property(key).or_else(|| resolved.each_value())
    }

    /// The shape of every value of a mapping whose keys are free.
    pub fn each_value(self) -> Option<Shape<'a>> {
        let node = self.resolved().node.others.each()?;
        Some(self.with(node))
    }

    pub fn item(self) -> Option<Shape<'a>> {
        let node = self.resolved().node.items.as_deref()?;
        Some(self.with(node))
    }

    /// The schemas that a value must fit as well as this one: what `$ref` names, and the parts of `allOf`.
    pub(super) fn parts(self) -> impl Iterator<Item = Shape<'a>> {
        let all_of = self.node.all_of.iter().map(move |node| self.with(node));
        self.referenced().into_iter().chain(all_of)
    }

    /// The branches of `anyOf` and `oneOf`.
    pub fn alternatives(self) -> impl Iterator<Item = Shape<'a>> {
        let branches = self.node.any_of.iter().chain(&self.node.one_of);
        branches.map(move |node| self.with(node))
    }

    /// What identifies an item of this list: the values of its keys, with their defaults.
    pub fn item_key<'v>(self, keys: &[Str], item: &'v Value) -> Vec<&'v Value>
    where
        'a: 'v,
    {
        let mut values = Vec::with_capacity(keys.len());
        for key in keys {
            let written = &item[key];
            if written.is_set() {
                values.push(written);
            } else {
                values.push(self.default_in_item(key).unwrap_or(written));
            }
        }
        values
    }

    fn default_in_item(self, key: &str) -> Option<&'a Value> {
        self.item()?.field(key)?.node.default.as_ref()
    }
}
