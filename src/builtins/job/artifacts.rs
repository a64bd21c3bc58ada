//! Files and folders that pass from step to step, through Argo's artifact repository.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::PARAMETER_NAME;
use super::expression;
use super::scope::{Product, Scope};
use super::tags::{self, Tags, braced};
use crate::builtins::build::{Build, refusal};
use crate::problem::Problem;
use crate::syntax::Syntax;
use crate::value::{FieldPath, Value, value};

/// Where a step finds an artifact for which it names no path.
const DEFAULT_FOLDER: &str = "/argo/artifacts";
/// The input that names one item's part of an artifact. Other inputs have no capitals before a `-`.
const PART_INPUT: &str = "ITEM-NAME";
/// An item that would not make a file's name is known by its digest.
const PART_NAME: &str = "string(item) matches '^[A-Za-z0-9][-._A-Za-z0-9]{0,99}$' \
    ? item : sprig.sha256sum(toJson(item))[:16]";

const PATH: Syntax = Syntax {
    test: |text| {
        let mut names = text.split('/').filter(|name| !name.is_empty()).peekable();
        text.starts_with('/')
            && names.peek().is_some()
            && names.all(|name| name != "." && name != "..")
    },
    described: "a path below `/`, without `.` or `..`",
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct Artifacts {
    /// The paths of what the step leaves for later ones, by name. They can also stand directly in `artifacts`.
    #[serde(default)]
    outputs: BTreeMap<String, String>,
    /// The paths at which to put earlier steps' artifacts, each by its `NAME` or `STEP.NAME`.
    #[serde(default)]
    inputs: BTreeMap<String, String>,
    #[serde(flatten)]
    plain_outputs: BTreeMap<String, String>,
}

/// An artifact that a step takes.
pub struct Input {
    pub path: String,
    /// Where the Job gives the path, or else asks for the artifact.
    pub field: FieldPath,
    /// For the template's `inputs`.
    pub declaration: Value,
    /// For the task's `arguments`, unless the template can find the artifact itself.
    pub argument: Option<Value>,
}

/// An artifact that a step leaves, or the file of an output.
pub struct Output {
    pub path: String,
    pub field: FieldPath,
    /// For the template's `outputs`.
    pub declaration: Value,
}

impl Artifacts {
    /// The paths by name, from both places where they can be written.
    pub fn outputs(&self) -> BTreeMap<String, String> {
        let mut all = self.plain_outputs.clone();
        all.extend(self.outputs.clone());
        all
    }

    /// `at` is the path of `artifacts`.
    pub fn compile_outputs(
        &self,
        build: &mut Build,
        tags: &mut Tags,
        at: &FieldPath,
    ) -> Vec<Output> {
        let mut outputs = Vec::new();
        for (name, path) in &self.plain_outputs {
            outputs.push(output(build, tags, at.clone().key(name), name, path));
        }
        for (name, path) in &self.outputs {
            let field = at.clone().key("outputs").key(name);
            if self.plain_outputs.contains_key(name) {
                build.refuse(field.clone(), format!("`{name}` is listed twice"));
            }
            outputs.push(output(build, tags, field, name, path));
        }
        outputs
    }

    pub fn take_inputs(&self, build: &mut Build, tags: &mut Tags, at: &FieldPath) {
        for (key, path) in &self.inputs {
            if build.has_enough_errors() {
                return;
            }
            let field = at.clone().key("inputs").key(key);
            if !check_path(build, &field, path) {
                continue;
            }
            let path = tags.translate(build, &field, path);
            let taken = find(&mut tags.scope, key)
                .and_then(|artifact| tags.take_artifact(artifact, &path, &field));
            if let Err(problem) = taken {
                build.report(problem.key(field));
            }
        }
    }
}

/// Whether the path is valid.
fn check_path(build: &mut Build, field: &FieldPath, path: &str) -> bool {
    let problem = if tags::only_tag(path).is_some_and(|tag| tag.contains(".artifacts.")) {
        refusal(format!("`{path}` stands where a path is wanted")).hint(
            "use the tag in `command`, `env` or `script`, or write `inputs: {STEP.NAME: /in/NAME}`",
        )
    } else if path.contains('*') {
        refusal(format!("`{path}` has a `*`, and Argo expands no patterns"))
            .hint("name one file, or a folder")
    } else {
        build.require_syntax(field.clone(), path, PATH);
        return PATH.accepts(path);
    };
    build.report(problem.field(field.clone()));
    false
}

fn output(build: &mut Build, tags: &mut Tags, field: FieldPath, name: &str, path: &str) -> Output {
    build.require_syntax(field.clone(), name, PARAMETER_NAME);
    let path = if check_path(build, &field, path) {
        tags.translate(build, &field, path)
    } else {
        path.into()
    };
    let mut declaration = value!({"name": name, "path": path});
    let step = tags.scope.step();
    if step.for_each.is_some() {
        let part = tags.input(PART_INPUT, expression::tag(PART_NAME));
        let key = format!("{}/{part}", shared_key(&step.name, name));
        store_plainly(&mut declaration, &key);
    }
    Output {
        path,
        field,
        declaration,
    }
}

/// Finds the artifact that a key of `inputs` names.
fn find<'t>(scope: &mut Scope, key: &'t str) -> Result<Product<'t>, Problem> {
    if let Some((source, name)) = key.split_once('.') {
        return scope.artifact(source, name);
    }
    let mut makers = Vec::new();
    let mut earlier_makers = Vec::new();
    let mut names = Vec::new();
    for (index, step) in scope.graph.steps().enumerate() {
        let made = step.artifacts.outputs();
        if made.contains_key(key) {
            makers.push(&step.name);
            if scope.can_reach(index) {
                earlier_makers.push(&step.name);
            }
        }
        names.extend(made.into_keys());
    }
    match (&earlier_makers[..], &makers[..]) {
        ([source], _) | ([], [source, ..]) => scope.artifact(source, key),
        ([first, second, ..], _) => {
            let problem = refusal(format!(
                "both `{first}` and `{second}` have an artifact `{key}`"
            ));
            Err(problem.hint(format!("name the step too, as in `{first}.{key}`")))
        }
        ([], []) => {
            let problem = refusal(format!("no step has an artifact `{key}`"));
            Err(problem.choose_from(key, names.iter().map(String::as_str)))
        }
    }
}

