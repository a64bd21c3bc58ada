//! A cluster's findings in drift's own words, for the writers of every format.

use std::collections::BTreeMap;

use super::block::ChangeBlock;
use super::fold::{self, LEAST_FOLDED, together_or_apart};
use super::lines::{self, Line, Sign};
use super::section::{Entry, Group, Section};
use super::shown::Successions;
use super::{Detail, placeholders};
use crate::compare::{Action, Change, Finding};
use crate::object::GroupKind;
use crate::plan::Plan;
use crate::text::thousands;

/// A brief report names the objects of a group one by one, up to this many.
const MOST_LISTED: usize = 30;

pub fn section<'a>(plan: &'a Plan, context: &str, detail: Detail) -> Section<'a> {
    let mut groups = Vec::new();
    let mut is_summarised = false;
    let successions = Successions::of(&plan.changes);
    for changes in plan
        .changes
        .chunk_by(|one, other| one.finding() == other.finding())
    {
        let Some(finding) = changes[0].finding() else {
            continue;
        };
        if finding == Finding::Differs {
            let blocks = differing(changes, detail, &mut is_summarised);
            groups.push(group(finding, "cluster → Git".into(), blocks));
            continue;
        }
        for (outlook, members) in by_outlook(changes) {
            let blocks = whole_objects(&members, &successions, detail);
            is_summarised |= blocks.iter().any(ChangeBlock::is_folded);
            groups.push(group(finding, outlook, blocks));
        }
    }
    let heading = format!("{} in the cluster of context {context}", plan.environment);
    if detail == Detail::Brief {
        return Section::cut_to_size(heading, groups, Vec::new(), is_summarised);
    }
    Section {
        heading,
        groups,
        held: Vec::new(),
        omission: None,
    }
}

/// What follows the lines of one of a change's fields.
pub fn remark_on_field(change: &Change, position: usize) -> Option<Line> {
    let field = change.drift.as_ref()?.fields.get(position)?;
    Some(Sign::Remark.line(format!("  ({})", field.remark)))
}

/// Such as `2 missing, 1 differing in context prod`.
pub fn tally(plan: &Plan, context: &str) -> String {
    let mut parts = Vec::new();
    for (finding, number) in counts(plan) {
        if number > 0 {
            parts.push(format!("{} {}", thousands(number), adjective(finding)));
        }
    }
    if !plan.blind_spots.is_empty() {
        parts.push("not fully compared".into());
    }
    if parts.is_empty() {
        parts.push("no drift".into());
    }
    format!("{} in context {context}", parts.join(", "))
}

/// How many changes have each finding.
pub fn counts(plan: &Plan) -> BTreeMap<Finding, usize> {
    let mut counts = BTreeMap::from(Finding::ALL.map(|finding| (finding, 0)));
    for finding in plan.changes.iter().filter_map(Change::finding) {
        *counts.entry(finding).or_default() += 1;
    }
    counts
}

/// What stands above a change's line diff, where `patch` and its like pass over it.
pub fn comments(change: &Change) -> Vec<String> {
    let Some(drift) = &change.drift else {
        return Vec::new();
    };
    let heading = format!("# {} is {}", change.id(), adjective(drift.finding));
    if drift.finding != Finding::Differs {
        return vec![format!("{heading}: {}", drift.outlook)];
    }
    let mut comments = vec![format!("# {} differs", change.id())];
    for (field, about) in change.fields().iter().zip(&drift.fields) {
        comments.push(format!("#   {}: {}", field.path, about.remark));
    }
    comments
}

fn adjective(finding: Finding) -> &'static str {
    match finding {
        Finding::Missing => "missing",
        Finding::Suspended => "not applied",
        Finding::Deleting => "being deleted",
        Finding::Differs => "differing",
        Finding::Owned => "owned by an old parent",
        Finding::Protected => "waiting for deletion",
        Finding::LeftOver => "left over",
    }
}

fn title(finding: Finding) -> &'static str {
    match finding {
        Finding::Missing => "Missing from the cluster",
        Finding::Suspended => "Not applied while suspended",
        Finding::Deleting => "Being deleted, though in Git",
        Finding::Differs => "Differs",
        Finding::Owned => "Still owned by an old parent",
        Finding::Protected => "Protected, and no longer in Git",
        Finding::LeftOver => "Left over in the cluster, and not in Git",
    }
}

fn group(finding: Finding, remark: String, blocks: Vec<ChangeBlock<'_>>) -> Group<'_> {
    let mut entries = Vec::new();
    for block in blocks {
        let mut entry = Entry::of(block);
        if let [only] = entry.members[..]
            && let Some(parent) = &only.owner().parent
        {
            entry.title = format!("{}, of {}", only.id(), parent.as_parent());
        }
        entries.push(entry);
    }
    Group {
        title: title(finding).into(),
        remark,
        other_remarks: Vec::new(),
        entries,
    }
}

fn differing<'a>(
    changes: &'a [Change],
    detail: Detail,
    is_summarised: &mut bool,
) -> Vec<ChangeBlock<'a>> {
    let mut blocks = Vec::new();
    for bundle in fold::edits(changes, detail) {
        *is_summarised |= bundle.is_abridged;
        let members = bundle.members.iter().map(|index| &changes[*index]);
        let mut block = ChangeBlock::new(Sign::Changed, members.collect(), bundle.lines);
        if detail == Detail::Brief {
            *is_summarised |= block.shorten();
        }
        blocks.push(block);
    }
    blocks
}

/// Outlooks that differ only in their objects' own names are one, with placeholders for those.
fn by_outlook(changes: &[Change]) -> BTreeMap<String, Vec<&Change>> {
    let mut by_general: BTreeMap<String, Vec<&Change>> = BTreeMap::new();
    for change in changes {
        let general = placeholders::in_text(change, outlook(change));
        by_general.entry(general).or_default().push(change);
    }
    let mut by_outlook: BTreeMap<String, Vec<&Change>> = BTreeMap::new();
    for (general, members) in by_general {
        let mut exact: Vec<&str> = members.iter().map(|change| outlook(change)).collect();
        exact.sort_unstable();
        exact.dedup();
        for change in members {
            let words = if exact.len() < LEAST_FOLDED {
                outlook(change)
            } else {
                &general
            };
            by_outlook.entry(words.into()).or_default().push(change);
        }
    }
    by_outlook
}

fn outlook(change: &Change) -> &str {
    change.drift.as_ref().map_or("", |drift| &drift.outlook)
}

fn whole_objects<'a>(
    members: &[&'a Change],
    successions: &Successions<'a>,
    detail: Detail,
) -> Vec<ChangeBlock<'a>> {
    let mut by_kind: BTreeMap<&GroupKind, Vec<&Change>> = BTreeMap::new();
    for change in members {
        by_kind.entry(&change.id().of).or_default().push(change);
    }
    let is_folded = detail == Detail::Brief && members.len() > MOST_LISTED;
    let least_folded = if is_folded {
        LEAST_FOLDED + 1
    } else {
        usize::MAX
    };
    let mut blocks = Vec::new();
    for of_kind in by_kind.values() {
        for members in together_or_apart(of_kind, least_folded) {
            let sign = match members[0].action {
                Action::Added => Sign::Added,
                Action::Changed => Sign::Changed,
                Action::Removed | Action::RenamedAway => Sign::Removed,
            };
            let mut lines = Vec::new();
            if detail != Detail::Brief && sign == Sign::Added {
                lines = lines::of_object(sign, &successions.text(members[0]));
            }
            blocks.push(ChangeBlock::new(sign, members.to_vec(), lines));
        }
    }
    blocks
}
