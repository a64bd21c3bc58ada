//! The values, patches and inputs that differ from the commit's, and the environment with some of those undone.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::files::FileEdits;
use super::patches::{PatchEdit, PatchLists};
use super::suspects::{MOST_SUSPECTS, Suspect, Suspects};
use super::traces::Traces;
use super::{Versions, as_seen_by};
use crate::compare::{Cause, Event, Owner};
use crate::config::Environment;
use crate::input::{self, DefaultNamespace, Input, Inputs};
use crate::object::Id;
use crate::patch::Patches;
use crate::tree::{Entry, Tree};
use crate::value::{FieldPath, Value};

pub struct Edits {
    /// The inputs' come last, sorted.
    pub all: Vec<Edit>,
    patch_lists: PatchLists,
    has_reordered_patches: bool,
}

pub struct Edit {
    pub suspect: Suspect,
    pub subject: Subject,
}

pub enum Subject {
    Value {
        keys: Vec<String>,
        earlier: Option<Value>,
    },
    Patch(Box<PatchEdit>),
    /// The earlier one has today's patches.
    Input {
        id: Id,
        earlier: Option<Arc<Input>>,
    },
}

/// Today's, but for some edits.
pub struct Undone {
    pub environment: Environment,
    pub patches: Patches,
    pub inputs: Inputs,
}

impl Edits {
    pub fn find(versions: &Versions, files: &FileEdits) -> Edits {
        let today = &versions.definitions.environment;
        let mut all = Vec::new();
        add_values(&[], &versions.earlier.values, &today.values, &mut all);
        let patch_lists = PatchLists::read(versions.earlier, today, files);
        for edit in patch_lists.edits() {
            all.push(Edit {
                suspect: Suspect::new(edit.cause.clone(), Traces::default()),
                subject: Subject::Patch(Box::new(edit)),
            });
        }
        all.extend(of_inputs(versions));
        Edits {
            all,
            has_reordered_patches: patch_lists.is_reordered(),
            patch_lists,
        }
    }

    pub fn of_values(&self) -> impl Iterator<Item = &Edit> {
        let is_of_value = |edit: &&Edit| matches!(edit.subject, Subject::Value { .. });
        self.all.iter().take_while(is_of_value)
    }

    pub fn of_patches(&self) -> impl Iterator<Item = &PatchEdit> {
        let others = &self.all[..self.all.len() - self.of_inputs().len()];
        others.iter().filter_map(|edit| match &edit.subject {
            Subject::Patch(patch) => Some(&**patch),
            _ => None,
        })
    }

    pub fn has_reordered_patches(&self) -> bool {
        self.has_reordered_patches
    }

    pub fn of_inputs(&self) -> &[Edit] {
        let start = self.all.partition_point(|edit| edit.input().is_none());
        &self.all[start..]
    }

    pub fn of_input(&self, id: &Id) -> Option<&Edit> {
        let edits = self.of_inputs();
        let found = edits.binary_search_by(|edit| edit.input().cmp(&Some(id)));
        Some(&edits[found.ok()?])
    }

    pub fn undo(&self, edits: &[Edit], versions: &Versions) -> Undone {
        let mut environment = versions.definitions.environment.clone();
        let mut patch_edits = Vec::new();
        let mut edited_ids = HashSet::new();
        let mut earlier_inputs = Vec::new();
        for edit in edits {
            match &edit.subject {
                Subject::Value { keys, earlier } => restore(&mut environment.values, keys, earlier),
                Subject::Patch(patch) => patch_edits.push(&**patch),
                Subject::Input { id, earlier } => {
                    edited_ids.insert(id);
                    earlier_inputs.extend(earlier.clone());
                }
            }
        }
        let mut inputs = versions.inputs.all().to_vec();
        inputs.retain(|input| !edited_ids.contains(&input.object.id));
        inputs.extend(earlier_inputs);
        let patches = self.patch_lists.without(&patch_edits);
        if !patch_edits.is_empty() {
            let patch = |input| patched_anew(input, &patches, versions);
            inputs = inputs.into_iter().filter_map(patch).collect();
        }
        Undone {
            environment,
            patches,
            inputs: Inputs::of_shared(inputs),
        }
    }
}

