//! Expands parents once more with other values, patches or inputs, to see what their children depend on.
//!
//! Only today's built-in kinds and Starlark run. A parent that needs another program is left as it is.

use std::sync::Arc;

use rayon::prelude::*;

use super::expanded::Attempt;
use super::{Definitions, Renderer, Request, Selection};
use crate::config::Environment;
use crate::input::{Input, Inputs};
use crate::object::{Id, Object};
use crate::patch::Patches;
use crate::problem::has_errors;
use crate::rendered::Cluster;

/// What stands in for the definitions' own.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub environment: &'a Environment,
    pub patches: &'a Patches,
    pub inputs: &'a Inputs,
}

/// What one parent gives in a trial, before the last step.
#[derive(Default)]
pub struct Tried {
    /// Sorted.
    pub objects: Vec<Object>,
    pub met: MetParents,
}

/// A parent and its nested ones.
#[derive(Default)]
pub struct MetParents {
    pub expanded: Vec<Id>,
    pub unexpanded: Vec<Unexpanded>,
}

#[derive(PartialEq)]
pub struct Unexpanded {
    pub parent: Object,
    /// Whether the paths that it names are those of a pinned revision, or of another repository.
    pub is_elsewhere: bool,
}

impl Trial<'_> {
    /// For each parent, `None` if its logic fails. One that is not among the inputs gives nothing.
    pub fn run(
        self,
        definitions: &Definitions,
        cluster: &Cluster,
        parents: &[&Id],
    ) -> Vec<Option<Tried>> {
        let request = Request::fresh(Selection::All);
        let mut renderer = Renderer::new(definitions, self.inputs, &request);
        renderer.trial = Some(self);
        let try_one = |id: &&Id| match self.inputs.get(id) {
            Some(input) => renderer.try_parent(input, cluster),
            None => Some(Tried::default()),
        };
        parents.par_iter().map(try_one).collect()
    }
}

impl<'a> Renderer<'a> {
    pub(super) fn environment(&self) -> &'a Environment {
        match self.trial {
            Some(trial) => trial.environment,
            None => &self.definitions.environment,
        }
    }

    pub(super) fn patches(&self) -> &'a Patches {
        match self.trial {
            Some(trial) => trial.patches,
            None => &self.definitions.patches,
        }
    }

    fn try_parent(&self, input: &Arc<Input>, cluster: &Cluster) -> Option<Tried> {
        if self.has_given_up() {
            return None;
        }
        let expanded = self.expand(input, Attempt::First, &self.definitions.catalog);
        let settled = self.settle(expanded, cluster);
        let parent = settled.parent;
        self.count_limits(&parent.problems);
        if parent.has_failed || has_errors(&parent.problems) {
            return None;
        }
        let mut objects = settled.objects;
        objects.sort_by(|one, other| one.id.cmp(&other.id));
        Some(Tried {
            objects,
            met: parent.met.map(|met| *met).unwrap_or_default(),
        })
    }
}
