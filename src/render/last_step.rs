//! `kustomize` in beget.yaml: one step that rewrites all of an environment's objects at once.

use std::sync::Arc;

use super::Renderer;
use super::plain::{AfterLastStep, Plain};
use super::settle::Settled;
use crate::builtins::renew_spec_digest;
use crate::check;
use crate::input::Input;
use crate::logic::{LastStep, Rewritten};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{Cluster, blame};
use crate::schema::Crd;

/// Whose an object is, by position.
#[derive(Clone, Copy)]
enum Holder {
    Parent(usize),
    Plain(usize),
}

impl Renderer<'_> {
    pub(super) fn run_last_step(
        &self,
        step: &dyn LastStep,
        cluster: &Cluster,
        parents: &mut [Settled],
        plain: &mut Vec<Plain>,
    ) -> Result<(), Vec<Problem>> {
        if self.request.selection.is_alone() {
            // A failure is then the one parent's own, and its status is still wanted.
            if !has_errors(&parents[0].parent.problems)
                && let Err(problems) = self.apply_last_step(step, cluster, parents, plain)
            {
                parents[0].parent.problems.extend(problems);
            }
            return Ok(());
        }
        self.require_expanded(parents)?;
        self.apply_last_step(step, cluster, parents, plain)
    }

    /// Objects stay with their input, and new ones become plain.
    fn apply_last_step(
        &self,
        step: &dyn LastStep,
        cluster: &Cluster,
        parents: &mut [Settled],
        plain: &mut Vec<Plain>,
    ) -> Result<(), Vec<Problem>> {
        require_readable(parents, plain)?;
        let mut objects = Vec::new();
        let mut holders = Vec::new();
        for (position, settled) in parents.iter_mut().enumerate() {
            if settled.parent.is_external {
                settled.before_last_step = Some(settled.objects.clone());
            }
            holders.resize(
                holders.len() + settled.objects.len(),
                Holder::Parent(position),
            );
            objects.append(&mut settled.objects);
        }
        for (position, one) in plain.iter_mut().enumerate() {
            // An encrypted file is copied as it is, so the step does not see it.
            if one.input.encrypted.is_none() {
                holders.push(Holder::Plain(position));
                objects.push(one.input.object.clone());
                one.after_last_step = AfterLastStep::Became(Vec::new());
            }
        }

        for Rewritten { was, object } in step.apply(&objects.iter().collect::<Vec<_>>())? {
            let mut object = cluster.scoped(object);
            let Some(was) = was else {
                plain.extend(self.adopt(step, object)?);
                continue;
            };
            require_same_identity(step, &objects[was], &object)?;
            match holders[was] {
                Holder::Parent(position) => {
                    renew_spec_digest(&mut object);
                    parents[position].objects.push(object);
                }
                Holder::Plain(position) => plain[position].add(object),
            }
        }
        Ok(())
    }

    /// The step may have changed a CRD that is a child.
    pub(super) fn crds_after_last_step(&self, parents: &[Settled]) -> Vec<Arc<Crd>> {
        let release = self.definitions.catalog.release();
        parents
            .iter()
            .filter(|settled| !settled.parent.keeps_earlier_children())
            .flat_map(|settled| &settled.objects)
            .filter_map(|object| Crd::from_object(object, release))
            .collect()
    }

    /// The step would fail on the children that are missing, and hide why they are.
    fn require_expanded(&self, parents: &[Settled]) -> Result<(), Vec<Problem>> {
        // Whether a frozen parent's failure matters is decided when it is finished.
        let stops_the_step = |settled: &Settled| {
            has_errors(&settled.parent.problems)
                && !self.definitions.freezes(&settled.parent.input.object)
        };
        if !parents.iter().any(stops_the_step) {
            return Ok(());
        }
        let mut problems = Vec::new();
        for Settled {
            parent, objects, ..
        } in parents
        {
            let mut own = parent.problems.clone();
            self.hide_own_secrets(&parent.input.object.id, objects, &mut own);
            problems.extend(own);
        }
        Err(problems)
    }

    /// Makes an input of an object that the step adds.
    fn adopt(&self, step: &dyn LastStep, object: Object) -> Result<Option<Plain>, Problem> {
        if self.request.selection.is_alone() {
            return Ok(None);
        }
        if self.definitions.expands(&object.id) || self.inputs.get(&object.id).is_some() {
            let message = format!(
                "the Kustomize overlay adds {}, which is an input or a parent",
                object.id
            );
            let problem = Problem::new(Code::Kustomize, message).in_file(step.file());
            return Err(problem.hint("put it among the `parents` instead"));
        }
        Ok(Some(Plain {
            input: Arc::new(Input::without_text(object, step.file())),
            after_last_step: AfterLastStep::Untouched,
        }))
    }
}

impl Plain {
    fn add(&mut self, object: Object) {
        if let AfterLastStep::Became(objects) = &mut self.after_last_step {
            objects.push(object);
        }
    }
}

/// The step is a build too. It would act on what a tenant's object tells Kustomize, and leave no trace to check.
fn require_readable(parents: &[Settled], plain: &[Plain]) -> Result<(), Vec<Problem>> {
    let mut errors = Vec::new();
    for settled in parents {
        errors.extend(misread_by_the_step(&settled.parent.input, &settled.objects));
    }
    for one in plain {
        errors.extend(misread_by_the_step(&one.input, one.objects()));
    }
    if errors.is_empty() {
        Ok(())
    } else {
        Err(errors)
    }
}

fn misread_by_the_step(input: &Input, objects: &[Object]) -> Vec<Problem> {
    let mut errors = Vec::new();
    if !input.is_tenants() {
        return errors;
    }
    for object in objects {
        for problem in check::misreadings(object) {
            if problem.is_error() {
                errors.push(blame(input, object, problem));
            }
        }
    }
    errors
}

fn require_same_identity(step: &dyn LastStep, old: &Object, new: &Object) -> Result<(), Problem> {
    if old.id == new.id {
        return Ok(());
    }
    let problem = Problem::new(
        Code::Kustomize,
        format!("the Kustomize overlay turns {} into {}", old.id, new.id),
    );
    Err(problem
        .in_file(step.file())
        .hint("it may not change an object's identity, which decides its file"))
}