impl Edit {
    fn input(&self) -> Option<&Id> {
        match &self.subject {
            Subject::Input { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn earlier_input(&self) -> Option<&Input> {
        match &self.subject {
            Subject::Input { earlier, .. } => earlier.as_deref(),
            _ => None,
        }
    }
}

/// A list is one value, and so is a mapping that comes or goes.
fn add_values(above: &[String], earlier: &Value, today: &Value, edits: &mut Vec<Edit>) {
    let entries = earlier.entries().iter().chain(today.entries());
    let mut names: Vec<&str> = entries.map(|(name, _)| name.as_str()).collect();
    names.sort_unstable();
    names.dedup();
    for name in names {
        let keys = [above, &[name.to_owned()]].concat();
        let before = &earlier[name];
        let after = &today[name];
        if before.as_map().is_some() && after.as_map().is_some() {
            add_values(&keys, before, after, edits);
        } else if before != after {
            let mut path = FieldPath::from("values");
            for key in &keys {
                path = path.key(key);
            }
            let traces = Traces::between(before, after);
            edits.push(Edit {
                suspect: Suspect::new(Cause::Value(path.to_string()), traces),
                subject: Subject::Value {
                    keys,
                    earlier: earlier.get(name).cloned(),
                },
            });
        }
    }
}

fn restore(values: &mut Value, keys: &[String], earlier: &Option<Value>) {
    match (keys, earlier) {
        ([], _) => {}
        ([key], Some(earlier)) => values.set(key, earlier.clone()),
        ([key], None) => {
            values.remove(key);
        }
        ([key, rest @ ..], _) => restore(values.entry(key), rest, earlier),
    }
}

/// `None` if a patch deletes it, or fails on it.
fn patched_anew(input: Arc<Input>, patches: &Patches, versions: &Versions) -> Option<Arc<Input>> {
    if input.unpatched.is_none() && !patches.touches(&input.object) {
        return Some(input);
    }
    let mut patched = Input::clone(&input);
    patched.object.value = input.written().clone();
    patched.unpatched = Some(Box::new(input.written().clone()));
    let catalog = &versions.definitions.catalog;
    let Ok(Some(object)) = patches.apply(catalog, patched.object) else {
        return None;
    };
    patched.object = object;
    Some(Arc::new(patched))
}

fn of_inputs(versions: &Versions) -> Vec<Edit> {
    let todays = versions.inputs.all();
    let tree = EditedFiles {
        versions,
        todays: todays.iter().map(|input| input.source.file()).collect(),
        unchanged: Mutex::default(),
    };
    let mut earlier: BTreeMap<Id, Arc<Input>> = BTreeMap::new();
    let output = versions.earlier_output;
    let definitions = versions.definitions;
    let fallback = DefaultNamespace::of_environment(versions.earlier);
    for mut input in input::read(&tree, versions.earlier, output, &mut Vec::new()) {
        if input.default_namespace.is_none() {
            input.default_namespace.clone_from(&fallback);
        }
        if let Ok(Some(input)) = definitions.admit(input, &definitions.catalog) {
            earlier.insert(input.object.id.clone(), Arc::new(input));
        }
    }
    let unchanged = tree.unchanged.into_inner();
    let unchanged = unchanged.unwrap_or_else(PoisonError::into_inner);
    let mut edits = Vec::new();
    for today in todays {
        let before = earlier.remove(&today.object.id);
        if !unchanged.contains(today.source.file()) {
            edits.extend(of_input(before, Some(today)));
        }
    }
    for before in earlier.into_values() {
        edits.extend(of_input(Some(before), None));
    }
    edits.sort_by(|one, other| one.input().cmp(&other.input()));
    edits
}

fn of_input(earlier: Option<Arc<Input>>, today: Option<&Arc<Input>>) -> Option<Edit> {
    let suspect = Suspect::of_input(earlier.as_deref(), today.map(Arc::as_ref))?;
    let Cause::Input { id, .. } = &suspect.cause else {
        return None;
    };
    let id = id.clone();
    Some(Edit {
        suspect,
        subject: Subject::Input { id, earlier },
    })
}

impl Suspect {
    /// `None` if it is written as it was.
    pub fn of_input(earlier: Option<&Input>, today: Option<&Input>) -> Option<Suspect> {
        let latest = today.or(earlier)?;
        let before = earlier.map_or(&Value::Null, Input::written);
        let after = today.map_or(&Value::Null, Input::written);
        if before == after {
            return None;
        }
        let cause = Cause::Input {
            id: latest.object.id.clone(),
            file: latest.source.file().into(),
            event: Event::of(earlier.is_some(), today.is_some()),
        };
        Some(Suspect::new(cause, Traces::between(before, after)))
    }
}

/// The commit, in which each of today's input files that is as it was holds nothing. So a fleet is not parsed twice.
struct EditedFiles<'a> {
    versions: &'a Versions<'a>,
    todays: HashSet<&'a str>,
    unchanged: Mutex<HashSet<&'a str>>,
}

impl Tree for EditedFiles<'_> {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let earlier = self.versions.earlier_files.read(path)?;
        if let Some(path) = self.todays.get(path)
            && self.versions.files.read(path)? == earlier
        {
            let mut unchanged = self
                .unchanged
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            unchanged.insert(path);
            return Ok(b"# unchanged\n".to_vec());
        }
        Ok(earlier)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.versions.earlier_files.list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        self.versions.earlier_files.entry(path)
    }
}

/// For edits that no trial has ruled out. Of very many, none is worth naming.
pub fn suspects_for(owner: &Owner, edits: &[Edit]) -> Suspects {
    let mut suspects = Suspects::default();
    if edits.len() > MOST_SUSPECTS {
        suspects.is_incomplete = true;
        return suspects;
    }
    for edit in edits {
        let mut suspect = edit.suspect.clone();
        suspect.cause = as_seen_by(owner, &suspect.cause);
        suspects.add(suspect);
    }
    suspects
}
