//! The earlier output and the wanted one: what is held, what changes, and which files to write.

mod appliers;
mod change;
mod content;
mod edit;
mod folder;
mod freeze;
mod gate;
mod index;
mod outcomes;
mod packed;
mod pair;
mod pruning;
mod risks;
mod stages;
mod stored;
mod warnings;
mod whole;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub use change::{Action, Change, OwnedManifest, Owner, ParentState};
pub use edit::{Edits, FolderEdit};
use folder::{Planned, Planner, Unit};
pub use gate::{Decision, Gate};
use rayon::prelude::*;
use stored::Output;

use crate::expand::Platform;
use crate::layout::Folder;
use crate::object::Id;
use crate::pattern::Pattern;
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::tree::Tree;

/// Logic that hangs would otherwise be waited for by every parent of a fleet.
const MOST_OVER_LIMITS: usize = 4;

pub type Selection<'a> = dyn Fn(Option<&Id>) -> bool + Sync + 'a;

pub struct Request<'a> {
    /// Which parents to plan, where `None` stands for the plain objects. Without it, all are planned.
    pub select: Option<&'a Selection<'a>>,
    pub thaw: &'a [Pattern],
    pub allow_empty: bool,
    /// The copies of the output to plan edits for. Changes are told against the first.
    pub outputs: &'a [&'a dyn Tree],
    /// Where else to look for a frozen parent's children.
    pub fallbacks: &'a [&'a dyn Tree],
    /// Called with the number of folders to plan, each time that one is done.
    pub progress: &'a (dyn Fn(usize) + Sync),
}

#[derive(Default)]
pub struct Plan {
    pub environment: String,
    /// By folder, and then by object.
    pub changes: Vec<Change>,
    pub held: Vec<Held>,
    /// One for each of the request's outputs.
    pub edits: Vec<Edits>,
    /// How many objects the environment has, unless only some parents were planned.
    pub objects: Option<usize>,
    /// The parents that were rendered or removed.
    pub parents: Vec<Id>,
    pub problems: Vec<Problem>,
}

/// A frozen parent whose children are not what today's logic would give.
pub struct Held {
    pub parent: Id,
    /// Why today's logic fails, if it does.
    pub failure: Option<String>,
}

impl Request<'_> {
    fn selects(&self, parent: Option<&Id>) -> bool {
        self.select.is_none_or(|selects| selects(parent))
    }
}

/// Plans the environment whose output is the folder `root`. If there is an error, only `problems` means anything.
pub fn plan(platform: &Platform, root: &str, request: &Request) -> Plan {
    let mut plan = Plan {
        environment: platform.environment.name.clone(),
        ..Plan::default()
    };
    if let Err(problems) = plan.fill(platform, root, request) {
        plan.problems.extend(problems);
    }
    whole::redact(platform, &mut plan);
    plan
}

