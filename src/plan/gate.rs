//! Which risks stop a run.

use std::collections::{BTreeMap, HashSet};

use super::Plan;
use super::blind::approves_unseen;
use crate::compare::Change;
use crate::config::{Environment, Placed};
use crate::object::Id;
use crate::problem::{Code, Location, Problem};
use crate::risk::{Approval, Risk};
use crate::text::{count, listing, natural_order};

/// With more denied changes than this under one parent, a hint offers to approve the parent.
const MOST_CHILDREN_IN_A_HINT: usize = 3;
const MOST_ENVIRONMENTS_IN_A_MESSAGE: usize = 20;

#[derive(Default)]
pub struct Gate<'a> {
    pub deny: &'a [Risk],
    /// The approvals on the command line.
    pub allow: &'a [Approval],
    pub environments: &'a [&'a Environment],
    /// All those of beget.yaml. One with `output: false` can approve the deletion of its folder.
    pub configured: &'a [Environment],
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

/// The denied changes with one risk.
#[derive(Default)]
struct Denial<'a> {
    environments: Vec<&'a str>,
    changes: Vec<&'a Change>,
    /// What would approve the first of them in each environment.
    approvals: Vec<String>,
}

impl Gate<'_> {
    pub fn decide(&self, plan: &Plan, change: &Change, risk: Risk) -> Decision {
        let mut approvals = self.approvals(plan);
        if approvals.any(|approval| self.approves(approval, plan, change, risk)) {
            Decision::Allowed
        } else if self.deny.contains(&risk) {
            Decision::Denied
        } else {
            Decision::Shown
        }
    }

    /// One problem for each denied risk. An environment that is dropped has its own, as it needs other advice.
    pub fn denials(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut denials: BTreeMap<Risk, Denial> = BTreeMap::new();
        let mut of_dropped = Vec::new();
        for plan in plans {
            let mut denied: BTreeMap<Risk, Vec<&Change>> = BTreeMap::new();
            for (change, risk) in plan.risks() {
                if self.decide(plan, change, risk) == Decision::Denied {
                    denied.entry(risk).or_default().push(change);
                }
            }
            let is_rendered = self
                .environment_of(plan)
                .is_some_and(Environment::is_rendered);
            for (risk, changes) in denied {
                if is_rendered {
                    denials.entry(risk).or_default().add(plan, risk, changes);
                } else {
                    let mut denial = Denial::default();
                    denial.add(plan, risk, changes);
                    of_dropped.push(for_dropped(denial.problem(risk), plan, risk));
                }
            }
        }
        let of_rendered = denials.iter().map(|(risk, denial)| denial.problem(*risk));
        of_rendered.chain(of_dropped).collect()
    }

    /// A note for each entry of `allow` that approves nothing. Left there, it would approve a later mistake.
    pub fn stale_approvals(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut entries: BTreeMap<Location, Entry> = BTreeMap::new();
        for environment in self.environments {
            for allowed in &environment.allow {
                let entry = Entry {
                    approval: &allowed.value,
                    is_used: false,
                };
                entries.insert(allowed.place.location(), entry);
            }
        }
        for plan in plans {
            for allowed in self.committed(plan) {
                if self.approves_any(&allowed.value, plan)
                    && let Some(entry) = entries.get_mut(&allowed.place.location())
                {
                    entry.is_used = true;
                }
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

    pub(super) fn approvals(&self, plan: &Plan) -> impl Iterator<Item = &Approval> {
        let committed = self.committed(plan).map(|allowed| &allowed.value);
        self.allow.iter().chain(committed)
    }

    /// The entries of `allow` for a plan. An environment that has left beget.yaml has those of the top level.
    fn committed(&self, plan: &Plan) -> impl Iterator<Item = &Placed<Approval>> {
        let own = self.environment_of(plan);
        let entries = match own.or(self.environments.first().copied()) {
            Some(environment) => &environment.allow[..],
            None => &[],
        };
        entries
            .iter()
            .filter(move |allowed| own.is_some() || allowed.place.is_at_top_level())
    }

    fn environment_of(&self, plan: &Plan) -> Option<&Environment> {
        let mut environments = self.configured.iter();
        environments.find(|environment| environment.name == plan.environment)
    }

    fn approves_any(&self, approval: &Approval, plan: &Plan) -> bool {
        let mut risks = plan.risks();
        let mut blind_spots = plan.blind_spots.iter();
        risks.any(|(change, risk)| self.approves(approval, plan, change, risk))
            || blind_spots.any(|spot| approves_unseen(approval, plan, spot))
    }

    fn approves(&self, approval: &Approval, plan: &Plan, change: &Change, risk: Risk) -> bool {
        if approval.covers(risk, change.approved_as()) {
            return true;
        }
        if !approval.names_child(risk, change.id()) {
            return false;
        }
        // `Job/atlas/train` that names a parent does not also name another parent's batch Job.
        let is_about_a_parent = self.shares_a_kind_name_with_parents(plan, change.id())
            && plan
                .parents
                .iter()
                .any(|parent| approval.covers(risk, parent));
        !is_about_a_parent
    }

    /// Of the built-in kinds, only Job has the name of one of Kubernetes' own.
    fn shares_a_kind_name_with_parents(&self, plan: &Plan, child: &Id) -> bool {
        let kind = &child.of.kind;
        let mut own_kinds = self
            .environment_of(plan)
            .into_iter()
            .flat_map(|environment| environment.kinds.keys());
        kind == "Job" || own_kinds.any(|of| of.kind == *kind)
    }
}

impl<'a> Denial<'a> {
    fn add(&mut self, plan: &'a Plan, risk: Risk, changes: Vec<&'a Change>) {
        if self.approvals.len() < MOST_CHILDREN_IN_A_HINT {
            for name in narrowest_names(plan, risk, &changes) {
                let approval = format!("{risk}={name}");
                if !self.approvals.contains(&approval) {
                    self.approvals.push(approval);
                }
            }
        }
        self.environments.push(&plan.environment);
        self.changes.extend(changes);
    }

    fn problem(&self, risk: Risk) -> Problem {
        let mut seen = HashSet::new();
        let mut parents: Vec<String> = self
            .changes
            .iter()
            .map(|change| change.approved_as().as_parent())
            .collect();
        parents.retain(|parent| seen.insert(parent.clone()));
        let mut names = self.environments.clone();
        names.sort_by_key(|&name| natural_order(name));
        let names = names.iter().map(|name| format!("`{name}`"));
        let names = listing(names, MOST_ENVIRONMENTS_IN_A_MESSAGE);
        let verb = if self.environments.len() == 1 {
            "has"
        } else {
            "together have"
        };
        let message = format!(
            "`{risk}` is denied, and {names} {verb} {} with it, under {}",
            count(self.changes.len(), "change"),
            listing(parents.into_iter(), 5)
        );
        let hint = format!(
            "if that is meant, add `{}` to `allow` in beget.yaml, or pass --allow {}",
            self.approvals.join("`, `"),
            self.approvals.join(",")
        );
        Problem::new(Code::Denied, message).hint(hint)
    }
}

/// An approval at the top level would also cover the same objects in the environments that stay.
fn for_dropped(denial: Problem, plan: &Plan, risk: Risk) -> Problem {
    denial.hint(format!(
        "if no cluster syncs its folder, or all of it is to go, put `{}: {{output: false, allow: [{risk}]}}` in \
         `environments` for this change",
        plan.environment
    ))
}

/// What to name to approve the changes under the first parent, and as little else as can be.
fn narrowest_names(plan: &Plan, risk: Risk, changes: &[&Change]) -> Vec<String> {
    let first = changes[0];
    let siblings: Vec<&Id> = changes
        .iter()
        .filter(|change| change.approved_as() == first.approved_as())
        .map(|change| change.id())
        .collect();
    // A frozen parent runs as a whole.
    let is_new_run = risk == Risk::Rerun && first.owner().is_frozen;
    if is_new_run || siblings.len() > MOST_CHILDREN_IN_A_HINT {
        return vec![first.approved_as().as_parent()];
    }
    siblings.into_iter().map(|id| name_of(plan, id)).collect()
}

/// With its group, if it would otherwise be taken for a parent.
fn name_of(plan: &Plan, object: &Id) -> String {
    let is_namesake = |parent: &Id| {
        parent.of != object.of && parent.of.kind == object.of.kind && parent.name == object.name
    };
    if plan.parents.iter().any(is_namesake) {
        let of = &object.of;
        format!("{}.{}/{}", of.kind, of.group, object.qualified_name())
    } else {
        object.as_parent()
    }
}
