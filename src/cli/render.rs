//! `beget render`.

use super::console::{self, Progress};
use super::{Exit, Global, Outcome, usage};
use crate::config::Environment;
use crate::object::Id;
use crate::pattern::Pattern;
use crate::plan::{Gate, Plan, Request, Selection};
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::report::{Format, Report};
use crate::risk::{Approval, Risk};
use crate::sys::git::{Git, Version};
use crate::sys::write;
use crate::text::count;
use crate::tree::Tree;
use crate::watch::Watcher;
use crate::workspace::{self, Origin, Workspace};

#[derive(clap::Args)]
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
    /// Read everything from Git's index, and exit 1 if the staged output is out of date
    #[arg(long)]
    staged: bool,
    /// Render again whenever an input changes
    #[arg(long, conflicts_with_all = ["check", "staged", "thaw"])]
    watch: bool,
    #[command(flatten)]
    review: Review,
}

/// What `render` and `publish` share.
#[derive(clap::Args)]
pub struct Review {
    /// Print what would change, and write nothing
    #[arg(long)]
    pub diff: bool,
    /// How to print the changes [default: text]
    #[arg(long)]
    format: Option<Format>,
    /// Fold and cut nothing in the diff
    #[arg(long)]
    full: bool,
    /// Expand a frozen parent anew
    #[arg(long, value_name = "PARENT")]
    pub thaw: Vec<Pattern>,
    /// Exit 3 and write nothing if a change has one of these risks: data-loss, rejected, rerun, restart, access
    #[arg(long, value_name = "RISK", value_delimiter = ',')]
    pub deny: Vec<Risk>,
    /// Approve a risk, for all parents or for one
    #[arg(long, value_name = "RISK[=PARENT]", value_delimiter = ',')]
    pub allow: Vec<Approval>,
    /// Let an environment be left with no objects
    #[arg(long)]
    pub allow_empty: bool,
}

/// What a run found, and what it has to say.
pub struct Verdict {
    pub exit: Exit,
    pub problems: Vec<Problem>,
    pub report: String,
}

impl Review {
    /// Judges plans. With an error among the problems, the report has only the problems.
    pub fn judge(
        &self,
        plans: &[Plan],
        mut problems: Vec<Problem>,
        gate: &Gate,
        shows_diff: bool,
    ) -> Verdict {
        let parents = || plans.iter().flat_map(|plan| &plan.parents);
        if !has_errors(&problems) {
            problems.extend(unmatched(&self.thaw, parents).into_iter().map(|problem| {
                problem.with_note("--thaw counts only the parents that are being rendered")
            }));
        }
        let (mut exit, plans) = if has_errors(&problems) {
            (Exit::Failed, &[][..])
        } else {
            (Exit::Fine, plans)
        };
        for denial in gate.denials(plans) {
            exit = Exit::Denied;
            problems.push(denial);
        }
        let problems = tidy(problems);
        let (report, style) = (
            Report {
                plans,
                problems: &problems,
                gate,
            },
            console::style(self.full),
        );
        let report = if shows_diff || self.diff || self.format.is_some() {
            report.write(self.format.unwrap_or_default(), style)
        } else {
            report.summary(style)
        };
        Verdict {
            exit,
            problems,
            report,
        }
    }

    /// A failure is still reported in the format that was asked for.
    pub fn failure(&self, problems: Vec<Problem>) -> Verdict {
        self.judge(&[], problems, &Gate::default(), false)
    }

    /// Whether stdout is for people, so that more lines may follow the report.
    pub fn is_text(&self) -> bool {
        self.format.unwrap_or_default() == Format::Text
    }
}

impl Verdict {
    pub fn announce(&self) -> Outcome {
        // A denial makes sense only after the report.
        let (denials, others): (Vec<_>, Vec<_>) = self
            .problems
            .iter()
            .cloned()
            .partition(|problem| problem.code == Code::Denied);
        console::tell(&others);
        console::print(&self.report)?;
        console::tell(&denials);
        Ok(self.exit)
    }
}

fn unmatched<'a, I: Iterator<Item = &'a Id>>(
    patterns: &[Pattern],
    parents: impl Fn() -> I,
) -> Vec<Problem> {
    let problem = |pattern: &Pattern| {
        usage(format!("no parent matches `{pattern}`"))
            .hint("a parent is named Kind/name or Kind/namespace/name")
    };
    patterns
        .iter()
        .filter(|pattern| !parents().any(|id| pattern.matches(id)))
        .map(problem)
        .collect()
}

pub fn run(args: &Args, global: Global) -> Outcome {
    if args.watch {
        return watch(args, global);
    }
    let (verdict, advice) =
        once(args, global).unwrap_or_else(|problems| (args.review.failure(problems), Vec::new()));
    let exit = verdict.announce()?;
    advice.iter().for_each(|line| console::say(line));
    Ok(exit)
}

fn watch(args: &Args, global: Global) -> Outcome {
    let mut watcher = Watcher::new(workspace::find_root()?)?;
    let mut last: Option<Verdict> = None;
    loop {
        watcher.follow()?;
        let verdict = once(args, global).map_or_else(
            |problems| args.review.failure(problems),
            |(verdict, _)| verdict,
        );
        let is_news = |last: &Verdict| {
            last.problems != verdict.problems
                || (last.report != verdict.report
                    && verdict
                        .report
                        .lines()
                        .any(|line| !line.contains("no changes")))
        };
        if last.as_ref().is_none_or(is_news) {
            verdict.announce()?;
            if !console::print("\n")? {
                return Ok(Exit::Fine);
            }
            console::say("Watching for changes. Ctrl-C stops.");
        }
        last = Some(verdict);
        watcher.wait();
    }
}

