//! The kustomizations above the families' folders.
//!
//! Each is made from what is in its folder, never from its earlier text, and that resolves a merge conflict.

use std::collections::{BTreeMap, BTreeSet};

use super::listing::Listing;
use super::{FolderEdit, Stored};
use crate::layout::{self, Record};
use crate::problem::Problem;
use crate::rendered::{Contents, Rendered};
use crate::tree::join;

/// The edits of the top folders, and then of the root.
pub fn edits(destination: &Stored, wanted: &Rendered) -> Result<Vec<FolderEdit>, Problem> {
    let root = &destination.rendered.root;
    let mut tops: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for top in destination.tops.keys() {
        if top != layout::APPLIERS {
            tops.insert(top, BTreeSet::new());
        }
    }
    let wanted_folders = wanted.families.iter().map(|family| &family.folder);
    for folder in wanted_folders.chain(&destination.rendered.left_out) {
        tops.entry(&folder.top).or_default().insert(&folder.name);
    }

    let nothing = Listing::default();
    let mut edits = Vec::new();
    for (top, names) in &tops {
        let mut contents = Contents::default();
        if !names.is_empty() {
            contents.index = Some(layout::index_text(
                &Record::default(),
                names.iter().copied(),
            ));
        }
        let stored = destination.tops.get(*top).unwrap_or(&nothing);
        edits.extend(FolderEdit::between(
            join(root, top),
            &stored.ours,
            &stored.others,
            &contents,
        )?);
    }

    tops.retain(|_, names| !names.is_empty());
    let record = Record {
        format: Some(layout::FORMAT.to_string()),
        ..Record::default()
    };
    let contents = Contents {
        files: Vec::new(),
        index: Some(layout::index_text(&record, tops.keys().copied())),
    };
    let stored = &destination.at_root;
    edits.extend(FolderEdit::between(
        root.clone(),
        &stored.ours,
        &stored.others,
        &contents,
    )?);
    Ok(edits)
}
