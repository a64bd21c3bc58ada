//! Gathers both sides of an environment's previews for a plan.

use std::collections::BTreeSet;

use super::preview::Then;
use super::revision::{Revision, Settings};
use super::{Against, Loaded, PlanOptions, Workspace};
use crate::config::FILE_NAME;
use crate::object::Id;
use crate::output::Environments;
use crate::pattern::Pattern;
use crate::plan::{self, Gate, Plan, PreviewPair};
use crate::problem::{Code, Problem, has_errors};
use crate::render::{self, Checks};
use crate::rendered::{Cluster, Previews, Rendered};
use crate::sys::git::{Snapshot, Version};
use crate::sys::process::locked;
use crate::tree::Tree;

pub(super) struct Sides {
    pub today: Previews,
    /// It knows the previews' CRDs.
    cluster: Cluster,
    then: Option<Then>,
    earlier: Previews,
}

impl Workspace {
    pub(super) fn plan_flux(
        &self,
        loaded: &Loaded,
        gate: &Gate,
        options: &PlanOptions,
    ) -> Result<Plan, Vec<Problem>> {
        let name = &loaded.definitions.environment.name;
        let fetched = locked(&self.fetched_sides).remove(name);
        let sides = match fetched {
            Some(sides) => sides,
            None => {
                let then = self.then(loaded, options.against)?;
                Sides::to_plan(loaded, &Rendered::default(), then, options)
            }
        };
        let cluster = loaded.definitions.cluster(&[]);
        let mut plan = sides.plan(options.parents, |cluster, pair| {
            plan::plan_previews(name, cluster, pair)
        });
        self.require_commit(&mut plan, gate, options)?;
        if options.names_causes && !has_errors(&plan.problems) {
            self.name_causes(loaded, &cluster, options.against, &mut plan.changes);
        }
        Ok(plan)
    }

    /// Without one, nothing says what the logic and the charts were.
    pub(super) fn require_commit(
        &self,
        plan: &mut Plan,
        gate: &Gate,
        options: &PlanOptions,
    ) -> Result<(), Problem> {
        if !gate.deny.is_empty() && self.baseline_workspace(options.against)?.is_none() {
            let message = format!(
                "the previews of `{}` have no commit to be compared with, so --deny cannot see what goes",
                plan.environment
            );
            let warning =
                Problem::new(Code::NoBaseline, message).hint("run beget in a Git checkout");
            plan.blind_spots.push(warning.into());
        }
        Ok(())
    }

    /// For an environment with an output. `None` if neither side has a preview that bears on what is `wanted`.
    pub(super) fn previews_beside(
        &self,
        loaded: &Loaded,
        wanted: &Rendered,
        baseline: &Rendered,
        options: &PlanOptions,
    ) -> Result<Option<Sides>, Vec<Problem>> {
        let definitions = &loaded.definitions;
        let is_artifact = matches!(options.against, Against::Artifact);
        let then = if is_artifact && definitions.environment.has_previews() && !baseline.is_empty()
        {
            // `HEAD` is what is being published, and the artifact does not say which commit it came from.
            self.then_by_output(loaded, baseline)
        } else if definitions.environment.has_previews() {
            let at_commit = self.then(loaded, options.against)?;
            at_commit.or_else(|| self.then_by_output(loaded, baseline))
        } else if self.may_end_a_preview(baseline, wanted, options.against) {
            // Where Git fails, a repository without previews goes on as it always has.
            match self.then(loaded, options.against) {
                Ok(Some(then)) => Some(then),
                Ok(None) | Err(_) => return Ok(None),
            }
        } else {
            return Ok(None);
        };
        if !wanted.is_partial {
            return Ok(Some(Sides::to_plan(loaded, wanted, then, options)));
        }
        let was_previewed = |id: &Id| then.as_ref().is_some_and(|then| then.previews(id));
        let bears_on_previews = render::holds_previewed_parent(definitions, wanted)
            || render::holds_previewed_parent(definitions, baseline)
            || wanted.parents().any(was_previewed);
        if !bears_on_previews {
            return Ok(None);
        }
        // A controller may look for any other parent's children.
        let mut problems = Vec::new();
        let whole = self.written_today(loaded, &mut problems);
        if has_errors(&problems) {
            return Err(problems);
        }
        Ok(Some(Sides::to_plan(loaded, &whole, then, options)))
    }

