//! Takes the values of Secrets out of problems.

use super::embedded::hide_spelled_out;
use super::runs::Runs;
use super::values::Values;
use super::words::is_prose;
use crate::problem::{Code, Details, Location, Problem};
use crate::value::{FieldPath, Step, Str, Value};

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
        if problem.may_quote_logic() {
            problem.message = hide_spelled_out(&problem.message);
            for note in &mut problem.notes {
                *note = hide_spelled_out(note);
            }
        }
    }
}

/// Hides these values in each string, number and key.
pub fn hide_in(value: &mut Value, values: &Values) {
    let mut texts = Vec::new();
    collect_texts(value, &mut texts);
    let runs = Runs::new(values, &Vec::from_iter(texts.iter().map(String::as_str)));
    hide_runs_in(value, &runs);
}

/// A list's item is named by one of its values.
pub fn hide_in_path(path: &mut FieldPath, values: &Values) {
    for step in &mut path.0 {
        match step {
            Step::Key(key) if is_prose(key) => {}
            Step::Key(name) | Step::Item(name) => {
                *name = Runs::new(values, &[name]).hide(name).into();
            }
            _ => {}
        }
    }
}

fn collect_texts(value: &Value, texts: &mut Vec<String>) {
    texts.extend(spelling(value));
    for item in value.items() {
        collect_texts(item, texts);
    }
    for (key, field) in value.entries() {
        texts.push(key.to_string());
        collect_texts(field, texts);
    }
}

fn hide_runs_in(value: &mut Value, runs: &Runs) {
    if let Some(text) = spelling(value)
        && runs.are_in(&text)
    {
        *value = runs.hide(&text).into();
    }
    for item in value.items_mut() {
        hide_runs_in(item, runs);
    }
    let keys: Vec<Str> = value.entries().iter().map(|(key, _)| key.clone()).collect();
    for key in keys {
        hide_runs_in(value.entry(&key), runs);
        if !is_prose(&key) && runs.are_in(&key) {
            let field = value.remove(&key).unwrap_or_default();
            value.set(&runs.hide(&key), field);
        }
    }
}

fn spelling(value: &Value) -> Option<String> {
    match value {
        Value::Str(text) => Some(text.to_string()),
        Value::Int(_) | Value::Float(_) => Some(value.to_string()),
        _ => None,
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
            && (problem.may_quote_logic() || !is_prose(key))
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
    // A slip such as `{password:hunter2}` makes a key of a value. Logic can name any field.
    let is_named_by_logic = problem.may_quote_logic();
    for step in &mut problem.path.0 {
        if let Step::Key(key) = step
            && (is_named_by_logic || !is_prose(key))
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
