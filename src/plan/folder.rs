//! Plans one folder: a parent's, or a namespace's plain objects. Folders are planned in parallel, and only what
//! differs is kept, so that memory follows the size of the change rather than of the fleet.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use super::change::{OwnedManifest, Owner, ParentState, objects_in};
use super::content::Content;
use super::edit::FolderEdit;
use super::packed::{Packed, PackedText};
use super::stages::Unusual;
use super::stored::{Output, Stored};
use super::{Held, Request, pair, warnings};
use crate::applier::ttl;
use crate::check;
use crate::expand::{Family, Platform};
use crate::input::Input;
use crate::layout::{self, Folder};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Claim;
use crate::schema::{Catalog, Crd};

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
    pub unusual: Unusual,
    /// Warnings that hold only if the environment has a Workflow.
    pub for_workflows: Vec<Problem>,
    pub crds: Vec<Arc<Crd>>,
    pub custom_kinds: Vec<GroupKind>,
    /// One for each of the request's outputs.
    pub edits: Vec<Option<FolderEdit>>,
    pub delta: pair::Delta,
    pub held: Option<Held>,
    pub problems: Vec<Problem>,
}

pub fn identity_hash(id: &Id) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(id)
}

impl Planner<'_> {
    /// `None` if the folder is not selected, or is someone else's.
    pub fn plan<'u>(&self, folder: &'u Folder, unit: &'u Unit<'u>) -> Option<Planned<'u>> {
        let is_wanted = unit.parent.is_some() || !unit.plain.is_empty() || !unit.made.is_empty();
        let recorded = || {
            self.outputs
                .iter()
                .find_map(|output| layout::read_index(&output.peek(folder)?).0.parent)
        };
        let parent = unit
            .parent
            .map(|input| input.object.id.clone())
            .or_else(|| recorded().filter(|_| !is_wanted));
        if !self.request.selects(parent.as_ref()) {
            return None;
        }
        let mut planned = Planned {
            folder,
            unit,
            owner: Arc::new(Owner {
                parent,
                path: folder.below(self.root),
                ..Owner::default()
            }),
            is_wanted,
            identities: Vec::new(),
            claims: Vec::new(),
            facts: Vec::new(),
            unusual: Unusual::default(),
            for_workflows: Vec::new(),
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
        let stored = self
            .outputs
            .iter()
            .map(|output| output.read(folder))
            .collect::<Result<Vec<_>, _>>()?;
        let content = self.content(planned, &stored)?;
        let (earlier, wanted) = (
            stored[0].record(),
            content
                .index
                .as_ref()
                .map(|index| layout::read_index(index).0)
                .unwrap_or_default(),
        );
        let state = match () {
            () if planned.owner.parent.is_none() => ParentState::Untouched,
            () if !planned.is_wanted => ParentState::Gone,
            () if !stored[0].holds_ours() => ParentState::New,
            () if (&earlier.spec, &earlier.rest) != (&wanted.spec, &wanted.rest) => {
                ParentState::Edited
            }
            () => ParentState::Untouched,
        };
        let (parent, file) = (
            planned.owner.parent.clone(),
            planned.unit.parent.map(|input| input.source.file().into()),
        );
        let is_frozen = earlier.children.is_some() || wanted.children.is_some();
        planned.owner = Arc::new(Owner {
            parent,
            file,
            state,
            is_frozen,
            path: path.clone(),
        });
        planned.identities = content
            .objects
            .iter()
            .map(|(object, _)| identity_hash(&object.id))
            .collect();
        planned.unusual = Unusual::among(content.objects.iter().map(|(object, _)| object));
        for (object, _) in &content.objects {
            for warning in warnings::standing(self.platform, object) {
                planned
                    .problems
                    .extend(self.warn(planned.unit, object, warning));
            }
            if let Some(warning) = ttl::controller_setting(object) {
                planned
                    .for_workflows
                    .extend(self.warn(planned.unit, object, warning));
            }
            check::tree::facts(object, &mut |fact, _| planned.facts.push(fact));
            // The CRDs among the inputs are known from the start.
            if object.id.of.is_crd() && planned.unit.parent.is_some() {
                planned
                    .crds
                    .extend(Crd::new(&object.value, self.catalog.release()).map(Arc::new));
            } else if !self.catalog.release().has(&object.id.of)
                && !planned.custom_kinds.contains(&object.id.of)
            {
                planned.custom_kinds.push(object.id.of.clone());
            }
        }
        planned.custom_kinds.shrink_to_fit();
        planned.facts.shrink_to_fit();
        for (service, problem) in check::tree::unknown_target_ports(
            &content
                .objects
                .iter()
                .map(|(object, _)| object)
                .collect::<Vec<_>>(),
        ) {
            planned
                .problems
                .extend(self.warn(planned.unit, service, problem));
        }
        if has_errors(&planned.problems) {
            return Ok(());
        }
        for (output, stored) in self.outputs.iter().zip(&stored) {
            if planned.is_wanted {
                output.make_way(folder)?;
            }
            planned.edits.push(FolderEdit::between(
                path.clone(),
                stored,
                &content.files,
                content.index.as_ref(),
            )?);
        }
        if let Some(edit) = &planned.edits[0] {
            planned.delta = self.delta(
                &content,
                &stored[0],
                edit,
                &planned.owner,
                &mut planned.problems,
            );
        }
        Ok(())
    }

    /// Compares the objects in the files that an edit touches.
    pub fn delta(
        &self,
        content: &Content,
        stored: &Stored,
        edit: &FolderEdit,
        owner: &Arc<Owner>,
        problems: &mut Vec<Problem>,
    ) -> pair::Delta {
        let is_kept = |name: &String| {
            content
                .files
                .binary_search_by(|(other, _)| other.cmp(name))
                .is_ok_and(|at| content.is_stored(at, stored))
        };
        let replaced = || stored.files.iter().filter(|(name, _)| !is_kept(name));
        let earlier = Packed::new(replaced().map(|(name, text)| (name.as_str(), &**text)));
        let before = replaced()
            .zip(earlier.texts())
            .flat_map(|((name, text), packed)| self.stored_objects(name, text, packed, owner));
        let written = content
            .objects
            .chunk_by(|a, b| a.1 == b.1)
            .filter(|in_file| !content.is_stored(in_file[0].1, stored));
        let after = written.zip(edit.write.texts()).flat_map(|(in_file, text)| {
            in_file
                .iter()
                .map(move |(object, _)| (OwnedManifest::new(object, &text, owner), object))
        });
        pair::within_folder(self, before.collect(), after.collect(), problems)
    }

    /// The objects in an earlier file. If it cannot be read, its name still says what the cluster would lose.
    fn stored_objects(
        &self,
        name: &str,
        text: &str,
        packed: PackedText,
        owner: &Arc<Owner>,
    ) -> Vec<(OwnedManifest, Option<Object>)> {
        let objects = objects_in(text);
        if !objects.is_empty() {
            return objects
                .into_iter()
                .map(|object| self.catalog.scoped(object))
                .map(|object| (OwnedManifest::new(&object, &packed, owner), Some(object)))
                .collect();
        }
        let salvaged = name
            .strip_suffix(".yaml")
            .and_then(|stem| stem.split_once('_'))
            .map(|(label, rest)| {
                let known = self
                    .catalog
                    .kinds()
                    .find(|kind| kind.label().eq_ignore_ascii_case(label))
                    .cloned();
                let (of, (namespace, name)) = (
                    known.unwrap_or_else(|| GroupKind::parse(label)),
                    rest.split_once('_').unwrap_or(("", rest)),
                );
                let version = self
                    .catalog
                    .versions(&of)
                    .last()
                    .copied()
                    .unwrap_or("v1")
                    .into();
                OwnedManifest {
                    id: Id {
                        of,
                        namespace: namespace.into(),
                        name: name.into(),
                    },
                    version,
                    text: packed,
                    owner: owner.clone(),
                }
            });
        salvaged.map(|side| (side, None)).into_iter().collect()
    }

    /// A finding across objects, at the level that is asked for, and placed at the input.
    pub fn warn(&self, unit: &Unit, object: &Object, problem: Problem) -> Option<Problem> {
        self.place(unit.input_of(&object.id)?, object, problem)
    }

    /// The same, for an object of a change.
    pub fn warn_at(&self, owner: &Owner, object: &Object, problem: Problem) -> Option<Problem> {
        match self
            .platform
            .inputs
            .get(owner.parent.as_ref().unwrap_or(&object.id))
        {
            Some(input) => self.place(input, object, problem),
            None => check::adjust(&self.platform.environment.checks, object, vec![problem])
                .into_iter()
                .next(),
        }
    }

    fn place(&self, input: &Input, object: &Object, problem: Problem) -> Option<Problem> {
        let levels = &self.platform.environment.checks;
        let kept = check::adjust(levels, object, vec![problem])
            .into_iter()
            .filter(|problem| problem.code != Code::Config)
            .collect();
        // A parent's annotation speaks for its children, unless they have their own.
        let kept = if object.annotation(check::ANNOTATION).is_empty() {
            check::adjust(levels, &input.object, kept)
        } else {
            kept
        };
        kept.into_iter()
            .find(|problem| problem.code != Code::Config)
            .map(|problem| crate::expand::blame(input, object, problem))
    }

    /// The verdict on an update: its refusals, and the other problems, placed at the input.
    pub fn check_update(
        &self,
        before: &Object,
        after: &Object,
        owner: &Owner,
    ) -> (Vec<Problem>, Vec<Problem>) {
        let all = check::update(
            &self.catalog,
            before,
            after,
            &self.platform.environment.checks,
        );
        let (refusals, others): (Vec<_>, Vec<_>) = all
            .into_iter()
            .filter(|problem| problem.code != Code::Config)
            .partition(Problem::is_error);
        let input = self
            .platform
            .inputs
            .get(owner.parent.as_ref().unwrap_or(&after.id));
        (
            refusals,
            others
                .into_iter()
                .filter_map(|problem| Some(crate::expand::blame(input?, after, problem)))
                .collect(),
        )
    }
}

impl Unit<'_> {
    /// The parent, or the plain object itself.
    pub fn input_of(&self, object: &Id) -> Option<&Input> {
        self.parent.or_else(|| {
            self.plain
                .iter()
                .copied()
                .chain(&self.made)
                .find(|input| input.object.id == *object)
        })
    }
}
