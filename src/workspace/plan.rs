//! Renders environments and plans them against their output, for `render` and `publish`.

use super::{Loaded, Workspace};
use crate::config::{Environment, Freeze};
use crate::layout;
use crate::object::Id;
use crate::output::{Part, Stored};
use crate::pattern::Pattern;
use crate::plan::{self, Gate, Outputs, Plan};
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::render::{self, Earlier, OtherCrds, Selection};
use crate::rendered::Rendered;
use crate::sys::git::Version;
use crate::tree::{Entry, Tree, join};

pub struct PlanOptions<'a> {
    /// With none, all inputs are rendered.
    pub parents: &'a [Pattern],
    pub thaw: &'a [Pattern],
    pub allow_empty: bool,
    pub outputs: Outputs<&'a dyn Tree>,
    pub progress_for: fn(&Environment) -> Progress,
}

/// Called with the number of parents to expand, each time that one is done.
pub type Progress = Box<dyn Fn(usize) + Sync>;

pub struct Planned {
    /// One for each of the gate's environments. Their problems have moved here.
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
        for environment in gate.environments {
            let loaded = self.load(environment);
            let mut plan = plan_environment(&loaded, options, &head);
            plan.problems = loaded.with_problems(plan.problems);
            plan.problems.extend(unmatched_freezes(&loaded));
            plans.push(plan);
        }
        let mut problems = self.take_problems(&mut plans);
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
        let mut problems = tidy(problems);
        for problem in &mut problems {
            if problem.environments.len() == plans.len() {
                problem.environments.clear();
            }
        }
        problems
    }

    /// An entry at the top level may be meant for an environment that was not planned.
    fn stale_approvals(&self, gate: &Gate, plans: &[Plan]) -> Vec<Problem> {
        let mut elsewhere = Vec::new();
        for environment in &self.config.environments {
            let is_planned = plans
                .iter()
                .any(|plan| plan.environment == environment.name);
            if environment.output.is_some() && !is_planned {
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

    /// Output that no environment renders any more. It is left alone, since an applier may still follow it.
    pub fn abandoned_output(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for (name, entry) in self.files.list(&self.config.output).unwrap_or_default() {
            let path = join(&self.config.output, &name);
            let is_rendered = self
                .config
                .environments
                .iter()
                .any(|one| one.output.as_ref() == Some(&path));
            if entry != Entry::Folder || is_rendered {
                continue;
            }
            let index = self
                .files
                .read(&join(&path, layout::INDEX))
                .unwrap_or_default();
            if layout::is_marked(&String::from_utf8_lossy(&index)) {
                let message = format!("no environment renders `{path}` any more");
                warnings.push(
                    Problem::new(Code::AbandonedOutput, message)
                        .hint("delete it once no applier follows it"),
                );
            }
        }
        warnings
    }
}

/// Read the stored copies, render, and then plan. `head` is the last place to look for frozen children.
fn plan_environment(loaded: &Loaded, options: &PlanOptions, head: &dyn Tree) -> Plan {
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
    let copies = match Copies::read(&options.outputs, &definitions.root, part.as_ref()) {
        Ok(copies) => copies,
        Err(problems) => {
            return Plan {
                environment: environment.name.clone(),
                problems,
                ..Plan::default()
            };
        }
    };
    let outputs = copies.outputs();

    let progress = (options.progress_for)(environment);
    let other_crds = match selection {
        Selection::All => OtherCrds::None,
        _ => OtherCrds::InOutput(options.outputs.destination),
    };
    let request = render::Request {
        selection,
        earlier: Earlier {
            baseline: Some(&outputs.baseline.rendered),
            other_copies: copies.distinct[1..]
                .iter()
                .map(|copy| &copy.rendered)
                .collect(),
            fallbacks: &[head],
        },
        other_crds,
        thaw: options.thaw,
        repeats: true,
        progress: &*progress,
    };
    let mut problems = Vec::new();
    let wanted = render::render(definitions, inputs, &request, &mut problems);

    let request = plan::PlanRequest {
        environment: &environment.name,
        cluster: &definitions.cluster(&wanted.crds),
        outputs,
        allow_empty: options.allow_empty,
    };
    plan::plan(&wanted, &request, problems)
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
    patterns.iter().filter(is_unmatched).map(|pattern| {
        Problem::new(Code::Usage, format!("no parent matches `{pattern}`"))
            .hint("a parent is named Kind/name or Kind/namespace/name")
    })
}

fn unmatched_freezes(loaded: &Loaded) -> Vec<Problem> {
    let mut notes = Vec::new();
    for (of, kind) in &loaded.definitions.environment.kinds {
        let Some(Freeze::Only(patterns)) = &kind.freeze else {
            continue;
        };
        let inputs = loaded.inputs.list(of, None);
        for pattern in patterns {
            if !inputs.is_empty() && !inputs.iter().any(|input| pattern.matches(&input.object.id)) {
                let note = Problem::new(
                    Code::UnmatchedFreeze,
                    format!("`{pattern}` in `freeze` matches no input"),
                );
                notes.push(kind.place.below("freeze").blame(note));
            }
        }
    }
    notes
}
