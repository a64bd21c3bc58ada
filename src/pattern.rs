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
        wildcard(name, &id.name)
            && wildcard(kind, &id.of.kind)
            && wildcard(group, &id.of.group)
            && wildcard(namespace, &id.namespace)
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
    if !pattern.contains('*') {
        return pattern.eq_ignore_ascii_case(text);
    }
    let pattern = pattern.to_ascii_lowercase();
    let text = text.to_ascii_lowercase();
    let mut literals = pattern.split('*');
    let prefix = literals.next().unwrap_or_default();
    let suffix = literals.next_back().unwrap_or_default();
    let between = text
        .strip_prefix(prefix)
        .and_then(|rest| rest.strip_suffix(suffix));
    let Some(mut unmatched) = between else {
        return false;
    };
    for literal in literals {
        match unmatched.split_once(literal) {
            Some((_, after)) => unmatched = after,
            None => return false,
        }
    }
    true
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
