//! Inputs to objects. This is the only stage that runs logic, and every command gets its objects from it.
//!
//! 1. `expand` runs each parent's logic, once.
//! 2. The CRDs among all the children join the catalog, since they decide other objects' scope and schema.
//! 3. `settle` gives each child its namespace, holds it to its tenant's limits and patches it.
//! 4. `last_step` runs Kustomize over everything, if beget.yaml asks for that.
//! 5. `finish` checks the objects, holds a frozen parent's children, and makes the files.
//!
//! A parent whose children are all of Kubernetes' own kinds needs nothing from step 2, and goes straight through.
//!
//! | Step | Knows the CRDs |
//! |---|---|
//! | Admitting inputs, and running logic | in `crds` and among the inputs |
//! | Settling children, and admitting plain objects again | also those that are children: today's, a frozen parent's earlier ones, and in the output those of parents that are not selected |
//! | Checking | the same, with children as the last step leaves them |

mod appliers;
mod claims;
mod default_namespace;
mod definitions;
mod expand;
mod expanded;
mod finish;
mod frozen;
mod guards;
mod guesses;
#[cfg(test)]
mod in_memory;
mod last_step;
mod parent;
mod plain;
mod preview;
mod redaction;
mod repeat;
mod selection;
mod settle;
mod shared_crds;
mod shared_notes;
#[cfg(test)]
mod tests;
mod totals;
mod trial;
mod waiting;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

pub use definitions::{Checkout, Definitions};
pub use frozen::Unvouched;
pub use guards::Guards;
pub use preview::{Checks, SettledPreviews, holds_previewed_parent, preview};
pub use redaction::hide_secrets;
pub use selection::{Selection, stored_crds};
pub use trial::{MetParents, Trial, Tried};

use self::expanded::{Attempt, Expanded};
use self::finish::Finished;
use self::plain::Checked;
use self::settle::Settled;
use self::shared_notes::SharedNotes;
use self::totals::{Load, MOST_PROBLEMS_BESIDE_EXCESS, Totals, Weighed};
use self::waiting::Waiting;
use crate::input::{Input, Inputs};
use crate::logic::MakeRoom;
use crate::object::GroupKind;
use crate::pattern::Pattern;
use crate::problem::{Code, Problem, Severity, has_errors};
use crate::rendered::{Cluster, Packer, Rendered};
use crate::schema::Crd;
use crate::secrets;
use crate::tree::Tree;

/// Logic that hangs would otherwise be waited for by every parent of a fleet.
const MOST_OVER_LIMITS: usize = 4;

pub struct Request<'a> {
    pub selection: Selection<'a>,
    pub earlier: Earlier<'a>,
    pub other_crds: OtherCrds<'a>,
    /// The frozen parents to expand anew.
    pub thaw: &'a [Pattern],
    /// Whether to ask another program a second time when it gives what the baseline does not have.
    pub repeats: bool,
    /// Called with the number of parents to expand, each time that one is done.
    pub progress: &'a (dyn Fn(usize) + Sync),
    pub make_room: MakeRoom<'a>,
}

/// Earlier output. A frozen parent's children are looked for in this order.
#[derive(Default)]
pub struct Earlier<'a> {
    pub baseline: Option<&'a Rendered>,
    pub other_copies: Vec<&'a Rendered>,
    /// Copies that are read only where they are needed.
    pub fallbacks: &'a [&'a dyn Tree],
    /// Another copy that has been reviewed, and so vouches for children as the baseline does.
    pub trusted: Option<&'a dyn Tree>,
    pub unvouched: Unvouched,
}

/// Where to find the CRDs that are children of the parents which are not selected.
pub enum OtherCrds<'a> {
    None,
    InOutput(&'a dyn Tree),
    Known(&'a [Arc<Crd>]),
}

impl<'a> Request<'a> {
    /// With no earlier output, and so with nothing frozen.
    pub fn fresh(selection: Selection<'a>) -> Request<'a> {
        Request {
            selection,
            earlier: Earlier::default(),
            other_crds: OtherCrds::None,
            thaw: &[],
            repeats: true,
            progress: &|_| (),
            make_room: &|_| Ok(()),
        }
    }
}

impl Earlier<'_> {
    fn copies(&self) -> impl Iterator<Item = &Rendered> {
        self.baseline
            .into_iter()
            .chain(self.other_copies.iter().copied())
    }
}

/// What all the steps of one render share.
struct Renderer<'a> {
    definitions: &'a Definitions,
    inputs: &'a Inputs,
    request: &'a Request<'a>,
    packer: Packer,
    /// Packs the children that wait, which are not YAML and so have a dictionary of their own.
    waiting_room: Packer,
    over_limits: AtomicUsize,
    /// The values of the Secrets among the inputs, once a problem needs them.
    input_secrets: OnceLock<secrets::Values>,
    claims: claims::KnownClaims,
    shared_notes: SharedNotes,
    trial: Option<Trial<'a>>,
}

