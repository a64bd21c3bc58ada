//! `postRenderers`, and then `commonMetadata`.

use super::failure::{self, Failure};
use super::hooks::is_hook;
use crate::engines::Tools;
use crate::engines::flux::source::fields::Shape;
use crate::engines::kustomize;
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::value::{Value, value};

/// v2 has only `patches`.
const OLDER_PATCHES: [&str; 2] = ["patchesStrategicMerge", "patchesJson6902"];

pub fn apply(tools: &Tools, parent: &Object, manifests: Vec<Value>) -> Result<Vec<Value>, Problem> {
    let strategy = parent.value["spec"]["postRenderStrategy"].text();
    if !matches!(strategy, "separate" | "nohooks") {
        return run_all(tools, parent, manifests);
    }
    let (mut hooks, others): (Vec<Value>, Vec<Value>) = manifests.into_iter().partition(is_hook);
    if strategy == "separate" {
        hooks = run_all(tools, parent, hooks)?;
    }
    let mut all = run_all(tools, parent, others)?;
    all.extend(hooks);
    Ok(all)
}

fn run_all(tools: &Tools, parent: &Object, mut objects: Vec<Value>) -> Result<Vec<Value>, Problem> {
    let spec = &parent.value["spec"];
    for (index, renderer) in spec["postRenderers"].items().iter().enumerate() {
        let field = format!("spec.postRenderers[{index}].kustomize");
        let kustomization = kustomization(parent, &renderer["kustomize"], &field)?;
        let is_idle = kustomization["patches"].items().is_empty()
            && kustomization["images"].items().is_empty();
        if is_idle || objects.is_empty() {
            continue;
        }
        objects = kustomize::transform(tools, &objects, &kustomization)
            .map_err(|problem| excused_if_unknown(problem).key(field))?;
    }
    for object in &mut objects {
        for part in ["labels", "annotations"] {
            for (key, text) in spec["commonMetadata"][part].entries() {
                object.entry("metadata").entry(part).set(key, text.clone());
            }
        }
    }
    Ok(objects)
}

/// With every sort of patch in `patches`, in the order in which Kustomize would apply them.
fn kustomization(parent: &Object, written: &Value, field: &str) -> Result<Value, Problem> {
    for list in ["patches", "images"].into_iter().chain(OLDER_PATCHES) {
        Shape::List.require(&parent.value, &format!("{field}.{list}"))?;
    }
    for list in OLDER_PATCHES {
        if written[list].is_set() && parent.version() == "v2" {
            let problem = Problem::new(Code::UnknownField, format!("v2 has no `{list}`"));
            return Err(problem
                .key(format!("{field}.{list}"))
                .hint("write them in `patches`"));
        }
    }
    let mut patches = Vec::new();
    for patch in written["patchesStrategicMerge"].items() {
        patches.push(value!({"patch": patch.to_string()}));
    }
    patches.extend(written["patches"].items().iter().cloned());
    for entry in written["patchesJson6902"].items() {
        let mut patch = entry.clone();
        patch.set("patch", entry["patch"].to_string());
        patches.push(patch);
    }
    let mut kustomization = value!({});
    kustomization.set("patches", patches);
    kustomization.set("images", written["images"].clone());
    Ok(kustomization)
}

fn excused_if_unknown(problem: Problem) -> Problem {
    if !Failure::of(&problem).quotes_unknown() {
        return problem;
    }
    let message = "the post-renderer needs a value that only the cluster has";
    failure::excused(message, &problem)
}
