//! Pairs the items of two lists.

use std::collections::{HashMap, HashSet};

use similar::{Algorithm, DiffTag};

use super::{Differ, FieldChange};
use crate::schema::{List, Shape};
use crate::value::{Step, Str, Value};

/// Keyed lists whose order has a meaning all the same.
const ORDERED: [&str; 5] = [
    "initContainers",
    "env",
    "webhooks",
    "matchConditions",
    "variables",
];
/// Lists without keys whose order has none.
const UNORDERED: [&str; 9] = [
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
/// In an IAM policy.
const UNORDERED_IN_JSON: [&str; 5] = [
    "Statement",
    "Action",
    "NotAction",
    "Resource",
    "NotResource",
];
/// What identifies an item where no schema says.
const LIKELY_KEYS: [&str; 5] = ["name", "host", "Sid", "key", "path"];

impl Differ {
    pub(super) fn lists(&mut self, before: &[Value], after: &[Value], shape: Option<Shape>) {
        let field = if let Some(Step::Key(key)) = self.path.0.last() {
            key.as_str()
        } else {
            ""
        };
        let declared = shape.map(|shape| {
            if let List::Atomic = shape.node.list {
                &shape.resolved().node.list
            } else {
                &shape.node.list
            }
        });
        let ordered = match declared {
            _ if self.exact || ORDERED.contains(&field) => true,
            _ if self.in_json => !UNORDERED_IN_JSON.contains(&field),
            Some(List::Map(_) | List::Set) => false,
            Some(List::Atomic) => !self.sets_only && !UNORDERED.contains(&field),
            None => true,
        };
        let each = shape.and_then(Shape::item);
        let names = |keys: &[Str]| Some((names(before, keys, shape)?, names(after, keys, shape)?));
        let keyed = match declared {
            Some(List::Map(keys)) => names(keys),
            _ => LIKELY_KEYS.iter().find_map(|key| {
                names(&[Str::from(*key)])
                    .filter(|_| before.iter().chain(after).all(|item| item[key].is_set()))
            }),
        };
        match keyed {
            // One item that differs in its likely key was edited rather than replaced.
            Some((old, new))
                if matches!(declared, Some(List::Map(_)))
                    || old.len() != new.len()
                    || shares_most(&old, &new) =>
            {
                self.by_name((before, &old), (after, &new), ordered, each);
            }
            _ if ordered => self.in_order(before, after, each),
            _ => self.in_any_order(before, after, each),
        }
    }

    fn by_name(
        &mut self,
        (before, old): (&[Value], &[Str]),
        (after, new): (&[Value], &[Str]),
        ordered: bool,
        each: Option<Shape>,
    ) {
        let (earlier, later): (HashMap<_, _>, HashMap<_, _>) = (
            old.iter().zip(before).collect(),
            new.iter().zip(after).collect(),
        );
        let kept = |names: &[Str]| {
            names
                .iter()
                .filter(|name| earlier.contains_key(name) && later.contains_key(name))
                .cloned()
                .collect::<Vec<_>>()
        };
        if ordered && kept(old) != kept(new) {
            self.reordered(
                old.iter().cloned().map(Value::from).collect(),
                new.iter().cloned().map(Value::from).collect(),
            );
        }
        for name in old
            .iter()
            .filter(|name| !later.contains_key(name))
            .chain(new)
        {
            self.below(
                Step::Item(name.clone()),
                earlier.get(name).copied(),
                later.get(name).copied(),
                each,
            );
        }
    }

    fn reordered(&mut self, before: Vec<Value>, after: Vec<Value>) {
        self.changes.push(FieldChange {
            path: self.path.clone(),
            before: Some(before.into()),
            after: Some(after.into()),
            reordered: true,
        });
    }

    fn in_order(&mut self, before: &[Value], after: &[Value], each: Option<Shape>) {
        if before.len() == after.len()
            && unmatched(before, after).is_empty()
            && before.iter().all(|item| item.as_map().is_none())
        {
            return self.reordered(before.to_vec(), after.to_vec());
        }
        let text = |items: &[Value]| items.iter().map(Value::to_string).collect::<Vec<_>>();
        for step in similar::capture_diff_slices(Algorithm::Myers, &text(before), &text(after)) {
            if step.tag() != DiffTag::Equal {
                self.pair(
                    step.old_range().map(|at| (at, &before[at])).collect(),
                    step.new_range().map(|at| (at, &after[at])).collect(),
                    each,
                );
            }
        }
    }

    fn in_any_order(&mut self, before: &[Value], after: &[Value], each: Option<Shape>) {
        let canonical = |items: &[Value]| {
            items
                .iter()
                .map(|item| {
                    if self.sets_only {
                        sorted(item)
                    } else {
                        item.clone()
                    }
                })
                .collect::<Vec<_>>()
        };
        let (old, new) = (canonical(before), canonical(after));
        let gone = unmatched(&old, &new)
            .into_iter()
            .map(|at| (at, &before[at]))
            .collect();
        self.pair(
            gone,
            unmatched(&new, &old)
                .into_iter()
                .map(|at| (at, &after[at]))
                .collect(),
            each,
        );
    }

    /// Takes items that went and came as edits of each other, as far as there are both.
    fn pair(
        &mut self,
        gone: Vec<(usize, &Value)>,
        come: Vec<(usize, &Value)>,
        each: Option<Shape>,
    ) {
        for position in 0..gone.len().max(come.len()) {
            let (old, new) = (gone.get(position), come.get(position));
            let index = new.or(old).map_or(0, |(index, _)| *index);
            self.below(
                Step::Index(index),
                old.map(|(_, item)| *item),
                new.map(|(_, item)| *item),
                each,
            );
        }
    }
}

/// Each item as `name=web`, if that tells them apart.
fn names(items: &[Value], keys: &[Str], list: Option<Shape>) -> Option<Vec<Str>> {
    let name = |item: &Value| {
        let values = list.map_or_else(
            || keys.iter().map(|key| &item[key]).collect(),
            |list| list.item_key(keys, item),
        );
        let parts = keys
            .iter()
            .zip(values)
            .map(|(key, value)| format!("{key}={}", crate::yaml::emit_scalar(value)));
        Str::from(parts.collect::<Vec<_>>().join(","))
    };
    let names: Vec<Str> = items.iter().map(name).collect();
    (names.iter().collect::<HashSet<_>>().len() == names.len()).then_some(names)
}

fn shares_most(old: &[Str], new: &[Str]) -> bool {
    let old: HashSet<&Str> = old.iter().collect();
    new.iter().filter(|name| old.contains(name)).count() * 2 >= new.len()
}

/// The indexes of the items that `others` lacks, counting repeats.
fn unmatched(items: &[Value], others: &[Value]) -> Vec<usize> {
    let mut left: HashMap<&Value, usize> = HashMap::new();
    others
        .iter()
        .for_each(|item| *left.entry(item).or_default() += 1);
    let mut take = |item| {
        left.get_mut(item)
            .filter(|count| **count > 0)
            .map(|count| *count -= 1)
    };
    (0..items.len())
        .filter(|index| take(&items[*index]).is_none())
        .collect()
}

fn sorted(value: &Value) -> Value {
    match value {
        Value::List(items) => {
            let mut items: Vec<Value> = items.iter().map(sorted).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Map(map) => map
            .iter()
            .map(|(key, field)| (key.clone(), sorted(field)))
            .collect(),
        _ => value.clone(),
    }
}
