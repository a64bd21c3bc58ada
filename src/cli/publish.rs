//! `beget publish`.

use std::path::PathBuf;

use super::review::{Conclusion, Review};
use super::{Exit, Global, Outcome, console};
use crate::config::Environment;
use crate::plan::Gate;
use crate::problem::{Code, Problem, has_errors};
use crate::publish::{
    Archive, Branch, BranchOptions, Permission, PublishAttempt, PublishTarget, Registry, Scheme,
};
use crate::risk::Risk;
use crate::sys::git::Git;
use crate::workspace::{self, Planned, ReadFrom, Workspace};

/// What is published is applied with no further review, so these need an approval.
const ALWAYS_DENIED: [Risk; 2] = [Risk::DataLoss, Risk::Rejected];
/// How often to render again after losing a race.
const MOST_ATTEMPTS: usize = 5;

const AFTER_HELP: &str = "\
Examples:
  beget publish --env prod --branch rendered/prod --push origin    # Commit to a branch
  beget publish --env prod --oci registry.example.com/prod:latest  # Push an artifact

The risks data-loss and rejected are always denied, unless allowed.";

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("target").required(true).args(["branch", "oci", "archive"]))]
#[command(after_help = AFTER_HELP)]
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

/// What a run concluded, and where the output now is if it was published.
struct Ending {
    conclusion: Conclusion,
    published: Option<String>,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let ending = publish(args, global).unwrap_or_else(|problems| Ending {
        conclusion: args.review.failure(problems),
        published: None,
    });
    let exit = ending.conclusion.announce()?;
    if let Some(line) = ending.published {
        if args.review.is_text() {
            console::print(&format!("{line}\n"))?;
        } else {
            console::say(&line);
        }
    }
    Ok(exit)
}

fn publish(args: &Args, global: Global) -> Result<Ending, Vec<Problem>> {
    // A branch records its source commit, so it gets exactly what that commit renders to.
    let Some(name) = &args.branch else {
        let workspace = global.open(ReadFrom::Disk)?;
        let environment = workspace.one_environment(args.environment.as_deref())?;
        let mut target = registry_or_archive(args, environment.folder()?)?;
        return publish_to(&mut *target, &workspace, environment, &args.review);
    };
    let git = Git::find(&workspace::find_root()?)?;
    let source = git.resolve("HEAD")?;
    let workspace = global.open(ReadFrom::Commit(source.clone()))?;
    let environment = workspace.one_environment(args.environment.as_deref())?;
    let options = BranchOptions {
        name,
        remote: args.push.as_deref(),
        source,
        rollback: args.rollback,
    };
    environment.folder()?;
    let mut branch = Branch::new(&workspace, environment, git, options)?;
    publish_to(&mut branch, &workspace, environment, &args.review)
}

fn registry_or_archive(args: &Args, folder: &str) -> Result<Box<dyn PublishTarget>, Problem> {
    let Some(reference) = &args.oci else {
        return Ok(Box::new(Archive::new(
            args.archive.clone().unwrap_or_default(),
            folder,
        )));
    };
    let access = if args.review.diff {
        Permission::Pull
    } else {
        Permission::Push
    };
    let scheme = if args.plain_http {
        Scheme::PlainHttp
    } else {
        Scheme::Https
    };
    Ok(Box::new(Registry::new(reference, folder, access, scheme)?))
}

fn publish_to(
    target: &mut dyn PublishTarget,
    workspace: &Workspace,
    environment: &Environment,
    review: &Review,
) -> Result<Ending, Vec<Problem>> {
    let deny = [&ALWAYS_DENIED[..], &review.deny].concat();
    let gate = Gate {
        deny: &deny,
        allow: &review.allow,
        environments: &[environment],
        configured: &workspace.config.environments,
    };
    for _ in 0..MOST_ATTEMPTS {
        let current = target.read()?;
        let against = target.against()?;
        let Planned {
            plans,
            mut problems,
        } = workspace.plan(&gate, &review.options(&against, &*current));
        let plan = &plans[0];
        if !has_errors(&problems) {
            problems.extend(target.check(&plan.edits));
        }
        let conclusion = review.conclude(&plans, problems, &gate);
        if conclusion.exit != Exit::Fine || review.diff {
            return Ok(Ending {
                conclusion,
                published: None,
            });
        }
        match target.update(&plan.edits, &crate::report::tally(plan))? {
            PublishAttempt::Published(line) => {
                return Ok(Ending {
                    conclusion,
                    published: Some(line),
                });
            }
            PublishAttempt::LostRace => {
                console::say("Another publisher was first. Rendering again.")
            }
        }
    }
    let message = format!("lost the race {MOST_ATTEMPTS} times, and published nothing");
    Err(Problem::new(Code::Publish, message)
        .hint("run it again")
        .into())
}
