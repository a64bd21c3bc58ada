//! Sets today's previews beside the baseline's: which can be compared, and which problems are no news.

mod blind_spots;
mod releases;
mod root;

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use rayon::prelude::*;

use super::{Plan, hidden};
use crate::check;
use crate::compare::{Comparison, compare};
use crate::layout::Folder;
use crate::object::Id;
use crate::pattern::Pattern;
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{Cluster, Previews, Rendered, identity_hash};
use crate::secrets;
use crate::value::FieldPath;

/// An environment at one commit.
pub struct Side {
    pub written: Rendered,
    pub previews: Previews,
    pub cluster: Cluster,
}

pub struct PreviewPair<'a> {
    today: &'a Previews,
    /// Its children need not have been checked.
    earlier: &'a Previews,
    /// Gives the baseline with all its checks. Most runs have no problem that calls for it.
    checked: &'a (dyn Fn() -> Option<Side> + Sync),
    /// With none, all is of interest.
    patterns: &'a [Pattern],
    known: OnceLock<HashSet<Fault>>,
    secret_values: OnceLock<secrets::Values>,
}

/// A problem, wherever its lines have moved.
#[derive(PartialEq, Eq, Hash)]
struct Fault {
    code: Code,
    message: String,
    object: Option<String>,
    path: FieldPath,
    /// What tells it from the same fault elsewhere, if it names no object.
    places: Vec<String>,
}

impl<'a> PreviewPair<'a> {
    pub fn new(
        today: &'a Previews,
        earlier: &'a Previews,
        checked: &'a (dyn Fn() -> Option<Side> + Sync),
        patterns: &'a [Pattern],
    ) -> PreviewPair<'a> {
        PreviewPair {
            today,
            earlier,
            checked,
            patterns,
            known: OnceLock::new(),
            secret_values: OnceLock::new(),
        }
    }

    /// Checks the output together with the previews, and returns the two as one.
    pub fn check(
        &self,
        written: &Rendered,
        cluster: &Cluster,
        problems: &mut Vec<Problem>,
    ) -> Rendered {
        let view = written.with_families(&self.today.families);
        // Any other problem may only follow from this one.
        if let Some(problem) = root::turned_away(self.earlier, self.today) {
            problems.push(problem);
            return view;
        }
        problems.extend(self.problems());
        check::of_families(&view, problems);
        self.excuse_known(problems);
        let objects = check::Objects::after(&view, problems);
        let mut across = Vec::new();
        check::across_families(&view, cluster, objects, &mut across);
        let is_all_seen = self.today.parents.values().all(|looked| looked.is_seen);
        for mut problem in across {
            if problem.code == Code::MissingReference && !is_all_seen {
                problem =
                    problem.with_note("it may come from a parent whose children beget cannot see");
            }
            problems.push(problem);
        }
        self.excuse_known(problems);
        secrets::redact(problems, self.secret_values());
        view
    }

    /// For a plan whose changes are those from [`PreviewPair::earlier_view`] to `wanted`.
    pub(super) fn conclude(&self, wanted: &Rendered, plan: &mut Plan) {
        self.excuse_known(&mut plan.problems);
        if !self.patterns.is_empty() {
            plan.changes.retain(|change| {
                let owner = change.owner();
                owner.parent.as_ref().is_none_or(|parent| {
                    owner.folder != Folder::of_preview(parent)
                        || self.is_of_interest(parent, wanted)
                })
            });
        }
        let spots = self.blind_spots(wanted, &plan.changes);
        plan.blind_spots.extend(spots);
        let spots = root::blind_spots(self.earlier, self.today, &plan.changes);
        plan.blind_spots.extend(spots);
        releases::mark(self.earlier, self.today, plan);
        let values = self.secret_values();
        if !values.is_empty() {
            secrets::redact(&mut plan.problems, values);
            let changes = plan.changes.par_iter_mut();
            changes.for_each(|change| hidden::hide(change, values));
        }
    }

    fn secret_values(&self) -> &secrets::Values {
        self.secret_values
            .get_or_init(|| hidden::values_read(&[self.today, self.earlier]))
    }

    pub(super) fn has_baseline(&self) -> bool {
        !self.earlier.parents.is_empty()
    }

    /// Those of expanding today's parents, and what has kept beget from expanding the baseline's.
    fn problems(&self) -> Vec<Problem> {
        let mut problems = self.today.problems.clone();
        let of_today: HashSet<Fault> = problems.iter().map(Fault::of).collect();
        for problem in &self.earlier.problems {
            if is_circumstantial(problem) && !of_today.contains(&Fault::of(problem)) {
                let note = "this is in the baseline, and so are the file and the line";
                problems.push(problem.clone().with_note(note));
            }
        }
        problems
    }

    /// The cluster would go on as it does, so these must not hold up a change that has nothing to do with them.
    pub fn excuse_known(&self, problems: &mut [Problem]) {
        for problem in problems {
            if problem.severity == Severity::Note || is_circumstantial(problem) {
                continue;
            }
            let known = self.known.get_or_init(|| self.faults_of_baseline());
            if known.contains(&Fault::of(problem)) {
                problem.severity = Severity::Note;
                problem.notes.push("the baseline has this too".into());
            }
        }
    }

    /// Those that the output has by itself stay what they are, as beget would write it.
    fn faults_of_baseline(&self) -> HashSet<Fault> {
        let Some(side) = (self.checked)() else {
            return HashSet::new();
        };
        let view = side.written.with_families(&side.previews.families);
        let mut faults = standing_faults(&view, &side.cluster);
        faults.extend(side.previews.problems.iter().map(Fault::of));
        for fault in standing_faults(&side.written, &side.cluster) {
            faults.remove(&fault);
        }
        faults
    }

    /// The baseline's output with its previews. One that cannot be seen today must not pass for removed.
    pub(super) fn earlier_view(&self, baseline: &Rendered, wanted: &Rendered) -> Rendered {
        let unseen = self.unseen_today(wanted);
        let mut families = self.earlier.families.clone();
        families.retain(|family| {
            let Some(parent) = &family.parent else {
                return true;
            };
            // The folder may be ahead of the commit that the previews are from.
            let is_taken_over = baseline.family(&Folder::of_parent(parent)).is_some();
            let is_out_of_sight = !self.today.is_seen(parent)
                && self.earlier.lineage(parent).any(|id| unseen.contains(id));
            !is_taken_over && !is_out_of_sight
        });
        baseline.with_families(&families)
    }

    /// The baseline's parents that are still in the cluster, with children that beget does not know.
    fn unseen_today(&self, wanted: &Rendered) -> BTreeSet<&Id> {
        let mut unseen = BTreeSet::new();
        let mut present: Option<HashSet<u64>> = None;
        for id in self.earlier.parents.keys() {
            let is_unseen = match self.today.parents.get(id) {
                Some(today) => !today.is_seen,
                // Its kind may have lost its logic in beget.yaml, which the cluster does not notice.
                None => {
                    let present = present.get_or_insert_with(|| identities(wanted));
                    present.contains(&identity_hash(id))
                        && wanted.family(&Folder::of_parent(id)).is_none()
                }
            };
            if is_unseen {
                unseen.insert(id);
            }
        }
        unseen
    }

    /// Whether a previewed parent is named, or comes from one that is.
    fn is_of_interest(&self, parent: &Id, wanted: &Rendered) -> bool {
        if self.patterns.is_empty() {
            return true;
        }
        let is_named = |id: &Id| {
            let mut written = wanted
                .families
                .iter()
                .filter(|family| family.preview.is_none());
            self.patterns.iter().any(|pattern| pattern.matches(id))
                || written.any(|family| family.summary.identities.contains(&identity_hash(id)))
        };
        self.today.lineage(parent).any(is_named) || self.earlier.lineage(parent).any(is_named)
    }

    pub(super) fn parents(&self) -> impl Iterator<Item = &Id> {
        self.today.parents.keys().chain(self.earlier.parents.keys())
    }
}

