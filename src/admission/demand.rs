//! What one object of the repository takes of its namespace's quotas, with all that is made for it.

use std::collections::BTreeMap;

use super::{Setting, quota};
use crate::object::{GroupKind, Object};
use crate::quantity::Quantity;
use crate::value::Str;

#[derive(Default)]
pub struct Demand {
    pub shares: BTreeMap<Limit, Share>,
    pub span: Span,
    /// Whether a rollout starts a new pod beside all the old ones.
    pub needs_a_spare_pod: bool,
    /// Whether its pods are refused now, so that they run only if they are older than the rule.
    pub is_in_doubt: bool,
}

/// One entry of a quota's `spec.hard`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    /// Among the namespace's quotas.
    pub quota: usize,
    pub resource: Str,
}

#[derive(Clone, Default)]
pub struct Share {
    /// What the object takes itself.
    pub own: Quantity,
    /// What its controllers make for it.
    pub made: Quantity,
    /// The kind of the last of those.
    pub made_kind: Option<GroupKind>,
    /// What one of its pods takes.
    pub one_pod: Quantity,
    /// What the items of a Workflow's largest loop take together.
    pub fan_out: Quantity,
}

/// For how long its pods hold their share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Span {
    #[default]
    Lasting,
    /// From the apply until they end, which Git does not show.
    Passing,
    /// At times of their own, and perhaps one after the other.
    Occasional,
}

impl Span {
    pub fn of(object: &Object) -> Span {
        let of = &object.id.of;
        let restarts = object.value.at("spec.restartPolicy");
        if of.is("Job.batch") || (of.is("Pod") && restarts != "Always") {
            Span::Passing
        } else if of.is("CronJob.batch")
            || of.is("Workflow.argoproj.io")
            || of.is("CronWorkflow.argoproj.io")
        {
            Span::Occasional
        } else {
            Span::Lasting
        }
    }
}

impl Demand {
    /// Leaves what is held once the pods that run only once have ended.
    pub fn end(&mut self) {
        if self.span == Span::Lasting {
            return;
        }
        self.shares
            .retain(|_, share| share.one_pod == Quantity::ZERO);
        for share in self.shares.values_mut() {
            share.made = Quantity::ZERO;
        }
    }

    /// A rollout keeps the earlier one.
    pub fn add_a_replica_set(&mut self) {
        for share in self.shares.values_mut() {
            if share
                .made_kind
                .as_ref()
                .is_some_and(|kind| kind.is("ReplicaSet.apps"))
            {
                share.made = share.made + Quantity::whole(1);
            }
        }
    }

    pub fn add_own(&mut self, setting: &Setting, object: &Object) {
        for (limit, amount) in usage(setting, object) {
            let share = self.shares.entry(limit).or_default();
            share.own = share.own + amount;
            if object.id.of.is("Pod") {
                share.one_pod = amount;
            }
        }
    }

    pub fn add_fan_out(&mut self, setting: &Setting, pod: &Object, items: u64) {
        for (limit, amount) in usage(setting, pod) {
            let share = self.shares.entry(limit).or_default();
            share.fan_out = share.fan_out.max(amount.times(items));
        }
    }

    pub fn add_made(&mut self, setting: &Setting, object: &Object, count: u64) {
        let is_pod = object.id.of.is("Pod");
        for (limit, amount) in usage(setting, object) {
            let share = self.shares.entry(limit).or_default();
            share.made_kind = Some(object.id.of.clone());
            if is_pod && self.span == Span::Occasional {
                // Which steps of a Workflow run together is not worked out, so only the largest is certain.
                share.made = share.made.max(amount.times(count));
            } else {
                share.made = share.made + amount.times(count);
            }
            if is_pod {
                share.one_pod = amount;
            }
        }
    }
}

fn usage(setting: &Setting, object: &Object) -> Vec<(Limit, Quantity)> {
    let mut found = Vec::new();
    for (position, one) in setting.quotas.iter().enumerate() {
        for (resource, amount) in quota::usage(setting.world.catalog, one, object) {
            let limit = Limit {
                quota: position,
                resource,
            };
            found.push((limit, amount));
        }
    }
    found
}
