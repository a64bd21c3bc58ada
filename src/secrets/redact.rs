//! Takes the values of known Secrets out of problems.

use std::cmp::Reverse;

use super::HIDDEN;
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::syntax;

/// A shorter value would match parts of ordinary words.
const SHORTEST_VALUE: usize = 4;

/// Takes the values of the Secrets among `objects` out of what logic said.
pub fn redact<'a>(problems: &mut [Problem], objects: impl Iterator<Item = &'a Object>) {
    let mut values: Vec<String> = objects
        .filter(|object| object.id.of.is_secret())
        .flat_map(secret_values)
        .collect();
    // One value may hold another, and the rest of it must not be left showing.
    values.sort_by_key(|value| Reverse(value.len()));
    for problem in problems {
        if !may_quote_logic(problem) {
            continue;
        }
        hide_values(&mut problem.message, &values);
        for note in &mut problem.notes {
            hide_values(note, &values);
        }
    }
}

fn may_quote_logic(problem: &Problem) -> bool {
    problem.object.is_some() || problem.is_from_logic() || problem.code == Code::Print
}

fn hide_values(text: &mut String, values: &[String]) {
    for value in values {
        *text = text.replace(value, HIDDEN);
    }
}

/// A Secret's values, as written and decoded.
fn secret_values(secret: &Object) -> Vec<String> {
    let mut values = Vec::new();
    for field in ["data", "stringData"] {
        for (_, value) in secret.value[field].entries() {
            let Some(text) = value.as_str() else {
                continue;
            };
            values.push(text.trim().to_owned());
            if let Some(bytes) = syntax::base64(text)
                && let Ok(decoded) = String::from_utf8(bytes)
            {
                values.push(decoded.trim().to_owned());
            }
        }
    }
    values.retain(|value| value.len() >= SHORTEST_VALUE);
    values
}

#[cfg(test)]
mod tests {
    use super::*;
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
            ("not from logic", Code::Config, "hunter2", "hunter2"),
        ];
        for (name, code, said, shown) in cases {
            let mut problems = [Problem::new(code, said).with_note(said)];
            redact(&mut problems, objects.iter());
            assert_eq!(
                problems,
                [Problem::new(code, shown).with_note(shown)],
                "{name}"
            );
        }
    }
}
