//! The command line: a file for each command. This is the only code that prints or exits.

mod advice;
mod console;
mod drift;
mod editors;
mod expand;
mod explain;
mod fetch;
mod init;
mod publish;
mod render;
mod review;
mod schema;
mod serve;
mod test;

use std::os::fd::AsFd;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::engines::Starlark;
use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::sys::{process, threads};
use crate::workspace::{self, Engines, ReadFrom, Workspace};

/// Room for the checks on values that nest to their limit.
const STACK_BYTES: usize = 16 << 20;

/// Expands Kubernetes custom resources into plain manifests offline, checks them and shows the diff.
#[derive(Parser)]
#[command(name = "beget", version, max_term_width = 110)]
#[command(
    after_help = "Start with `beget init`. `beget COMMAND --help` has examples.\n\nExit codes: 0 fine, 1 out of date, drift or a failed test, 2 bad input or any failure, 3 a denied risk."
)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR")]
    directories: Vec<PathBuf>,
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, Copy, clap::Args)]
struct Global {
    /// Refuse every generator that runs a program or opens a socket
    #[arg(long, global = true, display_order = 90)]
    hermetic: bool,
    /// Run Helm and Kustomize anew, and keep none of their results
    #[arg(long, global = true, display_order = 90)]
    no_cache: bool,
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        display_order = 91
    )]
    color: clap::ColorChoice,
}

#[derive(Subcommand)]
enum Command {
    /// Bring the output up to date, or show what would change
    Render(render::Args),
    /// Print the objects that `render` would write, as one stream
    Expand(expand::Args),
    /// Download the charts, artifacts and Git revisions that the inputs name, and record them in beget.lock
    Fetch(fetch::Args),
    /// Put an environment's output on a branch, in a registry or in an archive
    Publish(publish::Args),
    /// Compare a cluster with what beget renders, and change nothing
    Drift(drift::Args),
    /// Answer Metacontroller's sync requests with the same generators
    Serve(serve::Args),
    /// Write a starter repository
    Init(init::Args),
    /// Run the fixture tests of your kinds
    Test(test::Args),
    /// Describe a kind or one of its fields
    Explain(explain::Args),
    /// Print a kind's JSON Schema, its CRD or its controller
    Schema(schema::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  beget completions zsh  # Save it as _beget in a folder of $fpath"
    )]
    Completions { shell: clap_complete::Shell },
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Fine = 0,
    Stale = 1,
    Failed = 2,
    Denied = 3,
}

/// Problems that end a command, and are yet to be printed.
type Outcome = Result<Exit, Vec<Problem>>;

/// Runs beget with the process's arguments.
pub fn main() -> ExitCode {
    if process::worker::is_this_process() {
        Starlark::work(std::io::stdout().as_fd());
        // A worker that does well is killed when it is no longer needed.
        return ExitCode::FAILURE;
    }
    process::keep_executable();
    let cli = Cli::parse();
    console::set_color(cli.global.color);
    // Without threads of its own, rayon works on this one.
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads::count())
        .stack_size(STACK_BYTES)
        .build_global()
        .ok();
    let exit = match catching_panics(|| run(cli)) {
        Ok(exit) => exit,
        Err(problems) => console::fail(problems),
    };
    ExitCode::from(exit as u8)
}

fn catching_panics<T>(work: impl FnOnce() -> Result<T, Vec<Problem>>) -> Result<T, Vec<Problem>> {
    match panic::catch_unwind(AssertUnwindSafe(work)) {
        Ok(outcome) => outcome,
        Err(_) => {
            let message = "beget has a bug; please report it with the lines above";
            Err(Problem::new(Code::Internal, message).into())
        }
    }
}

fn run(cli: Cli) -> Outcome {
    for directory in &cli.directories {
        enter(directory)?;
    }
    let global = cli.global;
    match cli.command {
        Command::Render(args) => render::run(&args, global),
        Command::Expand(args) => expand::run(&args, global),
        Command::Fetch(args) => fetch::run(&args, global),
        Command::Publish(args) => publish::run(&args, global),
        Command::Drift(args) => drift::run(&args, global),
        Command::Serve(args) => serve::run(&args, global),
        Command::Init(args) => init::run(&args),
        Command::Test(args) => test::run(&args, global),
        Command::Explain(args) => explain::run(&args),
        Command::Schema(args) => schema::run(&args, global),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "beget", &mut script);
            console::print(&String::from_utf8_lossy(&script))?;
            Ok(Exit::Fine)
        }
    }
}

/// As with `git -C`, an empty path changes nothing.
fn enter(directory: &Path) -> Result<(), Problem> {
    if directory.as_os_str().is_empty() {
        return Ok(());
    }
    std::env::set_current_dir(directory)
        .map_err(|error| Problem::io("enter", &directory.to_string_lossy(), &error))
}

impl Global {
    fn engines(self) -> Engines {
        if self.hermetic {
            Engines::Hermetic
        } else if self.no_cache {
            Engines::Uncached
        } else {
            Engines::All
        }
    }

    fn open(self, from: ReadFrom) -> Result<Workspace, Vec<Problem>> {
        Workspace::open(workspace::find_root()?, from, self.engines())
    }
}

fn no_schema(of: &GroupKind) -> Problem {
    usage(format!("`{of}` has no schema"))
        .hint("give the kind a `schema` in beget.yaml, or put its CRD in `crds`")
}

fn usage(message: impl Into<String>) -> Problem {
    Problem::new(Code::Usage, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Cli::command().get_subcommands() {
            let name = command.get_name();
            let help = command.get_after_help().expect(name).to_string();
            let lines = help.lines().filter_map(|line| line.split_once(" # "));
            let examples: Vec<&str> = lines.map(|(example, _)| example).collect();
            assert!(!examples.is_empty(), "{name}");
            for example in examples {
                let words: Vec<&str> = example.split_whitespace().collect();
                assert_eq!(words[..2], ["beget", name]);
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
