//! A served parent's status. It holds no time, so that it settles.

use crate::object::Object;
use crate::problem::Problem;
use crate::text::shorten;
use crate::value::{Value, value};

const MOST_PROBLEMS: usize = 10;
const MOST_REPORTED_CHILDREN: usize = 100;

pub enum State<'a> {
    Expanded,
    /// Its children are those of an earlier response.
    Frozen,
    /// There is at least one error.
    Invalid(&'a [Problem]),
}

impl State<'_> {
    /// For the log.
    pub fn summary(&self) -> String {
        match self {
            State::Invalid([first, ..]) => format!("invalid ({})", first.code),
            _ => self.reason().to_lowercase(),
        }
    }

    fn reason(&self) -> &'static str {
        match self {
            State::Expanded => "Expanded",
            State::Frozen => "Frozen",
            State::Invalid(_) => "Invalid",
        }
    }
}

/// Adds the state, and that of the children. `running` is the phase that a child gives its parent.
pub fn describe(status: &mut Value, state: &State, running: Option<&str>, observed: &[Object]) {
    let mut messages = Vec::new();
    let mut phase = running.unwrap_or("Expanded");
    let mut is_expanded = "True";
    if let State::Invalid(errors) = state {
        messages.extend(
            errors
                .iter()
                .take(MOST_PROBLEMS)
                .map(|error| shorten(&error.in_one_line(), 500)),
        );
        phase = "Invalid";
        is_expanded = "False";
    }
    let condition = value!({
        "type": "Expanded",
        "status": is_expanded,
        "reason": state.reason(),
        "message": messages.join("; "),
    });
    let children: Vec<Value> = observed
        .iter()
        .take(MOST_REPORTED_CHILDREN)
        .map(of_child)
        .collect();
    let ours = value!({"phase": phase, "message": messages.first(), "conditions": [condition], "children": children});
    // A hook's own status has the last word.
    for (key, value) in ours.entries() {
        if value.is_set() && status.get(key).is_none() {
            status.set(key, value.clone());
        }
    }
}

fn of_child(child: &Object) -> Value {
    let status = &child.value["status"];
    let is_readiness =
        |condition: &&Value| matches!(condition["type"].text(), "Ready" | "Available");
    let readiness = status["conditions"]
        .items()
        .iter()
        .find(is_readiness)
        .unwrap_or(&Value::Null);
    let fields = [
        ("apiVersion", &child.value["apiVersion"]),
        ("kind", &child.value["kind"]),
        ("name", child.value.at("metadata.name")),
        ("phase", &status["phase"]),
        ("message", &status["message"]),
        ("ready", &readiness["status"]),
    ];
    let mut row = value!({});
    for (key, value) in fields {
        if value.is_set() {
            row.set(key, value.clone());
        }
    }
    row
}
