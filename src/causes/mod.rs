//! Finds which edits since the baseline's commit each change depends on.
//!
//! 1. `edits` lists the values, patches and inputs that differ.
//! 2. `trials` undoes them under today's built-in and Starlark logic, and sees which fields go back. That is proof.
//! 3. For the other fields, `readings` lists what the logic reads that has changed, and `suspects` picks among those.
//!
//! It runs no other program and none of the commit's logic. What cannot be read leaves a cause unknown.

mod charts;
mod edits;
mod files;
mod kinds;
mod patches;
mod readings;
mod suspects;
mod traces;
mod trials;

use std::collections::HashSet;
use std::sync::Arc;

use rayon::prelude::*;

use self::edits::Edits;
use self::files::FileEdits;
use self::readings::Readings;
use self::trials::{Findings, Trials};
use crate::compare::{Action, Cause, Change, Explanation, Owner, ParentState};
use crate::config::Environment;
use crate::input::Inputs;
use crate::render::Definitions;
use crate::rendered::Cluster;
use crate::tree::Tree;

/// How many families are looked at together. Their objects are values meanwhile.
const BATCH_SIZE: usize = 128;

/// One environment, as it is and as it was.
pub struct Versions<'a> {
    pub definitions: &'a Definitions,
    pub inputs: &'a Inputs,
    pub cluster: &'a Cluster,
    pub files: &'a dyn Tree,
    pub earlier: &'a Environment,
    pub earlier_files: &'a dyn Tree,
    /// The folder above all environments' output, as it was.
    pub earlier_output: &'a str,
    /// Whether Git ignores a path. The commit then says nothing of what it held.
    pub is_ignored: &'a (dyn Fn(&str) -> bool + Sync),
    /// The files that today's kustomization in a folder needs.
    pub files_of_kustomization: &'a (dyn Fn(&str) -> Vec<String> + Sync),
}

/// The changes of one folder.
struct Family<'a> {
    owner: &'a Owner,
    changes: Vec<&'a Change>,
}

/// Whether anything but its parent's coming or going can be the cause.
pub fn needs_explaining(change: &Change) -> bool {
    let owner = change.owner();
    matches!(owner.state, ParentState::Edited | ParentState::Untouched)
        && !owner.holds_appliers()
        && !change.object.is_unwritten
}

/// `changes` are sorted by folder.
pub fn explain(versions: &Versions, changes: &mut [&mut Change]) {
    let files = FileEdits::new(versions);
    let edits = Edits::find(versions, &files);
    let readings = Readings::new(versions, &edits, &files, changes);
    let mut trials = Trials::new(versions, &edits);
    // Most changes of a fleet have the same.
    let mut distinct: HashSet<Arc<[Explanation]>> = HashSet::new();
    let is_sibling =
        |one: &&mut Change, other: &&mut Change| one.owner().path == other.owner().path;
    let mut by_folder: Vec<&mut [&mut Change]> = changes.chunk_by_mut(is_sibling).collect();
    for batch in by_folder.chunks_mut(BATCH_SIZE) {
        let families: Vec<Family> = batch.iter().map(|changes| Family::of(changes)).collect();
        let findings = trials.run(&families);
        let explained: Vec<Vec<Explanation>> = families
            .par_iter()
            .zip(&findings)
            .flat_map_iter(|(family, findings)| family.explain(findings.as_ref(), &readings))
            .collect();
        let changes = batch.iter_mut().flat_map(|changes| changes.iter_mut());
        for (change, mut explanations) in changes.zip(explained) {
            if explanations.iter().all(|one| *one == explanations[0]) {
                explanations.truncate(1);
            }
            if !distinct.contains(&explanations[..]) {
                distinct.insert(explanations[..].into());
            }
            change.explanations = distinct.get(&explanations[..]).cloned();
        }
    }
}

/// How many things about a change have a cause each: its fields, or else its coming, going or moving.
fn number_of_aspects(change: &Change) -> usize {
    match change.action {
        Action::Changed => change.fields().len().max(1),
        Action::Added | Action::Removed | Action::RenamedAway => 1,
    }
}

impl<'a> Family<'a> {
    fn of(changes: &'a [&mut Change]) -> Family<'a> {
        Family {
            owner: changes[0].owner(),
            changes: changes.iter().map(|change| &**change).collect(),
        }
    }

    /// For each change, one for each of its aspects.
    fn explain(&self, findings: Option<&Findings>, readings: &Readings) -> Vec<Vec<Explanation>> {
        let of_family = readings.of_family(self.owner, findings);
        let mut all = Vec::new();
        for (position, change) in self.changes.iter().enumerate() {
            let found = findings.map(|findings| &findings.changes[position]);
            let is_tried = found.is_some_and(|found| found.is_of_tried_logic);
            let mut proven = match found {
                Some(found) => found.causes.clone(),
                None => vec![Vec::new(); number_of_aspects(change)],
            };
            if !is_tried {
                readings.add_proof_by_objects(change, &mut proven);
            }
            let suspects = of_family.of_change(change, is_tried);
            let mut explanations = Vec::new();
            for (aspect, causes) in proven.into_iter().enumerate() {
                if causes.is_empty() {
                    explanations.push(suspects.explain(change, aspect));
                } else {
                    explanations.push(Explanation::of(causes));
                }
            }
            all.push(explanations);
        }
        all
    }
}

/// To a parent's children, its own edit is no other input's.
fn as_seen_by(owner: &Owner, cause: &Cause) -> Cause {
    match cause {
        Cause::Input { id, .. } if owner.parent.as_ref() == Some(id) => Cause::Parent,
        _ => cause.clone(),
    }
}
