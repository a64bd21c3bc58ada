//! `beget expand`: a filter, and a KRM function.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::{Exit, Global, Outcome, console};
use crate::config::Environment;
use crate::input::{self, Input};
use crate::object::{Id, Object};
use crate::plan::OwnedManifest;
use crate::problem::{Problem, has_errors, tidy};
use crate::sys::disk::read_limited;
use crate::tree::is_within;
use crate::value::{Value, value};
use crate::workspace::{self, Origin, Workspace};
use crate::yaml::{self, Document};

const STDIN: &str = "<stdin>";

#[derive(clap::Args)]
pub struct Args {
    /// Files or folders of parents, or - for stdin. The default is all inputs
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The environment, if there are several
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let _turn = workspace::take_turn(&workspace::find_root()?, false, || ());
    let workspace = global.open(Origin::Disk)?;
    let (mut problems, mut given, mut names) = (Vec::new(), Vec::new(), BTreeSet::new());
    for file in &args.files {
        let inside = file.canonicalize().ok().and_then(|real| {
            Some(
                real.strip_prefix(&workspace.root)
                    .ok()?
                    .to_str()?
                    .to_owned(),
            )
        });
        let name = if file == Path::new("-") {
            STDIN.into()
        } else {
            inside.clone().unwrap_or(file.to_string_lossy().into())
        };
        if !names.insert(name.clone()) || (inside.is_some() && file.is_dir()) {
            continue;
        }
        let bytes = if name == STDIN {
            read_limited(std::io::stdin())
        } else {
            std::fs::File::open(file).and_then(read_limited)
        };
        let bytes = bytes.map_err(|error| Problem::io("read", &name, &error))?;
        if let (1, [list]) = (
            args.files.len(),
            &yaml::read(&name, &bytes, &mut Vec::new())[..],
        ) && list.value["kind"] == "ResourceList"
        {
            return function(&workspace, args, list);
        }
        given.extend(input::parse(&name, &bytes, &mut problems));
    }
    let environment = workspace.one_environment(args.environment.as_deref())?;
    let inputs = over_repository(&workspace, environment, given, &mut problems);
    let is_given = |input: &Input| {
        names.is_empty()
            || names
                .iter()
                .any(|name| is_within(input.source.file(), name))
    };
    for name in names.iter().filter(|name| {
        !inputs
            .iter()
            .any(|input| is_within(input.source.file(), name))
    }) {
        // Piped into `kubectl apply --prune`, nothing at all would mean a great deal.
        problems.extend(
            (!has_errors(&problems)).then(|| super::usage(format!("`{name}` holds no inputs"))),
        );
    }
    let objects = workspace.expand(
        environment,
        inputs,
        (!names.is_empty()).then_some(&is_given),
        true,
        &mut problems,
    );
    if has_errors(&problems) {
        return Err(problems);
    }
    console::tell(&tidy(problems));
    console::print(&stream(&objects))?;
    Ok(Exit::Fine)
}

/// The objects' files as one stream, without beget's first line.
pub fn stream(objects: &[OwnedManifest]) -> String {
    let (mut stream, mut encrypted) = (String::new(), HashSet::new());
    for text in objects.iter().map(OwnedManifest::text) {
        if crate::layout::is_marked(&text) {
            stream.extend(["---\n", text.split_once('\n').unwrap_or_default().1]);
        } else if encrypted.insert(text.clone()) {
            // An encrypted file is copied whole, and may hold several objects.
            stream.extend([
                "---\n",
                text.trim_start_matches("---\n"),
                if text.ends_with('\n') { "" } else { "\n" },
            ]);
        }
    }
    stream
}

