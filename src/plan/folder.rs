//! Plans one folder: a parent's, or a namespace's plain objects. Folders are planned in parallel, and only what
//! differs is kept, so that memory follows the size of the change rather than of the fleet.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use rayon::prelude::*;

use super::change::{Life, Owner, Side, objects_in};
use super::edit::FolderEdit;
use super::packed::{Packed, PackedText};
use super::stored::{Output, Stored, same};
use super::{Held, Request, freeze, pair};
use crate::expand::{Family, Platform};
use crate::input::Input;
use crate::kinds::Claim;
use crate::layout::{self, Folder, Record, Text};
use crate::object::{GroupKind, Id, Object, digest};
use crate::problem::{Problem, has_errors};
use crate::schema::{Catalog, Crd, is_kubernetes_kind};
use crate::{check, diff};

pub struct Planner<'a> {
    pub platform: &'a Platform,
    pub catalog: Catalog,
    pub request: &'a Request<'a>,
    pub outputs: &'a [Output<'a>],
    pub root: &'a str,
    /// Each input's family after the last step, if there is one.
    pub rewritten: Option<HashMap<Id, Family>>,
}

/// The inputs that fill a folder. With none, the folder is not wanted.
#[derive(Default)]
pub struct Unit<'a> {
    pub parent: Option<&'a Input>,
    pub plain: Vec<&'a Input>,
    /// Plain objects that the last step made.
    pub made: Vec<Input>,
}

pub struct Planned<'a> {
    pub folder: &'a Folder,
    pub unit: &'a Unit<'a>,
    pub owner: Arc<Owner>,
    pub is_wanted: bool,
    /// A hash of each object's identity.
    pub identities: Vec<u64>,
    pub claims: Vec<Claim>,
    pub facts: Vec<check::tree::Fact>,
    pub crds: Vec<Arc<Crd>>,
    pub custom_kinds: Vec<GroupKind>,
    /// One for each of the request's outputs.
    pub edits: Vec<Option<FolderEdit>>,
    pub delta: pair::Delta,
    pub held: Option<Held>,
    pub problems: Vec<Problem>,
}

/// What a folder should hold.
#[derive(Default)]
pub struct Content {
    /// Sorted by name.
    files: Vec<(String, Text)>,
    /// Each with the index of its file.
    pub objects: Vec<(Object, usize)>,
    index: Option<Text>,
}

pub fn identity_hash(id: &Id) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

