//! `{{…}}` in a step's text. Argo has no escape, and fails a Workflow whose tags of its own do not resolve.

use std::collections::BTreeMap;

use super::artifacts::{self, Input};
use super::scope::{Known, PASSED_ON, Product, Reference, Scope};
use super::slips;
use crate::builtins::build::{Build, refusal};
use crate::problem::Problem;
use crate::text::nearest;
use crate::value::FieldPath;

const OUR_PREFIXES: [&str; 2] = ["parameters", "steps"];
const ARGO_PREFIXES: [&str; 6] = ["item", "inputs", "outputs", "pod", "workflow", "tasks"];
/// In capitals, so that no output's input can have the same name.
const ITEM_INPUT: &str = "ITEM";

/// Translates the tags in one step's template to Argo's, and gathers the inputs that they need.
pub struct Tags<'a> {
    pub scope: Scope<'a>,
    /// The template's input parameters, each with the task's argument for it.
    pub parameters: BTreeMap<String, String>,
    /// Its input artifacts, by their names.
    pub artifacts: BTreeMap<String, Input>,
}

impl<'a> Tags<'a> {
    pub fn new(scope: Scope<'a>) -> Tags<'a> {
        Tags {
            scope,
            parameters: BTreeMap::new(),
            artifacts: BTreeMap::new(),
        }
    }

    pub fn translate(&mut self, build: &mut Build, at: &FieldPath, text: &str) -> String {
        if let Some(warning) = slips::of_tags(&self.scope, text) {
            build.report(warning.field(at.clone()));
        }
        rewrite(text, |tag| {
            if build.has_enough_errors() {
                return None;
            }
            match self.replacement(tag, at) {
                Ok(replacement) => replacement,
                Err(problem) => {
                    build.report(problem.field(at.clone()));
                    None
                }
            }
        })
    }

    /// Gives the template an input, and returns its tag.
    pub fn input(&mut self, name: &str, argument: String) -> String {
        self.parameters.insert(name.into(), argument);
        braced(&format!("inputs.parameters.{name}"))
    }

    pub fn take_artifact(
        &mut self,
        artifact: Product,
        path: &str,
        at: &FieldPath,
    ) -> Result<(), Problem> {
        let input = artifacts::input(&self.scope, artifact, path, at);
        match self.artifacts.insert(self.scope.full_name(artifact), input) {
            Some(_) => Err(refusal(format!("`{}` is listed twice", artifact.name))),
            None => Ok(()),
        }
    }

    /// `None` leaves the tag as it is.
    fn replacement(&mut self, tag: &str, at: &FieldPath) -> Result<Option<String>, Problem> {
        let known = match self.scope.resolve(tag)? {
            Some(Reference::Known(known)) => known,
            Some(Reference::Artifact(artifact)) => {
                return self.artifact_path(artifact, at).map(Some);
            }
            Some(Reference::PodName) | None => return Ok(None),
        };
        let argument = self.scope.tag(known);
        let input = match known {
            Known::Run(_) => return Ok(None),
            Known::Parameter(_) => return Ok(Some(argument)),
            Known::Output(output) => self.scope.full_name(output),
            Known::Item => ITEM_INPUT.into(),
            Known::ItemKey(key) => format!("{ITEM_INPUT}_{key}"),
        };
        Ok(Some(self.input(&input, argument)))
    }

    fn artifact_path(&mut self, artifact: Product, at: &FieldPath) -> Result<String, Problem> {
        if let Some(taken) = self.artifacts.get(&self.scope.full_name(artifact)) {
            return Ok(taken.path.clone());
        }
        let path = artifacts::default_path(&self.scope, artifact);
        self.take_artifact(artifact, &path, at)?;
        Ok(path)
    }
}

pub enum Piece<'t> {
    Text(&'t str),
    /// Without its braces.
    Tag(&'t str),
}

/// Splits text in which each `{{` must start a tag.
pub fn pieces(text: &str) -> Result<Vec<Piece<'_>>, Problem> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some((before, opened)) = rest.split_once("{{") {
        let (tag, after) = opened.split_once("}}").ok_or_else(never_closed)?;
        if !before.is_empty() {
            pieces.push(Piece::Text(before));
        }
        pieces.push(Piece::Tag(tag.trim()));
        rest = after;
    }
    if !rest.is_empty() {
        pieces.push(Piece::Text(rest));
    }
    Ok(pieces)
}

/// The tag that is all of `text`.
pub fn only_tag(text: &str) -> Option<&str> {
    match pieces(text.trim()).ok()?[..] {
        [Piece::Tag(tag)] => Some(tag),
        _ => None,
    }
}

pub fn never_closed() -> Problem {
    refusal("`{{` is never closed")
}

