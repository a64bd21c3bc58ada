//! Puts the stages after `render` together for one environment: checks, changes, and the files to write.

mod abandoned;
mod blind;
mod drift;
mod gate;
mod hidden;
mod previews;

use std::collections::HashMap;
use std::sync::Arc;

pub use abandoned::plan_abandoned;
pub use drift::plan_drift;
pub use gate::{Decision, Gate};
pub use previews::{PreviewPair, Side};

use crate::check;
use crate::compare::{
    Change, Comparison, History, LeftBehind, SelectedLabels, compare, mark_returns,
};
use crate::object::Id;
use crate::output::{self, Edits, Stored};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{BlindSpot, Cluster, Family, Held, Rendered};
use crate::risk::Risk;

/// The copies of the output that a run deals with. Most often, all three are the folder.
#[derive(Clone, Copy)]
pub struct Outputs<T> {
    /// What the changes are told against.
    pub baseline: T,
    /// What must be up to date for a check to pass.
    pub checked: T,
    /// What is written to.
    pub destination: T,
}

pub struct PlanRequest<'a> {
    pub environment: &'a str,
    pub cluster: &'a Cluster,
    pub outputs: Outputs<&'a Stored<'a>>,
    pub history: Option<&'a dyn History>,
    pub allow_empty: bool,
    pub previews: Option<&'a PreviewPair<'a>>,
}

/// If there is an error among its problems, nothing else in it means anything.
#[derive(Default)]
pub struct Plan {
    pub environment: String,
    /// kubectl's context, if the baseline is a cluster.
    pub context: Option<String>,
    /// By folder, and then by object.
    pub changes: Vec<Change>,
    /// The renamed objects that stay in the cluster, by their old names.
    pub left_behind: HashMap<Id, LeftBehind>,
    pub selected_labels: SelectedLabels,
    pub held: Vec<Held>,
    pub has_baseline: bool,
    /// What could not be compared.
    pub blind_spots: Vec<BlindSpot>,
    /// Whether the checked copy differs from the baseline in a way that the changes do not show.
    pub is_stale: bool,
    /// What the checked copy lacks.
    pub outdated: Arc<Edits>,
    /// What to do to the destination.
    pub edits: Arc<Edits>,
    /// How many objects the environment has, unless only some parents were rendered.
    pub objects: Option<usize>,
    /// The parents that were rendered or removed.
    pub parents: Vec<Id>,
    pub problems: Vec<Problem>,
}

/// `problems` are those that rendering met.
pub fn plan(wanted: &Rendered, request: &PlanRequest, problems: Vec<Problem>) -> Plan {
    let mut plan = Plan {
        environment: request.environment.into(),
        problems,
        ..Plan::default()
    };
    if let Err(problems) = plan.fill(wanted, request) {
        plan.problems.extend(problems);
    }
    plan
}

/// For a `flux` environment, which has nothing but previews.
pub fn plan_previews(environment: &str, cluster: &Cluster, previews: &PreviewPair) -> Plan {
    let mut plan = Plan {
        environment: environment.into(),
        has_baseline: previews.has_baseline(),
        parents: previews.parents().cloned().collect(),
        ..Plan::default()
    };
    let nothing = Rendered::default();
    let wanted = previews.check(&nothing, cluster, &mut plan.problems);
    if has_errors(&plan.problems) {
        return plan;
    }
    // That the baseline was no better is no excuse here.
    if wanted.families.is_empty() {
        let message = format!(
            "beget can see nothing of `{environment}`, as its first folder cannot be built"
        );
        plan.problems.push(Problem::new(Code::Empty, message));
        return plan;
    }
    plan.objects = Some(wanted.families.iter().map(Family::size).sum());
    let comparison = Comparison {
        baseline: &previews.earlier_view(&nothing, &wanted),
        wanted: &wanted,
        cluster,
        left_out_below: &|_| Ok(Vec::new()),
    };
    match compare(&comparison, &mut plan.problems) {
        Ok(compared) => {
            plan.changes = compared.changes;
            plan.left_behind = compared.left_behind;
            plan.selected_labels = compared.selected_labels;
            plan.blind_spots = compared.blind_spots;
            previews.conclude(&wanted, &mut plan);
        }
        Err(problem) => plan.problems.push(problem),
    }
    plan
}

impl Plan {
    pub fn failed(environment: &str, problems: Vec<Problem>) -> Plan {
        Plan {
            environment: environment.into(),
            problems,
            ..Plan::default()
        }
    }

    /// Each change with each of its risks, once.
    pub fn risks(&self) -> impl Iterator<Item = (&Change, Risk)> {
        self.changes.iter().flat_map(|change| {
            let by_risk = change.risks.chunk_by(|one, other| one.risk == other.risk);
            by_risk.map(move |same| (change, same[0].risk))
        })
    }

