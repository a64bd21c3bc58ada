//! Which branch of this repository the checkout stands for.

use super::{Resolver, own};
use crate::remote::is_same_repository;
use crate::sys::git::Git;
use crate::value::Value;

/// What source-controller clones if `ref` names nothing, whatever the remote's `HEAD` is.
pub const DEFAULT_BRANCH: &str = "master";
const BRANCHES: &str = "refs/heads/";

/// Whether a GitRepository of this repository follows the branch that a change is merged into. In doubt, it does.
pub fn is_merged_into(resolver: &Resolver, spec: &Value) -> bool {
    if !is_on_branch(spec) {
        return false;
    }
    let branch = branch_of(spec);
    let url = spec["url"].text();
    if let Some(of_cluster) = branch_in(&own::root_spec(resolver.context), url) {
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

fn branch_of(spec: &Value) -> &str {
    let by_name = spec["ref"]["name"].text().strip_prefix(BRANCHES);
    match by_name.unwrap_or(spec["ref"]["branch"].text()) {
        "" => DEFAULT_BRANCH,
        branch => branch,
    }
}

/// The branch that a GitRepository's `spec` follows, if it is for `url`.
fn branch_in(spec: &Value, url: &str) -> Option<String> {
    if !is_on_branch(spec) || !is_same_repository(url, spec["url"].text()) {
        return None;
    }
    Some(branch_of(spec).into())
}
