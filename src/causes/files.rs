//! The files that differ from the commit's, among those that are asked for.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};

use super::Versions;
use super::suspects::Suspect;
use super::traces::Traces;
use crate::compare::{Cause, Event};
use crate::input::is_manifest_name;
use crate::tree::{self, Entry, Tree, join, normalize};
use crate::value::Value;
use crate::yaml;

pub struct FileEdits<'a> {
    pub earlier: &'a dyn Tree,
    pub today: &'a dyn Tree,
    is_ignored: &'a (dyn Fn(&str) -> bool + Sync),
    /// Many parents read the same.
    known: Mutex<HashMap<String, Vec<Suspect>>>,
}

impl<'a> FileEdits<'a> {
    pub fn new(versions: &Versions<'a>) -> FileEdits<'a> {
        FileEdits {
            earlier: versions.earlier_files,
            today: versions.files,
            is_ignored: versions.is_ignored,
            known: Mutex::default(),
        }
    }

    /// A file if it differs, or those that do below a folder.
    pub fn at(&self, path: &str) -> Vec<Suspect> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(suspects) = known().get(path) {
            return suspects.clone();
        }
        let mut suspects = Vec::new();
        let resolved =
            tree::resolve(self.today, path).or_else(|_| tree::resolve(self.earlier, path));
        if let Ok(resolved) = resolved {
            self.add(&resolved.path, &resolved.entry, &mut suspects);
        }
        known().insert(path.into(), suspects.clone());
        suspects
    }

    /// For a file that is known to have a part in a change.
    pub fn as_cause(&self, path: &str) -> Cause {
        let is_in = |tree: &dyn Tree| !matches!(tree.entry(path), Ok(None));
        Cause::File {
            path: path.into(),
            event: Event::of(is_in(self.earlier), is_in(self.today)),
        }
    }

    /// The names in a folder, then or now.
    pub fn names_in(&self, folder: &str) -> BTreeSet<String> {
        let mut entries = self.earlier.list(folder).unwrap_or_default();
        entries.extend(self.today.list(folder).unwrap_or_default());
        entries.into_iter().map(|(name, _)| name).collect()
    }

    fn add(&self, path: &str, entry: &Entry, suspects: &mut Vec<Suspect>) {
        if *entry != Entry::Folder {
            suspects.extend(self.of_file(path));
            return;
        }
        for name in self.names_in(path) {
            let inner = join(path, &name);
            let entry_in = |tree: &dyn Tree| tree.entry(&inner).ok().flatten();
            if name != ".git"
                && let Some(entry) = entry_in(self.today).or_else(|| entry_in(self.earlier))
            {
                self.add(&inner, &entry, suspects);
            }
        }
    }

    fn of_file(&self, path: &str) -> Option<Suspect> {
        let before = tree::read_inside(self.earlier, path).ok();
        let after = tree::read_inside(self.today, path).ok();
        // A file that Git cannot give need not be new.
        let is_unreadable = before.is_none() && !matches!(self.earlier.entry(path), Ok(None));
        if before == after || is_unreadable || (before.is_none() && (self.is_ignored)(path)) {
            return None;
        }
        let cause = Cause::File {
            path: normalize(path),
            event: Event::of(before.is_some(), after.is_some()),
        };
        let traces = Traces::between(&contents(path, before), &contents(path, after));
        Some(Suspect::new(cause, traces))
    }
}

/// What a file holds that may show in a field.
fn contents(path: &str, bytes: Option<Vec<u8>>) -> Value {
    match bytes {
        Some(bytes) if is_manifest_name(path) => documents(path, &bytes),
        Some(bytes) if path.ends_with(".star") => quoted_texts(&String::from_utf8_lossy(&bytes)),
        _ => Value::Null,
    }
}

/// By kind and name, so that one document more does not shift the others.
fn documents(path: &str, bytes: &[u8]) -> Value {
    let mut by_name = Value::Null;
    for document in yaml::read(path, bytes, &mut Vec::new()) {
        let value = document.value;
        let name = format!("{} {}", value["kind"], value["metadata"]["name"]);
        by_name.set(&name, value);
    }
    by_name
}

/// Starlark's strings within a line, as written. One that is missed only leaves the cause less certain.
fn quoted_texts(source: &str) -> Value {
    let mut texts = Vec::new();
    for mut rest in source.lines() {
        while let Some(start) = rest.find(['"', '\'', '#']) {
            let (mark, after) = rest[start..].split_at(1);
            let Some((text, remainder)) = after.split_once(mark).filter(|_| mark != "#") else {
                break;
            };
            texts.push(Value::from(text));
            rest = remainder;
        }
    }
    Value::List(texts)
}
