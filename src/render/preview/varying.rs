//! Leaves out of a preview what differs between two runs of its logic, such as a random password or the time.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::object::Object;
use crate::placeholder::VARYING;
use crate::problem::{Code, Problem};
use crate::render::expanded::Expanded;
use crate::syntax;
use crate::text::listing;
use crate::value::{FieldPath, Str, Value};

const MOST_NAMED: usize = 3;

/// Puts a placeholder in each field of `first` that `second` has otherwise, and says so.
pub fn leave_out(first: &mut Expanded, mut second: Expanded) {
    let parent = &mut first.parent;
    if second.parent.has_failed {
        parent.has_failed = true;
        parent.problems = second.parent.problems;
        return;
    }
    let name = parent.input.object.id.as_parent();
    let mut fields = Vec::new();
    let mut unpaired = Vec::new();
    for child in &mut first.children {
        let id = &child.object.id;
        match second
            .children
            .iter()
            .position(|other| other.object.id == *id)
        {
            Some(position) => {
                let other = second.children.remove(position);
                fields.extend(mask(&mut child.object, &other.object));
            }
            None => unpaired.push(&mut child.object),
        }
    }
    // What is left has names that vary.
    let kinds = unpaired.iter().map(|object| &object.id.of);
    if !kinds.eq(second.children.iter().map(|child| &child.object.id.of)) {
        let message = format!("{name} gives other objects each time, so it cannot be previewed");
        let warning = Problem::new(Code::NotFollowed, message).at(parent.input.location());
        parent.problems.push(warning);
        parent.has_failed = true;
        return;
    }
    for (object, other) in unpaired.into_iter().zip(&second.children) {
        object.id.name = common_name(&object.id.name, &other.object.id.name);
        object.id.namespace = common_name(&object.id.namespace, &other.object.id.namespace);
        fields.extend(mask(object, &other.object));
        let metadata = object.value.entry("metadata");
        metadata.set("name", object.id.name.clone());
        if !object.id.namespace.is_empty() {
            metadata.set("namespace", object.id.namespace.clone());
        }
    }
    if !fields.is_empty() {
        let message = format!(
            "{name} varies between runs, so the diff leaves out {}",
            listing(fields.into_iter(), MOST_NAMED)
        );
        let note = Problem::note(Code::NotRepeatable, message).at(parent.input.location());
        parent.problems.push(note);
    }
}

/// Names each field that it masks.
fn mask(object: &mut Object, other: &Object) -> Vec<String> {
    let mut paths = Vec::new();
    let as_given = object.value["data"].clone();
    mask_value(
        &mut object.value,
        &other.value,
        FieldPath::default(),
        &mut paths,
    );
    if object.id.of.is_secret()
        && let Some(Value::Map(data)) = object.value.get_mut("data")
    {
        for (key, value) in data.iter_mut() {
            if value.text().contains(VARYING) {
                let text = decoded(&as_given[key.as_str()]);
                let other_text = decoded(&other.value["data"][key.as_str()]);
                *value = STANDARD.encode(common_text(&text, &other_text)).into();
            }
        }
    }
    let id = &object.id;
    paths
        .iter()
        .map(|path| format!("`{path}` of {id}"))
        .collect()
}

fn mask_value(value: &mut Value, other: &Value, path: FieldPath, masked: &mut Vec<FieldPath>) {
    if value == other {
        return;
    }
    match (&mut *value, other) {
        (Value::Map(fields), Value::Map(others)) => {
            let count = fields.len();
            fields.retain(|key, _| others.get(key).is_some());
            if fields.len() != count || fields.len() != others.len() {
                masked.push(path.clone());
            }
            for (key, field) in fields.iter_mut() {
                mask_value(field, &other[key.as_str()], path.clone().key(key), masked);
            }
        }
        (Value::List(items), Value::List(others)) if items.len() == others.len() => {
            for (index, item) in value.items_mut().iter_mut().enumerate() {
                mask_value(item, &others[index], path.clone().index(index), masked);
            }
        }
        (Value::Str(text), Value::Str(other)) => {
            *value = common_text(text, other).into();
            masked.push(path);
        }
        _ => {
            *value = VARYING.into();
            masked.push(path);
        }
    }
}

