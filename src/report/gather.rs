//! Sorts things into groups, and keeps their order.

use std::collections::HashMap;
use std::hash::Hash;

/// The items with equal keys, in the order of the first of each.
pub fn gather<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut gathered: Vec<Vec<T>> = Vec::new();
    let mut positions: HashMap<K, usize> = HashMap::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(gathered.len());
        if position == gathered.len() {
            gathered.push(Vec::new());
        }
        gathered[position].push(item);
    }
    gathered
}
