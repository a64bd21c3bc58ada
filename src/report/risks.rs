//! The risks of all environments, gravest first, each in a sentence.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::fold::{LEAST_FOLDED, together_or_apart};
use super::phrases::{more, name_many};
use super::{Detail, Report};
use crate::compare::Change;
use crate::object::{GroupKind, Id};
use crate::plan::Decision;
use crate::risk::Risk;
use crate::text::shorten;

/// In a brief report, for each risk of each environment.
const MOST_SENTENCES: usize = 20;
const LONGEST_EFFECT: usize = 1000;
const MOST_NAMES: usize = 3;
/// What is lost is worth naming, even at some length.
const MOST_NAMES_OF_LOST_DATA: usize = 10;

/// What a report says of one risk that some changes share.
pub struct RiskStatement {
    pub risk: Risk,
    pub decision: Decision,
    /// The environment, and the parent if there is just one.
    pub place: String,
    pub sentence: String,
}

impl RiskStatement {
    /// What follows the risk's name.
    pub fn decision_suffix(&self) -> &'static str {
        match self.decision {
            Decision::Denied => " (denied)",
            Decision::Shown => "",
            Decision::Allowed => " (allowed)",
        }
    }

    pub fn is_grave(&self) -> bool {
        self.decision == Decision::Denied || self.risk.is_grave()
    }
}

pub fn statements(report: &Report, detail: Detail) -> Vec<RiskStatement> {
    let mut statements = Vec::new();
    for (topic, by_effect) in sort_by_topic(report) {
        let mut subjects = subjects(topic.risk, &by_effect, detail);
        let unstated = if detail == Detail::Brief && subjects.len() > MOST_SENTENCES {
            subjects.split_off(MOST_SENTENCES)
        } else {
            Vec::new()
        };
        for subject in &subjects {
            let mut statement =
                topic.statement(subject.only_parent(), subject.sentence(topic.risk));
            if subject.changes.iter().all(|change| change.is_previewed()) {
                statement.place += " (preview)";
            }
            statements.push(statement);
        }
        if !unstated.is_empty() {
            let changes = unstated.iter().map(|subject| subject.changes.len()).sum();
            let sentence = format!("And {} with this risk.", more(changes, "change"));
            statements.push(topic.statement(None, sentence));
        }
    }
    statements
}

/// The order of the fields is that of the report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Topic<'a> {
    risk: Risk,
    decision: Decision,
    environment: &'a str,
}

/// Changes may share a sentence if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct EffectKey<'a> {
    /// `None` for restarts and rights, which are told apart by their effect, whatever the kind.
    kind: Option<&'a GroupKind>,
    effect: &'a str,
}

type ByEffect<'a> = BTreeMap<EffectKey<'a>, Vec<&'a Change>>;

/// What one sentence is about.
struct Subject<'a> {
    changes: &'a [&'a Change],
    effect: &'a str,
}

fn sort_by_topic<'a>(report: &Report<'a>) -> BTreeMap<Topic<'a>, ByEffect<'a>> {
    let mut topics: BTreeMap<Topic, ByEffect> = BTreeMap::new();
    for plan in report.plans {
        for change in &plan.changes {
            for consequence in &change.risks {
                let risk = consequence.risk;
                let topic = Topic {
                    risk,
                    decision: report.gate.decide(plan, change, risk),
                    environment: &plan.environment,
                };
                let key = EffectKey {
                    kind: risk.is_grave().then_some(&change.id().of),
                    effect: &consequence.effect,
                };
                let by_effect = topics.entry(topic).or_default();
                by_effect.entry(key).or_default().push(change);
            }
        }
    }
    topics
}

/// Those with the most changes first.
fn subjects<'a>(risk: Risk, by_effect: &'a ByEffect, detail: Detail) -> Vec<Subject<'a>> {
    let least_folded = if detail == Detail::Full {
        usize::MAX
    } else if risk == Risk::DataLoss {
        MOST_NAMES_OF_LOST_DATA + 1
    } else {
        LEAST_FOLDED
    };
    let mut subjects = Vec::new();
    for (key, alike) in by_effect {
        for changes in together_or_apart(alike, least_folded) {
            subjects.push(Subject {
                changes,
                effect: key.effect,
            });
        }
    }
    subjects.sort_by_key(|subject| Reverse(subject.changes.len()));
    subjects
}

impl Topic<'_> {
    fn statement(&self, parent: Option<&Id>, sentence: String) -> RiskStatement {
        let place = match parent {
            Some(parent) => format!("{}, {}", self.environment, parent.as_parent()),
            None => self.environment.to_owned(),
        };
        RiskStatement {
            risk: self.risk,
            decision: self.decision,
            place,
            sentence,
        }
    }
}

impl Subject<'_> {
    fn sentence(&self, risk: Risk) -> String {
        let effect = shorten(self.effect, LONGEST_EFFECT);
        if let [only] = self.changes {
            return format!("{} {effect}", only.id());
        }
        let most_names = if risk == Risk::DataLoss {
            MOST_NAMES_OF_LOST_DATA
        } else {
            MOST_NAMES
        };
        format!("{}. Each {effect}", name_many(self.changes, most_names))
    }

    fn only_parent(&self) -> Option<&Id> {
        let parent = self.changes[0].owner().parent.as_ref()?;
        let is_shared = self
            .changes
            .iter()
            .all(|change| change.owner().parent.as_ref() == Some(parent));
        is_shared.then_some(parent)
    }
}
