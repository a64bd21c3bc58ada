//! Which fields of each kind's parents are guarded by a rule with `oldSelf`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use super::Definitions;
use crate::logic::{Kind, Kinds, ParentSchema};
use crate::object::{GroupKind, Object};
use crate::rendered::{GuardedFields, GuardedParent};
use crate::schema::GuardedPath;

static NO_PATHS: BTreeSet<GuardedPath> = BTreeSet::new();

/// A kind's schemas are searched when its first parent is met.
#[derive(Clone)]
pub struct Guards(BTreeMap<GroupKind, OnceLock<BTreeSet<GuardedPath>>>);

impl Guards {
    pub fn new(kinds: &Kinds) -> Guards {
        let unsearched = kinds.keys().map(|of| (of.clone(), OnceLock::new()));
        Guards(unsearched.collect())
    }
}

impl Definitions {
    /// Those of all its versions and of its canary, since a parent may move to any of them.
    pub fn guarded_paths(&self, of: &GroupKind) -> &BTreeSet<GuardedPath> {
        let (Some(known), Some(kind)) = (self.guards.0.get(of), self.kinds.get(of)) else {
            return &NO_PATHS;
        };
        known.get_or_init(|| {
            let mut paths = paths_of(kind, of);
            if let Some(canary) = &kind.canary {
                paths.extend(paths_of(&canary.today, of));
            }
            paths
        })
    }

    /// `parent` has its defaults, as it would in a cluster. `None` if its kind has no such rule.
    pub(super) fn guarded(&self, parent: &Object) -> Option<GuardedParent> {
        let paths = self.guarded_paths(&parent.id.of);
        (!paths.is_empty()).then(|| GuardedParent {
            id: parent.id.clone(),
            version: parent.version().into(),
            fields: GuardedFields::take(&parent.value, paths),
        })
    }
}

fn paths_of(kind: &Kind, of: &GroupKind) -> BTreeSet<GuardedPath> {
    let mut paths = BTreeSet::new();
    match &kind.schema {
        // Such a parent is in the output, and is judged by its CRD like any object there.
        ParentSchema::Crd(_) if kind.keep && !kind.logic.is_extended() => {}
        ParentSchema::Spec(spec) => paths = spec.of_parent.guarded_paths(),
        schemas => {
            for version in schemas.versions(of) {
                if let Ok(Some(schema)) = schemas.of(of, &version.name) {
                    paths.extend(schema.guarded_paths());
                }
            }
        }
    }
    paths
}
