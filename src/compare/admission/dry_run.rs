//! What only the rules from before a change refuse. Flux tries every object before it applies any, so it never gets to
//! apply the policy, the parameter or the LimitRange that would let the object in.

use std::collections::HashSet;

use super::causes::{Changes, RuleChanges};
use super::index::{Entry, Group, Index};
use super::remark::Remark;
use super::survey::{Raised, Survey};
use crate::admission::{Standing, Stops};
use crate::applier::Actor;
use crate::compare::stages::Blocked;
use crate::compare::{Action, Change};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::rendered::Cluster;

pub struct DryRun<'a, 'c> {
    pub cluster: &'a Cluster,
    pub changes: &'a Changes<'c>,
    pub of_rules: &'a RuleChanges<'c>,
}

impl DryRun<'_, '_> {
    /// Whether the change may let something into a namespace that the baseline keeps out.
    pub fn may_block_in(&self, namespace: &str) -> bool {
        let mut positions = self
            .of_rules
            .shared
            .iter()
            .chain(self.of_rules.in_namespace(namespace));
        positions.any(|position| {
            let change = self.changes.at(*position);
            change.owner().handler(self.cluster).may_be(Actor::Flux) && may_loosen(change)
        })
    }

    /// `earlier` is the survey of the baseline, and `remarks` say what is refused after the change as well.
    pub fn blocked(
        &self,
        earlier: &Survey,
        index: &Index,
        group: &Group,
        remarks: &[Remark],
    ) -> Vec<Blocked> {
        if !self.may_block_in(group.namespace) {
            return Vec::new();
        }
        let is_late =
            |entry: &Entry| earlier.is_local_rule(&entry.id.of) && comes_too_late(&entry.id.of);
        let mut entries = group.entries(index);
        entries.retain(|entry| {
            let is_sent = entry.id.of.is("Namespace") || self.changes.position(&entry.id).is_some();
            is_sent && !is_late(entry)
        });
        if !group.namespace.is_empty() {
            let of_baseline = earlier.index.group(group.namespace).entries(earlier.index);
            entries.extend(of_baseline.into_iter().filter(is_late));
            entries.sort_by(|one, other| one.id.cmp(&other.id));
        }

        let of_apply = remarks
            .iter()
            .filter(|remark| remark.objection.stops == Stops::Apply);
        let refused: HashSet<&Id> = of_apply.map(|remark| &remark.subject).collect();
        let mut found: Vec<Blocked> = Vec::new();
        for raised in earlier.objections(group.namespace, &entries, &|id| {
            self.changes.past_of(self.cluster, id)
        }) {
            let entry = &entries[raised.entry];
            let stays_refused = refused.contains(&entry.id);
            if is_late(entry) || stays_refused || !is_refusal_by_a_late_rule(&raised) {
                continue;
            }
            if let Some(position) = self.changes.position(&entry.id)
                && found.last().is_none_or(|last| last.position != position)
                && self.is_applied_with_its_rule(position, &raised, group.namespace)
            {
                let refusal = refusal(&entry.id.of, &raised);
                found.push(Blocked { position, refusal });
            }
        }
        found
    }

    /// Another Kustomization applies the rule in its own time, and this one tries again.
    fn is_applied_with_its_rule(&self, position: usize, raised: &Raised, namespace: &str) -> bool {
        let applier = &self.cluster.applier;
        let owner = self.changes.at(position).owner();
        let causes = self
            .changes
            .causes(&raised.objection, namespace, self.of_rules);
        causes
            .iter()
            .all(|cause| owner.is_applied_with(self.changes.at(*cause).owner(), applier))
    }
}

/// Flux applies Namespaces and classes first. Accounts and quotas have checks of their own.
fn comes_too_late(kind: &GroupKind) -> bool {
    !kind.kind.ends_with("Class")
        && ![
            "Namespace",
            "ServiceAccount",
            "ResourceQuota",
            "HorizontalPodAutoscaler",
        ]
        .contains(&kind.kind.as_str())
}

fn may_loosen(change: &Change) -> bool {
    let kind = &change.id().of;
    let is_new_policy =
        change.action == Action::Added && kind.kind.starts_with("ValidatingAdmissionPolicy");
    comes_too_late(kind) && !is_new_policy
}

fn is_refusal_by_a_late_rule(raised: &Raised) -> bool {
    let objection = &raised.objection;
    raised.standing != Standing::Unchanged
        && objection.surely_stops_apply()
        && matches!(
            objection.finding.problem.code,
            Code::Policy | Code::LimitRange
        )
}

fn refusal(kind: &GroupKind, raised: &Raised) -> Problem {
    let problem = &raised.objection.finding.problem;
    let message = format!(
        "Flux tries this {} before it applies anything, when {}",
        kind.kind, problem.message
    );
    Problem::new(Code::ApplyOrder, message)
        .field(problem.path.clone())
        .hint("change the rule in a change of its own, first")
}
