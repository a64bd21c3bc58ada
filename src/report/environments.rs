//! The words for some of a report's environments.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::Report;
use crate::text::{joined, natural_order, thousands};

/// So few environments are always named one by one.
pub const FEW: usize = 3;
/// Of more environments than this, a report says "all", where that is true, and does not list them.
pub const MOST_LISTED: usize = 40;

/// The names of some environments.
pub type Names<'a> = BTreeSet<&'a str>;

/// All the environments of a report.
pub struct Environments<'a> {
    all: Names<'a>,
    /// Whether beget.yaml has others, which the run left out.
    is_selection: bool,
}

impl<'a> Environments<'a> {
    pub fn of(report: &Report<'a>) -> Environments<'a> {
        let plans = report.plans.iter();
        let all: Names = plans.map(|plan| plan.environment.as_str()).collect();
        let mut configured = report.gate.configured.iter();
        let is_selection =
            configured.any(|other| other.is_rendered() && !all.contains(other.name.as_str()));
        Environments { all, is_selection }
    }

    /// `nonprod and prod`, `all 20 environments` or `19 environments (all but e7)`.
    pub fn describe(&self, some: &Names) -> String {
        self.without_listing(some).unwrap_or_else(|| list(some))
    }

    /// The same, with every name if there is room.
    pub fn heading(&self, some: &Names) -> String {
        match self.without_listing(some) {
            Some(words) if some.len() <= MOST_LISTED => format!("{words}: {}", list(some)),
            Some(words) => words,
            None => list(some),
        }
    }

    fn without_listing(&self, some: &Names) -> Option<String> {
        let others = others(some, &self.all);
        if some.len() <= FEW || 2 * others.len() > some.len() {
            return None;
        }
        let number = thousands(some.len());
        let selected = if self.is_selection { " selected" } else { "" };
        if others.is_empty() {
            return Some(format!("all {number}{selected} environments"));
        }
        let others = list(&others);
        Some(format!(
            "{number} environments (all{selected} but {others})"
        ))
    }
}

/// `in e7` or `not in e7`, for something below a heading that names `among`.
pub fn within(some: &Names, among: &Names) -> String {
    let others = others(some, among);
    if some.len() > FEW && !others.is_empty() && others.len() < some.len() {
        format!("not in {}", list(&others))
    } else {
        format!("in {}", list(some))
    }
}

/// What many environments share comes first.
pub fn compare(a: &Names, b: &Names) -> Ordering {
    let by_size = b.len().cmp(&a.len());
    let keys = |names| Names::iter(names).map(|name| natural_order(name));
    by_size.then_with(|| keys(a).cmp(keys(b)))
}

pub fn in_order<'a>(names: &Names<'a>) -> Vec<&'a str> {
    let mut names: Vec<&str> = names.iter().copied().collect();
    names.sort_by_key(|name| natural_order(name));
    names
}

fn others<'a>(some: &Names, all: &Names<'a>) -> Names<'a> {
    let others = all.iter().filter(|name| !some.contains(**name));
    others.copied().collect()
}

/// `a, b and c`.
fn list(names: &Names) -> String {
    joined(&in_order(names), "and")
}
