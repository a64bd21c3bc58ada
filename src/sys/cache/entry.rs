//! What a program has printed, as the bytes of an entry.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use crate::sys::process::{Failure, Printed, RunError};

/// How Helm and Kustomize refuse their input. A crash, or a kill that a wrapper reports, has another code.
const REFUSED: i32 = 1;

/// Go's words for what is the machine's fault, and may not happen again.
const MISHAPS: [&str; 7] = [
    "no space left on device",
    "disk quota exceeded",
    "too many open files",
    "cannot allocate memory",
    "resource temporarily unavailable",
    "input/output error",
    "permission denied",
];

/// Stdout follows it.
#[derive(Serialize, Deserialize)]
struct Head<'a> {
    has_failed: bool,
    stderr: &'a str,
}

/// `None` if the same inputs may have another outcome next time.
pub fn encode(outcome: &Result<Printed, RunError>) -> Option<Vec<u8>> {
    match outcome {
        Ok(printed) => {
            let head = Head {
                has_failed: false,
                stderr: &printed.stderr,
            };
            let mut bytes = postcard::to_stdvec(&head).ok()?;
            bytes.extend_from_slice(&printed.stdout);
            Some(bytes)
        }
        Err(error) if is_refusal(error) => {
            let head = Head {
                has_failed: true,
                stderr: &error.stderr,
            };
            postcard::to_stdvec(&head).ok()
        }
        Err(_) => None,
    }
}

pub fn decode(bytes: Vec<u8>) -> Option<Result<Printed, RunError>> {
    let (head, stdout) = postcard::take_from_bytes::<Head>(&bytes).ok()?;
    let stderr = head.stderr.to_owned();
    if head.has_failed {
        // As `wait` gives it, the code is the second byte.
        let failure = Failure::Exit(ExitStatus::from_raw(REFUSED << 8));
        return Some(Err(RunError { failure, stderr }));
    }
    let stdout = stdout.to_vec();
    Some(Ok(Printed { stdout, stderr }))
}

fn is_refusal(error: &RunError) -> bool {
    matches!(error.failure, Failure::Exit(status) if status.code() == Some(REFUSED))
        && !MISHAPS.iter().any(|words| error.stderr.contains(words))
}
