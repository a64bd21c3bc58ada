//! The JSON data model that every layer shares.
//!
//! It is not `serde_json::Value`, because Starlark turns on that crate's `arbitrary_precision`, under which
//! `0.5 != 0.50`. Here equal numbers are equal values, and keys are always sorted.

mod json;
mod path;
mod size;
mod tagged;

use std::hash::{Hash, Hasher};
use std::ops::Index;

pub use json::{JsonText, from_json, from_json_stream, has_too_many_values};
pub use path::{FieldPath, Step, pointer_steps};
pub use size::{MAX_VALUES, Size};
pub use tagged::Tagged;

/// A string that needs no allocation up to 24 bytes, which covers nearly every key.
pub type Str = compact_str::CompactString;

/// How deep lists and mappings may nest, in every input and in what logic returns.
pub const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Finite, and never a whole number that fits `Int`. Build it with [`Value::float`].
    Float(f64),
    Str(Str),
    List(Vec<Value>),
    Map(Map),
}

/// A mapping, sorted by key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Map(Vec<(Str, Value)>);

static NULL: Value = Value::Null;

/// The same order as `str`'s. Keys are short and differ early, so this beats a call to `memcmp`.
#[inline]
pub fn order(a: &str, b: &str) -> std::cmp::Ordering {
    a.bytes().cmp(b.bytes())
}

/// The same items in no more memory than they need. Asked to shrink a block by half or less, the allocator does nothing.
pub fn fitted<T>(mut items: Vec<T>) -> Vec<T> {
    if items.capacity() == items.len() {
        return items;
    }
    let mut exact = Vec::with_capacity(items.len());
    exact.append(&mut items);
    exact
}

/// `entries` is sorted by [`order`].
pub fn look_up<'a, T>(entries: &'a [(Str, T)], key: &str) -> Option<&'a T> {
    // Most mappings are small, and most keys differ in length.
    let index = if entries.len() <= 24 {
        entries.iter().position(|(other, _)| other == key)?
    } else {
        let found = entries.binary_search_by(|(other, _)| order(other, key));
        found.ok()?
    };
    let (_, value) = &entries[index];
    Some(value)
}

impl Value {
    /// `1.0` is `1`, as it is to the API server. JSON has no infinity and no NaN.
    pub fn float(number: f64) -> Option<Value> {
        if !number.is_finite() {
            return None;
        }
        let fits_int = number.fract() == 0.0 && number.abs() < 2f64.powi(63);
        if fits_int {
            Some(Value::Int(number as i64))
        } else {
            Some(Value::Float(number))
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    pub fn is_set(&self) -> bool {
        !self.is_null()
    }

    /// Null is one too.
    pub fn is_scalar(&self) -> bool {
        !matches!(self, Value::List(_) | Value::Map(_))
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The string, or `""` for anything else.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Value::Int(number) => Some(*number as f64),
            Value::Float(number) => Some(*number),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Value::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    /// The list's items, or none for anything else.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn items_mut(&mut self) -> &mut [Value] {
        if let Value::List(items) = self {
            items
        } else {
            &mut []
        }
    }

    /// The mapping's entries, or none for anything else.
    pub fn entries(&self) -> &[(Str, Value)] {
        self.as_map().map_or(&[], |map| &map.0)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_map()?.get(key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        if let Value::Map(map) = self {
            map.get_mut(key)
        } else {
            None
        }
    }

    /// Follows dotted keys, as in `spec.template`. What is missing is null.
    pub fn at(&self, keys: &str) -> &Value {
        match keys.bytes().position(|byte| byte == b'.') {
            Some(dot) => self[&keys[..dot]].at(&keys[dot + 1..]),
            None => &self[keys],
        }
    }

    /// The value under `key`, added as null if missing. Anything but a mapping first becomes an empty one.
    pub fn entry(&mut self, key: &str) -> &mut Value {
        let map = self.make_map();
        let index = match map.position(key) {
            Ok(index) => index,
            Err(index) => {
                map.0.insert(index, (key.into(), Value::Null));
                index
            }
        };
        &mut map.0[index].1
    }

    /// Anything but a mapping becomes an empty one.
    fn make_map(&mut self) -> &mut Map {
        if self.as_map().is_none() {
            *self = Value::Map(Map::default());
        }
        let Value::Map(map) = self else {
            unreachable!("made a mapping above")
        };
        map
    }

    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        *self.entry(key) = value.into();
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        if let Value::Map(map) = self {
            map.remove(key)
        } else {
            None
        }
    }

    /// Merges as RFC 7386 does: mappings deeply, lists whole, and null removes.
    pub fn merge(&mut self, over: &Value) {
        let Value::Map(entries) = over else {
            *self = over.clone();
            return;
        };
        let map = self.make_map();
        // Adding or removing keys one by one would move all the others each time.
        map.retain(|key, _| !entries.get(key).is_some_and(Value::is_null));
        let mut added = Vec::new();
        for (key, value) in entries.iter() {
            if let Some(existing) = map.get_mut(key) {
                existing.merge(value);
            } else if value.is_set() {
                let mut new = Value::Null;
                new.merge(value);
                added.push((key.clone(), new));
            }
        }
        if !added.is_empty() {
            added.append(&mut map.0);
            *map = Map::from(added);
        }
    }

    /// The first value in this tree that passes `test`, and the path to it.
    pub fn find(&self, test: &mut impl FnMut(&Value) -> bool) -> Option<FieldPath> {
        if test(self) {
            return Some(FieldPath::default());
        }
        for (index, item) in self.items().iter().enumerate() {
            if let Some(path) = item.find(test) {
                return Some(path.below(Step::Index(index)));
            }
        }
        for (key, value) in self.entries() {
            if let Some(path) = value.find(test) {
                return Some(path.below(Step::Key(key.clone())));
            }
        }
        None
    }

    /// Where `part`, a reference into this tree, sits. Checks pass plain references about and pay for a path only
    /// when they have something to report.
    pub fn path_of(&self, part: &Value) -> Option<FieldPath> {
        self.find(&mut |value| std::ptr::eq(value, part))
    }

    /// Replaces every string in the tree, but not the keys.
    pub fn map_strings(&mut self, change: &impl Fn(&str) -> String) {
        match self {
            Value::Str(text) => *text = change(text).into(),
            Value::List(items) => {
                for item in items {
                    item.map_strings(change);
                }
            }
            Value::Map(map) => {
                for (_, value) in map.iter_mut() {
                    value.map_strings(change);
                }
            }
            _ => {}
        }
    }

    /// For messages: "found a list".
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) | Value::Float(_) => "a number",
            Value::Str(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a mapping",
        }
    }
}

