//! What a chart, or its values, can ask of the cluster and of the machine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::actions::{self, Argument, Call};
use super::chart::Files;
use super::role::Role;
use super::{archive, pins, values_schema};
use crate::object::{flatten, join_api_version};
use crate::value::Value;
use crate::yaml::{self, Duplicates};

/// How many archives may lie within each other.
pub const DEEPEST_ARCHIVE: usize = 8;

/// The functions that give another result each time, besides those that start with `rand`.
const RANDOM: [&str; 12] = [
    "bcrypt",
    "encryptAES",
    "genCA",
    "genCAWithKey",
    "genPrivateKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "htpasswd",
    "shuffle",
    "uuidv4",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Survey {
    /// The API versions that it asks for by name.
    pub asks_for: BTreeSet<String>,
    /// Whether it may ask for others too.
    pub asks_for_any: bool,
    /// Those of all its `crds/`, enabled or not.
    pub own_api_versions: BTreeSet<String>,
    pub is_random: bool,
    pub reads_clock: bool,
    pub reads_helm_version: bool,
    pub reads_revision: bool,
    /// Whether it tells an upgrade from an install.
    pub reads_step: bool,
    /// Whether a `values.schema.json` refers to another document.
    pub has_remote_schema: bool,
    /// The actions that need a pin and are not in a template, so that only `tpl` can run them.
    loose_pins: BTreeSet<String>,
    /// Those outside a template that call `tpl` in their turn.
    loose_tpl_calls: BTreeSet<String>,
}

impl Survey {
    pub fn of_chart(files: &Files) -> Survey {
        let mut survey = Survey::default();
        survey.add_files(files, 0);
        survey
    }

    pub fn may_vary(&self) -> bool {
        self.is_random || self.reads_clock
    }

    /// The actions to rewrite in what `tpl` is given.
    pub fn loose_actions(&self) -> BTreeSet<String> {
        if self.loose_pins.is_empty() {
            return BTreeSet::new();
        }
        &self.loose_pins | &self.loose_tpl_calls
    }

    pub fn add_values(&mut self, values: &Value) {
        match values {
            Value::Str(text) => self.add_loose_text(text),
            Value::List(items) => {
                for item in items {
                    self.add_values(item);
                }
            }
            Value::Map(fields) => {
                for (key, field) in fields.iter() {
                    self.add_loose_text(key);
                    self.add_values(field);
                }
            }
            _ => {}
        }
    }

    pub fn add_values_file(&mut self, bytes: &[u8]) {
        let Ok(text) = yaml::decode("", bytes) else {
            self.add_loose_text(&String::from_utf8_lossy(bytes));
            return;
        };
        if !text.contains("{{") {
            return;
        }
        let mut problems = Vec::new();
        for document in yaml::read_text("", &text, Duplicates::Warn, &mut problems) {
            self.add_values(&document.value);
        }
        if !problems.is_empty() {
            self.add_loose_text(&text);
        }
    }

    fn add_files(&mut self, files: &Files, depth: usize) {
        for (path, bytes) in files {
            match Role::of(path) {
                Role::Template => self.add_template(&String::from_utf8_lossy(bytes)),
                Role::Values | Role::Metadata => self.add_values_file(bytes),
                Role::Schema => self.has_remote_schema |= values_schema::is_remote(bytes),
                Role::Crds => self.add_crds(&String::from_utf8_lossy(bytes)),
                Role::Archive => match archive::unpack(bytes) {
                    Ok(inner) if depth < DEEPEST_ARCHIVE => self.add_files(&inner, depth + 1),
                    _ => {
                        self.asks_for_any = true;
                        self.is_random = true;
                    }
                },
                // A manual quotes what the chart could be given.
                Role::Other if path.ends_with("README.md") => {}
                Role::Other => self.add_loose_text(&String::from_utf8_lossy(bytes)),
            }
        }
    }

    fn add_crds(&mut self, text: &str) {
        self.add_loose_text(text);
        for document in yaml::read_text("", text, Duplicates::Warn, &mut Vec::new()) {
            for item in flatten(document.value) {
                self.own_api_versions.extend(served_by(&item.value));
            }
        }
    }

    fn add_template(&mut self, text: &str) {
        for action in actions::find(text) {
            for call in &action.calls {
                self.add_call(text, call);
            }
        }
    }

    fn add_loose_text(&mut self, text: &str) {
        for action in actions::find(text) {
            for call in &action.calls {
                self.add_call(text, call);
            }
            let written = &text[action.whole];
            if pins::is_needed_in(written) {
                self.loose_pins.insert(written.to_owned());
            } else if action.calls.iter().any(|call| call.function(text) == "tpl") {
                self.loose_tpl_calls.insert(written.to_owned());
            }
        }
    }

    fn add_call(&mut self, text: &str, call: &Call) {
        let function = call.function(text);
        self.reads_clock |= pins::time_argument(function).is_some();
        if let Some(piped) = &call.piped {
            self.add_printed(function, &text[piped.clone()]);
        }
        let mut operands = &call.operands[..];
        if function.ends_with(".APIVersions.Has")
            && let Some(Argument::Operand(range) | Argument::Piped(range)) = call.arguments().next()
            && let Some(api_version) = actions::string(&text[range])
        {
            self.asks_for.insert(api_version);
            operands = &operands[1..];
        }
        for operand in operands {
            self.add_printed(function, &text[operand.clone()]);
            self.add_operand(&text[operand.clone()]);
        }
    }

    fn add_printed(&mut self, function: &str, argument: &str) {
        let is_printer = function.contains("Yaml") || function.contains("Json");
        if is_printer && argument.ends_with(".Capabilities") {
            self.asks_for_any = true;
            self.reads_helm_version = true;
        }
    }

    fn add_operand(&mut self, operand: &str) {
        // What is in parentheses has been seen already.
        let own = match operand.rsplit_once(')') {
            Some((_, fields)) if operand.starts_with('(') => fields,
            _ => operand,
        };
        if own.contains("{{")
            && let Some(text) = actions::string(own)
        {
            self.add_loose_text(&text);
        }
        self.asks_for_any |= own.contains("APIVersions");
        self.reads_helm_version |= own.contains("HelmVersion");
        self.reads_revision |= own.ends_with(".Release.Revision");
        self.reads_step |=
            own.ends_with(".Release.IsUpgrade") || own.ends_with(".Release.IsInstall");
        self.reads_clock |= pins::is_now(own);
        self.is_random |= own.starts_with("rand") || RANDOM.contains(&own);
    }
}

/// What a cluster serves once it has an object, if that is a CRD.
pub fn served_by(object: &Value) -> Vec<String> {
    let mut served = Vec::new();
    if object["kind"].text() != "CustomResourceDefinition" {
        return served;
    }
    let spec = &object["spec"];
    for version in spec["versions"].items() {
        if version["served"].is_true() {
            let api_version = join_api_version(spec["group"].text(), version["name"].text());
            served.push(format!("{api_version}/{}", spec["names"]["kind"].text()));
            served.push(api_version);
        }
    }
    served
}

#[cfg(test)]
mod tests {
    use super::*;

    fn findings(path: &str, text: &str) -> String {
        let survey = Survey::of_chart(&[(path.to_owned(), text.into())].into());
        let mut found: Vec<&str> = survey.asks_for.iter().map(String::as_str).collect();
        let flags = [
            (survey.asks_for_any, "any"),
            (survey.is_random, "random"),
            (survey.reads_clock, "clock"),
            (survey.reads_helm_version, "helm"),
        ];
        found.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1));
        found.extend(survey.loose_pins.iter().map(String::as_str));
        found.join(" ")
    }

    #[test]
    fn a_template_is_read_for_what_it_can_ask() {
        let cases = [
            (
                r#"{{ if and .a ($.Capabilities.APIVersions.Has "a/v1") }}"#,
                "a/v1",
            ),
            ("{{ `a/v1` | .Capabilities.APIVersions.Has }}", "a/v1"),
            ("{{ .Capabilities.APIVersions.Has .Values.a }}", "any"),
            ("{{ range .Capabilities.APIVersions }}", "any"),
            (r#"{{ index .Capabilities "APIVersions" }}"#, "any"),
            ("{{ .Capabilities | toJson }}", "any helm"),
            ("{{ .Capabilities.HelmVersion.Version }}", "helm"),
            ("{{ default (randAlpha 3) .a }}", "random"),
            ("{{ now.Unix }}", "clock"),
            (r#"{{ date "2006" .Values.a }}"#, "clock"),
            (r#"{{ tpl "{{ now }}" . }}"#, "clock {{ now }}"),
            (
                r#"now {{ .Values.now "now" $random }} {{/* uuidv4 */}}"#,
                "",
            ),
        ];
        for (template, expected) in cases {
            assert_eq!(
                findings("charts/a/templates/a", template),
                expected,
                "{template}"
            );
        }
    }

    #[test]
    fn what_tpl_may_be_given_counts_too() {
        let values = "# {{ uuidv4 }}\na: \"{{ now | date \\\"06\\\" }}\"";
        assert_eq!(
            findings("values.yaml", values),
            "clock {{ now | date \"06\" }}"
        );
        assert_eq!(findings("files/a.conf", "{{ uuidv4 }}"), "random");
    }
}
