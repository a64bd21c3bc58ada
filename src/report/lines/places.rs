//! The words for where an item stands in a list whose order may matter.

use std::collections::BTreeMap;

use super::{Line, Sign};
use crate::diff::Position;
use crate::object::Id;
use crate::report::phrases::more;
use crate::text::{count, listing, shorten};
use crate::value::Value;

const LONGEST_NAME: usize = 60;
const MOST_PLACES: usize = 4;
const MOST_HOLDERS: usize = 2;

/// Where one item enters the lists of many objects.
#[derive(Default)]
pub struct Places<'a> {
    holders: BTreeMap<String, Vec<&'a Id>>,
}

/// `first`, `last` or `after name=web`.
pub fn describe(position: &Position) -> String {
    match &position.after {
        _ if position.index == 0 => "first".into(),
        _ if position.is_last => "last".into(),
        Some(item) => format!("after {}", shorten(&item_name(item), LONGEST_NAME)),
        None => format!("after {}", count(position.index, "item")),
    }
}

pub fn item_name(item: &Value) -> String {
    match item.as_str() {
        Some(text) => text.to_owned(),
        None => item.to_string(),
    }
}

/// Adds the place to the first of an item's lines, as a YAML comment.
pub fn mark(lines: &mut [Line], place: &str) {
    if let Some(first) = lines.first_mut() {
        first.text += &format!("  # {place}");
    }
}

impl<'a> Places<'a> {
    pub fn add(&mut self, place: &str, holder: &'a Id) {
        self.holders.entry(place.into()).or_default().push(holder);
    }

    pub fn count(&self) -> usize {
        self.holders.len()
    }

    /// Says in an item's lines where it enters, and gives whether some places are left out.
    pub fn write(&self, lines: &mut Vec<Line>) -> bool {
        let mut places: Vec<(&String, &Vec<&Id>)> = self.holders.iter().collect();
        if let [(only, _)] = places[..] {
            mark(lines, only);
            return false;
        }
        // Either end of a list says the most, and then what is rare.
        places.sort_by_key(|(place, holders)| (place.starts_with("after"), holders.len()));
        let rest = places.split_off(places.len().min(MOST_PLACES));
        for (place, holders) in places {
            let names = listing(holders.iter().map(|id| id.qualified_name()), MOST_HOLDERS);
            lines.push(Sign::Remark.line(format!("  # {place} in {names}")));
        }
        if !rest.is_empty() {
            lines.push(Sign::Remark.line(format!("  # and {}", more(rest.len(), "place"))));
        }
        !rest.is_empty()
    }
}
