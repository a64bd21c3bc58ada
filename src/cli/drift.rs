//! `beget drift`: a cluster compared with what beget renders.

use std::time::Duration;

use super::{Exit, Global, Outcome, console, usage};
use crate::config::Environment;
use crate::pattern::Pattern;
use crate::plan::{Gate, Plan};
use crate::problem::{Problem, tidy};
use crate::report::{Command, Format, Report, Style};
use crate::syntax;
use crate::sys::disk::LockFor;
use crate::workspace::{self, DriftRequest, ReadFrom, Workspace};

const LONGEST_TIMEOUT_SECONDS: f64 = 24.0 * 60.0 * 60.0;

const AFTER_HELP: &str = "\
Examples:
  beget drift --env prod --context prod  # Compare a whole cluster
  beget drift Project/demo               # Compare one parent's children

Exit codes: 0 they agree, 1 they differ or not all could be read, 2 any failure.";

#[derive(clap::Args)]
#[command(
    after_help = AFTER_HELP
)]
pub struct Args {
    /// Compare only these parents' children: Kind/name or Kind/namespace/name, with * as a wildcard
    #[arg(value_name = "PARENT")]
    parents: Vec<Pattern>,
    /// The environment, if there are several
    #[arg(long = "env", value_name = "E", value_delimiter = ',')]
    environments: Vec<String>,
    /// kubectl's context for the environment's cluster. The default is the current one
    #[arg(long, value_name = "C", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    context: Option<String>,
    /// How to print what differs
    #[arg(long, default_value = "text")]
    format: Format,
    /// Fold and cut nothing in the report
    #[arg(long)]
    full: bool,
    /// How long to wait for each answer of kubectl
    #[arg(long, value_name = "DURATION", default_value = "45s", value_parser = parse_timeout)]
    timeout: Duration,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let mut plans = Vec::new();
    let mut problems = Vec::new();
    let exit = match compare(args, global) {
        Ok(mut plan) => {
            problems.append(&mut plan.problems);
            problems.extend(plan.blind_spots.iter().map(|spot| spot.warning.clone()));
            let exit = if plan.has_news() {
                Exit::Stale
            } else {
                Exit::Fine
            };
            plans.push(plan);
            exit
        }
        Err(errors) => {
            problems = errors;
            Exit::Failed
        }
    };
    let problems = tidy(problems);
    let report = Report {
        command: Command::Drift,
        plans: &plans,
        problems: &problems,
        gate: &Gate::default(),
    };
    let style = Style {
        color: console::stdout_has_color(),
        full: args.full,
    };
    console::tell(&problems);
    console::print(&report.write(args.format, style))?;
    Ok(exit)
}

fn compare(args: &Args, global: Global) -> Result<Plan, Vec<Problem>> {
    if global.hermetic {
        let problem = usage("`drift` runs kubectl, which --hermetic forbids");
        return Err(problem.hint("leave --hermetic out").into());
    }
    let _lock = workspace::lock(
        &workspace::find_root()?,
        LockFor::Reading,
        console::say_waiting,
    );
    let workspace = global.open(ReadFrom::Disk)?;
    let request = DriftRequest {
        parents: &args.parents,
        context: args.context.as_deref(),
        timeout: args.timeout,
    };
    workspace.drift(environment(&workspace, &args.environments)?, &request)
}

/// To guess among several could compare one with another's cluster.
fn environment<'a>(workspace: &'a Workspace, names: &[String]) -> Result<&'a Environment, Problem> {
    if let Some(first) = names.first() {
        if names.iter().any(|name| name != first) {
            let problem = usage("an environment is one cluster, so --env takes only one");
            return Err(problem.hint("run beget drift for each, with its --context"));
        }
        return workspace.config.environment(first);
    }
    if let Ok(rendered) = workspace.environments_with_output(&[])
        && let [only] = rendered[..]
    {
        return Ok(only);
    }
    workspace.one_environment(None)
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    match syntax::duration(text).or_else(|| text.parse().ok()) {
        Some(seconds) if seconds > 0.0 && seconds <= LONGEST_TIMEOUT_SECONDS => {
            Ok(Duration::from_secs_f64(seconds))
        }
        _ => Err("write it as 30s or 5m, up to 24h".into()),
    }
}