impl Map {
    /// Where the key is, or else where it would go.
    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(other, _)| order(other, key))
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Value> {
        look_up(&self.0, key)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        let index = self.position(key).ok()?;
        Some(&mut self.0[index].1)
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        let index = self.position(key).ok()?;
        let (_, value) = self.0.remove(index);
        Some(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Str, &mut Value)> {
        self.0.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&str, &Value) -> bool) {
        self.0.retain(|(key, value)| keep(key, value));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Of two entries with one key, the later wins.
impl From<Vec<(Str, Value)>> for Map {
    fn from(mut entries: Vec<(Str, Value)>) -> Map {
        entries.sort_by(|(a, _), (b, _)| order(a, b));
        // `dedup_by` keeps the earlier of two, so they change places first.
        entries.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                std::mem::swap(later, kept);
            }
            same
        });
        Map(fitted(entries))
    }
}

impl<K: Into<Str>> FromIterator<(K, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Value {
        let entries: Vec<(Str, Value)> = entries
            .into_iter()
            .map(|(key, value)| (key.into(), value))
            .collect();
        Value::Map(Map::from(entries))
    }
}

/// What is missing is null, so that lookups chain.
impl Index<&str> for Value {
    type Output = Value;

    fn index(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&NULL)
    }
}

// Floats are finite, so equality is total.
impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Value::Null => {}
            Value::Bool(value) => value.hash(state),
            Value::Int(value) => value.hash(state),
            Value::Float(value) => value.to_bits().hash(state),
            Value::Str(value) => value.hash(state),
            Value::List(value) => value.hash(state),
            Value::Map(value) => value.hash(state),
        }
    }
}

impl PartialEq<str> for Value {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == Some(other)
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, other: &&str) -> bool {
        self == *other
    }
}

macro_rules! convert {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}
convert!(bool => Bool, i64 => Int, &str => Str, String => Str, Str => Str, Vec<Value> => List, Map => Map);

/// Builds a [`Value`] from JSON syntax.
macro_rules! value {
    ($($json:tt)+) => { $crate::value::Value::from(serde_json::json!($($json)+)) };
}
pub(crate) use value;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merge_follows_rfc_7386() {
        let cases = [
            (
                "mappings merge deeply",
                r#"{"a":{"b":1}}"#,
                r#"{"a":{"c":2}}"#,
                r#"{"a":{"b":1,"c":2}}"#,
            ),
            (
                "a list is replaced",
                r#"{"a":[1,2]}"#,
                r#"{"a":[3]}"#,
                r#"{"a":[3]}"#,
            ),
            (
                "null removes",
                r#"{"a":1,"b":2}"#,
                r#"{"a":null}"#,
                r#"{"b":2}"#,
            ),
            (
                "a mapping replaces a scalar",
                r#"{"a":1}"#,
                r#"{"a":{"b":null}}"#,
                r#"{"a":{}}"#,
            ),
        ];
        for (name, base, over, expected) in cases {
            let mut merged = from_json(base.as_bytes()).unwrap();
            merged.merge(&from_json(over.as_bytes()).unwrap());
            assert_eq!(merged.to_string(), expected, "{name}");
        }
    }

    #[test]
    fn a_path_is_found_by_reference_and_not_by_equality() {
        let root = value!({"a": 1, "b": [1, {"x.y": 1}]});
        let part = &root["b"].items()[1]["x.y"];
        assert_eq!(root.path_of(part).unwrap().to_string(), r#"b[1]["x.y"]"#);
        assert_eq!(root.path_of(&part.clone()), None);
    }
}
