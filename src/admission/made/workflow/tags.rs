//! Argo's `{{…}}` tags. Only the Workflow's name, namespace and literal parameters are known before it runs.

use std::collections::BTreeMap;

use crate::admission::UNKNOWN;
use crate::admission::stored::edit::entries_mut;
use crate::object::Object;
use crate::value::Value;

/// A longer parameter counts as unknown, so that many tags cannot multiply it.
const LONGEST_PARAMETER: usize = 1024;

pub struct Tags<'a> {
    workflow: &'a Object,
    parameters: BTreeMap<&'a str, &'a str>,
}

impl<'a> Tags<'a> {
    pub fn of(workflow: &'a Object) -> Tags<'a> {
        let mut parameters = BTreeMap::new();
        for parameter in workflow.value.at("spec.arguments.parameters").items() {
            if let Some(value) = parameter["value"].as_str()
                && value.len() <= LONGEST_PARAMETER
                && !value.contains("{{")
            {
                parameters.insert(parameter["name"].text(), value);
            }
        }
        Tags {
            workflow,
            parameters,
        }
    }

    /// A string with a tag that is not known becomes unknown as a whole.
    pub fn resolve_in(&self, value: &mut Value) {
        if value.text().contains("{{") {
            let text = self.replace(value.text(), UNKNOWN);
            *value = if text.contains(UNKNOWN) {
                UNKNOWN.into()
            } else {
                text.into()
            };
        }
        for item in value.items_mut() {
            self.resolve_in(item);
        }
        for (_, field) in entries_mut(value) {
            self.resolve_in(field);
        }
    }

    pub fn replace(&self, mut text: &str, for_unknown: &str) -> String {
        let mut replaced = String::new();
        while let Some((before, rest)) = text.split_once("{{")
            && let Some((tag, after)) = rest.split_once("}}")
        {
            replaced.push_str(before);
            replaced.push_str(self.value_of(tag.trim()).unwrap_or(for_unknown));
            text = after;
        }
        replaced + text
    }

    fn value_of(&self, tag: &str) -> Option<&'a str> {
        match tag {
            "workflow.name" => Some(&self.workflow.id.name),
            "workflow.namespace" => Some(&self.workflow.id.namespace),
            _ => self
                .parameters
                .get(tag.strip_prefix("workflow.parameters.")?)
                .copied(),
        }
    }
}
