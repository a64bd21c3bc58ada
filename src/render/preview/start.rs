//! What is in the cluster before any previewed parent expands.

use std::sync::Arc;

use crate::config::{Environment, Placed};
use crate::input::Input;
use crate::layout;
use crate::object::{FLUX_KUSTOMIZATION, GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::render::Definitions;
use crate::rendered::{Cluster, Family, Origin, Rendered, Root, objects_in};
use crate::schema::Crd;
use crate::tree::{join, normalize};
use crate::value::{Value, value};

const FLUX_SYSTEM: &str = "flux-system";
/// The kinds that a controller looks for.
const LOOKED_FOR: [&str; 2] = ["ConfigMap", "Secret"];
const FLUX_GROUPS: [&str; 3] = [
    "source.toolkit.fluxcd.io",
    "source.extensions.fluxcd.io",
    "fluxcd.controlplane.io",
];

#[derive(Default)]
pub struct Start {
    /// The previewed parents in the output, and what their controllers may look for there.
    pub written: Vec<Arc<Input>>,
    pub crds: Vec<Arc<Crd>>,
    /// The Kustomization that Flux begins with.
    pub root: Option<Arc<Input>>,
    /// Its folder, as a GitRepository and as an OCIRepository of this repository have it.
    root_paths: Vec<String>,
    /// Says so if the folder's own `flux-system` applies another folder.
    pub warning: Option<Problem>,
}

impl Start {
    pub fn of(definitions: &Definitions, written: &Rendered) -> Start {
        let environment = &definitions.environment;
        let mut start = Start {
            crds: written.crds.clone(),
            ..Start::default()
        };
        if let Some(setting) = &environment.flux {
            let from_top = normalize(&join(&definitions.path_in_git, &setting.value));
            start.root = Some(made_up_root(setting, &from_top));
            start.root_paths = vec![from_top, setting.value.clone()];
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

    /// Takes the Kustomization among the root's children that applies the root's own folder, as `flux bootstrap` writes
    /// one. Its patches and its decryption hold for that folder.
    pub fn adopt_root(&mut self, children: &[Arc<Input>]) -> Result<(), Problem> {
        let Some(root) = &self.root else {
            return Ok(());
        };
        let has_same_path = |child: &&Arc<Input>| {
            child.object.id.of.is(FLUX_KUSTOMIZATION) && self.root_paths.contains(&path_of(child))
        };
        let has_same_id = |child: &&Arc<Input>| child.object.id == root.object.id;
        let mut candidates = children.iter().filter(has_same_path);
        let same = candidates.clone().find(has_same_id);
        if let Some(real) = same.or_else(|| candidates.find(|child| may_be_root(child))) {
            self.root = Some(real.clone());
        } else if let Some(namesake) = children.iter().find(has_same_id) {
            self.warning
                .get_or_insert_with(|| applies_another_folder(namesake));
            // That one applies another folder, so the made-up one needs another name.
            let mut renamed = root.object.value.clone();
            renamed.entry("metadata").set("name", "bootstrap");
            self.root = Some(Arc::new(Input {
                object: Object::new(renamed)?,
                ..Input::clone(root)
            }));
        }
        Ok(())
    }

    pub fn as_root(&self) -> Option<Root> {
        Some(Root {
            id: self.root.as_ref()?.object.id.clone(),
            folder: self.root_paths.first()?.clone(),
        })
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

/// Whether the real one decrypts is not known, so this one does.
fn made_up_root(setting: &Placed<String>, from_top: &str) -> Arc<Input> {
    let metadata = value!({"name": FLUX_SYSTEM, "namespace": FLUX_SYSTEM});
    let source = value!({"kind": "GitRepository", "name": FLUX_SYSTEM});
    let path = format!("./{from_top}");
    let decryption = value!({"provider": "sops"});
    let spec = value!({"path": path, "prune": true, "sourceRef": source, "decryption": decryption});
    let object = Object {
        id: Id {
            of: GroupKind::parse(FLUX_KUSTOMIZATION),
            namespace: FLUX_SYSTEM.into(),
            name: FLUX_SYSTEM.into(),
        },
        value: value!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": metadata,
            "spec": spec
        }),
    };
    Arc::new(Input::made(object, setting.place.source(), &[]))
}

fn applies_another_folder(kustomization: &Input) -> Problem {
    let message = format!(
        "{} applies `./{}`, and not this environment's folder",
        kustomization.object.id.as_parent(),
        path_of(kustomization)
    );
    Problem::new(Code::NotFollowed, message)
        .at(kustomization.location())
        .with_note("beget takes the folder to be applied too, by a Kustomization that it calls `bootstrap`")
        .hint("unless something else applies the folder, set `flux` in beget.yaml to that path")
}

fn path_of(kustomization: &Input) -> String {
    normalize(kustomization.object.value.at("spec.path").text())
}

/// A tenant's Kustomization may well name the same path, such as `./`, in a repository of its own.
fn may_be_root(kustomization: &Input) -> bool {
    let object = &kustomization.object;
    !path_of(kustomization).is_empty() && object.value.at("spec.kubeConfig") == &Value::Null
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
