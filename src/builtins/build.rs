//! What the built-in kinds share while they make children.

use std::collections::BTreeMap;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;

use super::{Spec, parse_spec};
use crate::digest::fit;
use crate::logic::{Context, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Claim;
use crate::syntax::Syntax;
use crate::value::{FieldPath, Value, value};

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

/// A kind carries on after a problem, so that one run reports them all. Its children are then thrown away.
pub struct Build<'a> {
    pub parent: &'a Object,
    pub name: &'a str,
    /// Where the children go: the parent's namespace, or the one that a cluster-scoped parent names.
    pub namespace: &'a str,
    pub context: Context<'a>,
    out: Expansion,
}

pub(super) fn run<S: Spec>(parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
    let id = &parent.id;
    let namespace = if id.namespace.is_empty() {
        &id.name
    } else {
        &id.namespace
    };
    let mut build = Build {
        parent,
        name: &id.name,
        namespace,
        context: *context,
        out: Expansion::default(),
    };
    parse_spec::<S>(parent)?.expand(&mut build);
    if has_errors(&build.out.warnings) {
        Err(build.out.warnings)
    } else {
        Ok(build.out)
    }
}

impl Build<'_> {
    /// The labels of every child. They name the built-in kind, so that a change of API group moves no selector.
    pub fn labels(&self) -> Labels {
        let kind = self
            .context
            .kinds
            .get(&self.parent.id.of)
            .and_then(|kind| kind.builtin)
            .unwrap_or_default();
        let labels = [
            ("name", &*fit(self.name, 63)),
            ("component", &kind.to_lowercase()),
            ("part-of", self.namespace),
            ("managed-by", "beget"),
        ];
        labels
            .map(|(key, value)| (format!("app.kubernetes.io/{key}"), value.into()))
            .into()
    }

    pub fn meta(&self, name: &str) -> ObjectMeta {
        ObjectMeta {
            namespace: Some(self.namespace.into()),
            ..self.cluster_meta(name)
        }
    }

    pub fn cluster_meta(&self, name: &str) -> ObjectMeta {
        ObjectMeta {
            name: Some(name.into()),
            labels: Some(self.labels()),
            ..ObjectMeta::default()
        }
    }

    /// Adds a child of one of Kubernetes' own kinds.
    pub fn add(&mut self, child: impl k8s_openapi::Resource + Serialize) {
        self.out.children.push(Value::of(&child));
    }

    /// Adds a custom resource. What is null in `spec` is left out.
    pub fn add_custom(
        &mut self,
        api_version: &str,
        kind: &str,
        metadata: ObjectMeta,
        mut spec: Value,
    ) {
        drop_nulls(&mut spec);
        let mut child = value!({"apiVersion": api_version, "kind": kind, "metadata": metadata});
        child.set("spec", spec);
        self.out.children.push(child);
    }

    pub fn report(&mut self, problem: Problem) {
        if !self.out.warnings.contains(&problem) {
            self.out.warnings.push(problem);
        }
    }

    pub fn refuse(&mut self, field: impl Into<FieldPath>, message: impl Into<String>) {
        self.report(invalid(field, message));
    }

    pub fn require_syntax(&mut self, field: impl Into<FieldPath>, text: &str, syntax: Syntax) {
        if !(syntax.test)(text) {
            self.refuse(field, format!("`{text}` must be {}", syntax.described));
        }
    }

    /// Refuses each item whose key an earlier one has. `field` gives an item's path from its index.
    pub fn require_unique<'k>(
        &mut self,
        keys: impl IntoIterator<Item = &'k str>,
        field: impl Fn(usize) -> String,
    ) {
        let mut seen = std::collections::BTreeSet::new();
        for (index, key) in keys
            .into_iter()
            .enumerate()
            .filter(|(_, key)| !seen.insert(*key))
        {
            self.refuse(field(index), format!("`{key}` is listed twice"));
        }
    }

    pub fn claim(&mut self, field: &str, what: String) {
        self.out.claims.push(Claim {
            what,
            field: field.into(),
        });
    }
}

pub fn invalid(field: impl Into<FieldPath>, message: impl Into<String>) -> Problem {
    Problem::new(Code::InvalidSpec, message).field(field)
}

pub fn annotated<'a>(
    mut meta: ObjectMeta,
    annotations: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> ObjectMeta {
    for (key, value) in annotations {
        meta.annotations
            .get_or_insert_default()
            .insert(key.into(), value.into());
    }
    meta
}

pub fn labels<const N: usize>(pairs: [(&str, &str); N]) -> Labels {
    pairs.map(|(key, value)| (key.into(), value.into())).into()
}

pub fn strings<const N: usize>(texts: [&str; N]) -> Option<Vec<String>> {
    Some(texts.map(String::from).into())
}

/// `None` for an empty collection, which a manifest is better without.
pub fn some<C>(collection: C) -> Option<C>
where
    for<'a> &'a C: IntoIterator,
{
    let is_empty = (&collection).into_iter().next().is_none();
    (!is_empty).then_some(collection)
}

fn drop_nulls(value: &mut Value) {
    value.items_mut().iter_mut().for_each(drop_nulls);
    if let Value::Map(map) = value {
        map.retain(|_, field| field.is_set());
        map.iter_mut().for_each(|(_, field)| drop_nulls(field));
    }
}
