//! A Helm repository's `index.yaml`. One can be far over the limits of a document, so only four fields are kept of it.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::Event;
use serde::Deserialize;

use super::{Range, Version, fault};
use crate::problem::Problem;
use crate::text::listing;
use crate::yaml;

const MOST_VERSIONS_LISTED: usize = 5;

#[derive(Default, Deserialize)]
pub struct Index {
    entries: HashMap<String, Vec<ChartVersion>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChartVersion {
    pub version: String,
    /// Helm and Flux take only the first.
    pub urls: Vec<String>,
    /// SHA-256 in hex. It may be missing.
    pub digest: String,
    created: String,
}

/// A mapping or a list that has begun.
enum Open<'a> {
    /// With the key whose value is being read.
    Mapping(Option<Cow<'a, str>>),
    List,
}

impl Index {
    /// The error completes "its index …".
    pub fn parse(bytes: &[u8]) -> Result<Index, String> {
        if let Ok(index) = serde_json::from_slice(bytes) {
            return Ok(index);
        }
        let text = String::from_utf8_lossy(bytes);
        let mut index = Index::default();
        let mut has_entries = false;
        let mut open: Vec<Open> = Vec::new();
        for parsed in yaml::events(text.trim_start_matches('\u{feff}')) {
            let (event, _) = parsed
                .map_err(|error| format!("is not valid YAML at line {}", error.marker().line()))?;
            match event {
                Event::MappingStart { .. } => {
                    index.begin_mapping(&open);
                    open.push(Open::Mapping(None));
                    continue;
                }
                Event::SequenceStart { .. } => {
                    open.push(Open::List);
                    continue;
                }
                Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                    open.pop();
                }
                Event::Scalar { value, .. } => {
                    let is_at_top = open.len() == 1;
                    if let Some(Open::Mapping(key @ None)) = open.last_mut() {
                        has_entries |= is_at_top && value == "entries";
                        *key = Some(value);
                        continue;
                    }
                    index.take_scalar(&open, &value);
                }
                Event::Alias { .. } => {}
                _ => continue,
            }
            if let Some(Open::Mapping(key)) = open.last_mut() {
                *key = None;
            }
        }
        if !has_entries {
            return Err("has no `entries`".into());
        }
        Ok(index)
    }

    /// The version that is spelled as `wanted`, or else the newest in that range.
    pub fn find(&self, name: &str, wanted: &str) -> Result<&ChartVersion, Problem> {
        let Some(versions) = self.entries.get(name) else {
            let mut names: Vec<&str> = self.entries.keys().map(String::as_str).collect();
            names.sort_unstable();
            return Err(fault("the repository has no such chart").suggest(name, names));
        };
        if let Some(exact) = versions
            .iter()
            .find(|one| one.version == wanted && !wanted.is_empty())
        {
            return Ok(exact);
        }
        // Of versions that differ only after a `+`, Flux takes the one that was made last.
        let mut by_age: Vec<&ChartVersion> = versions.iter().collect();
        by_age.sort_by_cached_key(|one| chrono::DateTime::parse_from_rfc3339(&one.created).ok());
        let newest = Range::parse(wanted)?.newest(by_age, |one| Version::parse(&one.version));
        newest.ok_or_else(|| no_such_version(versions.iter().map(|one| one.version.as_str())))
    }

    fn begin_mapping(&mut self, open: &[Open]) {
        if let Some(name) = chart_at(open)
            && open.len() == 3
        {
            self.entries
                .entry(name.into())
                .or_default()
                .push(ChartVersion::default());
        }
    }

    fn take_scalar(&mut self, open: &[Open], value: &str) {
        let versions = chart_at(open).and_then(|name| self.entries.get_mut(name));
        let Some(chart) = versions.and_then(|versions| versions.last_mut()) else {
            return;
        };
        match &open[3..] {
            [Open::Mapping(Some(key))] if key == "version" => chart.version = value.into(),
            [Open::Mapping(Some(key))] if key == "digest" => chart.digest = value.into(),
            [Open::Mapping(Some(key))] if key == "created" => chart.created = value.into(),
            [Open::Mapping(Some(key)), Open::List] if key == "urls" => {
                chart.urls.push(value.into())
            }
            _ => {}
        }
    }
}

/// The chart whose list of versions is being read.
fn chart_at<'a>(open: &'a [Open]) -> Option<&'a str> {
    match open {
        [
            Open::Mapping(Some(top)),
            Open::Mapping(Some(name)),
            Open::List,
            ..,
        ] if top == "entries" => Some(name),
        _ => None,
    }
}

/// Names the newest of those that there are.
pub fn no_such_version<'a>(known: impl Iterator<Item = &'a str>) -> Problem {
    let mut versions: Vec<&str> = known
        .filter(|text| Version::parse(text).is_some())
        .collect();
    versions.sort_by_cached_key(|text| Version::parse(text));
    let problem = fault("there is no such version");
    if versions.is_empty() {
        return problem;
    }
    let newest_first = versions.iter().rev().map(|text| text.to_string());
    problem.hint(format!(
        "the repository has {}",
        listing(newest_first, MOST_VERSIONS_LISTED)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    const INDEX: &str = r#"
apiVersion: v1
entries:
  app:
  - {version: 1.0.0+b, created: "2025-01-01T02:00:00+02:00", urls: [b.tgz]}
  - {version: 1.0.0+a, created: "2025-01-01T01:00:00Z", urls: [a.tgz]}
  - null
  - dependencies: &needs
    - {name: other, version: 9.0.0}
    urls:
    - v.tgz
    - unused.tgz
    version: v0.9.0
  - {dependencies: *needs, version: 1.10, urls: [short.tgz]}
  - {version: 2.0.0-rc.1, urls: [rc.tgz]}
  empty:
"#;

    #[test]
    fn a_version_is_found_as_flux_finds_it() {
        let index = Index::parse(INDEX.as_bytes()).unwrap();
        let cases = [
            ("*", Some("a.tgz")),
            ("1.0.0+b", Some("b.tgz")),
            ("0.9.0", Some("v.tgz")),
            ("1.10", Some("short.tgz")),
            (">=1.0.0-0", Some("rc.tgz")),
            ("9.0.0", None),
        ];
        for (wanted, expected) in cases {
            let found = index.find("app", wanted).ok();
            assert_eq!(
                found.map(|chart| chart.urls[0].as_str()),
                expected,
                "{wanted}"
            );
        }
    }

    #[test]
    fn an_index_may_be_json_and_is_not_a_web_page() {
        let json = br#"{"entries": {"app": [{"version": "1.0.0", "digest": "ab"}]}}"#;
        assert_eq!(
            Index::parse(json).unwrap().find("app", "*").unwrap().digest,
            "ab"
        );
        assert_eq!(
            Index::parse(b"<html></html>").err().unwrap(),
            "has no `entries`"
        );
    }
}
