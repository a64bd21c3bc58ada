//! What needs all of an environment's folders at once.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::Plan;
use super::folder::{Planned, Planner, Unit, identity_hash};
use super::stored::Stored;
use crate::check;
use crate::expand::{Family, LastStep, Platform};
use crate::input::Input;
use crate::layout::{self, Folder};
use crate::object::{Id, Object};
use crate::problem::{Code, Location, Problem};

/// Expands everything and runs the last step. Objects stay with their input, and new ones become plain.
pub fn rewrite(
    platform: &Platform,
    step: &dyn LastStep,
    units: &mut BTreeMap<Folder, Unit>,
) -> Result<HashMap<Id, Family>, Vec<Problem>> {
    let (families, made) = platform.expand_through(step)?;
    for input in made {
        units
            .entry(Folder::of_plain(&input.object.id))
            .or_default()
            .made
            .push(input);
    }
    Ok(platform
        .inputs
        .all()
        .iter()
        .map(|input| input.object.id.clone())
        .zip(families)
        .collect())
}

/// The problems between folders. `is_complete` says that every selected one was expanded in full.
pub fn check(planner: &Planner, planned: &[Planned], is_complete: bool) -> Vec<Problem> {
    let mut problems = shared_objects(planner, planned);
    problems.extend(shared_claims(planned));
    if planned
        .iter()
        .flat_map(|folder| &folder.custom_kinds)
        .any(|kind| kind.is("Workflow.argoproj.io"))
    {
        problems.extend(
            planned
                .iter()
                .flat_map(|folder| folder.for_workflows.clone()),
        );
    }
    if is_complete && planner.request.select.is_none() {
        problems.extend(misfits(planner, planned));
    }
    if planner.request.select.is_some() {
        problems.extend(shared_with_unselected(planner, planned));
    } else if is_complete
        && planned.iter().all(|folder| {
            folder
                .held
                .as_ref()
                .is_none_or(|held| held.failure.is_none())
        })
    {
        problems.extend(planner.platform.patches.unmatched());
    }
    problems
}

/// A folder's objects again. They were let go, and only a clash needs them.
fn objects_again(planner: &Planner, folder: &Planned) -> Vec<Object> {
    let stored: Vec<Stored> = planner
        .outputs
        .iter()
        .map(|output| output.read(folder.folder).unwrap_or_default())
        .collect();
    let content = planner
        .plan(folder.folder, folder.unit)
        .and_then(|mut again| planner.content(&mut again, &stored).ok());
    content
        .unwrap_or_default()
        .objects
        .into_iter()
        .map(|(object, _)| object)
        .collect()
}

fn misfits(planner: &Planner, planned: &[Planned]) -> Vec<Problem> {
    let mut found = check::tree::misfits(
        &planned
            .iter()
            .map(|folder| &folder.facts[..])
            .collect::<Vec<_>>(),
    );
    found.sort_by_key(|misfit| misfit.folder);
    let describe = |in_folder: &[check::tree::Misfit]| {
        let folder = &planned[in_folder[0].folder];
        let objects = objects_again(planner, folder);
        let place = |misfit: &check::tree::Misfit| {
            let (object, field) = check::tree::origin(&objects, misfit.fact)?;
            let rival = misfit.rival.map(|rival| &planned[rival]).map(|rival| {
                rival.owner.parent.as_ref().map_or(
                    format!("a plain object in `{}`", rival.folder.top),
                    Id::as_parent,
                )
            });
            planner.warn(
                folder.unit,
                object,
                rival
                    .into_iter()
                    .fold(misfit.problem.clone(), |problem, rival| {
                        problem.with_note(format!("the other claim comes from {rival}"))
                    })
                    .field(field),
            )
        };
        in_folder.iter().filter_map(place).collect::<Vec<_>>()
    };
    found
        .par_chunk_by(|a, b| a.folder == b.folder)
        .flat_map_iter(describe)
        .collect()
}

/// Who gives an object, and where.
fn giver(folder: &Planned, id: &Id) -> (String, Location) {
    let name = folder
        .owner
        .parent
        .as_ref()
        .map_or("a plain object".into(), Id::as_parent);
    (
        name,
        folder
            .unit
            .input_of(id)
            .map(Input::location)
            .unwrap_or_default(),
    )
}

