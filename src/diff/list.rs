//! Pairs the items of two lists.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use similar::DiffTag;

use super::order::{Order, list_type};
use super::{Differ, Position};
use crate::schema::{List, Shape};
use crate::sequence;
use crate::value::{Step, Str, Value};
use crate::yaml;

/// What identifies an item where no schema says.
const LIKELY_KEYS: [&str; 5] = ["name", "host", "Sid", "key", "path"];

/// A list in which each item has a name of its own, such as `name=web`.
struct NamedList<'v> {
    items: &'v [Value],
    names: Vec<Str>,
}

struct NamedLists<'v> {
    before: NamedList<'v>,
    after: NamedList<'v>,
}

/// An item with its place in its list.
#[derive(Clone, Copy)]
struct Indexed<'v> {
    index: usize,
    item: &'v Value,
}

impl Differ {
    pub(super) fn lists(&mut self, before: &[Value], after: &[Value], shape: Option<Shape>) {
        let order = self.order(shape);
        let item_shape = shape.and_then(Shape::item);
        let named = match shape.map(list_type) {
            Some(List::Map(keys)) => NamedLists::by_keys(before, after, keys, shape),
            _ => NamedLists::by_likely_key(before, after, shape),
        };
        if let Some(named) = named {
            self.by_name(&named, order, item_shape);
        } else if order == Order::Irrelevant {
            self.in_any_order(before, after, item_shape);
        } else {
            self.in_order(before, after, order, item_shape);
        }
    }

    fn by_name(&mut self, lists: &NamedLists, order: Order, item_shape: Option<Shape>) {
        let NamedLists { before, after } = lists;
        let old_items = before.items_by_name();
        let new_items = after.items_by_name();
        if order != Order::Irrelevant {
            let old_order = before
                .names
                .iter()
                .filter(|name| new_items.contains_key(name));
            let new_order = after
                .names
                .iter()
                .filter(|name| old_items.contains_key(name));
            if !old_order.eq(new_order) {
                self.record_reordering(before.names_as_values(), after.names_as_values());
            }
        }
        let removed = before
            .names
            .iter()
            .filter(|name| !new_items.contains_key(name));
        for name in removed {
            self.descend(
                Step::Item(name.clone()),
                Some(old_items[name]),
                None,
                item_shape,
            );
        }
        let names = after.names_as_values();
        for (index, (name, new)) in after.names.iter().zip(after.items).enumerate() {
            let step = Step::Item(name.clone());
            if let Some(old) = old_items.get(name) {
                self.descend(step, Some(old), Some(new), item_shape);
            } else {
                self.record_entering(step, new, position_of(index, &names, order, before.items));
            }
        }
    }

    fn record_entering(&mut self, step: Step, item: &Value, position: Option<Position>) {
        self.path.0.push(step);
        self.record(None, Some(item)).position = position;
        self.path.0.pop();
    }

    fn record_reordering(&mut self, before: Vec<Value>, after: Vec<Value>) {
        self.record(Some(&before.into()), Some(&after.into()))
            .reordered = true;
    }

    fn in_order(
        &mut self,
        before: &[Value],
        after: &[Value],
        order: Order,
        item_shape: Option<Shape>,
    ) {
        if before == after {
            return;
        }
        let has_same_items = before.len() == after.len() && unmatched(before, after).is_empty();
        // A mapping would be too long to name in a line about the order.
        if has_same_items && before.iter().all(|item| item.as_map().is_none()) {
            self.record_reordering(before.to_vec(), after.to_vec());
            return;
        }
        let old_texts: Vec<String> = before.iter().map(Value::to_string).collect();
        let new_texts: Vec<String> = after.iter().map(Value::to_string).collect();
        for step in sequence::diff(&old_texts, &new_texts) {
            if step.tag() != DiffTag::Equal {
                let removed = pick(before, step.old_range());
                let added = pick(after, step.new_range());
                let (edited, entering) = added.split_at(added.len().min(removed.len()));
                self.pair_up(&removed, edited, item_shape);
                for new in entering {
                    let position = position_of(new.index, after, order, before);
                    self.record_entering(Step::Index(new.index), new.item, position);
                }
            }
        }
    }

    fn in_any_order(&mut self, before: &[Value], after: &[Value], item_shape: Option<Shape>) {
        let old = self.comparable(before);
        let new = self.comparable(after);
        let removed = pick(before, unmatched(&old, &new));
        let added = pick(after, unmatched(&new, &old));
        self.pair_up(&removed, &added, item_shape);
    }