pub fn default_path(scope: &Scope, artifact: Product) -> String {
    let source = &scope.graph.step(artifact.source).name;
    format!("{DEFAULT_FOLDER}/{source}/{}", artifact.name)
}

pub fn input(scope: &Scope, artifact: Product, path: &str, field: &FieldPath) -> Input {
    let source = scope.graph.step(artifact.source);
    let name = scope.full_name(artifact);
    let mut declaration = value!({"name": name, "path": path});
    let mut argument = None;
    if source.for_each.is_some() {
        // Argo gathers no artifacts from a fan-out, so the items write into one folder, which may be left empty.
        store_plainly(&mut declaration, &shared_key(&source.name, artifact.name));
        declaration.set("optional", true);
        // Only the user of Argo's own container could read files that come without an archive.
        declaration.set("mode", 0o755);
        declaration.set("recurseMode", true);
    } else {
        let is_global = scope.is_global(artifact);
        let from = if is_global {
            format!("workflow.outputs.artifacts.{name}")
        } else {
            format!("tasks.{}.outputs.artifacts.{}", source.name, artifact.name)
        };
        let mut passed = value!({"name": name, "from": braced(&from)});
        // Its step may have been skipped, or never have run.
        if is_global || source.when.is_some() {
            declaration.set("optional", true);
            passed.set("optional", true);
        }
        argument = Some(passed);
    }
    Input {
        path: path.into(),
        field: field.clone(),
        declaration,
        argument,
    }
}

/// A Workflow's name comes again if a Job goes back to an earlier `spec`, and its UID does not.
fn shared_key(step: &str, artifact: &str) -> String {
    ["{{workflow.name}}", "{{workflow.uid}}", step, artifact].join("/")
}

/// Argo puts a bare key into whichever repository it has, S3 or not. Archives in a folder would not be unpacked.
fn store_plainly(declaration: &mut Value, key: &str) {
    declaration.set("s3", value!({"key": key}));
    declaration.set("archive", value!({"none": {}}));
}
