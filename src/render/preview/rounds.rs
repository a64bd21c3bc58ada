//! Expands the previewed parents until each has seen the cluster as it will be.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::outcome::Outcome;
use super::start::Start;
use super::world::{World, is_same};
use crate::input::{Input, Inputs};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::render::{Definitions, Renderer, Request, Selection};
use crate::rendered::Manager;

const MOST_ROUNDS: usize = 64;
/// They are all in memory as values.
const MOST_OBJECTS: usize = 200_000;

pub struct Rounds<'a> {
    definitions: &'a Definitions,
    inputs: &'a Inputs,
    start: Start,
    outcomes: BTreeMap<Id, Outcome>,
    /// All that any round has served.
    api_versions: BTreeSet<String>,
    /// The parents with other logic than Flux's that were expanded before the last Kustomization was.
    behind: BTreeSet<Id>,
}

impl<'a> Rounds<'a> {
    pub fn new(definitions: &'a Definitions, inputs: &'a Inputs, start: Start) -> Rounds<'a> {
        Rounds {
            definitions,
            inputs,
            start,
            outcomes: BTreeMap::new(),
            api_versions: BTreeSet::new(),
            behind: BTreeSet::new(),
        }
    }

    pub fn settle(&mut self, progress: &(dyn Fn(usize) + Sync)) -> Result<(), Problem> {
        let mut runs = 0;
        for _ in 0..MOST_ROUNDS {
            let world = self.world();
            let due = self.due(&world);
            let Some(first) = due.first() else {
                return Ok(());
            };
            if world.size() > MOST_OBJECTS {
                let message = "the previews have more than the limit of 200,000 objects";
                return Err(Problem::new(Code::Limit, message).at(first.location()));
            }
            runs += due.len();
            self.expand(&world, &due, &|| progress(runs))?;
        }
        match self.due(&self.world()).first() {
            Some(parent) => Err(unsettled(parent)),
            None => Ok(()),
        }
    }

    pub fn world(&self) -> World {
        let served = self.api_versions.clone();
        World::new(self.definitions, &self.start, &self.outcomes, served)
    }

    pub fn start(&self) -> &Start {
        &self.start
    }

    pub fn readable_secrets(&self, world: &World) -> Vec<Arc<Input>> {
        let mut outcomes = self.outcomes.values();
        if !outcomes.any(|outcome| turn(&outcome.manager) == LAST_TURN) {
            return Vec::new();
        }
        let secret = GroupKind::new("", "Secret");
        [
            self.inputs.list(&secret, None),
            world.applied().list(&secret, None),
        ]
        .concat()
    }

    pub fn into_outcomes(self) -> BTreeMap<Id, Outcome> {
        self.outcomes
    }

    pub fn add_namespace(&mut self, release: &Id, namespace: Arc<Input>) {
        if let Some(outcome) = self.outcomes.get_mut(release) {
            outcome.created_namespace = Some(namespace.object.id.clone());
            outcome.children.push(namespace);
        }
    }

    /// Kustomizations go first, then charts, as each brings what the next looks for. So most parents run once.
    fn due(&self, world: &World) -> Vec<Arc<Input>> {
        let mut by_turn: BTreeMap<u8, Vec<Arc<Input>>> = BTreeMap::new();
        for parent in &world.parents {
            let input = &parent.input;
            if !self.is_up_to_date(input, world) {
                let turn = turn(&self.manager(&input.object.id));
                by_turn.entry(turn).or_default().push(input.clone());
            }
        }
        by_turn.into_values().next().unwrap_or_default()
    }

    fn is_up_to_date(&self, parent: &Arc<Input>, world: &World) -> bool {
        let id = &parent.object.id;
        let Some(outcome) = self.outcomes.get(id) else {
            return false;
        };
        is_same(&outcome.parent, parent)
            && outcome.answers.hold_in(world)
            && !self.behind.contains(id)
    }

    fn manager(&self, parent: &Id) -> Manager {
        match self.definitions.kind(parent) {
            Some(kind) => kind.logic.manager(),
            None => Manager::Other,
        }
    }

    fn expand(
        &mut self,
        world: &World,
        due: &[Arc<Input>],
        step: &(dyn Fn() + Sync),
    ) -> Result<(), Problem> {
        let is_flux = self.definitions.environment.flux.is_some();
        let applied = if is_flux {
            world.applied()
        } else {
            Inputs::default()
        };
        let inputs = if is_flux { &applied } else { self.inputs };
        let request = Request::fresh(Selection::All);
        let renderer = Renderer::new(self.definitions, inputs, &request);
        let skipped = AtomicUsize::new(0);
        let outcomes: Vec<Outcome> = due
            .par_iter()
            .filter_map(|parent| {
                if renderer.has_given_up() {
                    skipped.fetch_add(1, Ordering::Relaxed);
                    return None;
                }
                let outcome = renderer.look_at(parent, world);
                renderer.count_limits(&outcome.problems);
                step();
                Some(outcome)
            })
            .collect();
        for outcome in outcomes {
            self.take(outcome, world)?;
        }
        if skipped.into_inner() > 0 {
            let message = "several parents are over a limit, so the others have not been tried";
            return Err(Problem::new(Code::Limit, message));
        }
        Ok(())
    }

    fn take(&mut self, outcome: Outcome, world: &World) -> Result<(), Problem> {
        let mut id = outcome.parent.object.id.clone();
        self.behind.remove(&id);
        match outcome.manager {
            Manager::KustomizeController => self.leave_others_behind(),
            // Once a chart has seen an API, it stays. The Kustomizations have settled by then.
            Manager::HelmController if self.api_versions.len() < world.api_versions().len() => {
                self.api_versions = world.api_versions().clone();
            }
            _ => {}
        }
        if let Some(root) = &mut self.start.root {
            if *root.id() == id {
                root.adopt(&outcome.children, &self.definitions.checkout)?;
                // Its source may be among these children, so they stand for its own until it has run.
                id = root.id().clone();
            }
            root.look_for_source(&outcome.children);
        }
        self.outcomes.insert(id, outcome);
        Ok(())
    }

    /// Other logic reads what the Kustomizations apply, and does not say which of it.
    fn leave_others_behind(&mut self) {
        if self.definitions.environment.flux.is_none() {
            return;
        }
        for (id, outcome) in &self.outcomes {
            if turn(&outcome.manager) == LAST_TURN {
                self.behind.insert(id.clone());
            }
        }
    }
}

const LAST_TURN: u8 = 2;

fn turn(manager: &Manager) -> u8 {
    match manager {
        Manager::KustomizeController => 0,
        Manager::HelmController => 1,
        _ => LAST_TURN,
    }
}

fn unsettled(parent: &Input) -> Problem {
    let message = format!(
        "the preview of {} has not settled after {MOST_ROUNDS} rounds",
        parent.object.id.as_parent()
    );
    Problem::new(Code::Cycle, message)
        .at(parent.location())
        .hint("does it give its own kind under a new name each time, or change what it reads?")
        .circumstantial()
}
