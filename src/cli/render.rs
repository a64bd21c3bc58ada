//! `beget render`.

use super::console::{self, Progress};
use super::review::{Conclusion, Review};
use super::{Exit, Global, Outcome, advice, fetch, usage};
use crate::pattern::Pattern;
use crate::plan::{Gate, Plan};
use crate::problem::{Code, Problem, has_errors};
use crate::render::Unvouched;
use crate::report::Format;
use crate::sources::Resolve;
use crate::sys::disk::LockFor;
use crate::sys::git::{Git, Snapshot, Version};
use crate::sys::write;
use crate::tree::Tree;
use crate::watch::Watcher;
use crate::workspace::{self, Against, PlanOptions, Planned, ReadFrom, Workspace};

const AFTER_HELP: &str = "\
Examples:
  beget render                                                    # Update the output
  beget render --diff                                             # Show what would change
  beget render --check --against origin/main... --deny data-loss  # Check a pull request";

#[derive(Clone, clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Render only these parents: Kind[.group]/[namespace/]name, with * as a wildcard
    #[arg(value_name = "PARENT")]
    parents: Vec<Pattern>,
    /// Render only this environment
    #[arg(long = "env", value_name = "E", value_delimiter = ',')]
    environments: Vec<String>,
    /// Write nothing, and exit 1 if the output is out of date
    #[arg(long)]
    check: bool,
    /// Compare with the output committed at REV; `REV...` is its merge base with HEAD
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Accept the frozen children that REV has too, as when promoting that branch
    #[arg(long, value_name = "REV", requires = "against")]
    trust: Option<String>,
    /// Read everything from Git's index, and exit 1 if the staged output is out of date
    #[arg(long)]
    staged: bool,
    /// First download the sources that are missing, and record them in beget.lock
    #[arg(long, conflicts_with = "staged")]
    fetch: bool,
    /// Render again whenever an input changes
    #[arg(long, conflicts_with_all = ["check", "staged", "thaw"])]
    watch: bool,
    #[command(flatten)]
    review: Review,
}

impl Args {
    fn writes(&self) -> bool {
        !self.check && !self.review.diff
    }

    fn refuse_a_gate_that_always_passes(&self) -> Result<(), Problem> {
        if self.check && !self.staged && !self.review.deny.is_empty() && self.against.is_none() {
            let hint = "a pull request holds its own output, so --deny would always pass; add `--against origin/main...`";
            return Err(usage("--deny with --check needs --against").hint(hint));
        }
        Ok(())
    }

    fn options<'a>(&'a self, workspace: &'a Workspace, against: &'a Against) -> PlanOptions<'a> {
        let mut options = self.review.options(against, &*workspace.files);
        options.parents = &self.parents;
        options.is_for_everything = self.parents.is_empty() && self.environments.is_empty();
        options.unvouched = self.unvouched();
        // With --staged, the index is checked and the folder is written.
        if self.writes() {
            options.destination = &*workspace.disk;
        }
        options
    }

    fn unvouched(&self) -> Unvouched {
        if self.against.is_none() {
            Unvouched::Accept
        } else if self.check || !self.review.deny.is_empty() {
            Unvouched::Refuse
        } else {
            Unvouched::Warn
        }
    }
}

pub fn run(args: &Args, global: Global) -> Outcome {
    if args.watch {
        return watch(args, global);
    }
    once(args, global).announce()
}

fn watch(args: &Args, global: Global) -> Outcome {
    // It shows the changes in full, not only their summary.
    let mut args = args.clone();
    args.review.format.get_or_insert(Format::Text);
    let mut watcher = Watcher::new(workspace::find_root()?)?;
    let mut last: Option<Conclusion> = None;
    loop {
        watcher.follow()?;
        let mut conclusion = once(&args, global);
        conclusion.advice.clear();
        if last.is_none_or(|last| is_worth_telling(&conclusion, &last)) {
            conclusion.announce()?;
            if !console::print("\n")? {
                return Ok(Exit::Fine);
            }
            console::say("Watching for changes. Ctrl-C stops.");
        }
        last = Some(conclusion);
        watcher.wait();
    }
}

/// A "no changes" would only push the last diff off the screen.
fn is_worth_telling(now: &Conclusion, last: &Conclusion) -> bool {
    now.problems != last.problems || (now.has_news && now.report != last.report)
}

