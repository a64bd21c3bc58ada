//! Problems as GitHub Actions' workflow commands, which put each on its line of a pull request.

use super::escape::inert;
use super::problems::parent_that_met;
use crate::problem::{Location, Problem, Severity};

/// GitHub shows no more for a step.
const MOST_OF_ONE_LEVEL: usize = 10;

/// `path` gives a file as Git names it.
pub fn annotations(problems: &[Problem], path: &dyn Fn(&str) -> String) -> String {
    problems
        .chunk_by(|a, b| a.severity == b.severity)
        .flat_map(|of_one_level| of_one_level.iter().take(MOST_OF_ONE_LEVEL))
        .map(|problem| command(problem, path))
        .collect()
}

fn command(problem: &Problem, path: &dyn Fn(&str) -> String) -> String {
    let level = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    // A fault in the logic shows on the parent that met it, as that is what a pull request has changed.
    let mut properties = match parent_that_met(problem).or(problem.location.as_ref()) {
        Some(location) => location_properties(location, path),
        None => Vec::new(),
    };
    let mut title = format!("beget {}", problem.code);
    if problem.is_in_preview {
        title += " (preview)";
    }
    properties.push(format!("title={}", escape_property(&title)));
    let message = escape_data(&message(problem));
    format!("::{level} {}::{message}\n", properties.join(","))
}

fn location_properties(location: &Location, path: &dyn Fn(&str) -> String) -> Vec<String> {
    let mut properties = vec![format!("file={}", escape_property(&path(&location.file)))];
    if location.line > 0 {
        properties.push(format!("line={}", location.line));
        properties.push(format!("col={}", location.column));
    }
    properties
}

fn message(problem: &Problem) -> String {
    let mut lines = vec![problem.message.clone()];
    if let Some(object) = &problem.object {
        if problem.path.is_empty() {
            lines.push(format!("in {object}"));
        } else {
            lines.push(format!("in {object}, at `{}`", problem.path));
        }
    }
    if parent_that_met(problem).is_some()
        && let Some(in_logic) = &problem.location
    {
        lines.push(format!("at {in_logic}"));
    }
    if let Some(hint) = &problem.hint {
        lines.push(hint.clone());
    }
    lines.join("\n")
}

fn escape_data(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| inert(line).replace('%', "%25"))
        .collect();
    lines.join("%0A")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
