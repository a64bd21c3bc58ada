//! Fetches what the inputs name. Sources lead to further sources, so it is a render that downloads what it asks for.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::missing_crds::MissingCrds;
use super::plan_previews::Sides;
use super::{Against, Engines, Workspace, kinds};
use crate::config::Environment;
use crate::problem::{Code, Problem, Severity, tidy};
use crate::remote::lock::FILE_NAME;
use crate::remote::{Lock, Remote};
use crate::render::Checks;
use crate::sources::{Event, FetchOptions, Record, Resolve};
use crate::sys::disk;
use crate::sys::process::locked;
use crate::text::count;

pub struct FetchRequest<'a> {
    /// With none, all.
    pub environments: &'a [String],
    pub against: &'a Against,
    /// Whether to find the kinds that have no CRD, which takes reading every object again.
    pub wants_crds: bool,
    /// Whether the same workspace is planned next, against the same baseline.
    pub precedes_render: bool,
}

pub struct FetchResult {
    pub old_lock: Lock,
    pub lock: Lock,
    /// How many of today's sources are in the cache now.
    pub sources: usize,
    pub downloads: usize,
    pub missing_crds: MissingCrds,
    pub problems: Vec<Problem>,
}

/// What rendering has found.
#[derive(Default)]
struct Findings {
    /// Those that fail a fetch, as when an input cannot be read.
    fatal: Vec<Problem>,
    today: Vec<Problem>,
    missing_crds: MissingCrds,
}

impl Workspace {
    /// From now on, a source that is asked for and missing is downloaded.
    pub fn start_fetching(
        &mut self,
        resolve: Resolve,
        observer: Box<dyn Fn(Event) + Send + Sync>,
    ) -> Result<(), Problem> {
        if self.engines == Engines::Hermetic {
            return Err(
                kinds::not_hermetic("fetching").hint("run `beget fetch` first, without --hermetic")
            );
        }
        self.sources = Arc::new(self.sources.fetching(FetchOptions {
            resolve,
            mirrors: self.config.mirrors.clone(),
            root: self.root.clone(),
            observer,
        })?);
        Ok(())
    }

    /// It follows [`Workspace::start_fetching`], and writes only to the cache.
    pub fn fetch(&self, request: &FetchRequest) -> Result<FetchResult, Problem> {
        for name in request.environments {
            self.config.environment(name)?;
        }
        let mut findings = Findings::default();
        for environment in &self.config.environments {
            if request.environments.is_empty() || request.environments.contains(&environment.name) {
                self.ask_for_sources(environment, request, &mut findings);
            }
        }
        let record = self.sources.record();
        let mut problems = findings.fatal;
        let mut others = findings.today;
        // A kind's own source fails its loading, whether or not it has parents.
        others.extend(problems.extract_if(.., |problem| is_failure_of(&record, problem)));
        problems.extend(take_failures(&record.today, &mut others));
        others.retain(Problem::is_error);
        problems.extend(others.extract_if(.., |problem| problem.is_circumstantial));
        problems.extend(may_hide_sources(tidy(others)));

        let mut lock = record.extended_lock();
        let has_seen_all = problems.is_empty();
        if request.environments.is_empty() && has_seen_all {
            lock.0.retain(|remote, _| record.today.contains_key(remote));
        }
        problems.extend(baseline_failures(&record));
        Ok(FetchResult {
            lock,
            sources: record
                .today
                .values()
                .filter(|failure| failure.is_none())
                .count(),
            downloads: record.downloaded.len(),
            old_lock: record.lock,
            missing_crds: findings.missing_crds,
            problems,
        })
    }

    pub fn write_lock(&self, lock: &Lock) -> Result<(), Problem> {
        disk::replace(&self.root.join(FILE_NAME), lock.text().as_bytes())
    }

    fn ask_for_sources(
        &self,
        environment: &Environment,
        request: &FetchRequest,
        findings: &mut Findings,
    ) {
        let mut loaded = if environment.is_rendered() {
            self.load(environment)
        } else {
            self.load(&self.without_absent_default(environment))
        };
        let mut problems = Vec::new();
        let written = self.written_today(&loaded, &mut problems);
        let then = self
            .then(&loaded, request.against)
            .unwrap_or_else(|problem| {
                findings.fatal.push(problem);
                None
            });
        // The render that follows would only work out the same previews again.
        let is_kept =
            request.precedes_render && environment.flux.is_some() && findings.fatal.is_empty();
        let checks = if is_kept { Checks::All } else { Checks::None };
        let sides = Sides::render(&loaded, &written, then, checks, &|_| ());
        if request.wants_crds
            && let Err(problem) =
                findings
                    .missing_crds
                    .add(&loaded.definitions, &written, &sides.today)
        {
            findings.fatal.push(problem);
        }
        problems.extend(sides.today.problems.iter().cloned());
        if is_kept {
            locked(&self.fetched_sides).insert(environment.name.clone(), sides);
        }
        let of_loading = loaded.with_problems(Vec::new());
        findings
            .fatal
            .extend(of_loading.into_iter().filter(Problem::is_error));
        loaded.problems.clear();
        findings.today.extend(loaded.with_problems(problems));
    }
}

fn is_failure_of(record: &Record, problem: &Problem) -> bool {
    let mut failures = record.today.values().flatten();
    failures.any(|failure| problem.message.contains(&failure.message))
}

/// A failure counts as the render has reported it: at the parent that names the source, and at the level of its code.
fn take_failures(
    asked: &BTreeMap<Remote, Option<Problem>>,
    rendered: &mut Vec<Problem>,
) -> Vec<Problem> {
    let mut reported: Vec<Problem> = Vec::new();
    for failure in asked.values().flatten() {
        let tells_of_it = |problem: &Problem| problem.message.contains(&failure.message);
        reported.extend(rendered.extract_if(.., |problem| tells_of_it(problem)));
        if !reported.iter().any(tells_of_it) {
            reported.push(as_warning(failure));
        }
    }
    reported
}

/// A change that replaces a source that has gone must not fail on it. The diff says what it could not compare.
fn baseline_failures(record: &Record) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (remote, failure) in &record.baseline {
        if let Some(problem) = failure
            && record.today.get(remote) != Some(failure)
        {
            let mut warning = as_warning(problem);
            warning.message = format!("for the baseline, {}", warning.message);
            // Its line is one of that commit's lock, which no update changes.
            warning.location = None;
            warning.hint.take_if(|_| problem.code == Code::Source);
            warnings.push(warning);
        }
    }
    warnings
}

fn as_warning(problem: &Problem) -> Problem {
    let mut warning = problem.clone();
    warning.severity = Severity::Warning;
    warning
}

fn may_hide_sources(errors: Vec<Problem>) -> Option<Problem> {
    let first = errors.first()?;
    let message = format!(
        "rendering gives {}, so the inputs may name more sources",
        count(errors.len(), "error")
    );
    let mut warning = Problem::warning(Code::Unfetched, message)
        .with_note(first.in_one_line())
        .hint("see `beget render --diff`, and then fetch again");
    warning.location = first.location.clone();
    Some(warning)
}
