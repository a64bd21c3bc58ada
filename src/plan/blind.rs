//! A gate that cannot see does not pass.

use super::{Gate, Plan};
use crate::applier::Template;
use crate::compare::{Action, Change};
use crate::object::{GROUP, GroupKind, Id};
use crate::problem::{Code, Problem, Severity, tidy_across};
use crate::rendered::BlindSpot;
use crate::risk::{Approval, Risk};

impl Gate<'_> {
    /// A problem for each thing that could not be compared. It is an error if it may hide a denied risk.
    pub fn blind_spots(&self, plans: &[Plan]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for plan in plans {
            for spot in &plan.blind_spots {
                let mut hidden = self.deny.to_vec();
                for approval in self.approvals(plan) {
                    if approves_unseen(approval, plan, spot) {
                        hidden.retain(|risk| *risk != approval.risk);
                    }
                }
                hidden.sort();
                hidden.dedup();
                let mut problem = if hidden.is_empty() {
                    spot.warning.clone()
                } else {
                    refusal(plan, spot, &hidden)
                };
                problem.environments = vec![plan.environment.clone()];
                problems.push(problem);
            }
        }
        tidy_across(problems, plans.len())
    }
}

/// Whether an approval takes its risk upon itself for what could not be seen.
pub(super) fn approves_unseen(approval: &Approval, plan: &Plan, spot: &BlindSpot) -> bool {
    let names = names(plan, spot);
    names.iter().any(|id| approval.covers(approval.risk, id))
}

/// What an approval may name, from the narrowest. `Unseen/ENVIRONMENT` is no object, so it approves no change.
fn names(plan: &Plan, spot: &BlindSpot) -> Vec<Id> {
    let mut names = spot.about.clone();
    names.push(Id {
        of: GroupKind::new(GROUP, "Unseen"),
        namespace: "".into(),
        name: plan.environment.as_str().into(),
    });
    names
}

fn refusal(plan: &Plan, spot: &BlindSpot, hidden: &[Risk]) -> Problem {
    let name = names(plan, spot)[0].as_parent();
    let approvals: Vec<String> = hidden.iter().map(|risk| format!("{risk}={name}")).collect();
    let mut problem = spot.warning.clone().with_note(format!(
        "a denied risk may hide here; once you have looked, pass --allow {}, or add that to `allow` in beget.yaml",
        approvals.join(",")
    ));
    problem.severity = Severity::Error;
    problem
}

/// The template's own patches run after beget has compared the objects.
pub(super) fn of_template(changes: &[Change]) -> Option<BlindSpot> {
    let mut of_appliers = changes
        .iter()
        .filter(|change| change.owner().holds_appliers());
    let change = of_appliers.find(|change| change.action == Action::Changed)?;
    let old = change.difference.as_ref()?.before.object();
    let field = Template::unbounded_change(&old, &change.object.object())?;
    let message = format!(
        "`{field}` changes in `applier.template`, and beget cannot tell what that does to the objects"
    );
    let hint = "make that change in beget.yaml, so that what is reviewed is what is applied";
    Some(Problem::new(Code::NotCompared, message).hint(hint).into())
}
