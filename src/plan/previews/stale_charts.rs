//! Charts in Git whose files change while their version does not.

use crate::plan::Plan;
use crate::problem::{Code, Problem};
use crate::rendered::{Looked, Previews};

/// The risks stay, as the change that raises the version will not show them.
pub fn mark(earlier: &Previews, today: &Previews, plan: &mut Plan) {
    for (id, after) in &today.parents {
        let before = earlier.parents.get(id);
        let Some(warning) = before.and_then(|before| stale_chart(before, after)) else {
            continue;
        };
        let mut has_changes = false;
        for change in &mut plan.changes {
            if change.owner().parent.as_ref() == Some(id) {
                has_changes = true;
                change.add_to_each_risk(
                    "If that comes from the chart's files, it waits for the chart's next version.",
                );
            }
        }
        if has_changes {
            plan.problems.push(warning);
        }
    }
}

fn stale_chart(earlier: &Looked, today: &Looked) -> Option<Problem> {
    let before = earlier.edition.as_ref()?;
    let after = today.edition.as_ref()?;
    if before.label != after.label || before.content == after.content {
        return None;
    }
    let parent = &today.preview.parent;
    let message = format!(
        "the chart of {} changes and its version does not, so Flux keeps the earlier chart",
        parent.object.id.as_parent()
    );
    let warning = Problem::new(Code::NotApplied, message).at(parent.location());
    Some(warning.hint("raise `version` in Chart.yaml, or set `reconcileStrategy: Revision`"))
}
