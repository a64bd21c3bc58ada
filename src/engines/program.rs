//! What the engines that run a program share: how its failure is worded, and how its manifests are read.

use std::path::Path;
use std::time::Duration;

use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::{self, Failure};
use crate::value::Value;
use crate::yaml::{self, Duplicates, Limit, Load, Source};

/// How long `helm` and `kustomize` may take.
const TOOL_TIMEOUT: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Manifests {
    pub documents: Vec<Value>,
    pub warnings: Vec<Problem>,
}

/// Runs a program that prints manifests.
pub fn manifests(folder: &Path, command: &[String], stdin: Vec<u8>) -> Result<Manifests, Problem> {
    let program = &command[0];
    let printed = process::run(&mut process::command(folder, command), stdin, TOOL_TIMEOUT)
        .map_err(|error| failed(program, &error.failure, &error.stderr))?;
    let mut manifests = Manifests::default();
    let mut load = Load::default();
    for source in yaml::split(program, &yaml::decode(program, &printed.stdout)?) {
        let origin = match helm_template(&source) {
            Some(template) => format!("the output of `{program}` from {template}"),
            None => format!("the output of `{program}`"),
        };
        let parsed = yaml::parse(source, Duplicates::Warn);
        for fault in parsed.problems {
            // The fault's location is left out, as its line may be a Secret's.
            let message = format!("in {origin}: {}", fault.message);
            let problem = Problem::with_severity(fault.severity, fault.code, message);
            if problem.is_error() {
                return Err(problem);
            }
            manifests.warnings.push(problem);
        }
        load.add(parsed.load);
        Limit::REPLY.check(&load)?;
        if let Some(document) = parsed.document {
            manifests.documents.push(document.value);
        }
    }
    Ok(manifests)
}

/// Hides values in what a program has said. They are gathered only if it has said anything.
pub fn redact(result: &mut Result<Manifests, Problem>, values: impl FnOnce() -> secrets::Values) {
    let problems = match result {
        Ok(manifests) => &mut manifests.warnings[..],
        Err(problem) => std::slice::from_mut(problem),
    };
    if !problems.is_empty() {
        secrets::redact(problems, &values());
    }
}

/// Helm names each document's template in a comment.
fn helm_template(source: &Source) -> Option<&str> {
    let mut lines = source.text().lines();
    lines.find_map(|line| line.strip_prefix("# Source: "))
}

/// Why a program gave no answer, with the tail of its stderr.
pub fn failed(program: &str, failure: &Failure, stderr: &str) -> Problem {
    let message = format!("`{program}` {}", failure.describe());
    let problem = match failure {
        Failure::Start(_) => Problem::new(Code::Logic, message)
            .hint(how_to_install(program))
            .circumstantial(),
        Failure::Exit(_) => Problem::new(Code::Logic, message),
        Failure::Timeout(_) | Failure::TooMuch => Problem::new(Code::Limit, message),
    };
    secrets::with_stderr(problem, stderr)
}

fn how_to_install(program: &str) -> String {
    match program {
        "helm" => "install Helm (https://helm.sh/docs/intro/install/), and put it on PATH".into(),
        "kustomize" => {
            "install Kustomize (https://kubectl.docs.kubernetes.io/installation/kustomize/), and put it on PATH".into()
        }
        _ if program.contains('/') => {
            "the path is taken from beget.yaml's folder, and the file must be executable".into()
        }
        _ => format!(
            "install `{program}` and put it on PATH, or write `./{program}` for a file of the repository"
        ),
    }
}