impl Planner<'_> {
    /// `None` if the folder is not selected, or is someone else's.
    pub fn plan<'u>(&self, folder: &'u Folder, unit: &'u Unit<'u>) -> Option<Planned<'u>> {
        let is_wanted = unit.parent.is_some() || !unit.plain.is_empty() || !unit.made.is_empty();
        let recorded = || self.outputs.iter().find_map(|output| layout::read_index(&output.peek(folder)?).0.parent);
        let parent = unit.parent.map(|input| input.object.id.clone()).or_else(|| recorded().filter(|_| !is_wanted));
        if !self.request.selects(parent.as_ref()) {
            return None;
        }
        let mut planned = Planned {
            folder,
            unit,
            owner: Arc::new(Owner { parent, path: folder.below(self.root), ..Owner::default() }),
            is_wanted,
            identities: Vec::new(),
            claims: Vec::new(),
            facts: Vec::new(),
            crds: Vec::new(),
            custom_kinds: Vec::new(),
            edits: Vec::new(),
            delta: pair::Delta::default(),
            held: None,
            problems: Vec::new(),
        };
        if let Err(problem) = self.fill(&mut planned) {
            planned.problems.push(problem);
        }
        Some(planned)
    }

    fn fill(&self, planned: &mut Planned) -> Result<(), Problem> {
        let (folder, path) = (planned.folder, planned.owner.path.clone());
        let stored = self.outputs.iter().map(|output| output.read(folder)).collect::<Result<Vec<_>, _>>()?;
        let content = self.content(planned, &stored)?;
        let (earlier, wanted) =
            (stored[0].record(), content.index.as_ref().map(|index| layout::read_index(index).0).unwrap_or_default());
        let life = match () {
            () if planned.owner.parent.is_none() => Life::Untouched,
            () if !planned.is_wanted => Life::Gone,
            () if !stored[0].holds_ours() => Life::New,
            () if (&earlier.spec, &earlier.rest) != (&wanted.spec, &wanted.rest) => Life::Edited,
            () => Life::Untouched,
        };
        let (parent, file) =
            (planned.owner.parent.clone(), planned.unit.parent.map(|input| input.source.file().into()));
        let is_frozen = earlier.children.is_some() || wanted.children.is_some();
        planned.owner = Arc::new(Owner { parent, file, life, is_frozen, path: path.clone() });
        planned.identities = content.objects.iter().map(|(object, _)| identity_hash(&object.id)).collect();
        for (object, _) in &content.objects {
            check::tree::facts(object, &mut |fact, _| planned.facts.push(fact));
            // The CRDs among the inputs are known from the start.
            if object.id.of.is_crd() && planned.unit.parent.is_some() {
                planned.crds.extend(Crd::new(&object.value).map(Arc::new));
            } else if !is_kubernetes_kind(&object.id.of) && !planned.custom_kinds.contains(&object.id.of) {
                planned.custom_kinds.push(object.id.of.clone());
            }
        }
        planned.custom_kinds.shrink_to_fit();
        planned.facts.shrink_to_fit();
        for (service, problem) in
            check::tree::unknown_target_ports(&content.objects.iter().map(|(object, _)| object).collect::<Vec<_>>())
        {
            planned.problems.extend(self.warn(planned.unit, service, problem));
        }
        if has_errors(&planned.problems) {
            return Ok(());
        }
        for (output, stored) in self.outputs.iter().zip(&stored) {
            if planned.is_wanted {
                output.make_way(folder)?;
            }
            planned.edits.push(FolderEdit::between(path.clone(), stored, &content.files, content.index.as_ref())?);
        }
        if let Some(edit) = &planned.edits[0] {
            planned.delta = self.delta(&content, &stored[0], edit, &planned.owner, &mut planned.problems);
        }
        Ok(())
    }

    /// Compares the objects in the files that an edit touches.
    fn delta(
        &self,
        content: &Content,
        stored: &Stored,
        edit: &FolderEdit,
        owner: &Arc<Owner>,
        problems: &mut Vec<Problem>,
    ) -> pair::Delta {
        let is_kept = |name: &String| {
            content.files.binary_search_by(|(other, _)| other.cmp(name)).is_ok_and(|at| content.is_stored(at, stored))
        };
        let replaced = || stored.files.iter().filter(|(name, _)| !is_kept(name));
        let earlier = Packed::new(replaced().map(|(name, text)| (name.as_str(), &**text)));
        let before = replaced()
            .zip(earlier.texts())
            .flat_map(|((name, text), packed)| self.stored_objects(name, text, packed, owner));
        let written =
            content.objects.chunk_by(|a, b| a.1 == b.1).filter(|in_file| !content.is_stored(in_file[0].1, stored));
        let after = written.zip(edit.write.texts()).flat_map(|(in_file, text)| {
            in_file.iter().map(move |(object, _)| (Side::new(object, &text, owner), object))
        });
        pair::within_folder(self, before.collect(), after.collect(), problems)
    }

    pub fn content(&self, planned: &mut Planned, stored: &[Stored]) -> Result<Content, Problem> {
        if let Some(input) = planned.unit.parent {
            return self.children(input, planned, stored);
        }
        let inputs: Vec<&Input> = planned.unit.plain.iter().copied().chain(&planned.unit.made).collect();
        let checked: Vec<(Family, &Input)> = inputs.into_par_iter().map(|input| (self.family(input), input)).collect();
        let mut objects = Vec::new();
        for (family, input) in checked {
            planned.problems.extend(family.problems);
            objects.extend(family.objects.into_iter().map(|object| (object, input.sealed.as_deref())));
        }
        let mut content = Content::new(objects, None);
        content.index = planned.is_wanted.then(|| content.index_with(&Record::default()));
        Ok(content)
    }

    fn family(&self, input: &Input) -> Family {
        let rewritten = self.rewritten.as_ref().and_then(|all| all.get(&input.object.id)).cloned();
        let mut family = rewritten.unwrap_or_else(|| self.platform.expand(&self.catalog, input));
        family.problems.extend(self.platform.check(&self.catalog, input, &family.objects));
        family
    }

    fn children(&self, input: &Input, planned: &mut Planned, stored: &[Stored]) -> Result<Content, Problem> {
        let id = &input.object.id;
        let family = self.family(input);
        let mut today = Content::new(family.objects.into_iter().map(|object| (object, None)).collect(), Some(id));
        let is_frozen = self.platform.kind(id).is_some_and(|kind| kind.freezes(id));
        planned.claims = family.claims;
        if is_frozen && !self.request.thaw.iter().any(|pattern| pattern.matches(id)) {
            let path = &planned.owner.path;
            let copies = stored
                .iter()
                .cloned()
                .map(Ok)
                .chain(self.request.fallbacks.iter().map(|tree| Stored::read(*tree, path)));
            if let Some(frozen) =
                freeze::find(id, &family.digest, path, copies).map_err(|problem| problem.at(input.location()))?
            {
                let failure =
                    family.problems.iter().find(|problem| problem.is_error()).map(|problem| problem.message.clone());
                planned.held =
                    (failure.is_some() || today.files != frozen.files).then(|| Held { parent: id.clone(), failure });
                planned.problems.extend(family.problems.into_iter().filter(|_| planned.held.is_none()));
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
        ["apiVersion", "kind", "spec"].iter().for_each(|key| drop(rest.remove(key)));
        ["labels", "annotations"]
            .iter()
            .filter(|key| metadata[key].is_set())
            .for_each(|key| rest.entry("metadata").set(key, metadata[key].clone()));
        today.index = Some(today.index_with(&Record {
            format: None,
            parent: Some(id.clone()),
            rest: (!rest.entries().is_empty()).then(|| digest(&rest)),
            children: is_frozen.then(|| {
                layout::children_digest(&family.digest, today.files.iter().map(|(name, text)| (name.as_str(), &**text)))
            }),
            spec: Some(family.digest),
        }));
        Ok(today)
    }

    /// Reads a frozen folder's objects back. They are not checked again, since nothing could be done about them.
    fn thaw_objects(&self, input: &Input, frozen: Stored) -> Result<Content, Problem> {
        let mut objects = Vec::new();
        for (file, (name, text)) in frozen.files.iter().enumerate() {
            let Some(object) = objects_in(text).pop().filter(|_| !text.contains("\n<<<<<<<")) else {
                let problem = Problem::error(
                    "frozen-output",
                    format!("{} is frozen, but its `{name}` is damaged", input.object.id.as_parent()),
                );
                return Err(problem.at(input.location()).hint("restore the file, or pass --thaw"));
            };
            objects.push((self.catalog.scoped(object), file));
        }
        Ok(Content { files: frozen.files, objects, index: frozen.index })
    }

    /// Asks outside logic again, and refuses an answer that differs.
    fn repeat(&self, input: &Input, today: &Content) -> Vec<Problem> {
        let first = self.rewritten.as_ref().map(|_| self.platform.expand(&self.catalog, input).objects);
        let second = self.platform.expand_again(&self.catalog, input);
        if has_errors(&second.problems) {
            return second.problems;
        }
        let first: BTreeMap<&Id, &Object> = match &first {
            Some(objects) => objects.iter().map(|object| (&object.id, object)).collect(),
            None => today.objects.iter().map(|(object, _)| (&object.id, object)).collect(),
        };
        let difference = second.objects.iter().find_map(|object| match first.get(&object.id) {
            None => Some(format!("`metadata.name` of {}", object.id)),
            Some(other) if other.value == object.value => None,
            Some(other) => Some(
                diff::compare_exactly(other, object, None)
                    .first()
                    .map_or(object.id.to_string(), |field| format!("`{}` of {}", field.path, object.id)),
            ),
        });
        let difference = difference.or((first.len() != second.objects.len()).then(|| "the number of children".into()));
        let refuse = |what| {
            let problem = Problem::error(
                "not-repeatable",
                format!(
                    "the logic of {} answered differently when asked twice: {what} varies",
                    input.object.id.as_parent()
                ),
            );
            problem.at(input.location()).hint("equal inputs must give equal output; pass random values and times in, or keep them in a Secret made elsewhere")
        };
        difference.map(refuse).into_iter().collect()
    }

    /// The objects in an earlier file. If it cannot be read, its name still says what the cluster would lose.
    fn stored_objects(
        &self,
        name: &str,
        text: &str,
        packed: PackedText,
        owner: &Arc<Owner>,
    ) -> Vec<(Side, Option<Object>)> {
        let objects = objects_in(text);
        if !objects.is_empty() {
            return objects
                .into_iter()
                .map(|object| self.catalog.scoped(object))
                .map(|object| (Side::new(&object, &packed, owner), Some(object)))
                .collect();
        }
        let salvaged = name.strip_suffix(".yaml").and_then(|stem| stem.split_once('_')).map(|(label, rest)| {
            let known = self.catalog.kinds().find(|kind| kind.label().eq_ignore_ascii_case(label)).cloned();
            let (of, (namespace, name)) =
                (known.unwrap_or_else(|| GroupKind::parse(label)), rest.split_once('_').unwrap_or(("", rest)));
            let version = self.catalog.versions(&of).last().copied().unwrap_or("v1").into();
            Side {
                id: Id { of, namespace: namespace.into(), name: name.into() },
                version,
                text: packed,
                owner: owner.clone(),
            }
        });
        salvaged.map(|side| (side, None)).into_iter().collect()
    }

    /// A finding across objects, at the level that is asked for, and placed at the input.
    pub fn warn(&self, unit: &Unit, object: &Object, problem: Problem) -> Option<Problem> {
        let input = unit.input_of(&object.id)?;
        let levels = &self.platform.environment.checks;
        let kept = check::adjust(levels, object, vec![problem])
            .into_iter()
            .filter(|problem| problem.code != "config")
            .collect();
        // A parent's annotation speaks for its children, unless they have their own.
        let kept = if object.annotation(check::ANNOTATION).is_empty() {
            check::adjust(levels, &input.object, kept)
        } else {
            kept
        };
        kept.into_iter()
            .find(|problem| problem.code != "config")
            .map(|problem| crate::expand::blame(input, object, problem))
    }

    /// The verdict on an update: its refusals, and the other problems, placed at the input.
    pub fn check_update(&self, before: &Object, after: &Object, owner: &Owner) -> (Vec<Problem>, Vec<Problem>) {
        let all = check::update(&self.catalog, before, after, &self.platform.environment.checks);
        let (refusals, others): (Vec<_>, Vec<_>) =
            all.into_iter().filter(|problem| problem.code != "config").partition(Problem::is_error);
        let input = self.platform.inputs.get(owner.parent.as_ref().unwrap_or(&after.id));
        (
            refusals,
            others.into_iter().filter_map(|problem| Some(crate::expand::blame(input?, after, problem))).collect(),
        )
    }
}

impl Unit<'_> {
    /// The parent, or the plain object itself.
    pub fn input_of(&self, object: &Id) -> Option<&Input> {
        self.parent.or_else(|| self.plain.iter().copied().chain(&self.made).find(|input| input.object.id == *object))
    }
}

impl Content {
    fn new(objects: Vec<(Object, Option<&crate::input::Sealed>)>, parent: Option<&Id>) -> Content {
        let mut named: Vec<_> = objects
            .into_iter()
            .map(|(object, sealed)| {
                (layout::file_name(sealed.map_or(&object.id, |sealed| &sealed.first)), object, sealed)
            })
            .collect();
        named.sort_by(|a, b| a.0.cmp(&b.0));
        for sharing in named
            .chunk_by_mut(|a, b| a.0 == b.0)
            .filter(|sharing| sharing.len() > 1 && sharing.iter().any(|(_, _, sealed)| sealed.is_none()))
        {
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
                    sealed.map_or_else(|| layout::object_text(&object, parent), |sealed| sealed.text.clone()),
                ));
            }
            content.objects.push((object, content.files.len() - 1));
        }
        content
    }

    fn index_with(&self, record: &Record) -> Text {
        layout::index_text(record, self.files.iter().map(|(name, _)| name.as_str()))
    }

    fn is_stored(&self, file: usize, stored: &Stored) -> bool {
        let (name, text) = &self.files[file];
        stored.file(name).is_some_and(|old| same(old, text))
    }
}
