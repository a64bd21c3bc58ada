//! What beget knows of the cluster that an environment goes to, besides the objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Preview;
use crate::applier::helm::Release;
use crate::applier::metacontroller::Metacontroller;
use crate::applier::{Applier, Handler, Manager};
use crate::config::Placed;
use crate::object::{GroupKind, Id, Object, Scope};
use crate::problem::Levels;
use crate::risk::StatefulKind;
use crate::schema::Catalog;
use crate::value::Value;

pub struct Cluster {
    /// Every schema, with the CRDs that are children.
    pub catalog: Catalog,
    pub applier: Arc<Applier>,
    /// `checks` in beget.yaml.
    pub levels: Levels,
    /// The kinds that hold data, besides those that beget knows.
    pub stateful: Vec<Placed<StatefulKind>>,
    /// The kinds that have logic. They have a scope even without a CRD.
    pub parent_kinds: BTreeMap<GroupKind, Scope>,
}

impl Cluster {
    /// Whose rules hold for a family that is previewed so, or else for the output.
    pub fn handler<'a>(&'a self, preview: Option<&'a Preview>) -> Handler<'a> {
        let Some(preview) = preview else {
            return Handler::Applier(&self.applier);
        };
        let parent = &preview.parent.object;
        match &preview.manager {
            Manager::KustomizeController => Handler::Kustomization(parent),
            Manager::HelmController => Handler::Helm(Release {
                parent,
                crds: &preview.chart_crds,
                earlier_crds: &preview.chart_crds,
                created_namespace: preview.created_namespace.as_ref(),
                reinstalled_for: None,
            }),
            Manager::Metacontroller(rules) => Handler::Metacontroller(Metacontroller {
                rules,
                catalog: &self.catalog,
            }),
            Manager::Other => Handler::OtherController,
        }
    }

    pub fn scope(&self, kind: &GroupKind) -> Option<Scope> {
        match self.parent_kinds.get(kind) {
            Some(scope) => Some(*scope),
            None => self.catalog.scope(kind),
        }
    }

    /// The server ignores the namespace of a cluster-scoped object, so it is no part of its identity.
    pub fn scoped(&self, mut object: Object) -> Object {
        if self.scope(&object.id.of) == Some(Scope::Cluster) {
            object.id.namespace.clear();
        }
        object
    }

    /// Those that its `ownerReferences` name.
    pub fn owners_of(&self, object: &Object) -> Vec<Id> {
        let references = object.owner_references().iter();
        references.map(|one| self.owner_in(object, one)).collect()
    }

    pub fn owner_in(&self, object: &Object, reference: &Value) -> Id {
        let mut owner = object.referent(reference);
        if self.scope(&owner.of) == Some(Scope::Cluster) {
            owner.namespace.clear();
        }
        owner
    }
}
