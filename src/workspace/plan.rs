//! Renders environments and plans them against their output, for `render` and `publish`.

use std::sync::Arc;

use super::history::HeadHistory;
use super::{Against, Loaded, Workspace};
use crate::compare::History;
use crate::config::{Coverage, Environment};
use crate::engines::Starlark;
use crate::input::Input;
use crate::object::Id;
use crate::output::{Part, Stored};
use crate::pattern::Pattern;
use crate::plan::{self, Gate, Outputs, Plan, PreviewPair};
use crate::problem::{Code, Problem, has_errors, tidy_across};
use crate::render::{self, Earlier, OtherCrds, Selection, Unvouched};
use crate::rendered::{Cluster, Rendered};
use crate::sys::git::Version;
use crate::sys::threads;
use crate::tree::Tree;

/// With fewer, what is freed is not worth the time that it takes to get it back.
const LEAST_INPUTS_TO_RELEASE_MEMORY: usize = 4000;

pub struct PlanOptions<'a> {
    /// With none, all inputs are rendered.
    pub parents: &'a [Pattern],
    /// Whether neither parents nor environments were named.
    pub is_for_everything: bool,
    pub thaw: &'a [Pattern],
    pub allow_empty: bool,
    pub against: &'a Against,
    /// What must be up to date for a check to pass.
    pub checked: &'a dyn Tree,
    /// What is written to.
    pub destination: &'a dyn Tree,
    /// It vouches for frozen children, as the baseline does.
    pub trusted: Option<&'a dyn Tree>,
    pub unvouched: Unvouched,
    /// Whether the report will say why each object changes.
    pub names_causes: bool,
    pub progress_for: fn(&Environment) -> Progress,
}

/// Called with the number of parents to expand, each time that one is done.
pub type Progress = Box<dyn Fn(usize) + Sync>;

pub struct Planned {
    /// One for each of the gate's environments, and for each that has gone. Their problems have moved here.
    pub plans: Vec<Plan>,
    pub problems: Vec<Problem>,
}

/// The stored copies of one environment. One that plays several roles is read once.
struct Copies<'a> {
    /// The baseline is the first.
    distinct: Vec<Stored<'a>>,
    positions: Outputs<usize>,
}

impl Workspace {
    /// Plans the gate's environments.
    pub fn plan(&self, gate: &Gate, options: &PlanOptions) -> Planned {
        let head = self.output_at(Version::Head);
        let mut plans = Vec::new();
        let mut last = None;
        for environment in gate.environments {
            let mut loaded = self.load(environment);
            let mut plan = self
                .plan_environment(&mut loaded, gate, options, &head)
                .unwrap_or_else(|problems| Plan::failed(&environment.name, problems));
            plan.problems = loaded.with_problems(plan.problems);
            plan.problems.extend(unmatched_settings(&loaded));
            plans.push(plan);
            last = Some(loaded.definitions);
        }
        let mut unplanned = Vec::new();
        if let Against::Revision(revision) = options.against
            && let Some(mut definitions) = last
        {
            unplanned.extend(self.left_by_a_move(revision));
            if options.is_for_everything {
                plans.extend(self.dropped_flux_environments(revision));
            }
            for name in self.dropped_since(revision) {
                match self.plan_dropped(revision, &name, &mut definitions) {
                    Ok(None) => {}
                    Ok(Some(plan)) if options.is_for_everything => plans.push(plan),
                    Ok(Some(_)) => unplanned.push(not_selected(&revision.folder(&name))),
                    Err(problems) => plans.push(Plan::failed(&name, problems)),
                }
            }
        }
        let mut problems = self.take_problems(&mut plans);
        problems.extend(unplanned);
        if !has_errors(&problems) {
            problems.extend(unmatched(options.parents, &plans));
            if options.parents.is_empty() {
                problems.extend(self.stale_approvals(gate, &plans));
            }
        }
        if !has_errors(&problems) {
            let note = "--thaw counts only the parents that are being rendered";
            problems.extend(unmatched(options.thaw, &plans).map(|problem| problem.with_note(note)));
        }
        Planned { plans, problems }
    }

    /// A problem that only some environments have says which.
    fn take_problems(&self, plans: &mut [Plan]) -> Vec<Problem> {
        let mut problems = self.config.warnings.clone();
        for plan in plans.iter_mut() {
            for mut problem in std::mem::take(&mut plan.problems) {
                problem.environments = vec![plan.environment.clone()];
                problems.push(problem);
            }
        }
        tidy_across(problems, plans.len())
    }

