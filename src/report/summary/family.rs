//! The summary of one parent's children.

use rayon::prelude::*;

use super::child::{Child, sign_of};
use crate::compare::Change;
use crate::report::block::ChangeBlock;
use crate::report::facts::Fact;
use crate::report::gather::gather;
use crate::report::lines::{Line, Sign};
use crate::report::phrases::{name_many, name_some};
use crate::report::shown::Successions;

/// So many children of one kind share a line if the same is said of them.
const LEAST_ON_ONE_LINE: usize = 5;
const MOST_NAMES: usize = 100;
const MOST_NAMES_LEFT_OUT: usize = 3;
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
                name: name_some(together, MOST_NAMES),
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
        lines.push(remark_on_left_out(&left_out));
    }
    ChangeBlock::summary(sign, heading.into(), members, lines)
}

pub fn remark_on_left_out(children: &[&Change]) -> Line {
    let names = name_many(children, MOST_NAMES_LEFT_OUT);
    Sign::Remark.line(format!("… and {names}"))
}

/// In the order of their first members.
fn sort_alike<'a>(members: &[&'a Change], children: &'a [Child]) -> Vec<Alike<'a>> {
    let key = |index: &usize| (&members[*index].id().of, &children[*index].facts);
    let mut all = Vec::new();
    for indexes in gather(0..members.len(), key) {
        all.push(Alike {
            members: indexes.iter().map(|index| members[*index]).collect(),
            facts: &children[indexes[0]].facts,
        });
    }
    all
}
