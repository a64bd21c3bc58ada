//! A hook's controller names resources, such as `octopi`. Without the CRD, beget has to guess the kind, and the CRD may
//! then turn up among the children.

use super::Renderer;
use super::expanded::{Attempt, Expanded, Parent};
use crate::object::GroupKind;
use crate::problem::Problem;
use crate::schema::Catalog;
use crate::value::Str;

/// A guess that has yet to meet the CRDs.
pub struct OpenGuess {
    pub resource: Str,
    pub kind: GroupKind,
    /// `None` if it is turned off.
    pub note: Option<Problem>,
}

impl OpenGuess {
    fn is_wrong(&self, catalog: &Catalog) -> bool {
        let mut in_group = catalog.kinds().filter(|kind| kind.group == self.kind.group);
        in_group.any(|kind| *kind != self.kind && catalog.plural(kind) == self.resource)
    }
}

impl Renderer<'_> {
    /// A hook that was asked about the wrong kind is asked anew. That is the only time that an answer is thrown away.
    pub(super) fn correct_guesses(&self, first: Expanded, catalog: &Catalog) -> Expanded {
        if !first
            .parent
            .guesses
            .iter()
            .any(|guess| guess.is_wrong(catalog))
        {
            return first;
        }
        let mut second = self.expand(&first.parent.input, Attempt::First, catalog);
        second.parent.frozen = first.parent.frozen;
        second.parent.has_seen_all_crds = true;
        second
    }
}

impl Parent {
    /// Adds a note for each guess that no CRD confirms.
    pub fn note_guesses(&mut self, catalog: &Catalog) {
        for guess in std::mem::take(&mut self.guesses) {
            if catalog.crd(&guess.kind).is_none() {
                self.problems.extend(guess.note);
            }
        }
    }
}