    /// For an environment without previews. It must cost next to nothing, as most never had one.
    fn may_end_a_preview(&self, baseline: &Rendered, wanted: &Rendered, against: &Against) -> bool {
        match against {
            Against::Revision(revision) | Against::Branch(revision) => {
                matches!(&revision.settings, Settings::Read(earlier) if earlier.may_preview)
            }
            _ => differs(baseline, wanted) && self.head_may_preview(),
        }
    }

    fn head_may_preview(&self) -> bool {
        if !self
            .root
            .ancestors()
            .any(|folder| folder.join(".git").exists())
        {
            return false;
        }
        let head = Snapshot::new(self.root.clone(), Version::Head, Some(FILE_NAME));
        let bytes = head.read(FILE_NAME).unwrap_or_default();
        Environments::parse(&bytes).is_some_and(|earlier| earlier.may_preview)
    }

    /// Flux goes on applying a folder that beget.yaml no longer names.
    pub(super) fn dropped_flux_environments(&self, revision: &Revision) -> Vec<Plan> {
        let Settings::Read(earlier) = &revision.settings else {
            return Vec::new();
        };
        let today = self.todays_environments().flux;
        let paths: BTreeSet<&String> = today.values().collect();
        let mut plans = Vec::new();
        for (name, path) in &earlier.flux {
            let has_moved = today.contains_key(name) && matches!(self.files.entry(path), Ok(None));
            if paths.contains(path) || has_moved {
                continue;
            }
            let message =
                format!("`{name}` had `flux: {path}`, and no environment looks at that any more");
            let warning = Problem::new(Code::NotCompared, message)
                .hint("take it out of beget.yaml in a change of its own");
            plans.push(Plan {
                environment: name.clone(),
                has_baseline: true,
                blind_spots: vec![warning.into()],
                ..Plan::default()
            });
        }
        plans
    }
}

impl Sides {
    fn to_plan(
        loaded: &Loaded,
        written: &Rendered,
        then: Option<Then>,
        options: &PlanOptions,
    ) -> Sides {
        let progress = (options.progress_for)(&loaded.definitions.environment);
        Sides::render(loaded, written, then, Checks::All, &*progress)
    }

    /// `checks` is for today's.
    pub fn render(
        loaded: &Loaded,
        written: &Rendered,
        then: Option<Then>,
        checks: Checks,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Sides {
        let of_today = || loaded.preview(written, checks, progress);
        let of_baseline = || match &then {
            Some(then) => then.preview(Checks::None),
            None => Previews::default(),
        };
        // A hook that beget starts has one address for both.
        let (today, earlier) = if loaded.definitions.environment.starts_a_hook() {
            (of_today(), of_baseline())
        } else {
            rayon::join(of_today, of_baseline)
        };
        Sides {
            cluster: loaded.definitions.cluster(&today.crds),
            today,
            then,
            earlier,
        }
    }

    pub fn plan(
        self,
        patterns: &[Pattern],
        plan: impl FnOnce(&Cluster, &PreviewPair) -> Plan,
    ) -> Plan {
        let checked = || self.then.as_ref().map(Then::checked);
        let pair = PreviewPair::new(&self.today, &self.earlier, &checked, patterns);
        let mut plan = plan(&self.cluster, &pair);
        if let Some(doubt) = self.then.as_ref().and_then(|then| then.doubt.clone()) {
            plan.blind_spots.push(doubt.into());
        }
        plan
    }
}

/// Whether any folder of an existing output changes.
fn differs(baseline: &Rendered, wanted: &Rendered) -> bool {
    baseline.families.iter().any(|earlier| {
        let today = wanted.family(&earlier.folder);
        today.is_none_or(|today| !today.files.is_shared_with(&earlier.files))
    })
}
