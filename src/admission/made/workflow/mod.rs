//! What Argo Workflows' controller creates: a CronWorkflow's Workflow, and a Workflow's claims and pods.
//!
//! Where the controller's settings are not known, they are taken to add nothing, and [`Made::is_sure`] tells where that
//! matters. The containers `init` and `wait` are wholly the controller's, so little more than their names is then known.

mod config;
mod containers;
mod executor;
mod loops;
mod merge;
mod patch;
mod pod;
mod reach;
mod tags;

use std::borrow::Cow;

pub use self::config::{Argo, ArgoConfig, ArgoConfigs};
pub use self::executor::is_executor;
use self::tags::Tags;
use super::child::{self, CLAIM, Kind};
use super::{Made, Sources};
use crate::admission::UNKNOWN;
use crate::object::Object;
use crate::value::{FieldPath, Value};

const WORKFLOW: Kind = Kind {
    api_version: "argoproj.io/v1alpha1",
    name: "Workflow",
};
const WORKFLOW_LABEL: &str = "workflows.argoproj.io/workflow";
/// A scheduled Workflow's name ends in the seconds since 1970 at which it is due.
const SECONDS_IN_NAME: &str = "1800000000";

#[derive(Default)]
struct Outcome {
    made: Vec<Made>,
    not_followed: Vec<FieldPath>,
}

pub fn is_workflow(object: &Object) -> bool {
    object.id.of.is("Workflow.argoproj.io")
}

pub fn claims_and_pods(workflow: &Object, config: Option<&ArgoConfig>) -> Vec<Made> {
    run(workflow, config).made
}

pub fn not_followed(workflow: &Object, config: Option<&ArgoConfig>) -> Vec<FieldPath> {
    run(workflow, config).not_followed
}

fn run(written: &Object, config: Option<&ArgoConfig>) -> Outcome {
    let mut outcome = Outcome::default();
    let workflow = &*with_defaults(written, config);
    let spec = &workflow.value["spec"];
    if child::may_be_on(&spec["suspend"]) || !spec["shutdown"].text().is_empty() {
        return outcome;
    }
    if spec["workflowTemplateRef"].is_set() {
        outcome.not_followed.push("spec.workflowTemplateRef".into());
        return outcome;
    }
    let tags = Tags::of(workflow);
    for (index, template) in spec["volumeClaimTemplates"].items().iter().enumerate() {
        let mut claim = claim(workflow, template);
        tags.resolve_in(&mut claim.value);
        let sources = Sources::template(format!("spec.volumeClaimTemplates[{index}]"));
        outcome.made.push(Made::new(claim, 1, sources));
    }
    for reached in reach::pod_templates(spec, &tags, &mut outcome.not_followed) {
        match pod::build(workflow, &reached, &tags, config) {
            Ok(pod) => outcome.made.push(pod),
            Err(path) => outcome.not_followed.push(path),
        }
    }
    outcome.not_followed.sort();
    outcome.not_followed.dedup();
    outcome
}

fn with_defaults<'a>(written: &'a Object, config: Option<&ArgoConfig>) -> Cow<'a, Object> {
    let mut workflow = Cow::Borrowed(written);
    if let Some(config) = config {
        merge::fill_in(workflow.to_mut().value.entry("spec"), config.default_spec());
    }
    workflow
}

fn claim(workflow: &Object, template: &Value) -> Object {
    let mut claim =
        child::from_template(workflow, CLAIM, &claim_name(workflow, template), template);
    child::label(&mut claim, WORKFLOW_LABEL, workflow.id.name.clone());
    child::set_owner(&mut claim, workflow);
    claim
}

fn claim_name(workflow: &Object, template: &Value) -> String {
    format!(
        "{}-{}",
        workflow.id.name,
        template.at("metadata.name").text()
    )
}

pub fn scheduled(cron: &Object) -> Vec<Made> {
    let spec = &cron.value["spec"];
    if child::may_be_on(&spec["suspend"]) {
        return Vec::new();
    }
    let name = format!("{}-{SECONDS_IN_NAME}", cron.id.name);
    let mut workflow = child::with_spec(cron, WORKFLOW, &name, spec["workflowSpec"].clone());
    for key in ["annotations", "finalizers", "labels"] {
        child::copy(
            &spec["workflowMetadata"],
            key,
            child::metadata(&mut workflow),
        );
    }
    child::label(
        &mut workflow,
        "workflows.argoproj.io/cron-workflow",
        cron.id.name.clone(),
    );
    child::annotate(
        &mut workflow,
        "workflows.argoproj.io/scheduled-time",
        UNKNOWN,
    );
    child::set_owner(&mut workflow, cron);

    let mut sources = Sources::near("spec.workflowSpec");
    sources.copied("metadata", "spec.workflowMetadata");
    sources.copied("spec", "spec.workflowSpec");
    vec![Made::new(workflow, 1, sources)]
}
