//! What the controllers in the cluster will make of the previewed parents. None of it is written.
//!
//! 1. `start` finds what is applied: the output, or the folder where Flux begins.
//! 2. `rounds` expands each previewed parent one level, as its controller would. Its children may be parents, or what
//!    another parent's logic looks for, so that goes on until nothing changes.
//! 3. `family` checks the children, and makes them look like any other family.

mod family;
mod outcome;
mod rounds;
mod start;
mod varying;
mod world;

use rayon::prelude::*;

use self::rounds::Rounds;
use self::start::Start;
use super::{Definitions, Renderer, Request, Selection};
use crate::input::Inputs;
use crate::rendered::{Previews, Rendered};

pub use start::holds_previewed_parent;

pub struct PreviewRequest<'a> {
    /// All that the applier gets from beget.
    pub written: &'a Rendered,
    pub checks: Checks,
    /// Called with the number of parents that are known so far, each time that one is done.
    pub progress: &'a (dyn Fn(usize) + Sync),
}

/// A baseline's children need none, until today's have a problem.
#[derive(Clone, Copy, PartialEq)]
pub enum Checks {
    All,
    None,
}

pub fn preview(definitions: &Definitions, inputs: &Inputs, request: &PreviewRequest) -> Previews {
    let start = match Start::of(definitions, request.written) {
        Ok(start) => start,
        Err(problem) => {
            return Previews {
                problems: vec![problem],
                ..Previews::default()
            };
        }
    };
    let mut rounds = Rounds::new(definitions, inputs, start);
    let mut previews = Previews::default();
    if let Err(problem) = rounds.settle(request.progress) {
        previews.problems.push(problem);
    }
    let world = rounds.world();
    let cluster = definitions.cluster(&world.crds);
    let all_objects = world.as_inputs();
    let fresh = Request::fresh(Selection::All);
    let renderer = Renderer::new(definitions, &all_objects, &fresh);
    let finished: Vec<_> = world
        .parents
        .par_iter()
        .filter_map(|parent| {
            let outcome = rounds.outcome(&parent.input.object.id)?;
            Some(renderer.finish_preview(parent, outcome, &cluster, request.checks))
        })
        .collect();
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
    previews.crds = world.crds;
    previews
}
