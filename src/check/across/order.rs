//! Objects that an applier gets to before what they need. Even where the cluster has that, a new cluster does not.

use std::collections::HashMap;

use crate::applier::Kind;
use crate::applier::order::{self, SyncStep};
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
    tops: HashMap<u64, &'a str>,
    steps: HashMap<u64, Option<SyncStep>>,
}

pub fn obstacles(rendered: &Rendered, cluster: &Cluster) -> Vec<Obstacle> {
    if rendered
        .families
        .iter()
        .all(|family| family.summary.early.is_empty())
    {
        return Vec::new();
    }
    let schedule = Schedule::of(rendered);
    let mut obstacles = Vec::new();
    for family in &rendered.families {
        for object in &family.summary.early {
            obstacles.extend(schedule.obstacles_of(object, family, cluster));
        }
    }
    obstacles
}

impl<'a> Schedule<'a> {
    fn of(rendered: &'a Rendered) -> Schedule<'a> {
        let mut tops = HashMap::new();
        let mut steps = HashMap::new();
        for family in &rendered.families {
            for identity in &family.summary.identities {
                tops.insert(*identity, family.folder.top.as_str());
            }
            for unusual in &family.summary.steps {
                steps.insert(unusual.identity, unusual.step);
            }
        }
        Schedule { tops, steps }
    }

    fn obstacles_of(&self, object: &Object, family: &Family, cluster: &Cluster) -> Vec<Obstacle> {
        let mut obstacles = Vec::new();
        for need in order::needs(object) {
            let identity = identity_hash(&need.needed);
            let Some(top) = self.tops.get(&identity) else {
                continue;
            };
            // What another applier makes only has to be waited for.
            if cluster.applier.template.is_some() && *top != family.folder.top {
                continue;
            }
            let needed_at = self
                .steps
                .get(&identity)
                .copied()
                .flatten()
                .unwrap_or_default();
            for kind in cluster.applier.kinds() {
                if let Some(refusal) = order::obstacle(*kind, object, &need, needed_at)
                    && let Some(warning) =
                        family.origin.warn(&cluster.levels, object, refusal.clone())
                {
                    obstacles.push(Obstacle {
                        object: object.id.clone(),
                        needed: need.needed.clone(),
                        by: *kind,
                        refusal,
                        warning: warning
                            .with_note("only a cluster that already has it gets past this"),
                    });
                }
            }
        }
        obstacles
    }
}