/// A parent after the first step.
enum Started {
    Finished(Box<Finished>),
    Waiting(Box<Waiting>),
}

/// What keeps a parent from giving its children goes to `problems`. What the server would say of those that it gives is
/// in the result, for `check` to collect.
pub fn render(
    definitions: &Definitions,
    inputs: &Inputs,
    request: &Request,
    problems: &mut Vec<Problem>,
) -> Rendered {
    let renderer = Renderer::new(definitions, inputs, request);
    let mut rendered = Rendered {
        root: definitions.root.clone(),
        is_partial: !matches!(request.selection, Selection::All),
        ..Rendered::default()
    };
    if let Some(baseline) = request.earlier.baseline {
        rendered.left_out = baseline.left_out.clone();
    }
    let mut found = Vec::new();
    if let Err(fatal) = renderer.fill(&mut rendered, &mut found) {
        found.extend(fatal);
    }
    renderer.hide_input_secrets(&mut found);
    problems.extend(found);
    rendered
}

impl<'a> Renderer<'a> {
    fn new(
        definitions: &'a Definitions,
        inputs: &'a Inputs,
        request: &'a Request<'a>,
    ) -> Renderer<'a> {
        Renderer {
            definitions,
            inputs,
            request,
            packer: Packer::default(),
            waiting_room: Packer::default(),
            over_limits: AtomicUsize::new(0),
            input_secrets: OnceLock::new(),
            claims: Default::default(),
            shared_notes: SharedNotes::default(),
            trial: None,
        }
    }

    fn fill(
        &self,
        rendered: &mut Rendered,
        problems: &mut Vec<Problem>,
    ) -> Result<(), Vec<Problem>> {
        let parents = self.parents_to_expand(problems);
        let mut totals = Totals::default();
        let mut finished = Vec::with_capacity(parents.len());
        let mut waiting = Vec::new();
        for started in self.start_all(parents, &mut totals) {
            match started {
                Started::Finished(one) => finished.push(*one),
                Started::Waiting(one) => waiting.push(*one),
            }
        }
        require_within_limits(&totals, &finished, &[])?;

        self.share_crds(&mut waiting)?;
        rendered.crds = self.learn_crds(&waiting)?;
        let mut cluster = self.definitions.cluster(&rendered.crds);
        self.check_default_namespaces(&cluster, problems);
        let mut plain = self.plain_objects(&cluster, &rendered.crds, problems);
        // Each is unpacked, settled and finished in one go, so that few are values at a time. Only the last step
        // needs all at once.
        if let Some(step) = &self.definitions.last_step {
            let mut settled = self.resume_all(waiting, &cluster);
            self.run_last_step(&**step, &cluster, &mut settled, &mut plain)?;
            rendered.crds.extend(self.crds_after_last_step(&settled));
            cluster = self.definitions.cluster(&rendered.crds);
            settled.retain(|one| self.request.selection.has(&one.parent.input));
            let finish = |one| Some(self.finish_late(one, &cluster));
            finished.extend(totals.run(settled, finish));
        } else {
            let finish = |one| Some(self.finish_late(self.resume(one, &cluster), &cluster));
            finished.extend(totals.run(waiting, finish));
        }
        let mut checked = Vec::new();
        if self.selects_plain_objects() {
            self.keep_selected_folders(&mut plain);
            checked = totals.run(plain, |one| Some(one.check(&cluster)));
        }
        require_within_limits(&totals, &finished, &checked)?;
        finished.extend(self.finish_plain(checked, &cluster));

        finished.sort_by(|one, other| one.family.folder.cmp(&other.family.folder));
        rendered.families.reserve_exact(finished.len());
        for one in finished {
            rendered.families.push(one.family);
            problems.extend(one.problems);
        }
        self.conclude(rendered, &cluster, problems)
    }

    fn start_all(&self, parents: Vec<Arc<Input>>, totals: &mut Totals) -> Vec<Started> {
        let before_crds = self.definitions.cluster(&[]);
        let count = parents.len();
        totals.run(parents, |input| {
            if self.has_given_up() {
                return None;
            }
            let started = self.start(input, &before_crds);
            (self.request.progress)(count);
            Some(started)
        })
    }

    fn start(&self, input: Arc<Input>, before_crds: &Cluster) -> Weighed<Started> {
        let mut expanded = self.expand(&input, Attempt::First, &self.definitions.catalog);
        self.find_frozen(&mut expanded.parent);
        // Only a failure that fails the run may count, since the parents that are skipped would pass for removed.
        if !expanded.parent.keeps_earlier_children() {
            self.count_limits(&expanded.parent.problems);
        }
        let mut load = Load {
            children: expanded.children.len(),
            text_bytes: expanded.parent.size.bytes,
            ..Load::default()
        };
        load.add_kept_value(&expanded.parent.status);
        if self.definitions.last_step.is_some() {
            load.for_last_step = expanded.parent.size;
        }
        let result = if self.must_wait(&expanded) {
            let waiting = self.put_aside(expanded);
            load.add(waiting.load());
            Started::Waiting(Box::new(waiting))
        } else {
            let finished = self.finish(self.settle(expanded, before_crds), before_crds);
            load.add(finished.load());
            Started::Finished(Box::new(finished))
        };
        Weighed {
            result,
            input,
            load,
        }
    }

    /// For a parent that has waited. Its children are in the totals already.
    fn finish_late(&self, settled: Settled, cluster: &Cluster) -> Weighed<Finished> {
        let input = settled.parent.input.clone();
        let counted = settled.parent.counted_problem_bytes;
        let result = self.finish(settled, cluster);
        let mut load = Load::default();
        load.add_problems(&result.problems);
        load.problem_bytes = load.problem_bytes.saturating_sub(counted);
        load.add_summary(&result.family.summary);
        Weighed {
            result,
            input,
            load,
        }
    }

    fn resume_all(&self, waiting: Vec<Waiting>, cluster: &Cluster) -> Vec<Settled> {
        waiting
            .into_par_iter()
            .map(|one| self.resume(one, cluster))
            .collect()
    }

    fn must_wait(&self, expanded: &Expanded) -> bool {
        let release = self.definitions.catalog.release();
        let depends_on_crds = |kind: &GroupKind| kind.is_crd() || !release.has(kind);
        self.definitions.last_step.is_some()
            || expanded.parent.keeps_earlier_children()
            || !expanded.parent.guesses.is_empty()
            || expanded
                .children
                .iter()
                .any(|child| depends_on_crds(&child.object.id.of))
    }

    fn learn_crds(&self, waiting: &[Waiting]) -> Result<Vec<Arc<Crd>>, Problem> {
        let mut crds = Vec::new();
        if !waiting.is_empty() || self.selects_plain_objects() {
            crds = self.other_crds()?;
        }
        for one in waiting {
            crds.extend(one.crds.iter().cloned());
        }
        Ok(crds)
    }

    fn other_crds(&self) -> Result<Vec<Arc<Crd>>, Problem> {
        match self.request.other_crds {
            OtherCrds::None => Ok(Vec::new()),
            OtherCrds::Known(crds) => Ok(crds.to_vec()),
            OtherCrds::InOutput(tree) => {
                stored_crds(self.definitions, self.inputs, &self.request.selection, tree)
            }
        }
    }

    /// What can be said only once every family is there.
    fn conclude(
        &self,
        rendered: &mut Rendered,
        cluster: &Cluster,
        problems: &mut Vec<Problem>,
    ) -> Result<(), Vec<Problem>> {
        if self.has_given_up() {
            let message = "several parents are over a limit, so the others may not have been tried";
            // Whatever else happens, a parent that was skipped must not pass for removed.
            let severity = if has_errors(problems) {
                Severity::Note
            } else {
                Severity::Error
            };
            problems.push(Problem::with_severity(severity, Code::Limit, message));
        }
        if has_errors(problems)
            || rendered
                .families
                .iter()
                .any(|family| family.summary.has_errors())
        {
            return Ok(());
        }
        // A patch may be meant for a child that is not here.
        if !rendered.is_partial && rendered.held().all(|held| held.failure.is_none()) {
            let unmatched = self.definitions.patches.unmatched();
            problems.extend(cluster.levels.apply_all(unmatched));
        }
        // Without an output, there are no folders to apply.
        if self.request.earlier.baseline.is_some() {
            rendered.appliers = self.appliers(rendered, cluster)?;
        }
        Ok(())
    }

    fn count_limits(&self, problems: &[Problem]) {
        if problems.iter().any(|problem| problem.code == Code::Limit) {
            self.over_limits.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn has_given_up(&self) -> bool {
        self.over_limits.load(Ordering::Relaxed) >= MOST_OVER_LIMITS
    }
}

/// Inputs have been skipped if a total is over its limit, so nothing of the render may be used.
fn require_within_limits(
    totals: &Totals,
    finished: &[Finished],
    plain: &[Checked],
) -> Result<(), Vec<Problem>> {
    let Some(excess) = &totals.excess else {
        return Ok(());
    };
    let mut found = Vec::new();
    for one in finished {
        found.extend(&one.problems);
        found.extend(&one.family.summary.verdicts);
        found.extend(&one.family.summary.warnings);
    }
    for one in plain {
        found.extend(&one.verdicts);
    }
    found.sort_by_key(|problem| problem.severity);
    found.truncate(MOST_PROBLEMS_BESIDE_EXCESS);
    found.push(excess);
    Err(found.into_iter().cloned().collect())
}
