//! One object of the repository on its way into the cluster, with all that its controllers make of it.

use std::collections::HashSet;

use super::demand::Demand;
use super::made::ArgoConfigs;
use super::scaling::{self, Minimums};
use super::walk::Walk;
use super::{Objection, Request, Sender, Stops, World, admit, quota, stored};
use crate::object::{GroupKind, Id, Object};
use crate::schema::Catalog;
use crate::value::FieldPath;

/// What the cluster has of an object before the change.
pub enum Past {
    None,
    Same,
    Other(Object),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    New,
    Changed,
    Unchanged,
}

/// What the objects of one namespace are judged by.
pub struct Setting<'a> {
    pub world: World<'a>,
    pub quotas: &'a [Object],
    /// The names of the claims that the repository has in it.
    pub claims: HashSet<&'a str>,
    pub minimums: Minimums,
    pub argo: &'a ArgoConfigs,
    /// Whether any rule may bear on its pods.
    pub judges_pods: bool,
}

pub struct Judged {
    pub id: Id,
    pub standing: Standing,
    /// Whether its own change makes its controller create anything.
    pub may_start_pods: bool,
    pub objections: Vec<Objection>,
    /// What it takes of the namespace's quotas.
    pub demand: Demand,
    /// What it took before the change, if it has changed.
    pub earlier_demand: Demand,
    /// The field that most likely says how much it takes.
    pub size_field: FieldPath,
    /// What may alter it or its pods on the way in.
    pub mutator: Option<Id>,
}

impl Past {
    pub fn standing(&self) -> Standing {
        match self {
            Past::None => Standing::New,
            Past::Same => Standing::Unchanged,
            Past::Other(_) => Standing::Changed,
        }
    }
}

/// Whether an object of this kind may take something of one of the quotas.
pub fn is_counted(catalog: &Catalog, quotas: &[Object], kind: &GroupKind) -> bool {
    quotas
        .iter()
        .any(|one| quota::may_count(catalog, one, kind))
}

pub fn judge(setting: &Setting, object: Object, past: Past) -> Judged {
    let mut walk = Walk::new(setting, past.standing());
    match past {
        Past::None => {
            let created = admit(&setting.world, object, Sender::Applier);
            walk.note_mutator(&Request::to_create(&created.object, Sender::Applier));
            walk.object_to(created.findings, &Stops::Apply);
            walk.finish(created.object)
        }
        Past::Same => {
            walk.apply_again(&object);
            let object = walk.existing(object);
            walk.update(&object, &object);
            walk.finish(object)
        }
        Past::Other(before) => judge_change(walk, before, object),
    }
}

fn judge_change(mut walk: Walk, before: Object, mut object: Object) -> Judged {
    stored::keep_earlier_defaults(&before, &mut object);
    let mut earlier = Walk::new(walk.setting, Standing::Unchanged);
    let mut old = earlier.existing(before);
    walk.apply_again(&object);
    let mut new = walk.existing(object);
    walk.update(&old, &new);

    earlier.follow_root(&mut old);
    walk.earlier_claims = earlier.claims;
    walk.setting.minimums.raise(&mut new);
    let may_start_pods = !new.id.of.is("Pod") && scaling::may_start_pods(&old, &new);
    let rolls = scaling::rolls(&old, &new);
    let needs_a_spare_pod = rolls && scaling::needs_a_spare_pod(&new);

    let mut judged = walk.finish(new);
    judged.earlier_demand = earlier.demand;
    judged.may_start_pods = may_start_pods;
    judged.demand.needs_a_spare_pod = needs_a_spare_pod;
    if rolls {
        judged.demand.add_a_replica_set();
    }
    judged
}
