//! What has changed of all that a family's objects are made from.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::edits::{Edits, suspects_for};
use super::files::FileEdits;
use super::suspects::{Suspect, Suspects};
use super::traces::{Traces, aspects_that_differ};
use super::trials::Findings;
use super::{Versions, charts, kinds};
use crate::compare::{Cause, Change, Owner, ParentState, Previewed};
use crate::config::Environment;
use crate::input::{Input, is_kustomization};
use crate::logic::Kind;
use crate::object::{GroupKind, Id, Object};
use crate::remote::lock;
use crate::rendered::{Manager, Preview};
use crate::value::Value;

pub struct Readings<'a> {
    versions: &'a Versions<'a>,
    edits: &'a Edits,
    files: &'a FileEdits<'a>,
    /// Whether anything has changed that logic can look up.
    has_edited_objects: bool,
    by_kind: BTreeMap<&'a GroupKind, OfKind>,
    of_last_step: OnceLock<Suspects>,
}

#[derive(Default)]
struct OfKind {
    usual: OnceLock<Suspects>,
    canary: OnceLock<Suspects>,
}

pub struct OfFamily {
    /// For the objects of built-in kinds and Starlark that have been on trial.
    tried: Suspects,
    others: Suspects,
    /// In a preview, a file that holds some of the objects is no cause of the others' changes.
    by_own_file: HashMap<String, Suspect>,
}

impl OfFamily {
    fn new(owner: &Owner, tried: Suspects, mut others: Suspects) -> OfFamily {
        let mut by_own_file = HashMap::new();
        if let Some(previewed) = &owner.preview {
            let mut own_files: HashSet<&str> = previewed.files_of_children().collect();
            // It holds what it generates, and bears on all the rest too.
            own_files.retain(|path| !is_kustomization(path));
            for suspect in std::mem::take(&mut others.list) {
                match &suspect.cause {
                    Cause::File { path, .. } if own_files.contains(path.as_str()) => {
                        by_own_file.insert(path.clone(), suspect);
                    }
                    _ => others.list.push(suspect),
                }
            }
        }
        OfFamily {
            tried,
            others,
            by_own_file,
        }
    }

    pub fn of_change(&self, change: &Change, is_tried: bool) -> Suspects {
        if is_tried {
            return self.tried.clone();
        }
        let mut suspects = self.others.clone();
        if let Some(previewed) = &change.owner().preview {
            let own = self.by_own_file.get(previewed.file_of(change.id()));
            suspects.list.extend(own.cloned());
        }
        suspects
    }
}

