//! Undoes edits under today's logic, and sees which changes go back.
//!
//! It undoes all at once, and then each half that has made a difference. So a parent that depends on one edit among
//! a thousand is expanded about twenty times.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::edits::{Edit, Edits, suspects_for};
use super::suspects::Suspects;
use super::traces::aspects_that_differ;
use super::{Family, Versions, as_seen_by, number_of_aspects};
use crate::compare::{Cause, Change};
use crate::object::{Id, Object};
use crate::render::{MetParents, Trial, Tried};

/// For one environment. Beyond it, the causes are picked among the suspects. It is no time, so that reports repeat.
const MOST_EXPANSIONS: usize = 4000;

pub struct Trials<'a> {
    versions: &'a Versions<'a>,
    edits: &'a Edits,
    expansions: usize,
}

/// What the trials have shown of one family.
pub struct Findings {
    pub changes: Vec<Found>,
    pub met: MetParents,
    /// The edits without which its logic fails, and those that were not tried.
    pub undecided: Suspects,
    /// The edits that alter a parent which only another program can expand.
    pub passed_on: Suspects,
}

pub struct Found {
    /// For each aspect of the change.
    pub causes: Vec<Vec<Cause>>,
    /// Whether the object is known not to come from another program.
    pub is_of_tried_logic: bool,
}

struct Subject<'a> {
    family: &'a Family<'a>,
    parent: &'a Id,
    /// Only those that change, sorted.
    todays_objects: Vec<Object>,
    /// For each change, the aspects that the last step alters after the logic. A trial proves nothing of those.
    overridden: Vec<Vec<usize>>,
    /// For each change, the aspects for which some edits have been found to matter.
    traced: Vec<BTreeSet<usize>>,
    findings: Findings,
}

/// What undoing some edits does to one family.
#[derive(Default)]
struct Effect {
    fails: bool,
    is_passed_on: bool,
    /// For each change, the aspects that differ.
    aspects: Vec<Vec<usize>>,
}

impl<'a> Trials<'a> {
    pub fn new(versions: &'a Versions<'a>, edits: &'a Edits) -> Trials<'a> {
        Trials {
            versions,
            edits,
            expansions: 0,
        }
    }

    /// `None` for plain objects, a preview, and a family that could not be tried.
    pub fn run(&mut self, families: &[Family]) -> Vec<Option<Findings>> {
        let mut subjects: Vec<Option<Subject>> = Vec::new();
        subjects.resize_with(families.len(), || None);
        let mut positions = Vec::new();
        let mut parents = Vec::new();
        for (position, family) in families.iter().enumerate() {
            if let (Some(parent), None) = (&family.owner.parent, &family.owner.preview)
                && self.expansions < MOST_EXPANSIONS
            {
                positions.push(position);
                parents.push(parent);
            }
        }
        let definitions = self.versions.definitions;
        let today = Trial {
            environment: &definitions.environment,
            patches: &definitions.patches,
            inputs: self.versions.inputs,
        };
        for (index, tried) in self.expand(today, &parents).into_iter().enumerate() {
            let family = &families[positions[index]];
            let subject =
                tried.map(|tried| Subject::new(family, parents[index], tried, self.versions));
            subjects[positions[index]] = subject;
        }
        self.narrow(
            &self.edits.all,
            &mut subjects.iter_mut().flatten().collect::<Vec<_>>(),
        );
        let findings = |subject: Option<Subject>| Some(subject?.findings);
        subjects.into_iter().map(findings).collect()
    }

    fn expand(&mut self, trial: Trial, parents: &[&Id]) -> Vec<Option<Tried>> {
        self.expansions += parents.len();
        trial.run(self.versions.definitions, self.versions.cluster, parents)
    }

    fn narrow(&mut self, edits: &[Edit], subjects: &mut [&mut Subject]) {
        if edits.is_empty() || subjects.is_empty() {
            return;
        }
        if self.expansions >= MOST_EXPANSIONS {
            for subject in subjects {
                subject.leave_undecided(edits);
            }
            return;
        }
        let effects = self.effects(edits, subjects);
        if let [edit] = edits {
            for (subject, effect) in subjects.iter_mut().zip(&effects) {
                subject.record(edit, effect);
            }
            return;
        }
        let mut affected = Vec::new();
        let mut their_effects = Vec::new();
        for (subject, effect) in subjects.iter_mut().zip(effects) {
            if effect.is_any() {
                affected.push(&mut **subject);
                their_effects.push(effect);
            }
        }
        let (first, second) = edits.split_at(edits.len() / 2);
        self.narrow(first, &mut affected);
        self.narrow(second, &mut affected);
        for (subject, effect) in affected.iter_mut().zip(&their_effects) {
            subject.record_together(edits, effect);
        }
    }

    fn effects(&mut self, edits: &[Edit], subjects: &[&mut Subject]) -> Vec<Effect> {
        let versions = self.versions;
        let undone = self.edits.undo(edits, versions);
        let trial = Trial {
            environment: &undone.environment,
            patches: &undone.patches,
            inputs: &undone.inputs,
        };
        let parents: Vec<&Id> = subjects.iter().map(|subject| subject.parent).collect();
        let results = self.expand(trial, &parents);
        let pairs = subjects.par_iter().zip(results);
        pairs
            .map(|(subject, tried)| subject.effect(tried, versions))
            .collect()
    }
}

impl<'a> Subject<'a> {
    fn new(
        family: &'a Family<'a>,
        parent: &'a Id,
        today: Tried,
        versions: &Versions,
    ) -> Subject<'a> {
        let mut todays_objects = Vec::new();
        let mut overridden = Vec::new();
        let mut changes = Vec::new();
        for change in &family.changes {
            let object = find(&today.objects, change);
            todays_objects.extend(object.cloned());
            overridden.push(altered_by_last_step(change, object, versions));
            changes.push(Found {
                causes: vec![Vec::new(); number_of_aspects(change)],
                is_of_tried_logic: object.is_some() || today.met.unexpanded.is_empty(),
            });
        }
        todays_objects.sort_by(|one, other| one.id.cmp(&other.id));
        Subject {
            family,
            parent,
            todays_objects,
            overridden,
            traced: vec![BTreeSet::new(); family.changes.len()],
            findings: Findings {
                changes,
                met: today.met,
                undecided: Suspects::default(),
                passed_on: Suspects::default(),
            },
        }
    }

