//! A step's `forEach`: Argo's `withItems` for a list, and `withParam` for one that a parameter or an output holds.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::scope::{Known, Scope};
use super::tags::{self, braced};
use super::{Job, Step, expression};
use crate::builtins::build::{Build, refusal};
use crate::problem::Problem;
use crate::value::{FieldPath, Value, from_json};

const FORMS: &str = "write a list, or `{{steps.STEP.outputs.NAME}}` or `{{parameters.NAME}}` if that holds a JSON list";

#[derive(Deserialize)]
#[serde(untagged)]
pub enum ForEach {
    List(Vec<Value>),
    Tag(String),
}

impl JsonSchema for ForEach {
    fn schema_name() -> Cow<'static, str> {
        "ForEach".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let item = json_schema!({"type": ["string", "number", "boolean", "object", "array"]});
        json_schema!({"type": ["array", "string"], "items": item})
    }
}

impl ForEach {
    pub fn add_to_task(
        &self,
        build: &mut Build,
        scope: &mut Scope,
        at: &FieldPath,
        task: &mut Value,
    ) {
        match self {
            ForEach::List(items) => {
                // Argo would take an empty `withItems` for none, and run the step once.
                if items.is_empty() {
                    let problem = refusal("`forEach` has no items").field(at.clone());
                    build.report(problem.hint("to turn the step off, write `when: false`"));
                }
                let mut items = Value::List(items.clone());
                translate(build, scope, at, &mut items);
                task.set("withItems", items);
            }
            ForEach::Tag(text) => match with_param(scope, text) {
                Ok(list) => task.set("withParam", list),
                Err(problem) => build.report(problem.field(at.clone())),
            },
        }
    }
}

/// Translates the tags in each string of `value`.
fn translate(build: &mut Build, scope: &mut Scope, at: &FieldPath, value: &mut Value) {
    if build.has_enough_errors() {
        return;
    }
    for (index, item) in value.items_mut().iter_mut().enumerate() {
        translate(build, scope, &at.clone().index(index), item);
    }
    if let Value::Map(map) = value {
        for (key, field) in map.iter_mut() {
            translate(build, scope, &at.clone().key(key), field);
        }
    }
    if let Some(text) = value.as_str() {
        match translate_text(scope, text) {
            Ok(translated) => *value = translated.into(),
            Err(problem) => build.report(problem.field(at.clone())),
        }
    }
}

fn translate_text(scope: &mut Scope, text: &str) -> Result<String, Problem> {
    let mut translated = String::new();
    for piece in tags::pieces(text)? {
        match piece {
            tags::Piece::Text(text) => translated.push_str(text),
            tags::Piece::Tag(tag) => match scope.resolve_before_pod(tag, "forEach")? {
                Known::Item | Known::ItemKey(_) => {
                    return Err(refusal(format!("an item cannot hold `{}`", braced(tag))));
                }
                known @ Known::Parameter(name) => {
                    check_has_no_tag(name, &scope.job.parameters[name])?;
                    translated.push_str(&scope.tag(known));
                }
                known => translated.push_str(&scope.tag(known)),
            },
        }
    }
    Ok(translated)
}

fn with_param(scope: &mut Scope, text: &str) -> Result<String, Problem> {
    let not_a_list = || refusal(format!("`{text}` is not a list")).hint(FORMS);
    let tag = tags::only_tag(text).ok_or_else(not_a_list)?;
    match scope.resolve_before_pod(tag, "forEach")? {
        known @ Known::Parameter(name) => {
            check_parameter(name, &scope.job.parameters[name])?;
            Ok(scope.tag(known))
        }
        known @ Known::Output(_) => {
            // A skipped step and an empty file give an empty string, on which Argo would wait for ever.
            let list = scope.expression(known);
            Ok(expression::tag(&format!("{list} == '' ? '[]' : {list}")))
        }
        _ => Err(not_a_list()),
    }
}

fn check_parameter(name: &str, text: &str) -> Result<(), Problem> {
    if json_list(text).is_none() {
        let problem = refusal(format!("the parameter `{name}` is not a JSON list"));
        return Err(problem.hint(r#"write it as in `'["a", "b"]'`"#));
    }
    check_has_no_tag(name, text)
}

fn check_has_no_tag(name: &str, text: &str) -> Result<(), Problem> {
    if text.contains("{{") {
        let message = format!(
            "the parameter `{name}` has `{{{{` in an item, which Argo would take for a tag"
        );
        return Err(refusal(message));
    }
    Ok(())
}

fn json_list(text: &str) -> Option<Vec<Value>> {
    match from_json(text.as_bytes()) {
        Ok(Value::List(items)) => Some(items),
        _ => None,
    }
}

/// What is known of a step's items before the Job runs.
pub enum Items {
    Listed(Vec<Value>),
    /// Argo reads them from this JSON, with its escapes as they are written.
    InParameter(Vec<Value>),
    Unknown,
}

impl Items {
    pub fn of(job: &Job, step: &Step) -> Items {
        match &step.for_each {
            Some(ForEach::List(items)) => Items::Listed(items.clone()),
            Some(ForEach::Tag(text)) => match parameter_items(job, text) {
                Some(items) => Items::InParameter(items),
                None => Items::Unknown,
            },
            None => Items::Unknown,
        }
    }

    pub fn require_key(&self, key: &str) -> Result<(), Problem> {
        let (Items::Listed(items) | Items::InParameter(items)) = self else {
            return Ok(());
        };
        let Some(index) = items.iter().position(|item| item[key].is_null()) else {
            return Ok(());
        };
        let problem = refusal(format!("item {} of `forEach` has no `{key}`", index + 1));
        if items[index].as_map().is_none() {
            return Err(problem.hint("it is not a mapping, so use `{{item}}`"));
        }
        let keys = items[index].entries().iter().map(|(key, _)| &**key);
        Err(problem.choose_from(key, keys))
    }

    pub fn are_scalars(&self) -> bool {
        matches!(self, Items::Listed(items) if items.iter().all(Value::is_scalar))
    }

    /// Whether the value of `key` may be a string that JSON writes with a backslash.
    pub fn may_be_escaped(&self, key: &str) -> bool {
        let Items::Listed(items) = self else {
            return true;
        };
        let is_special = |next: char| next.is_control() || "\"\\{\u{2028}\u{2029}".contains(next);
        items
            .iter()
            .any(|item| item[key].text().contains(is_special))
    }
}

fn parameter_items(job: &Job, text: &str) -> Option<Vec<Value>> {
    let (_, name) = tags::only_tag(text)?.split_once("parameters.")?;
    json_list(job.parameters.get(name)?)
}
