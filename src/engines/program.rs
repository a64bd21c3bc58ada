//! What the engines that run a program share: what it is told, and how its failure is worded.

use std::process::Command;

use crate::config::Environment;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::Failure;
use crate::value::Value;

/// Linux starts no program with a variable over 128 KiB.
const MOST_VARIABLE_BYTES: usize = 100 << 10;

const VALUES: &str = "values";
const ENVIRONMENT: &str = "environment";
/// The fields that a request to a program of beget's has, beyond Metacontroller's.
pub const ADDED_FIELDS: [&str; 2] = [VALUES, ENVIRONMENT];

pub fn add_environment(request: &mut Value, environment: &Environment) {
    request.set(VALUES, environment.values.clone());
    request.set(ENVIRONMENT, environment.name.as_str());
}

/// The same, for a program that reads its settings when it starts.
pub fn set_variables(command: &mut Command, environment: &Environment) {
    command.env("BEGET_ENVIRONMENT", &environment.name);
    let values = environment.values.to_string();
    if values.len() <= MOST_VARIABLE_BYTES {
        command.env("BEGET_VALUES", values);
    } else {
        command.env_remove("BEGET_VALUES");
    }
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
