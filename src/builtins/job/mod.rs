//! Job: a DAG of containers, compiled to an Argo Workflow.

mod advice;
mod argo;
mod artifacts;
mod condition;
mod dags;
mod expression;
mod fan_out;
mod graph;
mod schedule;
mod scope;
mod script;
mod slips;
mod step;
mod storage;
mod tags;
mod tokens;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use super::amount::Amount;
use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{VERBATIM, annotated, non_empty};
use super::spec::Spec;
use super::workload::{
    Mount, Runtime, SERVICE_ACCOUNT, claim_volumes, image_pull_secrets, security,
};
use crate::digest::fit;
use crate::problem::{Code, Problem};
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Size, Value, value};
pub use advice::advice;
use artifacts::Artifacts;
use condition::Condition;
use fan_out::ForEach;
use graph::Graph;
use schedule::Schedule;
pub use schedule::renew_spec_digest;
use step::CompiledStep;

const WORKFLOW: ChildType = ChildType::new("argoproj.io/v1alpha1", "Workflow");
const CRON_WORKFLOW: ChildType = ChildType::new("argoproj.io/v1alpha1", "CronWorkflow");

/// Well above the 1.5 MiB that a cluster stores.
const MAX_WORKFLOW: Size = Size {
    values: 300_000,
    bytes: 16 << 20,
};

const PARAMETER_NAME: Syntax = Syntax {
    test: |text| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    },
    described: "letters, digits, `-` and `_`",
};

/// Containers that run in the order of their `needs`, once or on a schedule, as an Argo Workflow. A run is frozen: it
/// stays as first rendered until the Job's `spec` changes, and then it is a new run.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// The containers to run.
    #[schemars(length(min = 1, max = 200))]
    steps: Vec<Step>,
    /// Steps that run last, however the others ended. `{{workflow.status}}` tells them how.
    #[serde(default)]
    #[schemars(length(max = 200))]
    finally: Vec<Step>,
    /// When to run, again and again, such as `0 2 * * *`. Without it, the Job runs once.
    schedule: Option<Schedule>,
    /// The container image of each step that names none.
    #[schemars(length(min = 1))]
    image: Option<String>,
    /// The user that the steps run as. It is the image's, or 1000 in a `restricted` Project.
    #[schemars(range(min = 1))]
    run_as_user: Option<i32>,
    /// Strings by name. A step uses one as `{{parameters.NAME}}`.
    #[serde(default)]
    parameters: BTreeMap<String, String>,
    /// The project's volumes, or other claims of the namespace, to mount in every step.
    #[serde(default)]
    volumes: Vec<Mount>,
    /// How long the whole job may take, such as `12h`.
    timeout: Option<String>,
    /// How many steps may run at once.
    #[schemars(range(min = 1))]
    parallelism: Option<i32>,
    /// Secrets for pulling the images.
    #[serde(default)]
    image_pull_secrets: Vec<String>,
    #[serde(flatten)]
    runtime: Runtime,
}

/// One container. Its `env`, `envFrom`, `nodeSelector` and `tolerations` add to the Job's, and its `resources`
/// replace them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Step {
    /// The step's name, which other steps use in `needs`.
    name: String,
    /// The steps that must first succeed, or be skipped.
    #[serde(default)]
    needs: Vec<String>,
    /// The container image, in place of the Job's.
    #[schemars(length(min = 1))]
    image: Option<String>,
    /// The program and its first arguments. Without it, Argo asks the image's registry for the entrypoint.
    #[serde(default)]
    command: Vec<String>,
    /// Further arguments.
    #[serde(default)]
    args: Vec<String>,
    /// A script, which `command` runs, or else its `#!` line or `sh -e`. It gets the `args`.
    script: Option<String>,
    /// Runs the step once for each item, which it gets as `{{item}}` or `{{item.KEY}}`. It is a list, or the tag of an
    /// output or a parameter that holds a JSON list.
    for_each: Option<ForEach>,
    /// Skips the step unless this holds, as in `{{steps.check.outputs.ok}} == true`.
    when: Option<Condition>,
    /// The paths of files or folders that the step writes, by name. A later step gets the path of its copy as
    /// `{{steps.STEP.artifacts.NAME}}`. They need Argo's artifact repository.
    #[serde(default)]
    artifacts: Artifacts,
    /// The size of `/dev/shm`, such as `8Gi`. What is in it counts against the memory limit.
    shared_memory: Option<Amount>,
    /// The folder to run in.
    working_dir: Option<String>,
    /// Files that the step writes, by name. A later step gets one's content as `{{steps.STEP.outputs.NAME}}`.
    #[serde(default)]
    outputs: BTreeMap<String, String>,
    /// More volumes, for this step alone.
    #[serde(default)]
    volumes: Vec<Mount>,
    /// How many more times to try after a failure or an eviction.
    #[schemars(range(min = 0))]
    retries: Option<i32>,
    /// How long one try may take, such as `90m`.
    timeout: Option<String>,
    #[serde(flatten)]
    runtime: Runtime,
}

