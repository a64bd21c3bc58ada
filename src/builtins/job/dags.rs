//! Puts the steps together: one DAG for `steps`, and one for `finally`, which is the Workflow's exit handler.

use std::collections::BTreeSet;

use super::argo;
use super::graph::Graph;
use super::step::CompiledStep;
use crate::builtins::build::{Build, invalid};
use crate::value::{Value, value};

/// In capitals, so that no step can have the same name.
const ENTRYPOINT: &str = "DAG";
const EXIT_HANDLER: &str = "FINALLY";
/// Argo's limit on a Workflow's templates, and on a DAG's tasks.
const MOST_TEMPLATES: usize = 200;

/// Gives the Workflow's `spec` the templates of the DAGs, and then each step's.
pub fn add_templates(build: &mut Build, graph: &Graph, steps: Vec<CompiledStep>, spec: &mut Value) {
    let inlined = steps_to_inline(build, graph);
    let mut globals = BTreeSet::new();
    for step in &steps {
        globals.extend(step.wanted_globals.iter().cloned());
    }
    let mut step_templates = Vec::new();
    let mut tasks = Vec::new();
    let mut final_tasks = Vec::new();
    for (index, mut step) in steps.into_iter().enumerate() {
        // The items of a fan-out would overwrite each other's, and share a folder for their artifacts instead.
        if graph.step(index).for_each.is_none() {
            step.make_global(&globals);
        }
        let task = if inlined.contains(&index) {
            step.into_inline_task()
        } else {
            step_templates.push(step.template);
            step.task
        };
        if graph.is_final(index) {
            final_tasks.push(task);
        } else {
            tasks.push(task);
        }
    }

    spec.set("entrypoint", ENTRYPOINT);
    let mut templates = vec![value!({"name": ENTRYPOINT, "dag": {"tasks": tasks}})];
    if !final_tasks.is_empty() {
        spec.set("onExit", EXIT_HANDLER);
        // One that fails must not keep the others from starting.
        let dag = value!({"tasks": final_tasks, "failFast": false});
        templates.push(value!({"name": EXIT_HANDLER, "dag": dag}));
    }
    templates.extend(step_templates);
    for template in &mut templates {
        argo::spell_as_stored(template);
    }
    spec.set("templates", templates);
}

/// A DAG is a template too, so at the limit the last steps go inside their tasks.
fn steps_to_inline(build: &mut Build, graph: &Graph) -> Vec<usize> {
    let count = graph.steps().len();
    if count > MOST_TEMPLATES {
        let message = format!(
            "`steps` and `finally` have {count} steps, and a Job has at most {MOST_TEMPLATES}"
        );
        build.refuse("spec.finally", message);
        return Vec::new();
    }
    let has_finally = (0..count).any(|index| graph.is_final(index));
    let dags = if has_finally { 2 } else { 1 };
    let excess = (count + dags).saturating_sub(MOST_TEMPLATES);
    // Argo resolves each tag in a task when it fans out, and would fail on those of a template in there.
    let single = (0..count).filter(|index| graph.step(*index).for_each.is_none());
    let inlined: Vec<usize> = single.rev().take(excess).collect();
    if inlined.len() < excess {
        let message = format!(
            "this Job can have at most {} steps with `forEach`",
            MOST_TEMPLATES - dags
        );
        build.report(invalid("spec.steps", message));
    }
    inlined
}
