//! What is special about judging a Workflow's pods: where their parts come from, and what cannot be known of them.

use super::made::{self, Argo, ArgoConfig, Made};
use super::pod::{self, Amount, Side};
use super::quota::show;
use super::{Finding, Objection, Rule, Sender, Verdict, World, admit};
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::value::FieldPath;

/// A step, its patches and the controller's settings can each be valid, and not fit together.
pub fn request_over_limit(pod: &Object) -> Option<Finding> {
    for container in pod::containers(&pod.value["spec"]) {
        for (resource, written) in container.at("resources.requests").entries() {
            let request = Amount::stated_by(container, Side::Requests, resource).least();
            let Amount::Exactly(limit) = Amount::stated_by(container, Side::Limits, resource)
            else {
                continue;
            };
            if request <= limit {
                continue;
            }
            let message = format!(
                "container `{}` requests {} of {resource}, which is over its limit of {}",
                container["name"].text(),
                show(resource, request),
                show(resource, limit),
            );
            let path = pod.value.path_of(written).unwrap_or_default();
            return Some(Finding {
                verdict: Verdict::Refused,
                problem: Problem::new(Code::Quantity, message).field(path),
                rules: Vec::new(),
            });
        }
    }
    None
}

/// The finding's path is in the pod.
pub fn notes_on_pod(workflow: &Object, pod: &Made, argo: Argo, finding: &Finding) -> Vec<String> {
    let mut notes = Vec::new();
    if finding.verdict == Verdict::NotChecked {
        return notes;
    }
    let path = &finding.problem.path;
    let config_map = argo.config().and_then(|config| config.source.as_ref());
    if finding.verdict == Verdict::Refused && !pod.is_sure(path) {
        let unless = match config_map {
            Some(_) => "",
            None => ", and the Workflow controller's own defaults do not mend it",
        };
        notes.push(format!("that is, if the step runs{unless}"));
    }
    let source = pod.source_of(path);
    let misses_what_it_names =
        matches!(finding.verdict, Verdict::Missing(_)) && source.follow(&workflow.value).is_some();
    if let Some(config_map) = config_map
        && !misses_what_it_names
    {
        notes.push(if is_in_executor(&pod.object, path) {
            format!("Argo's own containers get their settings from `executor` in {config_map}")
        } else {
            format!("the pod also has `mainContainer` and `workflowDefaults` from {config_map}")
        });
    }
    notes.extend(template_note(workflow, &source));
    notes
}

fn is_in_executor(pod: &Object, path: &FieldPath) -> bool {
    let Some(to_container) = path.0.get(..3) else {
        return false;
    };
    let container = FieldPath(to_container.to_vec()).follow(&pod.value);
    container.is_some_and(made::is_executor)
}

/// Each container of a Workflow's is called `main`.
fn template_note(workflow: &Object, path: &FieldPath) -> Option<String> {
    let template = FieldPath(path.0.get(..3)?.to_vec()).follow(&workflow.value)?;
    Some(format!("in the template `{}`", template["name"].as_str()?))
}

/// `said` is what there is against the pods as far as they are known.
pub fn not_checked(
    world: &World,
    workflow: &Object,
    argo: Argo,
    said: &[Objection],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if !made::not_followed(workflow, argo.config()).is_empty() {
        let message = "a Workflow's pods are not judged where they depend on a WorkflowTemplate, or on a `podSpecPatch` with variables";
        findings.push(note(Problem::new(Code::NotChecked, message), Vec::new()));
    }
    match argo {
        Argo::Configured(_) => {}
        Argo::NotInRepository => findings.extend(of_default_executors(world, workflow, said)),
        Argo::Unreadable(id) => {
            let hint = "unless it is encrypted, Argo cannot read it either: each setting must be YAML, and `config` must be the only key";
            findings.push(of_config_map(id, "it cannot be read", hint));
        }
        Argo::Ambiguous(id) => {
            let hint = "give each an `instanceID` or a `namespace`";
            findings.push(of_config_map(id, "another may hold for them instead", hint));
        }
    }
    findings
}

fn of_config_map(id: &Id, reason: &str, hint: &str) -> Finding {
    let message = format!("Workflows' pods are judged without {id}, as {reason}");
    let problem = Problem::new(Code::NotChecked, message).hint(hint);
    note(problem, vec![Rule::new(id, "data")])
}

/// The rules that Argo's own containers would break if its ConfigMap were empty.
fn of_default_executors(world: &World, workflow: &Object, said: &[Objection]) -> Vec<Finding> {
    let message = "a Workflow's pods meet this rule only if Argo's own containers do, which they do not by default";
    let hint = "set `executor` in the `workflow-controller-configmap` of the Argo that runs them, and add that to the repository to have it checked";
    let mut findings = Vec::new();
    for pod in made::made_by(workflow, Some(&ArgoConfig::default())) {
        for found in admit(world, pod.object, Sender::Controller).findings {
            let has_that_rule = |one: &Objection| one.finding.rules.first() == found.rules.first();
            if found.verdict == Verdict::Refused && !said.iter().any(has_that_rule) {
                let problem = Problem::new(Code::NotChecked, message).hint(hint);
                findings.push(note(problem, found.rules));
            }
        }
    }
    findings
}

fn note(problem: Problem, rules: Vec<Rule>) -> Finding {
    Finding {
        verdict: Verdict::NotChecked,
        problem,
        rules,
    }
}
