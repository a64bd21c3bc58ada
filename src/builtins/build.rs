//! One parent's expansion while it is under way: its children, problems and claims so far.

use std::collections::BTreeSet;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Serialize;

use super::MAX_CHILDREN;
use super::child_type::ChildType;
use super::manifest::{Labels, string_map};
use crate::digest::fit;
use crate::logic::{Context, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Claim;
use crate::syntax::Syntax;
use crate::value::{FieldPath, Value, value};

/// So many problems of one code are kept, and after so many errors a kind may stop looking for more.
const MOST_PROBLEMS: usize = 100;

/// A kind carries on after an error, so that one run reports them all. Its children are then thrown away.
pub struct Build<'a> {
    pub parent: &'a Object,
    pub name: &'a str,
    /// Where the children go: the parent's namespace, or the one that a cluster-scoped parent names.
    pub namespace: &'a str,
    pub context: Context<'a>,
    children: Vec<Value>,
    problems: Vec<Problem>,
    /// With those that were not kept.
    errors: usize,
    claims: Vec<Claim>,
}

impl<'a> Build<'a> {
    pub fn new(parent: &'a Object, context: Context<'a>) -> Build<'a> {
        let id = &parent.id;
        let namespace = if id.namespace.is_empty() {
            &id.name
        } else {
            &id.namespace
        };
        Build {
            parent,
            name: &id.name,
            namespace,
            context,
            children: Vec::new(),
            problems: Vec::new(),
            errors: 0,
            claims: Vec::new(),
        }
    }

    pub fn finish(self) -> Result<Expansion, Vec<Problem>> {
        if has_errors(&self.problems) {
            return Err(self.problems);
        }
        Ok(Expansion {
            children: self.children,
            warnings: self.problems,
            claims: self.claims,
            ..Expansion::default()
        })
    }

    /// The Project that owns the children's namespace, if it is in the tree.
    pub fn project(&self) -> Option<&'a Object> {
        let project = self.context.builtin_input("Project", "", self.namespace)?;
        Some(&project.object)
    }

    /// The built-in kind's own name, under whichever name the parent has it.
    pub fn builtin(&self) -> &'static str {
        let kind = self.context.kinds.get(&self.parent.id.of);
        kind.and_then(|kind| kind.builtin).unwrap_or_default()
    }

    /// The labels of every child. They name the built-in kind, so that a change of API group moves no selector.
    pub fn labels(&self) -> Labels {
        string_map([
            ("app.kubernetes.io/name", &fit(self.name, 63)),
            (
                "app.kubernetes.io/component",
                &self.builtin().to_lowercase(),
            ),
            ("app.kubernetes.io/part-of", self.namespace),
            ("app.kubernetes.io/managed-by", "beget"),
        ])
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
        // One too many is enough for the parent to be refused.
        if self.children.len() <= MAX_CHILDREN {
            self.children.push(Value::of(&child));
        }
    }

    /// Adds a custom resource. What is null in `spec` is left out.
    pub fn add_custom(&mut self, of: ChildType, metadata: ObjectMeta, mut spec: Value) {
        drop_nulls(&mut spec);
        let mut child = value!({
            "apiVersion": of.api_version,
            "kind": of.kind,
            "metadata": metadata,
        });
        child.set("spec", spec);
        self.children.push(child);
    }

    pub fn report(&mut self, problem: Problem) {
        if problem.is_error() {
            self.errors += 1;
        }
        let alike = self
            .problems
            .iter()
            .filter(|kept| kept.code == problem.code && kept.severity == problem.severity);
        if alike.count() < MOST_PROBLEMS && !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// A loop whose errors are costly to word, such as those that guess at a typo, ends once this is so.
    pub fn has_enough_errors(&self) -> bool {
        self.errors >= MOST_PROBLEMS
    }

    pub fn refuse(&mut self, field: impl Into<FieldPath>, message: impl Into<String>) {
        self.report(invalid(field, message));
    }

    pub fn require_syntax(&mut self, field: impl Into<FieldPath>, text: &str, syntax: Syntax) {
        if !syntax.accepts(text) {
            self.refuse(field, format!("`{text}` must be {}", syntax.described));
        }
    }

    /// Refuses each item whose key an earlier one has. `field` gives an item's path from its index.
    pub fn require_unique<'k>(
        &mut self,
        keys: impl IntoIterator<Item = &'k String>,
        field: impl Fn(usize) -> String,
    ) {
        let mut seen = BTreeSet::new();
        for (index, key) in keys.into_iter().enumerate() {
            let is_new = seen.insert(key);
            if !is_new {
                self.refuse(field(index), format!("`{key}` is listed twice"));
            }
        }
    }

    pub fn claim(&mut self, field: &str, what: String) {
        self.claims.push(Claim {
            what,
            field: field.into(),
        });
    }
}

pub fn invalid(field: impl Into<FieldPath>, message: impl Into<String>) -> Problem {
    refusal(message).field(field)
}

/// A fault in a `spec`, for a caller that knows the field to complete.
pub fn refusal(message: impl Into<String>) -> Problem {
    Problem::new(Code::InvalidSpec, message)
}

pub fn drop_nulls(value: &mut Value) {
    for item in value.items_mut() {
        drop_nulls(item);
    }
    if let Value::Map(map) = value {
        map.retain(|_, field| field.is_set());
        for (_, field) in map.iter_mut() {
            drop_nulls(field);
        }
    }
}
