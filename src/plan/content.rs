//! What one folder should hold: today's expansion, or for a frozen parent, the earlier one.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::change::objects_in;
use super::folder::{Planned, Planner};
use super::stored::{Stored, same};
use super::{Held, freeze};
use crate::diff;
use crate::digest::digest;
use crate::expand::Family;
use crate::input::Input;
use crate::layout::{self, Record, Text};
use crate::object::{Id, Object};
use crate::problem::{Code, Problem, has_errors};

/// What a folder should hold.
#[derive(Default)]
pub struct Content {
    /// Sorted by name.
    pub files: Vec<(String, Text)>,
    /// Each with the index of its file.
    pub objects: Vec<(Object, usize)>,
    pub index: Option<Text>,
}

impl Planner<'_> {
    pub fn content(&self, planned: &mut Planned, stored: &[Stored]) -> Result<Content, Problem> {
        if let Some(input) = planned.unit.parent {
            return self.children(input, planned, stored);
        }
        let inputs: Vec<&Input> = planned
            .unit
            .plain
            .iter()
            .copied()
            .chain(&planned.unit.made)
            .collect();
        let checked: Vec<(Family, &Input)> = inputs
            .into_par_iter()
            .map(|input| (self.family(input), input))
            .collect();
        let mut objects = Vec::new();
        for (family, input) in checked {
            planned.problems.extend(family.problems);
            objects.extend(
                family
                    .objects
                    .into_iter()
                    .map(|object| (object, input.encrypted.as_deref())),
            );
        }
        let mut content = Content::new(objects, None);
        content.index = planned
            .is_wanted
            .then(|| content.index_with(&Record::default()));
        Ok(content)
    }

    fn family(&self, input: &Input) -> Family {
        let rewritten = self
            .rewritten
            .as_ref()
            .and_then(|all| all.get(&input.object.id))
            .cloned();
        let mut family = rewritten.unwrap_or_else(|| self.platform.expand(&self.catalog, input));
        family
            .problems
            .extend(self.platform.check(&self.catalog, input, &family.objects));
        family
    }

    fn children(
        &self,
        input: &Input,
        planned: &mut Planned,
        stored: &[Stored],
    ) -> Result<Content, Problem> {
        let id = &input.object.id;
        let mut family = self.family(input);
        if !family.problems.is_empty() {
            // Logic that talks may well repeat what it puts in a Secret.
            let earlier = stored
                .iter()
                .flat_map(|stored| &stored.files)
                .filter(|(name, _)| name.starts_with("secret_"));
            let earlier: Vec<Object> = earlier.flat_map(|(_, text)| objects_in(text)).collect();
            crate::secrets::redact(&mut family.problems, earlier.iter().chain(&family.objects));
        }
        let mut today = Content::new(
            family
                .objects
                .into_iter()
                .map(|object| (object, None))
                .collect(),
            Some(id),
        );
        let is_frozen = self.platform.kind(id).is_some_and(|kind| kind.freezes(id));
        planned.claims = family.claims;
        if is_frozen && !self.request.thaw.iter().any(|pattern| pattern.matches(id)) {
            let path = &planned.owner.path;
            let copies = stored.iter().cloned().map(Ok).chain(
                self.request
                    .fallbacks
                    .iter()
                    .map(|tree| Stored::read(*tree, path)),
            );
            if let Some(frozen) = freeze::find(id, &family.digest, path, copies)
                .map_err(|problem| problem.at(input.location()))?
            {
                let failure = family
                    .problems
                    .iter()
                    .find(|problem| problem.is_error())
                    .map(|problem| problem.message.clone());
                planned.held = (failure.is_some() || today.files != frozen.files).then(|| Held {
                    parent: id.clone(),
                    failure,
                });
                planned.problems.extend(
                    family
                        .problems
                        .into_iter()
                        .filter(|_| planned.held.is_none()),
                );
                return self.thaw_objects(input, frozen);
            }
        }
        planned.problems = family.problems;
        let is_new = today.files.len() != stored[0].files.len()
            || (0..today.files.len()).any(|file| !today.is_stored(file, &stored[0]));
        if family.is_outside && is_new && !has_errors(&planned.problems) {
            planned.problems.extend(self.repeat(input, &today));
        }
        let mut rest = input.written().clone();
        let metadata = rest.remove("metadata").unwrap_or_default();
        ["apiVersion", "kind", "spec"]
            .iter()
            .for_each(|key| drop(rest.remove(key)));
        ["labels", "annotations"]
            .iter()
            .filter(|key| metadata[key].is_set())
            .for_each(|key| rest.entry("metadata").set(key, metadata[key].clone()));
        today.index = Some(today.index_with(&Record {
            format: None,
            parent: Some(id.clone()),
            rest: (!rest.entries().is_empty()).then(|| digest(&rest)),
            children: is_frozen.then(|| {
                layout::children_digest(
                    &family.digest,
                    today
                        .files
                        .iter()
                        .map(|(name, text)| (name.as_str(), &**text)),
                )
            }),
            spec: Some(family.digest),
        }));
        Ok(today)
    }

    /// Reads a frozen folder's objects back. They are not checked again, since nothing could be done about them.
    fn thaw_objects(&self, input: &Input, frozen: Stored) -> Result<Content, Problem> {
        let mut objects = Vec::new();
        for (file, (name, text)) in frozen.files.iter().enumerate() {
            let Some(object) = objects_in(text)
                .pop()
                .filter(|_| !text.contains("\n<<<<<<<"))
            else {
                let problem = Problem::new(
                    Code::FrozenOutput,
                    format!(
                        "{} is frozen, but its `{name}` is damaged",
                        input.object.id.as_parent()
                    ),
                );
                return Err(problem
                    .at(input.location())
                    .hint("restore the file, or pass --thaw"));
            };
            objects.push((self.catalog.scoped(object), file));
        }
        Ok(Content {
            files: frozen.files,
            objects,
            index: frozen.index,
        })
    }

    /// Asks outside logic again, and refuses an answer that differs.
    fn repeat(&self, input: &Input, today: &Content) -> Vec<Problem> {
        let first = self
            .rewritten
            .as_ref()
            .map(|_| self.platform.expand(&self.catalog, input).objects);
        let second = self.platform.expand_again(&self.catalog, input);
        if has_errors(&second.problems) {
            return second.problems;
        }
        let first: BTreeMap<&Id, &Object> = match &first {
            Some(objects) => objects.iter().map(|object| (&object.id, object)).collect(),
            None => today
                .objects
                .iter()
                .map(|(object, _)| (&object.id, object))
                .collect(),
        };
        let difference = second
            .objects
            .iter()
            .find_map(|object| match first.get(&object.id) {
                None => Some(format!("`metadata.name` of {}", object.id)),
                Some(other) if other.value == object.value => None,
                Some(other) => Some(
                    diff::compare_exactly(other, object, None)
                        .first()
                        .map_or(object.id.to_string(), |field| {
                            format!("`{}` of {}", field.path, object.id)
                        }),
                ),
            });
        let difference = difference
            .or((first.len() != second.objects.len()).then(|| "the number of children".into()));
        let refuse = |what| {
            let problem = Problem::new(
                Code::NotRepeatable,
                format!(
                    "the logic of {} answered differently when asked twice: {what} varies",
                    input.object.id.as_parent()
                ),
            );
            problem.at(input.location()).hint("equal inputs must give equal output; pass random values and times in, or keep them in a Secret made elsewhere")
        };
        difference.map(refuse).into_iter().collect()
    }
}

