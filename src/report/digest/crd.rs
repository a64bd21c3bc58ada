//! What a change to a large CRD means for the objects of its kind, in one sentence.

use std::collections::BTreeSet;

use super::Edit;
use crate::compare::Change;
use crate::diff::FieldChange;
use crate::report::block::ChangeBlock;
use crate::report::facts::crd_versions;
use crate::report::lines::Sign;
use crate::secrets;
use crate::text::{count, listing};
use crate::value::{Step, Value};

/// A CRD with more lines than this is large.
const MOST_LINES_OF_SMALL: usize = 60;
/// Unless a chart has a new version, a change of up to this many lines is shown as it is.
const MOST_LINES_SHOWN: usize = 12;
const MOST_FIELDS_NAMED: usize = 5;
const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// The keys of a schema that hold other schemas, or that are compared by themselves.
const COMPARED_APART: [&str; 8] = [
    KEEPS_UNKNOWN,
    "properties",
    "items",
    "required",
    "type",
    "enum",
    "default",
    "description",
];

/// How the schemas of the versions that stay differ. Each set holds paths of fields.
#[derive(Default)]
struct SchemaChanges {
    removed: BTreeSet<String>,
    pruned: BTreeSet<String>,
    required: BTreeSet<String>,
    retyped: BTreeSet<String>,
    with_fewer_choices: BTreeSet<String>,
    with_other_default: BTreeSet<String>,
    with_other_rules: BTreeSet<String>,
    added: BTreeSet<String>,
    /// Those of `added` that every object gets.
    added_with_default: BTreeSet<String>,
    has_other_descriptions: bool,
}

pub fn is_large_crd(change: &Change) -> bool {
    change.id().of.is_crd() && change.object.text().lines().count() > MOST_LINES_OF_SMALL
}

/// A line for each of one parent's CRDs that needs it. What those lines stand for is taken out of the edits.
pub fn take_block<'a>(family: &mut [Edit<'a>], is_in_new_chart: bool) -> Option<ChangeBlock<'a>> {
    let mut members = Vec::new();
    let mut lines = Vec::new();
    for edit in family {
        if let Some(sentence) = take_schema(edit, is_in_new_chart) {
            members.push(edit.change);
            lines.push(Sign::Changed.line(format!("{}: {sentence}", edit.change.id().name)));
        }
    }
    if members.is_empty() {
        return None;
    }
    let heading = "CustomResourceDefinitions, summarised".into();
    Some(ChangeBlock::summary(Sign::Changed, heading, members, lines))
}

fn take_schema(edit: &mut Edit, is_in_new_chart: bool) -> Option<String> {
    let change = edit.change;
    let before = &change.difference.as_ref()?.before;
    if !change.id().of.is_crd() || !edit.fields.iter().any(|field| is_covered(field)) {
        return None;
    }
    let length = edit.length(is_covered);
    let is_worth_it = length > MOST_LINES_SHOWN || (is_in_new_chart && is_large_crd(change));
    if !is_worth_it {
        return None;
    }
    edit.take(is_covered);
    let old = before.object();
    let new = change.object.object();
    let masked = secrets::mask_both(&old.value, &new.value);
    Some(describe(&masked.before["spec"], &masked.after["spec"]))
}

fn is_covered(field: &FieldChange) -> bool {
    match &field.path.0[..] {
        [Step::Key(spec), Step::Key(key), ..] => {
            spec == "spec" && matches!(key.as_str(), "versions" | "scope" | "conversion")
        }
        _ => false,
    }
}

fn describe(old: &Value, new: &Value) -> String {
    let mut phrases = Vec::new();
    if old["scope"] != new["scope"] {
        phrases.push(format!(
            "scope {} → {}",
            old["scope"].text(),
            new["scope"].text()
        ));
    }
    phrases.extend(conversion(&old["conversion"], &new["conversion"]));
    for version in old["versions"].items() {
        if namesake(new, version).is_none() {
            phrases.push(format!("version {} removed", version["name"].text()));
        }
    }
    let mut schemas = SchemaChanges::default();
    for version in new["versions"].items() {
        match namesake(old, version) {
            Some(earlier) => {
                phrases.extend(of_version(earlier, version));
                let path = "schema.openAPIV3Schema";
                schemas.compare("", earlier.at(path), version.at(path));
            }
            None => phrases.push(format!("version {} added", crd_versions::name(version))),
        }
    }
    let stored_before = crd_versions::stored(old);
    let stored_after = crd_versions::stored(new);
    if stored_before != stored_after {
        phrases.push(format!("stored version {stored_before} → {stored_after}"));
    }
    phrases.extend(schemas.phrases());
    if phrases.is_empty() {
        return "its schema is written differently".into();
    }
    phrases.join("; ")
}

fn namesake<'v>(spec: &'v Value, version: &Value) -> Option<&'v Value> {
    spec["versions"]
        .items()
        .iter()
        .find(|other| other["name"] == version["name"])
}

