//! Writes the editors' schemas, for `init` and `schema --for-editors`.

use std::collections::BTreeMap;
use std::path::Path;

use super::schema::as_json;
use crate::describe::Subject;
use crate::describe::editors::{self, FOLDER, MARK};
use crate::logic::ParentSchema;
use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::sys::disk::{self, Disk};
use crate::tree::{Entry, Tree, join, way_to};
use crate::value::{Value, from_json};
use crate::workspace::{Engines, ReadFrom, Workspace};

/// Gives how many kinds they describe. `root` is the folder of beget.yaml.
pub fn write_schemas(root: &Path, environment: Option<&str>) -> Result<usize, Vec<Problem>> {
    // No generator runs here, so there is nothing for --hermetic to refuse.
    let workspace = Workspace::open(root.into(), ReadFrom::Disk, Engines::All)?;
    let kinds = schemas_of_kinds(&workspace, environment)?;
    let count = kinds.len();
    let files = editors::files(kinds);
    let tree = Disk::open(root)?;
    for name in files.keys() {
        require_ours(&tree, &join(FOLDER, name))?;
    }
    for (name, schema) in &files {
        disk::replace(&root.join(FOLDER).join(name), as_json(schema).as_bytes())?;
    }
    delete_others(root, &tree, &files)?;
    Ok(count)
}

/// Deletes the schemas of kinds that have gone, and no file of someone else's.
fn delete_others(
    root: &Path,
    tree: &dyn Tree,
    wanted: &BTreeMap<String, Value>,
) -> Result<(), Problem> {
    let entries = tree
        .list(FOLDER)
        .map_err(|error| Problem::io("read", FOLDER, &error))?;
    for (name, _) in entries {
        let path = join(FOLDER, &name);
        if !wanted.contains_key(&name) && require_ours(tree, &path).is_ok() {
            std::fs::remove_file(root.join(&path))
                .map_err(|error| Problem::io("delete", &path, &error))?;
        }
    }
    Ok(())
}

/// Each is from the first environment that has the kind.
fn schemas_of_kinds(
    workspace: &Workspace,
    only: Option<&str>,
) -> Result<BTreeMap<GroupKind, Value>, Vec<Problem>> {
    let environments = match only {
        Some(name) => vec![workspace.config.environment(name)?],
        None => workspace.config.environments.iter().collect(),
    };
    let mut schemas = BTreeMap::new();
    for environment in environments {
        let loaded = workspace.load(environment);
        for (of, kind) in &loaded.definitions.kinds {
            if matches!(kind.schema, ParentSchema::Unloaded) && !loaded.problems.is_empty() {
                return Err(loaded.problems);
            }
            let subject = Subject {
                definitions: &loaded.definitions,
                inputs: &loaded.inputs,
                of,
                only_version: None,
            };
            if !schemas.contains_key(of)
                && let Some(schema) = subject.json_schema(kind)?
            {
                schemas.insert(of.clone(), schema);
            }
        }
    }
    Ok(schemas)
}

/// Refuses to write through a link, or over a file of someone else's.
fn require_ours(tree: &dyn Tree, path: &str) -> Result<(), Problem> {
    let cannot_read = |error| Problem::io("read", path, &error);
    for step in way_to(path) {
        let is_ours = match tree.entry(step).map_err(cannot_read)? {
            None => return Ok(()),
            Some(Entry::Folder) => step != path,
            Some(Entry::File) if step == path => {
                let content = tree.read(path).map_err(cannot_read)?;
                from_json(&content).is_ok_and(|schema| schema["$comment"] == MARK)
            }
            Some(_) => false,
        };
        if !is_ours {
            let message = format!("`{step}` is in the way, and beget did not write it");
            return Err(Problem::new(Code::ForeignFile, message).hint("move or delete it"));
        }
    }
    Ok(())
}