impl Spec for Job {
    const CHILDREN: &[ChildType] = &[WORKFLOW, CRON_WORKFLOW];

    fn expand(self, build: &mut Build) {
        self.runtime.check(build, "spec");
        let graph = Graph::new(&self.steps, &self.finally);
        graph.check(build);
        self.check_parameters(build);

        let steps = self.compile_steps(build, &graph);
        let deadline = deadline_seconds(build, "spec.timeout", self.timeout.as_deref());
        let step_mounts = graph.steps().flat_map(|step| &step.volumes);
        let volumes = claim_volumes(build, self.volumes.iter().chain(step_mounts));
        let mut spec = value!({
            "serviceAccountName": SERVICE_ACCOUNT,
            "arguments": arguments(&self.parameters),
            "activeDeadlineSeconds": deadline,
            "parallelism": self.parallelism,
            "imagePullSecrets": image_pull_secrets(&self.image_pull_secrets),
            "podSpecPatch": argo::executor_patch(build),
            "securityContext": self.pod_security(build),
            "podMetadata": {"labels": build.labels()},
            "volumes": non_empty(volumes),
        });
        dags::add_templates(build, &graph, steps, &mut spec);
        if let Some(schedule) = &self.schedule {
            schedule.add_cron_workflow(build, spec);
            return;
        }
        // An applier makes a deleted Workflow again and reruns nothing for an edited one, so each spec gets a name of
        // its own, and no TTL.
        let name = format!("{}-{}", fit(build.name, 52), &build.context.digest[..10]);
        build.add_custom(WORKFLOW, annotated(build.meta(&name), VERBATIM), spec);
    }
}

impl Job {
    fn compile_steps(&self, build: &mut Build, graph: &Graph) -> Vec<CompiledStep> {
        let mut steps = Vec::new();
        let mut size = Size::default();
        for index in 0..graph.steps().len() {
            let step = step::compile(build, self, graph, index);
            size.add(Size::of(&step.template));
            if size.exceeds(MAX_WORKFLOW) {
                let message = "its Workflow is over the limit of 16 MiB or 300,000 values";
                let hint = "each step gets a copy of the Job's `env` and `volumes`; use `envFrom`";
                build.report(Problem::new(Code::Limit, message).hint(hint));
                break;
            }
            if build.has_enough_errors() {
                break;
            }
            steps.push(step);
        }
        steps
    }

    /// Who the steps run as, unless it is each image's own user.
    fn user(&self, build: &Build) -> Option<i64> {
        let default = security::is_restricted(build).then_some(security::DEFAULT_USER);
        self.run_as_user.map(i64::from).or(default)
    }

    /// Argo's own containers get the same user, so they can read what a step writes.
    fn pod_security(&self, build: &Build) -> Option<core::PodSecurityContext> {
        let user = self.user(build)?;
        let mut context = core::PodSecurityContext::default();
        if security::is_restricted(build) {
            context = security::restricted_pod();
        }
        context.run_as_user = Some(user);
        context.run_as_group = Some(user);
        Some(security::with_shared_group(context))
    }

    fn check_parameters(&self, build: &mut Build) {
        for (name, text) in &self.parameters {
            let field = FieldPath::from("spec.parameters").key(name);
            build.require_syntax(field.clone(), name, PARAMETER_NAME);
            tags::check_parameter_value(build, &field, text);
        }
    }
}

/// The Workflow's `arguments`.
fn arguments(values: &BTreeMap<String, String>) -> Option<Value> {
    let parameters = non_empty(named_values(values))?;
    Some(value!({"parameters": parameters}))
}

fn named_values(values: &BTreeMap<String, String>) -> Vec<Value> {
    values
        .iter()
        .map(|(name, text)| value!({"name": name, "value": text}))
        .collect()
}

fn deadline_seconds(build: &mut Build, at: &str, timeout: Option<&str>) -> Option<i64> {
    let timeout = timeout?;
    if let Some(seconds) = syntax::duration(timeout)
        && (1.0..2e9).contains(&seconds)
    {
        return Some(seconds.ceil() as i64);
    }
    let message = format!("`{timeout}` is not a duration of at least a second");
    build.report(invalid(at, message).hint("write it as in `90s`, `45m` or `36h`"));
    None
}
