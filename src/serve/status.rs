//! A served parent's status. It holds no time of its own, so that it settles.

use super::protection::{Kept, Why};
use super::runs::{self, Record};
use crate::metacontroller::SyncRequest;
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::text::shorten;
use crate::value::{Value, value};

const MOST_PROBLEMS: usize = 10;
const MOST_REPORTED_CHILDREN: usize = 100;
const CRON_WORKFLOW: &str = "CronWorkflow.argoproj.io";

pub enum State<'a> {
    Expanded,
    /// Its children are those of an earlier response.
    Frozen,
    /// There is at least one error.
    Invalid(&'a [Problem]),
    /// It is being deleted, or its controller no longer selects it. Nothing new is made for it.
    Leaving,
}

/// All that a status tells of.
pub struct Report<'a> {
    pub request: &'a SyncRequest,
    /// The built-in kind that the parent is, if any.
    pub builtin: Option<&'static str>,
    pub runs_once: bool,
    pub state: &'a State<'a>,
    pub record: &'a Record,
    pub kept: &'a [Kept<'a>],
    /// What Metacontroller will not do with a child.
    pub warnings: &'a [String],
    /// What `render` would warn of.
    pub spec_warnings: &'a [Problem],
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
            State::Leaving => "Finalizing",
        }
    }
}

impl Report<'_> {
    /// A composite controller's parent's whole status.
    pub fn status(&self, of_hook: &Value) -> Value {
        let errors = self.errors();
        let condition = value!({
            "type": "Expanded",
            "status": if errors.is_empty() { "True" } else { "False" },
            "reason": self.state.reason(),
            "message": errors.join("; "),
        });
        let observed = self.request.observed.iter().take(MOST_REPORTED_CHILDREN);
        let mut status = self.summary();
        status.set("conditions", vec![condition]);
        status.set("children", Vec::from_iter(observed.map(of_child)));
        if let Some(schedule) = self.schedule() {
            copy_set_fields(&of_schedule(schedule), &mut status);
        }
        // A hook's own status has the last word.
        for (key, field) in of_hook.entries() {
            status.set(key, field.clone());
        }
        self.add_record(&mut status);
        status
    }

    /// What a decorator's object is annotated with, or null if there is nothing to say or to remember.
    pub fn annotation(&self) -> Value {
        let mut status = self.summary();
        if self.runs_once || self.record.knows_its_runs() {
            self.add_record(&mut status);
        } else if status["message"].is_null() && status["warnings"].is_null() {
            return Value::Null;
        }
        status
    }

    fn add_record(&self, status: &mut Value) {
        self.record.write(status);
        if let State::Invalid(_) = self.state {
            self.record.write_end(status);
        }
    }

    fn summary(&self) -> Value {
        let mut status = value!({"phase": self.phase()});
        if let Some(message) = self.message() {
            status.set("message", message);
        }
        if !self.spec_warnings.is_empty() {
            status.set("warnings", Value::of(&in_short(self.spec_warnings)));
        }
        if !self.kept.is_empty() {
            let kept = self.kept.iter().take(MOST_REPORTED_CHILDREN);
            status.set("kept", Vec::from_iter(kept.map(|kept| self.of_kept(kept))));
        }
        status
    }

    fn errors(&self) -> Vec<String> {
        match self.state {
            State::Invalid(errors) => in_short(errors),
            _ => Vec::new(),
        }
    }

    /// The one thing that `kubectl get` shows.
    fn message(&self) -> Option<String> {
        if let Some(error) = self.errors().into_iter().next() {
            return Some(error);
        }
        if let Some(warning) = self.warnings.first() {
            return Some(shorten(warning, 500));
        }
        if let [first, others @ ..] = self.kept {
            let message = self.why_kept(first);
            return Some(match others.len() {
                0 => message,
                more => format!("{message} (and {more} more in `kept`)"),
            });
        }
        if self.record.phase() == Some(runs::DELETED) {
            return Some(
                "its run was deleted before its end was seen, and is not made again".into(),
            );
        }
        self.schedule().and_then(message_of).map(String::from)
    }

    fn phase(&self) -> &str {
        if let State::Invalid(_) = self.state {
            return "Invalid";
        }
        let mut observed = self.request.observed.iter();
        let of_runs = self.record.phase().filter(|_| self.runs_once);
        of_runs
            .or_else(|| observed.find_map(|child| self.phase_from(child)))
            .unwrap_or("Expanded")
    }

    /// The phase that a child gives its parent.
    fn phase_from<'c>(&self, child: &'c Object) -> Option<&'c str> {
        let status = &child.value["status"];
        match (self.builtin, child.id.of.kind.as_str()) {
            // Where there is a record, a run that it lacks is of an earlier `spec`.
            (_, "Workflow" | "Pod") if !self.runs_once => status["phase"].as_str(),
            (Some("Container"), "Deployment") => {
                let ready = status["readyReplicas"].as_int().unwrap_or(0);
                Some(if ready > 0 { "Running" } else { "Pending" })
            }
            (Some("Job"), "CronWorkflow") if self.schedule().is_some() => {
                if child.value.at("spec.suspend").is_true() {
                    Some("Suspended")
                } else if status["phase"] == "Stopped" {
                    Some("Stopped")
                } else {
                    Some("Scheduled")
                }
            }
            _ => None,
        }
    }

    /// A scheduled Job's CronWorkflow.
    fn schedule(&self) -> Option<&Object> {
        let is_scheduled = self.request.parent.value.at("spec.schedule").is_set();
        if self.builtin != Some("Job") || !is_scheduled {
            return None;
        }
        let mut observed = self.request.observed.iter();
        observed.find(|child| child.id.of.is(CRON_WORKFLOW))
    }

    fn of_kept(&self, kept: &Kept) -> Value {
        let mut row = identity(kept.child);
        if !kept.child.id.namespace.is_empty() {
            row.set("namespace", kept.child.id.namespace.as_str());
        }
        row.set("message", self.why_kept(kept));
        row
    }

    fn why_kept(&self, kept: &Kept) -> String {
        let id = &kept.child.id;
        let delete = delete_command(id);
        let rest = match kept.why {
            Why::Dropped => {
                format!("so it is kept although the parent no longer yields it; to let it go, run `{delete}`")
            }
            Why::OtherVersion => {
                "so it is kept as it is until the controller lists the version that the parent yields".into()
            }
            Why::Recreated => format!(
                "so it is kept as it is, since its update method would delete it; use `InPlace`, or run `{delete}`"
            ),
            Why::Releasing => "so it is being released, and will outlive the parent".into(),
            Why::Owned => format!(
                "and would go with the parent; to keep every child, run `{} --cascade=orphan`, or else `{delete}`",
                delete_command(&self.request.parent.id)
            ),
        };
        format!("{id} is protected, {rest}")
    }
}

