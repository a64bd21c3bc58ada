//! The risks of all environments, gravest first, each in a sentence.

use std::collections::BTreeMap;

use super::fold::LEAST_FOLDED;
use super::outline::{Detail, name_many};
use super::{Report, more};
use crate::plan::{Change, Decision};
use crate::risk::Risk;
use crate::text::shorten;

/// In a brief report, for each risk of each environment.
const MOST_SENTENCES: usize = 20;

pub struct Alert {
    pub risk: Risk,
    pub verdict: Decision,
    /// The environment, and the parent if there is just one.
    pub place: String,
    pub sentence: String,
}

pub fn alerts(report: &Report, detail: Detail) -> Vec<Alert> {
    let mut all: BTreeMap<_, BTreeMap<_, Vec<&Change>>> = BTreeMap::new();
    for plan in report.plans {
        for (change, hazard) in plan
            .changes
            .iter()
            .flat_map(|change| change.risks.iter().map(move |hazard| (change, hazard)))
        {
            let sets = all
                .entry((
                    hazard.risk,
                    report.gate.decide(plan, change, hazard.risk),
                    &plan.environment,
                ))
                .or_default();
            // Rights are told apart by their sentence, whatever the kind.
            sets.entry((
                (hazard.risk < Risk::Restart).then_some(&change.id().of),
                &hazard.effect,
            ))
            .or_default()
            .push(change);
        }
    }
    let mut alerts = Vec::new();
    for ((risk, verdict, environment), sets) in all {
        // What is lost is worth naming, even at some length.
        let (least, names) = if risk == Risk::DataLoss {
            (11, 10)
        } else {
            (LEAST_FOLDED, 3)
        };
        let size = |members: &[&Change]| {
            if detail == Detail::Full || members.len() < least {
                1
            } else {
                members.len()
            }
        };
        let mut parts: Vec<_> = sets
            .iter()
            .flat_map(|((_, effect), members)| {
                members
                    .chunks(size(members))
                    .map(move |members| (effect, members))
            })
            .collect();
        parts.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
        let rest = parts.split_off(if detail == Detail::Brief {
            parts.len().min(MOST_SENTENCES)
        } else {
            parts.len()
        });
        for (effect, members) in parts {
            let effect = shorten(effect, 1000);
            let sentence = if let [only] = members {
                format!("{} {effect}", only.id())
            } else {
                format!("{}. Each {effect}", name_many(members, names))
            };
            let parent = members[0].owner().parent.as_ref().filter(|parent| {
                members
                    .iter()
                    .all(|change| change.owner().parent.as_ref() == Some(parent))
            });
            let place = parent.map_or(environment.clone(), |parent| {
                format!("{environment}, {}", parent.as_parent())
            });
            alerts.push(Alert {
                risk,
                verdict,
                place,
                sentence,
            });
        }
        if !rest.is_empty() {
            let sentence = format!(
                "And {} with this risk.",
                more(
                    rest.iter().map(|(_, members)| members.len()).sum(),
                    "change"
                )
            );
            alerts.push(Alert {
                risk,
                verdict,
                place: environment.clone(),
                sentence,
            });
        }
    }
    alerts
}

impl Alert {
    /// What follows the risk's name.
    pub fn standing(&self) -> &'static str {
        match self.verdict {
            Decision::Denied => " (denied)",
            Decision::Shown => "",
            Decision::Allowed => " (allowed)",
        }
    }

    pub fn is_grave(&self) -> bool {
        self.verdict == Decision::Denied || self.risk <= Risk::Rerun
    }
}
