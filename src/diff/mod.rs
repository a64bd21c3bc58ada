//! Two objects compared by meaning.

mod json_text;
mod list;
mod order;
mod secret_data;
#[cfg(test)]
mod tests;

pub use order::{Move, Position};

use std::borrow::Cow;

use crate::object::{GroupKind, Object};
use crate::quantity::Quantity;
use crate::schema::{Dialect, Shape};
use crate::secrets::mask_both;
use crate::value::{FieldPath, Step, Str, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldChange {
    pub path: FieldPath,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// The list has the same items in another order. `before` and `after` name them.
    pub reordered: bool,
    /// The string holds the same JSON in other bytes.
    pub reformatted: bool,
    /// For an item that enters a list whose order may matter.
    pub position: Option<Position>,
}

/// What the cluster, or anything that reads from it, may tell apart. A Secret's values are masked.
pub fn compare(before: &Object, after: &Object, shape: Option<Shape>) -> Vec<FieldChange> {
    compare_objects(before, after, shape, Strictness::Cluster)
}

/// What differs at all, for when the cluster minds a difference that has no meaning.
pub fn compare_exactly(before: &Object, after: &Object, shape: Option<Shape>) -> Vec<FieldChange> {
    compare_objects(before, after, shape, Strictness::Exact)
}

/// For two versions of an object that governs rights: whether they say anything else.
pub fn differ_in_rights(before: &Object, after: &Object, shape: Option<Shape>) -> bool {
    !compare_objects(before, after, shape, Strictness::Rights).is_empty()
}

#[derive(Clone, Copy, PartialEq)]
enum Strictness {
    /// The format of JSON does not count, nor the order of keyed lists and of lists of names.
    Rights,
    Cluster,
    /// The order of every list counts, and JSON in a string is just text.
    Exact,
}

/// What holds the values that are being compared.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Object,
    /// A string.
    Json,
    IamPolicy,
}

fn compare_objects(
    before: &Object,
    after: &Object,
    shape: Option<Shape>,
    strictness: Strictness,
) -> Vec<FieldChange> {
    let mut differ = Differ {
        path: FieldPath::default(),
        changes: Vec::new(),
        strictness,
        lists_are_sets: lists_are_sets(&after.id.of),
        is_native: shape.is_some_and(is_native),
        within: Within::Object,
    };
    let earlier = match strictness {
        Strictness::Exact => Cow::Borrowed(&before.value),
        Strictness::Rights | Strictness::Cluster => secret_data::aligned(before, after),
    };
    let masked = mask_both(&earlier, &after.value);
    differ.values(&masked.before, &masked.after, shape);
    differ.changes
}

/// The rules of RBAC and of a NetworkPolicy only add up, so their order means nothing.
fn lists_are_sets(of: &GroupKind) -> bool {
    of.group == "rbac.authorization.k8s.io" || of.is("NetworkPolicy.networking.k8s.io")
}

/// Walks two values side by side.
struct Differ {
    /// Where it is now.
    path: FieldPath,
    changes: Vec<FieldChange>,
    strictness: Strictness,
    /// Whether no list of this kind has an order that means anything.
    lists_are_sets: bool,
    /// Whether the object is of one of Kubernetes' own kinds.
    is_native: bool,
    within: Within,
}

impl Differ {
    fn record(&mut self, before: Option<&Value>, after: Option<&Value>) -> &mut FieldChange {
        self.changes.push(FieldChange {
            path: self.path.clone(),
            before: before.cloned(),
            after: after.cloned(),
            ..FieldChange::default()
        });
        self.changes.last_mut().expect("one was just added")
    }

    /// Compares what is one step further down, which either side may lack.
    fn descend(
        &mut self,
        step: Step,
        before: Option<&Value>,
        after: Option<&Value>,
        shape: Option<Shape>,
    ) {
        if before == after {
            return;
        }
        self.path.0.push(step);
        match (before, after) {
            (Some(before), Some(after)) => self.values(before, after, shape),
            _ => {
                self.record(before, after);
            }
        }
        self.path.0.pop();
    }

    fn values(&mut self, before: &Value, after: &Value, shape: Option<Shape>) {
        match (before, after) {
            (Value::Map(_), Value::Map(_)) => self.mappings(before, after, shape),
            (Value::List(before), Value::List(after)) => self.lists(before, after, shape),
            _ => self.leaves(before, after, shape),
        }
    }

    /// Two scalars, or values of different types.
    fn leaves(&mut self, before: &Value, after: &Value, shape: Option<Shape>) {
        if is_same_quantity(before, after, shape) {
            return;
        }
        if self.strictness == Strictness::Exact || !self.json_texts(before, after) {
            self.record(Some(before), Some(after));
        }
    }

    fn mappings(&mut self, before: &Value, after: &Value, shape: Option<Shape>) {
        let entries = before.entries().iter().chain(after.entries());
        let mut keys: Vec<&Str> = entries.map(|(key, _)| key).collect();
        keys.sort();
        keys.dedup();
        let empty = Value::Map(Default::default());
        for key in keys {
            let old = before.get(key);
            let new = after.get(key);
            if old == new {
                continue;
            }
            let field = Field::of(shape, key);
            let mut old = old.filter(|value| field.is_set_by(value));
            let mut new = new.filter(|value| field.is_set_by(value));
            // The first label is one new entry, like the second.
            if field.is_free_map && (has_entries(old) || has_entries(new)) {
                old = old.or(Some(&empty));
                new = new.or(Some(&empty));
            }
            self.descend(Step::Key(key.clone()), old, new, field.shape);
        }
    }
}

/// What the schema says of one key of a mapping.
struct Field<'s> {
    shape: Option<Shape<'s>>,
    /// Whether it is a field of a struct in one of Kubernetes' own types.
    is_native: bool,
    /// Whether its value is a mapping with keys of the user's choice, as `labels` is.
    is_free_map: bool,
}

impl<'s> Field<'s> {
    fn of(mapping: Option<Shape<'s>>, key: &str) -> Field<'s> {
        let shape = mapping.and_then(|mapping| mapping.field(key));
        let is_in_struct = mapping.is_some_and(|mapping| mapping.each_value().is_none());
        Field {
            shape,
            is_native: is_in_struct && shape.is_some_and(is_native),
            is_free_map: shape.is_some_and(|shape| shape.each_value().is_some()),
        }
    }

    /// In Kubernetes' own types, a field that is null, an empty list or an empty map is not set. An empty struct, such
    /// as `emptyDir: {}`, is, and so is any JSON, such as a CRD's `default: []`.
    fn is_set_by(&self, value: &Value) -> bool {
        if !self.is_native {
            return true;
        }
        match value {
            Value::Null => false,
            Value::List(items) if self.shape.and_then(Shape::item).is_some() => !items.is_empty(),
            Value::Map(map) if self.is_free_map => !map.is_empty(),
            _ => true,
        }
    }
}

fn has_entries(value: Option<&Value>) -> bool {
    value.is_some_and(|value| !value.entries().is_empty())
}

fn is_native(shape: Shape) -> bool {
    shape.dialect() == Dialect::Native
}

/// Such as `1Gi` and `1024Mi`, where the server reads a quantity. In a custom resource it keeps the spelling.
fn is_same_quantity(before: &Value, after: &Value, shape: Option<Shape>) -> bool {
    let is_quantity =
        shape.is_some_and(|shape| is_native(shape) && shape.resolved().node.format == "quantity");
    is_quantity && Quantity::of(before).is_some_and(|before| Quantity::of(after) == Some(before))
}
