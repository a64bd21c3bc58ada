//! What may be shown of another program's own words: its stderr, and the body of its HTTP error.

use crate::problem::Problem;
use crate::text::shorten;

const HIDDEN_LINES: &str = "(lines with a Secret are hidden)";
const MOST_BODY_CHARACTERS: usize = 400;

/// Adds the tail of a program's stderr to a problem, unless it is empty.
pub fn with_stderr(problem: Problem, stderr: &str) -> Problem {
    if stderr.is_empty() {
        return problem;
    }
    problem.with_note(format!("its stderr ends with:\n{}", shown_stderr(stderr)))
}

/// Adds the body of a webhook's HTTP error to a problem, unless it is empty or speaks of a Secret.
pub fn with_response_body(problem: Problem, body: &[u8]) -> Problem {
    let body = String::from_utf8_lossy(body);
    let body = body.trim();
    if body.is_empty() || body.contains("Secret") {
        return problem;
    }
    problem.with_note(format!("it said: {}", shorten(body, MOST_BODY_CHARACTERS)))
}

/// If the program printed a Secret, only the last line is kept, which is most often the error itself.
fn shown_stderr(stderr: &str) -> String {
    if !stderr.lines().any(is_line_of_secret) {
        return stderr.to_owned();
    }
    let last = stderr.lines().last().unwrap_or_default();
    let continues_object = last.starts_with([' ', '\t', '}']);
    if is_line_of_secret(last) || continues_object {
        HIDDEN_LINES.to_owned()
    } else {
        format!("{HIDDEN_LINES}\n{last}")
    }
}

fn is_line_of_secret(line: &str) -> bool {
    line.contains("stringData") || (line.contains("Secret") && line.contains("kind"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::Code;

    #[test]
    fn of_stderr_with_a_secret_only_the_error_is_shown() {
        let cases = [
            ("no Secret", "starting\nboom", "starting\nboom"),
            (
                "a Secret by name",
                "Secret `a` not found",
                "Secret `a` not found",
            ),
            (
                "a Secret, then the error",
                "kind: Secret\ndata:\n  a: YQ==\nboom",
                "(lines with a Secret are hidden)\nboom",
            ),
            ("YAML to the end", "stringData:\n  a: b", HIDDEN_LINES),
            (
                "JSON to the end",
                "{\"kind\": \"Secret\"\n}, \"b\"",
                HIDDEN_LINES,
            ),
            (
                "in one line",
                "ok\n{'kind': 'Secret', 'data': 'YQ=='}",
                HIDDEN_LINES,
            ),
        ];
        for (name, stderr, expected) in cases {
            let problem = with_stderr(Problem::new(Code::Logic, "failed"), stderr);
            assert_eq!(
                problem.notes,
                [format!("its stderr ends with:\n{expected}")],
                "{name}"
            );
        }
    }

    #[test]
    fn a_body_that_speaks_of_a_secret_is_not_shown() {
        let cases: [(&str, &str, &[&str]); 3] = [
            ("an error", " out of cheese\n", &["it said: out of cheese"]),
            ("blank", " \n", &[]),
            ("a Secret", r#"bad child {"kind": "Secret"}"#, &[]),
        ];
        for (name, body, expected) in cases {
            let problem = with_response_body(Problem::new(Code::Logic, "failed"), body.as_bytes());
            assert_eq!(problem.notes, expected, "{name}");
        }
    }
}
