//! What is in the cluster before any previewed parent expands.

use std::sync::Arc;

use super::root::Beginning;
use crate::config::Environment;
use crate::input::Input;
use crate::layout;
use crate::object::{FLUX_SOURCES, GroupKind, Id, Object};
use crate::render::Definitions;
use crate::rendered::{Cluster, Family, Origin, Rendered, objects_in};
use crate::schema::Crd;

/// The kinds that a controller looks for.
const LOOKED_FOR: [&str; 2] = ["ConfigMap", "Secret"];
const FLUX_GROUPS: [&str; 3] = [
    FLUX_SOURCES,
    "source.extensions.fluxcd.io",
    "fluxcd.controlplane.io",
];

#[derive(Default)]
pub struct Start {
    /// The previewed parents in the output, and what their controllers may look for there.
    pub written: Vec<Arc<Input>>,
    pub crds: Vec<Arc<Crd>>,
    /// Only a `flux` environment has one.
    pub root: Option<Beginning>,
}

impl Start {
    pub fn of(definitions: &Definitions, written: &Rendered) -> Start {
        let environment = &definitions.environment;
        let mut start = Start {
            crds: written.crds.clone(),
            ..Start::default()
        };
        if let Some(setting) = &environment.flux {
            start.root = Some(Beginning::made_up(setting, &definitions.checkout));
        }
        let cluster = definitions.cluster(&written.crds);
        for family in &written.families {
            for object in objects_that_matter(environment, family, &cluster) {
                if object.id.of.is_crd() {
                    let release = cluster.catalog.release();
                    start.crds.extend(Crd::from_object(&object, release));
                } else {
                    start.written.push(as_input(family, object, &written.root));
                }
            }
        }
        start
    }
}

/// Whether any object in this output is left to a controller.
pub fn holds_previewed_parent(definitions: &Definitions, written: &Rendered) -> bool {
    let environment = &definitions.environment;
    let cluster = definitions.cluster(&written.crds);
    written.families.iter().any(|family| {
        let objects = objects_that_matter(environment, family, &cluster);
        objects.iter().any(|one| environment.previews(&one.id))
    })
}

/// It goes by the files' names, so that a fleet's other objects are not parsed.
fn objects_that_matter(
    environment: &Environment,
    family: &Family,
    cluster: &Cluster,
) -> Vec<Object> {
    let mut objects = Vec::new();
    for file in family.files.unpack().files {
        // An encrypted file is named for the first of its objects.
        if may_matter(environment, family, &file.name) || !layout::is_marked(&file.text) {
            let found = objects_in(&file.text).into_iter();
            objects.extend(found.map(|object| cluster.scoped(object)));
        }
    }
    objects
}

fn may_matter(environment: &Environment, family: &Family, file_name: &str) -> bool {
    let is_of = |kind: &str| layout::is_file_of(file_name, kind);
    let label = file_name.split('_').next().unwrap_or_default();
    // Rendering has found the CRDs, but nothing has among stored files.
    let is_stored = matches!(family.origin, Origin::Stored);
    LOOKED_FOR.into_iter().any(is_of)
        || FLUX_GROUPS.iter().any(|group| label.ends_with(group))
        || environment
            .kinds
            .keys()
            .map(GroupKind::label)
            .any(|kind| is_of(&kind))
        || (is_stored && is_of("CustomResourceDefinition"))
}

fn as_input(family: &Family, object: Object, root: &str) -> Arc<Input> {
    let id: &Id = &object.id;
    let Some(giver) = family.origin.input_of(id) else {
        let mut stored = Input::without_text(object, &family.folder.below(root));
        stored.is_made = true;
        return Arc::new(stored);
    };
    let source = if giver.object.id == *id {
        giver.source.clone()
    } else {
        giver.source_of_name()
    };
    Arc::new(Input::made(object, source, &giver.fences))
}
