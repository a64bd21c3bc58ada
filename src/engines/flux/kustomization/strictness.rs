//! Whether the cluster's kustomize-controller refuses a variable that is not set. It does by default since 1.9.

use std::sync::LazyLock;

use regex::Regex;

use crate::engines::Tools;
use crate::logic::Context;
use crate::object::{FLUX_INSTANCE, GroupKind, Id};
use crate::tree::{self, join};

const FIRST_STRICT_MINOR: u32 = 9;

static GATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[^#\n]*StrictPostBuildSubstitutions=(true|false)")
        .expect("the pattern is valid")
});
/// Flux 2.8 comes with kustomize-controller 1.8, and so on.
static DISTRIBUTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[v~=]?2\.(\d+)").expect("the pattern is valid"));
static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"/kustomize-controller:v(\d+)\.(\d+)").expect("the pattern is valid")
});

/// Where nothing shows how Flux is installed, the answer is that of today's Flux.
pub fn is_strict(tools: &Tools, context: &Context) -> bool {
    by_deployment(context)
        .or_else(|| by_instance(context))
        .or_else(|| by_bootstrap_files(tools, context))
        .unwrap_or(true)
}

fn by_deployment(context: &Context) -> Option<bool> {
    let id = Id {
        of: GroupKind::parse("Deployment.apps"),
        namespace: "flux-system".into(),
        name: "kustomize-controller".into(),
    };
    let deployment = context.surroundings.find(&id)?;
    let mut lines = Vec::new();
    for container in deployment
        .object
        .value
        .at("spec.template.spec.containers")
        .items()
    {
        lines.push(container["image"].text());
        lines.extend(container["args"].items().iter().map(|one| one.text()));
    }
    by_text(&lines.join("\n"))
}

fn by_instance(context: &Context) -> Option<bool> {
    let instances = context.surroundings.list(&GroupKind::parse(FLUX_INSTANCE));
    let spec = &instances.first()?.object.value["spec"];
    let patches = spec.at("kustomize.patches").items();
    if let Some(is_on) = patches.iter().find_map(|one| by_text(one["patch"].text())) {
        return Some(is_on);
    }
    let version = DISTRIBUTION.captures(spec.at("distribution.version").text())?;
    Some(version[1].parse().unwrap_or(u32::MAX) >= FIRST_STRICT_MINOR)
}

/// The cluster's kustomization need not list them.
fn by_bootstrap_files(tools: &Tools, context: &Context) -> Option<bool> {
    let folder = join(&context.environment.flux.as_ref()?.value, "flux-system");
    let mut text = String::new();
    for (name, _) in tools.files.list(&folder).unwrap_or_default() {
        let bytes = tree::read_inside(&*tools.files, &join(&folder, &name));
        text += &String::from_utf8_lossy(&bytes.unwrap_or_default());
        text.push('\n');
    }
    by_text(&text)
}

fn by_text(text: &str) -> Option<bool> {
    if let Some(gate) = GATE.captures(text) {
        return Some(&gate[1] == "true");
    }
    let version = IMAGE.captures(text)?;
    let number = |index: usize| version[index].parse().unwrap_or(u32::MAX);
    Some((number(1), number(2)) >= (1, FIRST_STRICT_MINOR))
}
