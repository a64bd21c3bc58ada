//! The changes that an applier cannot get past, because of the order in which it works.
//!
//! With `applier.kind`, such a change has the risk `rejected`. Without it, the other applier may be the one in use, so
//! there is only a warning.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::{Action, Change, Comparison, risks};
use crate::applier::room::{self, QuotaUsage};
use crate::applier::{Actor, Applier, Effect, Handler, Kind, PlainUpdate};
use crate::check;
use crate::layout::Folder;
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::rendered::objects_in;
use crate::risk::Risk;

pub struct Blocked {
    /// Among the changes.
    pub position: usize,
    pub refusal: Problem,
}

/// A namespace's quotas, as one Kustomization meets them. Another makes room in its own time, and this one tries again.
#[derive(PartialEq, Eq, Hash)]
struct Room<'a> {
    namespace: &'a str,
    /// `None` for the output.
    previewed: Option<&'a Folder>,
}

pub fn mark(
    comparison: &Comparison,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let applier = &comparison.cluster.applier;
    let has_previews = comparison.has_previews();
    if applier.kind.is_some() || has_previews {
        for blocked in before_what_they_need(comparison, changes) {
            let change = &mut changes[blocked.position];
            if change.owner().handler(comparison.cluster).actor().is_some() {
                change.add_risk(risks::rejected(&blocked.refusal));
            }
        }
    }
    if !applier.may_be(Kind::Flux) && !has_previews {
        return Ok(());
    }
    let mut in_the_dry_run = over_the_earlier_quota(comparison, changes)?;
    in_the_dry_run.retain(|blocked| !changes[blocked.position].has_risk(Risk::Rejected));
    in_the_dry_run.extend(still_held(applier, changes));
    mark_in_the_dry_run(comparison, in_the_dry_run, changes, problems);
    Ok(())
}

/// For the objects that are refused when Flux tries them against the cluster as it was.
pub fn mark_in_the_dry_run(
    comparison: &Comparison,
    blocked: Vec<Blocked>,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) {
    for Blocked { position, refusal } in blocked {
        let change = &mut changes[position];
        let object = change.object.object();
        let handler = change.owner().handler(comparison.cluster);
        if !handler.may_be(Actor::Flux) || flux_skips(handler, change, &object) {
            continue;
        }
        let Some(warning) = comparison.warn(change.owner(), &object, refusal.clone()) else {
            continue;
        };
        if handler.actor().is_some() {
            change.add_risk(risks::rejected(&refusal));
        } else {
            problems.push(warning);
        }
    }
}

fn flux_skips(handler: Handler, change: &Change, object: &Object) -> bool {
    let outcomes = match change.earlier() {
        Some(earlier) => handler.update(&earlier.object(), object, PlainUpdate::Accepted),
        None => handler.ignoring(object),
    };
    outcomes
        .iter()
        .any(|outcome| outcome.by == Actor::Flux && outcome.effect == Effect::Skips)
}

/// The changes that meet an obstacle, as what they need is new too.
fn before_what_they_need(comparison: &Comparison, changes: &[Change]) -> Vec<Blocked> {
    let obstacles = check::obstacles(comparison.wanted, comparison.cluster);
    if obstacles.is_empty() {
        return Vec::new();
    }
    let positions: HashMap<&Id, usize> = changes
        .iter()
        .enumerate()
        .map(|(position, change)| (change.id(), position))
        .collect();
    let is_added = |id: &Id| {
        positions
            .get(id)
            .is_some_and(|position| changes[*position].action == Action::Added)
    };
    let mut found = Vec::new();
    for obstacle in obstacles {
        // Admission looks up an account only when a Pod is created.
        if is_added(&obstacle.needed)
            && (obstacle.by == Kind::ArgoCd || is_added(&obstacle.object))
            && let Some(position) = positions.get(&obstacle.object)
        {
            found.push(Blocked {
                position: *position,
                refusal: obstacle.refusal,
            });
        }
    }
    found
}

