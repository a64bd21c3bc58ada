//! What an applier cannot get past, because of the order in which it works.
//!
//! With `applier.kind`, a change that would block it has the risk `rejected`. Without it, the other applier may be the
//! one in use, so there is only a warning.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::change::{Action, Change, objects_in};
use super::folder::{Planned, Planner, identity_hash};
use super::risks;
use crate::applier::order::{self, Step};
use crate::applier::room::{self, Room};
use crate::applier::{Effect, Kind};
use crate::layout::Folder;
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::tree::split;

/// The few objects of a folder whose place in the order matters.
#[derive(Default)]
pub struct Unusual {
    /// Those that may come before what they need.
    early: Vec<Object>,
    /// By the hash of their identity, those that are not in Argo CD's default step. `None` is never applied.
    steps: Vec<(u64, Option<Step>)>,
}

/// An object that is stuck if what it needs is not in the cluster yet.
pub struct Obstacle {
    object: Id,
    needed: Id,
    by: Kind,
    problem: Problem,
}

impl Unusual {
    pub fn among<'a>(objects: impl Iterator<Item = &'a Object> + Clone) -> Unusual {
        let mut unusual = Unusual::default();
        for object in objects.clone() {
            let step = order::step(object);
            if step != Some(Step::default()) {
                unusual.steps.push((identity_hash(&object.id), step));
            }
        }
        // Beside an object that comes late, an ordinary workload is early too.
        let has_late = unusual
            .steps
            .iter()
            .any(|(_, step)| *step > Some(Step::default()));
        let is_early = |object: &&Object| {
            (has_late || order::is_unusual(object)) && !order::needs(object).is_empty()
        };
        unusual.early = objects.filter(is_early).cloned().collect();
        unusual
    }
}

/// Finds the obstacles, and warns of each: even where the cluster has what is needed, a new cluster does not.
pub fn obstacles(
    planner: &Planner,
    planned: &[Planned],
    problems: &mut Vec<Problem>,
) -> Vec<Obstacle> {
    if planned.iter().all(|folder| folder.unusual.early.is_empty()) {
        return Vec::new();
    }
    let applier = &planner.platform.applier;
    let steps: HashMap<u64, Option<Step>> = planned
        .iter()
        .flat_map(|folder| folder.unusual.steps.clone())
        .collect();
    let mut tops: HashMap<u64, &str> = HashMap::new();
    for folder in planned {
        tops.extend(
            folder
                .identities
                .iter()
                .map(|hash| (*hash, folder.folder.top.as_str())),
        );
    }
    let mut obstacles = Vec::new();
    for folder in planned {
        for object in &folder.unusual.early {
            for need in order::needs(object) {
                let hash = identity_hash(&need.needed);
                // What another applier makes only has to be waited for.
                if !tops
                    .get(&hash)
                    .is_some_and(|top| applier.template.is_none() || *top == folder.folder.top)
                {
                    continue;
                }
                let needed_at = steps.get(&hash).copied().flatten().unwrap_or_default();
                for kind in applier.kinds() {
                    let Some(problem) = order::obstacle(*kind, object, &need, needed_at) else {
                        continue;
                    };
                    let Some(warning) = planner.warn(folder.unit, object, problem.clone()) else {
                        continue;
                    };
                    problems.push(
                        warning.with_note("only a cluster that already has it gets past this"),
                    );
                    obstacles.push(Obstacle {
                        object: object.id.clone(),
                        needed: need.needed.clone(),
                        by: *kind,
                        problem,
                    });
                }
            }
        }
    }
    obstacles
}

/// Marks the changes that block the applier.
pub fn mark(
    planner: &Planner,
    obstacles: &[Obstacle],
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let applier = &planner.platform.applier;
    if applier.kind.is_some() {
        for (index, problem) in new_obstacles(obstacles, changes) {
            changes[index].add_risk(risks::rejected(problem));
        }
    }
    if !applier.may_be(Kind::Flux) {
        return Ok(());
    }
    let mut blocked = over_the_earlier_quota(planner, changes)?;
    blocked.extend(still_held(planner, changes));
    for (index, problem) in blocked {
        let change = &mut changes[index];
        let object = change.object.object();
        let outcomes = match change.earlier() {
            Some(earlier) => applier.update(&earlier.object(), &object, false),
            None => applier.ignoring(&object),
        };
        if outcomes
            .iter()
            .any(|outcome| outcome.by == Kind::Flux && outcome.effect == Effect::Skips)
        {
            continue;
        }
        let Some(warning) = planner.warn_at(change.owner(), &object, problem.clone()) else {
            continue;
        };
        if applier.kind.is_some() {
            change.add_risk(risks::rejected(&problem));
        } else {
            problems.push(warning);
        }
    }
    Ok(())
}

