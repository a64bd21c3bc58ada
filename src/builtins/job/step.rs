//! Compiles one step of a Job to an Argo template, and to the task that runs it.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1 as core;

use super::artifacts::Output;
use super::graph::Graph;
use super::scope::{Scope, full_name};
use super::storage::Storage;
use super::tags::Tags;
use super::{Job, PARAMETER_NAME, Step, deadline_seconds, named_values, script, slips};
use crate::builtins::build::{Build, invalid};
use crate::builtins::manifest::non_empty;
use crate::builtins::workload::{Runtime, Variable, check_sharing, security, volume_mounts};
use crate::syntax;
use crate::value::{FieldPath, Value, value};

pub struct CompiledStep {
    pub template: Value,
    /// The DAG's task, which names the template.
    pub task: Value,
    /// The outputs and artifacts that a step of `finally` takes from `steps`.
    pub wanted_globals: BTreeSet<String>,
}

impl CompiledStep {
    /// A task that holds its template instead of naming it.
    pub fn into_inline_task(mut self) -> Value {
        self.template.remove("name");
        self.task.remove("template");
        self.task.set("inline", self.template);
        self.task
    }

    /// Gives the whole Workflow each of the step's outputs and artifacts that is `wanted`.
    pub fn make_global(&mut self, wanted: &BTreeSet<String>) {
        let step = self.task["name"].text();
        let Some(Value::Map(outputs)) = self.template.get_mut("outputs") else {
            return;
        };
        for (_, list) in outputs.iter_mut() {
            for product in list.items_mut() {
                let name = full_name(step, product["name"].text());
                if wanted.contains(&name) {
                    product.set("globalName", name);
                }
            }
        }
    }
}

pub fn compile(build: &mut Build, job: &Job, graph: &Graph, index: usize) -> CompiledStep {
    let step = graph.step(index);
    let at = graph.path(index);
    build.require_syntax(format!("{at}.name"), &step.name, syntax::DNS_1035_LABEL);
    step.runtime.check(build, &at);

    let mut compiler = Compiler {
        job,
        step,
        at: &at,
        tags: Tags::new(Scope::new(job, graph, index)),
    };
    let template = compiler.template(build);
    let task = compiler.task(build);
    CompiledStep {
        template,
        task,
        wanted_globals: compiler.tags.scope.into_globals(),
    }
}

/// The shape of Argo's `arguments`, `inputs` and `outputs`.
fn parameters_and_artifacts(parameters: Vec<Value>, artifacts: Vec<Value>) -> Value {
    value!({"parameters": non_empty(parameters), "artifacts": non_empty(artifacts)})
}

fn declarations(outputs: Vec<Output>) -> Vec<Value> {
    outputs
        .into_iter()
        .map(|output| output.declaration)
        .collect()
}

struct Compiler<'a> {
    job: &'a Job,
    step: &'a Step,
    /// The step's path.
    at: &'a str,
    tags: Tags<'a>,
}

