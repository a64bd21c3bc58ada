//! Whether the environment's objects are admitted, and whether its workloads start.
//!
//! It comes after the changes are known, as a create, an update and an object that stays are judged differently. The
//! baseline is judged too, but only to find which change stops an object that does not change itself.

mod causes;
mod index;
mod remark;
mod shortage;
mod survey;

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use self::causes::{Changes, Risks, RuleChanges};
use self::index::{Entry, Index, Part, namespace_of};
use self::remark::{Remark, Wording};
use self::survey::{Raised, Survey};
use super::risks::across::MOST_TOPS_TO_READ;
use super::{Change, Comparison};
use crate::admission::{Past, Standing, Verdict, is_shared_rule};
use crate::layout::{self, Folder};
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::rendered::{Packed, Packer};

/// The objects that are judged together: a namespace's, or some that are cluster-scoped.
struct Group<'a> {
    namespace: &'a str,
    parts: &'a [Part],
}

struct Remarks<'a> {
    group: Group<'a>,
    remarks: Vec<Remark>,
}

/// The folders that a render of some parents takes from the baseline.
struct LeftOut {
    folders: Vec<Packed>,
    is_complete: bool,
}

pub fn mark(
    comparison: &Comparison,
    changes: &mut [Change],
    problems: &mut Vec<Problem>,
) -> Result<(), Problem> {
    let left_out = read_left_out(comparison, changes)?;
    let by_object = if comparison.baseline.is_empty() {
        Changes::of_first_render(changes)
    } else {
        Changes::new(changes)
    };
    let mut found = Vec::new();
    let risks = judge(comparison, &left_out, &by_object, &mut found);
    if !left_out.is_complete && !changes.is_empty() {
        let message = "admission was judged without the other namespaces' folders, which may hold policies or classes";
        let note = Problem::new(Code::NotChecked, message).hint("render all parents for that");
        found.extend(comparison.cluster.levels.apply(note));
    }
    risks.mark(changes);
    problems.extend(found);
    Ok(())
}

fn judge(
    comparison: &Comparison,
    left_out: &LeftOut,
    changes: &Changes,
    problems: &mut Vec<Problem>,
) -> Risks {
    let cluster = comparison.cluster;
    let index = Index::new(cluster, comparison.wanted, &left_out.folders);
    let survey = Survey::new(cluster, &index);
    let is_shared = |id: &Id| {
        let mut entries = survey.shared_entries.iter();
        is_shared_rule(&id.of) || entries.any(|entry| entry.id == *id)
    };
    let of_rules = changes.of_rules(is_shared, |id| survey.is_local_rule(&id.of));
    let wording = Wording {
        cluster,
        shared_entries: &survey.shared_entries,
        shared_locations: Default::default(),
    };
    let by_group: Vec<Remarks> = groups(comparison, &index, &survey, &of_rules)
        .into_par_iter()
        .filter_map(|group| {
            let entries = group.entries(&index);
            let raised = survey.objections(group.namespace, &entries, &|id| changes.past_of(id));
            let mut remarks = Vec::new();
            for one in raised {
                remarks.extend(wording.remark(&entries, one));
            }
            (!remarks.is_empty()).then_some(Remarks { group, remarks })
        })
        .collect();

    let news = find_news(comparison, left_out, &index, &by_group, &of_rules);
    let mut risks = Risks::default();
    let mut notes = BTreeSet::new();
    let remarks = by_group.into_iter().flat_map(|one| one.remarks);
    for (remark, is_news) in remarks.zip(news) {
        let removal = changes.removal_behind(&remark);
        if removal.is_none() && is_missing_for_all_we_know(&remark, left_out) {
            continue;
        }
        let causes = match removal {
            Some(position) => vec![position],
            None if is_news => changes.causes(&remark, &of_rules),
            None => Vec::new(),
        };
        add_risks(&remark, &causes, changes, &mut risks);
        if remark.is_only_news && causes.is_empty() {
            continue;
        }
        // A fleet has the same note on thousands of objects.
        if let Some(problem) = remark.problem
            && (problem.code != Code::NotChecked
                || notes.insert((problem.location.clone(), problem.message.clone())))
        {
            problems.push(problem);
        }
    }
    risks
}

fn add_risks(remark: &Remark, causes: &[usize], changes: &Changes, risks: &mut Risks) {
    let Some(consequence) = &remark.consequence else {
        return;
    };
    for cause in causes {
        risks.add_stopped(*cause, consequence.risk, &remark.subject);
    }
    if remark.objection.finding.verdict == Verdict::Refused
        && let Some(position) = changes.position(&remark.subject)
    {
        risks.add_own(position, consequence.clone());
    }
}

