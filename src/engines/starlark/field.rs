//! Reads the `field` of `fail` and `warn` as a path in the parent.

use crate::value::{FieldPath, Step, Value, from_json, pointer_steps};

/// A path that starts with another key, which the parent lacks, is taken to be below `spec`.
const TOP_KEYS: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];

/// One part of a path as it is written.
#[derive(Debug, PartialEq)]
enum Part {
    /// Between two dots. It may be an index, or a piece of a key that has dots.
    Word(String),
    Key(String),
    Index(i64),
}

/// `field` is a text such as `spec.steps[0].name`, or a list of keys and indices. It need not exist in `parent`.
pub fn resolve(field: &Value, parent: &Value) -> Option<FieldPath> {
    let parts = match field {
        Value::Str(text) => parse(text)?,
        Value::List(items) => items.iter().map(Part::of).collect::<Option<_>>()?,
        _ => return None,
    };
    let mut path = FieldPath::default();
    if let Part::Word(first) | Part::Key(first) = parts.first()?
        && !TOP_KEYS.contains(&first.as_str())
        && parent.get(first).is_none()
    {
        path = path.key("spec");
    }
    let mut rest = &parts[..];
    while !rest.is_empty() {
        let here = path.follow(parent).unwrap_or(&Value::Null);
        let (step, length) = next_step(rest, here, &path);
        path.0.push(step);
        rest = &rest[length..];
    }
    Some(path)
}

/// Whether a text can hardly be anything but a path.
pub fn is_whole_path(text: &str) -> bool {
    let has_top_key = text.starts_with("spec.") || text.starts_with("metadata.");
    has_top_key && !text.contains(' ') && parse(text).is_some()
}

/// The step from `here`, which is at `path`, and how many parts it takes.
fn next_step(parts: &[Part], here: &Value, path: &FieldPath) -> (Step, usize) {
    let word = match &parts[0] {
        Part::Key(key) => return (Step::Key(key.into()), 1),
        Part::Index(index) => return (index_step(*index, here), 1),
        Part::Word(word) => word,
    };
    if let (Value::List(_), Ok(index)) = (here, word.parse()) {
        return (index_step(index, here), 1);
    }
    let mut words = Vec::new();
    for part in parts {
        let Part::Word(word) = part else { break };
        words.push(word.as_str());
    }
    // Labels and annotations are flat, so all that is left is one key, even if that is not there.
    let is_flat =
        matches!(path.0.last(), Some(Step::Key(key)) if key == "labels" || key == "annotations");
    for length in (2..=words.len()).rev() {
        let key = words[..length].join(".");
        if is_flat || here.get(&key).is_some() {
            return (Step::Key(key.into()), length);
        }
    }
    (Step::Key(word.into()), 1)
}

/// A negative index counts from the end, as in Starlark.
fn index_step(index: i64, list: &Value) -> Step {
    let distance = index.unsigned_abs() as usize;
    if index < 0 {
        Step::Index(list.items().len().saturating_sub(distance))
    } else {
        Step::Index(distance)
    }
}

fn parse(text: &str) -> Option<Vec<Part>> {
    if text.starts_with('/') {
        return Some(pointer_steps(text).map(Part::Word).collect());
    }
    // JSONPath, and a CRD's `fieldPath`.
    let mut rest = text
        .strip_prefix("$.")
        .or(text.strip_prefix('.'))
        .unwrap_or(text);
    let mut parts = Vec::new();
    loop {
        let (part, after) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside)?,
            None => word(rest)?,
        };
        parts.push(part);
        if after.is_empty() {
            return Some(parts);
        }
        rest = match after.strip_prefix('.') {
            Some(next) => next,
            None if after.starts_with('[') => after,
            None => return None,
        };
    }
}

/// The part at the start of `text`, and what follows it.
fn word(text: &str) -> Option<(Part, &str)> {
    let end = text.find(['.', '[', ']']).unwrap_or(text.len());
    let (word, after) = text.split_at(end);
    if word.is_empty() {
        return None;
    }
    Some((Part::Word(word.into()), after))
}

/// The same for what follows a `[`.
fn bracketed(text: &str) -> Option<(Part, &str)> {
    if let Some(quoted) = text.strip_prefix('\'') {
        let (key, after) = quoted.split_once("']")?;
        return Some((Part::Key(key.into()), after));
    }
    if let Some(inside) = text.strip_prefix('"') {
        let (quoted, after) = text.split_at(inside.find("\"]")? + 2);
        let key = from_json(quoted.as_bytes()).ok()?;
        return Some((Part::of(&key)?, &after[1..]));
    }
    let (inside, after) = text.split_once(']')?;
    match inside.parse() {
        Ok(index) => Some((Part::Index(index), after)),
        Err(_) if inside.is_empty() => None,
        Err(_) => Some((Part::Key(inside.into()), after)),
    }
}

impl Part {
    fn of(item: &Value) -> Option<Part> {
        match item {
            Value::Str(key) => Some(Part::Key(key.to_string())),
            Value::Int(index) => Some(Part::Index(*index)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::value::value;

    fn parent() -> Value {
        value!({
            "metadata": {"labels": {"a.b/c": "x"}},
            "data": {},
            "spec": {"steps": [{"name": "a"}, {"name": "b"}], "hard": {"requests.cpu": 1, "0": 1}},
        })
    }

    #[test]
    fn a_field_can_be_written_in_many_ways() {
        let cases = [
            (value!("spec.size"), "spec.size"),
            (value!("size"), "spec.size"),
            (value!("data.key"), "data.key"),
            (value!(".spec.a.b"), "spec.a.b"),
            (value!("$.spec.a"), "spec.a"),
            (value!("/spec/steps/1/name"), "spec.steps[1].name"),
            (value!("spec.steps[1].name"), "spec.steps[1].name"),
            (value!("spec.steps.1.name"), "spec.steps[1].name"),
            (value!("spec.steps[-1]"), "spec.steps[1]"),
            (value!("spec.hard.0"), "spec.hard.0"),
            (
                value!("spec.hard.requests.cpu"),
                r#"spec.hard["requests.cpu"]"#,
            ),
            (
                value!("spec.hard['limits.cpu']"),
                r#"spec.hard["limits.cpu"]"#,
            ),
            (
                value!("spec.hard[limits.cpu]"),
                r#"spec.hard["limits.cpu"]"#,
            ),
            (
                value!("metadata.labels.d.e/f"),
                r#"metadata.labels["d.e/f"]"#,
            ),
            (
                value!(["spec", "steps", 0, "a.b"]),
                r#"spec.steps[0]["a.b"]"#,
            ),
        ];
        for (field, expected) in cases {
            let path = resolve(&field, &parent()).map(|path| path.to_string());
            assert_eq!(path.as_deref(), Some(expected), "{field}");
        }
    }

    #[test]
    fn what_is_no_path_is_refused() {
        let fields = value!([
            "",
            "spec.",
            "spec..a",
            "a[",
            "a[]",
            "a[0]b",
            "a]",
            "a[\"]",
            [],
            [true],
            1
        ]);
        for field in fields.items() {
            assert_eq!(resolve(field, &parent()), None, "{field}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_path_is_read_as_beget_prints_it(keys in prop::collection::vec("[a-c.\\[\\]'é ]{0,4}", 1..4), index in 0..20usize) {
            let mut path = FieldPath::from("spec");
            for key in &keys {
                path = path.key(key).index(index);
            }
            prop_assert_eq!(resolve(&path.to_string().into(), &parent()), Some(path));
        }
    }
}
