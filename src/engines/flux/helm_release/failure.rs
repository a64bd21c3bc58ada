//! Reads what Helm says when it fails, to tell whether an unknown value may be the cause. In doubt, it may.

use super::values::Values;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::value::Value;

const OF_SCHEMA: &str = "specifications of the schema";
/// What Helm finds before it looks at any value.
const OF_CHART_ALONE: [&str; 6] = [
    "chart requires kubeVersion",
    "parse error at (",
    "missing in charts/ directory",
    "Chart.yaml",
    "validation: chart.metadata",
    "release name",
];

#[derive(PartialEq)]
pub struct Failure(String);

/// One line of the schema's verdict, as in `- at '/image/tag': got number, want string`.
struct Complaint<'a> {
    /// The keys and indexes on the way to the value.
    steps: Vec<&'a str>,
    text: &'a str,
}

/// A warning in place of an error, with the program's words.
pub fn excused(message: &str, error: &Problem) -> Problem {
    let mut warning = Problem::new(Code::NotFollowed, message).with_note(error.message.clone());
    warning.notes.extend(error.notes.iter().cloned());
    warning
}

impl Failure {
    pub fn of(problem: &Problem) -> Failure {
        Failure(format!("{}\n{}", problem.message, problem.notes.join("\n")))
    }

    /// A long verdict has lost its first line.
    pub fn is_of_schema(&self) -> bool {
        self.0.contains(OF_SCHEMA) || self.0.contains("- at '")
    }

    pub fn precedes_values(&self) -> bool {
        // `tpl` parses a value, and reports that from within a template.
        let is_within_template =
            self.0.contains("executing ") || self.0.contains("execution error");
        !is_within_template && OF_CHART_ALONE.iter().any(|sign| self.0.contains(sign))
    }

    pub fn quotes_unknown(&self) -> bool {
        placeholder::is_in_text(&self.0)
    }

    /// Whether it quotes a placeholder, or has the key of one among its words.
    pub fn names_unknown(&self, values: &Value) -> bool {
        self.quotes_unknown() || names_key(&self.0.to_lowercase(), "", values)
    }

    /// Whether the schema of the chart called `name` refuses something that the cluster's values have too.
    pub fn refuses_known_value(&self, name: &str, values: &Values) -> bool {
        let mut is_about_chart = false;
        for line in self.0.lines() {
            if let Some(complaint) = Complaint::parse(line) {
                if is_about_chart && complaint.stands(values) {
                    return true;
                }
            } else if !line.starts_with([' ', '-']) {
                // A subchart's part of the values may be anywhere, and have more from its parents.
                is_about_chart = line.strip_suffix(':') == Some(name);
            }
        }
        false
    }
}

fn names_key(text: &str, key: &str, value: &Value) -> bool {
    let mut fields = value.entries().iter();
    (placeholder::is_in_text(value.text()) && text.contains(&key.to_lowercase()))
        || value.items().iter().any(|item| names_key(text, key, item))
        || fields.any(|(key, field)| names_key(text, key, field))
}

impl Complaint<'_> {
    /// An indented line is about one of several alternatives, so it proves nothing.
    fn parse(line: &str) -> Option<Complaint<'_>> {
        let (pointer, text) = line.strip_prefix("- at '")?.split_once("': ")?;
        let steps = pointer.split('/').skip(1).collect();
        Some(Complaint { steps, text })
    }

    fn stands(&self, values: &Values) -> bool {
        // A missing file can add to a mapping of `spec.values`, but cannot change or remove what is there.
        let certain = if values.is_partial {
            &values.own
        } else {
            &values.merged
        };
        let value = self.follow(certain);
        if let Some(names) = self.text.strip_prefix("additional properties ") {
            let mut names = names.split('\'').skip(1).step_by(2);
            return names.any(|name| value[name].is_set() && !placeholder::is_in_text(name));
        }
        if self.text.starts_with("missing propert") {
            return !values.is_partial;
        }
        let may_grow = values.is_partial && (value.is_null() || value.as_map().is_some());
        !may_grow && !placeholder::is_in(value)
    }

    fn follow<'v>(&self, values: &'v Value) -> &'v Value {
        let mut value = values;
        for step in &self.steps {
            let item = step
                .parse()
                .ok()
                .and_then(|index: usize| value.items().get(index));
            value = item.unwrap_or(&value[step.replace("~1", "/").replace("~0", "~").as_str()]);
        }
        value
    }
}
