//! Takes the values of Secrets out of problems.

use super::embedded::hide_spelled_out;
use super::runs::Runs;
use super::values::Values;
use super::words::is_prose;
use crate::problem::{Code, Details, Location, Problem};
use crate::value::{FieldPath, Step, Value};

/// Hides these values, and those of any Secret that logic has printed whole. A source line that has one is dropped.
pub fn redact(problems: &mut [Problem], values: &Values) {
    if !values.is_empty() {
        let texts: Vec<&str> = problems.iter().flat_map(texts).collect();
        let runs = Runs::new(values, &texts);
        for problem in problems.iter_mut() {
            hide_runs(problem, &runs);
        }
    }
    for problem in problems {
        if problem.is_from_logic() || problem.code == Code::Print {
            problem.message = hide_spelled_out(&problem.message);
            for note in &mut problem.notes {
                *note = hide_spelled_out(note);
            }
        }
    }
}

/// Hides these values in each string and each number.
pub fn hide_in(value: &mut Value, values: &Values) {
    let mut leaves = Vec::new();
    collect_leaves(value, &mut leaves);
    let texts: Vec<String> = leaves.iter().map(|leaf| spelling(leaf)).collect();
    let runs = Runs::new(values, &Vec::from_iter(texts.iter().map(String::as_str)));
    for (leaf, text) in leaves.into_iter().zip(&texts) {
        if runs.are_in(text) {
            *leaf = runs.hide(text).into();
        }
    }
}

/// A list's item is named by one of its values.
pub fn hide_in_path(path: &mut FieldPath, values: &Values) {
    for step in &mut path.0 {
        if let Step::Item(name) = step {
            *name = Runs::new(values, &[name]).hide(name).into();
        }
    }
}

fn collect_leaves<'v>(value: &'v mut Value, leaves: &mut Vec<&'v mut Value>) {
    match value {
        Value::Str(_) | Value::Int(_) | Value::Float(_) => leaves.push(value),
        Value::Map(fields) => {
            for (_, field) in fields.iter_mut() {
                collect_leaves(field, leaves);
            }
        }
        _ => {
            for item in value.items_mut() {
                collect_leaves(item, leaves);
            }
        }
    }
}

fn spelling(leaf: &Value) -> String {
    match leaf.as_str() {
        Some(text) => text.into(),
        None => leaf.to_string(),
    }
}

/// Most problems are notes that a kind has no schema, and for those no Secret needs to be read.
pub fn may_quote(problem: &Problem) -> bool {
    has_free_words(problem) || locations(problem).any(|location| location.text.is_some())
}

/// Takes away each source line under a problem that fails a test.
pub fn keep_lines(problem: &mut Details, is_harmless: impl Fn(&Location, &str) -> bool) {
    let related = problem.related.iter_mut().map(|one| &mut one.location);
    for location in problem.location.iter_mut().chain(related) {
        if let Some(line) = &location.text
            && !is_harmless(location, line)
        {
            location.text = None;
        }
    }
}

/// These name only a kind or an object.
fn has_free_words(problem: &Problem) -> bool {
    !matches!(problem.code, Code::NoSchema | Code::PlainSecret)
}

fn locations(problem: &Problem) -> impl Iterator<Item = &Location> {
    let related = problem.related.iter().map(|one| &one.location);
    problem.location.iter().chain(related)
}

/// All that [`hide_runs`] looks at.
fn texts(problem: &Problem) -> Vec<&str> {
    let mut texts = Vec::new();
    texts.extend(locations(problem).filter_map(|location| location.text.as_deref()));
    for step in &problem.path.0 {
        if let Step::Key(key) = step
            && !is_prose(key)
        {
            texts.push(key);
        }
    }
    if has_free_words(problem) {
        texts.push(&problem.message);
        texts.extend(problem.hint.as_deref());
        texts.extend(problem.notes.iter().map(String::as_str));
    }
    texts
}

fn hide_runs(problem: &mut Problem, runs: &Runs) {
    keep_lines(problem, |_, line| !runs.are_in(line));
    // A slip such as `{password:hunter2}` makes a key of a value.
    for step in &mut problem.path.0 {
        if let Step::Key(key) = step
            && !is_prose(key)
        {
            *key = runs.hide(key).into();
        }
    }
    if has_free_words(problem) {
        problem.message = runs.hide(&problem.message);
        problem.hint = problem.hint.as_deref().map(|hint| runs.hide(hint));
        for note in &mut problem.notes {
            *note = runs.hide(note);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::object::Object;
    use crate::value::value;

    #[test]
    fn known_values_are_hidden_in_what_logic_said() {
        let objects = [
            value!({
                "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"},
                "data": {"encoded": "aHVudGVyMg=="},
                "stringData": {"longer": "hunter2-admin\n", "short": "abc"},
            }),
            value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "public"}}),
        ]
        .map(|value| Object::new(value).unwrap());
        let mut values = Values::default();
        for object in &objects {
            values.add_object(object);
        }
        let cases = [
            ("as written", Code::Logic, "is aHVudGVyMg==", "is (hidden)"),
            ("decoded", Code::Print, "is hunter2", "is (hidden)"),
            (
                "one holds another",
                Code::Limit,
                "hunter2-admin",
                "(hidden)",
            ),
            ("too short", Code::Logic, "abc", "abc"),
            ("of another kind", Code::Logic, "public", "public"),
            (
                "a Secret that is not known",
                Code::Print,
                r#"{"kind": "Secret", "data": {"a": "b"}}"#,
                r#"{"kind": "Secret", "data": {"a": "(hidden)"}}"#,
            ),
            ("not from logic", Code::Patch, "hunter2", "(hidden)"),
        ];
        for (name, code, said, shown) in cases {
            let mut problems = [Problem::new(code, said).with_note(said)];
            redact(&mut problems, &values);
            assert_eq!(
                problems,
                [Problem::new(code, shown).with_note(shown)],
                "{name}"
            );
        }
    }
}