fn shared_objects(planner: &Planner, planned: &[Planned]) -> Vec<Problem> {
    let mut all: Vec<(u64, usize)> = planned
        .iter()
        .enumerate()
        .flat_map(|(at, folder)| folder.identities.iter().map(move |hash| (*hash, at)))
        .collect();
    all.par_sort_unstable();
    let mut clashes: BTreeMap<usize, HashMap<u64, usize>> = BTreeMap::new();
    for sharing in all.chunk_by(|a, b| a.0 == b.0) {
        for (hash, second) in &sharing[1..] {
            clashes
                .entry(*second)
                .or_default()
                .insert(*hash, sharing[0].1);
        }
    }
    let describe = |(second, firsts): (usize, HashMap<u64, usize>)| {
        let clash = |object: Object| {
            let ((one, there), (other, here)) = (
                giver(
                    &planned[*firsts.get(&identity_hash(&object.id))?],
                    &object.id,
                ),
                giver(&planned[second], &object.id),
            );
            let problem = Problem::new(
                Code::DuplicateObject,
                format!("{} comes from both {one} and {other}", object.id),
            );
            Some(
                problem
                    .at(here)
                    .also(one, there)
                    .hint("only one may give it, or the applier would flip between them"),
            )
        };
        objects_again(planner, &planned[second])
            .into_iter()
            .filter_map(clash)
            .collect::<Vec<_>>()
    };
    clashes.into_par_iter().flat_map_iter(describe).collect()
}

/// The parents that are not selected are not expanded, but their folders' listings say what they give.
fn shared_with_unselected(planner: &Planner, planned: &[Planned]) -> Vec<Problem> {
    let growing = planned.iter().filter_map(|folder| {
        Some((
            folder,
            folder.edits.last()?.as_ref().filter(|edit| edit.grows)?,
        ))
    });
    let new: HashMap<String, _> = growing
        .flat_map(|(folder, edit)| {
            edit.write
                .files()
                .map(move |(name, text)| (name, (folder, text)))
        })
        .collect();
    let Some(output) = planner.outputs.last().filter(|_| !new.is_empty()) else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for other in output.folders().filter(|other| {
        planned
            .binary_search_by(|folder| folder.folder.cmp(other))
            .is_err()
    }) {
        let index = output.peek(&other).unwrap_or_default();
        let (record, listed) = layout::read_index(&index);
        for (folder, text) in listed.iter().filter_map(|name| new.get(*name)) {
            let Some(Object { id, .. }) = super::change::objects_in(text).pop() else {
                continue;
            };
            let ((one, here), holder) = (
                giver(folder, &id),
                record
                    .parent
                    .as_ref()
                    .map_or("a plain object".into(), Id::as_parent),
            );
            let problem = Problem::new(
                Code::DuplicateObject,
                format!("{id} comes from both {holder} and {one}"),
            );
            problems.push(
                problem
                    .at(here)
                    .hint("if it is moving from one to the other, render both"),
            );
        }
    }
    problems
}

fn shared_claims(planned: &[Planned]) -> Vec<Problem> {
    let (mut holders, mut problems) = (HashMap::new(), Vec::new());
    for (input, claim) in planned
        .iter()
        .filter_map(|folder| Some((folder.unit.parent?, &folder.claims)))
        .flat_map(|(input, claims)| claims.iter().map(move |claim| (input, claim)))
    {
        if let Some((first, field)) = holders.get(&claim.what).copied() as Option<(&Input, _)> {
            let message = format!(
                "{} and {} both claim {}",
                first.object.id.as_parent(),
                input.object.id.as_parent(),
                claim.what
            );
            let problem = Problem::new(Code::DuplicateClaim, message)
                .field(claim.field.clone())
                .also("first claimed here", first.source.find(field, false));
            problems.push(input.source.place(problem));
        } else {
            holders.insert(&claim.what, (input, &claim.field));
        }
    }
    problems
}

/// Logic can read a Secret among the inputs and print it when it fails.
pub fn redact(platform: &Platform, plan: &mut Plan) {
    platform.redact(&mut plan.problems);
    let mut failures: Vec<Problem> = plan
        .held
        .iter()
        .map(|held| Problem::note(Code::Logic, held.failure.clone().unwrap_or_default()))
        .collect();
    platform.redact(&mut failures);
    for (held, failure) in plan.held.iter_mut().zip(failures) {
        held.failure = held.failure.take().map(|_| failure.message.clone());
    }
}
