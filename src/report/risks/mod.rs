//! The risks of all environments, gravest first, each in a sentence.

mod effects;

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, HashMap, HashSet};

use super::environments::{self, Environments, Names};
use super::fold::{LEAST_FOLDED, together_or_apart};
use super::phrases::{more, name_many};
use super::placeholders::for_environment;
use super::{Detail, Report};
use crate::compare::Change;
use crate::plan::Decision;
use crate::risk::Risk;
use crate::text::shorten;
use effects::{Effect, Occurrence};

/// In a brief report, for each risk of each set of environments.
const MOST_SENTENCES: usize = 20;
const LONGEST_EFFECT: usize = 1000;
const MOST_NAMES: usize = 3;
/// What is lost is worth naming, even at some length.
const MOST_NAMES_OF_LOST_DATA: usize = 10;

/// Objects with the same risk that are spread over the environments in more ways than this share one sentence.
const MOST_SPREADS: usize = 6;

/// What a report says of one risk that some changes share.
pub struct RiskStatement<'a> {
    pub risk: Risk,
    pub decision: Decision,
    pub environments: Names<'a>,
    /// The environments, and the parent if there is just one.
    pub place: String,
    pub sentence: String,
}

impl RiskStatement<'_> {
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

pub fn statements<'a>(report: &Report<'a>, detail: Detail) -> Vec<RiskStatement<'a>> {
    let mut topics: BTreeMap<Topic, Vec<Subject>> = BTreeMap::new();
    for (effect, occurrences) in effects::of(report, detail) {
        for spread in spreads(&effect, &occurrences, detail) {
            let topic = Topic {
                risk: effect.risk,
                decision: effect.decision,
                environments: spread.environments.clone(),
            };
            let subjects = topics.entry(topic).or_default();
            subjects.extend(spread.subjects(&effect, detail));
        }
    }
    let mut topics: Vec<(Topic, Vec<Subject>)> = topics.into_iter().collect();
    topics.sort_by(|(a, _), (b, _)| a.compare(b));

    let all = Environments::of(report);
    let mut statements = Vec::new();
    for (topic, mut subjects) in topics {
        subjects.sort_by_key(|subject| Reverse(subject.changes));
        let unstated = if detail == Detail::Brief && subjects.len() > MOST_SENTENCES {
            subjects.split_off(MOST_SENTENCES)
        } else {
            Vec::new()
        };
        let environments = all.describe(&topic.environments);
        for subject in subjects {
            let place = format!("{environments}{}", subject.place);
            statements.push(topic.statement(place, subject.sentence));
        }
        if !unstated.is_empty() {
            let changes = unstated.iter().map(|subject| subject.changes).sum();
            let sentence = format!("And {} with this risk.", more(changes, "change"));
            statements.push(topic.statement(environments, sentence));
        }
    }
    statements
}

/// How many objects it takes to share a sentence.
fn least_folded(risk: Risk, detail: Detail) -> usize {
    if detail == Detail::Full {
        usize::MAX
    } else if risk == Risk::DataLoss {
        MOST_NAMES_OF_LOST_DATA + 1
    } else {
        LEAST_FOLDED
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Topic<'a> {
    risk: Risk,
    decision: Decision,
    environments: Names<'a>,
}

impl<'a> Topic<'a> {
    fn compare(&self, other: &Topic) -> Ordering {
        let by_urgency = (self.risk, self.decision).cmp(&(other.risk, other.decision));
        by_urgency.then_with(|| environments::compare(&self.environments, &other.environments))
    }

    fn statement(&self, place: String, sentence: String) -> RiskStatement<'a> {
        RiskStatement {
            risk: self.risk,
            decision: self.decision,
            environments: self.environments.clone(),
            place,
            sentence,
        }
    }
}

/// What one sentence says.
struct Subject {
    /// How many objects it is about.
    changes: usize,
    /// What follows the environments.
    place: String,
    sentence: String,
}

/// Objects on which a change has the same effect, in the same environments.
struct Spread<'a> {
    environments: Names<'a>,
    /// A change for each object.
    changes: Vec<&'a Change>,
    extent: Extent<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent<'a> {
    /// Each environment has each of the objects.
    Everywhere,
    /// Each has its own, named after it. The changes are those of this environment.
    NamedAfter(&'a str),
    /// Each has some of them.
    Scattered,
}

