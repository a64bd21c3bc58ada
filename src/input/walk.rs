//! Finds the input files. Whatever might hold a parent is either read or reported.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Fence;
use crate::config::{self, Environment, Parents};
use crate::pattern::wildcard;
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, Tree, is_within, join, normalize, split};
use crate::yaml;

/// A path to read, and the limits on what is below it.
type Root = (String, Option<Arc<Fence>>);

/// The files, each with the fences of the tenants' folders that it is in.
pub fn input_files(
    tree: &dyn Tree,
    environment: &Environment,
    output: &str,
    problems: &mut Vec<Problem>,
) -> Vec<(String, Vec<Arc<Fence>>)> {
    let is_other = |path: &str| {
        let holds_crds = environment.crds.iter().any(|(crds, _)| {
            crds == path && !environment.parents.iter().any(|(own, _)| own.path == path)
        });
        path == config::FILE_NAME
            || is_within(path, output)
            || holds_crds
            || environment.exclude.is_match(path)
    };
    let mut files: BTreeMap<String, Vec<Arc<Fence>>> = BTreeMap::new();
    for (parents, place) in &environment.parents {
        let mut found = Vec::new();
        for (root, fence) in roots(tree, parents)
            .map_err(|problem| found.push(problem))
            .unwrap_or_default()
        {
            for file in files_below(tree, &root, &is_other, &mut found) {
                files.entry(file).or_default().extend(fence.clone());
            }
        }
        let explain = |problem: Problem| match problem.code {
            Code::MissingPath if problem.hint.is_none() => problem.hint(
                "Git keeps no empty folder; if this one is meant to be empty, put a .gitkeep in it",
            ),
            _ => problem,
        };
        problems.extend(
            found
                .into_iter()
                .map(|problem| place.blame(explain(problem))),
        );
    }
    let kustomizations: Vec<String> = files
        .keys()
        .filter(|path| is_kustomization(split(path).1))
        .cloned()
        .collect();
    kustomizations
        .iter()
        .for_each(|path| drop(files.remove(path)));
    for path in kustomizations {
        problems.extend(
            check_kustomization(tree, &path, &files)
                .err()
                .into_iter()
                .flatten(),
        );
    }
    files.into_iter().collect()
}

/// What an entry of `parents` names, with `*` expanded.
fn roots(tree: &dyn Tree, parents: &Parents) -> Result<Vec<Root>, Problem> {
    let fenced = |path: String, folder: &str| {
        let namespaces = parents.namespaces.as_ref().map(|all| {
            all.iter()
                .map(|one| one.replace("{folder}", folder))
                .collect()
        });
        let fence = Fence {
            holder: format!("`{path}`"),
            namespaces,
            kinds: parents.kinds.clone(),
        };
        (
            path,
            (fence.namespaces.is_some() || fence.kinds.is_some()).then(|| Arc::new(fence)),
        )
    };
    let Some((before, after)) = parents.path.split_once('*') else {
        return Ok(vec![fenced(parents.path.clone(), "")]);
    };
    let ((above, prefix), (suffix, below)) =
        (split(before), after.split_once('/').unwrap_or((after, "")));
    let real = follow(tree, above)?.0;
    let mut roots = Vec::new();
    for (name, entry) in tree
        .list(&real)
        .map_err(|error| Problem::io("read", above, &error))?
    {
        let is_input = entry != Entry::File || (below.is_empty() && is_manifest_name(&name));
        if name.starts_with('.') || !is_input || !wildcard(&format!("{prefix}*{suffix}"), &name) {
            continue;
        }
        if name.contains('*') {
            return Err(Problem::new(
                Code::Tenant,
                format!("`{}` has a `*` in its name", join(above, &name)),
            ));
        }
        let path = normalize(&join(&join(&real, &name), below));
        if below.is_empty() || tree.entry(&path).is_ok_and(|entry| entry.is_some()) {
            roots.push(fenced(path, &name[prefix.len()..name.len() - suffix.len()]));
        }
    }
    if roots.is_empty() && !(below.is_empty() && prefix.is_empty() && suffix.is_empty()) {
        return Err(Problem::new(
            Code::MissingPath,
            format!("`{}` matches nothing", parents.path),
        ));
    }
    Ok(roots)
}