/// A parameter's value belongs to no step, so nothing in it is translated.
pub fn check_parameter_value(build: &mut Build, at: &FieldPath, text: &str) {
    for (_, tag) in text.split_inclusive("}}").filter_map(split_tag) {
        if !build.has_enough_errors() && !is_left_alone(tag) {
            let message = format!("`{}` cannot be used in a parameter's value", braced(tag));
            build.refuse(at.clone(), message);
        }
    }
}

fn is_left_alone(tag: &str) -> bool {
    PASSED_ON.contains(&tag) || !is_reserved(tag)
}

/// Whether a tag is ours, Argo's, or a slip for ours. Any other, such as a Go template's, passes through.
pub fn is_reserved(tag: &str) -> bool {
    let Some((prefix, _)) = tag.split_once('.') else {
        return tag == "item";
    };
    ARGO_PREFIXES.contains(&prefix)
        || matches!(prefix, "param" | "params")
        || nearest(prefix, OUR_PREFIXES).is_some()
}

pub fn braced(tag: &str) -> String {
    ["{{", tag, "}}"].concat()
}

/// Replaces each tag for which `replace` gives a text.
fn rewrite(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut rewritten = String::with_capacity(text.len());
    for piece in text.split_inclusive("}}") {
        if let Some((before, tag)) = split_tag(piece)
            && let Some(replacement) = replace(tag)
        {
            rewritten.push_str(before);
            rewritten.push_str(&replacement);
        } else {
            rewritten.push_str(piece);
        }
    }
    rewritten
}

/// The text before the tag that ends `piece`, and that tag without its braces.
fn split_tag(piece: &str) -> Option<(&str, &str)> {
    let (before, tag) = piece.strip_suffix("}}")?.rsplit_once("{{")?;
    Some((before, tag.trim()))
}

#[cfg(test)]
mod tests {
    use super::super::Job;
    use super::super::graph::Graph;
    use super::super::scope::FORMS;
    use super::*;
    use crate::value::value;

    #[test]
    fn only_whole_tags_are_rewritten() {
        let cases = [
            ("two tags", "1{{a}}2{{a}}3", "1{{b}}2{{b}}3"),
            ("spaces", "{{ a }} {{ other }}", "{{b}} {{ other }}"),
            ("inside JSON", "{{{a}}}", "{{{b}}}"),
            ("not opened, not closed", "a}} {{a", "a}} {{a"),
            ("opened twice", "{{ {{a}}", "{{ {{b}}"),
        ];
        for (name, text, expected) in cases {
            let rewritten = rewrite(text, |tag| (tag == "a").then(|| braced("b")));
            assert_eq!(rewritten, expected, "{name}");
        }
    }

    #[test]
    fn a_tag_is_translated_left_alone_or_refused() {
        let job = value!({
            "parameters": {"day": "1"},
            "steps": [
                {"name": "first", "image": "i", "outputs": {"id": "/id"}},
                {"name": "second", "image": "i", "needs": ["first"], "outputs": {"id": "/id"}},
                {"name": "aside", "image": "i", "outputs": {"id": "/id"}},
            ],
        });
        let job: Job = job.parse().unwrap();
        let graph = Graph::new(&job.steps, &[]);
        let slip = format!("`{{{{params.day}}}}` would not resolve ({FORMS})");
        let cases = [
            ("parameters.day", Ok(Some("{{workflow.parameters.day}}"))),
            (
                "workflow.parameters.day",
                Ok(Some("{{workflow.parameters.day}}")),
            ),
            (
                "steps.first.outputs.id",
                Ok(Some("{{inputs.parameters.first_id}}")),
            ),
            ("pod.name", Ok(None)),
            (".Values.name", Ok(None)),
            ("params.day", Err(slip.as_str())),
            (
                "parameters.month",
                Err("there is no parameter `month` (expected one of `day`)"),
            ),
            (
                "steps.frist.outputs.id",
                Err("there is no step `frist` (did you mean `first`?)"),
            ),
            (
                "steps.first.outputs.count",
                Err("`first` has no output `count` (expected one of `id`)"),
            ),
            (
                "steps.aside.outputs.id",
                Err(
                    "`second` uses an output of `aside`, but does not depend on it (add `aside` to its `needs`)",
                ),
            ),
            (
                "steps.second.outputs.id",
                Err("`second` uses an output of `second`, but does not depend on it"),
            ),
        ];
        let mut tags = Tags::new(Scope::new(&job, &graph, 1));
        for (tag, expected) in cases {
            let resolved = tags.replacement(tag, &FieldPath::default());
            let resolved = resolved.map_err(|problem| problem.in_one_line());
            let resolved = resolved.as_ref().map(Option::as_deref);
            assert_eq!(resolved.map_err(String::as_str), expected, "{tag}");
        }
        assert_eq!(
            value!(tags.parameters),
            value!({"first_id": "{{tasks.first.outputs.parameters.id}}"})
        );
    }
}
