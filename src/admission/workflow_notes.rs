//! What to say of a Workflow's pods besides the refusals: where they come from, and what could not be judged.

use super::made::{self, ArgoConfig, Made};
use super::{Finding, Sender, Verdict, World, admit};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::value::FieldPath;

/// The finding's path is in the pod.
pub fn on_pod(
    workflow: &Object,
    pod: &Made,
    argo: Option<&ArgoConfig>,
    finding: &Finding,
) -> Vec<String> {
    let path = &finding.problem.path;
    let mut notes = Vec::new();
    if finding.verdict == Verdict::Refused {
        let source = argo.and_then(|config| config.source.as_ref());
        if !pod.is_sure(path) {
            let unless = match source {
                Some(_) => "",
                None => ", and the Workflow controller's own defaults do not mend it",
            };
            notes.push(format!("that is, if the step runs{unless}"));
        }
        if let Some(source) = source {
            notes.push(format!(
                "the pod has the defaults in {source}, whose `executor` is for Argo's containers `init` and `wait`"
            ));
        }
    }
    if finding.verdict != Verdict::NotChecked {
        notes.extend(template_note(workflow, &pod.source_of(path)));
    }
    notes
}

/// Each container of a Workflow's is called `main`.
fn template_note(workflow: &Object, path: &FieldPath) -> Option<String> {
    let template = FieldPath(path.0.get(..3)?.to_vec()).follow(&workflow.value)?;
    Some(format!("in the template `{}`", template["name"].as_str()?))
}

pub fn not_followed(workflow: &Object, argo: Option<&ArgoConfig>) -> Vec<Finding> {
    let message = "a Workflow's pods are not judged where they depend on a `templateRef`, or on a `podSpecPatch` with variables";
    let mut findings = Vec::new();
    for path in made::not_followed(workflow, argo) {
        findings.push(Finding {
            verdict: Verdict::NotChecked,
            problem: Problem::new(Code::NotChecked, message).field(path),
            rules: Vec::new(),
        });
    }
    findings
}

/// The rules that a Workflow's pods meet as written, but not surely with the containers that Argo adds, whose settings
/// are not in the repository.
pub fn of_executors(world: &World, workflow: &Object) -> Vec<Finding> {
    let message = "a Workflow's pods meet this rule only if Argo's own containers do, which they do not by default";
    let hint = "set `executor` in Argo's `workflow-controller-configmap`, and add that to the repository to have it checked";
    let mut findings = Vec::new();
    for pod in made::made_by(workflow, Some(&ArgoConfig::default())) {
        for mut finding in admit(world, pod.object, Sender::Controller).findings {
            if finding.verdict == Verdict::Refused {
                finding.verdict = Verdict::NotChecked;
                finding.problem = Problem::new(Code::NotChecked, message).hint(hint);
            }
            if finding.verdict == Verdict::NotChecked {
                findings.push(finding);
            }
        }
    }
    findings
}
