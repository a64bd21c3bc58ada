//! What the controllers in the cluster will make of the previewed parents. None of it is written.
//!
//! 1. `start` finds what is applied: the output, or the folder where Flux begins, which is the matter of `root`.
//! 2. `rounds` expands each previewed parent one level, as its controller would. Its children may be parents, or what
//!    another parent's logic looks for, so that goes on until nothing changes.
//! 3. `family` checks the children, and makes them look like any other family.

mod family;
mod namespaces;
mod outcome;
mod root;
mod rounds;
mod start;
mod varying;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use self::family::Finished;
use self::outcome::Outcome;
use self::rounds::Rounds;
use self::start::Start;
use self::world::World;
use super::{Definitions, Renderer, Request, Selection};
use crate::input::{Input, Inputs};
use crate::object::Id;
use crate::problem::Problem;
use crate::rendered::{Previews, Rendered, Root};

pub use start::holds_previewed_parent;

/// What the previewed parents give, before it is checked.
pub struct SettledPreviews {
    world: World,
    outcomes: BTreeMap<Id, Outcome>,
    readable_secrets: Vec<Arc<Input>>,
    /// Why they have not all settled.
    failure: Option<Problem>,
    root: Option<Root>,
    remarks_on_root: Vec<Problem>,
}

/// A baseline's children need none, until today's have a problem.
#[derive(Clone, Copy, PartialEq)]
pub enum Checks {
    All,
    None,
}

/// `written` is all that the applier gets from beget. `progress` is called with the number of runs that are known so
/// far, each time that one is done.
pub fn preview(
    definitions: &Definitions,
    inputs: &Inputs,
    written: &Rendered,
    progress: &(dyn Fn(usize) + Sync),
) -> SettledPreviews {
    let mut rounds = Rounds::new(definitions, inputs, Start::of(definitions, written));
    let failure = rounds.settle(progress).err();
    let world = rounds.world();
    for (release, namespace) in namespaces::created(&world, written) {
        rounds.add_namespace(&release, namespace);
    }
    let beginning = rounds.start().root.as_ref();
    let remarks = beginning.map(|root| root.remarks(&world, &definitions.checkout));
    SettledPreviews {
        readable_secrets: rounds.readable_secrets(&world),
        root: beginning.map(|root| root.as_root(&world)),
        world,
        remarks_on_root: remarks.unwrap_or_default(),
        outcomes: rounds.into_outcomes(),
        failure,
    }
}

impl SettledPreviews {
    pub fn finish(&self, definitions: &Definitions, checks: Checks) -> Previews {
        let cluster = definitions.cluster(&self.world.crds);
        let all_objects = self.world.as_inputs();
        let request = Request::fresh(Selection::All);
        let renderer = Renderer::new(definitions, &all_objects, &request);
        let parents = self.world.parents.par_iter();
        let finished: Vec<Finished> = parents
            .filter_map(|parent| {
                let outcome = self.outcomes.get(&parent.input.object.id)?;
                Some(renderer.finish_preview(parent, outcome, &cluster, checks))
            })
            .collect();
        let mut previews = Previews {
            crds: self.world.crds.clone(),
            readable_secrets: self.readable_secrets.clone(),
            problems: Vec::from_iter(self.failure.clone()),
            root: self.root.clone(),
            ..Previews::default()
        };
        for remark in self.remarks_on_root.clone() {
            previews.problems.extend(cluster.levels.apply(remark));
        }
        for one in finished {
            previews.families.extend(one.family);
            previews.problems.extend(one.problems);
            let id = one.looked.preview.parent.object.id.clone();
            previews.parents.insert(id, one.looked);
        }
        previews
            .families
            .sort_by(|one, other| one.folder.cmp(&other.folder));
        renderer.hide_input_secrets(&mut previews.problems);
        previews
    }
}
