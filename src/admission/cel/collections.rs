//! Lists and maps, whether part of an object or built by an expression.

use std::rc::Rc;

use super::compare::equal;
use super::datum::{Datum, Outcome, Stop};
use crate::value::Value;

/// A map that an expression builds is searched from its start.
const MOST_BUILT_ENTRIES: usize = 1000;

pub const UNORDERED: Stop =
    Stop::Unknown("it depends on the order of a map's keys, which is random");

#[derive(Clone)]
pub enum List<'a> {
    Borrowed(&'a [Value]),
    Built(Rc<Vec<Datum<'a>>>),
    /// Made from a map, which the server goes through in any order.
    Shuffled(Rc<Vec<Datum<'a>>>),
}

#[derive(Clone)]
pub enum Mapping<'a> {
    Borrowed(&'a Value),
    Built(Rc<Vec<Pair<'a>>>),
}

pub struct Pair<'a> {
    key: Datum<'a>,
    value: Datum<'a>,
}

impl<'a> List<'a> {
    pub fn len(&self) -> usize {
        match self {
            List::Borrowed(items) => items.len(),
            List::Built(items) | List::Shuffled(items) => items.len(),
        }
    }

    /// `position` must be in range.
    pub fn item(&self, position: usize) -> Outcome<'a> {
        match self {
            List::Borrowed(items) => Datum::of(&items[position]),
            List::Built(items) | List::Shuffled(items) => Ok(items[position].clone()),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Outcome<'a>> {
        (0..self.len()).map(|position| self.item(position))
    }

    pub fn to_vec(&self) -> Result<Vec<Datum<'a>>, Stop<'a>> {
        self.iter().collect()
    }

    pub fn is_shuffled(&self) -> bool {
        matches!(self, List::Shuffled(items) if items.len() > 1)
    }

    /// For what depends on the order of the items.
    pub fn ordered(&self) -> Result<&List<'a>, Stop<'a>> {
        if self.is_shuffled() {
            return Err(UNORDERED);
        }
        Ok(self)
    }

    /// A list whose order is as certain as this one's.
    pub fn derive(&self, items: Vec<Datum<'a>>) -> Datum<'a> {
        if self.is_shuffled() {
            return Datum::List(List::Shuffled(Rc::new(items)));
        }
        Datum::list(items)
    }

    pub fn contains(&self, wanted: &Datum<'a>) -> Result<bool, Stop<'a>> {
        let mut otherwise = Ok(false);
        for item in self.iter() {
            match item.and_then(|item| equal(wanted, &item)) {
                Ok(true) => return Ok(true),
                Ok(false) => {}
                Err(stop) => otherwise = Err(stop),
            }
        }
        otherwise
    }
}

impl<'a> Mapping<'a> {
    pub fn len(&self) -> usize {
        match self {
            Mapping::Borrowed(map) => map.entries().len(),
            Mapping::Built(pairs) => pairs.len(),
        }
    }

    pub fn key(&self, position: usize) -> Outcome<'a> {
        match self {
            Mapping::Borrowed(map) => Datum::of_str(&map.entries()[position].0),
            Mapping::Built(pairs) => Ok(pairs[position].key.clone()),
        }
    }

    pub fn value(&self, position: usize) -> Outcome<'a> {
        match self {
            Mapping::Borrowed(map) => Datum::of(&map.entries()[position].1),
            Mapping::Built(pairs) => Ok(pairs[position].value.clone()),
        }
    }

    pub fn field(&self, name: &str) -> Option<Outcome<'a>> {
        match self {
            Mapping::Borrowed(map) => map.get(name).map(Datum::of),
            Mapping::Built(pairs) => {
                let is_named =
                    |pair: &&Pair| matches!(&pair.key, Datum::Str(key) if **key == *name);
                Some(Ok(pairs.iter().find(is_named)?.value.clone()))
            }
        }
    }

    pub fn get(&self, key: &Datum<'a>) -> Option<Outcome<'a>> {
        match (self, key) {
            (_, Datum::Str(name)) => self.field(name),
            (Mapping::Borrowed(_), _) => None,
            (Mapping::Built(pairs), _) => Some(Ok(find(pairs, key)?.value.clone())),
        }
    }
}

fn find<'p, 'a>(pairs: &'p [Pair<'a>], key: &Datum<'a>) -> Option<&'p Pair<'a>> {
    pairs
        .iter()
        .find(|pair| matches!(equal(&pair.key, key), Ok(true)))
}

#[derive(Default)]
pub struct MapBuilder<'a> {
    pairs: Vec<Pair<'a>>,
}

impl<'a> MapBuilder<'a> {
    /// Returns whether the key is new. If not, the map stays as it is.
    pub fn insert(&mut self, key: Datum<'a>, value: Datum<'a>) -> Result<bool, Stop<'a>> {
        let is_usual = matches!(
            key,
            Datum::Str(_) | Datum::Int(_) | Datum::Uint(_) | Datum::Bool(_)
        );
        if !is_usual {
            return Err(Stop::Unknown("a map has a key of an unusual type"));
        }
        if self.pairs.len() >= MOST_BUILT_ENTRIES {
            return Err(Stop::TooCostly);
        }
        let is_new = find(&self.pairs, &key).is_none();
        if is_new {
            self.pairs.push(Pair { key, value });
        }
        Ok(is_new)
    }

    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    pub fn finish(self) -> Datum<'a> {
        Datum::Map(Mapping::Built(Rc::new(self.pairs)))
    }
}
