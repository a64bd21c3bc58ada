//! Work that is done once for each key, however many threads ask.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use crate::sys::process::locked;

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// `make` must not use rayon, whose waiting thread could take up a job that asks for the same key.
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let slot = locked(&self.0).entry(key.clone()).or_default().clone();
        slot.get_or_init(make).clone()
    }

    pub fn get(&self, key: &K) -> Option<V> {
        locked(&self.0).get(key)?.get().cloned()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}