/// Objects for which the same change makes room, by raising a quota, or by removing or shrinking another.
fn over_the_earlier_quota(
    comparison: &Comparison,
    changes: &[Change],
) -> Result<Vec<Blocked>, Problem> {
    let catalog = &comparison.cluster.catalog;
    let mut found = Vec::new();
    for (namespace, positions) in growing_into_new_room(changes) {
        let usage = QuotaUsage::new(catalog, earlier_objects(comparison, namespace)?);
        for position in positions {
            let change = &changes[position];
            let old = change.earlier().map(|earlier| earlier.object());
            let Some(shortage) = usage.shortage(catalog, old, change.object.object()) else {
                continue;
            };
            let message = format!(
                "Flux tries this {} before it prunes or applies anything, when the quota `{}` has no room for its `{}`",
                change.id().of.kind,
                shortage.quota,
                shortage.resource
            );
            let refusal = Problem::new(Code::ApplyOrder, message)
                .hint("make the room in a change of its own, first");
            found.push(Blocked { position, refusal });
        }
    }
    Ok(found)
}

/// By namespace, the positions of the changes that take more of a quota where another change may free some.
fn growing_into_new_room(changes: &[Change]) -> BTreeMap<&str, Vec<usize>> {
    let quota = GroupKind::new("", "ResourceQuota");
    let mut freeing: HashSet<Room> = HashSet::new();
    for change in changes {
        let id = change.id();
        let may_shrink = id.of == quota || id.of.group == "apps";
        if change.is_removal() || (may_shrink && change.difference.is_some()) {
            freeing.insert(Room::of(change));
        }
    }
    let mut growing: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (position, change) in changes.iter().enumerate() {
        let Id { of, namespace, .. } = change.id();
        let may_grow = change.action == Action::Added
            || (change.action == Action::Changed && of.is("PersistentVolumeClaim"));
        if may_grow && !namespace.is_empty() && freeing.contains(&Room::of(change)) {
            growing.entry(namespace).or_default().push(position);
        }
    }
    growing
}

impl Room<'_> {
    fn of(change: &Change) -> Room<'_> {
        Room {
            namespace: &change.id().namespace,
            previewed: change.is_previewed().then_some(&change.owner().folder),
        }
    }
}

/// A namespace's objects in its own top folder and in previews, before the change.
fn earlier_objects(comparison: &Comparison, namespace: &str) -> Result<Vec<Object>, Problem> {
    let top = Folder::top_of(namespace);
    let families = &comparison.baseline.families;
    let start = families.partition_point(|family| family.folder.top < top);
    let below_top = families[start..]
        .iter()
        .take_while(|family| family.folder.top == top);
    let mut folders = (comparison.left_out_below)(&top)?;
    folders.extend(below_top.map(|family| family.files.unpack()));
    for family in families {
        if family.preview.is_some() && family.folder.top != top {
            folders.push(family.files.unpack());
        }
    }
    let files = folders.iter().flat_map(|contents| &contents.files);
    let objects = files.flat_map(|file| objects_in(&file.text));
    Ok(objects
        .filter(|object| object.id.namespace == namespace)
        .collect())
}

/// Objects that take what another gives up in the same change, such as a node port.
fn still_held(applier: &Applier, changes: &[Change]) -> Vec<Blocked> {
    let mut holders: HashMap<String, &Change> = HashMap::new();
    for change in changes.iter().filter(|change| may_hold(change)) {
        if let Some(earlier) = change.earlier() {
            for holding in room::exclusive_holdings(&earlier.object()) {
                holders.insert(holding, change);
            }
        }
    }
    if holders.is_empty() {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (position, change) in changes.iter().enumerate() {
        if may_hold(change)
            && !change.is_removal()
            && let Some(refusal) = held_by_another(applier, change, &holders)
        {
            found.push(Blocked { position, refusal });
        }
    }
    found
}

fn may_hold(change: &Change) -> bool {
    matches!(change.id().of.kind.as_str(), "Service" | "PriorityClass")
}

fn held_by_another(
    applier: &Applier,
    change: &Change,
    holders: &HashMap<String, &Change>,
) -> Option<Problem> {
    for holding in room::exclusive_holdings(&change.object.object()) {
        let Some(holder) = holders.get(&holding) else {
            continue;
        };
        // Another Kustomization frees it in its own time, and this one tries again.
        let has_same_applier = holder.owner().is_applied_with(change.owner(), applier);
        if holder.id() != change.id() && has_same_applier {
            let message = format!(
                "Flux tries this {} before it prunes or applies anything, when {} still has {holding}",
                change.id().of.kind,
                holder.id()
            );
            return Some(
                Problem::new(Code::ApplyOrder, message)
                    .hint("free it in a change of its own, first"),
            );
        }
    }
    None
}
