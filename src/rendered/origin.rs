//! Where a family's objects come from, and so where a problem with one of them points.

use std::borrow::Cow;
use std::sync::Arc;

use crate::input::Input;
use crate::object::{Id, Object};
use crate::problem::{Levels, Location, Problem};
use crate::value::{FieldPath, Step, Value};

#[derive(Clone)]
pub enum Origin {
    Parent(Arc<Input>),
    /// Sorted by identity.
    Plain(Vec<Arc<Input>>),
    /// `applier.template`.
    Template,
    /// Earlier output.
    Stored,
}

impl Origin {
    /// The parent, or the plain object itself.
    pub fn input_of(&self, object: &Id) -> Option<&Input> {
        match self {
            Origin::Parent(parent) => Some(parent),
            Origin::Plain(inputs) => {
                let found = inputs.binary_search_by(|input| input.object.id.cmp(object));
                Some(&inputs[found.ok()?])
            }
            Origin::Template | Origin::Stored => None,
        }
    }

    pub fn location_of(&self, object: &Id) -> Location {
        self.input_of(object)
            .map(Input::location)
            .unwrap_or_default()
    }

    /// Points a problem with one of the objects at its input.
    pub fn place(&self, object: &Object, problem: Problem) -> Problem {
        match self.input_of(&object.id) {
            Some(input) => blame(input, object, problem),
            None => problem,
        }
    }

    /// The same for a warning about how an object fits in, at the level that is asked for. A parent's annotation
    /// speaks for its children here, unless they have their own.
    pub fn warn(&self, levels: &Levels, object: &Object, warning: Problem) -> Option<Problem> {
        let levels = self.levels_asked_for(object, levels);
        Some(self.place(object, levels.apply(warning)?))
    }

    /// The levels by which [`Origin::warn`] goes.
    pub fn levels_asked_for(&self, object: &Object, repository: &Levels) -> Levels {
        let Some(input) = self.input_of(&object.id) else {
            return object.levels(repository);
        };
        let speaker = if object.has_own_levels() {
            object
        } else {
            &input.object
        };
        speaker.levels(&input.levels_for(speaker, repository))
    }

    /// The repository's levels, as they hold for one of the objects.
    pub fn levels_for<'a>(&self, object: &Object, repository: &'a Levels) -> Cow<'a, Levels> {
        match self.input_of(&object.id) {
            Some(input) => input.levels_for(object, repository),
            None => Cow::Borrowed(repository),
        }
    }
}

/// Places a problem with a field of `object`, which is the input itself or one of its children.
pub fn blame(input: &Input, object: &Object, mut problem: Problem) -> Problem {
    if problem.is_note_on_a_kind() || problem.location.is_some() {
        return problem;
    }
    if object.id == input.object.id {
        if input.is_made {
            problem.object = Some(object.id.to_string());
        }
        if problem.path.is_empty() {
            return problem.at(input.location());
        }
        if let Some(note) = note_on_patch(input, &problem) {
            problem = problem.with_note(note);
        }
        return input.source.place(problem);
    }
    problem.object = Some(object.id.to_string());
    if object.id.of.is_secret() {
        let location = Location {
            text: None,
            ..input.location()
        };
        return problem.at(location);
    }
    let location = likely_source(input, object, &problem)
        .or_else(|| step_behind(input, object, &problem))
        .unwrap_or_else(|| input.location());
    problem.at(location)
}

/// The line that a problem points at does not show what a patch has made of it.
fn note_on_patch(input: &Input, problem: &Problem) -> Option<&'static str> {
    let written = problem.path.follow(input.unpatched.as_deref()?);
    let patched = problem.path.follow(&input.object.value);
    match (written, patched) {
        (None, Some(_)) => Some("a patch in beget.yaml added this field"),
        (Some(_), None) => Some("a patch in beget.yaml removed this field"),
        (Some(written), Some(patched)) if written != patched && !problem.on_key => {
            Some("a patch in beget.yaml changed this field from what is written here")
        }
        _ => None,
    }
}

/// A faulty value or key that the parent holds in just one place most likely came from there.
fn likely_source(input: &Input, child: &Object, problem: &Problem) -> Option<Location> {
    let faulty = match problem.path.0.last() {
        Some(Step::Key(key)) if problem.on_key => Value::from(key.clone()),
        _ => problem.path.follow(&child.value)?.clone(),
    };
    if !matches!(faulty, Value::Str(_) | Value::Int(_)) {
        return None;
    }
    let holds =
        |value: &Value| *value == faulty || (problem.on_key && value.get(faulty.text()).is_some());
    let spec = &input.written()["spec"];
    let found = only_match(spec, holds)?;
    let path = FieldPath::from("spec").join(&found);
    if found.follow(spec) == Some(&faulty) {
        Some(input.source.find_value(&path))
    } else {
        Some(input.source.find_key(&path.key(faulty.text())))
    }
}

/// A Workflow's template has the name of the Job's step that it is made from.
fn step_behind(input: &Input, child: &Object, problem: &Problem) -> Option<Location> {
    let path = &problem.path.0;
    let templates = Step::Key("templates".into());
    let list = path.iter().position(|step| *step == templates)?;
    let template = FieldPath(path.get(..list + 2)?.to_vec()).follow(&child.value)?;
    let name = template.get("name")?;
    for key in ["steps", "finally"] {
        let steps = input.written()["spec"][key].items();
        if let Some(index) = steps.iter().position(|step| step["name"] == *name) {
            let field = FieldPath::from("spec").key(key).index(index).key("name");
            return Some(input.source.find_value(&field));
        }
    }
    None
}

fn only_match(root: &Value, holds: impl Fn(&Value) -> bool) -> Option<FieldPath> {
    let mut count = 0;
    let second = root.find(&mut |value| {
        if holds(value) {
            count += 1;
        }
        count > 1
    });
    match second {
        Some(_) => None,
        None => root.find(&mut |value| holds(value)),
    }
}