/// The changes that meet an obstacle, as what they need is new too.
fn new_obstacles<'a>(obstacles: &'a [Obstacle], changes: &[Change]) -> Vec<(usize, &'a Problem)> {
    if obstacles.is_empty() {
        return Vec::new();
    }
    let by_id: HashMap<&Id, usize> = changes
        .iter()
        .enumerate()
        .map(|(index, change)| (change.id(), index))
        .collect();
    let is_added = |id: &Id| {
        by_id
            .get(id)
            .is_some_and(|index| changes[*index].action == Action::Added)
    };
    let mut found = Vec::new();
    for obstacle in obstacles
        .iter()
        .filter(|obstacle| is_added(&obstacle.needed))
    {
        // Admission looks up an account only when a Pod is created.
        if let Some(index) = by_id.get(&obstacle.object)
            && (obstacle.by == Kind::ArgoCd || is_added(&obstacle.object))
        {
            found.push((*index, &obstacle.problem));
        }
    }
    found
}

/// Objects for which the same change makes room, by raising a quota or by removing another of their kind.
fn over_the_earlier_quota(
    planner: &Planner,
    changes: &[Change],
) -> Result<Vec<(usize, Problem)>, Problem> {
    let may_free = |change: &&Change| {
        change.is_removal() || change.id().of.is("ResourceQuota") && change.difference.is_some()
    };
    let freeing: HashSet<(&str, &GroupKind)> = changes
        .iter()
        .filter(may_free)
        .map(|change| (change.id().namespace.as_str(), &change.id().of))
        .collect();
    let quota = GroupKind::new("", "ResourceQuota");
    let mut by_namespace: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, change) in changes.iter().enumerate() {
        let Id { of, namespace, .. } = change.id();
        let may_grow = change.action == Action::Added
            || (change.action == Action::Changed && of.is("PersistentVolumeClaim"));
        if may_grow
            && (freeing.contains(&(namespace, of)) || freeing.contains(&(namespace, &quota)))
        {
            by_namespace.entry(namespace).or_default().push(index);
        }
    }
    let mut found = Vec::new();
    for (namespace, indexes) in by_namespace {
        let room = Room::new(&planner.catalog, earlier_objects(planner, namespace)?);
        for index in indexes {
            let change = &changes[index];
            let old = change.earlier().map(|side| side.object());
            let Some(shortage) =
                room.shortage(&planner.catalog, old.as_ref(), &change.object.object())
            else {
                continue;
            };
            let message = format!(
                "Flux tries this {} before it prunes or applies anything, when the quota `{}` has no room for its `{}`",
                change.id().of.kind,
                shortage.quota,
                shortage.resource
            );
            found.push((
                index,
                Problem::new(Code::ApplyOrder, message)
                    .hint("make the room in a change of its own, first"),
            ));
        }
    }
    Ok(found)
}

/// A namespace's objects in its own top folder, before the change.
fn earlier_objects(planner: &Planner, namespace: &str) -> Result<Vec<Object>, Problem> {
    let baseline = &planner.outputs[0];
    let top = Folder::top_of(namespace);
    let mut objects = Vec::new();
    for name in baseline
        .tops
        .get(&top)
        .into_iter()
        .flat_map(|stored| stored.folders())
    {
        let stored = baseline.read(&Folder {
            top: top.clone(),
            name: name.clone(),
        })?;
        objects.extend(stored.files.iter().flat_map(|(_, text)| objects_in(text)));
    }
    objects.retain(|object| object.id.namespace == namespace);
    Ok(objects)
}

/// Objects that take what another gives up in the same change, such as a node port.
fn still_held(planner: &Planner, changes: &[Change]) -> Vec<(usize, Problem)> {
    let may_hold =
        |change: &Change| matches!(change.id().of.kind.as_str(), "Service" | "PriorityClass");
    let mut holders: HashMap<String, &Change> = HashMap::new();
    for change in changes.iter().filter(|change| may_hold(change)) {
        let Some(earlier) = change.earlier() else {
            continue;
        };
        holders.extend(
            room::exclusive_holdings(&earlier.object())
                .into_iter()
                .map(|holding| (holding, change)),
        );
    }
    if holders.is_empty() {
        return Vec::new();
    }
    let top = |change: &Change| split(&change.owner().path).0.to_owned();
    let mut found = Vec::new();
    for (index, change) in changes
        .iter()
        .enumerate()
        .filter(|(_, change)| may_hold(change) && !change.is_removal())
    {
        let is_rival = |holder: &&&Change| {
            holder.id() != change.id()
                && (planner.platform.applier.template.is_none() || top(holder) == top(change))
        };
        let holdings = room::exclusive_holdings(&change.object.object());
        let Some((holding, holder)) = holdings
            .iter()
            .find_map(|one| Some((one, holders.get(one).filter(is_rival)?)))
        else {
            continue;
        };
        let message = format!(
            "Flux tries this {} before it prunes or applies anything, when {} still has {holding}",
            change.id().of.kind,
            holder.id()
        );
        found.push((
            index,
            Problem::new(Code::ApplyOrder, message).hint("free it in a change of its own, first"),
        ));
    }
    found
}