fn conversion(old: &Value, new: &Value) -> Option<String> {
    let before = crd_versions::conversion(old);
    let after = crd_versions::conversion(new);
    if before != after {
        return Some(format!("conversion {before} → {after}"));
    }
    if old["webhook"] != new["webhook"] {
        return Some("the conversion webhook's settings change".into());
    }
    None
}

fn of_version(old: &Value, new: &Value) -> Vec<String> {
    let name = new["name"].text();
    let mut phrases = Vec::new();
    for flag in ["served", "deprecated"] {
        match (old[flag].is_true(), new[flag].is_true()) {
            (true, false) => phrases.push(format!("{name} no longer {flag}")),
            (false, true) => phrases.push(format!("{name} now {flag}")),
            _ => {}
        }
    }
    for field in [
        "subresources",
        "selectableFields",
        "additionalPrinterColumns",
        "deprecationWarning",
    ] {
        if old[field] != new[field] {
            phrases.push(format!("other {field} in {name}"));
        }
    }
    phrases
}

impl SchemaChanges {
    fn compare(&mut self, path: &str, old: &Value, new: &Value) {
        if old == new {
            return;
        }
        let here = || {
            if path.is_empty() {
                "the top".to_owned()
            } else {
                path.to_owned()
            }
        };
        self.has_other_descriptions |= old["description"] != new["description"];
        if old["type"] != new["type"] {
            self.retyped.insert(here());
            return;
        }
        if old[KEEPS_UNKNOWN].is_true() && !new[KEEPS_UNKNOWN].is_true() {
            self.pruned.insert(here());
        } else if old[KEEPS_UNKNOWN] != new[KEEPS_UNKNOWN] {
            self.with_other_rules.insert(here());
        }
        if old["default"] != new["default"] {
            self.with_other_default.insert(here());
        }
        if has_fewer_choices(&old["enum"], &new["enum"]) {
            self.with_fewer_choices.insert(here());
        } else if old["enum"] != new["enum"] {
            self.with_other_rules.insert(here());
        }
        self.compare_fields(path, old, new);
        self.compare(&format!("{path}[]"), &old["items"], &new["items"]);
        let each = "additionalProperties";
        let has_schema_for_each = old[each].as_map().is_some() && new[each].as_map().is_some();
        for (key, _) in old.entries().iter().chain(new.entries()) {
            let key = key.as_str();
            let is_apart = COMPARED_APART.contains(&key) || (key == each && has_schema_for_each);
            if !is_apart && old[key] != new[key] {
                self.with_other_rules.insert(here());
            }
        }
        if has_schema_for_each {
            self.compare(&below(path, "*"), &old[each], &new[each]);
        }
    }

    fn compare_fields(&mut self, path: &str, old: &Value, new: &Value) {
        for (name, before) in old["properties"].entries() {
            match new["properties"].get(name) {
                Some(after) => self.compare(&below(path, name), before, after),
                None => {
                    self.removed.insert(below(path, name));
                }
            }
        }
        for (name, schema) in new["properties"].entries() {
            if old["properties"].get(name).is_some() {
                continue;
            }
            self.added.insert(below(path, name));
            if schema["default"].is_set() {
                self.added_with_default.insert(below(path, name));
            }
        }
        for name in new["required"].items() {
            if !old["required"].items().contains(name) {
                self.required.insert(below(path, name.text()));
            }
        }
        for name in old["required"].items() {
            if !new["required"].items().contains(name)
                && new["properties"].get(name.text()).is_some()
            {
                self.with_other_rules.insert(below(path, name.text()));
            }
        }
    }

    /// What may break or alter an object that exists is named, and the rest is counted.
    fn phrases(&self) -> Vec<String> {
        let mut phrases = Vec::new();
        let named = [
            ("removes", &self.removed),
            ("drops unknown fields in", &self.pruned),
            ("now requires", &self.required),
            ("another type for", &self.retyped),
            ("fewer choices for", &self.with_fewer_choices),
            ("another default for", &self.with_other_default),
            ("a default for the new", &self.added_with_default),
            ("other rules for", &self.with_other_rules),
        ];
        for (lead, paths) in named {
            if !paths.is_empty() {
                phrases.push(format!(
                    "{lead} {}",
                    listing(paths.iter().cloned(), MOST_FIELDS_NAMED)
                ));
            }
        }
        if !self.added.is_empty() {
            phrases.push(count(self.added.len(), "new field"));
        }
        if self.has_other_descriptions && phrases.is_empty() {
            phrases.push("only descriptions change in its schema".into());
        }
        phrases
    }
}

fn has_fewer_choices(old: &Value, new: &Value) -> bool {
    if new.is_null() {
        return false;
    }
    let is_gone = |choice| !new.items().contains(choice);
    old.is_null() || old.items().iter().any(is_gone)
}

fn below(path: &str, name: &str) -> String {
    if path.is_empty() {
        name.into()
    } else {
        format!("{path}.{name}")
    }
}
