//! Finds the manifests below a path.

use std::collections::BTreeSet;

use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, Resolved, Tree, is_within, join};

/// The YAML and JSON files at or below `root`, by their real paths. A file that is named outright is always taken.
pub fn files_below(
    tree: &dyn Tree,
    root: &str,
    skip: &dyn Fn(&str) -> bool,
    problems: &mut Vec<Problem>,
) -> Vec<String> {
    let mut files = Vec::new();
    // Links can lead to one place twice, or in a circle.
    let mut seen = BTreeSet::new();
    let mut pending = vec![resolve_root(tree, root)];
    while let Some(next) = pending.pop() {
        let Resolved { path, entry } = match next {
            Ok(resolved) => resolved,
            Err(problem) => {
                problems.push(problem);
                continue;
            }
        };
        if skip(&path) || !seen.insert(path.clone()) {
            continue;
        }
        match entry {
            Entry::File => files.push(path),
            Entry::Folder => pending.extend(entries_to_visit(tree, &path, skip)),
            Entry::Link(_) | Entry::Other => {
                let message = format!("`{path}` is neither a file nor a folder");
                problems.push(Problem::new(Code::Io, message).hint("add it to `exclude`"));
            }
        }
    }
    files.sort();
    files
}

/// All in a folder but what is hidden or skipped, and the files that are no manifests.
fn entries_to_visit(
    tree: &dyn Tree,
    folder: &str,
    skip: &dyn Fn(&str) -> bool,
) -> Vec<Result<Resolved, Problem>> {
    let entries = match tree.list(folder) {
        Ok(entries) => entries,
        Err(error) => return vec![Err(Problem::io("read", folder, &error))],
    };
    let mut to_visit = Vec::new();
    for (name, entry) in entries {
        let path = join(folder, &name);
        if name.starts_with('.') || skip(&path) {
            continue;
        }
        let resolved = match entry {
            Entry::Link(_) => tree::resolve(tree, &path),
            _ => Ok(Resolved { path, entry }),
        };
        let is_file = resolved
            .as_ref()
            .is_ok_and(|resolved| resolved.entry == Entry::File);
        // Kustomize also reads a `Kustomization` with no extension.
        if !is_file || is_manifest_name(&name) || name == "Kustomization" {
            to_visit.push(resolved);
        }
    }
    to_visit
}

/// beget.yaml may name a path above itself. A link may not lead there.
pub(super) fn resolve_root(tree: &dyn Tree, path: &str) -> Result<Resolved, Problem> {
    if is_within(path, "") {
        return tree::resolve(tree, path);
    }
    match tree.entry(path) {
        Ok(Some(entry @ (Entry::File | Entry::Folder))) => Ok(Resolved {
            path: path.into(),
            entry,
        }),
        Ok(None) => Err(tree::missing(tree, path, path)),
        _ => tree::resolve(tree, path),
    }
}

pub fn is_manifest_name(name: &str) -> bool {
    let Some((_, extension)) = name.rsplit_once('.') else {
        return false;
    };
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}
