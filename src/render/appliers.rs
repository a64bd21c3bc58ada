//! The family that `applier.template` gives.

use std::sync::Arc;

use super::Renderer;
use crate::applier::Template;
use crate::check;
use crate::layout::Folder;
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::{Cluster, Family, Origin, Rendered, Summary, appliers};

impl Renderer<'_> {
    pub(super) fn appliers(
        &self,
        rendered: &Rendered,
        cluster: &Cluster,
    ) -> Result<Option<Family>, Problem> {
        let Some(template) = &cluster.applier.template else {
            return Ok(None);
        };
        let objects = appliers::objects(template, &rendered.tops())?;
        let mut verdicts = verdicts(cluster, template, &objects);
        for object in &objects {
            if let Some(input) = self.inputs.get(&object.id) {
                let message = format!(
                    "{} comes from both `applier.template` and a static manifest",
                    object.id
                );
                let problem = Problem::new(Code::DuplicateObject, message).at(input.location());
                verdicts.push(problem.hint("remove the static manifest"));
            }
        }
        Ok(Some(Family {
            folder: Folder::of_appliers(),
            parent: None,
            origin: Origin::Template,
            preview: None,
            files: self.packer.pack(&appliers::contents(&objects)),
            summary: Arc::new(Summary {
                verdicts,
                ..Summary::of(&objects)
            }),
        }))
    }
}

/// Each problem is placed in the template, and is told for the first folder that has it.
fn verdicts(cluster: &Cluster, template: &Template, objects: &[Object]) -> Vec<Problem> {
    let Some((first, others)) = objects.split_first() else {
        return Vec::new();
    };
    let check = |object| check::object(&cluster.catalog, object, &cluster.levels);
    let mut problems = first.levels(&cluster.levels).apply_all(template.warnings());
    problems.extend(check(first));
    // Only a folder's name can make another one worse.
    problems.extend(
        others
            .iter()
            .map(check)
            .find(|found| has_errors(found))
            .unwrap_or_default(),
    );
    let place = |problem: Problem| {
        if problem.is_note_on_a_kind() {
            problem
        } else {
            template.place(problem)
        }
    };
    problems.into_iter().map(place).collect()
}
