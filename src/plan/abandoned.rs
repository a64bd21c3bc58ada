//! Plans an environment that is not rendered any more. What is left of its folder is all that an applier will get.

use super::{Outputs, Plan, PlanRequest};
use crate::output;
use crate::problem::{Code, Problem};

pub fn plan_abandoned(request: &PlanRequest) -> Plan {
    let mut plan = Plan {
        environment: request.environment.into(),
        ..Plan::default()
    };
    if let Err(problem) = plan.compare_what_is_left(request) {
        plan.problems.push(problem);
    }
    plan
}

impl Plan {
    fn compare_what_is_left(&mut self, request: &PlanRequest) -> Result<(), Problem> {
        let Outputs {
            baseline, checked, ..
        } = request.outputs;
        let left = output::as_built(checked, &baseline.rendered)?;
        let wanted = left.corrected.as_ref().unwrap_or(&checked.rendered);
        self.compare(wanted, None, request)?;
        // They say what rendering would do to the folder.
        self.problems
            .retain(|problem| problem.code != Code::ForeignFile);
        if checked.exists() && !checked.is_same_as(baseline) {
            let message = format!(
                "`{}` was edited, and no environment renders it, so nothing has checked it",
                wanted.root
            );
            self.blind_spots
                .push(Problem::new(Code::NotCompared, message).into());
        }
        Ok(())
    }
}
