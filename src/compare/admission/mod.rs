//! Whether the environment's objects are admitted, and whether its workloads start.
//!
//! It comes after the changes are known, as a create, an update and an object that stays are judged differently. The
//! baseline's rules are read only where a change alters them.

mod causes;
mod dry_run;
mod index;
mod left_out;
mod news;
mod remark;
mod shortage;
mod survey;

use std::collections::HashSet;

use rayon::prelude::*;

use self::causes::{Changes, Risks, RuleChanges};
use self::dry_run::DryRun;
use self::index::{Group, Index, namespace_of};
use self::left_out::LeftOut;
use self::remark::{Remark, Wording};
use self::survey::Survey;
use super::stages::{self, Blocked};
use super::{Change, Comparison};
use crate::admission::Verdict;
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::rendered::Cluster;

struct Remarks<'a> {
    group: Group<'a>,
    remarks: Vec<Remark>,
}

#[derive(Default)]
struct Outcome {
    problems: Vec<Problem>,
    /// A fleet has the same one on thousands of objects.
    notes: HashSet<Problem>,
    risks: Risks,
    in_the_dry_run: Vec<Blocked>,
}

pub fn mark(
    comparison: &Comparison,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let left_out = left_out::read(comparison, changes)?;
    let by_object = if comparison.baseline.is_empty() {
        Changes::of_first_render(changes)
    } else {
        Changes::new(changes)
    };
    let outcome = judge(comparison, &left_out, &by_object);
    problems.extend(outcome.problems);
    outcome.risks.mark(changes);
    stages::mark_in_the_dry_run(comparison, outcome.in_the_dry_run, changes, problems);
    if !left_out.is_complete && !changes.is_empty() {
        let message = "admission was judged without the other namespaces' folders, which may hold policies or classes";
        let note = Problem::new(Code::NotChecked, message).hint("render all parents for that");
        problems.extend(comparison.cluster.levels.apply(note));
    }
    Ok(())
}

fn judge(comparison: &Comparison, left_out: &LeftOut, changes: &Changes) -> Outcome {
    let cluster = comparison.cluster;
    let index = Index::new(cluster, comparison.wanted, &left_out.folders);
    let mut survey = Survey::new(cluster, &index);
    survey.with_accounts = changes.namespaces_that_lose_an_account();
    let of_rules = changes.of_rules(&survey);
    let mut by_group = remarks(cluster, &survey, changes, &of_rules);

    let dry_run = DryRun {
        cluster,
        changes,
        of_rules: &of_rules,
    };
    let needs_the_baseline = |one: &Remarks| {
        let mut remarks = one.remarks.iter();
        remarks.any(|remark| news::may_be_news(remark, &of_rules))
            || dry_run.may_block_in(one.group.namespace)
    };
    let mut outcome = Outcome::default();
    if by_group.iter().any(needs_the_baseline) {
        let earlier_index = Index::new(cluster, comparison.baseline, &left_out.folders);
        let earlier = Survey::new(cluster, &earlier_index);
        outcome.in_the_dry_run = by_group
            .par_iter_mut()
            .flat_map_iter(|Remarks { group, remarks }| {
                news::mark(&earlier, &index, group, remarks, &of_rules);
                dry_run.blocked(&earlier, &index, group, remarks)
            })
            .collect();
    }

    for remark in by_group.into_iter().flat_map(|one| one.remarks) {
        let causes = causes_of(&remark, changes, &of_rules);
        outcome.risks.add(&remark, &causes, changes);
        if !causes.is_empty() || stands_alone(&remark, left_out) {
            outcome.add_problem(remark);
        }
    }
    if !left_out.is_complete {
        for position in &of_rules.shared {
            outcome.risks.add_unseen(*position);
        }
    }
    outcome
}

fn remarks<'a>(
    cluster: &Cluster,
    survey: &'a Survey,
    changes: &Changes,
    of_rules: &RuleChanges,
) -> Vec<Remarks<'a>> {
    let wording = Wording::new(cluster, &survey.shared_entries);
    let past_of = |id: &Id| changes.past_of(cluster, id);
    groups(survey.index, survey, of_rules)
        .into_par_iter()
        .map(|group| {
            let entries = group.entries(survey.index);
            let mut remarks = Vec::new();
            for raised in survey.objections(group.namespace, &entries, &past_of) {
                remarks.extend(wording.remark(&entries, raised));
            }
            Remarks { group, remarks }
        })
        .collect()
}

impl Outcome {
    fn add_problem(&mut self, remark: Remark) {
        let Some(problem) = remark.problem else {
            return;
        };
        if problem.code != Code::NotChecked || self.notes.insert(problem.clone()) {
            self.problems.push(problem);
        }
    }
}

/// Whether a remark is worth telling though no other object's change causes it.
fn stands_alone(remark: &Remark, left_out: &LeftOut) -> bool {
    // A class may be in a folder that was not read.
    let is_missing = matches!(remark.objection.finding.verdict, Verdict::Missing(_));
    !remark.is_only_news && (left_out.is_complete || !is_missing)
}

/// The other objects' changes that bring a remark about.
fn causes_of(remark: &Remark, changes: &Changes, of_rules: &RuleChanges) -> Vec<usize> {
    if let Some(removal) = changes.removal_behind(remark) {
        vec![removal]
    } else if remark.is_news {
        changes.causes(&remark.objection, namespace_of(&remark.subject), of_rules)
    } else {
        Vec::new()
    }
}

/// A render of some parents judges only the namespaces that it bears on.
fn groups<'a>(index: &'a Index, survey: &Survey, of_rules: &RuleChanges) -> Vec<Group<'a>> {
    let judges_cluster_scoped = index
        .cluster_scoped_kinds()
        .any(|kind| survey.may_refuse(kind));
    let mut groups = Vec::new();
    for namespace in index.namespaces() {
        let group = index.group(namespace);
        if !namespace.is_empty() {
            groups.push(group);
        } else if judges_cluster_scoped {
            groups.extend(group.split());
        }
    }
    groups.retain(|group| index.is_rendered(group) || of_rules.may_bear_on(group.namespace));
    groups
}