    /// The items in a form that is equal for those that differ only in an order without meaning.
    fn comparable<'v>(&self, items: &'v [Value]) -> Cow<'v, [Value]> {
        if self.lists_are_sets {
            items.iter().map(with_sorted_lists).collect()
        } else {
            Cow::Borrowed(items)
        }
    }

    /// Takes items that went and came as edits of each other, as far as there are both.
    fn pair_up(&mut self, removed: &[Indexed], added: &[Indexed], item_shape: Option<Shape>) {
        for (position, new) in added.iter().enumerate() {
            let old = removed.get(position).map(|old| old.item);
            self.descend(Step::Index(new.index), old, Some(new.item), item_shape);
        }
        for old in removed.iter().skip(added.len()) {
            self.descend(Step::Index(old.index), Some(old.item), None, item_shape);
        }
    }
}

impl<'v> NamedLists<'v> {
    /// `None` unless the keys tell the items of each list apart.
    fn by_keys(
        before: &'v [Value],
        after: &'v [Value],
        keys: &[Str],
        shape: Option<Shape>,
    ) -> Option<NamedLists<'v>> {
        Some(NamedLists {
            before: NamedList::new(before, keys, shape)?,
            after: NamedList::new(after, keys, shape)?,
        })
    }

    /// By the first likely key that every item has and that tells them apart.
    fn by_likely_key(
        before: &'v [Value],
        after: &'v [Value],
        shape: Option<Shape>,
    ) -> Option<NamedLists<'v>> {
        let lists = LIKELY_KEYS
            .into_iter()
            .filter(|key| before.iter().chain(after).all(|item| item[*key].is_set()))
            .find_map(|key| NamedLists::by_keys(before, after, &[Str::from(key)], shape))?;
        // If the list is as long as it was and most names are new, its items were edited rather than replaced.
        if before.len() == after.len() && !lists.share_half_their_names() {
            return None;
        }
        Some(lists)
    }

    fn share_half_their_names(&self) -> bool {
        let old: HashSet<&Str> = self.before.names.iter().collect();
        let kept = self.after.names.iter().filter(|name| old.contains(name));
        kept.count() * 2 >= self.after.names.len()
    }
}

impl<'v> NamedList<'v> {
    fn new(items: &'v [Value], keys: &[Str], shape: Option<Shape>) -> Option<NamedList<'v>> {
        let names: Vec<Str> = items
            .iter()
            .map(|item| item_name(item, keys, shape))
            .collect();
        let distinct: HashSet<&Str> = names.iter().collect();
        if distinct.len() < names.len() {
            return None;
        }
        Some(NamedList { items, names })
    }

    fn items_by_name(&self) -> HashMap<&Str, &Value> {
        self.names.iter().zip(self.items).collect()
    }

    fn names_as_values(&self) -> Vec<Value> {
        self.names.iter().cloned().map(Value::from).collect()
    }
}

/// Such as `port=80,protocol=TCP`.
fn item_name(item: &Value, keys: &[Str], list: Option<Shape>) -> Str {
    let values: Vec<&Value> = match list {
        Some(list) => list.item_key(keys, item),
        None => keys.iter().map(|key| &item[key]).collect(),
    };
    let parts: Vec<String> = keys
        .iter()
        .zip(values)
        .map(|(key, value)| format!("{key}={}", yaml::emit_scalar(value)))
        .collect();
    parts.join(",").into()
}

/// `None` if there was no choice of a place, or if it makes no difference.
fn position_of(index: usize, names: &[Value], order: Order, before: &[Value]) -> Option<Position> {
    let is_telling = order == Order::Matters && !before.is_empty() && names.len() > 1;
    is_telling.then(|| Position::of(index, names))
}

fn pick(items: &[Value], indexes: impl IntoIterator<Item = usize>) -> Vec<Indexed<'_>> {
    indexes
        .into_iter()
        .map(|index| Indexed {
            index,
            item: &items[index],
        })
        .collect()
}

/// The indexes of the items that `others` lacks, counting repeats.
fn unmatched(items: &[Value], others: &[Value]) -> Vec<usize> {
    let mut available: HashMap<&Value, usize> = HashMap::new();
    for other in others {
        *available.entry(other).or_default() += 1;
    }
    let mut indexes = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match available.get_mut(item) {
            Some(count) if *count > 0 => *count -= 1,
            _ => indexes.push(index),
        }
    }
    indexes
}

fn with_sorted_lists(value: &Value) -> Value {
    match value {
        Value::List(items) => {
            let mut items: Vec<Value> = items.iter().map(with_sorted_lists).collect();
            items.sort_by_cached_key(Value::to_string);
            items.into()
        }
        Value::Map(map) => map
            .iter()
            .map(|(key, field)| (key.clone(), with_sorted_lists(field)))
            .collect(),
        _ => value.clone(),
    }
}
