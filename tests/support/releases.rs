//! The cases of `testdata/verdicts/releases.yaml`, with what the server of each release makes of them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::read_project_file;

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Accepted,
    /// It is accepted, with a warning that something in it is deprecated.
    Deprecated,
    /// It is accepted, but stored without one of its fields.
    Dropped,
    Refused,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    base: String,
    /// Set for an update.
    pub before: Option<Value>,
    #[serde(rename = "with")]
    pub object: Value,
    #[serde(default)]
    refused: Vec<u32>,
    #[serde(default)]
    dropped: Vec<u32>,
    #[serde(default)]
    deprecated: Vec<u32>,
    /// The releases in which beget lets it pass, though the server refuses it.
    #[serde(default)]
    pub missed: Vec<u32>,
}

impl Case {
    pub fn outcome_in(&self, minor: u32) -> Outcome {
        if self.refused.contains(&minor) {
            Outcome::Refused
        } else if self.dropped.contains(&minor) {
            Outcome::Dropped
        } else if self.deprecated.contains(&minor) {
            Outcome::Deprecated
        } else {
            Outcome::Accepted
        }
    }
}

/// The release of the kube-apiserver on `PATH`, such as `1.34`.
pub fn under_test() -> String {
    std::env::var("KUBERNETES").unwrap_or("1.34".into())
}

/// Each has whole objects.
pub fn cases() -> Vec<Case> {
    #[derive(Deserialize)]
    struct File {
        bases: BTreeMap<String, Value>,
        cases: Vec<Case>,
    }

    let text = read_project_file("testdata/verdicts/releases.yaml");
    let File { bases, mut cases } = serde_yaml::from_str(&text).unwrap();
    for case in &mut cases {
        let base = &bases[&case.base];
        case.object = merged(base, &case.object);
        case.before = case.before.as_ref().map(|patch| merged(base, patch));
    }
    cases
}

/// As a JSON merge patch.
fn merged(base: &Value, patch: &Value) -> Value {
    let Some(changes) = patch.as_object() else {
        return patch.clone();
    };
    let mut fields = base.as_object().cloned().unwrap_or_default();
    for (key, change) in changes {
        if change.is_null() {
            fields.remove(key);
        } else {
            fields.insert(key.clone(), merged(&base[key], change));
        }
    }
    fields.into()
}
