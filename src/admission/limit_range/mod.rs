//! A LimitRange's defaults and bounds.

mod bounds;
mod clashes;
mod defaults;

use super::{Finding, Request, Rule, World};
use crate::object::{GroupKind, Object};
use crate::value::{FieldPath, Value};

/// Gives a pod's containers the requests and limits that they lack. A claim gets none.
pub(super) fn fill(world: &World, object: &mut Object) {
    if object.id.of.is("Pod") {
        defaults::fill(&items(world, object), &mut object.value);
    }
}

/// The server checks a claim on every update, but a pod only when it is created.
pub(super) fn check(world: &World, request: &Request, findings: &mut Vec<Finding>) {
    let object = request.object;
    if object.id.of.is("PersistentVolumeClaim") {
        bounds::check_claim(&items(world, object), &object.value, findings);
    } else if object.id.of.is("Pod") && request.old.is_none() {
        let items = items(world, object);
        let minor = world.catalog.release().minor();
        clashes::check(&items, &object.value, minor, findings);
        bounds::check_pod(&items, &object.value, minor, findings);
    }
}

/// One of a LimitRange's `spec.limits`.
#[derive(Clone, Copy)]
struct Item<'a> {
    range: &'a Object,
    index: usize,
    value: &'a Value,
}

impl Item<'_> {
    fn is_for(self, type_name: &str) -> bool {
        self.value["type"] == type_name
    }

    /// `field` is such as `max`.
    fn rule(self, field: &str, resource: &str) -> Rule {
        let item = FieldPath::from("spec.limits").index(self.index);
        Rule::new(&self.range.id, item.key(field).key(resource))
    }
}

/// Those of all ranges in the object's namespace.
fn items<'a>(world: &World<'a>, object: &Object) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for range in world.all(&GroupKind::new("", "LimitRange"), &object.id.namespace) {
        for (index, value) in range.value.at("spec.limits").items().iter().enumerate() {
            items.push(Item {
                range,
                index,
                value,
            });
        }
    }
    items
}