fn in_short(problems: &[Problem]) -> Vec<String> {
    let shown = problems.iter().take(MOST_PROBLEMS);
    shown
        .map(|problem| shorten(&problem.in_one_line(), 500))
        .collect()
}

fn delete_command(id: &Id) -> String {
    let kind = id.of.to_string().to_lowercase();
    match id.namespace.as_str() {
        "" => format!("kubectl delete {kind} {}", id.name),
        namespace => format!("kubectl delete -n {namespace} {kind} {}", id.name),
    }
}

/// Its Workflows belong to the CronWorkflow, so they are not among the children.
fn of_schedule(cron_workflow: &Object) -> Value {
    let status = &cron_workflow.value["status"];
    let active = status["active"].items().iter();
    value!({
        "active": Vec::from_iter(active.map(|workflow| workflow["name"].clone())),
        "lastScheduledTime": status["lastScheduledTime"],
        "succeeded": status["succeeded"],
        "failed": status["failed"],
    })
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
    let mut row = identity(child);
    let fields = value!({"phase": status["phase"], "message": message_of(child), "ready": readiness["status"]});
    copy_set_fields(&fields, &mut row);
    row
}

fn message_of(child: &Object) -> Option<&str> {
    let status = &child.value["status"];
    if !child.id.of.is(CRON_WORKFLOW) {
        return status["message"].as_str();
    }
    // Its conditions are `SpecError` and `SubmissionError`.
    let mut conditions = status["conditions"].items().iter();
    conditions.find(|condition| condition["status"] == "True")?["message"].as_str()
}

fn identity(child: &Object) -> Value {
    value!({"apiVersion": child.api_version(), "kind": child.id.of.kind, "name": child.id.name})
}

fn copy_set_fields(from: &Value, to: &mut Value) {
    for (key, field) in from.entries() {
        if field.is_set() {
            to.set(key, field.clone());
        }
    }
}
