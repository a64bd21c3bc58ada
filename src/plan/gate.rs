//! Which risks stop a run.

use std::collections::BTreeMap;

use super::{Change, Plan};
use crate::config::Environment;
use crate::problem::{Code, Problem};
use crate::risk::{Approval, Risk};
use crate::text::{count, listing};

#[derive(Default)]
pub struct Gate<'a> {
    pub deny: &'a [Risk],
    /// The approvals on the command line.
    pub allow: &'a [Approval],
    pub environments: &'a [&'a Environment],
}

/// Ordered from the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Decision {
    Denied,
    Shown,
    Allowed,
}

impl Gate<'_> {
    pub fn decide(&self, plan: &Plan, change: &Change, risk: Risk) -> Decision {
        let committed = self
            .environments
            .iter()
            .filter(|one| one.name == plan.environment)
            .flat_map(|one| &one.allow)
            .map(|(approval, _)| approval);
        match self
            .allow
            .iter()
            .chain(committed)
            .any(|approval| approval.covers(risk, change.approved_as()))
        {
            true => Decision::Allowed,
            false if self.deny.contains(&risk) => Decision::Denied,
            false => Decision::Shown,
        }
    }

    /// One problem for each denied risk of each environment.
    pub fn denials(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut denied: BTreeMap<(&str, Risk), Vec<String>> = BTreeMap::new();
        for plan in plans {
            for (change, risk) in plan
                .risks()
                .filter(|(change, risk)| self.decide(plan, change, *risk) == Decision::Denied)
            {
                denied
                    .entry((&plan.environment, risk))
                    .or_default()
                    .push(change.approved_as().as_parent());
            }
        }
        let describe = |((environment, risk), mut parents): ((&str, Risk), Vec<String>)| {
            let changes = count(parents.len(), "change");
            parents.dedup();
            let hint = format!(
                "if that is meant, add `{risk}={0}` to `allow` in beget.yaml, or pass --allow {risk}={0}",
                parents[0]
            );
            Problem::new(
                Code::Denied,
                format!(
                    "`{risk}` is denied, and `{environment}` has {changes} with it, under {}",
                    listing(parents.into_iter(), 5)
                ),
            )
            .hint(hint)
        };
        denied.into_iter().map(describe).collect()
    }

    /// A note for each entry of `allow` that approves nothing. Left there, it would approve a later mistake.
    pub fn stale_approvals(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut entries = BTreeMap::new();
        for environment in self.environments {
            let risks = || {
                plans
                    .iter()
                    .filter(|plan| plan.environment == environment.name)
                    .flat_map(Plan::risks)
            };
            for (approval, place) in &environment.allow {
                entries
                    .entry(place.location())
                    .or_insert((approval, false))
                    .1 |= risks().any(|(change, risk)| approval.covers(risk, change.approved_as()));
            }
        }
        let note = |(location, (approval, _))| {
            let note = Problem::new(
                Code::StaleAllow,
                format!("`{approval}` in `allow` matches no change"),
            )
            .at(location);
            note.hint("remove it once the change that it approves is merged, or it may approve a later mistake")
        };
        entries
            .into_iter()
            .filter(|(_, (_, is_used))| !is_used)
            .map(note)
            .collect()
    }
}

impl Plan {
    /// Each change with each of its risks, once.
    pub fn risks(&self) -> impl Iterator<Item = (&Change, Risk)> {
        self.changes.iter().flat_map(|change| {
            change
                .risks
                .chunk_by(|a, b| a.risk == b.risk)
                .map(move |same| (change, same[0].risk))
        })
    }
}