fn once(args: &Args, global: Global) -> Conclusion {
    super::catching_panics(|| render(args, global))
        .unwrap_or_else(|problems| args.review.failure(problems))
}

fn render(args: &Args, global: Global) -> Result<Conclusion, Vec<Problem>> {
    let review = &args.review;
    args.refuse_a_gate_that_always_passes()?;
    let root = workspace::find_root()?;
    let purpose = if args.writes() || args.fetch {
        LockFor::Writing
    } else {
        LockFor::Reading
    };
    let _lock = workspace::lock(&root, purpose, console::say_waiting);
    let from = if args.staged {
        ReadFrom::Index
    } else {
        ReadFrom::Disk
    };
    let mut workspace = Workspace::open(root, from, global.engines())?;
    if args.fetch {
        fetch::start(&mut workspace, Resolve::Unlocked)?;
    }
    let environments = workspace.environments_with_output(&args.environments)?;
    let gate = Gate {
        deny: &review.deny,
        allow: &review.allow,
        environments: &environments,
        configured: &workspace.config.environments,
    };

    let against = against(&workspace, args)?;
    if args.fetch {
        fetch::before_render(&workspace, &args.environments, &against)?;
    }
    let trusted = trusted_output(&workspace, args)?;
    let mut options = args.options(&workspace, &against);
    options.trusted = trusted.as_ref().map(|output| output as &dyn Tree);
    let Planned {
        mut plans,
        mut problems,
    } = workspace.plan(&gate, &options);
    for plan in &mut plans {
        judge_staleness(plan, args);
    }
    if !has_errors(&problems) {
        problems.extend(workspace.abandoned_output());
    }
    let conclusion = review.conclude(&plans, problems, &gate);
    if conclusion.exit != Exit::Fine {
        return Ok(conclusion);
    }
    if args.writes() {
        write(&workspace, &plans)?;
    }
    Ok(with_advice(
        conclusion,
        &plans,
        args,
        &workspace.config.output,
    ))
}

fn against(workspace: &Workspace, args: &Args) -> Result<Against, Problem> {
    if let Some(revision) = &args.against {
        return workspace.against(revision);
    }
    if args.review.deny.is_empty() {
        return Ok(Against::Folder);
    }
    // The index holds its own output, so a gate on it would always pass.
    if args.staged
        && let Some(head) = workspace.head()?
    {
        return Ok(Against::Revision(head));
    }
    Ok(Against::FolderOrHead)
}

/// The changes are those of the inputs, so an edit of the output alone is in none of them.
fn judge_staleness(plan: &mut Plan, args: &Args) {
    if args.writes() {
        plan.is_stale = false;
    }
    // A check fails on it anyway, and names the files.
    if plan.is_stale && !args.check && !args.staged {
        let message = format!(
            "the output of `{}` is not what its inputs give",
            plan.environment
        );
        let warning = Problem::new(Code::NotCompared, message).hint("run `beget render`");
        plan.blind_spots.push(warning.into());
    }
}

fn trusted_output(workspace: &Workspace, args: &Args) -> Result<Option<Snapshot>, Problem> {
    let Some(revision) = &args.trust else {
        return Ok(None);
    };
    let commit = Git::find(&workspace.root)?.resolve(revision)?;
    Ok(Some(workspace.output_at(Version::Commit(commit))))
}

fn write(workspace: &Workspace, plans: &[Plan]) -> Result<(), Problem> {
    let edits: Vec<_> = plans.iter().flat_map(|plan| &plan.edits.folders).collect();
    let progress = Progress::new("writing");
    write::apply(
        &workspace.root,
        &workspace.config.output,
        &edits,
        &|total| progress.step(total),
    )
}

fn with_advice(
    mut conclusion: Conclusion,
    plans: &[Plan],
    args: &Args,
    output: &str,
) -> Conclusion {
    let is_outdated = plans.iter().any(|plan| !plan.outdated.is_empty());
    if is_outdated && (args.check || args.staged) {
        let checked = match (args.staged, args.writes()) {
            (false, _) => advice::Checked::Folder,
            (true, false) => advice::Checked::Index,
            (true, true) => advice::Checked::IndexWithFolderWritten,
        };
        conclusion.exit = Exit::Stale;
        conclusion.advice = advice::outdated(plans, checked, output);
    } else if args.writes() {
        conclusion.advice.extend(advice::rewritten(plans));
    }
    conclusion
}
