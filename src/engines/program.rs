//! What the engines that run a program share: how its failure is worded.

use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::Failure;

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
