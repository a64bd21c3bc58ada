//! `beget test`: each folder below `tests` with an `input.yaml` is a case.

use std::collections::BTreeMap;

use super::{Exit, Global, Outcome, console, expand, usage};
use crate::input::{self, Input};
use crate::object::Object;
use crate::pattern::wildcard;
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::report::{field_lines, inert};
use crate::sys::disk;
use crate::text::count;
use crate::tree::{self, Tree, join};
use crate::workspace::{self, Origin, Workspace};
use crate::{diff, yaml};

const FOLDER: &str = "tests";
const INPUT: &str = "input.yaml";
const SETTINGS: &str = "settings.yaml";
const EXPECTED: &str = "expected.yaml";
const EXPECTED_ERROR: &str = "expected-error.txt";

#[derive(Default, clap::Args)]
pub struct Args {
    /// Run only these cases, with * as a wildcard
    #[arg(value_name = "CASE")]
    cases: Vec<String>,
    /// Write what the logic gives now as what is expected
    #[arg(long)]
    update: bool,
    /// The environment for cases that name none. The default is the first by name
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
}

/// Why a case failed, or `None` if it passed.
type Complaints = Option<Vec<String>>;

pub fn run(args: &Args, global: Global) -> Outcome {
    let workspace = global.open(Origin::Disk)?;
    let (mut failed, mut is_broken, cases) = (0, false, cases(&workspace, args)?);
    for folder in &cases {
        let complaints = run_case(&workspace, folder, args).unwrap_or_else(|problems| {
            is_broken = true;
            console::tell(&tidy(problems));
            Some(Vec::new())
        });
        failed += usize::from(complaints.is_some());
        let mut lines = vec![format!(
            "{} {folder}",
            if complaints.is_some() {
                "FAILED"
            } else {
                "ok    "
            }
        )];
        lines.extend(
            complaints
                .into_iter()
                .flatten()
                .map(|line| format!("  {line}")),
        );
        console::print(
            &lines
                .iter()
                .map(|line| format!("{}\n", inert(line)))
                .collect::<String>(),
        )?;
    }
    console::print(&format!(
        "\n{} passed, {failed} failed\n",
        count(cases.len() - failed, "test")
    ))?;
    if failed > 0 && !is_broken && !args.update {
        console::say("If the new result is right, run `beget test --update`.");
    }
    Ok(if is_broken {
        Exit::Failed
    } else if failed > 0 {
        Exit::Stale
    } else {
        Exit::Fine
    })
}

fn cases(workspace: &Workspace, args: &Args) -> Result<Vec<String>, Vec<Problem>> {
    let mut problems = Vec::new();
    let files = input::files_below(&*workspace.disk, FOLDER, &|_| false, &mut problems);
    problems.retain(|problem| problem.code != Code::MissingPath);
    let mut folders: Vec<String> = files
        .iter()
        .map(|file| tree::split(file))
        .filter(|(_, name)| [INPUT, EXPECTED].contains(name))
        .map(|(folder, _)| folder.into())
        .collect();
    folders.dedup();
    let is_named = |folder: &str, name: &str| {
        [name.to_owned(), join(FOLDER, name)]
            .iter()
            .any(|name| wildcard(name.trim_end_matches('/'), folder))
    };
    problems.extend(
        args.cases
            .iter()
            .filter(|name| !folders.iter().any(|folder| is_named(folder, name)))
            .map(|name| usage(format!("no test is named `{name}`"))),
    );
    folders.retain(|folder| {
        args.cases.is_empty() || args.cases.iter().any(|name| is_named(folder, name))
    });
    if folders.is_empty() && problems.is_empty() {
        problems.push(usage("there are no tests").hint(format!(
            "put a parent in {FOLDER}/NAME/{INPUT}, and run `beget test --update`"
        )));
    }
    if problems.is_empty() {
        Ok(folders)
    } else {
        Err(problems)
    }
}

