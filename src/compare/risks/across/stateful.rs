//! Entries of `stateful` that name no kind exactly. Whatever they may mean is protected.

use std::collections::{BTreeSet, HashSet};

use super::lookup;
use crate::applier::Leaving;
use crate::compare::{Change, Comparison, Consequence, losses};
use crate::config::Placed;
use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::rendered::objects_in;
use crate::risk::{Risk, StatefulKind};
use crate::stakes::Stake;
use crate::stakes::stateful::{Fit, fit};
use crate::text::listing;

const MOST_NAMED: usize = 3;

/// The kinds that an entry fits best.
struct Meaning<'a> {
    fit: Fit,
    kinds: Vec<&'a GroupKind>,
}

pub fn mark(comparison: &Comparison, changes: &mut [Change], problems: &mut Vec<Problem>) {
    let cluster = comparison.cluster;
    let mut entries: Vec<&Placed<StatefulKind>> = cluster.stateful.iter().collect();
    entries.retain(|entry| cluster.scope(&entry.value.of).is_none());
    if entries.is_empty() {
        return;
    }
    let mut known = kinds_in_the_output(comparison, &entries);
    known.extend(cluster.catalog.kinds().cloned());
    let mut near = HashSet::new();
    for entry in entries {
        let Some(meaning) = Meaning::of(comparison, &entry.value, &known) else {
            continue;
        };
        if !entry.value.is_inherited
            && let Some(warning) = meaning.warning(&entry.value)
        {
            problems.push(entry.place.blame(warning));
        }
        if meaning.fit == Fit::Near {
            near.extend(meaning.kinds);
        }
    }
    for change in changes {
        if change.is_removal() && near.contains(&change.id().of) && !change.has_risk(Risk::DataLoss)
        {
            let object = change.object.object();
            let handler = change.owner().handler(cluster);
            if handler.builds(&object) {
                let fates = losses::fates(handler, &object, Leaving::Pruned);
                let effect = losses::sentence(&fates, Stake::NearlyListed);
                change.add_risk(Consequence::new(Risk::DataLoss, effect));
            }
        }
    }
}

/// It stops once each entry has turned out to be exact, as most are.
fn kinds_in_the_output(
    comparison: &Comparison,
    entries: &[&Placed<StatefulKind>],
) -> BTreeSet<GroupKind> {
    let Comparison {
        baseline, wanted, ..
    } = comparison;
    let earlier = baseline.families.iter().filter(|family| {
        let successor = wanted.family(&family.folder);
        successor.is_none_or(|successor| !successor.files.is_shared_with(&family.files))
    });
    let mut labels = HashSet::new();
    let mut kinds = BTreeSet::new();
    for family in wanted.families.iter().chain(earlier) {
        for file in &family.files.unpack().files {
            let label = lookup::kind_label(file);
            if !labels.contains(label) {
                labels.insert(label.to_owned());
                kinds.extend(
                    objects_in(&file.text)
                        .into_iter()
                        .map(|object| object.id.of),
                );
            }
        }
        if entries.iter().all(|entry| kinds.contains(&entry.value.of)) {
            break;
        }
    }
    kinds
}

impl<'a> Meaning<'a> {
    fn of(
        comparison: &Comparison,
        entry: &StatefulKind,
        known: &'a BTreeSet<GroupKind>,
    ) -> Option<Meaning<'a>> {
        let fit_of = |of: &GroupKind| fit(&comparison.cluster.catalog, &entry.of, of);
        let best = known.iter().filter_map(fit_of).min()?;
        Some(Meaning {
            fit: best,
            kinds: known.iter().filter(|of| fit_of(of) == Some(best)).collect(),
        })
    }

    fn warning(&self, entry: &StatefulKind) -> Option<Problem> {
        let fault = match self.fit {
            Fit::Near => "names no kind",
            Fit::Respelled if self.kinds.len() > 1 => "names several kinds",
            Fit::Exact | Fit::Respelled => return None,
        };
        let kinds = listing(self.kinds.iter().map(|of| format!("`{of}`")), MOST_NAMED);
        let message = format!(
            "`{}` in `stateful` {fault}, and is taken to mean {kinds}",
            entry.of
        );
        let problem = Problem::new(Code::UnmatchedStateful, message)
            .hint("write each kind that holds data as `Kind.group`");
        Some(problem)
    }
}
