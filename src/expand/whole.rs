//! What needs all of an environment's inputs at once.

use rayon::prelude::*;

use super::{Family, Platform};
use crate::input::Input;
use crate::object::{GroupKind, Object};
use crate::problem::{Code, Problem, has_errors};
use crate::yaml::Source;

/// Rewrites all of an environment's objects at once.
pub trait LastStep: Send + Sync {
    /// Each result has the index of the object that it was, unless it is new.
    fn apply(&self, objects: &[&Object]) -> Result<Vec<(Option<usize>, Object)>, Vec<Problem>>;

    /// The file to name in a problem with a new object.
    fn file(&self) -> &str;
}

impl Platform {
    /// Expands every input and runs the last step. Gives a family for each input, and the new objects as inputs.
    pub fn expand_through(
        &self,
        step: &dyn LastStep,
    ) -> Result<(Vec<Family>, Vec<Input>), Vec<Problem>> {
        let inputs = self.inputs.all();
        let mut families: Vec<Family> = inputs
            .par_iter()
            .map(|input| self.expand(&self.catalog, input))
            .collect();
        let may_fail = |input: &Input| {
            self.kind(&input.object.id)
                .is_some_and(|kind| kind.freezes(&input.object.id))
        };
        if inputs
            .iter()
            .zip(&families)
            .any(|(input, family)| has_errors(&family.problems) && !may_fail(input))
        {
            return Err(families
                .into_iter()
                .flat_map(|family| family.problems)
                .collect());
        }
        // An encrypted file is copied as it is, so the step does not see it.
        let open = families
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| inputs[*at].encrypted.is_none());
        let before: Vec<(usize, Object)> = open
            .flat_map(|(at, family)| {
                std::mem::take(&mut family.objects)
                    .into_iter()
                    .map(move |object| (at, object))
            })
            .collect();
        let mut made = Vec::new();
        for (was, object) in
            step.apply(&before.iter().map(|(_, object)| object).collect::<Vec<_>>())?
        {
            let object = self.catalog.scoped(object);
            match was.map(|index| &before[index]) {
                Some((at, old)) => {
                    families[*at]
                        .objects
                        .push(self.keeping_identity(step.file(), old, object)?)
                }
                None if self.kinds.contains_key(&object.id.of)
                    || self.inputs.get(&object.id).is_some() =>
                {
                    let problem = Problem::new(
                        Code::Kustomize,
                        format!(
                            "the last step adds {}, which is an input or a parent",
                            object.id
                        ),
                    );
                    return Err(problem
                        .in_file(step.file())
                        .hint("put it among the `parents` instead")
                        .into());
                }
                None => made.push(Input {
                    object,
                    source: Source::new(&step.file().into(), "", 1),
                    fences: Vec::new(),
                    encrypted: None,
                    unpatched: None,
                }),
            }
        }
        Ok((families, made))
    }

    /// Expands and checks one parent that is not among the inputs. What the last step adds is no child of it.
    pub fn expand_alone(&self, input: &Input) -> Family {
        let mut family = self.expand(&self.catalog, input);
        if let Some(step) = self
            .last_step
            .as_ref()
            .filter(|_| !has_errors(&family.problems))
        {
            let before = std::mem::take(&mut family.objects);
            for (was, object) in step
                .apply(&before.iter().collect::<Vec<_>>())
                .map_err(|found| family.problems.extend(found))
                .into_iter()
                .flatten()
            {
                let kept = was
                    .map(|index| self.keeping_identity(step.file(), &before[index], object))
                    .transpose();
                family.objects.extend(
                    kept.map_err(|problem| family.problems.push(problem))
                        .ok()
                        .flatten(),
                );
            }
        }
        family
            .problems
            .extend(self.check(&self.catalog, input, &family.objects));
        family
    }

    fn keeping_identity(&self, file: &str, old: &Object, new: Object) -> Result<Object, Problem> {
        let new = self.catalog.scoped(new);
        let problem = || {
            Problem::new(
                Code::Kustomize,
                format!("the last step turns {} into {}", old.id, new.id),
            )
            .in_file(file)
        };
        if old.id == new.id {
            Ok(new)
        } else {
            Err(problem().hint("it may not change an object's identity, which decides its file"))
        }
    }

    /// Takes the values of the Secrets among the inputs out of what logic said, since it can read them.
    pub fn redact(&self, problems: &mut [Problem]) {
        let secrets = self
            .inputs
            .list(&GroupKind::new("", "Secret"), None)
            .iter()
            .filter(|input| input.encrypted.is_none());
        crate::secrets::redact(problems, secrets.map(|input| &input.object));
    }
}