fn decoded(base64: &Value) -> String {
    let bytes = syntax::base64(base64.text()).unwrap_or_default();
    String::from_utf8_lossy(&bytes).into()
}

/// A file with one random word is still worth comparing. A key has another number of lines now and then.
fn common_text(text: &str, other: &str) -> String {
    if text.contains("-----BEGIN") || text.split('\n').count() != other.split('\n').count() {
        return VARYING.into();
    }
    let mut lines = Vec::new();
    for (line, other) in text.split('\n').zip(other.split('\n')) {
        if line == other {
            lines.push(line.to_owned());
        } else {
            lines.push(common_line(line, other));
        }
    }
    lines.join("\n")
}

/// Random characters may hold a blank, so only what stands before and after all that differs is kept.
fn common_line(line: &str, other: &str) -> String {
    let words: Vec<&str> = line.split(' ').collect();
    let others: Vec<&str> = other.split(' ').collect();
    let before = count_equal(words.iter(), others.iter());
    let after = count_equal(words[before..].iter().rev(), others[before..].iter().rev());
    [&words[..before], &[VARYING], &words[words.len() - after..]]
        .concat()
        .join(" ")
}

fn count_equal<'a>(
    these: impl Iterator<Item = &'a &'a str>,
    those: impl Iterator<Item = &'a &'a str>,
) -> usize {
    these
        .zip(those)
        .take_while(|(one, other)| one == other)
        .count()
}

/// Whole words only, since two random ones may start alike.
fn common_name(name: &str, other: &str) -> Str {
    if name == other {
        return name.into();
    }
    let mut common = String::new();
    for (word, other_word) in name.split_inclusive('-').zip(other.split_inclusive('-')) {
        if word != other_word {
            break;
        }
        common += word;
    }
    (common + VARYING).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn only_what_differs_is_masked() {
        let cases = [
            (
                "equal",
                value!({"a": [1]}),
                value!({"a": [1]}),
                value!({"a": [1]}),
            ),
            (
                "a string",
                value!({"a": "x", "b": "y"}),
                value!({"a": "z", "b": "y"}),
                value!({"a": VARYING, "b": "y"}),
            ),
            (
                "a number in a list",
                value!([1, 2]),
                value!([1, 3]),
                value!([1, VARYING]),
            ),
            (
                "a list's length",
                value!([1]),
                value!([1, 2]),
                VARYING.into(),
            ),
            (
                "a key",
                value!({"a": 1, "x": 1}),
                value!({"a": 1, "y": 1}),
                value!({"a": 1}),
            ),
            (
                "a line",
                "a\nb\n".into(),
                "a\nc\n".into(),
                "a\nbeget-unknown-varies\n".into(),
            ),
            (
                "a word",
                "run --id x1 --db a".into(),
                "run --id y 2 --db a".into(),
                "run --id beget-unknown-varies --db a".into(),
            ),
            (
                "a certificate",
                "-----BEGIN\nb".into(),
                "-----BEGIN\nc".into(),
                VARYING.into(),
            ),
        ];
        for (name, mut first, second, expected) in cases {
            mask_value(&mut first, &second, FieldPath::default(), &mut Vec::new());
            assert_eq!(first, expected, "{name}");
        }
    }

    #[test]
    fn a_name_keeps_its_whole_words() {
        assert_eq!(
            common_name("init-ab1", "init-ab2"),
            "init-beget-unknown-varies"
        );
        assert_eq!(common_name("ab1", "ab2"), VARYING);
        assert_eq!(common_name("init", "init"), "init");
    }
}