impl Content {
    pub fn new(
        objects: Vec<(Object, Option<&crate::input::EncryptedFile>)>,
        parent: Option<&Id>,
    ) -> Content {
        let mut named: Vec<_> = objects
            .into_iter()
            .map(|(object, sealed)| {
                (
                    layout::file_name(sealed.map_or(&object.id, |sealed| &sealed.first)),
                    object,
                    sealed,
                )
            })
            .collect();
        named.sort_by(|a, b| a.0.cmp(&b.0));
        for sharing in named.chunk_by_mut(|a, b| a.0 == b.0).filter(|sharing| {
            sharing.len() > 1 && sharing.iter().any(|(_, _, sealed)| sealed.is_none())
        }) {
            sharing
                .iter_mut()
                .filter(|(_, _, sealed)| sealed.is_none())
                .for_each(|(name, object, _)| *name = layout::distinct_file_name(&object.id));
        }
        named.sort_by(|a, b| a.0.cmp(&b.0));
        let mut content = Content::default();
        for (name, object, sealed) in named {
            if content.files.last().is_none_or(|(last, _)| *last != name) {
                content.files.push((
                    name,
                    sealed.map_or_else(
                        || layout::object_text(&object, parent),
                        |sealed| sealed.text.clone(),
                    ),
                ));
            }
            content.objects.push((object, content.files.len() - 1));
        }
        content
    }

    pub fn index_with(&self, record: &Record) -> Text {
        layout::index_text(record, self.files.iter().map(|(name, _)| name.as_str()))
    }

    pub fn is_stored(&self, file: usize, stored: &Stored) -> bool {
        let (name, text) = &self.files[file];
        stored.file(name).is_some_and(|old| same(old, text))
    }
}
