//! Why a build failed, and in which file. Kustomize tells the whole way there in one line, with the cause at its end.

use std::sync::LazyLock;

use regex::Regex;

use super::bundle::{Bundle, PROGRAM, SOURCE};
use super::{FILE_NAMES, secret_values};
use crate::engines::program;
use crate::problem::Problem;
use crate::secrets;
use crate::sys::process::{self, RunError};
use crate::text::shorten;
use crate::tree::{self, join};
use crate::yaml::{self, Duplicates};

const LONGEST_LINE: usize = 600;

static ENTERED_FOLDER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:accumulation of|target for|merging from) path '/([^']*)': "));
static FAULTY_RESOURCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?s)(?:accumulating|merging) resources from '([^']*)': (.*?)(?:': must build at directory.*)?$",
    )
});
static PATH_IN_BUNDLE: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(^|[\s'"\[])/{SOURCE}\b/?"#)));

pub enum Failure {
    Run(RunError),
    Other(Problem),
}

/// What Kustomize was reading when it failed.
struct Cause<'a> {
    folder: String,
    resource: Option<String>,
    words: &'a str,
}

impl Failure {
    /// The problem is in the file at fault, if that is known and in the repository. `folder` is the one that was built.
    pub fn into_problem(self, bundle: &Bundle, folder: &str) -> Problem {
        let mut problem = match self {
            Failure::Other(problem) => problem,
            Failure::Run(error) => explain(&error, bundle, folder),
        };
        let hidden = secret_values::values_below(&bundle.files, folder);
        secrets::redact(std::slice::from_mut(&mut problem), &hidden);
        problem
    }
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

fn explain(error: &RunError, bundle: &Bundle, folder: &str) -> Problem {
    // Only the end of Go's stack trace is left, which says nothing of the input.
    if error.stderr.contains("\nmain.main()") {
        let problem = program::failed(PROGRAM, &error.failure, "");
        return problem
            .hint("it has crashed, as it may on an object with a malformed `kind` or `metadata`");
    }
    let is_refusal = matches!(error.failure, process::Failure::Exit(_));
    let Some((_, chain)) = error.stderr.split_once("Error: ").filter(|_| is_refusal) else {
        return program::failed(PROGRAM, &error.failure, &readable(&error.stderr));
    };
    let cause = Cause::at_end_of(chain, folder);
    if let Some(resource) = &cause.resource
        && let Some(fault) = syntax_error(bundle, resource)
    {
        return fault;
    }
    let mut problem = program::failed(PROGRAM, &error.failure, &readable(cause.words));
    if cause.resource.is_some() && cause.words.starts_with("missing ") {
        problem = problem.hint("each document needs `apiVersion`, `kind` and `metadata.name`; under Flux, a folder without a kustomization gives all its YAML files");
    }
    let Some(file) = cause.file(bundle) else {
        return problem;
    };
    match bundle.in_repository(&file) {
        Some(name) => problem.in_file(name),
        None if cause.resource.is_none() && cause.folder == folder => problem,
        None => match file.split_once('/') {
            Some((_, name)) => problem.with_note(format!("it was reading `{name}`")),
            None => problem,
        },
    }
}

impl<'a> Cause<'a> {
    fn at_end_of(chain: &'a str, folder: &str) -> Cause<'a> {
        let mut cause = Cause {
            folder: folder.into(),
            resource: None,
            words: chain,
        };
        if let Some(entered) = ENTERED_FOLDER.captures_iter(chain).last() {
            cause.folder = entered[1].into();
            cause.words = &chain[entered.get_match().end()..];
        }
        if let Some(found) = FAULTY_RESOURCE.captures(cause.words)
            && let Some(words) = found.get(2)
        {
            cause.resource = Some(tree::normalize(&join(&cause.folder, &found[1])));
            cause.words = words.as_str();
        }
        cause
    }

    fn file(&self, bundle: &Bundle) -> Option<String> {
        let mut candidates = Vec::from_iter(self.resource.clone());
        candidates.extend(FILE_NAMES.map(|name| join(&self.folder, name)));
        candidates
            .into_iter()
            .find(|file| bundle.files.0.contains_key(file))
    }
}

/// beget's own reader can point at the line.
fn syntax_error(bundle: &Bundle, file: &str) -> Option<Problem> {
    let name = bundle.in_repository(file)?;
    let mut problems = Vec::new();
    yaml::read_text(name, &bundle.text(file)?, Duplicates::Refuse, &mut problems);
    problems.into_iter().find(Problem::is_error)
}

/// With paths from the source's top.
fn readable(stderr: &str) -> String {
    let stderr = PATH_IN_BUNDLE.replace_all(stderr, "$1");
    let lines: Vec<String> = stderr
        .lines()
        .map(|line| shorten(line, LONGEST_LINE))
        .collect();
    lines.join("\n")
}
