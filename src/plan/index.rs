//! The kustomizations above the parents' folders.

use std::collections::{BTreeMap, BTreeSet};

use super::edit::{Edits, FolderEdit};
use super::folder::Planned;
use super::stored::{Output, Stored};
use crate::layout::{self, Folder, Record};
use crate::problem::Problem;
use crate::tree::join;

/// Takes the planned folders' edits for output number `which`, and adds those of the folders above them.
///
/// An index is made from what is in its folder, never from its earlier text, and that resolves a merge conflict.
pub fn edits(output: &Output, which: usize, planned: &mut [Planned]) -> Result<Edits, Problem> {
    let mut folders: Vec<FolderEdit> = planned
        .iter_mut()
        .filter_map(|folder| folder.edits.get_mut(which)?.take())
        .collect();
    let is_planned = |folder: &Folder| {
        planned
            .binary_search_by(|other| other.folder.cmp(folder))
            .is_ok()
    };
    let untouched: Vec<Folder> = output
        .folders()
        .filter(|folder| !is_planned(folder) && output.is_ours(folder))
        .collect();
    let mut tops: BTreeMap<&str, BTreeSet<&str>> = output
        .tops
        .keys()
        .map(|top| (top.as_str(), BTreeSet::new()))
        .collect();
    for folder in planned
        .iter()
        .filter(|folder| folder.is_wanted)
        .map(|folder| folder.folder)
        .chain(&untouched)
    {
        tops.entry(&folder.top).or_default().insert(&folder.name);
    }
    tops.remove(layout::APPLIERS);
    let nothing = Stored::default();
    for (top, names) in &tops {
        let index = (!names.is_empty())
            .then(|| layout::index_text(&Record::default(), names.iter().copied()));
        folders.extend(FolderEdit::between(
            join(output.root, top),
            output.tops.get(*top).unwrap_or(&nothing),
            &[],
            index.as_ref(),
        )?);
    }
    tops.retain(|_, names| !names.is_empty());
    let record = Record {
        format: Some(layout::FORMAT.to_string()),
        ..Record::default()
    };
    folders.extend(FolderEdit::between(
        output.root.into(),
        &output.at_root,
        &[],
        Some(&layout::index_text(&record, tops.keys().copied())),
    )?);
    let tops = tops.into_keys().map(String::from).collect();
    Ok(Edits {
        folders,
        tops,
        is_first: output.at_root.index.is_none(),
    })
}
