//! The claims that parents yield, for a built-in kind that mounts one which is not among the inputs.
//!
//! They are found by running the parents' logic aside, so the answer is the same whichever parents are being rendered.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use super::Renderer;
use super::expanded::{Attempt, Role};
use crate::builtins::Builtin;
use crate::input::Input;
use crate::logic::YieldedClaims;
use crate::object::{Id, Object};
use crate::schema::Catalog;
use crate::value::Str;

const CLAIM: &str = "PersistentVolumeClaim";

/// What the searches of one render have found so far.
#[derive(Default)]
pub struct KnownClaims {
    by_parent: Memo<Id, Vec<Arc<Object>>>,
    by_namespace: Memo<Str, ClaimsByName>,
}

type ClaimsByName = BTreeMap<Str, Arc<Object>>;

pub struct ClaimSearch<'a> {
    pub renderer: &'a Renderer<'a>,
    /// The top parent whose logic asks.
    pub asker: &'a Arc<Input>,
    pub catalog: &'a Catalog,
}

impl YieldedClaims for ClaimSearch<'_> {
    fn find(&self, namespace: &str, name: &str) -> Option<Arc<Object>> {
        let nearby = self.of_nearby_parents(namespace);
        if let Some(claim) = nearby.into_iter().find(|claim| claim.id.name == name) {
            return Some(claim);
        }
        self.of_parents_in(namespace).get(name).cloned()
    }

    fn names(&self, namespace: &str) -> Vec<Str> {
        let mut names: Vec<Str> = self.of_parents_in(namespace).keys().cloned().collect();
        for claim in self.of_nearby_parents(namespace) {
            names.push(claim.id.name.clone());
        }
        names
    }
}

impl ClaimSearch<'_> {
    /// Those of the asker, and of a cluster-scoped parent with the namespace's name, such as its Project. Most mounts
    /// are of these, and then no chart or hook of the namespace need run.
    fn of_nearby_parents(&self, namespace: &str) -> Vec<Arc<Object>> {
        let mut parents = vec![self.asker];
        for of in self.renderer.definitions.kinds.keys() {
            parents.extend(self.renderer.inputs.get(&Id {
                of: of.clone(),
                namespace: Str::default(),
                name: namespace.into(),
            }));
        }
        self.of_parents(&parents, namespace)
    }

    fn of_parents_in(&self, namespace: &str) -> Arc<ClaimsByName> {
        let known = &self.renderer.claims.by_namespace;
        known.get_or_make(namespace.into(), || {
            let mut parents = Vec::new();
            for of in self.renderer.definitions.kinds.keys() {
                parents.extend(self.renderer.inputs.list(of, Some(namespace)));
            }
            let mut by_name = ClaimsByName::new();
            for claim in self.of_parents(&parents, namespace) {
                by_name.entry(claim.id.name.clone()).or_insert(claim);
            }
            by_name
        })
    }

    fn of_parents(&self, parents: &[&Arc<Input>], namespace: &str) -> Vec<Arc<Object>> {
        let known = &self.renderer.claims.by_parent;
        let mut claims = Vec::new();
        for parent in parents {
            if !self.may_yield_claims(parent) {
                continue;
            }
            let its_claims = known.get_or_make(parent.object.id.clone(), || self.run_aside(parent));
            claims.extend(its_claims.iter().cloned());
        }
        claims.retain(|claim| claim.id.namespace == namespace);
        claims
    }

    fn may_yield_claims(&self, parent: &Input) -> bool {
        let definitions = self.renderer.definitions;
        let Some(kind) = definitions.kind(&parent.object.id) else {
            return false;
        };
        if !definitions.is_parent(parent) {
            return false;
        }
        let builtin = kind.builtin.and_then(|name| Builtin::find(name).ok());
        match builtin {
            Some(builtin) if !builtin.names_files() && !kind.logic.is_extended() => {
                let mut types = builtin.child_types(&self.renderer.environment().values);
                types.any(|child| child.kind == CLAIM)
            }
            _ => true,
        }
    }

    /// Its problems, and those of its patches, are reported where it is rendered.
    fn run_aside(&self, parent: &Arc<Input>) -> Vec<Arc<Object>> {
        let renderer = self.renderer;
        let patches = renderer.patches();
        let expanded = renderer.expand(parent, Attempt::ForClaims, self.catalog);
        let mut claims = Vec::new();
        for mut child in expanded.children {
            if !child.object.id.of.is(CLAIM) {
                continue;
            }
            if let Role::Given { namespace } = &child.role {
                renderer.give_namespace(&mut child.object, namespace, self.catalog);
            }
            let patched = patches.apply(self.catalog, child.object.clone());
            if let Some(claim) = patched.unwrap_or(Some(child.object)) {
                claims.push(Arc::new(claim));
            }
        }
        claims
    }
}

/// Two threads may make the same value. To wait for the other could deadlock, as logic uses the same pool of threads.
struct Memo<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K: Hash + Eq, V> Memo<K, V> {
    fn get_or_make(&self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let known = || self.0.lock().expect("no thread has panicked");
        if let Some(value) = known().get(&key) {
            return value.clone();
        }
        let value = Arc::new(make());
        known().entry(key).or_insert(value).clone()
    }
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}
