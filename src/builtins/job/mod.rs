//! Job: a DAG of containers, compiled to an Argo Workflow.

mod argo;
mod graph;
mod schedule;
mod step;
mod tags;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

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
use graph::Graph;
use schedule::Schedule;
use step::CompiledStep;

const WORKFLOW: ChildType = ChildType::new("argoproj.io/v1alpha1", "Workflow");
const CRON_WORKFLOW: ChildType = ChildType::new("argoproj.io/v1alpha1", "CronWorkflow");

/// In capitals, so that no step can have the same name.
const ENTRYPOINT: &str = "DAG";
/// Argo's limit on a Workflow's templates, and on a DAG's tasks.
const MOST_TEMPLATES: usize = 200;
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

/// Containers that run once, in the order of their `needs`, as an Argo Workflow. A Job is frozen: it stays as first
/// rendered until its `spec` changes, and then it is a new run.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    /// The containers to run.
    #[schemars(length(min = 1, max = 200))]
    steps: Vec<Step>,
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
    /// The project's volumes to mount in every step.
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
    /// The steps that must succeed first.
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
    /// The folder to run in.
    working_dir: Option<String>,
    /// Files that the step writes, by name. A later step gets one's content as `{{steps.STEP.outputs.NAME}}`.
    #[serde(default)]
    outputs: BTreeMap<String, String>,
    /// More of the project's volumes, for this step alone.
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
        let graph = Graph::new(&self.steps);
        graph.check(build);
        self.check_parameters(build);

        let steps = self.compile_steps(build, &graph);
        let deadline = deadline_seconds(build, "spec.timeout", self.timeout.as_deref());
        let step_mounts = self.steps.iter().flat_map(|step| &step.volumes);
        let volumes = claim_volumes(self.volumes.iter().chain(step_mounts));
        let mut spec = value!({
            "entrypoint": ENTRYPOINT,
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
        spec.set("templates", templates(steps));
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
        for index in 0..self.steps.len() {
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

    /// Argo's own containers get the same user, so they can read what a step writes.
    fn pod_security(&self, build: &Build) -> Option<core::PodSecurityContext> {
        let is_restricted = security::is_restricted(build);
        let user = match self.run_as_user {
            Some(user) => i64::from(user),
            None if is_restricted => security::DEFAULT_USER,
            None => return None,
        };
        let mut context = core::PodSecurityContext::default();
        if is_restricted {
            context = security::restricted_pod();
        }
        context.run_as_user = Some(user);
        context.run_as_group = Some(user);
        // A new volume belongs to root. Without the policy, each pod would walk all its files before it starts.
        context.fs_group = Some(security::DEFAULT_USER);
        context.fs_group_change_policy = Some("OnRootMismatch".into());
        Some(context)
    }

    fn check_parameters(&self, build: &mut Build) {
        for (name, text) in &self.parameters {
            let field = FieldPath::from("spec.parameters").key(name);
            build.require_syntax(field.clone(), name, PARAMETER_NAME);
            tags::check_parameter_value(build, &field, text);
        }
    }
}

/// The DAG's template, and then each step's.
fn templates(steps: Vec<CompiledStep>) -> Vec<Value> {
    let mut templates = Vec::new();
    let mut tasks = Vec::new();
    let is_at_limit = steps.len() == MOST_TEMPLATES;
    for (index, step) in steps.into_iter().enumerate() {
        // The DAG is a template too, so at the limit the last step goes inside its task.
        if is_at_limit && index == MOST_TEMPLATES - 1 {
            tasks.push(step.into_inline_task());
        } else {
            templates.push(step.template);
            tasks.push(step.task);
        }
    }
    templates.insert(0, value!({"name": ENTRYPOINT, "dag": {"tasks": tasks}}));
    for template in &mut templates {
        argo::spell_as_stored(template);
    }
    templates
}

/// The `arguments` of a Workflow or a task.
fn arguments(values: &BTreeMap<String, String>) -> Option<Value> {
    let parameters = values
        .iter()
        .map(|(name, text)| value!({"name": name, "value": text}));
    parameter_list(parameters.collect())
}

/// The shape of Argo's `arguments`, `inputs` and `outputs`.
fn parameter_list(parameters: Vec<Value>) -> Option<Value> {
    if parameters.is_empty() {
        return None;
    }
    Some(value!({"parameters": parameters}))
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
