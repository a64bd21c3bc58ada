//! Finds the files that an environment's `parents` name. Whatever might hold a parent is either read or reported.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::links::{Route, TenantFolders};
use super::namespace::Offer;
use super::walk::{Walker, is_manifest_name, resolve_root};
use super::{Fence, kustomization, skipped};
use crate::config::{self, Environment, Parents, Placed};
use crate::pattern::wildcard;
use crate::problem::{Code, Problem};
use crate::tree::{Entry, Tree, is_within, join, normalize, split, way_to};

pub(super) struct InputFile {
    /// Those of the tenants' folders that it is in.
    pub fences: Vec<Arc<Fence>>,
    pub route: Route,
    /// The default namespaces of the entries that reach it, in the order of `parents`.
    pub offers: Vec<Arc<Offer>>,
}

/// By their real paths.
pub(super) type InputFiles = BTreeMap<String, InputFile>;

/// What one entry of `parents` names, with `*` expanded.
struct Selection<'a> {
    parents: &'a Placed<Parents>,
    roots: Vec<Root>,
    /// The files and folders in the place of `*` that give no root.
    passed_over: Vec<String>,
}

/// A path to read, and the limits on what is below it.
struct Root {
    path: String,
    /// What `*` matches, which is `path` or above it. Without one, it is `path`.
    folder: String,
    fence: Option<Arc<Fence>>,
    offer: Option<Arc<Offer>>,
}

/// A path with one `*`, as `above/prefix*suffix/below`.
struct WildcardPath<'a> {
    above: &'a str,
    prefix: &'a str,
    suffix: &'a str,
    below: &'a str,
}

pub(super) fn input_files(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    problems: &mut Vec<Problem>,
) -> InputFiles {
    let mut selections = Vec::new();
    for parents in &environment.parents {
        match select(tree, parents) {
            Ok(selection) => selections.push(selection),
            Err(problem) => problems.push(parents.place.blame(with_gitkeep_hint(problem))),
        }
    }
    let walker = Walker {
        tree,
        skip: &|path| is_never_input(path, environment, output),
        tenants: &tenant_folders(&selections),
    };
    let mut files = InputFiles::new();
    let mut others = BTreeSet::new();
    for selection in &selections {
        others.extend(selection.add_files(&walker, &mut files, problems));
    }
    problems.extend(skipped::misnamed(tree, &others, &files));
    problems.extend(hidden_by_settings(tree, environment, output, &files));
    for selection in &selections {
        problems.extend(selection.manifests_passed_over(&walker, &files));
    }
    kustomization::remove_all(tree, &mut files, problems);
    files
}

fn tenant_folders(selections: &[Selection]) -> TenantFolders {
    let mut folders = BTreeSet::new();
    for root in selections.iter().flat_map(|selection| &selection.roots) {
        if root.fence.is_some() {
            folders.insert(root.folder.clone());
        }
    }
    TenantFolders(folders)
}

impl Selection<'_> {
    /// Adds the manifests to `files`, and gives the paths of the files that have other names.
    fn add_files(
        &self,
        walker: &Walker,
        files: &mut InputFiles,
        problems: &mut Vec<Problem>,
    ) -> Vec<String> {
        let mut faults = Vec::new();
        let mut others = Vec::new();
        let mut has_manifests = false;
        for root in &self.roots {
            let found = walker.walk(&root.path, &mut faults);
            has_manifests |= !found.manifests.is_empty();
            others.extend(found.others);
            for (path, route) in found.manifests {
                let file = files.entry(path).or_insert(InputFile {
                    fences: Vec::new(),
                    route,
                    offers: Vec::new(),
                });
                file.offers.extend(root.offer.clone());
                file.fences.extend(root.fence.clone());
                file.route = file.route.min(route);
            }
        }
        let Placed {
            value: parents,
            place,
        } = self.parents;
        if parents.is_always_excluded && !has_manifests {
            let message = format!("`exclude` leaves nothing of `{}`", parents.path);
            faults.push(Problem::new(Code::SkippedFile, message).hint(
                "a glob without a slash matches at any depth; narrow it, or take this path out of `parents`",
            ));
        }
        for fault in faults {
            problems.push(place.blame(with_gitkeep_hint(fault)));
        }
        others
    }

    fn manifests_passed_over(&self, walker: &Walker, files: &InputFiles) -> Vec<Problem> {
        let parents = &self.parents.value;
        let has_a_use = |path: &str| {
            (walker.skip)(path)
                || files.contains_key(path)
                || parents
                    .named_anywhere
                    .iter()
                    .any(|named| covers(named, path))
        };
        let mut warnings = Vec::new();
        for path in &self.passed_over {
            warnings.extend(skipped::passed_over(walker.tree, path, &has_a_use));
        }
        warnings
    }
}

