//! Job: a DAG of containers, compiled to an Argo Workflow.

mod argo;
mod graph;
mod tags;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, VERBATIM, annotated, invalid, some};
use super::workload::{Mount, Runtime, SERVICE_ACCOUNT, Variable, claim_volumes, volume_mounts};
use crate::digest::fit;
use crate::syntax::{self, Syntax};
use crate::value::{FieldPath, Value, value};
use graph::Graph;
use tags::Tags;

/// In capitals, so that no step can have the same name.
const ENTRYPOINT: &str = "DAG";
/// Argo's limit on a Workflow's templates, and on a DAG's tasks.
const MOST_TEMPLATES: usize = 200;

const STEP_NAME: Syntax = syntax::DNS_1035_LABEL;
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
    /// The container image.
    #[schemars(length(min = 1))]
    image: String,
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
    const CHILDREN: &str = "argoproj.io/v1alpha1/Workflow";

    fn expand(self, build: &mut Build) {
        self.runtime.check(build, "spec");
        let graph = Graph::new(&self.steps, build);
        for (name, text) in &self.parameters {
            let at = FieldPath::from("spec.parameters").key(name);
            build.require_syntax(at.clone(), name, PARAMETER_NAME);
            tags::refuse_any(build, at, text);
        }
        let (mut templates, mut tasks): (Vec<Value>, Vec<Value>) = (0..self.steps.len())
            .map(|index| self.step(index, &graph, build))
            .unzip();
        // The DAG is a template too, so at the limit one step goes inside its task.
        if let (MOST_TEMPLATES, Some(task)) = (templates.len(), tasks.last_mut()) {
            let mut template = templates.pop().unwrap_or_default();
            template.remove("name");
            task.remove("template");
            task.set("inline", template);
        }
        templates.insert(0, value!({"name": ENTRYPOINT, "dag": {"tasks": tasks}}));
        for template in &mut templates {
            argo::spell_as_stored(template);
        }
        let parameters: Vec<Value> = self
            .parameters
            .iter()
            .map(|(name, text)| value!({"name": name, "value": text}))
            .collect();
        let mut spec = value!({
            "entrypoint": ENTRYPOINT,
            "serviceAccountName": SERVICE_ACCOUNT,
            "arguments": some(parameters).map(|parameters| value!({"parameters": parameters})),
            "activeDeadlineSeconds": seconds(build, "spec.timeout", self.timeout.as_deref()),
            "parallelism": self.parallelism,
            "imagePullSecrets": self.runtime.pod(&self.image_pull_secrets).image_pull_secrets,
            "podSpecPatch": argo::executor_requests(build),
            "podMetadata": {"labels": build.labels()},
            "volumes": some(claim_volumes(self.volumes.iter().chain(self.steps.iter().flat_map(|step| &step.volumes)))),
        });
        spec.set("templates", templates);
        // An applier makes a deleted Workflow again and reruns nothing for an edited one, so each spec gets a name of
        // its own, and no TTL.
        let name = format!("{}-{}", fit(build.name, 52), &build.context.digest[..10]);
        build.add_custom(
            "argoproj.io/v1alpha1",
            "Workflow",
            annotated(build.meta(&name), VERBATIM),
            spec,
        );
    }
}

impl Job {
    /// A step's template, and its task in the DAG.
    fn step(&self, index: usize, graph: &Graph, build: &mut Build) -> (Value, Value) {
        let (step, at) = (&self.steps[index], format!("spec.steps[{index}]"));
        build.require_syntax(format!("{at}.name"), &step.name, STEP_NAME);
        step.runtime.check(build, &at);
        let mut tags = Tags {
            job: self,
            graph,
            step: index,
            inputs: BTreeMap::new(),
        };
        let mut translated = |runtime: &Runtime, at: &str| {
            let mut runtime = runtime.clone();
            for (name, variable) in runtime
                .env
                .iter_mut()
                .filter(|(name, _)| at != "spec" || !step.runtime.env.contains_key(*name))
            {
                if let Variable::Text(text) = variable {
                    *text =
                        tags.translate(build, FieldPath::from(format!("{at}.env")).key(name), text);
                }
            }
            runtime
        };
        let runtime = translated(&step.runtime, &at).over(&translated(&self.runtime, "spec"));
        let mut container = runtime.container(
            "main",
            &tags.translate(build, format!("{at}.image").into(), &step.image),
        );
        for (field, words, target) in [
            ("command", &step.command, &mut container.command),
            ("args", &step.args, &mut container.args),
        ] {
            *target = some(
                words
                    .iter()
                    .enumerate()
                    .map(|(index, word)| {
                        tags.translate(build, format!("{at}.{field}[{index}]").into(), word)
                    })
                    .collect(),
            );
        }
        container.working_dir = step
            .working_dir
            .as_ref()
            .map(|folder| tags.translate(build, format!("{at}.workingDir").into(), folder));
        let mut mounts = volume_mounts(build, &self.volumes, "spec.volumes");
        mounts.retain(|mount| {
            step.volumes
                .iter()
                .all(|own| own.mount_path != mount.mount_path)
        });
        mounts.extend(volume_mounts(
            build,
            &step.volumes,
            &format!("{at}.volumes"),
        ));
        container.volume_mounts = some(mounts);
        let output = |(name, path): (&String, &String)| {
            let field = FieldPath::from(format!("{at}.outputs")).key(name);
            build.require_syntax(field.clone(), name, PARAMETER_NAME);
            build.require_syntax(field.clone(), path, syntax::ABSOLUTE_PATH);
            value!({"name": name, "valueFrom": {"path": tags.translate(build, field, path)}})
        };
        let listed = |parameters: Vec<Value>| {
            some(parameters).map(|parameters| value!({"parameters": parameters}))
        };
        let (outputs, pod) = (
            listed(step.outputs.iter().map(output).collect()),
            runtime.pod(&[]),
        );
        let template = value!({
            "name": step.name,
            "container": container,
            "inputs": listed(tags.inputs.keys().map(|name| value!({"name": name})).collect()),
            "outputs": outputs,
            "retryStrategy": step.retries.filter(|retries| *retries > 0).map(|limit| value!({"limit": limit, "retryPolicy": "Always"})),
            "activeDeadlineSeconds": seconds(build, &format!("{at}.timeout"), step.timeout.as_deref()),
            "nodeSelector": pod.node_selector,
            "tolerations": pod.tolerations,
        });
        let arguments = listed(
            tags.inputs
                .iter()
                .map(|(name, source)| value!({"name": name, "value": source}))
                .collect(),
        );
        (
            template,
            value!({"name": step.name, "template": step.name, "dependencies": some(step.needs.clone()), "arguments": arguments}),
        )
    }
}

fn seconds(build: &mut Build, at: &str, timeout: Option<&str>) -> Option<i64> {
    let seconds = syntax::duration(timeout?).filter(|seconds| (1.0..2e9).contains(seconds));
    if seconds.is_none() {
        build.report(
            invalid(
                at,
                format!("`{}` is not a duration of at least a second", timeout?),
            )
            .hint("write it as in `90s`, `45m` or `36h`"),
        );
    }
    seconds.map(|seconds| seconds.ceil() as i64)
}