/// A class may be in a folder that was not read.
fn is_missing_for_all_we_know(remark: &Remark, left_out: &LeftOut) -> bool {
    matches!(remark.objection.finding.verdict, Verdict::Missing(_)) && !left_out.is_complete
}

/// A render of some parents judges only the namespaces that it bears on.
fn groups<'a>(
    comparison: &Comparison,
    index: &'a Index,
    survey: &Survey,
    of_rules: &RuleChanges,
) -> Vec<Group<'a>> {
    let catalog = &comparison.cluster.catalog;
    let mut kinds = index.cluster_scoped_kinds();
    let judges_cluster_scoped = kinds.any(|kind| survey.policies.may_refuse(catalog, kind));
    let mut groups = Vec::new();
    for namespace in index.namespaces() {
        let parts = index.parts_of(namespace);
        if !namespace.is_empty() {
            groups.push(Group { namespace, parts });
        } else if judges_cluster_scoped {
            groups.extend(parts.chunks(1).map(|parts| Group { namespace, parts }));
        }
    }
    groups.retain(|group| {
        let mut parts = group.parts.iter();
        parts.any(|part| index.is_rendered(part)) || of_rules.may_bear_on(group.namespace)
    });
    groups
}

impl Group<'_> {
    fn entries<'i>(&self, index: &'i Index) -> Vec<Entry<'i>> {
        index.entries(self.parts, &|id| namespace_of(id) == self.namespace)
    }
}

/// For each remark, in order: whether it is about an unchanged object, and the baseline has nothing as bad.
fn find_news(
    comparison: &Comparison,
    left_out: &LeftOut,
    index: &Index,
    by_group: &[Remarks],
    of_rules: &RuleChanges,
) -> Vec<bool> {
    let may_be_news = |remark: &Remark| {
        remark.standing == Standing::Unchanged
            && remark.objection.finding.verdict == Verdict::Refused
            && of_rules.may_bear_on(namespace_of(&remark.subject))
    };
    let all = by_group.iter().flat_map(|one| &one.remarks);
    if !all.clone().any(may_be_news) {
        return vec![false; all.count()];
    }
    let earlier_index = Index::new(comparison.cluster, comparison.baseline, &left_out.folders);
    let earlier = Survey::new(comparison.cluster, &earlier_index);
    by_group
        .par_iter()
        .flat_map_iter(|Remarks { group, remarks }| {
            let mut entries = Vec::new();
            if remarks.iter().any(may_be_news) {
                entries = earlier_entries(group, index, &earlier_index);
            }
            let mut known: HashMap<&Id, Vec<Raised>> = HashMap::new();
            for raised in earlier.objections(group.namespace, &entries, &|_| Past::Same) {
                known.entry(&entries[raised.entry].id).or_default().push(raised);
            }
            let mut news = Vec::new();
            for remark in remarks {
                let mut before = known.get(&remark.subject).into_iter().flatten();
                let was_so = before.any(|raised| raised.objection.covers(&remark.objection));
                news.push(may_be_news(remark) && !was_so);
            }
            news
        })
        .collect()
}

fn earlier_entries<'i>(group: &Group, index: &'i Index, earlier: &'i Index) -> Vec<Entry<'i>> {
    // Cluster-scoped objects do not bear on one another, so today's will do.
    if group.namespace.is_empty() {
        return group.entries(index);
    }
    let same = Group {
        namespace: group.namespace,
        parts: earlier.parts_of(group.namespace),
    };
    same.entries(earlier)
}

/// In a large environment, only the folders that are likely to matter.
fn read_left_out(comparison: &Comparison, changes: &[Change]) -> Result<LeftOut, Problem> {
    let left_out = &comparison.baseline.left_out;
    let mut tops: BTreeSet<&String> = left_out.iter().map(|folder| &folder.top).collect();
    let is_complete = tops.len() <= MOST_TOPS_TO_READ;
    if !is_complete {
        let mut near = BTreeSet::from([layout::CLUSTER.to_owned()]);
        for family in &comparison.wanted.families {
            near.insert(family.folder.top.clone());
        }
        for change in changes {
            near.insert(Folder::top_of(namespace_of(change.id())));
        }
        tops.retain(|top| near.contains(*top));
    }
    let packer = Packer::default();
    let mut folders = Vec::new();
    for top in tops {
        for contents in (comparison.left_out_below)(top)? {
            folders.push(packer.pack(&contents));
        }
    }
    Ok(LeftOut {
        folders,
        is_complete,
    })
}
