//! `{{…}}` in a step's text. Argo has no escape, and fails a Workflow whose tags of its own do not resolve.

use std::collections::BTreeMap;

use super::Job;
use super::graph::Graph;
use crate::builtins::build::{Build, invalid};
use crate::problem::Problem;
use crate::text::nearest;
use crate::value::FieldPath;

const OURS: [&str; 2] = ["parameters", "steps"];
const ARGOS: [&str; 6] = ["item", "inputs", "outputs", "pod", "workflow", "tasks"];
/// Argo's own tags that resolve in every step.
const PASSED_ON: [&str; 5] = [
    "workflow.name",
    "workflow.namespace",
    "workflow.uid",
    "workflow.creationTimestamp",
    "pod.name",
];
const FORMS: &str = "a step can use `{{parameters.NAME}}`, `{{steps.STEP.outputs.NAME}}`, `{{workflow.name}}` and `{{pod.name}}`";

pub struct Tags<'a> {
    pub job: &'a Job,
    pub graph: &'a Graph<'a>,
    pub step: usize,
    /// The template's inputs, each with the task's argument for it.
    pub inputs: BTreeMap<String, String>,
}

impl Tags<'_> {
    pub fn translate(&mut self, build: &mut Build, at: FieldPath, text: &str) -> String {
        rewrite(text, |tag| {
            self.resolve(tag)
                .map_err(|problem| build.report(problem.field(at.clone())))
                .ok()
                .flatten()
        })
    }

    /// `None` leaves the tag as it is.
    fn resolve(&mut self, tag: &str) -> Result<Option<String>, Problem> {
        let (job, refuse) = (self.job, |message: String| invalid("", message));
        match tag.split('.').collect::<Vec<_>>()[..] {
            ["parameters", name] | ["workflow", "parameters", name]
                if job.parameters.contains_key(name) =>
            {
                Ok(Some(format!("workflow.parameters.{name}")))
            }
            ["parameters", name] => Err(refuse(format!("there is no parameter `{name}`"))
                .choose_from(name, job.parameters.keys().map(String::as_str))),
            ["steps", source, "outputs", name] => {
                let unknown = || {
                    refuse(format!("there is no step `{source}`"))
                        .choose_from(source, job.steps.iter().map(|step| step.name.as_str()))
                };
                let (index, user) = (
                    self.graph.index(source).ok_or_else(unknown)?,
                    &job.steps[self.step].name,
                );
                if !job.steps[index].outputs.contains_key(name) {
                    return Err(refuse(format!("`{source}` has no output `{name}`"))
                        .choose_from(name, job.steps[index].outputs.keys().map(String::as_str)));
                }
                if !self.graph.depends(self.step, index) {
                    let problem = refuse(format!(
                        "`{user}` uses an output of `{source}`, but does not depend on it"
                    ));
                    return Err(if index == self.step {
                        problem
                    } else {
                        problem.hint(format!("add `{source}` to its `needs`"))
                    });
                }
                // A step's name has no `_`, so no two outputs share this.
                let input = format!("{source}_{name}");
                self.inputs.insert(
                    input.clone(),
                    format!("{{{{tasks.{source}.outputs.parameters.{name}}}}}"),
                );
                Ok(Some(format!("inputs.parameters.{input}")))
            }
            _ if is_reserved(tag) && !PASSED_ON.contains(&tag) => {
                Err(refuse(format!("`{{{{{tag}}}}}` would not resolve")).hint(FORMS))
            }
            _ => Ok(None),
        }
    }
}

/// For text that is not a step's.
pub fn refuse_any(build: &mut Build, at: FieldPath, text: &str) {
    rewrite(text, |tag| {
        if is_reserved(tag) && !PASSED_ON.contains(&tag) {
            build.refuse(
                at.clone(),
                format!("`{{{{{tag}}}}}` cannot be used in a parameter's value"),
            );
        }
        None
    });
}

/// Whether a tag is ours, Argo's, or a slip for ours. Any other, such as a Go template's, passes through.
fn is_reserved(tag: &str) -> bool {
    tag == "item"
        || tag.split_once('.').is_some_and(|(first, _)| {
            ARGOS.contains(&first)
                || ["param", "params"].contains(&first)
                || nearest(first, OURS).is_some()
        })
}

fn rewrite(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let rewrite_one = |piece: &str| {
        let (before, tag) = piece.strip_suffix("}}")?.rsplit_once("{{")?;
        Some(format!("{before}{{{{{}}}}}", replace(tag.trim())?))
    };
    let pieces = text.split_inclusive("}}");
    pieces
        .clone()
        .map(rewrite_one)
        .zip(pieces)
        .map(|(rewritten, piece)| rewritten.unwrap_or_else(|| piece.into()))
        .collect()
}
