//! Compiles one step of a Job to an Argo template, and to the task that runs it.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1 as core;

use super::graph::Graph;
use super::tags::Tags;
use super::{Job, PARAMETER_NAME, Step, arguments, deadline_seconds, parameter_list};
use crate::builtins::build::{Build, invalid};
use crate::builtins::manifest::non_empty;
use crate::builtins::workload::{Runtime, Variable, security, volume_mounts};
use crate::syntax;
use crate::value::{FieldPath, Value, value};

pub struct CompiledStep {
    pub template: Value,
    /// The DAG's task, which names the template.
    pub task: Value,
}

impl CompiledStep {
    /// A task that holds its template instead of naming it.
    pub fn into_inline_task(mut self) -> Value {
        self.template.remove("name");
        self.task.remove("template");
        self.task.set("inline", self.template);
        self.task
    }
}

pub fn compile(build: &mut Build, job: &Job, graph: &Graph, index: usize) -> CompiledStep {
    let step = &job.steps[index];
    let at = format!("spec.steps[{index}]");
    build.require_syntax(format!("{at}.name"), &step.name, syntax::DNS_1035_LABEL);
    step.runtime.check(build, &at);

    let mut compiler = Compiler {
        job,
        step,
        at: &at,
        tags: Tags::new(job, graph, index),
    };
    let runtime = compiler.runtime(build);
    let container = compiler.container(build, &runtime);
    let outputs = compiler.outputs(build);
    let deadline = deadline_seconds(build, &format!("{at}.timeout"), step.timeout.as_deref());
    let inputs = compiler.tags.into_inputs();

    let input_names = inputs.keys().map(|name| value!({"name": name}));
    let pod = runtime.pod();
    let mut template = value!({
        "name": step.name,
        "container": container,
        "inputs": parameter_list(input_names.collect()),
        "outputs": parameter_list(outputs),
        "activeDeadlineSeconds": deadline,
        "nodeSelector": pod.node_selector,
        "tolerations": pod.tolerations,
    });
    if let Some(limit @ 1..) = step.retries {
        let strategy = value!({"limit": limit, "retryPolicy": "Always"});
        template.set("retryStrategy", strategy);
    }
    let task = value!({
        "name": step.name,
        "template": step.name,
        "dependencies": non_empty(step.needs.clone()),
        "arguments": arguments(&inputs),
    });
    CompiledStep { template, task }
}

/// Makes the parts of a template whose text may hold tags.
struct Compiler<'a> {
    job: &'a Job,
    step: &'a Step,
    /// The step's path.
    at: &'a str,
    tags: Tags<'a>,
}

impl Compiler<'_> {
    /// The step's runtime over the Job's.
    fn runtime(&mut self, build: &mut Build) -> Runtime {
        let mut own = self.step.runtime.clone();
        self.translate_env(build, self.at, &mut own.env);
        // The tags of a variable that the step overrides need not resolve in this step.
        let mut shared = self.job.runtime.clone();
        shared.env.retain(|name, _| !own.env.contains_key(name));
        self.translate_env(build, "spec", &mut shared.env);
        own.over(shared)
    }

    fn translate_env(&mut self, build: &mut Build, at: &str, env: &mut BTreeMap<String, Variable>) {
        for (name, variable) in env {
            if let Variable::Text(text) = variable {
                let field = FieldPath::from(at).key("env").key(name);
                *text = self.tags.translate(build, &field, text);
            }
        }
    }

    fn container(&mut self, build: &mut Build, runtime: &Runtime) -> core::Container {
        let step = self.step;
        let mut container = runtime.container("main", &self.image(build));
        if security::is_restricted(build) {
            container.security_context = Some(security::restricted_container());
        }
        container.command = non_empty(self.translate_list(build, "command", &step.command));
        container.args = non_empty(self.translate_list(build, "args", &step.args));
        if let Some(folder) = &step.working_dir {
            let field = self.field("workingDir");
            container.working_dir = Some(self.tags.translate(build, &field, folder));
        }
        container.volume_mounts = non_empty(self.mounts(build));
        container
    }

    fn image(&mut self, build: &mut Build) -> String {
        if let Some(image) = &self.step.image {
            return self.tags.translate(build, &self.field("image"), image);
        }
        if let Some(image) = &self.job.image {
            return self.tags.translate(build, &"spec.image".into(), image);
        }
        let problem = invalid(self.at, format!("`{}` has no `image`", self.step.name));
        build.report(problem.hint("set it here, or in `spec.image` for all steps"));
        String::new()
    }

    fn translate_list(&mut self, build: &mut Build, key: &str, words: &[String]) -> Vec<String> {
        let mut translated = Vec::new();
        for (index, word) in words.iter().enumerate() {
            let field = self.field(key).index(index);
            translated.push(self.tags.translate(build, &field, word));
        }
        translated
    }

    /// The Job's mounts and the step's. At one path, the step's wins.
    fn mounts(&self, build: &mut Build) -> Vec<core::VolumeMount> {
        let mut mounts = volume_mounts(build, &self.job.volumes, "spec.volumes");
        let own = volume_mounts(build, &self.step.volumes, &format!("{}.volumes", self.at));
        let own_paths: BTreeSet<&String> = own.iter().map(|own| &own.mount_path).collect();
        mounts.retain(|shared| !own_paths.contains(&shared.mount_path));
        mounts.extend(own);
        mounts
    }

    fn outputs(&mut self, build: &mut Build) -> Vec<Value> {
        let mut outputs = Vec::new();
        for (name, path) in &self.step.outputs {
            let field = self.field("outputs").key(name);
            build.require_syntax(field.clone(), name, PARAMETER_NAME);
            build.require_syntax(field.clone(), path, syntax::ABSOLUTE_PATH);
            let path = self.tags.translate(build, &field, path);
            outputs.push(value!({"name": name, "valueFrom": {"path": path}}));
        }
        outputs
    }

    fn field(&self, key: &str) -> FieldPath {
        FieldPath::from(self.at).key(key)
    }
}