fn spreads<'a>(effect: &Effect, occurrences: &[Occurrence<'a>], detail: Detail) -> Vec<Spread<'a>> {
    let spreads = exact_spreads(occurrences, detail);
    let environments: Names = occurrences.iter().map(|one| one.environment).collect();
    // Each environment that loses data of its own gets to name it.
    let most = if effect.risk == Risk::DataLoss {
        MOST_SENTENCES.max(environments.len())
    } else {
        MOST_SPREADS
    };
    if detail != Detail::Brief || spreads.len() <= most {
        return spreads;
    }
    let mut seen = HashSet::new();
    let mut changes: Vec<&Change> = occurrences.iter().map(|one| one.change).collect();
    changes.retain(|change| seen.insert(change.id()));
    vec![Spread {
        environments,
        changes,
        extent: Extent::Scattered,
    }]
}

/// What is equal for one object in several environments.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'a> {
    id: String,
    /// Set if environments are not to be folded.
    environment: Option<&'a str>,
}

fn exact_spreads<'a>(occurrences: &[Occurrence<'a>], detail: Detail) -> Vec<Spread<'a>> {
    let ids = occurrences.iter().map(|one| one.change.id().in_full());
    let identities: Vec<Identity> = effects::without_environments(occurrences, ids, detail)
        .into_iter()
        .zip(occurrences)
        .map(|(id, one)| Identity {
            id,
            environment: (detail == Detail::Full).then_some(one.environment),
        })
        .collect();
    let mut places: HashMap<&Identity, Names> = HashMap::new();
    for (identity, one) in identities.iter().zip(occurrences) {
        places.entry(identity).or_default().insert(one.environment);
    }
    let mut by_place: BTreeMap<(&Names, Extent), Vec<&Change>> = BTreeMap::new();
    for (identity, one) in identities.iter().zip(occurrences) {
        let environments = &places[identity];
        if environments.first() != Some(&one.environment) {
            continue;
        }
        let extent = if identity.id == one.change.id().in_full() {
            Extent::Everywhere
        } else {
            Extent::NamedAfter(one.environment)
        };
        let changes = by_place.entry((environments, extent)).or_default();
        changes.push(one.change);
    }
    by_place
        .into_iter()
        .map(|((environments, extent), changes)| Spread {
            environments: environments.clone(),
            changes,
            extent,
        })
        .collect()
}

impl Spread<'_> {
    fn subjects(&self, effect: &Effect, detail: Detail) -> Vec<Subject> {
        let least = match self.extent {
            Extent::Scattered => 1,
            Extent::Everywhere | Extent::NamedAfter(_) => least_folded(effect.risk, detail),
        };
        together_or_apart(&self.changes, least)
            .map(|changes| Subject {
                changes: changes.len(),
                place: self.general(place(changes)),
                sentence: self.sentence(changes, effect),
            })
            .collect()
    }

    fn sentence(&self, changes: &[&Change], effect: &Effect) -> String {
        let text = shorten(&effect.text, LONGEST_EFFECT);
        if let [only] = changes {
            return format!("{} {text}", self.general(only.id().to_string()));
        }
        let most_names = match effect.risk {
            // These would otherwise have had a sentence each.
            Risk::DataLoss if effect.has_placeholders => MOST_SENTENCES,
            Risk::DataLoss => MOST_NAMES_OF_LOST_DATA,
            _ => MOST_NAMES,
        };
        let names = self.general(name_many(changes, most_names));
        if self.extent == Extent::Scattered {
            return format!("{names}, not all in each environment. Each {text}");
        }
        format!("{names}. Each {text}")
    }

    fn general(&self, text: String) -> String {
        match self.extent {
            Extent::NamedAfter(environment) => for_environment(&text, environment),
            Extent::Everywhere | Extent::Scattered => text,
        }
    }
}

/// The parent if there is just one, and whether all is previewed.
fn place(changes: &[&Change]) -> String {
    let mut place = String::new();
    let parent = &changes[0].owner().parent;
    if let Some(id) = parent
        && changes
            .iter()
            .all(|change| change.owner().parent == *parent)
    {
        place += &format!(", {}", id.as_parent());
    }
    if changes.iter().all(|change| change.is_previewed()) {
        place += " (preview)";
    }
    place
}
