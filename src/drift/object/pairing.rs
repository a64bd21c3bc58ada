//! Finds for each item of Git's list the cluster's item that stands for it.

use super::held::ListType;
use super::spelling::is_zero;
use crate::placeholder;
use crate::value::{Str, Value};

/// For each of Git's items, the index of the cluster's.
pub struct Pairs<'v> {
    wanted: &'v [Value],
    live: &'v [Value],
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl<'v> Pairs<'v> {
    pub fn new(wanted: &'v [Value], live: &'v [Value], list_type: &ListType) -> Pairs<'v> {
        let mut pairs = Pairs {
            wanted,
            live,
            partners: vec![None; wanted.len()],
            is_taken: vec![false; live.len()],
        };
        pairs.pair(|wanted, live| wanted == live);
        match list_type {
            ListType::Set => pairs.pair(may_equal),
            ListType::Keyed(keys) => pairs.pair(|wanted, live| have_same_keys(wanted, live, keys)),
            ListType::Atomic => {
                pairs.pair(is_part_of);
                pairs
                    .pair(|wanted, live| wanted["name"].is_set() && wanted["name"] == live["name"]);
                pairs.pair_the_rest_in_order();
            }
        }
        pairs
    }

    pub fn partner_of(&self, wanted_index: usize) -> Option<usize> {
        self.partners[wanted_index]
    }

    pub fn has_partner(&self, live_index: usize) -> bool {
        self.is_taken[live_index]
    }

    /// Each item that has no partner yet gets the first free one that fits, but first tries the one at its own index.
    fn pair(&mut self, fits: impl Fn(&Value, &Value) -> bool) {
        for index in 0..self.wanted.len().min(self.live.len()) {
            self.try_to_pair(index, index, &fits);
        }
        for index in 0..self.wanted.len() {
            if self.partners[index].is_none() {
                for candidate in 0..self.live.len() {
                    self.try_to_pair(index, candidate, &fits);
                }
            }
        }
    }

    fn try_to_pair(
        &mut self,
        index: usize,
        candidate: usize,
        fits: &impl Fn(&Value, &Value) -> bool,
    ) {
        let are_free = self.partners[index].is_none() && !self.is_taken[candidate];
        if are_free && fits(&self.wanted[index], &self.live[candidate]) {
            self.partners[index] = Some(candidate);
            self.is_taken[candidate] = true;
        }
    }

    /// If the lists are as long as each other, what is left was edited.
    fn pair_the_rest_in_order(&mut self) {
        if self.wanted.len() == self.live.len() {
            self.pair(|_, _| true);
        }
    }
}

/// Without a schema, Git's item may lack a key that has a default.
fn have_same_keys(wanted: &Value, live: &Value, keys: &[Str]) -> bool {
    let mut written = keys.iter().filter(|key| wanted[key.as_str()].is_set());
    written.all(|key| may_equal(&wanted[key.as_str()], &live[key.as_str()]))
}

/// Whether `live` is `wanted` with defaults added, and empty fields dropped.
pub fn is_part_of(wanted: &Value, live: &Value) -> bool {
    match (wanted, live) {
        (Value::Map(fields), Value::Map(_)) => {
            fields.iter().all(|(key, field)| match live.get(key) {
                Some(found) => is_part_of(field, found),
                None => is_zero(field),
            })
        }
        (Value::List(wanted), Value::List(live)) => {
            let mut items = wanted.iter().zip(live);
            wanted.len() == live.len() && items.all(|(wanted, live)| is_part_of(wanted, live))
        }
        _ => may_equal(wanted, live),
    }
}

fn may_equal(wanted: &Value, live: &Value) -> bool {
    wanted == live || (placeholder::is_in_text(wanted.text()) && may_stand_for(wanted.text(), live))
}

/// Whether a text with placeholders can become this value. A substitution can give a value of any type.
pub fn may_stand_for(text: &str, live: &Value) -> bool {
    match live {
        Value::Str(live) => placeholder::fits(text, live),
        Value::List(_) | Value::Map(_) => placeholder::is_whole(text),
        scalar => placeholder::fits(text, &scalar.to_string()),
    }
}
