//! The paths by which a CRD names fields of its own schema, such as `.spec.labels['a.b']`.

use crate::value::Value;

pub const COMPLAINT: &str =
    "must be the path to a field of the schema, such as `.name` or `['a.b']`";

struct Step<'p> {
    key: String,
    rest: &'p str,
}

/// The schema of the field. `None` if there is no such field, or the path is not one. It cannot enter a list.
pub fn follow<'s>(mut schema: &'s Value, mut path: &str) -> Option<&'s Value> {
    while !path.is_empty() {
        let step = first_step(path)?;
        let properties = &schema["properties"];
        schema = if properties.entries().is_empty() {
            schema.get("additionalProperties")?
        } else {
            properties.get(&step.key)?
        };
        path = step.rest;
    }
    Some(schema)
}

fn first_step(path: &str) -> Option<Step<'_>> {
    if let Some(quoted) = path.strip_prefix("['") {
        let (key, rest) = quoted.split_once("']")?;
        let key = key.replace("\\'", "'").replace("\\\\", "\\");
        return Some(Step { key, rest });
    }
    let plain = path.strip_prefix('.')?;
    let (key, rest) = plain.split_at(plain.find(['.', '[', ']']).unwrap_or(plain.len()));
    if key.is_empty() {
        return None;
    }
    let key = key.to_owned();
    Some(Step { key, rest })
}
