//! The claims that parents yield, for a built-in kind that mounts one which is not among the inputs.
//!
//! They are found by running the parents' logic aside, so the answer is the same whichever parents are being rendered.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::Renderer;
use super::expanded::{Attempt, Role};
use crate::input::Input;
use crate::object::{Id, Object};
use crate::schema::Catalog;

/// By parent, for those that have been asked.
#[derive(Default)]
pub struct KnownClaims(Mutex<HashMap<Id, Arc<[Object]>>>);

impl Renderer<'_> {
    /// Those of `asker`, of the parents in the namespace, and of a cluster-scoped parent of its name.
    pub(super) fn claims_yielded_in(
        &self,
        namespace: &str,
        asker: &Arc<Input>,
        catalog: &Catalog,
    ) -> Vec<Object> {
        let mut parents = vec![asker];
        for of in self.definitions.kinds.keys() {
            parents.extend(self.inputs.list(of, Some(namespace)));
            parents.extend(self.inputs.get(&Id {
                of: of.clone(),
                namespace: Default::default(),
                name: namespace.into(),
            }));
        }
        let mut claims = Vec::new();
        for parent in parents {
            if !self.definitions.is_parent(parent) {
                continue;
            }
            for claim in self.claims_of(parent, catalog).iter() {
                if claim.id.namespace == namespace {
                    claims.push(claim.clone());
                }
            }
        }
        claims
    }

    fn claims_of(&self, parent: &Arc<Input>, catalog: &Catalog) -> Arc<[Object]> {
        let known = || self.claims.0.lock().expect("no thread has panicked");
        if let Some(claims) = known().get(&parent.object.id) {
            return claims.clone();
        }
        let mut claims = Vec::new();
        // Its problems are reported where it is rendered.
        for mut child in self.expand(parent, Attempt::ForClaims, catalog).children {
            if !child.object.id.of.is("PersistentVolumeClaim") {
                continue;
            }
            if let Role::Given { namespace } = &child.role {
                self.give_namespace(&mut child.object, namespace, catalog);
            }
            claims.push(child.object);
        }
        let claims: Arc<[Object]> = claims.into();
        known().insert(parent.object.id.clone(), claims.clone());
        claims
    }
}
