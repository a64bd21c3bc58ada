//! Plans an environment of a workspace.

use std::collections::HashSet;

use super::Workspace;
use crate::config::{Environment, Freeze};
use crate::expand::Platform;
use crate::input::Input;
use crate::object::Id;
use crate::plan::{self, Gate, OwnedManifest, Plan, Request, Selection};
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::sys::git::Version;
use crate::tree::{Memory, Tree, join};

impl Workspace {
    pub fn plan(&self, environment: &Environment, request: &Request) -> Plan {
        let mut problems = Vec::new();
        let platform = self.platform(environment, &mut problems);
        for (of, kind) in &environment.kinds {
            let (Some(Freeze::Only(patterns)), inputs @ [_, ..]) =
                (&kind.freeze, platform.inputs.list(of, None))
            else {
                continue;
            };
            let unmatched = patterns
                .iter()
                .filter(|pattern| !inputs.iter().any(|input| pattern.matches(&input.object.id)));
            problems.extend(unmatched.map(|pattern| {
                kind.place.below("freeze").blame(Problem::new(
                    Code::UnmatchedFreeze,
                    format!("`{pattern}` in `freeze` matches no input"),
                ))
            }));
        }
        self.plan_on(&platform, request, problems)
    }

    fn plan_on(&self, platform: &Platform, request: &Request, mut problems: Vec<Problem>) -> Plan {
        let mut plan = plan::plan(
            platform,
            &join(&self.config.output, &platform.environment.name),
            request,
        );
        // These would only follow from an input that could not be read.
        if has_errors(&problems) {
            plan.problems
                .retain(|problem| !matches!(problem.code, Code::Empty | Code::UnmatchedPatch));
        }
        problems.append(&mut plan.problems);
        Plan { problems, ..plan }
    }

    /// Takes the plans' problems. One that only some environments have says which.
    pub fn problems(&self, plans: &mut [Plan]) -> Vec<Problem> {
        let mut problems = self.config.warnings.clone();
        for plan in plans.iter_mut() {
            plan.problems
                .iter_mut()
                .for_each(|problem| problem.environments = vec![plan.environment.clone()]);
            problems.append(&mut plan.problems);
        }
        let mut problems = tidy(problems);
        problems
            .iter_mut()
            .filter(|problem| problem.environments.len() == plans.len())
            .for_each(|problem| problem.environments.clear());
        problems
    }

    /// An entry at the top level may be meant for an environment that was not planned.
    pub fn stale_approvals(&self, gate: &Gate, plans: &[Plan]) -> Vec<Problem> {
        let unplanned = self.config.environments.iter().filter(|one| {
            one.output.is_some() && plans.iter().all(|plan| plan.environment != one.name)
        });
        let elsewhere: Vec<_> = unplanned
            .flat_map(|one| &one.allow)
            .map(|(_, place)| Some(place.location()))
            .collect();
        gate.stale_approvals(plans)
            .into_iter()
            .filter(|note| !elsewhere.contains(&note.location))
            .collect()
    }

    /// The objects that `render` would write for the `wanted` inputs, CRDs and Namespaces first.
    pub fn expand(
        &self,
        environment: &Environment,
        inputs: Vec<Input>,
        wanted: Option<&dyn Fn(&Input) -> bool>,
        honours_freezing: bool,
        problems: &mut Vec<Problem>,
    ) -> Vec<OwnedManifest> {
        let mut platform = self.platform_with(environment, inputs, problems);
        // Whoever applies this stream is its applier.
        platform.applier.template = None;
        let ids: HashSet<&Id> = platform
            .inputs
            .all()
            .iter()
            .filter(|input| wanted.is_none_or(|wanted| wanted(input)))
            .map(|input| &input.object.id)
            .collect();
        let has_plain = ids.iter().any(|id| platform.kind(id).is_none());
        let selects = |parent: Option<&Id>| parent.map_or(has_plain, |id| ids.contains(id));
        let head = self.output_at(Version::Head);
        let earlier: &[&dyn Tree] = if honours_freezing && environment.output.is_some() {
            &[&*self.disk, &head]
        } else {
            &[]
        };
        let select = wanted.map(|_| &selects as &Selection);
        let request = Request {
            select,
            thaw: &[],
            allow_empty: true,
            outputs: &[&Memory::default()],
            fallbacks: earlier,
            progress: &|_| (),
        };
        let plan = self.plan_on(&platform, &request, std::mem::take(problems));
        *problems = plan.problems;
        let failed = has_errors(problems);
        let changes = plan
            .changes
            .into_iter()
            .filter(|change| !failed && (wanted.is_none() || ids.contains(change.approved_as())));
        let mut objects: Vec<OwnedManifest> = changes.map(|change| *change.object).collect();
        objects.sort_by_key(|side| (!side.id.of.is_crd(), !side.id.of.is("Namespace")));
        objects
    }
}
