//! An object that leaves one folder and enters another is the same object to the cluster.

use std::collections::HashMap;

use rayon::prelude::*;

use super::judge::{self, ParsedManifest};
use super::{Action, Change, Comparison, positions};
use crate::object::Id;
use crate::problem::Problem;

/// A removal and an addition, by their positions among the changes.
#[derive(Clone, Copy)]
pub struct Pair {
    pub from: usize,
    pub to: usize,
}

struct Judged {
    pair: Pair,
    change: Option<Change>,
    problems: Vec<Problem>,
}

/// Makes one change of each removal and addition of one object.
pub fn join(comparison: &Comparison, changes: &mut Vec<Change>, problems: &mut Vec<Problem>) {
    let judged: Vec<Judged> = find(changes)
        .into_par_iter()
        .map(|pair| {
            let old = ParsedManifest::of(changes[pair.from].object.clone());
            let new = ParsedManifest::of(changes[pair.to].object.clone());
            let mut problems = Vec::new();
            let change = judge::changed(comparison, old, new, &mut problems);
            Judged {
                pair,
                change,
                problems,
            }
        })
        .collect();
    let mut is_kept = vec![true; changes.len()];
    for one in judged {
        problems.extend(one.problems);
        is_kept[one.pair.from] = false;
        match one.change {
            Some(change) => changes[one.pair.to] = change,
            None => is_kept[one.pair.to] = false,
        }
    }
    let mut is_kept = is_kept.into_iter();
    changes.retain(|_| is_kept.next() == Some(true));
}

fn find(changes: &[Change]) -> Vec<Pair> {
    let mut removed: HashMap<&Id, usize> = HashMap::new();
    for from in positions(changes, Action::Removed) {
        removed.insert(changes[from].id(), from);
    }
    let mut pairs = Vec::new();
    for (to, change) in changes.iter().enumerate() {
        if change.action == Action::Added
            && let Some(from) = removed.get(change.id())
        {
            pairs.push(Pair { from: *from, to });
        }
    }
    pairs
}
