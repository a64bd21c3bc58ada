//! Whether what stops an unchanged object is new, or did so in the baseline too.

use std::collections::HashMap;

use super::causes::RuleChanges;
use super::index::{Entry, Group, Index, namespace_of};
use super::remark::Remark;
use super::survey::{Raised, Survey};
use crate::admission::{Past, Standing, Verdict};
use crate::object::Id;
use crate::problem::Code;

pub fn may_be_news(remark: &Remark, of_rules: &RuleChanges) -> bool {
    let finding = &remark.objection.finding;
    // After its quota, a shortage names the objects that have grown.
    let follows_growth = finding.problem.code == Code::Quota && finding.rules.len() > 1;
    remark.standing == Standing::Unchanged
        && finding.verdict == Verdict::Refused
        && (follows_growth || of_rules.may_bear_on(namespace_of(&remark.subject)))
}

/// `earlier` is the survey of the baseline, and `remarks` are those on one group.
pub fn mark(
    earlier: &Survey,
    index: &Index,
    group: &Group,
    remarks: &mut [Remark],
    of_rules: &RuleChanges,
) {
    if !remarks.iter().any(|remark| may_be_news(remark, of_rules)) {
        return;
    }
    let entries = earlier_entries(group, index, earlier.index);
    let mut known: HashMap<&Id, Vec<Raised>> = HashMap::new();
    for raised in earlier.objections(group.namespace, &entries, &|_| Past::Same) {
        known
            .entry(&entries[raised.entry].id)
            .or_default()
            .push(raised);
    }
    for remark in remarks {
        let mut before = known.get(&remark.subject).into_iter().flatten();
        let was_so = before.any(|raised| raised.objection.covers(&remark.objection));
        remark.is_news = may_be_news(remark, of_rules) && !was_so;
    }
}

fn earlier_entries<'i>(group: &Group, index: &'i Index, earlier: &'i Index) -> Vec<Entry<'i>> {
    // Cluster-scoped objects do not bear on one another, so today's will do.
    if group.namespace.is_empty() {
        return group.entries(index);
    }
    earlier.group(group.namespace).entries(earlier)
}
