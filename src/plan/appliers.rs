//! The folder `_appliers`: a Kustomization or an Application for each top folder.

use std::collections::HashMap;
use std::sync::Arc;

use super::change::{Change, Owner};
use super::content::Content;
use super::edit::{Edits, FolderEdit};
use super::folder::Planner;
use super::stored::{Stored, in_the_way};
use crate::applier::Template;
use crate::check;
use crate::layout::{self, Record};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::tree::{Entry, join};

/// Adds the folder's edits to those of each output, and gives its changes against the first.
pub fn plan(
    planner: &Planner,
    edits: &mut [Edits],
    problems: &mut Vec<Problem>,
) -> Result<Vec<Change>, Problem> {
    let template = planner.platform.applier.template.as_ref();
    let path = join(planner.root, layout::APPLIERS);
    let nothing = Stored::default();
    let mut changes = Vec::new();
    for (which, (output, edits)) in planner.outputs.iter().zip(edits).enumerate() {
        let is_baseline = which == 0;
        let mut content = Content::default();
        if let Some(template) = template {
            if let Some(entry) = output
                .at_root
                .other(layout::APPLIERS)
                .filter(|entry| **entry != Entry::Folder)
            {
                return Err(in_the_way(&path, entry));
            }
            let objects = fill(template, &edits.tops)?;
            if is_baseline {
                problems.extend(check(planner, template, &objects));
            }
            content = Content::new(
                objects.into_iter().map(|object| (object, None)).collect(),
                None,
            );
            content.index = Some(content.index_with(&Record::default()));
        }
        let stored = output.tops.get(layout::APPLIERS).unwrap_or(&nothing);
        let Some(edit) =
            FolderEdit::between(path.clone(), stored, &content.files, content.index.as_ref())?
        else {
            continue;
        };
        if is_baseline {
            let owner = Arc::new(Owner {
                path: path.clone(),
                ..Owner::default()
            });
            changes = planner.delta(&content, stored, &edit, &owner, problems).0;
        }
        edits.folders.push(edit);
    }
    Ok(changes)
}

fn fill(template: &Template, tops: &[String]) -> Result<Vec<Object>, Problem> {
    let objects = template.fill(tops)?;
    let mut taken = HashMap::new();
    for (top, object) in tops.iter().zip(&objects) {
        if let Some(other) = taken.insert(&object.id, top) {
            let message = format!(
                "the folders `{other}` and `{top}` would both get {}",
                object.id
            );
            let problem = Problem::new(Code::DuplicateObject, message).field("metadata.name");
            return Err(template.place(problem.hint("rename one of them")));
        }
    }
    Ok(objects)
}

/// Each problem is placed in the template, and is told for the first folder that has it.
fn check(planner: &Planner, template: &Template, objects: &[Object]) -> Vec<Problem> {
    let levels = &planner.platform.environment.checks;
    let Some(first) = objects.first() else {
        return Vec::new();
    };
    let mut problems = check::adjust(levels, first, template.warnings());
    let checked = objects
        .iter()
        .map(|object| check::object(&planner.catalog, object, levels));
    let faulty = checked
        .enumerate()
        .filter(|(index, found)| *index == 0 || has_errors(found));
    for (_, found) in faulty.take(2) {
        problems.extend(found);
    }
    let place = |problem: Problem| {
        if problem.code == Code::NoSchema {
            problem
        } else {
            template.place(problem)
        }
    };
    for input in objects
        .iter()
        .filter_map(|object| planner.platform.inputs.get(&object.id))
    {
        let message = format!(
            "{} comes from both `applier.template` and a plain object",
            input.object.id
        );
        problems.push(
            Problem::new(Code::DuplicateObject, message)
                .at(input.location())
                .hint("remove the plain one"),
        );
    }
    problems.into_iter().map(place).collect()
}
