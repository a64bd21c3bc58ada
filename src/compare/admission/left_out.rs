//! The folders that a render of some parents takes from the baseline.

use std::collections::BTreeSet;

use super::index::namespace_of;
use crate::compare::risks::across::MOST_TOPS_TO_READ;
use crate::compare::{Change, Comparison};
use crate::layout::{self, Folder};
use crate::problem::Problem;
use crate::rendered::{Packed, Packer};

pub struct LeftOut {
    pub folders: Vec<Packed>,
    pub is_complete: bool,
}

/// In a large environment, only the folders that are likely to matter.
pub fn read(comparison: &Comparison, changes: &[Change]) -> Result<LeftOut, Problem> {
    let left_out = &comparison.baseline.left_out;
    let mut tops: BTreeSet<&String> = left_out.iter().map(|folder| &folder.top).collect();
    let is_complete = tops.len() <= MOST_TOPS_TO_READ;
    if !is_complete {
        let mut near = BTreeSet::from([layout::CLUSTER.to_owned()]);
        for family in &comparison.wanted.families {
            near.insert(family.folder.top.clone());
        }
        for change in changes {
            near.insert(Folder::top_of(namespace_of(change.id())));
        }
        tops.retain(|top| near.contains(*top));
    }
    let packer = Packer::default();
    let mut folders = Vec::new();
    for top in tops {
        for contents in (comparison.left_out_below)(top)? {
            folders.push(packer.pack(&contents));
        }
    }
    Ok(LeftOut {
        folders,
        is_complete,
    })
}
