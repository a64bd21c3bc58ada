//! Notes the files that a Kustomization may apply when it cannot be built, so that an edit does not pass for no change.

use super::FluxKustomization;
use super::generate::Root;
use crate::applier::nested::source_of;
use crate::digest::sha256;
use crate::engines::Tools;
use crate::engines::flux::source;
use crate::engines::kustomize::{Gatherer, Origin, RemoteBases};
use crate::logic::Context;
use crate::object::Object;
use crate::placeholder;
use crate::tree::{Entry, Tree, join, normalize};
use crate::value::Value;

/// For one whose `spec` is not followed.
pub fn note_files(logic: &FluxKustomization, parent: &Object, context: &Context) {
    let mut in_this_cluster = parent.clone();
    let spec = in_this_cluster.value.entry("spec");
    if spec.remove("kubeConfig").is_some() {
        let built = logic.children(&in_this_cluster, context, &mut Vec::new());
        built.ok();
        return;
    }
    let FluxKustomization(tools) = logic;
    let Ok(artifact) = source::artifact(tools, context, &source_of(parent)) else {
        return;
    };
    let parts = parent.value.at("spec.path").text().split('/');
    let known: Vec<&str> = parts
        .take_while(|part| !placeholder::is_in_text(part))
        .collect();
    note_folder(&*artifact.tree, &normalize(&known.join("/")), context);
}

/// For one whose source cannot be read. Where no file says which source this repository is, it may be that one.
pub fn note_same_path_here(tools: &Tools, spec: &Value, context: &Context) {
    let path = normalize(spec["path"].text());
    if path.is_empty() || source::url_of_cluster(context).is_some() {
        return;
    }
    let checkout = source::checkout(tools);
    // The Kustomizations in it most often apply what is below it.
    note_folder(&*checkout.tree, &path, context);
    let origin = Origin::new(checkout.tree.clone(), checkout);
    if let Ok(root) = Root::generate(&origin, spec, &mut Vec::new()) {
        let mut gatherer = Gatherer::new(&tools.cache, RemoteBases::Refuse);
        let gathered = gatherer.add_kustomization(&origin, &root.folder, &root.kustomization);
        gathered.ok();
        context.surroundings.note_content(&gatherer.bundle.digest());
    }
}

fn note_folder(tree: &dyn Tree, folder: &str, context: &Context) {
    for (name, entry) in tree.list(folder).unwrap_or_default() {
        let path = join(folder, &name);
        if entry == Entry::Folder {
            note_folder(tree, &path, context);
        } else if let Ok(bytes) = tree.read(&path) {
            context
                .surroundings
                .note_content(&format!("{path} {}", sha256(bytes)));
        }
    }
}
