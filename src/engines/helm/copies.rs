//! Makes one object of those that a chart gives more than once, as installing it would.

use std::collections::HashMap;

use super::manifests::Manifest;
use crate::logic::Context;
use crate::object::{GroupKind, Id, Scope, split_api_version};
use crate::problem::{Code, Problem, Severity};
use crate::value::Value;

/// Of two copies, the later in this list is what a running release has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    OtherHook,
    Crds,
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    Release,
}

/// `namespace` is the release's.
pub fn merge(
    manifests: Vec<Manifest>,
    namespace: &str,
    context: &Context,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Manifest>, Problem> {
    let mut kept: Vec<Manifest> = Vec::with_capacity(manifests.len());
    let mut positions: HashMap<Id, usize> = HashMap::new();
    for later in manifests {
        let Some(id) = identify(&later.value, namespace, context) else {
            kept.push(later);
            continue;
        };
        let Some(&position) = positions.get(&id) else {
            positions.insert(id, kept.len());
            kept.push(later);
            continue;
        };
        let earlier = &mut kept[position];
        let is_same_step = step(earlier) == step(&later);
        if is_same_step && are_equal(&earlier.value, &later.value) {
            continue;
        }
        if is_same_step && step(earlier) == Step::Release {
            let problem = differing(&id, earlier, &later);
            // What the controller does with them depends on how it applies.
            if !context.is_preview {
                return Err(problem);
            }
            warnings.push(Problem::with_severity(
                Severity::Warning,
                Code::DuplicateObject,
                format!("{}; the last is shown", problem.message),
            ));
        } else if is_lost_in_silence(earlier, &later) {
            let message = format!(
                "{}; one is left out",
                differing(&id, earlier, &later).message
            );
            warnings.push(Problem::with_severity(
                Severity::Warning,
                Code::DuplicateObject,
                message,
            ));
        }
        // Helm skips a CRD that exists, and deletes a hook that does.
        if step(&later) > step(earlier) || (is_same_step && step(earlier) != Step::Crds) {
            *earlier = later;
        }
    }
    Ok(kept)
}

fn identify(object: &Value, namespace: &str, context: &Context) -> Option<Id> {
    let (group, _) = split_api_version(object["apiVersion"].as_str()?);
    let of = GroupKind::new(group, object["kind"].as_str()?);
    let namespace = match object["metadata"]["namespace"].text() {
        _ if context.catalog.scope(&of) == Some(Scope::Cluster) => "",
        "" => namespace,
        own => own,
    };
    Some(Id {
        of,
        namespace: namespace.into(),
        name: object["metadata"]["name"].as_str()?.into(),
    })
}

fn step(manifest: &Manifest) -> Step {
    if manifest.is_from_crds() {
        return Step::Crds;
    }
    let events = manifest.value["metadata"]["annotations"]["helm.sh/hook"].text();
    if events.is_empty() {
        return Step::Release;
    }
    let steps = events.split(',').map(|event| match event.trim() {
        "pre-install" => Step::PreInstall,
        "post-install" => Step::PostInstall,
        "pre-upgrade" => Step::PreUpgrade,
        "post-upgrade" => Step::PostUpgrade,
        _ => Step::OtherHook,
    });
    steps.max().unwrap_or(Step::OtherHook)
}

/// One copy may spell out the namespace that the other gets.
fn are_equal(one: &Value, other: &Value) -> bool {
    let without_namespace = |object: &Value| {
        let mut object = object.clone();
        object.entry("metadata").remove("namespace");
        object
    };
    one == other || without_namespace(one) == without_namespace(other)
}

/// A hook is meant to give way to the release's object. Between two hooks or two CRDs, the author may not expect it.
fn is_lost_in_silence(one: &Manifest, other: &Manifest) -> bool {
    let is_minor = |manifest| matches!(step(manifest), Step::OtherHook | Step::Release);
    let content = |manifest: &Manifest| {
        let mut content = manifest.value.clone();
        content.remove("metadata");
        content
    };
    !is_minor(one) && !is_minor(other) && content(one) != content(other)
}

fn differing(id: &Id, earlier: &Manifest, later: &Manifest) -> Problem {
    let message = if earlier.template == later.template {
        format!("the chart gives two different {id}, in {}", later.template)
    } else {
        format!(
            "the chart gives two different {id}, in {} and {}",
            earlier.template, later.template
        )
    };
    Problem::new(Code::DuplicateObject, message)
        .hint("turn one of them off, or give it another name, through the chart's values")
}