    /// An entry at the top level may be meant for an environment that was not planned.
    fn stale_approvals(&self, gate: &Gate, plans: &[Plan]) -> Vec<Problem> {
        let mut elsewhere = Vec::new();
        for environment in &self.config.environments {
            let is_planned = plans
                .iter()
                .any(|plan| plan.environment == environment.name);
            if environment.is_rendered() && !is_planned {
                elsewhere.extend(
                    environment
                        .allow
                        .iter()
                        .map(|approval| Some(approval.place.location())),
                );
            }
        }
        let mut notes = gate.stale_approvals(plans);
        notes.retain(|note| !elsewhere.contains(&note.location));
        notes
    }

    /// Read the stored copies, render, and then plan. `head` is the last place to look for frozen children.
    fn plan_environment(
        &self,
        loaded: &mut Loaded,
        gate: &Gate,
        options: &PlanOptions,
        head: &dyn Tree,
    ) -> Result<Plan, Vec<Problem>> {
        if loaded.definitions.environment.flux.is_some() {
            return self.plan_flux(loaded, gate, options);
        }
        let environment = &mut loaded.definitions.environment;
        let baseline = self.baseline(options.against, environment)?;
        environment.inherit_stateful(&baseline.stateful);
        let mut fallbacks: Vec<&dyn Tree> = baseline.elsewhere.iter().map(Arc::as_ref).collect();
        fallbacks.push(head);
        let of_head = HeadHistory {
            workspace: self,
            folder: &loaded.definitions.root,
        };
        let history: Option<&dyn History> = match (&baseline.history, options.against) {
            (Some(history), _) => Some(history),
            (None, Against::Folder | Against::FolderOrHead) => Some(&of_head),
            (None, _) => None,
        };
        let past = Past {
            baseline: baseline.files.as_deref().unwrap_or(options.checked),
            fallbacks: &fallbacks,
            history,
        };
        let mut plan = render_and_plan(self, loaded, options, &past)?;
        if !has_errors(&plan.problems) {
            baseline.explain(&mut plan, gate);
            if plan.has_baseline && loaded.definitions.environment.has_previews() {
                self.require_commit(&mut plan, gate, options)?;
            }
        }
        Ok(plan)
    }
}

/// All that is known of an environment's earlier output.
struct Past<'a> {
    baseline: &'a dyn Tree,
    fallbacks: &'a [&'a dyn Tree],
    history: Option<&'a dyn History>,
}

fn render_and_plan(
    workspace: &Workspace,
    loaded: &Loaded,
    options: &PlanOptions,
    past: &Past,
) -> Result<Plan, Vec<Problem>> {
    let Loaded {
        definitions,
        inputs,
        ..
    } = loaded;
    let environment = &definitions.environment;
    let selection = match options.parents {
        [] => Selection::All,
        patterns => Selection::Parents(patterns),
    };
    let part = selection.part(definitions, inputs);
    let trees = Outputs {
        baseline: past.baseline,
        checked: options.checked,
        destination: options.destination,
    };
    let copies = Copies::read(&trees, &definitions.root, part.as_ref())?;
    let outputs = copies.outputs();
    let is_large = part.is_none() && inputs.all().len() >= LEAST_INPUTS_TO_RELEASE_MEMORY;
    if is_large {
        threads::release_memory();
    }
    let progress = (options.progress_for)(environment);
    let other_crds = match selection {
        Selection::All => OtherCrds::None,
        _ => OtherCrds::InOutput(options.destination),
    };
    let request = render::Request {
        selection,
        earlier: Earlier {
            baseline: Some(&outputs.baseline.rendered),
            other_copies: copies.distinct[1..]
                .iter()
                .map(|copy| &copy.rendered)
                .collect(),
            fallbacks: past.fallbacks,
            trusted: options.trusted,
            unvouched: options.unvouched,
        },
        other_crds,
        thaw: options.thaw,
        repeats: true,
        progress: &*progress,
        make_room: &|_| Ok(()),
    };
    let mut problems = Vec::new();
    let wanted = render::render(definitions, inputs, &request, &mut problems);
    if is_large {
        Starlark::end_idle_workers();
        threads::release_memory();
    }
    let plan_with = |cluster: &Cluster, previews: Option<&PreviewPair>| {
        let request = plan::PlanRequest {
            environment: &environment.name,
            cluster,
            outputs,
            history: past.history,
            allow_empty: options.allow_empty,
            previews,
        };
        plan::plan(&wanted, &request, problems.clone())
    };
    let mut sides = None;
    if !has_errors(&problems) {
        sides = workspace.previews_beside(loaded, &wanted, &outputs.baseline.rendered, options)?;
    }
    let mut plan = match sides {
        Some(sides) => sides.plan(options.parents, |cluster, pair| {
            plan_with(cluster, Some(pair))
        }),
        None => plan_with(&definitions.cluster(&wanted.crds), None),
    };
    if !has_errors(&plan.problems) {
        let baseline = &outputs.baseline.rendered;
        workspace.judge_parent_updates(loaded, baseline, &wanted, options.against, &mut plan);
    }
    if options.names_causes && !plan.changes.is_empty() && !has_errors(&plan.problems) {
        let cluster = definitions.cluster(&wanted.crds);
        workspace.name_causes(loaded, &cluster, options.against, &mut plan.changes);
    }
    Ok(plan)
}

