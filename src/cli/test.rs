//! `beget test`.

use super::{Exit, Global, Outcome, console};
use crate::fixtures::{self, Case, Mode, Verdict};
use crate::problem::{Problem, tidy};
use crate::report::inert;
use crate::text::count;
use crate::workspace::ReadFrom;

const AFTER_HELP: &str = "\
Examples:
  beget test                   # Run every case in tests/
  beget test --update website  # Accept one case's new result";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Run only these cases, with * as a wildcard
    #[arg(value_name = "CASE")]
    cases: Vec<String>,
    /// Write what the generator gives now as what is expected
    #[arg(long)]
    update: bool,
    /// The environment for cases that name none. The default is the first by name, without any kind's `ref`
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let workspace = global.open(ReadFrom::Disk)?;
    let folders = fixtures::find(&*workspace.disk, &args.cases)?;
    let mode = if args.update {
        Mode::Update
    } else {
        Mode::Compare
    };
    let mut failed = 0;
    let mut is_broken = false;
    for folder in &folders {
        let case = Case {
            workspace: &workspace,
            folder,
            environment: args.environment.as_deref(),
        };
        let verdict = match case.run(mode) {
            Ok(verdict) => verdict,
            Err(problems) => {
                is_broken = true;
                console::tell(&tidy(problems));
                Verdict::Failed(Vec::new())
            }
        };
        if let Verdict::Failed(_) = verdict {
            failed += 1;
        }
        print(folder, &verdict)?;
    }
    console::print(&format!(
        "\n{} passed, {failed} failed\n",
        count(folders.len() - failed, "test")
    ))?;
    if is_broken {
        return Ok(Exit::Failed);
    }
    if failed == 0 {
        return Ok(Exit::Fine);
    }
    if mode == Mode::Compare {
        console::say("If the new result is right, run `beget test --update`.");
    }
    Ok(Exit::Stale)
}

fn print(folder: &str, verdict: &Verdict) -> Result<(), Problem> {
    let text = match verdict {
        Verdict::Passed => format!("ok     {}\n", inert(folder)),
        Verdict::Failed(complaints) => {
            let mut text = format!("FAILED {}\n", inert(folder));
            for line in complaints {
                text += &format!("  {}\n", inert(line));
            }
            text
        }
    };
    console::print(&text)?;
    Ok(())
}
