//! Names with wildcards, as the command line and beget.yaml give them.

use std::fmt;
use std::str::FromStr;

use crate::object::Id;

/// `Kind[.group]/[namespace/]name`, in any letter case, with `*` as a wildcard.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern(String);

impl Pattern {
    pub fn matches(&self, id: &Id) -> bool {
        let (kind, rest) = self.0.split_once('/').unwrap_or((&self.0, "*"));
        let (kind, group) = kind.split_once('.').unwrap_or((kind, "*"));
        let (namespace, name) = rest.split_once('/').unwrap_or(("*", rest));
        [
            (name, &id.name),
            (kind, &id.of.kind),
            (group, &id.of.group),
            (namespace, &id.namespace),
        ]
        .iter()
        .all(|(pattern, text)| wildcard(pattern, text))
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Pattern, String> {
        let parts: Vec<&str> = text.split('/').collect();
        if text == "*" || ((2..=3).contains(&parts.len()) && !parts.contains(&"")) {
            return Ok(Pattern(text.into()));
        }
        Err(format!(
            "`{text}` does not name a parent: write Kind/name or Kind/namespace/name, as in Project/atlas"
        ))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Matches with `*` for any run of characters, ignoring letter case.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern.eq_ignore_ascii_case(text);
    };
    let (rest, text) = (rest.to_ascii_lowercase(), text.to_ascii_lowercase());
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", &rest));
    let inner = text
        .strip_prefix(&first.to_ascii_lowercase())
        .and_then(|text| text.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .split('*')
                .try_fold(inner, |left, part| Some(left.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_in_any_case_with_wildcards() {
        let id = Id::parse("Job.beget.dev/atlas/re-train").unwrap();
        let matches = |text: &str| text.parse::<Pattern>().unwrap().matches(&id);
        for text in [
            "job/RE-train",
            "Job.beget.dev/atlas/re-train",
            "*/atlas/*",
            "Job/r*-*n",
            "*",
            "J*.beget.*/*",
        ] {
            assert!(matches(text), "{text}");
        }
        for text in [
            "Job.batch/re-train",
            "Job/shop/re-train",
            "Job/atlas",
            "Job/re-train*n",
        ] {
            assert!(!matches(text), "{text}");
        }
        assert!("atlas".parse::<Pattern>().is_err());
    }
}
