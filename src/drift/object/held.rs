//! The `fieldsV1` sets of all of an object's managers as one tree, and a place in it.

use std::collections::{BTreeMap, BTreeSet};

use crate::schema::Shape;
use crate::value::{Str, Value, from_json};

/// The position of an entry in `managedFields`.
pub type ManagerIndex = usize;

#[derive(Default)]
pub struct Held {
    /// Who holds this very field, and says nothing of what is inside it.
    as_leaf: Vec<ManagerIndex>,
    /// Who holds that it exists, besides some of what is inside it.
    as_parent: Vec<ManagerIndex>,
    fields: BTreeMap<Str, Held>,
    items: Vec<Item>,
}

struct Item {
    name: ItemName,
    held: Held,
}

#[derive(PartialEq)]
enum ItemName {
    Keys(Value),
    Value(Value),
    Index(usize),
}

/// How server-side apply tells the items of a list apart.
pub enum ListType {
    Atomic,
    Set,
    Keyed(Vec<Str>),
}

/// A field of the cluster's object, whether or not it is there.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    held: Option<&'a Held>,
    pub shape: Option<Shape<'a>>,
    /// Who holds the atomic list or mapping that this is inside of.
    around: &'a [ManagerIndex],
}

impl Held {
    pub fn add(&mut self, set: &Value, manager: ManagerIndex) {
        if set.entries().is_empty() {
            self.as_leaf.push(manager);
        }
        for (member, below) in set.entries() {
            if member == "." {
                self.as_parent.push(manager);
            } else if let Some(key) = member.strip_prefix("f:") {
                let field = self.fields.entry(key.into()).or_default();
                field.add(below, manager);
            } else if let Some(name) = ItemName::parse(member) {
                self.item_named(name).add(below, manager);
            }
        }
    }

    fn item_named(&mut self, name: ItemName) -> &mut Held {
        let known = self.items.iter().position(|item| item.name == name);
        let index = known.unwrap_or(self.items.len());
        if known.is_none() {
            let held = Held::default();
            self.items.push(Item { name, held });
        }
        &mut self.items[index].held
    }

    fn has_members(&self) -> bool {
        !self.fields.is_empty() || !self.items.is_empty()
    }
}

impl ItemName {
    fn parse(member: &str) -> Option<ItemName> {
        let (sort, json) = member.split_once(':')?;
        let value = from_json(json.as_bytes()).ok()?;
        match sort {
            "k" => Some(ItemName::Keys(value)),
            "v" => Some(ItemName::Value(value)),
            "i" => Some(ItemName::Index(value.as_int()?.try_into().ok()?)),
            _ => None,
        }
    }

    fn is_of(&self, index: usize, item: &Value) -> bool {
        match self {
            ItemName::Keys(keys) => {
                let mut keys = keys.entries().iter();
                // The server leaves out a key that is an empty string.
                keys.all(|(key, value)| item.get(key).map_or(value == "", |found| found == value))
            }
            ItemName::Value(value) => value == item,
            ItemName::Index(own) => *own == index,
        }
    }
}

impl<'a> Place<'a> {
    pub fn root(held: &'a Held, shape: Option<Shape<'a>>) -> Place<'a> {
        Place {
            held: Some(held),
            shape,
            around: &[],
        }
    }

    pub fn field(self, key: &str) -> Place<'a> {
        // A set looks the same for an atomic mapping and for one that was sent empty. Only a schema tells them apart.
        let is_atomic = match self.shape {
            Some(shape) => shape.is_atomic_mapping(),
            None => !self.held.is_some_and(Held::has_members),
        };
        Place {
            held: self.held.and_then(|held| held.fields.get(key)),
            shape: self.shape.and_then(|shape| shape.field(key)),
            around: self.around_members(is_atomic),
        }
    }

    pub fn item(self, index: usize, item: &Value) -> Place<'a> {
        let mut items = self.held.into_iter().flat_map(|held| &held.items);
        let found = items.find(|found| found.name.is_of(index, item));
        let is_atomic = !self.held.is_some_and(Held::has_members);
        let mut place = Place {
            held: found.map(|found| &found.held),
            shape: self.shape.and_then(Shape::item),
            around: self.around_members(is_atomic),
        };
        // Items that have the same keys are held whole, and as one.
        if item.as_map().is_some() {
            place.around = place.around_members(!place.held.is_some_and(Held::has_members));
        }
        place
    }

    fn around_members(self, is_atomic: bool) -> &'a [ManagerIndex] {
        match self.held {
            Some(held) if is_atomic && !held.as_leaf.is_empty() => &held.as_leaf,
            _ => self.around,
        }
    }

    /// The server's own word counts before the schema's, which may be of another version.
    pub fn list_type(self) -> ListType {
        let first = self.held.and_then(|held| held.items.first());
        match first.map(|item| &item.name) {
            Some(ItemName::Keys(keys)) => {
                ListType::Keyed(keys.entries().iter().map(|(key, _)| key.clone()).collect())
            }
            Some(ItemName::Value(_)) => ListType::Set,
            Some(ItemName::Index(_)) => ListType::Atomic,
            None => match self.shape.and_then(Shape::list_keys) {
                Some([]) => ListType::Set,
                Some(keys) => ListType::Keyed(keys.to_vec()),
                None => ListType::Atomic,
            },
        }
    }

    pub fn is_inside_atomic(self) -> bool {
        !self.around.is_empty()
    }

    /// Who holds this very field, or the atomic value that it is part of.
    pub fn holders(self) -> Vec<ManagerIndex> {
        let mut holders = self.around.to_vec();
        if let Some(held) = self.held {
            holders.extend(&held.as_leaf);
            holders.extend(&held.as_parent);
        }
        holders
    }

    /// Adds who holds any leaf of `value`, which is at this place.
    pub fn collect_holders(self, value: &Value, holders: &mut BTreeSet<ManagerIndex>) {
        if value.entries().is_empty() && value.items().is_empty() {
            holders.extend(self.holders());
        }
        for (key, field) in value.entries() {
            self.field(key).collect_holders(field, holders);
        }
        for (index, item) in value.items().iter().enumerate() {
            self.item(index, item).collect_holders(item, holders);
        }
    }
}
