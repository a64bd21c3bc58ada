//! The summary of one parent's children.

use std::collections::HashMap;

use rayon::prelude::*;

use super::child::{Child, sign_of};
use crate::compare::Change;
use crate::object::GroupKind;
use crate::report::block::ChangeBlock;
use crate::report::facts::Fact;
use crate::report::lines::Sign;
use crate::report::phrases::name_many;
use crate::report::shown::Successions;

/// So many children of one kind share a line if the same is said of them.
const LEAST_ON_ONE_LINE: usize = 5;
const MOST_NAMES: usize = 100;
/// Beyond this, only children that grant something broad still get lines.
pub const MOST_LINES: usize = 250;

/// Children of one kind, with the same facts.
struct Alike<'a> {
    members: Vec<&'a Change>,
    facts: &'a [Fact],
}

pub fn block<'a>(
    heading: &str,
    members: Vec<&'a Change>,
    successions: &Successions<'a>,
) -> ChangeBlock<'a> {
    let sign = sign_of(members[0]);
    let children: Vec<Child> = members
        .par_iter()
        .map(|change| Child::of(change, successions))
        .collect();
    let mut lines = Vec::new();
    let mut left_out = Vec::new();
    for alike in sort_alike(&members, &children) {
        let size = if alike.members.len() < LEAST_ON_ONE_LINE {
            1
        } else {
            alike.members.len()
        };
        for together in alike.members.chunks(size) {
            let child = Child {
                name: name(together),
                facts: alike.facts.to_vec(),
            };
            if lines.len() < MOST_LINES || child.is_broad() {
                lines.extend(child.lines(sign));
            } else {
                left_out.extend(together);
            }
        }
    }
    if !left_out.is_empty() {
        lines.push(Sign::Remark.line(format!("… and {}", name_many(&left_out, 3))));
    }
    ChangeBlock::summary(sign, heading.into(), members, lines)
}

/// In the order of their first members.
fn sort_alike<'a>(members: &[&'a Change], children: &'a [Child]) -> Vec<Alike<'a>> {
    let mut all: Vec<Alike> = Vec::new();
    let mut positions: HashMap<(&GroupKind, &[Fact]), usize> = HashMap::new();
    for (change, child) in members.iter().zip(children) {
        let facts = &child.facts[..];
        let position = *positions
            .entry((&change.id().of, facts))
            .or_insert(all.len());
        if position == all.len() {
            all.push(Alike {
                members: Vec::new(),
                facts,
            });
        }
        all[position].members.push(change);
    }
    all
}

fn name(together: &[&Change]) -> String {
    match together {
        [only] => only.id().to_string(),
        many => name_many(many, MOST_NAMES),
    }
}