impl<'a> Readings<'a> {
    pub fn new(
        versions: &'a Versions<'a>,
        edits: &'a Edits,
        files: &'a FileEdits<'a>,
        changes: &[&mut Change],
    ) -> Readings<'a> {
        let is_applied_by_flux = |change: &&mut Change| {
            let previewed = change.owner().preview.as_ref();
            previewed.is_some_and(|one| one.latest.manager == Manager::KustomizeController)
        };
        let kinds = versions.definitions.kinds.keys();
        Readings {
            versions,
            edits,
            files,
            has_edited_objects: !edits.of_inputs().is_empty()
                || changes.iter().any(is_applied_by_flux),
            by_kind: kinds.map(|of| (of, OfKind::default())).collect(),
            of_last_step: OnceLock::new(),
        }
    }

    pub fn of_family(&self, owner: &Owner, findings: Option<&Findings>) -> OfFamily {
        let mut tried = Suspects {
            list: Vec::new(),
            // What a thawed parent has missed may be older than the commit, and logic knows its environment's name.
            is_incomplete: owner.is_frozen
                || self.versions.earlier.name != self.versions.definitions.environment.name,
        };
        if owner.preview.is_none() {
            tried.merge(self.of_last_step.get_or_init(|| self.of_last_step()));
            if self.edits.has_reordered_patches() {
                tried.add(Suspect::of_setting("patches").perhaps_unread());
            }
        }
        let mut others = Suspects::default();
        match (&owner.preview, &owner.parent, findings) {
            (Some(previewed), ..) => others = self.of_preview(previewed),
            (None, _, Some(findings)) => {
                tried.merge(&findings.undecided);
                for parent in &findings.met.expanded {
                    self.add_logic(parent, &mut tried);
                }
                others.merge(&findings.passed_on);
                for unexpanded in &findings.met.unexpanded {
                    self.add_logic(&unexpanded.parent.id, &mut others);
                    if !unexpanded.is_elsewhere {
                        self.add_read_by_program(&unexpanded.parent, &mut others);
                    }
                }
            }
            (None, Some(parent), None) => others = self.of_untried(owner, parent),
            (None, None, None) => {}
        }
        if owner.state == ParentState::Edited && !self.has_tried_parent(owner, findings) {
            tried.add(self.own_edit(owner));
        }
        others.merge(&tried);
        OfFamily::new(owner, tried, others)
    }

    /// A plain object's own edit and a patch need no logic to show what they do.
    pub fn add_proof_by_objects(&self, change: &Change, proven: &mut [Vec<Cause>]) {
        let cluster = self.versions.cluster;
        if change.is_previewed() {
            return;
        }
        if change.owner().parent.is_none()
            && let Some(edit) = self.edits.of_input(change.id())
            && let Cause::Input { file, .. } = &edit.suspect.cause
        {
            let before = edit.earlier_input().map(|input| &input.object);
            let today = self.versions.inputs.get(change.id());
            let after = today.map(|input| &input.object);
            for aspect in aspects_that_differ(change, before, after, cluster) {
                proven[aspect].push(self.files.as_cause(file));
            }
        }
        if self.edits.of_patches().next().is_none() {
            return;
        }
        let mut objects = vec![change.object.object()];
        objects.extend(change.difference.iter().map(|one| one.before.object()));
        for patch in self.edits.of_patches() {
            for aspect in patch.aspects_of(change, &objects, cluster) {
                proven[aspect].push(patch.cause.clone());
            }
        }
    }

    fn has_tried_parent(&self, owner: &Owner, findings: Option<&Findings>) -> bool {
        let is_decided = findings.is_some_and(|findings| !findings.undecided.is_incomplete);
        let edit = owner.parent.as_ref().and_then(|id| self.edits.of_input(id));
        is_decided && edit.is_some()
    }

    fn own_edit(&self, owner: &Owner) -> Suspect {
        let known = match (&owner.preview, &owner.parent) {
            (Some(previewed), _) => {
                let earlier = previewed.earlier.as_ref().map(|one| &*one.parent);
                Suspect::of_input(earlier, Some(&previewed.latest.parent))
            }
            (None, Some(parent)) => self.edits.of_input(parent).map(|edit| edit.suspect.clone()),
            (None, None) => None,
        };
        let mut suspect = known.unwrap_or(Suspect::new(Cause::Parent, Traces::default()));
        suspect.cause = Cause::Parent;
        suspect
    }

    fn of_last_step(&self) -> Suspects {
        let path_in =
            |environment: &'a Environment| environment.kustomize.as_ref().map(|step| &step.value);
        let today = path_in(&self.versions.definitions.environment);
        let mut suspects = Suspects::default();
        if today != path_in(self.versions.earlier) {
            suspects.add(Suspect::of_setting("kustomize"));
        } else if let Some(path) = today {
            self.add_kustomization(path, &mut suspects);
        }
        suspects
    }

    fn add_kustomization(&self, path: &str, suspects: &mut Suspects) {
        for file in (self.versions.files_of_kustomization)(path) {
            suspects.add_all(self.files.at(&file));
        }
    }

    /// The files and settings of a parent's kind.
    fn add_logic(&self, parent: &Id, suspects: &mut Suspects) {
        let definitions = self.versions.definitions;
        let (Some(known), Some(kind)) = (self.by_kind.get(&parent.of), definitions.kind(parent))
        else {
            return;
        };
        let is_canary = !std::ptr::eq(kind, &definitions.kinds[&parent.of]);
        let memo = if is_canary {
            &known.canary
        } else {
            &known.usual
        };
        let find = || kinds::suspects(self.versions, self.files, &parent.of, kind, is_canary);
        suspects.merge(memo.get_or_init(find));
        suspects.add_all(kinds::moved_by_canary(self.versions, parent, is_canary));
    }

    /// What Helm, Kustomize or a hook reads for one parent.
    fn add_read_by_program(&self, parent: &Object, suspects: &mut Suspects) {
        let Some(kind) = self.versions.definitions.kind(&parent.id) else {
            return;
        };
        let spec = &parent.value["spec"];
        match kind.builtin {
            Some("HelmChart") => {
                let earlier = self
                    .edits
                    .of_input(&parent.id)
                    .and_then(|edit| edit.earlier_input());
                let earlier_spec = earlier.map_or(spec, |input| &input.object.value["spec"]);
                suspects.add_all(charts::of_helm_chart(self.files, earlier_spec, spec));
                self.add_release_of_kubernetes(suspects);
            }
            Some("KustomizeBase") => self.add_kustomization(spec["path"].text(), suspects),
            // Only in a preview do Flux's kinds say what they have read.
            _ if kind.names_files => suspects.is_incomplete = true,
            _ => {}
        }
        if !kind.names_files || kind.logic.is_extended() {
            self.add_offered(kind, suspects);
        }
    }

    /// Logic is given all the values, and does not say which it uses.
    fn add_offered(&self, kind: &Kind, suspects: &mut Suspects) {
        for edit in self.edits.of_values() {
            suspects.add(edit.suspect.clone().perhaps_unread());
        }
        let controller = kind.logic.controller().unwrap_or(&Value::Null);
        let looks_up = kind.is_pure()
            || kind.logic.is_extended()
            || controller.at("spec.hooks.customize").is_set();
        suspects.is_incomplete |= looks_up && self.has_edited_objects;
    }

    /// Charts can ask for it.
    fn add_release_of_kubernetes(&self, suspects: &mut Suspects) {
        if self.versions.earlier.kubernetes != self.versions.definitions.environment.kubernetes {
            suspects.add(Suspect::of_setting("kubernetes"));
        }
    }

    /// Nothing is known of its nested parents, nor of what its logic looks up.
    fn of_untried(&self, owner: &Owner, parent: &Id) -> Suspects {
        let mut suspects = Suspects::default();
        let definitions = self.versions.definitions;
        let (Some(input), Some(kind)) =
            (self.versions.inputs.get(parent), definitions.kind(parent))
        else {
            return suspects;
        };
        self.add_logic(parent, &mut suspects);
        if !kind.is_pure() {
            self.add_read_by_program(&input.object, &mut suspects);
        }
        if !kind.names_files {
            suspects.add_all(self.edits.of_values().map(|edit| edit.suspect.clone()));
            suspects.merge(&suspects_for(owner, self.edits.of_inputs()));
        }
        for patch in self.edits.of_patches() {
            if patch.targets(&input.object) {
                suspects.add(Suspect::new(patch.cause.clone(), Traces::default()));
            }
        }
        if kind.builtin.is_none() || kind.logic.is_extended() {
            suspects = self.with_nested_logic(parent, suspects);
        }
        suspects
    }

    /// A kind of the repository's may give parents of any other, with files of their own.
    fn with_nested_logic(&self, parent: &Id, mut suspects: Suspects) -> Suspects {
        let mut nested = Suspects::default();
        for of in self.versions.definitions.environment.kinds.keys() {
            let mut id = parent.clone();
            id.of = of.clone();
            self.add_logic(&id, &mut nested);
        }
        suspects.add_all(nested.list.into_iter().map(Suspect::perhaps_unread));
        suspects
    }

    fn of_preview(&self, previewed: &Previewed) -> Suspects {
        let mut suspects = Suspects::default();
        let latest = &previewed.latest;
        let id = &latest.parent.object.id;
        let (Some(earlier), Some(kind)) = (&previewed.earlier, self.versions.definitions.kind(id))
        else {
            return suspects;
        };
        // A kind that is new to beget.yaml has had its controller all along.
        if self.versions.earlier.has_logic(&id.of) {
            self.add_logic(id, &mut suspects);
        }
        suspects.add_all(edited_objects(earlier, latest));
        let paths: BTreeSet<&String> = earlier
            .read
            .paths
            .iter()
            .chain(&latest.read.paths)
            .collect();
        if let (Some(before), Some(after)) = (&earlier.release, &latest.release) {
            suspects.add_all(charts::of_release(self.files, before, after, &paths));
            self.add_release_of_kubernetes(&mut suspects);
        } else {
            for path in &paths {
                suspects.list.extend(self.files.at(path));
            }
        }
        if !kind.names_files {
            self.add_offered(kind, &mut suspects);
        } else if paths.is_empty() && suspects.list.is_empty() {
            let pins = self.files.at(lock::FILE_NAME);
            suspects.add_all(pins.into_iter().map(Suspect::perhaps_unread));
        }
        suspects
    }
}

/// Among those that a previewed parent's logic has asked for, such as a ConfigMap with its variables.
fn edited_objects(earlier: &Preview, latest: &Preview) -> Vec<Suspect> {
    let before = &earlier.read.objects;
    let after = &latest.read.objects;
    let ids: BTreeSet<&Id> = before
        .iter()
        .chain(after)
        .map(|one| &one.object.id)
        .collect();
    let mut suspects = Vec::new();
    for id in ids {
        if *id != latest.parent.object.id {
            suspects.extend(Suspect::of_input(find(before, id), find(after, id)));
        }
    }
    suspects
}

fn find<'a>(inputs: &'a [Arc<Input>], id: &Id) -> Option<&'a Input> {
    let found = inputs.iter().find(|input| input.object.id == *id);
    found.map(Arc::as_ref)
}