    fn effect(&self, tried: Option<Tried>, versions: &Versions) -> Effect {
        let Some(tried) = tried else {
            return Effect {
                fails: true,
                ..Effect::default()
            };
        };
        let mut aspects = Vec::new();
        for change in &self.family.changes {
            let without = find(&tried.objects, change);
            let with = find(&self.todays_objects, change);
            aspects.push(aspects_that_differ(change, without, with, versions.cluster));
        }
        Effect {
            fails: false,
            is_passed_on: tried.met.unexpanded != self.findings.met.unexpanded,
            aspects,
        }
    }

    fn record(&mut self, edit: &Edit, effect: &Effect) {
        let mut suspect = edit.suspect.clone();
        suspect.cause = as_seen_by(self.family.owner, &suspect.cause);
        let mut is_undecided = effect.fails;
        for (position, aspects) in effect.aspects.iter().enumerate() {
            self.traced[position].extend(aspects);
            for aspect in aspects {
                if self.overridden[position].contains(aspect) {
                    is_undecided = true;
                } else {
                    self.findings.changes[position].causes[*aspect].push(suspect.cause.clone());
                }
            }
        }
        if is_undecided {
            self.findings.undecided.add(suspect);
        } else if effect.is_passed_on {
            self.findings.passed_on.add(suspect);
        }
    }

    /// Where each of two edits is enough for a change, only undoing both takes it back.
    fn record_together(&mut self, edits: &[Edit], effect: &Effect) {
        let mut is_untraced = false;
        for (traced, aspects) in self.traced.iter_mut().zip(&effect.aspects) {
            for aspect in aspects {
                is_untraced |= traced.insert(*aspect);
            }
        }
        if is_untraced {
            self.leave_undecided(edits);
        }
    }

    fn leave_undecided(&mut self, edits: &[Edit]) {
        let suspects = suspects_for(self.family.owner, edits);
        self.findings.undecided.merge(&suspects);
    }
}

impl Effect {
    fn is_any(&self) -> bool {
        self.fails || self.is_passed_on || self.aspects.iter().any(|one| !one.is_empty())
    }
}

/// `tried` is the change's object as today's logic gives it.
fn altered_by_last_step(
    change: &Change,
    tried: Option<&Object>,
    versions: &Versions,
) -> Vec<usize> {
    let has_last_step = versions.definitions.environment.kustomize.is_some();
    if !has_last_step || tried.is_none() {
        return Vec::new();
    }
    let written = change.object.object();
    aspects_that_differ(change, tried, Some(&written), versions.cluster)
}

/// `objects` are sorted.
fn find<'a>(objects: &'a [Object], change: &Change) -> Option<&'a Object> {
    let found = objects.binary_search_by(|object| object.id.cmp(change.id()));
    Some(&objects[found.ok()?])
}
