//! Objects that an applier gets to before what they need. Even where the cluster has that, a new cluster does not.

use std::collections::HashMap;

use super::late_crds;
use crate::applier::order::{self, SyncStep};
use crate::applier::{Applier, Kind};
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::rendered::{Cluster, Family, Rendered, identity_hash};

/// An object that is stuck if what it needs is not in the cluster yet.
pub struct Obstacle {
    pub object: Id,
    pub needed: Id,
    pub by: Kind,
    /// What the applier will say.
    pub refusal: Problem,
    pub warning: Problem,
}

/// Where and when every object is applied, by the hash of its identity.
struct Schedule<'a> {
    families: HashMap<u64, &'a Family>,
    steps: HashMap<u64, Option<SyncStep>>,
}

pub fn obstacles(rendered: &Rendered, cluster: &Cluster) -> Vec<Obstacle> {
    let mut obstacles = late_crds::obstacles(rendered, cluster);
    if rendered
        .families
        .iter()
        .all(|family| family.summary.early.is_empty())
    {
        return obstacles;
    }
    let schedule = Schedule::of(rendered);
    for family in &rendered.families {
        for object in &family.summary.early {
            obstacles.extend(schedule.obstacles_of(object, family, cluster));
        }
    }
    obstacles
}

pub(super) fn are_applied_together(applier: &Applier, one: &Family, other: &Family) -> bool {
    if one.preview.is_some() || other.preview.is_some() {
        return one.folder == other.folder;
    }
    applier.template.is_none() || one.folder.top == other.folder.top
}

impl Obstacle {
    /// `None` if its check is off.
    pub(super) fn new(
        cluster: &Cluster,
        family: &Family,
        object: &Object,
        needed: &Id,
        by: Kind,
        refusal: Problem,
    ) -> Option<Obstacle> {
        let warning = family
            .origin
            .warn(&cluster.levels, object, refusal.clone())?;
        Some(Obstacle {
            object: object.id.clone(),
            needed: needed.clone(),
            by,
            refusal,
            warning: warning.with_note("only a cluster that already has it gets past this"),
        })
    }
}

impl<'a> Schedule<'a> {
    fn of(rendered: &'a Rendered) -> Schedule<'a> {
        let mut families = HashMap::new();
        let mut steps = HashMap::new();
        for family in &rendered.families {
            for identity in &family.summary.identities {
                families.insert(*identity, family);
            }
            for unusual in &family.summary.steps {
                steps.insert(unusual.identity, unusual.step);
            }
        }
        Schedule { families, steps }
    }

    fn obstacles_of(&self, object: &Object, family: &Family, cluster: &Cluster) -> Vec<Obstacle> {
        let mut obstacles = Vec::new();
        for need in order::needs(object) {
            let identity = identity_hash(&need.needed);
            let Some(maker) = self.families.get(&identity) else {
                continue;
            };
            // What another applier makes only has to be waited for.
            if !are_applied_together(&cluster.applier, family, maker) {
                continue;
            }
            let needed_at = self
                .steps
                .get(&identity)
                .copied()
                .flatten()
                .unwrap_or_default();
            let actors = cluster.handler(family.preview.as_deref()).actors();
            for kind in actors.iter().filter_map(|actor| actor.applier()) {
                if let Some(refusal) = order::obstacle(kind, object, &need, needed_at) {
                    obstacles.extend(Obstacle::new(
                        cluster,
                        family,
                        object,
                        &need.needed,
                        kind,
                        refusal,
                    ));
                }
            }
        }
        obstacles
    }
}
