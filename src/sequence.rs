//! How one sequence becomes another.

use std::collections::HashMap;
use std::hash::Hash;

use similar::{Algorithm, DiffOp};

/// The steps of Myers' algorithm, which Git uses too.
pub fn diff<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    // The library's code is large, and would be compiled again for each type of item.
    let mut numbers = HashMap::new();
    let mut number_of = |item| {
        let next = numbers.len();
        *numbers.entry(item).or_insert(next)
    };
    let old: Vec<usize> = old.iter().map(&mut number_of).collect();
    let new: Vec<usize> = new.iter().map(&mut number_of).collect();
    similar::capture_diff_slices(Algorithm::Myers, &old, &new)
}
