//! Finds the files that an environment's `parents` name. Whatever might hold a parent is either read or reported.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::walk::{files_below, is_manifest_name, resolve_root};
use super::{Fence, kustomization};
use crate::config::{self, Environment, Parents, Placed};
use crate::pattern::wildcard;
use crate::problem::{Code, Problem};
use crate::tree::{Entry, Tree, is_within, join, normalize, split};

pub(super) struct InputFile {
    pub path: String,
    /// Those of the tenants' folders that it is in.
    pub fences: Vec<Arc<Fence>>,
}

/// A path to read, and the limits on what is below it.
struct Root {
    path: String,
    fence: Option<Arc<Fence>>,
}

/// A path with one `*`, as `above/prefix*suffix/below`.
struct WildcardPath<'a> {
    above: &'a str,
    prefix: &'a str,
    suffix: &'a str,
    below: &'a str,
}

/// Sorted by path.
pub(super) fn input_files(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    problems: &mut Vec<Problem>,
) -> Vec<InputFile> {
    let skip = |path: &str| is_never_input(path, environment, output);
    let mut files: BTreeMap<String, Vec<Arc<Fence>>> = BTreeMap::new();
    for Placed {
        value: parents,
        place,
    } in &environment.parents
    {
        let mut found = Vec::new();
        match roots(tree, parents) {
            Ok(roots) => {
                for root in roots {
                    for file in files_below(tree, &root.path, &skip, &mut found) {
                        files.entry(file).or_default().extend(root.fence.clone());
                    }
                }
            }
            Err(problem) => found.push(problem),
        }
        for problem in found {
            problems.push(place.blame(with_gitkeep_hint(problem)));
        }
    }
    kustomization::remove_all(tree, &mut files, problems);
    files
        .into_iter()
        .map(|(path, fences)| InputFile { path, fences })
        .collect()
}

fn is_never_input(path: &str, environment: &Environment, output: &str) -> bool {
    path == config::FILE_NAME
        || is_within(path, output)
        || is_only_for_crds(path, environment)
        || environment.exclude.is_match(path)
}

fn is_only_for_crds(path: &str, environment: &Environment) -> bool {
    environment.crds.iter().any(|crds| crds.path == path)
        && !environment
            .parents
            .iter()
            .any(|parents| parents.value.path == path)
}

fn with_gitkeep_hint(problem: Problem) -> Problem {
    if problem.code != Code::MissingPath || problem.hint.is_some() {
        return problem;
    }
    problem
        .hint("Git keeps no empty folder; if this one is meant to be empty, put a .gitkeep in it")
}

/// What an entry of `parents` names, with `*` expanded.
fn roots(tree: &dyn Tree, parents: &Parents) -> Result<Vec<Root>, Problem> {
    let Some(pattern) = WildcardPath::parse(&parents.path) else {
        return Ok(vec![Root::new(parents.path.clone(), parents, "")]);
    };
    let folder = resolve_root(tree, pattern.above)?.path;
    let entries = tree
        .list(&folder)
        .map_err(|error| Problem::io("read", pattern.above, &error))?;
    let mut roots = Vec::new();
    for (name, entry) in entries {
        let Some(tenant) = pattern.tenant(&name, &entry) else {
            continue;
        };
        // As `{folder}`, it would be a wildcard for namespaces.
        if name.contains('*') {
            let message = format!("`{}` has a `*` in its name", join(pattern.above, &name));
            return Err(Problem::new(Code::Tenant, message));
        }
        let path = normalize(&join(&join(&folder, &name), pattern.below));
        if pattern.below.is_empty() || matches!(tree.entry(&path), Ok(Some(_))) {
            roots.push(Root::new(path, parents, tenant));
        }
    }
    if roots.is_empty() && !pattern.takes_whole_folder() {
        let message = format!("`{}` matches nothing", parents.path);
        return Err(Problem::new(Code::MissingPath, message));
    }
    Ok(roots)
}

impl Root {
    /// `tenant` is what `{folder}` stands for.
    fn new(path: String, parents: &Parents, tenant: &str) -> Root {
        if parents.namespaces.is_none() && parents.kinds.is_none() {
            return Root { path, fence: None };
        }
        let mut namespaces = parents.namespaces.clone();
        for namespace in namespaces.iter_mut().flatten() {
            *namespace = namespace.replace("{folder}", tenant);
        }
        let fence = Fence {
            holder: format!("`{path}`"),
            namespaces,
            kinds: parents.kinds.clone(),
        };
        Root {
            path,
            fence: Some(Arc::new(fence)),
        }
    }
}

impl WildcardPath<'_> {
    fn parse(path: &str) -> Option<WildcardPath<'_>> {
        let (before, after) = path.split_once('*')?;
        let (above, prefix) = split(before);
        let (suffix, below) = after.split_once('/').unwrap_or((after, ""));
        Some(WildcardPath {
            above,
            prefix,
            suffix,
            below,
        })
    }

    /// What `*` matches in an entry of `above`, if that entry may hold inputs.
    fn tenant<'n>(&self, name: &'n str, entry: &Entry) -> Option<&'n str> {
        let may_hold_inputs = match entry {
            Entry::File => self.below.is_empty() && is_manifest_name(name),
            _ => true,
        };
        let name_pattern = format!("{}*{}", self.prefix, self.suffix);
        if name.starts_with('.') || !may_hold_inputs || !wildcard(&name_pattern, name) {
            return None;
        }
        Some(&name[self.prefix.len()..name.len() - self.suffix.len()])
    }

    /// Whether it is `above/*`, which cannot be mistyped once `above` is found.
    fn takes_whole_folder(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty() && self.below.is_empty()
    }
}
