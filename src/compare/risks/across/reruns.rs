//! Runs that come back under another identity. The cluster takes each for a new one, and so does its work again.

use std::collections::{BTreeMap, HashMap};

use crate::applier::ttl;
use crate::compare::renames::without_hash;
use crate::compare::risks::is_schedule;
use crate::compare::{Action, Change, Comparison, Consequence, Owner, ParentState};
use crate::layout::Folder;
use crate::object::{GroupKind, Id, Object};
use crate::rendered::{Cluster, Rendered};
use crate::risk::Risk;
use crate::value::{Str, Value};

/// If a run that goes and one of its kind that comes have one of these in common, they are the same run.
#[derive(PartialEq, Eq, Hash)]
enum RunClue {
    /// In whichever namespace.
    Name(Str),
    Stem {
        namespace: Str,
        stem: String,
    },
    Work(Value),
}

/// The same for a frozen parent.
#[derive(PartialEq, Eq, Hash)]
enum ParentClue {
    /// `Kind/namespace/name`, in whichever group.
    Name(String),
    Spec {
        kind: Str,
        digest: String,
    },
}

pub fn mark(comparison: &Comparison, changes: &mut [Change]) {
    mark_frozen_parents(comparison, changes);
    mark_runs(comparison, changes);
}

fn mark_frozen_parents(comparison: &Comparison, changes: &mut [Change]) {
    let mut gone: HashMap<ParentClue, Id> = HashMap::new();
    let earlier_owners = changes
        .iter()
        .filter_map(|change| Some(&*change.earlier()?.owner));
    for owner in those_gone(earlier_owners) {
        if owner.is_frozen
            && let Some(parent) = &owner.parent
        {
            for clue in parent_clues(comparison.baseline, owner) {
                gone.entry(clue).or_insert_with(|| parent.clone());
            }
        }
    }
    if gone.is_empty() {
        return;
    }
    for family in changes.chunk_by_mut(|one, other| one.owner().folder == other.owner().folder) {
        let owner = family[0].owner();
        if owner.state != ParentState::New {
            continue;
        }
        let clues = parent_clues(comparison.wanted, owner);
        let Some(earlier) = clues.iter().find_map(|clue| gone.get(clue)) else {
            continue;
        };
        let effect = format!(
            "is under what was the frozen parent {}, and so runs anew.",
            earlier.in_full()
        );
        for change in family {
            // A child that only moves along stays as it is in the cluster.
            let is_altered = change.action == Action::Added || !change.fields().is_empty();
            if is_altered && !is_schedule(&change.id().of) {
                add_rerun(change, effect.clone());
            }
        }
    }
}

/// Each once.
fn those_gone<'a>(owners: impl Iterator<Item = &'a Owner>) -> Vec<&'a Owner> {
    let gone = owners.filter(|owner| owner.state == ParentState::Gone);
    let by_folder: BTreeMap<&Folder, &Owner> = gone.map(|owner| (&owner.folder, owner)).collect();
    by_folder.into_values().collect()
}

fn parent_clues(rendered: &Rendered, owner: &Owner) -> Vec<ParentClue> {
    let (Some(parent), Some(family)) = (&owner.parent, rendered.family(&owner.folder)) else {
        return Vec::new();
    };
    let mut clues = vec![ParentClue::Name(parent.as_parent())];
    if let Some(digest) = family.files.unpack().record().spec {
        clues.push(ParentClue::Spec {
            kind: parent.of.kind.clone(),
            digest,
        });
    }
    clues
}

fn mark_runs(comparison: &Comparison, changes: &mut [Change]) {
    let cluster = comparison.cluster;
    let gone = runs_gone(cluster, changes);
    for change in changes {
        if change.action != Action::Added {
            continue;
        }
        let Some(of_its_kind) = gone.get(&change.id().of) else {
            continue;
        };
        let run = change.object.object();
        if let Some(earlier) = run_clues(&run)
            .iter()
            .find_map(|clue| of_its_kind.get(clue))
            && change.owner().handler(cluster).creates(&run)
        {
            add_rerun(
                change,
                format!("takes the place of {earlier}, and so runs again."),
            );
        }
    }
}

/// For each kind, the first removed run with each clue.
fn runs_gone(cluster: &Cluster, changes: &[Change]) -> HashMap<GroupKind, HashMap<RunClue, Id>> {
    let mut gone: HashMap<GroupKind, HashMap<RunClue, Id>> = HashMap::new();
    for change in changes {
        if !change.is_removal() || !ttl::is_run(&change.id().of) {
            continue;
        }
        let run = change.object.object();
        if change.owner().handler(cluster).creates(&run) {
            let of_its_kind = gone.entry(run.id.of.clone()).or_default();
            for clue in run_clues(&run) {
                of_its_kind.entry(clue).or_insert_with(|| run.id.clone());
            }
        }
    }
    gone
}

fn run_clues(run: &Object) -> Vec<RunClue> {
    let id = &run.id;
    let work = work(run);
    let mut nameless = work.clone();
    nameless.map_strings(&|text| text.replace(&*id.name, ""));
    vec![
        RunClue::Work(work),
        RunClue::Work(nameless),
        RunClue::Name(id.name.clone()),
        RunClue::Stem {
            namespace: id.namespace.clone(),
            stem: stem(&id.name).into(),
        },
    ]
}

/// `migrate` for `migrate-7f9c2b6d`, `migrate-v2` and `migrate`.
fn stem(name: &str) -> &str {
    if let Some((stem, last)) = name.rsplit_once('-') {
        let number = last.trim_start_matches('v');
        if number.starts_with(|c: char| c.is_ascii_digit()) {
            return stem;
        }
    }
    without_hash(name).unwrap_or(name)
}

/// What a run does. A Job does the same with another version of its images.
fn work(run: &Object) -> Value {
    let spec = &run.value["spec"];
    if run.id.of.kind != "Job" {
        return spec.clone();
    }
    let mut steps = Vec::new();
    for container in spec.at("template.spec.containers").items() {
        let mut step = Value::Null;
        step.set("image", repository(container["image"].text()));
        for key in ["command", "args", "env"] {
            step.set(key, container[key].clone());
        }
        steps.push(step);
    }
    Value::List(steps)
}

/// An image without its tag and its digest.
fn repository(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or_default();
    match name.rsplit_once(':') {
        Some((repository, tag)) if !tag.contains('/') => repository,
        _ => name,
    }
}

fn add_rerun(change: &mut Change, effect: String) {
    if !change.has_risk(Risk::Rerun) {
        change.add_risk(Consequence::new(Risk::Rerun, effect));
    }
}