/// The repository's inputs, so that logic can read them, with the given ones in place of their namesakes.
fn over_repository(
    workspace: &Workspace,
    environment: &Environment,
    mut given: Vec<Input>,
    problems: &mut Vec<Problem>,
) -> Vec<Input> {
    let environment = if given.is_empty() {
        environment
    } else {
        &workspace.without_absent_default(environment)
    };
    let mut inputs = input::read(
        &*workspace.files,
        environment,
        &workspace.config.output,
        problems,
    );
    // A file that is an input anyway is taken as such, with its tenant's limits.
    let files: HashSet<&str> = inputs.iter().map(|input| input.source.file()).collect();
    given.retain(|input| !files.contains(input.source.file()));
    let replaced: HashSet<&Id> = given.iter().map(|input| &input.object.id).collect();
    inputs.retain(|input| !replaced.contains(&input.object.id));
    inputs.extend(given);
    inputs
}

/// Replaces the parents in a `ResourceList` by their children. All other items pass through as they came.
fn function(workspace: &Workspace, args: &Args, list: &Document) -> Outcome {
    let (config, mut problems) = (&list.value["functionConfig"], Vec::new());
    let named = [
        "data.env",
        "data.environment",
        "spec.env",
        "spec.environment",
    ]
    .iter()
    .find_map(|path| config.at(path).as_str());
    let environment = workspace.one_environment(args.environment.as_deref().or(named))?;
    let is_parent = |item: &Value| {
        Object::new(item.clone())
            .is_ok_and(|object| workspace::has_logic(environment, &object.id.of))
    };
    let items = list.value["items"].items();
    let mut paths: Vec<_> = items
        .iter()
        .enumerate()
        .map(|(index, item)| (format!("items[{index}]"), item))
        .collect();
    let is_listed = |item: &Value| {
        ["kind", "metadata.name", "metadata.namespace"]
            .iter()
            .all(|field| item.at(field) == config.at(field))
    };
    paths.extend(
        (is_parent(config) && !items.iter().any(is_listed))
            .then(|| ("functionConfig".into(), config)),
    );
    let mut given = Vec::new();
    for (path, item) in paths {
        let document = Document {
            value: without_bookkeeping(item),
            source: list.source.within(&path.into()),
        };
        let mut faults = Vec::new();
        given.extend(input::from_document(document, &mut faults));
        problems.extend(faults.into_iter().filter(|_| is_parent(item)));
    }
    let inputs = over_repository(workspace, environment, given, &mut problems);
    let is_given = |input: &Input| {
        input.source.file() == list.source.file()
            && workspace::has_logic(environment, &input.object.id.of)
    };
    let children = workspace.expand(environment, inputs, Some(&is_given), true, &mut problems);
    let (failed, problems) = (has_errors(&problems), tidy(problems));
    let kept = items
        .iter()
        .filter(|item| failed || !is_parent(item))
        .cloned();
    let items: Vec<Value> = kept
        .chain(children.iter().map(|side| side.object().value))
        .collect();
    let results: Vec<Value> = problems.iter().map(result).collect();
    console::tell(&problems);
    console::print(&yaml::emit(
        &value!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items, "results": results}),
    ))?;
    Ok(if failed { Exit::Failed } else { Exit::Fine })
}

/// An item as its author wrote it, without the annotations that Kustomize adds on the way.
fn without_bookkeeping(item: &Value) -> Value {
    let mut item = item.clone();
    let metadata = item.entry("metadata");
    if let Some(Value::Map(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|key, _| {
            !["config.kubernetes.io/", "config.k8s.io/"]
                .iter()
                .any(|domain| key.contains(domain))
        });
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
    item
}

fn result(problem: &Problem) -> Value {
    let mut result = value!({"message": problem.in_one_line(), "severity": (["error", "warning", "info"][problem.severity as usize])});
    if !problem.path.is_empty() {
        result.set("field", value!({"path": problem.path.to_string()}));
    }
    if let Some(location) = problem
        .location
        .as_ref()
        .filter(|location| location.file != STDIN)
    {
        result.set("file", value!({"path": location.file}));
    }
    result
}
