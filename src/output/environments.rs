//! What some version of beget.yaml says of its output, and which of its environments became which of today's.
//!
//! An earlier file need not be valid for this release, so only what is needed is read, and nothing is checked.

use std::collections::BTreeMap;

use crate::config::{DEFAULT_ENVIRONMENT, DEFAULT_OUTPUT, FILE_NAME, spelled_out};
use crate::object::GroupKind;
use crate::tree::normalize;
use crate::value::{Value, value};
use crate::yaml;

#[derive(Clone, Default)]
pub struct Environments {
    /// The folder above the environments' folders.
    pub output: String,
    /// The settings of each environment that has an output, with those that it extends but not the top level's.
    by_name: BTreeMap<String, Value>,
    shared_stateful: Value,
    /// Whether `preview` is set anywhere.
    pub may_preview: bool,
    /// The folder of each environment that has `flux`.
    pub flux: BTreeMap<String, String>,
}

impl Environments {
    /// `None` if it is not even a YAML mapping.
    pub fn parse(bytes: &[u8]) -> Option<Environments> {
        let file = yaml::read_one(FILE_NAME, bytes).ok()?.value;
        if file.entries().is_empty() {
            return None;
        }
        let mut environments = BTreeMap::new();
        if file["environments"].is_null() {
            environments.insert(DEFAULT_ENVIRONMENT.into(), Value::Null);
        }
        let mut flux = BTreeMap::new();
        for (name, _) in file["environments"].entries() {
            let settings = spelled_out(&file, name);
            if let Some(path) = settings["flux"].as_str() {
                flux.insert(name.to_string(), normalize(path));
            }
            if settings["output"] != Value::Bool(false) && settings["flux"].is_null() {
                environments.insert(name.to_string(), settings);
            }
        }
        Some(Environments {
            output: normalize(file["output"].as_str().unwrap_or(DEFAULT_OUTPUT)),
            by_name: environments,
            flux,
            may_preview: file.find(&mut |part| part["preview"].is_set()).is_some(),
            shared_stateful: file["stateful"].clone(),
        })
    }

    pub fn renders(&self, environment: &str) -> bool {
        self.by_name.contains_key(environment)
    }

    pub fn stateful(&self, environment: &str) -> Vec<GroupKind> {
        let own = self.by_name.get(environment).unwrap_or(&Value::Null);
        let names = self.shared_stateful.items().iter();
        names
            .chain(own["stateful"].items())
            .map(|name| GroupKind::parse(name.text()))
            .collect()
    }

    /// The environments that are rendered here and not in `other`.
    pub fn missing_from<'a>(&'a self, other: &Environments) -> Vec<&'a str> {
        let names = self.by_name.keys().map(String::as_str);
        names.filter(|name| !other.renders(name)).collect()
    }

    /// The earlier name of each environment that was only renamed, by its name in `today`.
    ///
    /// Environments share their parents, so their output cannot tell a rename from one that goes and one that comes.
    /// Their own settings can. Among several with the same settings, the names that are most alike belong together.
    pub fn renames(&self, today: &Environments) -> BTreeMap<String, String> {
        let mut candidates = Vec::new();
        for new in today.missing_from(self) {
            for old in self.missing_from(today) {
                if is_same(
                    &self.identity(old),
                    &today.identity(new),
                    Rename { old, new },
                ) {
                    candidates.push(Rename { old, new });
                }
            }
        }
        candidates.sort_by(|one, other| other.likeness().total_cmp(&one.likeness()));
        let mut renames: BTreeMap<String, String> = BTreeMap::new();
        for Rename { old, new } in candidates.iter().copied() {
            if !renames.contains_key(new) && !renames.values().any(|taken| taken == old) {
                renames.insert(new.into(), old.into());
            }
        }
        // One that is split may go on in any of its parts.
        for Rename { old, new } in candidates {
            renames.entry(new.into()).or_insert(old.into());
        }
        renames
    }

    /// An environment's own settings, without those that change no object.
    fn identity(&self, environment: &str) -> Value {
        let mut identity = value!({});
        for (key, setting) in self.by_name[environment].entries() {
            if !["allow", "checks", "output", "stateful"].contains(&key.as_str()) {
                identity.set(key, setting.clone());
            }
        }
        identity
    }
}

