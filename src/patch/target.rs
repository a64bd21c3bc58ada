//! Which objects a patch is for.

use regex::Regex;

use crate::config::file;
use crate::object::Object;
use crate::selector;
use crate::value::Value;

const FIELDS: [&str; 5] = ["group", "version", "kind", "name", "namespace"];

pub struct Target {
    /// In the order of [`FIELDS`], each with its text as written.
    patterns: [Option<(String, Regex)>; 5],
    labels: Value,
    annotations: Value,
}

impl Target {
    pub fn new(target: &file::Target) -> Result<Target, String> {
        let written = [
            &target.group,
            &target.version,
            &target.kind,
            &target.name,
            &target.namespace,
        ];
        let mut patterns = [const { None }; 5];
        for (slot, text) in patterns
            .iter_mut()
            .zip(written)
            .filter_map(|(slot, text)| Some((slot, text.as_ref().filter(|text| !text.is_empty())?)))
        {
            *slot = Some((
                text.clone(),
                Regex::new(&format!("^(?:{text})$"))
                    .map_err(|_| format!("`{text}` is not a regular expression"))?,
            ));
        }
        let parse = |text: &Option<String>| {
            let text = text.as_deref().unwrap_or_default();
            selector::parse(text).ok_or_else(|| format!("`{text}` is not a selector"))
        };
        Ok(Target {
            patterns,
            labels: parse(&target.label_selector)?,
            annotations: parse(&target.annotation_selector)?,
        })
    }

    pub fn exactly(object: &Object) -> Target {
        let exact = |text: &str| {
            Regex::new(&format!("^{}$", regex::escape(text)))
                .ok()
                .map(|regex| (text.to_owned(), regex))
        };
        let mut patterns = fields(object).map(exact);
        if matches!(object.id.namespace.as_str(), "" | "default") {
            patterns[4] = Regex::new("^(default)?$")
                .ok()
                .map(|regex| (object.id.namespace.to_string(), regex));
        }
        Target {
            patterns,
            labels: Value::Null,
            annotations: Value::Null,
        }
    }

    pub fn matches(&self, object: &Object) -> bool {
        let metadata = &object.value["metadata"];
        self.patterns
            .iter()
            .zip(fields(object))
            .all(|(pattern, field)| {
                pattern
                    .as_ref()
                    .is_none_or(|(_, regex)| regex.is_match(field))
            })
            && selector::matches(&self.labels, &metadata["labels"])
            && selector::matches(&self.annotations, &metadata["annotations"])
    }

    pub fn describe(&self) -> String {
        let named = FIELDS
            .iter()
            .zip(&self.patterns)
            .filter_map(|(field, pattern)| match pattern.as_ref()?.0.as_str() {
                "" => Some(format!("no {field}")),
                text => Some(format!("{field} `{text}`")),
            });
        let selects = [&self.labels, &self.annotations]
            .iter()
            .any(|selector| !selector["matchExpressions"].items().is_empty());
        format!(
            "it looks for {}",
            named
                .chain(selects.then(|| "what its selector matches".into()))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

fn fields(object: &Object) -> [&str; 5] {
    let id = &object.id;
    [
        &id.of.group,
        object.version(),
        &id.of.kind,
        &id.name,
        &id.namespace,
    ]
}
