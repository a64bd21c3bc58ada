//! Which branch of this repository the checkout stands for.

use super::declared::Declared;
use super::url::is_same_repository;
use super::{Resolver, own};
use crate::object::{FLUX_INSTANCE, FLUX_KUSTOMIZATION, GroupKind};
use crate::sys::git::Git;
use crate::tree::{join, normalize};
use crate::value::Value;

const BRANCHES: &str = "refs/heads/";

/// Whether a GitRepository of this repository follows the branch that a change is merged into. In doubt, it does.
pub fn is_merged_into(resolver: &Resolver, spec: &Value) -> bool {
    if !is_on_branch(spec) {
        return false;
    }
    let Some(branch) = written_branch(spec) else {
        return true;
    };
    let url = spec["url"].text();
    let of_cluster = branch_in(&own::bootstrap_spec(resolver.context), url)
        .or_else(|| branch_of_instance(resolver, url))
        .or_else(|| branch_of_own_folder(resolver, url));
    if let Some(of_cluster) = of_cluster {
        return branch == of_cluster;
    }
    let tools = resolver.tools;
    let defaults = tools.served.default_branches.get_or_init(|| {
        let git = Git::find(&tools.root);
        git.map(|git| git.default_branches()).unwrap_or_default()
    });
    defaults.is_empty() || defaults.iter().any(|default| default == branch)
}

pub fn is_on_branch(spec: &Value) -> bool {
    let has = |field: &str| spec["ref"][field].is_set() && spec["ref"][field] != "";
    if has("commit") {
        false
    } else if has("name") {
        spec["ref"]["name"].text().starts_with(BRANCHES)
    } else {
        !has("tag") && !has("semver")
    }
}

fn written_branch(spec: &Value) -> Option<&str> {
    let by_name = spec["ref"]["name"].text().strip_prefix(BRANCHES);
    by_name.or(spec["ref"]["branch"].as_str())
}

/// The branch that a GitRepository's `spec` follows, if it is for `url`.
fn branch_in(spec: &Value, url: &str) -> Option<String> {
    if !is_on_branch(spec) || !is_same_repository(url, spec["url"].text()) {
        return None;
    }
    written_branch(spec).map(String::from)
}

fn branch_of_instance(resolver: &Resolver, url: &str) -> Option<String> {
    let surroundings = &resolver.context.surroundings;
    for instance in surroundings.list(&GroupKind::parse(FLUX_INSTANCE)) {
        let sync = instance.object.value.at("spec.sync");
        if is_same_repository(url, sync["url"].text()) {
            return sync["ref"].text().strip_prefix(BRANCHES).map(String::from);
        }
    }
    None
}

/// That of the source from which a Kustomization applies the environment's folder, whatever its name.
fn branch_of_own_folder(resolver: &Resolver, url: &str) -> Option<String> {
    let surroundings = &resolver.context.surroundings;
    let setting = resolver.context.environment.flux.as_ref()?;
    let folder = normalize(&join(&own::flux_prefix(resolver.tools), &setting.value));
    for kustomization in surroundings.list(&GroupKind::parse(FLUX_KUSTOMIZATION)) {
        if normalize(kustomization.object.value.at("spec.path").text()) == folder
            && let Ok(id) = Declared::of(&kustomization).reference("sourceRef")
            && let Some(source) = surroundings.find(&id)
            && let Some(branch) = branch_in(&source.object.value["spec"], url)
        {
            return Some(branch);
        }
    }
    None
}