#[derive(Clone, Copy)]
struct Rename<'a> {
    old: &'a str,
    new: &'a str,
}

impl Rename<'_> {
    fn likeness(self) -> f64 {
        strsim::jaro_winkler(self.old, self.new)
    }
}

/// Whether two settings are equal, but for the environment's name in a path or a value.
fn is_same(old: &Value, new: &Value, rename: Rename) -> bool {
    if old == new {
        return true;
    }
    if let (Some(old), Some(new)) = (old.as_str(), new.as_str()) {
        return old.replace(rename.old, rename.new) == new;
    }
    if !old.items().is_empty() {
        let mut pairs = old.items().iter().zip(new.items());
        return old.items().len() == new.items().len()
            && pairs.all(|(old, new)| is_same(old, new, rename));
    }
    let mut entries = old.entries().iter();
    !old.entries().is_empty()
        && old.entries().len() == new.entries().len()
        && entries.all(|(key, old)| is_same(old, &new[key], rename))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(environments: &str) -> Environments {
        let file = format!("{{version: 1, environments: {environments}}}");
        Environments::parse(file.as_bytes()).unwrap()
    }

    #[test]
    fn a_rename_is_told_by_the_settings() {
        let cases = [
            ("no settings", "{prod: {}}", "{live: null}", "live=prod"),
            ("the default one", "null", "{prod: {}}", "prod=default"),
            (
                "its name in a path",
                "{prod: {parents: [envs/prod]}}",
                "{live: {parents: [envs/live]}}",
                "live=prod",
            ),
            (
                "an approval comes with it",
                "{prod: {}}",
                "{live: {allow: [access]}}",
                "live=prod",
            ),
            (
                "other values",
                "{prod: {values: {size: 3}}}",
                "{test: {values: {size: 1}}}",
                "",
            ),
            (
                "a further setting",
                "{prod: {}}",
                "{test: {values: {size: 1}}}",
                "",
            ),
            (
                "its settings move to a base",
                "{prod: {values: {a: 1, b: 2}, parents: [x, z]}}",
                "{base: {output: false, values: {a: 1, c: 3}, parents: [x]},
                  live: {extends: base, values: {b: 2, c: null}, parents: [z]}}",
                "live=prod",
            ),
            (
                "it extends another",
                "{a: {values: {size: 1}}, b: {values: {size: 2}}, prod: {extends: a}}",
                "{a: {values: {size: 1}}, b: {values: {size: 2}}, live: {extends: b}}",
                "",
            ),
            (
                "a cycle in the earlier file",
                "{a: {extends: prod}, prod: {extends: a}}",
                "{a: {}, live: {}}",
                "live=prod",
            ),
            ("a copy", "{prod: {}}", "{prod: {}, live: {}}", ""),
            (
                "two at once",
                "{dev: {}, prod: {}}",
                "{production: {}, development: {}}",
                "development=dev production=prod",
            ),
            (
                "one goes and one is renamed",
                "{dev: {}, prod: {}}",
                "{production: {}}",
                "production=prod",
            ),
            (
                "a split",
                "null",
                "{dev: {}, prod: {}}",
                "dev=default prod=default",
            ),
            (
                "one that had no output",
                "{laptop: {output: false}}",
                "{desk: {}}",
                "",
            ),
        ];
        for (name, earlier, today, expected) in cases {
            let renames = read(earlier).renames(&read(today));
            let found: Vec<String> = renames
                .iter()
                .map(|(new, old)| format!("{new}={old}"))
                .collect();
            assert_eq!(found.join(" "), expected, "{name}");
        }
    }
}
