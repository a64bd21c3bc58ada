//! Walks that ask only which fields a CRD's schema has, and of which types.

use super::{Others, Shape, Type};
use crate::problem::Code;
use crate::value::{FieldPath, Step, Value};

/// A field that keeps server-side apply from reading an object at all.
pub struct Misfit {
    pub path: FieldPath,
    /// `UnknownField` or `WrongType`.
    pub code: Code,
}

/// Takes out the fields that the server would not store, and gives their paths.
pub(super) fn prune(shape: Shape, value: &mut Value) -> Vec<FieldPath> {
    let mut pruned = Vec::new();
    if let Some(item_shape) = shape.item()
        && !shape.node.keeps_unknown_fields
    {
        for (index, item) in value.items_mut().iter_mut().enumerate() {
            for path in prune(item_shape, item) {
                pruned.push(path.below(Step::Index(index)));
            }
        }
    }
    let Value::Map(map) = value else {
        return pruned;
    };
    map.retain(|key, _| {
        let is_kept = shape.node.keeps_unknown_fields
            || is_standard(shape, key)
            || shape.field(key).is_some();
        if !is_kept {
            pruned.push(FieldPath::default().key(key));
        }
        is_kept
    });
    for (key, field) in map.iter_mut() {
        if let Some(field_shape) = own_field(shape, key) {
            for path in prune(field_shape, field) {
                pruned.push(path.below(Step::Key(key.clone())));
            }
        }
    }
    pruned
}

pub(super) fn misfit(shape: Shape, value: &Value) -> Option<Misfit> {
    // To server-side apply, null fits anywhere and all numbers are alike.
    let is_number = value.as_number().is_some() && shape.node.types.contains(&Type::Integer);
    if value.is_set() && !is_number && !shape.node.admits_type_of(value) {
        return Some(Misfit::here(Code::WrongType));
    }
    for (index, item) in value.items().iter().enumerate() {
        if let Some(found) = misfit(shape.item()?, item) {
            return Some(found.below(Step::Index(index)));
        }
    }
    let is_closed = matches!(shape.node.others, Others::Undeclared);
    for (key, field) in value.entries() {
        let found = match own_field(shape, key) {
            Some(field_shape) => misfit(field_shape, field),
            None if is_closed && !is_standard(shape, key) => Some(Misfit::here(Code::UnknownField)),
            None => None,
        };
        if let Some(found) = found {
            return Some(found.below(Step::Key(key.clone())));
        }
    }
    None
}

/// Adds the mappings whose schema has `x-kubernetes-embedded-resource`.
pub(super) fn find_embedded<'v>(shape: Shape, value: &'v Value, found: &mut Vec<&'v Value>) {
    if !shape.node.has_embedded {
        return;
    }
    if shape.node.is_embedded && value.as_map().is_some() {
        found.push(value);
    }
    for (key, field) in value.entries() {
        if let Some(field_shape) = own_field(shape, key) {
            find_embedded(field_shape, field, found);
        }
    }
    if let Some(item_shape) = shape.item() {
        for item in value.items() {
            find_embedded(item_shape, item, found);
        }
    }
}

fn is_standard(shape: Shape, key: &str) -> bool {
    shape.node.is_resource && matches!(key, "apiVersion" | "kind" | "metadata")
}

/// The shape of a field, unless that is Kubernetes' business.
fn own_field<'a>(shape: Shape<'a>, key: &str) -> Option<Shape<'a>> {
    if is_standard(shape, key) {
        None
    } else {
        shape.field(key)
    }
}

impl Misfit {
    fn here(code: Code) -> Misfit {
        let path = FieldPath::default();
        Misfit { path, code }
    }

    fn below(self, step: Step) -> Misfit {
        let path = self.path.below(step);
        Misfit { path, ..self }
    }
}
