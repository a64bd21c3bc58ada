//! `beget publish`.

use std::path::PathBuf;

use super::console::{self, Progress};
use super::render::{Review, Verdict};
use super::{Exit, Global, Outcome};
use crate::plan::{Gate, Request};
use crate::problem::{Code, Problem};
use crate::publish::{Access, Archive, Attempt, Branch, BranchOptions, Registry, Scheme, Target};
use crate::risk::Risk;
use crate::sys::git::{Git, Version};
use crate::workspace::{self, Origin};

/// How often to render again after losing a race.
const MOST_ATTEMPTS: usize = 5;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).args(["branch", "oci", "archive"]))]
#[command(after_help = "The risks data-loss and rejected are always denied, unless allowed.")]
pub struct Args {
    /// The environment, if there are several
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// Commit what HEAD renders to this branch, at the output's usual path
    #[arg(long, value_name = "B")]
    branch: Option<String>,
    /// Update the branch on this remote rather than here
    #[arg(long, value_name = "REMOTE", conflicts_with_all = ["oci", "archive"])]
    push: Option<String>,
    /// Publish even if the branch was last published from a commit that HEAD does not descend from
    #[arg(long, conflicts_with_all = ["oci", "archive"])]
    rollback: bool,
    /// Push an artifact to registry/repository:tag
    #[arg(long, value_name = "REF")]
    oci: Option<String>,
    /// Reach a registry that is not on loopback without TLS
    #[arg(long, conflicts_with_all = ["branch", "archive"])]
    plain_http: bool,
    /// Write a .tar.gz file
    #[arg(long, value_name = "FILE")]
    archive: Option<PathBuf>,
    #[command(flatten)]
    review: Review,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let (verdict, result) =
        publish(args, global).unwrap_or_else(|problems| (args.review.failure(problems), None));
    let exit = verdict.announce()?;
    match result {
        Some(line) if args.review.is_text() => drop(console::print(&format!("{line}\n"))?),
        Some(line) => console::say(&line),
        None => {}
    }
    Ok(exit)
}

fn publish(args: &Args, global: Global) -> Result<(Verdict, Option<String>), Vec<Problem>> {
    let review = &args.review;
    // A branch records its source commit, so it gets exactly what that commit renders to.
    let git = args
        .branch
        .as_ref()
        .map(|_| Git::find(&workspace::find_root()?))
        .transpose()?;
    let source = git.as_ref().map(|git| git.resolve("HEAD")).transpose()?;
    let workspace = global.open(source.clone().map_or(Origin::Disk, Origin::Commit))?;
    let environment = workspace.one_environment(args.environment.as_deref())?;
    let folder = environment.folder()?;
    let access = if review.diff {
        Access::Pull
    } else {
        Access::Push
    };
    let mut target: Box<dyn Target> =
        match (git.zip(source), &args.branch, &args.oci, &args.archive) {
            (Some((git, source)), Some(name), ..) => Box::new(Branch::new(
                &workspace,
                environment,
                git,
                BranchOptions {
                    name,
                    remote: args.push.as_deref(),
                    source,
                    rollback: args.rollback,
                },
            )?),
            (_, _, Some(reference), _) => {
                let scheme = if args.plain_http {
                    Scheme::PlainHttp
                } else {
                    Scheme::Https
                };
                Box::new(Registry::new(reference, folder, access, scheme)?)
            }
            (.., file) => Box::new(Archive::new(file.clone().unwrap_or_default(), folder)),
        };
    let deny: Vec<Risk> = [Risk::DataLoss, Risk::Rejected]
        .iter()
        .chain(&review.deny)
        .copied()
        .collect();
    let (gate, head) = (
        Gate {
            deny: &deny,
            allow: &review.allow,
            environments: &[environment],
        },
        workspace.output_at(Version::Head),
    );
    for _ in 0..MOST_ATTEMPTS {
        let (current, progress) = (target.read()?, Progress::new(&environment.name));
        let request = Request {
            select: None,
            thaw: &review.thaw,
            allow_empty: review.allow_empty,
            outputs: &[&*current],
            fallbacks: &[&head],
            progress: &|total| progress.step(total),
        };
        let mut plans = [workspace.plan(environment, &request)];
        drop(progress);
        let mut problems = workspace.problems(&mut plans);
        if !crate::problem::has_errors(&problems) {
            problems.extend(target.check(&plans[0].edits[0]));
            problems.extend(workspace.stale_approvals(&gate, &plans));
        }
        let verdict = review.judge(&plans, problems, &gate, false);
        if verdict.exit != Exit::Fine || review.diff {
            return Ok((verdict, None));
        }
        match target.update(&plans[0].edits[0], &crate::report::tally(&plans[0]))? {
            Attempt::Published(result) => return Ok((verdict, Some(result))),
            Attempt::LostRace => console::say("Another publisher was first. Rendering again."),
        }
    }
    Err(Problem::new(
        Code::Publish,
        format!("lost the race {MOST_ATTEMPTS} times, and published nothing"),
    )
    .hint("run it again")
    .into())
}