/// An error means that the case itself is broken.
fn run_case(workspace: &Workspace, folder: &str, args: &Args) -> Result<Complaints, Vec<Problem>> {
    let (disk, path) = (&*workspace.disk, |name: &str| join(folder, name));
    let optional = |name: &str| {
        matches!(disk.entry(&path(name)), Ok(Some(_)))
            .then(|| tree::read_inside(disk, &path(name)))
            .transpose()
    };
    let settings = yaml::read_one(&path(SETTINGS), &optional(SETTINGS)?.unwrap_or_default())?;
    if let Some((key, _)) = settings
        .value
        .entries()
        .iter()
        .find(|(key, _)| key != "environment" && key != "values")
    {
        let problem = Problem::new(Code::UnknownField, format!("unknown field `{key}`"))
            .key(key.as_str())
            .choose_from(key, ["environment", "values"]);
        return Err(settings.source.place(problem).into());
    }
    let name = settings.value["environment"]
        .as_str()
        .or(args.environment.as_deref());
    let mut environment = name
        .map_or(Ok(&workspace.config.environments[0]), |name| {
            workspace.config.environment(name)
        })?
        .clone();
    settings
        .value
        .get("values")
        .filter(|values| values.is_set())
        .inspect(|values| environment.values.merge(values));
    // A case is about a kind's logic, not about one environment's patches.
    (environment.patches, environment.kustomize) = (Vec::new(), None);
    let mut problems = Vec::new();
    let inputs = input::parse(
        &path(INPUT),
        &tree::read_inside(disk, &path(INPUT))?,
        &mut problems,
    );
    let is_parent = |input: &Input| workspace::has_logic(&environment, &input.object.id.of);
    let has_parent = inputs.iter().any(is_parent);
    let objects = workspace.expand(&environment, inputs, Some(&is_parent), false, &mut problems);
    if !has_parent && !has_errors(&problems) {
        return Err(usage(format!("`{}` holds no parent", path(INPUT))).into());
    }
    let errors: Vec<String> = tidy(problems)
        .iter()
        .filter(|problem| problem.is_error())
        .map(|problem| format!("{}: {}", problem.code, problem.in_one_line()))
        .collect();
    let update = |name: &str, text: &str| {
        disk::replace(&workspace.root.join(path(name)), text.as_bytes())
            .map(|()| None)
            .map_err(Vec::from)
    };
    // An update never turns a passing case into a failing one, or the reverse.
    match (
        optional(EXPECTED)?,
        optional(EXPECTED_ERROR)?,
        errors.is_empty(),
    ) {
        (Some(_), Some(_), _) => Err(usage(format!(
            "`{folder}` has both {EXPECTED} and {EXPECTED_ERROR}"
        ))
        .into()),
        (None, Some(_), true) => Ok(Some(vec![format!(
            "expected an error, but got {}",
            count(objects.len(), "object")
        )])),
        (Some(_), None, false) => Ok(Some(errors)),
        (_, None, true) if args.update => update(EXPECTED, &expand::stream(&objects)),
        (None, Some(wanted), false) if missing_errors(&wanted, &errors).is_none() => Ok(None),
        (None, _, false) if args.update => update(EXPECTED_ERROR, &(errors.join("\n") + "\n")),
        (None, Some(wanted), false) => Ok(missing_errors(&wanted, &errors)),
        (None, None, _) => Ok(Some(
            [format!("there is no {EXPECTED} and no {EXPECTED_ERROR}")]
                .into_iter()
                .chain(errors)
                .collect(),
        )),
        (Some(expected), None, true) => differences(
            &path(EXPECTED),
            &expected,
            objects.iter().map(|side| side.object()),
        ),
    }
}

/// Each line of the file must be part of an error.
fn missing_errors(wanted: &[u8], errors: &[String]) -> Complaints {
    let wanted = String::from_utf8_lossy(wanted);
    let missing = wanted
        .lines()
        .map(str::trim)
        .filter(|line| !errors.iter().any(|error| error.contains(line)))
        .map(|line| format!("- {line}"));
    let missing: Vec<String> = missing.collect();
    (!missing.is_empty() || wanted.trim().is_empty()).then(|| {
        missing
            .into_iter()
            .chain(errors.iter().map(|error| format!("+ {error}")))
            .collect()
    })
}

fn differences(
    file: &str,
    expected: &[u8],
    actual: impl Iterator<Item = Object>,
) -> Result<Complaints, Vec<Problem>> {
    let (mut problems, mut lines) = (Vec::new(), Vec::new());
    let mut wanted = BTreeMap::new();
    for document in yaml::read(file, expected, &mut problems) {
        let object =
            Object::new(document.value).map_err(|problem| document.source.place(problem))?;
        lines.extend(
            wanted
                .insert(object.id.clone(), object)
                .map(|twice| format!("- {} is expected twice", twice.id)),
        );
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    for object in actual.filter_map(|object| Object::new(object.value).ok()) {
        match wanted.remove(&object.id) {
            None => lines.push(format!("+ {} is not expected", object.id)),
            Some(expected) if expected.value == object.value => {}
            Some(expected) => {
                lines.push(format!("~ {}", object.id));
                lines.extend(
                    diff::compare_exactly(&expected, &object, None)
                        .iter()
                        .flat_map(field_lines)
                        .map(|line| format!("    {line}")),
                );
            }
        }
    }
    lines.extend(wanted.keys().map(|id| format!("- {id} is missing")));
    Ok((!lines.is_empty()).then_some(lines))
}
