//! Logic that is not built in: a file for each engine.

mod controller;
mod exec;
mod helm;
mod hook;
mod kustomize;
mod starlark;
mod webhook;

use std::path::Path;
use std::time::Duration;

pub use controller::Controller;
pub use exec::Exec;
pub use helm::Helm;
pub use hook::Hook;
pub use kustomize::{Base, Component};
pub use starlark::Starlark;
pub use webhook::{Servers, Webhook};

use crate::problem::{Code, Problem};
use crate::sys::process::{self, Failure};
use crate::value::Value;
use crate::yaml::{self, Duplicates};

/// How long `helm` and `kustomize` may take.
const TOOL_TIMEOUT: Duration = Duration::from_secs(300);

const HIDDEN: &str = "(lines with a Secret are hidden)";

/// Why a program gave no answer, with the tail of its stderr.
fn failed(program: &str, failure: &Failure, stderr: &str) -> Problem {
    let code = if matches!(failure, Failure::Timeout(_) | Failure::TooMuch) {
        Code::Limit
    } else {
        Code::Logic
    };
    let problem = with_stderr(
        Problem::new(code, format!("`{program}` {}", failure.describe())),
        stderr,
    );
    match (failure, program) {
        (Failure::Start(_), "helm") => {
            problem.hint("install Helm (https://helm.sh/docs/intro/install/), and put it on PATH")
        }
        (Failure::Start(_), "kustomize") => problem
            .hint("install Kustomize (https://kubectl.docs.kubernetes.io/installation/kustomize/), and put it on PATH"),
        (Failure::Start(_), _) if program.contains('/') => {
            problem.hint("the path is taken from beget.yaml's folder, and the file must be executable")
        }
        (Failure::Start(_), _) => problem.hint(format!(
            "install `{program}` and put it on PATH, or write `./{program}` for a file of the repository"
        )),
        _ => problem,
    }
}

fn with_stderr(problem: Problem, stderr: &str) -> Problem {
    // If it printed a Secret, only the last line is kept, which is most often the error itself.
    let lines: Vec<&str> = stderr.lines().collect();
    let prints_secret = |line: &&str| {
        line.contains("stringData") || (line.contains("Secret") && line.contains("kind"))
    };
    let stderr = match lines.iter().any(prints_secret) {
        true => lines
            .last()
            .filter(|last| !prints_secret(last) && !last.starts_with([' ', '\t', '}']))
            .map_or(HIDDEN.into(), |last| format!("{HIDDEN}\n{last}")),
        false => stderr.to_owned(),
    };
    if stderr.is_empty() {
        problem
    } else {
        problem.with_note(format!("its stderr ends with:\n{stderr}"))
    }
}

/// Runs a program that prints manifests. Its faults in YAML are told without their text, which may be a Secret's.
fn manifests(
    folder: &Path,
    words: &[String],
    input: Vec<u8>,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Value>, Problem> {
    let program = &words[0];
    let (output, _) = process::run(&mut process::command(folder, words), input, TOOL_TIMEOUT)
        .map_err(|(failure, stderr)| failed(program, &failure, &stderr))?;
    let mut values = Vec::new();
    for source in yaml::split(program, &yaml::decode(program, &output)?) {
        let template = source
            .text()
            .lines()
            .find_map(|line| line.strip_prefix("# Source: "))
            .map(|file| format!(" from {file}"))
            .unwrap_or_default();
        let (document, found) = yaml::parse(source, Duplicates::Warn);
        for fault in found {
            let problem = Problem::with_severity(
                fault.severity,
                fault.code,
                format!("in the output of `{program}`{template}: {}", fault.message),
            );
            if problem.is_error() {
                return Err(problem);
            }
            warnings.push(problem);
        }
        values.extend(document.map(|document| document.value));
    }
    Ok(values)
}