/// Gives the verdict, and what to do about output that is out of date.
fn once(args: &Args, global: Global) -> Result<(Verdict, Vec<String>), Vec<Problem>> {
    let review = &args.review;
    if args.check && !review.deny.is_empty() && args.against.is_none() {
        let problem = usage("--deny with --check needs --against");
        return Err(problem
            .hint("a pull request holds its own output, so the gate would always pass; add `--against origin/main...`")
            .into());
    }
    let (root, writes) = (workspace::find_root()?, !args.check && !review.diff);
    let _turn = workspace::take_turn(&root, writes, || {
        console::say("Waiting for another run of beget in this folder.")
    });
    let workspace = Workspace::open(
        root,
        if args.staged {
            Origin::Index
        } else {
            Origin::Disk
        },
        global.hermetic,
    )?;
    let environments = selected(&workspace, &args.environments)?;
    let revision = args
        .against
        .as_ref()
        .map(|revision| {
            workspace
                .output_at(Version::Commit(
                    Git::find(&workspace.root)?.resolve(revision)?,
                ))
                .opened()
        })
        .transpose()?;
    // The first is what changes are told against, and the last is what is written.
    let mut outputs: Vec<&dyn Tree> = revision.iter().map(|tree| tree as &dyn Tree).collect();
    let checked = outputs.len();
    outputs.push(&*workspace.files);
    if args.staged && writes {
        outputs.push(&*workspace.disk);
    }
    let (head, selects) = (workspace.output_at(Version::Head), |parent: Option<&Id>| {
        parent.is_some_and(|id| args.parents.iter().any(|pattern| pattern.matches(id)))
    });
    let select = (!args.parents.is_empty()).then_some(&selects as &Selection);
    let plan = |environment: &&Environment| {
        let progress = Progress::new(&environment.name);
        let request = Request {
            select,
            thaw: &review.thaw,
            allow_empty: review.allow_empty,
            outputs: &outputs,
            fallbacks: &[&head],
            progress: &|total| progress.step(total),
        };
        workspace.plan(environment, &request)
    };
    let mut plans: Vec<Plan> = environments.iter().map(plan).collect();
    let mut problems = workspace.problems(&mut plans);
    let gate = Gate {
        deny: &review.deny,
        allow: &review.allow,
        environments: &environments,
    };
    if !has_errors(&problems) {
        problems.extend(unmatched(&args.parents, || {
            plans.iter().flat_map(|plan| &plan.parents)
        }));
        problems.extend(if select.is_none() {
            workspace.stale_approvals(&gate, &plans)
        } else {
            Vec::new()
        });
        problems.extend(workspace.abandoned_output());
        for plan in plans
            .iter()
            .filter(|plan| plan.edits[0].is_first && !review.deny.is_empty())
        {
            let warning = Problem::new(
                Code::NoBaseline,
                format!(
                    "`{}` has no earlier output here, so --deny cannot see what goes",
                    plan.environment
                ),
            );
            problems.push(warning.hint(
                "that is right for a new environment; after deleting or moving its output, look for removals yourself",
            ));
        }
    }
    let mut verdict = review.judge(&plans, problems, &gate, args.watch);
    if verdict.exit != Exit::Fine {
        return Ok((verdict, Vec::new()));
    }
    if writes {
        let edits: Vec<_> = plans
            .iter()
            .filter_map(|plan| plan.edits.last())
            .flat_map(|edits| &edits.folders)
            .collect();
        let progress = Progress::new("writing");
        write::apply(
            &workspace.root,
            &workspace.config.output,
            &edits,
            &|total| progress.step(total),
        )?;
    }
    let mut advice = Vec::new();
    let mut outdated = plans
        .iter()
        .flat_map(|plan| plan.edits[checked].files())
        .map(|(path, _)| path)
        .peekable();
    if (args.check || args.staged) && outdated.peek().is_some() {
        verdict.exit = Exit::Stale;
        advice.extend(outdated.by_ref().take(5).map(|path| format!("  {path}")));
        let (rest, output) = (outdated.count(), &workspace.config.output);
        advice.insert(
            0,
            format!(
                "The {}output is out of date in {}:",
                if args.staged { "staged " } else { "" },
                count(advice.len() + rest, "file")
            ),
        );
        advice.extend((rest > 0).then(|| "  …".into()));
        advice.push(match (args.staged, writes) {
            (true, true) => {
                format!("The folder is now up to date. Run `git add {output}`, and commit again.")
            }
            (true, false) => {
                format!("Run `beget render --staged` and `git add {output}`, and commit again.")
            }
            (false, _) => "Run `beget render`, and commit the result.".into(),
        });
    } else if writes && plans.iter().all(|plan| plan.changes.is_empty()) {
        let rewritten = plans
            .iter()
            .filter_map(|plan| plan.edits.last())
            .filter(|edits| !edits.is_first)
            .flat_map(|edits| edits.files())
            .count();
        advice.extend((rewritten > 0).then(|| {
            format!(
                "Rewrote {} in the folder to match.",
                count(rewritten, "file")
            )
        }));
    }
    Ok((verdict, advice))
}

fn selected<'a>(
    workspace: &'a Workspace,
    names: &[String],
) -> Result<Vec<&'a Environment>, Problem> {
    for name in names {
        workspace.config.environment(name)?.folder()?;
    }
    let is_selected = |environment: &&Environment| {
        environment.output.is_some() && (names.is_empty() || names.contains(&environment.name))
    };
    let environments: Vec<_> = workspace
        .config
        .environments
        .iter()
        .filter(is_selected)
        .collect();
    if environments.is_empty() {
        Err(usage("every environment has `output: false`")
            .hint("use `beget expand` or `beget serve`"))
    } else {
        Ok(environments)
    }
}
