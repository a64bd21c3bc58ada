//! What the committed output of an environment has held, by the names of its files.

use std::collections::{BTreeSet, HashSet};

use crate::layout;
use crate::object::{GroupKind, Id};

/// It is empty outside Git, and where the output is not committed.
#[derive(Default)]
pub struct Past {
    file_names: HashSet<String>,
    /// As the names of files spell them.
    kinds: BTreeSet<String>,
    /// Whether there are earlier commits than the clone has.
    pub(super) is_cut_short: bool,
}

impl Past {
    pub fn new(file_names: Vec<String>, is_cut_short: bool) -> Past {
        let mut kinds = BTreeSet::new();
        for name in &file_names {
            if let Some((kind, _)) = name.split_once('_') {
                kinds.insert(kind.to_owned());
            }
        }
        Past {
            is_cut_short: is_cut_short && !kinds.is_empty(),
            file_names: file_names.into_iter().collect(),
            kinds,
        }
    }

    pub(super) fn has(&self, id: &Id) -> bool {
        self.has_kind(&id.of)
            && (self.file_names.contains(&layout::file_name(id))
                || self.file_names.contains(&layout::distinct_file_name(id)))
    }

    /// Whether the whole history is known, and an object is not in it.
    pub(super) fn rules_out(&self, id: &Id) -> bool {
        !self.kinds.is_empty() && !self.is_cut_short && !self.has(id)
    }

    pub(super) fn has_kind(&self, of: &GroupKind) -> bool {
        self.kinds.contains(&of.label().to_ascii_lowercase())
    }

    /// In lower case, and without the group for Kubernetes' own.
    pub(super) fn kinds(&self) -> impl Iterator<Item = GroupKind> {
        self.kinds.iter().map(|kind| GroupKind::parse(kind))
    }
}
