//! Which risks stop a run.

use std::collections::BTreeMap;

use super::Plan;
use crate::compare::Change;
use crate::config::Environment;
use crate::problem::{Code, Location, Problem};
use crate::risk::{Approval, Risk};
use crate::text::{count, listing};

#[derive(Default)]
pub struct Gate<'a> {
    pub deny: &'a [Risk],
    /// The approvals on the command line.
    pub allow: &'a [Approval],
    pub environments: &'a [&'a Environment],
}

/// What the gate makes of one risk of one change, ordered from the most urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Decision {
    Denied,
    Shown,
    Allowed,
}

/// An entry of `allow` in beget.yaml. One at the top level is in every environment.
struct Entry<'a> {
    approval: &'a Approval,
    is_used: bool,
}

impl Gate<'_> {
    pub fn decide(&self, plan: &Plan, change: &Change, risk: Risk) -> Decision {
        let committed = self
            .environments
            .iter()
            .filter(|environment| environment.name == plan.environment)
            .flat_map(|environment| &environment.allow)
            .map(|approval| &approval.value);
        let mut approvals = self.allow.iter().chain(committed);
        if approvals.any(|approval| approval.covers(risk, change.approved_as())) {
            Decision::Allowed
        } else if self.deny.contains(&risk) {
            Decision::Denied
        } else {
            Decision::Shown
        }
    }

    /// One problem for each denied risk of each environment.
    pub fn denials(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for plan in plans {
            let mut denied: BTreeMap<Risk, Vec<String>> = BTreeMap::new();
            for (change, risk) in plan.risks() {
                if self.decide(plan, change, risk) == Decision::Denied {
                    denied
                        .entry(risk)
                        .or_default()
                        .push(change.approved_as().as_parent());
                }
            }
            for (risk, parents) in denied {
                problems.push(denial(&plan.environment, risk, parents));
            }
        }
        problems
    }

    /// A warning for each environment in which the gate cannot see what goes.
    pub fn missing_baselines(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for plan in plans {
            if !plan.has_baseline && !self.deny.is_empty() {
                let message = format!(
                    "`{}` has no earlier output here, so --deny cannot see what goes",
                    plan.environment
                );
                let hint = "that is right for a new environment; after deleting or moving its output, look for removals yourself";
                warnings.push(Problem::new(Code::NoBaseline, message).hint(hint));
            }
        }
        warnings
    }

    /// A note for each entry of `allow` that approves nothing. Left there, it would approve a later mistake.
    pub fn stale_approvals(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut entries: BTreeMap<Location, Entry> = BTreeMap::new();
        for environment in self.environments {
            let plan = plans
                .iter()
                .find(|plan| plan.environment == environment.name);
            for allowed in &environment.allow {
                let approval = &allowed.value;
                let entry = entries.entry(allowed.place.location()).or_insert(Entry {
                    approval,
                    is_used: false,
                });
                entry.is_used |= plan.is_some_and(|plan| approves_any(approval, plan));
            }
        }
        let mut notes = Vec::new();
        for (location, entry) in entries {
            if !entry.is_used {
                let message = format!("`{}` in `allow` matches no change", entry.approval);
                let hint = "remove it once the change that it approves is merged, or it may approve a later mistake";
                notes.push(
                    Problem::new(Code::StaleAllow, message)
                        .at(location)
                        .hint(hint),
                );
            }
        }
        notes
    }
}

fn approves_any(approval: &Approval, plan: &Plan) -> bool {
    plan.risks()
        .any(|(change, risk)| approval.covers(risk, change.approved_as()))
}

/// `parents` has an entry for each change.
fn denial(environment: &str, risk: Risk, mut parents: Vec<String>) -> Problem {
    let changes = count(parents.len(), "change");
    parents.dedup();
    let approval = format!("{risk}={}", parents[0]);
    let parents = listing(parents.into_iter(), 5);
    let message =
        format!("`{risk}` is denied, and `{environment}` has {changes} with it, under {parents}");
    let hint = format!(
        "if that is meant, add `{approval}` to `allow` in beget.yaml, or pass --allow {approval}"
    );
    Problem::new(Code::Denied, message).hint(hint)
}
