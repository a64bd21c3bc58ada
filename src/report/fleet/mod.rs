//! Shows once what several environments share.
//!
//! Each environment is first folded on its own. `matching` then finds the blocks that tell of the same change, and
//! `merge` makes one entry of each such match. Since an entry marks whatever does not hold for all its environments, a
//! poor match makes a report longer, and never wrong.

mod headings;
mod layout;
mod marks;
mod matching;
mod members;
mod merge;
pub mod problems;
mod rows;
#[cfg(test)]
mod tests;
mod unshown;

use std::collections::{BTreeMap, BTreeSet};

use super::environments::{self, Environments, Names};
use super::phrases::held_sentences;
use super::placeholders::ENVIRONMENT;
use super::section::{Part, Section};
use super::shown::Successions;
use super::{Detail, Report};
use crate::object::Id;
use crate::plan::Plan;
use crate::rendered::Held;
use matching::Match;
use unshown::AllSuccessions;

/// What holds for just one set of environments.
#[derive(Default)]
struct Shared<'a> {
    matches: Vec<Match<'a>>,
    held: Vec<&'a Held>,
}

/// A section for each set of environments that has something in common, the largest set first.
pub fn sections<'a>(report: &Report<'a>, detail: Detail) -> Vec<Section<'a>> {
    let plans: Vec<&Plan> = report.plans_to_show().collect();
    if plans.len() == 1 || detail != Detail::Brief {
        return plans
            .into_iter()
            .map(|plan| Section::new(plan, detail))
            .collect();
    }
    let mut by_environments: BTreeMap<Names, Shared> = BTreeMap::new();
    let parts = plans.iter().flat_map(|plan| Part::all_of(plan, detail));
    for found in matching::find(parts.collect()) {
        let shared = by_environments.entry(found.environments.clone());
        shared.or_default().matches.push(found);
    }
    for (names, held) in held_by_environments(report.plans) {
        by_environments.entry(names).or_default().held = held;
    }
    let mut sets: Vec<(Names, Shared)> = by_environments.into_iter().collect();
    sets.sort_by(|(a, _), (b, _)| environments::compare(a, b));
    let all = Environments::of(report);
    let successions: AllSuccessions = plans
        .iter()
        .map(|plan| (plan.environment.as_str(), Successions::of(&plan.changes)))
        .collect();
    sets.into_iter()
        .map(|(names, shared)| section(all.heading(&names), &names, shared, &successions))
        .collect()
}

/// The held parents, by the environments that hold them for the same reason.
pub fn held_by_environments(plans: &[Plan]) -> BTreeMap<Names<'_>, Vec<&Held>> {
    let mut holders: BTreeMap<(&Id, &Option<String>), Names> = BTreeMap::new();
    for plan in plans {
        for held in &plan.held {
            let names = holders.entry((&held.parent, &held.failure)).or_default();
            names.insert(&plan.environment);
        }
    }
    let mut by_environments: BTreeMap<Names, Vec<&Held>> = BTreeMap::new();
    for plan in plans {
        for held in &plan.held {
            let names = &holders[&(&held.parent, &held.failure)];
            if names.first() == Some(&plan.environment.as_str()) {
                by_environments.entry(names.clone()).or_default().push(held);
            }
        }
    }
    by_environments
}

fn section<'a>(
    heading: String,
    names: &Names<'a>,
    shared: Shared<'a>,
    successions: &AllSuccessions<'a>,
) -> Section<'a> {
    let held = held_sentences(&shared.held, Detail::Brief);
    if names.len() == 1 {
        let parts = shared.matches.into_iter().flat_map(|found| found.parts);
        return Section::of_parts(heading, parts.collect(), held);
    }
    let mut parts = shared.matches.iter().flat_map(|found| &found.parts);
    let mut is_summarised = parts.any(|part| part.is_summarised);
    let mut groups = Vec::new();
    for matches in headings::by_owner(shared.matches) {
        let mut entries = Vec::new();
        for found in &matches {
            let merged = merge::entry(found, successions);
            is_summarised |= merged.is_abridged;
            entries.push(merged.entry);
        }
        groups.push(headings::group(matches, entries, names));
    }
    let mut section = Section::cut_to_size(heading, groups, held, is_summarised);
    if section.mentions(ENVIRONMENT) {
        let legend = format!("{ENVIRONMENT} stands for each environment's name");
        section.omission = Some(match section.omission {
            Some(omission) => format!("{omission}. {legend}"),
            None => legend,
        });
    }
    section
}

fn objects<'a>(part: &Part<'a>) -> BTreeSet<&'a Id> {
    let members = part.block.members.iter();
    members.map(|change| change.id()).collect()
}
