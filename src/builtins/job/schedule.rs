//! A Job's `schedule`, and the CronWorkflow that starts its runs.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CRON_WORKFLOW, deadline_seconds};
use crate::builtins::build::{Build, drop_nulls, invalid};
use crate::builtins::manifest::{VERBATIM, annotate, annotated};
use crate::cron;
use crate::digest::{digest, fit};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::value::{Value, value};

/// Argo adds the time to it for each run's name, which must fit in a label.
const LONGEST_NAME: usize = 52;
/// Argo Workflows' minimal CRDs make `spec` one atomic field without a schema. Argo CD's server-side diff sees no edit
/// within such a field, and so syncs one only if something else changes with it.
const DIGEST_ANNOTATION: &str = "beget.dev/cron-workflow-spec";

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Schedule {
    Cron(String),
    Settings(Settings),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    /// Minute, hour, day of the month, month and day of the week, as in `0 2 * * mon-fri`; or `@daily` and the like.
    cron: String,
    /// Such as `Europe/Oslo`. Without it, that of Argo's controller, which is usually UTC.
    time_zone: Option<String>,
    /// What happens when a run is due while the last one goes on: `Forbid`, the default, leaves the new one out,
    /// `Replace` stops the old one, and `Allow` runs both.
    #[schemars(extend("enum" = ["Forbid", "Replace", "Allow"]))]
    concurrency_policy: Option<String>,
    /// Starts no more runs. One that has started goes on.
    #[serde(default)]
    suspend: bool,
    /// How late a run may still start, such as `30m`, after Argo's controller was down.
    starting_deadline: Option<String>,
}

impl Schedule {
    /// It keeps its name when the Job changes. Each run has its own copy of `workflow_spec`, so none is disturbed.
    pub fn add_cron_workflow(&self, build: &mut Build, workflow_spec: Value) {
        let mut spec = value!({
            "concurrencyPolicy": "Forbid",
            "workflowMetadata": {"labels": build.labels()},
        });
        spec.set("workflowSpec", workflow_spec);
        match self {
            Schedule::Cron(cron) => spec.set("schedules", schedules(build, "spec.schedule", cron)),
            Schedule::Settings(settings) => settings.write(build, &mut spec),
        }
        let mut metadata = annotated(build.meta(&fit(build.name, LONGEST_NAME)), VERBATIM);
        drop_nulls(&mut spec);
        annotate(&mut metadata, DIGEST_ANNOTATION, &short_digest(&spec));
        build.add_custom(CRON_WORKFLOW, metadata, spec);
    }
}

/// Brings a Job's CronWorkflow's annotation up to date, after an extension, a patch or the last step has had it.
pub fn renew_spec_digest(child: &mut Object) {
    if child.annotation(DIGEST_ANNOTATION).is_empty() {
        return;
    }
    let digest = short_digest(&child.value["spec"]);
    let annotations = child.value.entry("metadata").entry("annotations");
    annotations.set(DIGEST_ANNOTATION, digest);
}

fn short_digest(spec: &Value) -> String {
    digest(spec)[..10].into()
}

impl Settings {
    fn write(&self, build: &mut Build, spec: &mut Value) {
        spec.set(
            "schedules",
            schedules(build, "spec.schedule.cron", &self.cron),
        );
        if let Some(zone) = &self.time_zone {
            if !cron::is_time_zone(zone) {
                let problem = invalid(
                    "spec.schedule.timeZone",
                    format!("`{zone}` is not a time zone"),
                );
                build.report(problem.hint("write it as in `Europe/Oslo` or `UTC`"));
            }
            spec.set("timezone", zone.as_str());
        }
        if let Some(policy) = &self.concurrency_policy {
            spec.set("concurrencyPolicy", policy.as_str());
        }
        if self.suspend {
            spec.set("suspend", true);
        }
        let deadline = self.starting_deadline.as_deref();
        if let Some(seconds) = deadline_seconds(build, "spec.schedule.startingDeadline", deadline) {
            spec.set("startingDeadlineSeconds", seconds);
        }
    }
}

fn schedules(build: &mut Build, at: &str, written: &str) -> Value {
    let written = written.trim();
    // Argo's parser knows the names of days and months, but its CRD takes only numbers.
    let schedule = cron::in_numbers(written);
    let mut verdict = cron::check_schedule(written);
    if verdict.is_ok() && !fits_the_crd(&schedule) {
        verdict = Err("Argo Workflows takes only whole numbers without a sign".into());
    }
    if let Err(why) = verdict {
        let problem = invalid(at, format!("`{written}` is not a schedule: {why}"));
        build.report(problem.hint(advice(written)));
    } else if cron::never_comes(&schedule) {
        let message = format!("`{written}` is never due, as its months have no such day");
        let warning = Problem::warning(Code::Cron, message).field(at);
        build.report(warning.hint("to start no runs, set `suspend: true` in `schedule`"));
    }
    value!([schedule])
}

/// For a schedule that does not parse.
fn advice(written: &str) -> String {
    let descriptor = format!("@{}", written.to_lowercase());
    let columns: Vec<&str> = written.split_whitespace().collect();
    if written.contains("TZ") {
        "write `schedule: {cron: \"0 2 * * *\", timeZone: Europe/Oslo}`".into()
    } else if cron::check_schedule(&descriptor).is_ok() {
        format!("did you mean `\"{descriptor}\"`?")
    } else if written.starts_with("@every ") {
        "write whole `h`, `m` and `s`, as in `1h30m`, or `24h` for a day".into()
    } else if matches!(columns[..], [_, _, _, _, day] if day.ends_with('7')) {
        "Sunday is `0` or `sun`, and the weekend is `sat,sun`".into()
    } else {
        "`0 2 * * *` is each day at 02:00".into()
    }
}

/// Of a schedule that the parser takes, whether the pattern in Argo's CRD does too.
fn fits_the_crd(schedule: &str) -> bool {
    if let Some(interval) = schedule.strip_prefix("@every ") {
        return interval.ends_with(['h', 'm', 's']) && !interval.contains(['.', '+', '-', 'μ']);
    }
    schedule.starts_with('@')
        || schedule
            .chars()
            .all(|c| c.is_ascii_digit() || "*,/?- ".contains(c))
}
