//! `beget fetch`, and the fetch before `render --fetch`.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::{Exit, Global, Outcome, STACK_BYTES, console};
use crate::problem::{Problem, has_errors, tidy};
use crate::remote::{Pin, Remote};
use crate::report::inert;
use crate::sources::{Event, Resolve};
use crate::sys::disk::LockFor;
use crate::sys::process::locked;
use crate::sys::threads;
use crate::text::count;
use crate::workspace::{self, Against, FetchRequest, FetchResult, ReadFrom, Workspace};

const AFTER_HELP: &str = "\
Examples:
  beget fetch                        # Download what is missing
  beget fetch --update               # Take the newest version of each range
  beget fetch --crds --context prod  # Save a cluster's CRDs too";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Fetch only for this environment
    #[arg(long = "env", value_name = "E", value_delimiter = ',')]
    environments: Vec<String>,
    /// Fetch also what previews need at REV, in place of HEAD; `REV...` is its merge base with HEAD
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Resolve ranges, tags and branches anew
    #[arg(long)]
    update: bool,
    /// Leave beget.lock as it is, and exit 1 if it would change
    #[arg(long)]
    locked: bool,
    /// Also save into `crds` the CRDs that the output lacks, from a cluster
    #[arg(long)]
    crds: bool,
    /// The context of kubectl's to take the CRDs from
    #[arg(long, value_name = "C", requires = "crds")]
    context: Option<String>,
}

/// A line on a terminal, while something is being downloaded.
#[derive(Default)]
struct Downloads {
    running: BTreeSet<Remote>,
    done: usize,
    spinner: Option<ProgressBar>,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let root = workspace::find_root()?;
    let _lock = workspace::lock(&root, LockFor::Writing, console::say_waiting);
    let mut workspace = Workspace::open(root, ReadFrom::Disk, global.engines())?;
    let resolve = if args.update {
        Resolve::All
    } else {
        Resolve::Unlocked
    };
    start(&mut workspace, resolve)?;
    let against = match &args.against {
        Some(revision) => workspace.against(revision)?,
        None => Against::Folder,
    };
    let request = FetchRequest {
        environments: &args.environments,
        against: &against,
        wants_crds: args.crds,
        precedes_render: false,
    };
    let result = fetch(&workspace, &request)?;
    let mut lines = changes(&result);
    let is_outdated = !lines.is_empty();
    let state = if !is_outdated {
        ""
    } else if args.locked {
        " beget.lock is out of date."
    } else {
        workspace.write_lock(&result.lock)?;
        " Wrote beget.lock."
    };
    lines.push(format!("{}.{state}", tally(&result)));

    let mut problems = result.problems.clone();
    if args.crds && result.missing_crds.is_empty() {
        lines.push("No CRD is missing.".into());
    } else if args.crds {
        match workspace.save_crds(&result.missing_crds, args.context.as_deref()) {
            Ok(saved) => {
                lines.extend(saved.files.iter().map(|file| format!("Wrote {file}.")));
                problems.extend(saved.problems);
            }
            Err(problem) => problems.push(problem),
        }
    }
    let problems = tidy(problems);
    console::tell(&problems);
    for line in &lines {
        console::print(&format!("{}\n", inert(line)))?;
    }
    if has_errors(&problems) {
        return Ok(Exit::Failed);
    }
    if is_outdated && args.locked {
        console::say("Run this without --locked, and commit beget.lock.");
        return Ok(Exit::Stale);
    }
    Ok(Exit::Fine)
}

pub fn start(workspace: &mut Workspace, resolve: Resolve) -> Result<(), Problem> {
    let is_watched = io::stderr().is_terminal();
    let downloads = Mutex::new(Downloads::default());
    let observer = move |event: Event| {
        if is_watched {
            locked(&downloads).show(event);
        }
    };
    workspace.start_fetching(resolve, Box::new(observer))
}

/// It follows [`start`]. The render reports what has failed, as it asks the same sources.
pub fn before_render(
    workspace: &Workspace,
    environments: &[String],
    against: &Against,
) -> Result<(), Problem> {
    let request = FetchRequest {
        environments,
        against,
        wants_crds: false,
        precedes_render: true,
    };
    // Threads that have no download to wait for only slow the render.
    let result = if workspace.sources.are_nearly_cached() {
        workspace.fetch(&request)?
    } else {
        fetch(workspace, &request)?
    };
    let lines = changes(&result);
    if lines.is_empty() {
        return Ok(());
    }
    workspace.write_lock(&result.lock)?;
    for line in &lines {
        console::say(line);
    }
    console::say("Wrote beget.lock.");
    Ok(())
}

/// With more threads than cores, as most of them wait.
fn fetch(workspace: &Workspace, request: &FetchRequest) -> Result<FetchResult, Problem> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads::count_for_downloads())
        .stack_size(STACK_BYTES)
        .build();
    match pool {
        Ok(pool) => pool.install(|| workspace.fetch(request)),
        Err(_) => workspace.fetch(request),
    }
}

/// A line for each entry of the lock that differs.
fn changes(result: &FetchResult) -> Vec<String> {
    let old = &result.old_lock.0;
    let new = &result.lock.0;
    let remotes: BTreeSet<&Remote> = old.keys().chain(new.keys()).collect();
    let mut lines = Vec::new();
    for remote in remotes {
        match (old.get(remote), new.get(remote)) {
            (None, Some(pin)) => lines.push(format!("+ {remote}: {}", short_name(pin))),
            (Some(_), None) => lines.push(format!("- {remote}")),
            (Some(before), Some(after)) if before == after => {}
            (Some(before), Some(after)) if short_name(before) == short_name(after) => {
                lines.push(format!(
                    "~ {remote}: {}, with other content",
                    short_name(after)
                ));
            }
            (Some(before), Some(after)) => lines.push(format!(
                "~ {remote}: {} -> {}",
                short_name(before),
                short_name(after)
            )),
            (None, None) => {}
        }
    }
    lines
}

fn short_name(pin: &Pin) -> String {
    let revision = pin.revision.trim_start_matches("sha256:");
    if revision.is_empty() && pin.version.is_empty() {
        format!("{:.12}", pin.digest.trim_start_matches("sha256:"))
    } else if revision.is_empty() {
        pin.version.clone()
    } else if pin.version.is_empty() {
        format!("{revision:.12}")
    } else {
        format!("{}@{revision:.12}", pin.version)
    }
}

fn tally(result: &FetchResult) -> String {
    format!(
        "{}, {}",
        count(result.sources, "source"),
        count(result.downloads, "download")
    )
}

impl Downloads {
    fn show(&mut self, event: Event) {
        match event {
            Event::Started(remote) => {
                self.running.insert(remote.clone());
            }
            Event::Ended(remote) => {
                self.running.remove(remote);
                self.done += 1;
            }
        }
        let Some(first) = self.running.first() else {
            if let Some(spinner) = self.spinner.take() {
                spinner.finish_and_clear();
            }
            return;
        };
        let message = format!(
            "{} done, {} under way: {first}",
            self.done,
            self.running.len()
        );
        self.spinner
            .get_or_insert_with(new_spinner)
            .set_message(inert(&message).to_string());
    }
}

fn new_spinner() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} fetching, {wide_msg}").expect("a valid template");
    let spinner = ProgressBar::new_spinner().with_style(style);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}
