//! Two objects compared by meaning.

mod list;
#[cfg(test)]
mod tests;

use crate::object::Object;
use crate::quantity::Quantity;
use crate::schema::{Dialect, Shape};
use crate::secrets::mask;
use crate::value::{FieldPath, Step, Value, from_json};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldChange {
    pub path: FieldPath,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// The list has the same items in another order. `before` and `after` name them.
    pub reordered: bool,
}

/// What differs in meaning. A Secret's values are masked.
pub fn compare(before: &Object, after: &Object, shape: Option<Shape>) -> Vec<FieldChange> {
    run(before, after, shape, false)
}

/// What differs at all, for when the cluster minds a difference that has no meaning.
pub fn compare_exactly(before: &Object, after: &Object, shape: Option<Shape>) -> Vec<FieldChange> {
    run(before, after, shape, true)
}

fn run(before: &Object, after: &Object, shape: Option<Shape>, exact: bool) -> Vec<FieldChange> {
    let sets_only = matches!(after.id.of.group.as_str(), "rbac.authorization.k8s.io")
        || after.id.of.is("NetworkPolicy.networking.k8s.io");
    let mut differ = Differ {
        path: FieldPath::default(),
        changes: Vec::new(),
        exact,
        sets_only,
        in_json: false,
    };
    if after.id.of.is_secret() {
        differ.values(&mask(before, None), &mask(after, Some(before)), shape);
    } else {
        differ.values(&before.value, &after.value, shape);
    }
    differ.changes
}

struct Differ {
    path: FieldPath,
    changes: Vec<FieldChange>,
    exact: bool,
    /// Whether no list of this kind has an order that means anything.
    sets_only: bool,
    in_json: bool,
}

impl Differ {
    fn record(&mut self, before: Option<&Value>, after: Option<&Value>) {
        self.changes.push(FieldChange {
            path: self.path.clone(),
            before: before.cloned(),
            after: after.cloned(),
            reordered: false,
        });
    }

    fn below(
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
            _ => self.record(before, after),
        }
        self.path.0.pop();
    }

    fn values(&mut self, before: &Value, after: &Value, shape: Option<Shape>) {
        let is_quantity = shape.is_some_and(|shape| shape.resolved().node.format == "quantity");
        match (before, after) {
            (Value::Map(_), Value::Map(_)) => self.mappings(before, after, shape),
            (Value::List(before), Value::List(after)) => self.lists(before, after, shape),
            _ if is_quantity
                && Quantity::of(before).is_some()
                && Quantity::of(before) == Quantity::of(after) => {}
            _ if let Some((before, after)) = embedded_json(before)
                .zip(embedded_json(after))
                .filter(|_| !self.exact) =>
            {
                let outer = std::mem::replace(&mut self.in_json, true);
                self.values(&before, &after, None);
                self.in_json = outer;
            }
            _ => self.record(Some(before), Some(after)),
        }
    }

    fn mappings(&mut self, before: &Value, after: &Value, shape: Option<Shape>) {
        let mut keys: Vec<_> = before
            .entries()
            .iter()
            .chain(after.entries())
            .map(|(key, _)| key)
            .collect();
        keys.sort();
        keys.dedup();
        for key in keys
            .into_iter()
            .filter(|key| before.get(key) != after.get(key))
        {
            let field = shape.and_then(|shape| shape.field(key));
            // In Kubernetes' own types, a field that is null or an empty list is not set. An empty struct, such as
            // `emptyDir: {}`, is.
            let is_native = field.is_some_and(|field| field.dialect() == Dialect::Native)
                && shape.is_some_and(|shape| shape.each_value().is_none());
            let is_free_map = field.is_some_and(|field| field.each_value().is_some());
            let is_set = |value: &&Value| match value {
                Value::Null => !is_native,
                Value::List(items) => !(is_native && items.is_empty()),
                Value::Map(map) => !(is_native && is_free_map && map.is_empty()),
                _ => true,
            };
            let (old, new, empty) = (
                before.get(key).filter(is_set),
                after.get(key).filter(is_set),
                Value::Map(Default::default()),
            );
            // The first label is one new entry, like the second.
            let or_empty = |side: Option<_>, other: Option<&Value>| {
                side.or(
                    (is_free_map && other.is_some_and(|other| !other.entries().is_empty()))
                        .then_some(&empty),
                )
            };
            self.below(
                Step::Key(key.clone()),
                or_empty(old, new),
                or_empty(new, old),
                field,
            );
        }
    }
}

/// A string that is a JSON document, such as an IAM policy.
fn embedded_json(value: &Value) -> Option<Value> {
    let text = value
        .as_str()
        .filter(|text| text.trim_start().starts_with(['{', '[']))?;
    // A number too long to hold exactly could hide a change.
    let is_exact = text
        .split(|c: char| !c.is_ascii_digit())
        .all(|digits| digits.len() <= 15);
    from_json(text.as_bytes()).ok().filter(|json| {
        is_exact
            || json
                .find(&mut |part| matches!(part, Value::Float(_)))
                .is_none()
    })
}