    /// Whether a report of it says more than "no changes".
    pub fn has_news(&self) -> bool {
        !self.changes.is_empty() || !self.held.is_empty() || !self.blind_spots.is_empty()
    }

    fn fill(&mut self, wanted: &Rendered, request: &PlanRequest) -> Result<(), Vec<Problem>> {
        let Outputs {
            baseline,
            checked,
            destination,
        } = request.outputs;
        let cluster = request.cluster;
        let mut with_previews = None;
        match request.previews {
            Some(previews) => {
                with_previews = Some(previews.check(wanted, cluster, &mut self.problems))
            }
            None => check::environment(wanted, cluster, &mut self.problems),
        }
        self.problems
            .extend(output::duplicates_with_left_out(destination, wanted));
        self.problems
            .extend(output::second_kustomizations(checked, wanted));
        // What is in the way of the output is worth telling beside any other error.
        let template = cluster.applier.template.as_ref();
        self.edits = Arc::new(output::edits(destination, wanted, template)?);
        if has_errors(&self.problems) {
            return Ok(());
        }

        self.outdated = if std::ptr::eq(checked, destination) {
            self.edits.clone()
        } else {
            Arc::new(output::edits(checked, wanted, template)?)
        };

        self.compare(wanted, with_previews.as_ref(), request)?;
        self.is_stale = !std::ptr::eq(baseline, checked)
            && output::has_unexplained_edit(baseline, checked, &self.outdated);
        self.held = wanted.held().cloned().collect();
        self.has_baseline = baseline.exists();
        self.parents = parents(wanted, &request.outputs);
        if let Some(previews) = request.previews {
            self.parents.extend(previews.parents().cloned());
        }
        if !wanted.is_partial {
            self.objects = Some(
                wanted
                    .families
                    .iter()
                    .chain(&wanted.appliers)
                    .map(Family::size)
                    .sum(),
            );
        }
        if !request.allow_empty && !self.changes.is_empty() && leaves_nothing(wanted) {
            let message = format!(
                "`{}` would be left with no objects, and Flux or Argo CD would delete all that it had",
                self.environment
            );
            return Err(Problem::new(Code::Empty, message)
                .hint("if that is meant, pass --allow-empty")
                .into());
        }
        Ok(())
    }

    /// Compares with what an applier has built from the baseline.
    fn compare(
        &mut self,
        wanted: &Rendered,
        with_previews: Option<&Rendered>,
        request: &PlanRequest,
    ) -> Result<(), Problem> {
        let Outputs {
            baseline, checked, ..
        } = request.outputs;
        let built = output::as_built(baseline, wanted)?;
        self.problems.extend(built.warnings);
        self.blind_spots.extend(built.blind_spots);
        if !std::ptr::eq(baseline, checked) {
            let applier = &request.cluster.applier;
            let spots = output::changed_foreign_files(baseline, checked, applier, &built.by_hand)?;
            self.blind_spots.extend(spots);
        }
        let written = built.corrected.as_ref().unwrap_or(&baseline.rendered);
        let wanted = with_previews.unwrap_or(wanted);
        let earlier_view = request
            .previews
            .map(|previews| previews.earlier_view(written, wanted));
        let comparison = Comparison {
            baseline: earlier_view.as_ref().unwrap_or(written),
            wanted,
            cluster: request.cluster,
            left_out_below: &|top| baseline.left_out_below(top),
        };
        let compared = compare(&comparison, &mut self.problems)?;
        self.changes = compared.changes;
        self.left_behind = compared.left_behind;
        self.selected_labels = compared.selected_labels;
        self.blind_spots.extend(compared.blind_spots);
        self.blind_spots.extend(blind::of_template(&self.changes));
        if let Some(history) = request.history
            && baseline.exists()
        {
            mark_returns(&comparison, history, &mut self.changes, &mut self.problems)?;
        }
        if let Some(previews) = request.previews {
            previews.conclude(wanted, self);
        }
        Ok(())
    }
}

/// A parent that is gone is known only by its folder, in any copy.
fn parents(wanted: &Rendered, outputs: &Outputs<&Stored>) -> Vec<Id> {
    let mut parents: Vec<Id> = wanted.parents().cloned().collect();
    for copy in [outputs.baseline, outputs.checked, outputs.destination] {
        for family in &copy.rendered.families {
            if wanted.family(&family.folder).is_none() {
                parents.extend(family.parent.clone());
            }
        }
    }
    parents
}

fn leaves_nothing(wanted: &Rendered) -> bool {
    if wanted.is_partial {
        return wanted.is_empty();
    }
    wanted.families.iter().all(|family| family.size() == 0)
}
