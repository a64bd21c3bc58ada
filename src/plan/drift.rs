//! A plan whose baseline is a cluster.

use super::{Plan, hidden};
use crate::drift::{Findings, Git};
use crate::secrets;

pub fn plan_drift(git: &Git, context: &str, findings: Findings) -> Plan {
    let Findings {
        mut changes,
        mut gaps,
        mut remarks,
        objects,
    } = findings;
    let values = hidden::values_read(&[git.previews]);
    if !values.is_empty() {
        secrets::redact(&mut gaps, &values);
        secrets::redact(&mut remarks, &values);
        for change in &mut changes {
            hidden::hide(change, &values);
        }
    }
    Plan {
        environment: git.environment.name.clone(),
        context: Some(context.into()),
        changes,
        has_baseline: true,
        blind_spots: gaps.into_iter().map(Into::into).collect(),
        objects: Some(objects),
        problems: remarks,
        ..Plan::default()
    }
}