/// The manifests below `parents` that are not read because `crds` or `output` is there.
fn hidden_by_settings(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    files: &InputFiles,
) -> Vec<Problem> {
    let is_below_parents = |path: &str| {
        let mut entries = environment.parents.iter();
        entries.any(|parents| covers(&parents.value.path, path))
            && !way_to(path).any(|step| is_hidden(step) || environment.exclude.is_match(step))
    };
    let skip = |path: &str| files.contains_key(path) || environment.exclude.is_match(path);
    let mut problems = Vec::new();
    for crds in &environment.crds {
        if is_below_parents(&crds.path) {
            problems.extend(skipped::among_crds(tree, &crds.path, &skip));
        }
    }
    if is_below_parents(output) {
        problems.extend(skipped::in_output(tree, output, &skip));
    }
    problems
}

fn is_hidden(path: &str) -> bool {
    let (_, name) = split(path);
    name.starts_with('.') && name != ".."
}

/// Whether `path` is at or below something that a path with a `*` matches.
fn covers(pattern: &str, path: &str) -> bool {
    if pattern.is_empty() {
        return is_within(path, "");
    }
    let mut names = path.split('/');
    pattern
        .split('/')
        .all(|part| names.next().is_some_and(|name| wildcard(part, name)))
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

fn select<'a>(tree: &dyn Tree, placed: &'a Placed<Parents>) -> Result<Selection<'a>, Problem> {
    let parents = &placed.value;
    let mut selection = Selection {
        parents: placed,
        roots: Vec::new(),
        passed_over: Vec::new(),
    };
    let Some(pattern) = WildcardPath::parse(&parents.path) else {
        let path = with_real_folder(tree, &parents.path);
        selection
            .roots
            .push(Root::new(path.clone(), path, parents, ""));
        return Ok(selection);
    };
    let above = resolve_root(tree, pattern.above)?.path;
    let entries = tree
        .list_with_absent(&above)
        .map_err(|error| Problem::io("read", pattern.above, &error))?;
    for (name, entry) in entries {
        let folder = join(&above, &name);
        let path = normalize(&join(&folder, pattern.below));
        let tenant = pattern.tenant(&name, &entry);
        // As `{folder}`, it would be a wildcard for namespaces.
        if tenant.is_some() && name.contains('*') {
            let message = format!("`{}` has a `*` in its name", join(pattern.above, &name));
            return Err(Problem::new(Code::Tenant, message));
        }
        if let Some(tenant) = tenant
            && (pattern.below.is_empty() || may_exist(tree, &path, &entry))
        {
            selection
                .roots
                .push(Root::new(path, folder, parents, tenant));
        } else if entry == Entry::File
            && pattern.matches(&name)
            && skipped::is_link_to_inputs(tree, &folder, pattern.below)
        {
            // Reading it says what is wrong, unless it is excluded.
            let root = Root::new(folder.clone(), folder, parents, &name);
            selection.roots.push(root);
        } else if !above.is_empty() && !name.starts_with('.') {
            // Beside beget.yaml lies all the rest of a repository.
            selection.passed_over.push(folder);
        }
    }
    if selection.roots.is_empty() && !pattern.takes_whole_folder() {
        let message = format!("`{}` matches nothing", parents.path);
        return Err(Problem::new(Code::MissingPath, message));
    }
    Ok(selection)
}

/// `above` is what `*` matches on the way to `path`. If it cannot be told, the walk says why.
fn may_exist(tree: &dyn Tree, path: &str, above: &Entry) -> bool {
    match above {
        Entry::Link(_) => {
            !resolve_root(tree, path).is_err_and(|problem| problem.code == Code::MissingPath)
        }
        _ => !matches!(tree.entry(path), Ok(None)),
    }
}

/// Follows the links above a path's last part. The walk reports what is wrong with a path.
fn with_real_folder(tree: &dyn Tree, path: &str) -> String {
    let (folder, name) = split(path);
    match resolve_root(tree, folder) {
        Ok(real) => join(&real.path, name),
        Err(_) => path.into(),
    }
}

impl Root {
    /// `tenant` is what `{folder}` stands for.
    fn new(path: String, folder: String, parents: &Parents, tenant: &str) -> Root {
        let mut offer = None;
        if let Some(mut namespace) = parents.namespace.clone() {
            namespace.value = namespace.value.replace("{folder}", tenant);
            offer = Some(Arc::new(Offer {
                namespace,
                root: path.clone(),
                is_by_wildcard: parents.path.contains('*'),
            }));
        }
        if parents.namespaces.is_none() && parents.kinds.is_none() {
            return Root {
                path,
                folder,
                fence: None,
                offer,
            };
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
            folder,
            fence: Some(Arc::new(fence)),
            offer,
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
        if !may_hold_inputs || !self.matches(name) {
            return None;
        }
        Some(&name[self.prefix.len()..name.len() - self.suffix.len()])
    }

    fn matches(&self, name: &str) -> bool {
        !name.starts_with('.') && wildcard(&format!("{}*{}", self.prefix, self.suffix), name)
    }

    /// Whether it is `above/*`, which cannot be mistyped once `above` is found.
    fn takes_whole_folder(&self) -> bool {
        self.prefix.is_empty() && self.suffix.is_empty() && self.below.is_empty()
    }
}
