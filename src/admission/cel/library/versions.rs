//! Semantic versions.

use std::rc::Rc;

use semver::Version;

use super::{Function, function};
use crate::admission::cel::datum::Datum::{self, Bool, Int, Semver, Str};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

const PART: &str = "Semver.() int";

pub const FUNCTIONS: &[Function] = &[
    function("semver", "(string) Semver; (string bool) Semver", semver).since(33),
    function("isSemver", "(string) bool; (string bool) bool", |all| {
        Ok(Bool(parse(all)?.is_some()))
    })
    .since(33),
    function("major", PART, |all| part(all, |version| version.major)).since(33),
    function("minor", PART, |all| part(all, |version| version.minor)).since(33),
    function("patch", PART, |all| part(all, |version| version.patch)).since(33),
];

fn parse(arguments: &[Datum]) -> Result<Option<Version>, Stop<'static>> {
    match arguments {
        [Str(text)] | [Str(text), Bool(false)] => Ok(Version::parse(text).ok()),
        [Str(text), Bool(true)] => Ok(parse_loosely(text)),
        _ => Err(NO_OVERLOAD),
    }
}

/// Takes a leading `v`, leading zeros, and a missing minor or patch.
fn parse_loosely(text: &str) -> Option<Version> {
    let mut parts = Vec::new();
    for part in text.strip_prefix('v').unwrap_or(text).splitn(3, '.') {
        let trimmed = part.trim_start_matches('0');
        if part.len() <= 1 {
            parts.push(part.to_string());
        } else if trimmed.starts_with(|c: char| c.is_ascii_digit()) {
            parts.push(trimmed.to_string());
        } else {
            parts.push(format!("0{trimmed}"));
        }
    }
    parts.resize(3, "0".into());
    Version::parse(&parts.join(".")).ok()
}

fn semver<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let version = parse(arguments)?.ok_or(Stop::Error("a string is not a semantic version"))?;
    Ok(Semver(Rc::new(version)))
}

fn part<'a>(arguments: &[Datum<'a>], pick: fn(&Version) -> u64) -> Outcome<'a> {
    match arguments {
        [Semver(version)] => Ok(Int(pick(version) as i64)),
        _ => Err(NO_OVERLOAD),
    }
}