impl Fault {
    fn of(problem: &Problem) -> Fault {
        let mut places = Vec::new();
        if problem.object.is_none() {
            places.extend(problem.location.iter().map(|one| one.file.clone()));
            places.extend(problem.related.iter().map(|one| one.label.clone()));
        }
        Fault {
            places,
            code: problem.code,
            message: problem.message.clone(),
            object: problem.object.clone(),
            path: problem.path.clone(),
        }
    }
}

/// Such a problem says that beget could not look, so it is no excuse that it could not look at the baseline either.
fn is_circumstantial(problem: &Problem) -> bool {
    problem.is_circumstantial
        || matches!(
            problem.code,
            Code::Unfetched
                | Code::Hermetic
                | Code::Io
                | Code::Git
                | Code::NotCheckedOut
                | Code::Limit
                | Code::Internal
        )
}

/// What is wrong with objects that stay as they are.
fn standing_faults(view: &Rendered, cluster: &Cluster) -> HashSet<Fault> {
    let mut problems = Vec::new();
    check::of_families(view, &mut problems);
    check::across_families(view, cluster, check::Objects::All, &mut problems);
    let comparison = Comparison {
        baseline: view,
        wanted: view,
        cluster,
        left_out_below: &|_| Ok(Vec::new()),
    };
    // A failure here only excuses less.
    compare(&comparison, &mut problems).ok();
    problems.iter().map(Fault::of).collect()
}

fn identities(view: &Rendered) -> HashSet<u64> {
    let families = view.families.iter();
    families
        .flat_map(|family| family.summary.identities.iter().copied())
        .collect()
}