/// beget.yaml may name a path above itself. A link may not lead there.
fn follow(tree: &dyn Tree, path: &str) -> Result<(String, Entry), Problem> {
    match tree.entry(path) {
        Ok(Some(entry @ (Entry::File | Entry::Folder))) if !is_within(path, "") => {
            Ok((path.into(), entry))
        }
        Ok(None) if !is_within(path, "") => Err(tree::missing(tree, path, path)),
        _ => tree::resolve(tree, path),
    }
}

/// The YAML and JSON files at or below `root`, by their real paths. A file that is named outright is always taken.
pub fn files_below(
    tree: &dyn Tree,
    root: &str,
    skip: &dyn Fn(&str) -> bool,
    problems: &mut Vec<Problem>,
) -> Vec<String> {
    let (mut files, mut seen, mut todo) = (Vec::new(), BTreeSet::new(), vec![follow(tree, root)]);
    while let Some(next) = todo.pop() {
        match next {
            Err(problem) => problems.push(problem),
            Ok((path, _)) if skip(&path) || !seen.insert(path.clone()) => {}
            Ok((path, Entry::File)) => files.push(path),
            Ok((folder, Entry::Folder)) => {
                let entries = tree
                    .list(&folder)
                    .map_err(|error| problems.push(Problem::io("read", &folder, &error)));
                for (name, entry) in entries.unwrap_or_default() {
                    let path = join(&folder, &name);
                    if name.starts_with('.') || skip(&path) {
                        continue;
                    }
                    let found = if let Entry::Link(_) = entry {
                        tree::resolve(tree, &path)
                    } else {
                        Ok((path, entry))
                    };
                    if is_manifest_name(&name)
                        || name == "Kustomization"
                        || !matches!(found, Ok((_, Entry::File)))
                    {
                        todo.push(found);
                    }
                }
            }
            Ok((path, _)) => problems.push(
                Problem::new(Code::Io, format!("`{path}` is neither a file nor a folder"))
                    .hint("add it to `exclude`"),
            ),
        }
    }
    files.sort();
    files
}

pub fn is_manifest_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, ending)| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|known| ending.eq_ignore_ascii_case(known))
    })
}

fn is_kustomization(name: &str) -> bool {
    ["kustomization.yaml", "kustomization.yml", "kustomization"]
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

/// A kustomization among the inputs may be skipped only if that loses nothing.
fn check_kustomization<T>(
    tree: &dyn Tree,
    path: &str,
    files: &BTreeMap<String, T>,
) -> Result<(), Vec<Problem>> {
    let document = yaml::read_one(
        path,
        &tree
            .read(path)
            .map_err(|error| Problem::io("read", path, &error))?,
    )?;
    let lost = |message: String, hint: &str| Problem::new(Code::Kustomization, message).hint(hint);
    let harmless = ["apiVersion", "kind", "metadata", "resources"];
    if let Some((key, _)) = document
        .value
        .entries()
        .iter()
        .find(|(key, _)| !harmless.contains(&key.as_str()))
    {
        let hint = "beget reads the files themselves; use `patches` or `kustomize` in beget.yaml, or a KustomizeBase";
        return Err(document
            .source
            .place(lost(format!("the effect of `{key}` would be lost"), hint).key(key.as_str()))
            .into());
    }
    let folder = split(path).0;
    let listed: Vec<String> = document.value["resources"]
        .items()
        .iter()
        .map(|entry| normalize(&join(folder, entry.text())))
        .collect();
    let holds_inputs = |entry: &String| {
        is_within(entry, folder)
            && (files.contains_key(entry) || tree::table_has_folder(files, entry))
    };
    if let Some(index) = listed.iter().position(|entry| !holds_inputs(entry)) {
        let problem = lost(
            "this resource is not an input beside the kustomization".into(),
            "beget would not read it; move it here, or remove the line",
        );
        return Err(document
            .source
            .place(problem.field(format!("resources[{index}]")))
            .into());
    }
    let listed: BTreeSet<&str> = listed.iter().map(String::as_str).collect();
    let is_listed = |file: &str| {
        listed.contains(file)
            || file
                .match_indices('/')
                .any(|(end, _)| listed.contains(&file[..end]))
    };
    let prefix = join(folder, "");
    match files
        .range(prefix.clone()..)
        .map(|(file, _)| file)
        .take_while(|file| file.starts_with(&prefix))
        .find(|file| !is_listed(file))
    {
        Some(file) => {
            let problem = lost(
                format!("this kustomization leaves out `{file}`, which beget would render"),
                "list it, `exclude` it in beget.yaml, or delete the kustomization",
            );
            Err(document.source.place(problem.key("resources")).into())
        }
        None => Ok(()),
    }
}