impl Plan {
    fn fill(
        &mut self,
        platform: &Platform,
        root: &str,
        request: &Request,
    ) -> Result<(), Vec<Problem>> {
        let outputs = request
            .outputs
            .iter()
            .map(|tree| Output::open(*tree, root))
            .collect::<Result<Vec<_>, _>>()?;
        let mut units = units(platform, &mut self.problems);
        let rewritten = platform
            .last_step
            .as_deref()
            .map(|step| whole::rewrite(platform, step, &mut units))
            .transpose()?;
        // A folder that no input wants is planned too, as one with nothing in it.
        for folder in outputs.iter().flat_map(Output::folders) {
            units.entry(folder).or_default();
        }
        let mut planner = Planner {
            platform,
            catalog: platform.catalog.clone(),
            request,
            outputs: &outputs,
            root,
            rewritten,
        };
        let (total, units): (usize, Vec<(Folder, Unit)>) =
            (units.len(), units.into_iter().collect());
        let over_limits = AtomicUsize::new(0);
        let plan_one = |(folder, unit)| {
            let planned = (over_limits.load(Relaxed) < MOST_OVER_LIMITS)
                .then(|| planner.plan(folder, unit))??;
            over_limits.fetch_add(
                usize::from(
                    planned
                        .problems
                        .iter()
                        .any(|problem| problem.code == Code::Limit),
                ),
                Relaxed,
            );
            Some(planned)
        };
        let mut planned: Vec<Option<Planned>> = units
            .par_iter()
            .map(|(folder, unit)| (plan_one((folder, unit)), (request.progress)(total)).0)
            .collect();
        if over_limits.into_inner() >= MOST_OVER_LIMITS {
            self.problems.push(Problem::note(
                Code::Limit,
                "several parents are over a limit, so the others may not have been tried",
            ));
        }
        // CRDs that are children give other objects their scope and schema, so those need another go.
        let learned: Vec<_> = planned
            .iter()
            .flatten()
            .flat_map(|folder| folder.crds.clone())
            .collect();
        learned
            .iter()
            .for_each(|crd| planner.catalog.add(crd.clone()));
        planned
            .par_iter_mut()
            .zip(&units)
            .for_each(|(done, (folder, unit))| {
                if done.as_ref().is_some_and(|done| {
                    done.custom_kinds
                        .iter()
                        .any(|kind| learned.iter().any(|crd| crd.of == *kind))
                }) {
                    *done = planner.plan(folder, unit);
                }
            });
        let mut planned: Vec<Planned> = planned.into_iter().flatten().collect();
        self.problems.extend(tidy(
            planned
                .iter_mut()
                .flat_map(|folder| std::mem::take(&mut folder.problems))
                .collect(),
        ));
        self.parents = planned
            .iter()
            .filter_map(|folder| folder.owner.parent.clone())
            .collect();
        self.problems.extend(whole::check(
            &planner,
            &planned,
            !has_errors(&self.problems),
        ));
        let obstacles = stages::obstacles(&planner, &planned, &mut self.problems);
        if has_errors(&self.problems) {
            return Ok(());
        }
        let objects: usize = planned.iter().map(|folder| folder.identities.len()).sum();
        self.edits = outputs
            .iter()
            .enumerate()
            .map(|(which, output)| index::edits(output, which, &mut planned))
            .collect::<Result<_, _>>()?;
        self.held = planned
            .iter_mut()
            .filter_map(|folder| folder.held.take())
            .collect();
        let leaves_nothing =
            objects == 0 && (request.select.is_none() || self.edits[0].tops.is_empty());
        let tops = self.edits[0].tops.clone();
        let appliers = if platform.applier.template.is_some() {
            tops.len()
        } else {
            0
        };
        self.objects = request.select.is_none().then_some(objects + appliers);
        self.changes = pair::changes(&planner, planned, &mut self.problems);
        stages::mark(&planner, &obstacles, &mut self.changes, &mut self.problems)?;
        self.changes.extend(appliers::plan(
            &planner,
            &mut self.edits,
            &mut self.problems,
        )?);
        pruning::revise(&planner, &tops, &mut self.changes);
        if leaves_nothing && !request.allow_empty && !self.changes.is_empty() {
            let message = format!(
                "`{}` would be left with no objects, and the applier would delete all that it had",
                self.environment
            );
            return Err(Problem::new(Code::Empty, message)
                .hint("if that is meant, pass --allow-empty")
                .into());
        }
        Ok(())
    }
}

/// The inputs by the folder that they fill.
fn units<'a>(platform: &'a Platform, problems: &mut Vec<Problem>) -> BTreeMap<Folder, Unit<'a>> {
    let mut units: BTreeMap<Folder, Unit> = BTreeMap::new();
    for input in platform.inputs.all() {
        let id = &input.object.id;
        if platform.kind(id).is_none() {
            units
                .entry(Folder::of_plain(id))
                .or_default()
                .plain
                .push(input);
        } else if let Some(other) = units
            .entry(Folder::of_parent(id))
            .or_default()
            .parent
            .replace(input)
        {
            let message = format!(
                "{} and {} would share a folder",
                other.object.id.in_full(),
                id.in_full()
            );
            problems.push(
                Problem::new(Code::DuplicateObject, message)
                    .at(input.location())
                    .also("the other one", other.location())
                    .hint("rename one"),
            );
        }
    }
    units
}
