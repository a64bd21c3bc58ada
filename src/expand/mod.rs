//! Parents to children. `render`, `publish`, `expand` and `serve` all come through here.

pub mod describe;
mod family;
mod parent;
mod whole;

use std::sync::Arc;

pub use family::{Family, blame};
pub use whole::LastStep;

use crate::applier::Applier;
use crate::builtins::{self, Builtin};
use crate::config::Environment;
use crate::input::{Input, Inputs};
use crate::logic::{Kind, Kinds};
use crate::object::{GROUP, Id, Object, Scope};
use crate::patch::Patches;
use crate::problem::{Code, Problem};
use crate::schema::{Catalog, Crd};
use crate::text::is_near;

/// One environment, ready to expand.
pub struct Platform {
    pub environment: Environment,
    pub applier: Applier,
    pub catalog: Catalog,
    pub kinds: Kinds,
    pub inputs: Inputs,
    pub patches: Patches,
    pub last_step: Option<Box<dyn LastStep>>,
}

/// Adds the CRDs among the inputs, which the cluster will hold too.
pub fn learn_crds<'a>(catalog: &mut Catalog, objects: impl IntoIterator<Item = &'a Object>) {
    let release = catalog.release().clone();
    let crds = objects
        .into_iter()
        .filter(|object| object.id.of.is_crd())
        .filter_map(|object| Crd::new(&object.value, &release));
    crds.for_each(|crd| catalog.add(Arc::new(crd)));
}

impl Platform {
    /// Admits inputs and makes them the ones that this platform renders and that logic can read.
    pub fn set_inputs(&mut self, inputs: Vec<Input>, problems: &mut Vec<Problem>) {
        let admitted = inputs.into_iter().filter_map(|input| {
            self.admit(input)
                .map_err(|problem| problems.push(problem))
                .ok()
                .flatten()
        });
        self.inputs = Inputs::new(admitted.collect(), problems);
    }

    /// Settles an input's identity, and patches it. `None` if a patch deletes it.
    pub fn admit(&self, mut input: Input) -> Result<Option<Input>, Problem> {
        let source = input.source.clone();
        let placed = |problem| source.place(problem);
        self.recognize(&self.catalog, &input.object)
            .map_err(placed)?;
        let is_parent = self.kinds.contains_key(&input.object.id.of);
        if self.scope(&self.catalog, &input.object.id) == Some(Scope::Cluster) {
            input.object.id.namespace.clear();
            if is_parent {
                input.object.value.entry("metadata").remove("namespace");
            }
        }
        input
            .fences
            .iter()
            .try_for_each(|fence| fence.admit_input(&input.object.id))
            .map_err(placed)?;
        if input.encrypted.is_some() && (is_parent || self.patches.touches(&input.object)) {
            let what = if is_parent { "expanded" } else { "patched" };
            let problem = Problem::new(
                Code::Encrypted,
                format!("{} is encrypted, so it cannot be {what}", input.object.id),
            );
            return Err(problem
                .at(input.location())
                .hint("beget copies a SOPS file byte for byte; edit it with `sops`"));
        }
        if self.patches.touches(&input.object) {
            input.unpatched = Some(Box::new(input.object.value.clone()));
            let Some(patched) = self.patches.apply(&self.catalog, input.object)? else {
                return Ok(None);
            };
            input.object = patched;
        }
        Ok(Some(input))
    }

    /// The logic for a parent. A plain object has none.
    pub fn kind(&self, id: &Id) -> Option<&Kind> {
        Some(self.kinds.get(&id.of)?.for_parent(id))
    }

    fn scope(&self, catalog: &Catalog, id: &Id) -> Option<Scope> {
        self.kind(id)
            .map(|kind| kind.scope)
            .or_else(|| catalog.scope(&id.of))
    }

    /// Refuses what was surely meant as a parent. Passed through as a plain object, it would lose its children.
    fn recognize(&self, catalog: &Catalog, object: &Object) -> Result<(), Problem> {
        let of = &object.id.of;
        if of.group == GROUP && !self.kinds.contains_key(of) {
            Builtin::find(&of.kind).map_err(|problem| problem.field("kind"))?;
        }
        if (of.group == GROUP && object.version() != builtins::VERSION)
            || object.api_version() == GROUP
        {
            let problem = Problem::new(
                Code::UnknownBuiltin,
                format!("there is no `{}`", object.api_version()),
            );
            return Err(problem
                .field("apiVersion")
                .hint(format!("use `{GROUP}/{}`", builtins::VERSION)));
        }
        if self.kinds.contains_key(of) || catalog.scope(of).is_some() {
            return Ok(());
        }
        for meant in self.kinds.keys() {
            let (field, word) = match () {
                () if meant.group == of.group && is_near(&meant.kind, &of.kind) => {
                    ("kind", meant.kind.to_string())
                }
                () if meant.kind == of.kind && is_near(&meant.group, &of.group) => (
                    "apiVersion",
                    format!("{}/{}", meant.group, object.version()),
                ),
                () if meant.kind == of.kind && meant.group == object.api_version() => {
                    ("apiVersion", format!("{}/v1", meant.group))
                }
                () => continue,
            };
            let problem = Problem::new(
                Code::NearMiss,
                format!("`{of}` has no logic and no schema, but `{meant}` has logic"),
            );
            return Err(problem
                .field(field)
                .hint(format!("did you mean `{word}`?"))
                .with_note("if it is a kind of its own, add its CRD to `crds`"));
        }
        Ok(())
    }
}
