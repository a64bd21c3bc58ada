//! Keeps a response from deleting a child that Flux, Argo CD or Helm would leave alone. Metacontroller reads none of
//! their annotations.

use std::collections::{HashMap, HashSet};

use crate::applier::is_protected;
use crate::applier::metacontroller::UpdateMethod;
use crate::metacontroller::{Strategy, SyncRequest};
use crate::object::{Id, Object};
use crate::schema::Catalog;
use crate::value::Value;

/// The observed children that must stay.
pub struct Protected<'a> {
    request: &'a SyncRequest,
    catalog: &'a Catalog,
    ids: HashSet<Id>,
}

/// A child that a response lists as it is, against the parent's wish.
pub struct Kept<'a> {
    pub child: &'a Object,
    pub why: Why,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Why {
    /// The parent no longer yields it.
    Dropped,
    /// The parent yields it in a version that the controller does not list.
    OtherVersion,
    /// Its update method would delete it.
    Recreated,
    /// Its parent is being deleted, and it is about to lose that owner.
    Releasing,
    /// The same, but no response can take the owner away.
    Owned,
}

impl<'a> Protected<'a> {
    /// A child counts even if it is only today's logic that protects it.
    pub fn among(request: &'a SyncRequest, todays: &[Object], catalog: &'a Catalog) -> Self {
        let mut ids = HashSet::new();
        for child in request.observed.iter().chain(todays) {
            if is_protected(child) {
                ids.insert(request.id_of(child));
            }
        }
        let mut protected = Protected {
            request,
            catalog,
            ids,
        };
        let holders = protected.holders();
        protected.ids.extend(holders);
        protected
    }

    /// One that somebody has deleted is let go.
    pub fn has(&self, observed: &Object) -> bool {
        !observed.is_being_deleted() && self.ids.contains(&self.request.id_of(observed))
    }

    fn each(&self) -> impl Iterator<Item = &'a Object> {
        self.request.observed.iter().filter(|child| self.has(child))
    }

    /// The Namespaces and CRDs among the children that would take a protected one with them.
    fn holders(&self) -> Vec<Id> {
        let mut holders = Vec::new();
        for child in &self.request.observed {
            let spec = &child.value["spec"];
            let is_holder = if child.id.of.is("Namespace") {
                self.each().any(|held| held.id.namespace == child.id.name)
            } else if child.id.of.is_crd() {
                self.each().any(|held| {
                    spec["group"] == *held.id.of.group && *spec.at("names.kind") == *held.id.of.kind
                })
            } else {
                false
            };
            if is_holder {
                holders.push(child.id.clone());
            }
        }
        holders
    }

    /// Sees to it that `children` deletes none. An error says why any response would.
    pub fn keep_in(&self, children: &mut Vec<Object>) -> Result<Vec<Kept<'a>>, String> {
        let mut positions: HashMap<Id, Vec<usize>> = HashMap::new();
        for (position, child) in children.iter().enumerate() {
            let id = self.request.id_of(child);
            positions.entry(id).or_default().push(position);
        }
        let mut kept = Vec::new();
        for child in self.each() {
            let listed = positions.get(&self.request.id_of(child));
            let listed = listed.map_or(&[][..], Vec::as_slice);
            let is_same_version = |at: &&usize| children[**at].api_version() == child.api_version();
            let position = listed.iter().find(is_same_version).copied();
            let is_recreated = self.method(child) == UpdateMethod::Recreate;
            if position.is_some() && !is_recreated {
                continue;
            }
            let applied = self.request.applied(child);
            if is_recreated && !applied.matches(child) {
                return Err(would_be_recreated(child));
            }
            let why = match position {
                Some(at) if children[at].value == applied.object.value => None,
                Some(at) if children[at].value == applied.as_given() => None,
                Some(_) => Some(Why::Recreated),
                None if listed.is_empty() => Some(Why::Dropped),
                None => Some(Why::OtherVersion),
            };
            kept.extend(why.map(|why| Kept { child, why }));
            let unobserved = listed.iter().find(|at| !self.is_observed(&children[**at]));
            match position.or(unobserved.copied()) {
                Some(at) => children[at] = applied.object,
                None => children.push(applied.object),
            }
        }
        Ok(kept)
    }

    /// The garbage collector deletes all that a parent owns once its finalizer goes. This takes each protected child a
    /// step towards having no owner, and gives those that still have one.
    pub fn release_in(&self, children: &mut [Object]) -> Vec<Kept<'a>> {
        let mut still_owned = Vec::new();
        for child in self.each() {
            let owners = child.value.at("metadata.ownerReferences").items();
            let Some(owner) = owners.iter().find(|one| one["uid"] == *self.request.uid) else {
                continue;
            };
            // Server-side apply always adds the owner again.
            let can_release = self.request.applied(child).strategy == Strategy::Dynamic
                && self.method(child) == UpdateMethod::InPlace;
            let mut why = Why::Owned;
            if can_release && let Some(listed) = children.iter_mut().find(|one| one.id == child.id)
            {
                list_or_drop_owner(listed, owner);
                why = Why::Releasing;
            }
            still_owned.push(Kept { child, why });
        }
        still_owned
    }

    fn method(&self, child: &Object) -> UpdateMethod {
        self.request.update_method(child, self.catalog)
    }

    fn is_observed(&self, child: &Object) -> bool {
        let id = self.request.id_of(child);
        self.request
            .observed
            .iter()
            .any(|seen| seen.api_version() == child.api_version() && self.request.id_of(seen) == id)
    }
}

/// Dynamic apply removes only what it has applied. So one response lists the owner, and the next leaves it out.
fn list_or_drop_owner(applied: &mut Object, owner: &Value) {
    let metadata = applied.value.entry("metadata");
    let mut owners = metadata["ownerReferences"].items().to_vec();
    if let Some(position) = owners.iter().position(|one| one["uid"] == owner["uid"]) {
        owners.remove(position);
    } else {
        owners.push(owner.clone());
    }
    metadata.set("ownerReferences", owners);
}

fn would_be_recreated(child: &Object) -> String {
    format!(
        "{} is protected and is not as it was applied, so any reply would have Metacontroller delete it; \
         give its type the update method `InPlace` in the controller",
        child.id
    )
}
