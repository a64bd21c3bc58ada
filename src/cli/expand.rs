//! `beget expand`: a filter, and a KRM function.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Exit, Global, Outcome, console, usage};
use crate::input::{self, Input};
use crate::krm::{ResourceList, STDIN};
use crate::problem::{Problem, has_errors, tidy};
use crate::render::Selection;
use crate::sys::disk::{LockFor, read_limited};
use crate::tree::is_within;
use crate::workspace::{self, Given, ReadFrom, Shown, Workspace};

const AFTER_HELP: &str = "\
Examples:
  beget expand parents/demo/website.yaml  # Print one file's children
  beget expand --env prod --preview       # Print all of prod, with its previews";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Files or folders of parents, or - for stdin. The default is all inputs
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The environment, if there are several
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// Print the children of previewed parents too
    #[arg(long)]
    preview: bool,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let _lock = workspace::lock(&workspace::find_root()?, LockFor::Reading, || ());
    let workspace = global.open(ReadFrom::Disk)?;
    let mut given = Given::default();
    let mut names = BTreeSet::new();
    for file in &args.files {
        let inside = path_in_repository(&workspace, file);
        // Such a folder only selects among the repository's inputs.
        let is_own_folder = inside.is_some() && file.is_dir();
        let name = inside.unwrap_or_else(|| name_outside(file));
        if !names.insert(name.clone()) || is_own_folder {
            continue;
        }
        let bytes = read(file).map_err(|error| Problem::io("read", &name, &error))?;
        if args.files.len() == 1
            && let Some(list) = ResourceList::read(&name, &bytes)
        {
            return function(&workspace, args, &list);
        }
        given
            .inputs
            .extend(input::parse(&name, &bytes, &mut given.problems));
    }
    filter(&workspace, args, given, &names)
}

/// Prints the objects of the inputs in the files and folders `names`, or of all.
fn filter(workspace: &Workspace, args: &Args, given: Given, names: &BTreeSet<String>) -> Outcome {
    let environment = workspace.one_environment(args.environment.as_deref())?;
    let is_flux = environment.flux.is_some();
    // There, a file only selects among what Flux applies.
    let mut all = if is_flux {
        Given::default()
    } else {
        workspace.beside_repository(environment, given)
    };
    let is_empty = |name: &&String| {
        !all.inputs
            .iter()
            .any(|input| is_within(input.source.file(), name))
    };
    // Piped into `kubectl apply --prune`, nothing at all would mean a great deal.
    if !is_flux
        && !has_errors(&all.problems)
        && let Some(name) = names.iter().find(is_empty)
    {
        all.problems
            .push(usage(format!("`{name}` holds no inputs")));
    }
    let is_named = |input: &Input| {
        names
            .iter()
            .any(|name| is_within(input.source.file(), name))
    };
    let selection = if names.is_empty() {
        Selection::All
    } else {
        Selection::Inputs(&is_named)
    };
    let shown = if args.preview {
        Shown::WithPreviews
    } else {
        Shown::Written
    };
    let expanded = workspace.expand(environment, all, selection, shown);
    if has_errors(&expanded.problems) {
        return Err(expanded.problems);
    }
    if is_flux && !names.is_empty() && expanded.manifests.is_empty() {
        return Err(usage(format!(
            "`{}` applies nothing from these files",
            environment.name
        ))
        .into());
    }
    let stream = expanded.stream();
    console::tell(&tidy(expanded.problems));
    console::print(&stream)?;
    Ok(Exit::Fine)
}

/// Replaces the parents in a `ResourceList` by their children.
fn function(workspace: &Workspace, args: &Args, list: &ResourceList) -> Outcome {
    let environment =
        workspace.one_environment(args.environment.as_deref().or(list.environment()))?;
    if environment.flux.is_some() {
        environment.folder()?;
    }
    let mut given = Given::default();
    given.inputs = list.inputs(environment, &mut given.problems);
    let all = workspace.beside_repository(environment, given);
    let is_listed_parent =
        |input: &Input| input.source.file() == list.file() && environment.expands(&input.object.id);
    let expanded = workspace.expand(
        environment,
        all,
        Selection::Inputs(&is_listed_parent),
        Shown::Written,
    );
    let children = expanded
        .manifests
        .iter()
        .map(|child| child.object().value)
        .collect();
    let problems = tidy(expanded.problems);
    console::tell(&problems);
    console::print(&list.reply(environment, children, &problems))?;
    Ok(if has_errors(&problems) {
        Exit::Failed
    } else {
        Exit::Fine
    })
}

fn is_stdin(file: &Path) -> bool {
    file == Path::new("-")
}

fn path_in_repository(workspace: &Workspace, file: &Path) -> Option<String> {
    if is_stdin(file) {
        return None;
    }
    let real = file.canonicalize().ok()?;
    Some(real.strip_prefix(&workspace.root).ok()?.to_str()?.into())
}

fn name_outside(file: &Path) -> String {
    if is_stdin(file) {
        STDIN.into()
    } else {
        file.to_string_lossy().into()
    }
}

fn read(file: &Path) -> std::io::Result<Vec<u8>> {
    if is_stdin(file) {
        read_limited(std::io::stdin())
    } else {
        read_limited(std::fs::File::open(file)?)
    }
}
