//! The cache's folder, and the results of programs in it. A cache that is missing or damaged changes only the time.

mod entry;
mod store;
mod version;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::store::Store;
use self::version::Versions;
use super::process::{Printed, RunError, locked};
use crate::digest::sha256;

/// Whether Helm and Kustomize are spared a run whose result is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Results {
    Reuse,
    /// Nothing is read from the folder or written to it.
    RunAnew,
}

pub struct Cache {
    folder: Option<PathBuf>,
    store: Store,
    versions: Versions,
    /// Stands for beget's own way of calling a program.
    build: String,
    /// By key, so that two threads with one question start one program.
    turns: Mutex<HashMap<String, Arc<Mutex<()>>>>,
}

impl Cache {
    /// In `BEGET_CACHE`, or else in the user's cache folder.
    pub fn new(results: Results) -> Cache {
        let folder = find_folder();
        let store = match (&folder, results) {
            (Some(folder), Results::Reuse) => Store::new(Some(folder.join("results"))),
            _ => Store::new(None),
        };
        Cache {
            folder,
            store,
            versions: Versions::default(),
            build: version::of_beget(),
            turns: Mutex::default(),
        }
    }

    /// It may not exist yet. There is none if no variable says where it should be.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// What `run` gives, or gave before with the same version of `program`. `inputs` is a digest of all that it reads.
    ///
    /// `run` may fail before it starts the program. Other threads may wait for it, so it must not use rayon.
    pub fn prepare_and_run<E>(
        &self,
        program: &str,
        inputs: &str,
        run: impl FnOnce() -> Result<Result<Printed, RunError>, E>,
    ) -> Result<Result<Printed, RunError>, E> {
        let Some(version) = self.versions.of(program, &self.store) else {
            return run();
        };
        let key = self.key(&format!("{program}\0{version}\0{inputs}"));
        if let Some(known) = self.store.get(&key).and_then(entry::decode) {
            return Ok(known);
        }
        let turn = locked(&self.turns).entry(key.clone()).or_default().clone();
        let _mine = locked(&turn);
        if let Some(known) = self.store.get(&key).and_then(entry::decode) {
            return Ok(known);
        }
        let outcome = run()?;
        if let Some(bytes) = entry::encode(&outcome) {
            self.store.put(&key, bytes);
        }
        locked(&self.turns).remove(&key);
        Ok(outcome)
    }

    /// What `compute` gives, or gave before. `inputs` names it and all that it depends on.
    pub fn remember<T: Serialize + DeserializeOwned, E>(
        &self,
        inputs: &str,
        compute: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(known) = self.recall(inputs) {
            return Ok(known);
        }
        let computed = compute()?;
        self.keep(inputs, &computed);
        Ok(computed)
    }

    /// What [`Cache::keep`] was given for these `inputs`.
    pub fn recall<T: DeserializeOwned>(&self, inputs: &str) -> Option<T> {
        let bytes = self.store.get(&self.key(inputs))?;
        postcard::from_bytes(&bytes).ok()
    }

    pub fn keep<T: Serialize>(&self, inputs: &str, result: &T) {
        if let Ok(bytes) = postcard::to_stdvec(result) {
            self.store.put(&self.key(inputs), bytes);
        }
    }

    fn key(&self, inputs: &str) -> String {
        sha256(format!("{}\0{inputs}", self.build))
    }
}

fn find_folder() -> Option<PathBuf> {
    let named = |variable| std::env::var_os(variable).filter(|path| !path.is_empty());
    if let Some(own) = named("BEGET_CACHE") {
        Some(PathBuf::from(own))
    } else if let Some(caches) = named("XDG_CACHE_HOME") {
        Some(Path::new(&caches).join("beget"))
    } else if cfg!(target_os = "macos") {
        named("HOME").map(|home| Path::new(&home).join("Library/Caches/beget"))
    } else {
        named("HOME").map(|home| Path::new(&home).join(".cache/beget"))
    }
}
