//! Keeps a Secret's values out of everything that beget prints.

use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::Value;

const PUBLIC: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// The object as a report may show it. A Secret keeps its keys, and a value that differs from `earlier`'s says so.
pub fn mask(object: &Object, earlier: Option<&Object>) -> Value {
    let mut masked = object.value.clone();
    if !object.id.of.is_secret() {
        return masked;
    }
    let earlier = earlier.map_or(&Value::Null, |earlier| &earlier.value);
    let hide = |value: &mut Value, old: &Value| {
        *value = if old.is_set() && old != value {
            "(hidden, changed)"
        } else {
            "(hidden)"
        }
        .into()
    };
    if let Value::Map(fields) = &mut masked {
        for (field, value) in fields
            .iter_mut()
            .filter(|(field, _)| !PUBLIC.contains(&field.as_str()))
        {
            match value {
                Value::Map(entries) => entries
                    .iter_mut()
                    .for_each(|(key, value)| hide(value, &earlier[field][key])),
                _ => hide(value, &earlier[field]),
            }
        }
    }
    // Appliers keep a whole copy of an object in an annotation.
    if let Some(Value::Map(annotations)) = masked.entry("metadata").get_mut("annotations") {
        for (key, value) in annotations.iter_mut().filter(|(key, value)| {
            key.contains("last-applied") || value.text().contains(['{', '\n'])
        }) {
            hide(value, &earlier["metadata"]["annotations"][key]);
        }
    }
    masked
}

/// Takes the values of some Secrets out of what logic said.
pub fn redact<'a>(problems: &mut [Problem], secrets: impl Iterator<Item = &'a Object>) {
    let mut values: Vec<String> = secrets.flat_map(secret_values).collect();
    values.sort_by_key(|value| std::cmp::Reverse(value.len()));
    for problem in problems.iter_mut().filter(|problem| {
        problem.object.is_some() || problem.is_from_logic() || problem.code == Code::Print
    }) {
        let details = &mut **problem;
        for text in details.notes.iter_mut().chain([&mut details.message]) {
            values
                .iter()
                .for_each(|value| *text = text.replace(value, "(hidden)"));
        }
    }
}

/// A Secret's values, encoded and not.
fn secret_values(object: &Object) -> Vec<String> {
    let values = ["data", "stringData"]
        .into_iter()
        .flat_map(|field| object.value[field].entries())
        .filter_map(|(_, value)| value.as_str());
    let decoded = |text: &str| String::from_utf8(syntax::base64(text)?).ok();
    let all = values
        .flat_map(|text| [Some(text.to_owned()), decoded(text)])
        .flatten();
    all.filter(|text| object.id.of.is_secret() && text.trim().len() >= 4)
        .map(|text| text.trim().to_owned())
        .collect()
}
