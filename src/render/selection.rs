//! Which inputs a render is about.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::plain::Plain;
use super::{Definitions, Renderer};
use crate::input::{Input, Inputs};
use crate::layout::Folder;
use crate::object::Object;
use crate::output::{self, Part};
use crate::pattern::Pattern;
use crate::problem::{Code, Problem};
use crate::schema::Crd;
use crate::tree::Tree;

pub enum Selection<'a> {
    All,
    /// The parents that the patterns name, and no plain object.
    Parents(&'a [Pattern]),
    /// One plain object among them brings all the others, as they share their folders.
    Inputs(&'a (dyn Fn(&Input) -> bool + Sync)),
    /// A parent that is not among the inputs. The last step sees only its children, and what that adds is dropped.
    Alone(Arc<Input>),
}

impl<'a> Selection<'a> {
    pub fn has(&self, input: &Input) -> bool {
        match self {
            Selection::All => true,
            Selection::Parents(patterns) => patterns
                .iter()
                .any(|pattern| pattern.matches(&input.object.id)),
            Selection::Inputs(is_selected) => is_selected(input),
            Selection::Alone(alone) => alone.object.id == input.object.id,
        }
    }

    pub(super) fn is_alone(&self) -> bool {
        matches!(self, Selection::Alone(_))
    }

    /// How much of stored output has to be read to compare it. `None` is all.
    pub fn part(&self, definitions: &Definitions, inputs: &Inputs) -> Option<Part<'a>> {
        let Selection::Parents(patterns) = self else {
            return None;
        };
        let mut selected = BTreeSet::new();
        let mut unselected = BTreeSet::new();
        for input in inputs.all() {
            let id = &input.object.id;
            if !definitions.is_parent(input) {
                let is_named = definitions.environment.previews(id) && self.has(input);
                let folders = if is_named {
                    &mut selected
                } else {
                    &mut unselected
                };
                folders.insert(Folder::of_plain(id));
            } else if self.has(input) {
                selected.insert(Folder::of_parent(id));
            } else {
                unselected.insert(Folder::of_parent(id));
            }
        }
        unselected.retain(|folder| !selected.contains(folder));
        Some(Part {
            patterns,
            selected,
            unselected,
        })
    }
}

/// The CRDs that the output has from the parents which are not selected.
pub fn stored_crds(
    definitions: &Definitions,
    inputs: &Inputs,
    selection: &Selection,
    output: &dyn Tree,
) -> Result<Vec<Arc<Crd>>, Problem> {
    let release = definitions.catalog.release();
    let objects = stored_crd_objects(definitions, inputs, selection, output)?;
    let crds = objects
        .iter()
        .filter_map(|object| Crd::from_object(object, release));
    Ok(crds.collect())
}

pub fn stored_crd_objects(
    definitions: &Definitions,
    inputs: &Inputs,
    selection: &Selection,
    output: &dyn Tree,
) -> Result<Vec<Object>, Problem> {
    let mut folders = Vec::new();
    for input in inputs.all() {
        if definitions.is_parent(input) && !selection.has(input) {
            folders.push(Folder::of_parent(&input.object.id));
        }
    }
    output::crds_in(output, &definitions.root, &folders)
}

impl Renderer<'_> {
    /// In the order of their folders. The last step needs every object, so with one, all parents are expanded.
    pub(super) fn parents_to_expand(&self, problems: &mut Vec<Problem>) -> Vec<Arc<Input>> {
        let selection = &self.request.selection;
        if let Selection::Alone(parent) = selection {
            return vec![parent.clone()];
        }
        let mut by_folder = BTreeMap::new();
        for input in self.inputs.all() {
            if self.definitions.is_parent(input)
                && let Some(other) = by_folder.insert(Folder::of_parent(&input.object.id), input)
            {
                problems.push(shared_folder(other, input));
            }
        }
        let is_needed =
            |input: &&Arc<Input>| self.definitions.last_step.is_some() || selection.has(input);
        by_folder.into_values().filter(is_needed).cloned().collect()
    }

    /// A previewed parent that is named brings the plain objects that share its folder.
    pub(super) fn keep_selected_folders(&self, plain: &mut Vec<Plain>) {
        if let Selection::Parents(_) = self.request.selection {
            let folders = self.folders_of_named_previews();
            plain.retain(|one| folders.contains(&Folder::of_plain(&one.input.object.id)));
        }
    }

    fn folders_of_named_previews(&self) -> BTreeSet<Folder> {
        let mut folders = BTreeSet::new();
        for input in self.inputs.all() {
            let id = &input.object.id;
            if self.definitions.environment.previews(id) && self.request.selection.has(input) {
                folders.insert(Folder::of_plain(id));
            }
        }
        folders
    }

    pub(super) fn selects_plain_objects(&self) -> bool {
        match &self.request.selection {
            Selection::All => true,
            Selection::Parents(_) => !self.folders_of_named_previews().is_empty(),
            Selection::Alone(_) => false,
            Selection::Inputs(is_selected) => {
                let mut inputs = self.inputs.all().iter();
                inputs.any(|input| !self.definitions.is_parent(input) && is_selected(input))
            }
        }
    }
}

fn shared_folder(first: &Input, second: &Input) -> Problem {
    let message = format!(
        "{} and {} would share a folder",
        first.object.id.in_full(),
        second.object.id.in_full()
    );
    Problem::new(Code::DuplicateObject, message)
        .at(second.location())
        .also("the other one", first.location())
        .hint("rename one")
}
