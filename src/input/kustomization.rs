//! A kustomization among the inputs is skipped, but only if that loses nothing.

use std::collections::{BTreeMap, BTreeSet};

use crate::problem::{Code, Problem};
use crate::tree::{Tree, is_within, join, normalize, split, table_has_folder};
use crate::value::{FieldPath, Value};
use crate::yaml;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "kustomization"];

/// The keys that change no object.
const HARMLESS_KEYS: [&str; 4] = ["apiVersion", "kind", "metadata", "resources"];

/// Takes the kustomizations out of a table of input files, and reports each that does more than list them.
pub(super) fn remove_all<T>(
    tree: &dyn Tree,
    files: &mut BTreeMap<String, T>,
    problems: &mut Vec<Problem>,
) {
    let paths: Vec<String> = files
        .keys()
        .filter(|path| is_kustomization(path))
        .cloned()
        .collect();
    for path in &paths {
        files.remove(path);
    }
    for path in &paths {
        if let Err(found) = check_file(tree, path, files) {
            problems.extend(found);
        }
    }
}

pub fn is_kustomization(path: &str) -> bool {
    let (_, name) = split(path);
    FILE_NAMES
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

fn check_file<T>(
    tree: &dyn Tree,
    path: &str,
    files: &BTreeMap<String, T>,
) -> Result<(), Vec<Problem>> {
    let bytes = tree
        .read(path)
        .map_err(|error| Problem::io("read", path, &error))?;
    let document = yaml::read_one(path, &bytes)?;
    let (folder, _) = split(path);
    check(&document.value, folder, files).map_err(|problem| vec![document.source.place(problem)])
}

fn check<T>(
    kustomization: &Value,
    folder: &str,
    files: &BTreeMap<String, T>,
) -> Result<(), Problem> {
    check_keys(kustomization)?;
    let resources: Vec<String> = kustomization["resources"]
        .items()
        .iter()
        .map(|resource| normalize(&join(folder, resource.text())))
        .collect();
    check_resources_are_inputs(&resources, folder, files)?;
    check_inputs_are_resources(&resources, folder, files)
}

fn check_keys(kustomization: &Value) -> Result<(), Problem> {
    for (key, _) in kustomization.entries() {
        if !HARMLESS_KEYS.contains(&key.as_str()) {
            let message = format!("the effect of `{key}` would be lost");
            let hint = "beget reads the files themselves; use `patches` or `kustomize` in beget.yaml, or a KustomizeBase";
            return Err(Problem::new(Code::Kustomization, message)
                .key(key.as_str())
                .hint(hint));
        }
    }
    Ok(())
}

fn check_resources_are_inputs<T>(
    resources: &[String],
    folder: &str,
    files: &BTreeMap<String, T>,
) -> Result<(), Problem> {
    for (index, resource) in resources.iter().enumerate() {
        let holds_inputs = files.contains_key(resource) || table_has_folder(files, resource);
        if !holds_inputs || !is_within(resource, folder) {
            let message = "this resource is not an input beside the kustomization";
            return Err(Problem::new(Code::Kustomization, message)
                .field(FieldPath::from("resources").index(index))
                .hint("beget would not read it; move it here, or remove the line"));
        }
    }
    Ok(())
}

fn check_inputs_are_resources<T>(
    resources: &[String],
    folder: &str,
    files: &BTreeMap<String, T>,
) -> Result<(), Problem> {
    let resources: BTreeSet<&str> = resources.iter().map(String::as_str).collect();
    let prefix = join(folder, "");
    let files_in_folder = files
        .range(prefix.clone()..)
        .map(|(file, _)| file)
        .take_while(|file| file.starts_with(&prefix));
    for file in files_in_folder {
        if !is_listed(file, &resources) {
            let message =
                format!("this kustomization leaves out `{file}`, which beget would render");
            return Err(Problem::new(Code::Kustomization, message)
                .key("resources")
                .hint("list it, `exclude` it in beget.yaml, or delete the kustomization"));
        }
    }
    Ok(())
}

/// Whether the file, or a folder above it, is a resource.
fn is_listed(file: &str, resources: &BTreeSet<&str>) -> bool {
    let mut folders_above = file.match_indices('/').map(|(end, _)| &file[..end]);
    resources.contains(file) || folders_above.any(|folder| resources.contains(folder))
}
