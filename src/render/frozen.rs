//! Looks for a frozen parent's children in earlier output.

use super::Renderer;
use super::expand::Parent;
use crate::layout::Folder;
use crate::output::Listing;
use crate::output::frozen::Search;
use crate::problem::Problem;
use crate::rendered::{Contents, Packed};

pub enum Frozen {
    No,
    /// It is frozen from now on: it is new, has a new `spec`, or is being thawed.
    FromNow,
    /// These are its children, whatever today's logic gives.
    InPlace(Packed),
    /// It is not selected, and is expanded only for the last step. Its folder stays as it is.
    LeftOut,
    /// Its earlier children cannot be trusted.
    Damaged(Problem),
}

impl Parent {
    /// Whether today's children, and any failure to give them, are of no account.
    pub fn keeps_earlier_children(&self) -> bool {
        matches!(self.frozen, Frozen::InPlace(_) | Frozen::LeftOut)
    }
}

impl Renderer<'_> {
    pub(super) fn find_frozen(&self, parent: &mut Parent) {
        let id = &parent.input.object.id;
        if !self.definitions.freezes(id) {
            return;
        }
        if !self.request.selection.has(&parent.input) {
            parent.frozen = Frozen::LeftOut;
            return;
        }
        if self.request.thaw.iter().any(|pattern| pattern.matches(id)) {
            parent.frozen = Frozen::FromNow;
            return;
        }
        let folder = Folder::of_parent(id);
        parent.frozen = match self.earlier_run(parent, &folder) {
            Ok(Some(contents)) => Frozen::InPlace(self.pack(&contents, &folder)),
            Ok(None) => Frozen::FromNow,
            Err(problem) => Frozen::Damaged(problem.at(parent.input.location())),
        };
    }

    /// The first copy that was rendered from this `spec`.
    fn earlier_run(&self, parent: &Parent, folder: &Folder) -> Result<Option<Contents>, Problem> {
        let earlier = &self.request.earlier;
        let path = folder.below(&self.definitions.root);
        let search = Search {
            parent: &parent.input.object.id,
            spec: &parent.spec_digest,
            path: &path,
        };
        for family in earlier.copies().filter_map(|copy| copy.family(folder)) {
            if let Some(found) = search.within(family.files.unpack())? {
                return Ok(Some(found));
            }
        }
        for tree in earlier.fallbacks {
            if let Some(found) = search.within(Listing::read(*tree, &path)?.ours)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }
}