fn not_selected(folder: &str) -> Problem {
    let message = format!("`{folder}` has changed too, and no environment renders it any more");
    Problem::new(Code::AbandonedOutput, message)
        .hint("only a run without --env and without parents judges that")
}

impl<'a> Copies<'a> {
    fn read(
        trees: &Outputs<&'a dyn Tree>,
        root: &str,
        part: Option<&Part>,
    ) -> Result<Copies<'a>, Vec<Problem>> {
        let mut distinct: Vec<Stored> = Vec::new();
        let mut position_of = |tree: &'a dyn Tree| -> Result<usize, Vec<Problem>> {
            if let Some(position) = distinct.iter().position(|copy| copy.is_in_tree(tree)) {
                return Ok(position);
            }
            let alike: Vec<&Rendered> = distinct.iter().map(|copy| &copy.rendered).collect();
            let copy = Stored::read(tree, root, part, &alike)?;
            distinct.push(copy);
            Ok(distinct.len() - 1)
        };
        let positions = Outputs {
            baseline: position_of(trees.baseline)?,
            checked: position_of(trees.checked)?,
            destination: position_of(trees.destination)?,
        };
        Ok(Copies {
            distinct,
            positions,
        })
    }

    fn outputs(&self) -> Outputs<&Stored<'a>> {
        Outputs {
            baseline: &self.distinct[self.positions.baseline],
            checked: &self.distinct[self.positions.checked],
            destination: &self.distinct[self.positions.destination],
        }
    }
}

/// An error for each pattern on the command line that names no parent.
fn unmatched<'a>(patterns: &'a [Pattern], plans: &'a [Plan]) -> impl Iterator<Item = Problem> {
    let parents = || -> Vec<&Id> { plans.iter().flat_map(|plan| &plan.parents).collect() };
    let is_unmatched = move |pattern: &&Pattern| !parents().iter().any(|id| pattern.matches(id));
    patterns.iter().filter(is_unmatched).map(no_parent_matches)
}

pub(super) fn no_parent_matches(pattern: &Pattern) -> Problem {
    Problem::new(Code::Usage, format!("no parent matches `{pattern}`"))
        .hint("a parent is named Kind/name or Kind/namespace/name")
}

/// A note for each pattern in `freeze` or `preview` that matches no input.
fn unmatched_settings(loaded: &Loaded) -> Vec<Problem> {
    let mut notes = Vec::new();
    for (of, kind) in &loaded.definitions.environment.kinds {
        let inputs = loaded.inputs.list(of, None);
        for pattern in unmatched_patterns(&kind.freeze, inputs) {
            let message = format!("`{pattern}` in `freeze` matches no input");
            let note = Problem::new(Code::UnmatchedFreeze, message);
            notes.push(kind.place.below("freeze").blame(note));
        }
        for pattern in unmatched_patterns(&kind.preview, inputs) {
            let message = format!("`{pattern}` in `preview` matches no input");
            let note = Problem::new(Code::UnmatchedPreview, message);
            notes.push(kind.place.below("preview").blame(note));
        }
    }
    notes
}

fn unmatched_patterns<'a>(
    setting: &'a Option<Coverage>,
    inputs: &[Arc<Input>],
) -> Vec<&'a Pattern> {
    let Some(Coverage::Only(patterns)) = setting else {
        return Vec::new();
    };
    let is_unmatched = |pattern: &&Pattern| {
        !inputs.is_empty() && !inputs.iter().any(|input| pattern.matches(&input.object.id))
    };
    patterns.iter().filter(is_unmatched).collect()
}
