//! The Namespaces that Helm makes for `install.createNamespace`. It makes one only if the cluster lacks it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::world::World;
use crate::input::Input;
use crate::object::{HELM_RELEASE, Id, Object};
use crate::rendered::{Rendered, identity_hash};
use crate::value::value;

/// By the release that is the first to ask for each.
pub fn created(world: &World, written: &Rendered) -> BTreeMap<Id, Arc<Input>> {
    let mut created = BTreeMap::new();
    let mut taken = HashSet::new();
    for parent in &world.parents {
        let release = &parent.input;
        let Some(namespace) = asked_for(&release.object) else {
            continue;
        };
        let hash = identity_hash(&namespace.id);
        let mut families = written.families.iter();
        let is_there = world.holds(&namespace.id)
            || families.any(|family| family.summary.identities.contains(&hash));
        if !is_there && taken.insert(hash) {
            let child = Input::made(namespace, release.source_of_name(), &release.fences);
            created.insert(release.object.id.clone(), Arc::new(child));
        }
    }
    created
}

fn asked_for(release: &Object) -> Option<Object> {
    let spec = &release.value["spec"];
    if !release.id.of.is(HELM_RELEASE) || !spec["install"]["createNamespace"].is_true() {
        return None;
    }
    let name = spec["targetNamespace"].as_str()?;
    let labels = value!({"name": name});
    let metadata = value!({"name": name, "labels": labels});
    Object::new(value!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).ok()
}
