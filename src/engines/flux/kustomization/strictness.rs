//! Whether the cluster's kustomize-controller refuses a variable that is not set. It does by default since 1.9.

use std::sync::LazyLock;

use regex::Regex;

use crate::engines::Tools;
use crate::logic::Context;
use crate::tree::{self, join};

const FIRST_STRICT_MINOR: u32 = 9;

static GATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[^#\n]*StrictPostBuildSubstitutions=(true|false)")
        .expect("the pattern is valid")
});
static IMAGE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"/kustomize-controller:v(\d+)\.(\d+)").expect("the pattern is valid")
});

/// Goes by the files that `flux bootstrap` commits. Without them, the answer is that of today's Flux.
pub fn is_strict(tools: &Tools, context: &Context) -> bool {
    let Some(cluster) = &context.environment.flux else {
        return true;
    };
    let folder = join(&cluster.value, "flux-system");
    let mut text = String::new();
    for (name, _) in tools.files.list(&folder).unwrap_or_default() {
        let bytes = tree::read_inside(&*tools.files, &join(&folder, &name));
        text += &String::from_utf8_lossy(&bytes.unwrap_or_default());
        text.push('\n');
    }
    if let Some(gate) = GATE.captures(&text) {
        return &gate[1] == "true";
    }
    let Some(version) = IMAGE.captures(&text) else {
        return true;
    };
    let number = |index: usize| version[index].parse().unwrap_or(u32::MAX);
    (number(1), number(2)) >= (1, FIRST_STRICT_MINOR)
}