impl Compiler<'_> {
    fn template(&mut self, build: &mut Build) -> Value {
        let step = self.step;
        let artifacts_field = self.field("artifacts");
        // These come first, as an artifact's tag gives the path that they name.
        step.artifacts
            .take_inputs(build, &mut self.tags, &artifacts_field);
        let runtime = self.runtime(build);
        slips::check_step(build, step, &runtime, self.at);
        let mut container = self.container(build, &runtime);
        let source = self.script(build, &mut container);
        let outputs = self.outputs(build);
        let artifacts = step
            .artifacts
            .compile_outputs(build, &mut self.tags, &artifacts_field);
        let written: Vec<&Output> = outputs.iter().chain(&artifacts).collect();
        let storage = self.storage(build, &container, &written);
        container.volume_mounts = non_empty(storage.mounts);

        let deadline = deadline_seconds(
            build,
            &format!("{}.timeout", self.at),
            step.timeout.as_deref(),
        );
        let pod = runtime.pod();
        let mut template = value!({
            "name": step.name,
            "inputs": self.inputs(),
            "outputs": parameters_and_artifacts(declarations(outputs), declarations(artifacts)),
            "volumes": non_empty(storage.volumes),
            "activeDeadlineSeconds": deadline,
            "nodeSelector": pod.node_selector,
            "tolerations": pod.tolerations,
        });
        if let Some(source) = source {
            template.set("script", Value::of(&container));
            template.entry("script").set("source", source);
        } else {
            template.set("container", Value::of(&container));
        }
        if let Some(limit @ 1..) = step.retries {
            let strategy = value!({"limit": limit, "retryPolicy": "Always"});
            template.set("retryStrategy", strategy);
        }
        template
    }

    fn inputs(&self) -> Value {
        let parameters = self
            .tags
            .parameters
            .keys()
            .map(|name| value!({"name": name}));
        let artifacts = self
            .tags
            .artifacts
            .values()
            .map(|input| input.declaration.clone());
        parameters_and_artifacts(parameters.collect(), artifacts.collect())
    }

    /// It passes what the template has been found to need, so it is made after that.
    fn task(&mut self, build: &mut Build) -> Value {
        let step = self.step;
        let parameters = named_values(&self.tags.parameters);
        let artifacts = self
            .tags
            .artifacts
            .values()
            .filter_map(|input| input.argument.clone());
        let mut task = value!({
            "name": step.name,
            "template": step.name,
            "dependencies": non_empty(step.needs.clone()),
            "arguments": parameters_and_artifacts(parameters, artifacts.collect()),
        });
        if let Some(for_each) = &step.for_each {
            let field = self.field("forEach");
            for_each.add_to_task(build, &mut self.tags.scope, &field, &mut task);
        }
        if let Some(condition) = &step.when {
            match condition.compile(&mut self.tags.scope) {
                Ok(when) => task.set("when", when),
                Err(problem) => build.report(problem.field(self.field("when"))),
            }
        }
        task
    }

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
        container
    }

    /// Has the container run the step's script, if it has one, and returns that.
    fn script(&mut self, build: &mut Build, container: &mut core::Container) -> Option<String> {
        let written = self.step.script.as_ref()?;
        let field = self.field("script");
        if let Err(problem) = script::check(written) {
            build.report(problem.field(field.clone()));
        }
        if let Err(problem) = script::check_command(&self.step.command) {
            build.report(problem.field(self.field("command")));
        }
        let source = self.tags.translate(build, &field, written);
        script::run_in(container, &source);
        Some(script::escape(&source))
    }

    fn storage(
        &mut self,
        build: &mut Build,
        container: &core::Container,
        written: &[&Output],
    ) -> Storage {
        let mut storage = Storage::new(self.mounts(build));
        if self.step.for_each.is_some() && self.job.parallelism != Some(1) {
            let items = format!("the items of `{}`", self.step.name);
            let own = format!("{}.volumes", self.at);
            check_sharing(build, &self.job.volumes, "spec.volumes", &items);
            check_sharing(build, &self.step.volumes, &own, &items);
        }
        if let Some(size) = &self.step.shared_memory {
            storage.add_shared_memory(build, self.field("sharedMemory"), size, container);
        }
        for input in self.tags.artifacts.values() {
            storage.add_artifact(build, input);
        }
        if self.job.user(build).is_some() {
            storage.add_folders_for(build, written, container);
        }
        storage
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
    fn mounts(&mut self, build: &mut Build) -> Vec<core::VolumeMount> {
        let shared = volume_mounts(build, &self.job.volumes, "spec.volumes");
        let own = volume_mounts(build, &self.step.volumes, &format!("{}.volumes", self.at));
        let own_paths: BTreeSet<&String> = own.iter().map(|own| &own.mount_path).collect();
        let mut mounts = Vec::new();
        for (index, mount) in shared.into_iter().enumerate() {
            if !own_paths.contains(&mount.mount_path) {
                let field = FieldPath::from("spec.volumes").index(index);
                mounts.push(self.translate_mount(build, field, mount));
            }
        }
        for (index, mount) in own.into_iter().enumerate() {
            let field = self.field("volumes").index(index);
            mounts.push(self.translate_mount(build, field, mount));
        }
        mounts
    }

    fn translate_mount(
        &mut self,
        build: &mut Build,
        at: FieldPath,
        mut mount: core::VolumeMount,
    ) -> core::VolumeMount {
        let field = at.clone().key("mountPath");
        mount.mount_path = self.tags.translate(build, &field, &mount.mount_path);
        if let Some(path) = &mut mount.sub_path {
            *path = self.tags.translate(build, &at.key("subPath"), path);
        }
        mount
    }

    fn outputs(&mut self, build: &mut Build) -> Vec<Output> {
        let mut outputs = Vec::new();
        for (name, path) in &self.step.outputs {
            let field = self.field("outputs").key(name);
            build.require_syntax(field.clone(), name, PARAMETER_NAME);
            build.require_syntax(field.clone(), path, syntax::ABSOLUTE_PATH);
            let path = self.tags.translate(build, &field, path);
            let declaration = value!({"name": name, "valueFrom": {"path": path}});
            outputs.push(Output {
                path,
                field,
                declaration,
            });
        }
        outputs
    }

    fn field(&self, key: &str) -> FieldPath {
        FieldPath::from(self.at).key(key)
    }
}
