//! Small parts of a child's manifest: labels, selectors, and the annotations that Flux and Argo CD read.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};

use crate::value::Value;

pub type Labels = BTreeMap<String, String>;

/// Neither Flux nor Argo CD deletes an object with these, when it leaves Git or when its Application does.
pub const PROTECTED: [(&str, &str); 2] = [
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
    (
        "argocd.argoproj.io/sync-options",
        "Prune=false,Delete=false",
    ),
];

/// Keeps Flux from rewriting `${var}` in a script or a policy.
pub const VERBATIM: [(&str, &str); 1] = [("kustomize.toolkit.fluxcd.io/substitute", "disabled")];

pub fn annotate(metadata: &mut ObjectMeta, key: &str, value: &str) {
    let annotations = metadata.annotations.get_or_insert_default();
    annotations.insert(key.into(), value.into());
}

pub fn annotated<const N: usize>(
    mut metadata: ObjectMeta,
    annotations: [(&str, &str); N],
) -> ObjectMeta {
    for (key, value) in annotations {
        annotate(&mut metadata, key, value);
    }
    metadata
}

/// Adds [`VERBATIM`] if `content` has anything that Flux would take for a variable.
pub fn verbatim_if_needed(metadata: ObjectMeta, content: &Value) -> ObjectMeta {
    if content.to_string().contains("${") {
        annotated(metadata, VERBATIM)
    } else {
        metadata
    }
}

pub fn match_labels(labels: Labels) -> LabelSelector {
    LabelSelector {
        match_labels: Some(labels),
        match_expressions: None,
    }
}

pub fn string_map<const N: usize>(entries: [(&str, &str); N]) -> BTreeMap<String, String> {
    entries
        .map(|(key, value)| (key.into(), value.into()))
        .into()
}

pub fn strings<const N: usize>(texts: [&str; N]) -> Vec<String> {
    texts.map(String::from).into()
}

/// `None` for an empty collection, which a manifest is better without.
pub fn non_empty<C>(collection: C) -> Option<C>
where
    for<'a> &'a C: IntoIterator,
{
    let is_empty = (&collection).into_iter().next().is_none();
    if is_empty { None } else { Some(collection) }
}
