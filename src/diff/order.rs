//! Which lists have an order that means something, and where an item stands in one.

use serde::Serialize;
use similar::DiffTag;

use super::{Differ, FieldChange, Strictness, Within};
use crate::schema::{Dialect, List, Shape};
use crate::sequence;
use crate::value::{Step, Value};

/// Lists of Kubernetes' own types that it reads as sets, though their schemas do not say so.
const NATIVE_SETS: [&str; 7] = [
    "accessModes",
    "hosts",
    "matchExpressions",
    "matchFields",
    "ownerReferences",
    "topologySpreadConstraints",
    "volumes",
];
/// In an IAM policy.
const POLICY_SETS: [&str; 5] = [
    "Statement",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
];
/// In the kinds that govern rights, keyed lists whose order decides something all the same,
const DECIDING: [&str; 5] = [
    "initContainers",
    "env",
    "webhooks",
    "matchConditions",
    "variables",
];
/// and lists without keys whose order decides nothing.
const NOT_DECIDING: [&str; 9] = [
    "accessModes",
    "tolerations",
    "matchExpressions",
    "hosts",
    "dnsNames",
    "principals",
    "identities",
    "policies",
    "imagePullSecrets",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Whoever reads the list may go by it.
    Matters,
    /// It means nothing, but another order is another object, as for a pod's template.
    IsStored,
    Irrelevant,
}

/// Where an item stands in its new list.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Position {
    pub index: usize,
    #[serde(rename = "last")]
    pub is_last: bool,
    /// The name of the item before it, or that item itself if it is a scalar.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Value>,
}

/// An item that has another place in a reordered list.
#[derive(Serialize)]
pub struct Move<'a> {
    pub item: &'a Value,
    pub position: Position,
}

impl Position {
    /// `names` has each item of the list, or its name.
    pub(super) fn of(index: usize, names: &[Value]) -> Position {
        let earlier = names[..index].last();
        Position {
            index,
            is_last: index + 1 == names.len(),
            after: earlier.filter(|name| name.is_scalar()).cloned(),
        }
    }
}

impl FieldChange {
    /// As few items as explain a reordering.
    pub fn moves(&self) -> Vec<Move<'_>> {
        let mut moves = Vec::new();
        let (true, Some(before), Some(after)) = (self.reordered, &self.before, &self.after) else {
            return moves;
        };
        let old: Vec<String> = before.items().iter().map(Value::to_string).collect();
        let new: Vec<String> = after.items().iter().map(Value::to_string).collect();
        for step in sequence::diff(&old, &new) {
            if step.tag() == DiffTag::Equal {
                continue;
            }
            for index in step.new_range().filter(|index| old.contains(&new[*index])) {
                moves.push(Move {
                    item: &after.items()[index],
                    position: Position::of(index, after.items()),
                });
            }
        }
        moves
    }
}

impl Differ {
    /// Of the list at the present path.
    pub(super) fn order(&self, shape: Option<Shape>) -> Order {
        if !self.is_set(shape) {
            Order::Matters
        } else if self.strictness == Strictness::Exact || self.is_in_template() {
            Order::IsStored
        } else {
            Order::Irrelevant
        }
    }

    fn is_set(&self, shape: Option<Shape>) -> bool {
        let field = match self.path.0.last() {
            Some(Step::Key(key)) => key.as_str(),
            _ => "",
        };
        if self.within == Within::IamPolicy {
            return POLICY_SETS.contains(&field);
        }
        let Some(shape) = shape else {
            return false;
        };
        match list_type(shape) {
            _ if self.lists_are_sets => true,
            List::Set => true,
            List::Map(_) if self.strictness == Strictness::Rights => !DECIDING.contains(&field),
            List::Atomic if self.strictness == Strictness::Rights => NOT_DECIDING.contains(&field),
            // Keys say how lists merge, and nothing of order: the first container and the first port are the defaults.
            _ => shape.dialect() == Dialect::Native && NATIVE_SETS.contains(&field),
        }
    }

    /// Controllers tell templates apart by a hash of all that is in them.
    fn is_in_template(&self) -> bool {
        let mut steps = self.path.0.iter();
        self.strictness == Strictness::Cluster
            && self.within == Within::Object
            && steps.any(|step| matches!(step, Step::Key(key) if key == "template"))
    }
}

/// What a field says of its list overrules the definition that it refers to.
pub(super) fn list_type(shape: Shape<'_>) -> &List {
    match &shape.node.list {
        List::Atomic => &shape.resolved().node.list,
        declared => declared,
    }
}
