//! The counts at the end of a report. Of many environments, those with the same counts share a line.

use std::collections::BTreeMap;

use super::environments::{self, Environments, FEW, MOST_LISTED, Names};
use super::{Detail, Report, tally};
use crate::plan::Plan;
use crate::text::{count, natural_order, thousands};

/// `{environments}: {counts}{objects}`.
pub struct TallyLine {
    pub environments: String,
    pub counts: String,
    pub objects: String,
}

/// The plans that share a line or a row, since `counts_of` gives the same for them. Most plans first.
pub fn with_equal_counts<K: Ord>(
    plans: &[Plan],
    detail: Detail,
    counts_of: impl Fn(&Plan) -> K,
) -> Vec<Vec<&Plan>> {
    if plans.len() <= FEW || detail == Detail::Full {
        return plans.iter().map(|plan| vec![plan]).collect();
    }
    let mut by_counts: BTreeMap<K, Vec<&Plan>> = BTreeMap::new();
    for plan in plans {
        by_counts.entry(counts_of(plan)).or_default().push(plan);
    }
    let mut groups: Vec<Vec<&Plan>> = by_counts.into_values().collect();
    for group in &mut groups {
        group.sort_by_key(|&plan| natural_order(&plan.environment));
    }
    groups.sort_by(|a, b| environments::compare(&names(a), &names(b)));
    groups
}

pub fn names<'a>(plans: &[&'a Plan]) -> Names<'a> {
    plans.iter().map(|plan| plan.environment.as_str()).collect()
}

pub fn lines(report: &Report, detail: Detail) -> Vec<TallyLine> {
    let environments = Environments::of(report);
    let groups = with_equal_counts(report.plans, detail, tally);
    groups
        .iter()
        .map(|plans| line(plans, &environments))
        .collect()
}

fn line(plans: &[&Plan], all: &Environments) -> TallyLine {
    let first = plans[0];
    let mut counts = tally(first);
    if plans.len() > 1 && first.has_news() {
        counts += " in each";
    }
    let is_one_size = plans.iter().all(|plan| plan.objects == first.objects);
    if plans.len() > MOST_LISTED {
        return TallyLine {
            environments: all.describe(&names(plans)),
            counts,
            objects: range_of_sizes(plans),
        };
    }
    if is_one_size {
        return TallyLine {
            environments: list(plans),
            counts,
            objects: size(first),
        };
    }
    let mut by_size: BTreeMap<Option<usize>, Vec<&Plan>> = BTreeMap::new();
    for plan in plans {
        by_size.entry(plan.objects).or_default().push(plan);
    }
    let with_sizes: Vec<String> = by_size
        .values()
        .map(|same| format!("{}{}", list(same), size(same[0])))
        .collect();
    TallyLine {
        environments: with_sizes.join("; "),
        counts,
        objects: String::new(),
    }
}

fn list(plans: &[&Plan]) -> String {
    environments::in_order(&names(plans)).join(", ")
}

fn size(plan: &Plan) -> String {
    match plan.objects {
        Some(objects) => format!(" ({})", count(objects, "object")),
        None => String::new(),
    }
}

fn range_of_sizes(plans: &[&Plan]) -> String {
    let sizes = plans.iter().filter_map(|plan| plan.objects);
    match (sizes.clone().min(), sizes.max()) {
        (Some(least), Some(most)) if least < most => {
            format!(" ({} to {})", thousands(least), count(most, "object"))
        }
        _ => size(plans[0]),
    }
}
