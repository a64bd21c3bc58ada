//! Sorts the risks of all changes by their effect. Sentences that differ only by the object's own names, or by the
//! environment's, count as the same.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::least_folded;
use crate::compare::{Change, Consequence};
use crate::object::{GroupKind, Id};
use crate::plan::{Decision, Plan};
use crate::report::environments::Names;
use crate::report::placeholders::{self, for_environment};
use crate::report::{Detail, Report};
use crate::risk::Risk;

/// Changes may share a sentence if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect<'a> {
    pub risk: Risk,
    pub decision: Decision,
    /// `None` for restarts and rights, which are told apart by their effect, whatever the kind.
    kind: Option<&'a GroupKind>,
    pub text: String,
    /// Whether the text has placeholders for the object's names.
    pub has_placeholders: bool,
}

/// One risk of one change.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub environment: &'a str,
    pub change: &'a Change,
    consequence: &'a Consequence,
    decision: Decision,
}

/// The occurrences of an effect are in the order of their environments' names.
pub fn of<'a>(report: &Report<'a>, detail: Detail) -> BTreeMap<Effect<'a>, Vec<Occurrence<'a>>> {
    let occurrences = occurrences(report);
    let exact = occurrences
        .iter()
        .map(|one| one.consequence.effect.to_string());
    let exact = without_environments(&occurrences, exact, detail);
    let general = occurrences.iter().map(Occurrence::without_own_names);
    let general = without_environments(&occurrences, general, detail);
    let exact_uses = objects_by_text(&occurrences, &exact);
    let general_uses = objects_by_text(&occurrences, &general);

    let mut by_effect: BTreeMap<Effect, Vec<Occurrence>> = BTreeMap::new();
    for (index, one) in occurrences.iter().enumerate() {
        let risk = one.consequence.risk;
        let alike = general_uses[&one.key(&general[index])].len();
        let equal = exact_uses[&one.key(&exact[index])].len();
        let has_placeholders = alike > equal && alike >= least_folded(risk, detail);
        let texts = if has_placeholders { &general } else { &exact };
        let effect = Effect {
            risk,
            decision: one.decision,
            kind: risk.is_grave().then_some(&one.change.id().of),
            text: texts[index].clone(),
            has_placeholders,
        };
        by_effect.entry(effect).or_default().push(*one);
    }
    by_effect
}

/// Takes a text for each occurrence. It keeps its environment's name, unless more environments have it without.
pub fn without_environments(
    occurrences: &[Occurrence],
    texts: impl Iterator<Item = String>,
    detail: Detail,
) -> Vec<String> {
    let exact: Vec<String> = texts.collect();
    let first = occurrences.first().map(|one| one.environment);
    let last = occurrences.last().map(|one| one.environment);
    if detail != Detail::Brief || first == last {
        return exact;
    }
    let mut general = Vec::new();
    for (text, one) in exact.iter().zip(occurrences) {
        general.push(for_environment(text, one.environment));
    }
    let exact_uses = environments_by_text(occurrences, &exact);
    let general_uses = environments_by_text(occurrences, &general);
    let mut chosen = Vec::new();
    for (with_name, without) in exact.iter().zip(&general) {
        if general_uses[without].len() > exact_uses[with_name].len() {
            chosen.push(without.clone());
        } else {
            chosen.push(with_name.clone());
        }
    }
    chosen
}

fn occurrences<'a>(report: &Report<'a>) -> Vec<Occurrence<'a>> {
    let mut plans: Vec<&Plan> = report.plans.iter().collect();
    plans.sort_by_key(|plan| &plan.environment);
    let mut occurrences = Vec::new();
    for plan in plans {
        for change in &plan.changes {
            for consequence in &change.risks {
                occurrences.push(Occurrence {
                    environment: &plan.environment,
                    change,
                    consequence,
                    decision: report.gate.decide(plan, change, consequence.risk),
                });
            }
        }
    }
    occurrences
}

#[derive(PartialEq, Eq, Hash)]
struct TextKey<'t> {
    risk: Risk,
    decision: Decision,
    text: &'t str,
}

impl Occurrence<'_> {
    fn without_own_names(&self) -> String {
        placeholders::in_text(self.change, &self.consequence.effect)
    }

    fn key<'t>(&self, text: &'t str) -> TextKey<'t> {
        TextKey {
            risk: self.consequence.risk,
            decision: self.decision,
            text,
        }
    }
}

fn objects_by_text<'a, 't>(
    occurrences: &[Occurrence<'a>],
    texts: &'t [String],
) -> HashMap<TextKey<'t>, HashSet<&'a Id>> {
    let mut objects: HashMap<TextKey, HashSet<&Id>> = HashMap::new();
    for (one, text) in occurrences.iter().zip(texts) {
        let ids = objects.entry(one.key(text)).or_default();
        ids.insert(one.change.id());
    }
    objects
}

fn environments_by_text<'a, 't>(
    occurrences: &[Occurrence<'a>],
    texts: &'t [String],
) -> HashMap<&'t String, Names<'a>> {
    let mut environments: HashMap<&String, Names> = HashMap::new();
    for (one, text) in occurrences.iter().zip(texts) {
        let names = environments.entry(text).or_default();
        names.insert(one.environment);
    }
    environments
}
