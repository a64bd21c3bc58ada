//! The labels by which a Namespace chooses a level of Pod Security, and a version of it.

use crate::admission::{Finding, Request, UNKNOWN, Verdict};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::text::shorten;
use crate::value::{FieldPath, Value};

pub(super) const ENFORCE: &str = "pod-security.kubernetes.io/enforce";
const ENFORCE_VERSION: &str = "pod-security.kubernetes.io/enforce-version";
const PREFIX: &str = "pod-security.kubernetes.io/";
const LONGEST_LABEL: usize = 63;

/// From the weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Privileged,
    Baseline,
    Restricted,
}

impl Level {
    const ALL: [Level; 3] = [Level::Privileged, Level::Baseline, Level::Restricted];

    fn parse(text: &str) -> Option<Level> {
        Level::ALL.into_iter().find(|level| level.name() == text)
    }

    pub fn name(self) -> &'static str {
        match self {
            Level::Privileged => "privileged",
            Level::Baseline => "baseline",
            Level::Restricted => "restricted",
        }
    }
}

/// `None` if it has no valid label, so that the cluster's default holds.
pub fn enforced_level(namespace: &Object) -> Option<Level> {
    Level::parse(labels(namespace)[ENFORCE].text())
}

/// The minor version of the level, or `None` if the label is not valid. No cluster enforces a later one than its own
/// `release`, which is what `latest` means.
pub fn enforced_version(namespace: &Object, release: u32) -> Option<u32> {
    match labels(namespace).get(ENFORCE_VERSION) {
        Some(pinned) => Some(parse_version(pinned.text())?.min(release)),
        None => Some(release),
    }
}

fn parse_version(text: &str) -> Option<u32> {
    if text == "latest" {
        return Some(u32::MAX);
    }
    let digits = text.strip_prefix("v1.")?;
    let is_padded = digits.len() > 1 && digits.starts_with('0');
    if is_padded || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let minor: i64 = digits.parse().ok()?;
    Some(minor.try_into().unwrap_or(u32::MAX))
}

/// The server ignores other labels with the prefix, and lets an update keep the very faults that it had.
pub(super) fn check(request: &Request, findings: &mut Vec<Finding>) {
    let problems = faults(request.object);
    if problems.is_empty() || request.old.is_some_and(|old| faults(old) == problems) {
        return;
    }
    for problem in problems {
        findings.push(Finding {
            verdict: Verdict::Refused,
            problem,
            rules: Vec::new(),
        });
    }
}

fn faults(namespace: &Object) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (key, value) in labels(namespace).entries() {
        let (Some(name), Some(text)) = (key.strip_prefix(PREFIX), value.as_str()) else {
            continue;
        };
        if text == UNKNOWN {
            continue;
        }
        let invalid = |noun: &str| {
            let shown = shorten(text, LONGEST_LABEL);
            let message = format!("`{shown}` is not a {noun} of Pod Security");
            Problem::new(Code::PodSecurity, message).field(path_of(key))
        };
        match name {
            "enforce" | "audit" | "warn" if Level::parse(text).is_none() => {
                problems.push(invalid("level").choose_from(text, Level::ALL.map(Level::name)));
            }
            "enforce-version" | "audit-version" | "warn-version"
                if parse_version(text).is_none() =>
            {
                problems.push(invalid("version").hint("write `latest`, or such as `v1.34`"));
            }
            _ => {}
        }
    }
    problems
}

pub(super) fn path_of(label: &str) -> FieldPath {
    FieldPath::from("metadata.labels").key(label)
}

fn labels(namespace: &Object) -> &Value {
    namespace.value.at("metadata.labels")
}
