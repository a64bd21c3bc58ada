//! What has changed of one kind's logic: its entry in beget.yaml, and its files.

use std::path::Path;

use super::Versions;
use super::files::FileEdits;
use super::suspects::{Suspect, Suspects};
use super::traces::has_word_in;
use crate::compare::Cause;
use crate::config::{Engine, KindConfig};
use crate::logic::{Kind, ParentSchema};
use crate::object::{GroupKind, Id};
use crate::remote::{Lock, lock};
use crate::tree::{self, Entry, join, normalize, split};
use crate::value::FieldPath;

/// `kind` is the canary's if `is_canary`.
pub fn suspects(
    versions: &Versions,
    files: &FileEdits,
    of: &GroupKind,
    kind: &Kind,
    is_canary: bool,
) -> Suspects {
    let mut suspects = Suspects::default();
    let earlier = versions.earlier.kinds.get(of);
    let today = versions.definitions.environment.kinds.get(of);
    let (earlier, today) = match (earlier, today) {
        (Some(earlier), Some(today)) => (earlier, today),
        (None, None) => return suspects,
        _ => {
            suspects.add(Suspect::of_setting(key_of(of)));
            return suspects;
        }
    };
    for key in edited_keys(earlier, today) {
        if key != "ref" || !is_canary {
            suspects.add(Suspect::of_setting(key_of(of).key(key)));
        }
    }
    let pinned = today.revision.as_deref().filter(|_| !is_canary);
    if let Some(source) = &today.source {
        let pin_in = |tree| Lock::read(tree).ok()?.0.remove(&source.remote(pinned));
        if suspects.list.is_empty() && pin_in(files.earlier) != pin_in(files.today) {
            suspects.add_all(files.at(lock::FILE_NAME));
        }
        // An extension may be this repository's.
        for path in today
            .extension
            .iter()
            .flat_map(|extension| extension.files())
        {
            suspects.add_all(files.at(path).into_iter().map(Suspect::perhaps_unread));
        }
    } else if pinned.is_none() {
        add_files(versions, files, today, kind, &mut suspects);
        if let ParentSchema::Crd(_) = kind.schema {
            add_crd(versions, files, of, &mut suspects);
        }
    }
    // Nothing says what runs behind its URL.
    suspects.is_incomplete = matches!(today.engine, Engine::Webhook { start: None, .. });
    suspects
}

/// For a parent that has joined the `canary`, or has left it.
pub fn moved_by_canary(versions: &Versions, parent: &Id, is_canary: bool) -> Option<Suspect> {
    let earlier = versions.earlier.kinds.get(&parent.of)?;
    let today = versions.definitions.environment.kinds.get(&parent.of)?;
    let was_canary = earlier.canary.iter().any(|pattern| pattern.matches(parent));
    let has_moved =
        earlier.revision.is_some() && today.revision.is_some() && was_canary != is_canary;
    has_moved.then(|| Suspect::of_setting(key_of(&parent.of).key("canary")))
}

fn key_of(of: &GroupKind) -> FieldPath {
    FieldPath::from("kinds").key(&of.to_string())
}

/// Those that bear on the children.
fn edited_keys(earlier: &KindConfig, today: &KindConfig) -> Vec<&'static str> {
    let source = |kind: &KindConfig| kind.source.as_ref().map(|source| source.remote(None));
    let extension = |kind: &KindConfig| -> Vec<String> {
        let files = kind
            .extension
            .iter()
            .flat_map(|extension| extension.files());
        files.cloned().collect()
    };
    let engine = match today.engine {
        Engine::Builtin(_) | Engine::FluxKustomization | Engine::HelmRelease => "builtin",
        Engine::Starlark(_) => "starlark",
        Engine::Exec { .. } => "exec",
        Engine::Webhook { .. } => "webhook",
    };
    let keys = [
        (engine, earlier.engine != today.engine),
        ("controller", earlier.controller != today.controller),
        ("schema", earlier.schema != today.schema),
        ("extend", extension(earlier) != extension(today)),
        ("scope", earlier.scope != today.scope),
        ("keep", earlier.keep != today.keep),
        ("from", source(earlier) != source(today)),
        ("ref", earlier.revision != today.revision),
    ];
    let edited = keys.into_iter().filter(|(_, is_edited)| *is_edited);
    edited.map(|(key, _)| key).collect()
}

fn add_files(
    versions: &Versions,
    files: &FileEdits,
    config: &KindConfig,
    kind: &Kind,
    suspects: &mut Suspects,
) {
    let is_file = |path: &str| {
        tree::resolve(files.today, path).is_ok_and(|resolved| resolved.entry == Entry::File)
    };
    let mut paths = config.possible_files();
    paths.extend(kind.logic.files());
    paths.retain(|path| is_file(path));
    for path in paths {
        suspects.add_all(files.at(path));
    }
    let command = match &config.engine {
        Engine::Exec { command, .. } => &command[..],
        Engine::Webhook { start, .. } => start.as_deref().unwrap_or_default(),
        _ => &[],
    };
    for script in command.iter().filter(|word| is_file(word)) {
        for module in modules_beside(versions, files, &normalize(script)) {
            suspects.add_all(files.at(&module).into_iter().map(Suspect::perhaps_unread));
        }
    }
}

/// A program may import the files of its own language that are beside it, or in a folder there that it mentions,
/// unless they are another kind's.
fn modules_beside(versions: &Versions, files: &FileEdits, script: &str) -> Vec<String> {
    let kinds = versions.definitions.environment.kinds.values();
    let named: Vec<String> = kinds
        .flat_map(KindConfig::possible_files)
        .map(normalize)
        .collect();
    let Some(language) = Path::new(script).extension() else {
        return Vec::new();
    };
    let bytes = tree::read_inside(files.today, script).unwrap_or_default();
    let source = String::from_utf8_lossy(&bytes);
    let (top, _) = split(script);
    let mut folders = vec![top.to_owned()];
    let mut modules = Vec::new();
    while let Some(folder) = folders.pop() {
        for name in files.names_in(&folder) {
            let path = join(&folder, &name);
            if Path::new(&name).extension() == Some(language) && !named.contains(&path) {
                modules.push(path);
            } else if (folder != top || has_word_in(&source, &name))
                && matches!(files.today.entry(&path), Ok(Some(Entry::Folder)))
                && !(versions.is_ignored)(&path)
            {
                folders.push(path);
            }
        }
    }
    modules
}

/// It gives the parents their defaults.
fn add_crd(versions: &Versions, files: &FileEdits, of: &GroupKind, suspects: &mut Suspects) {
    for crds in &versions.definitions.environment.crds {
        for suspect in files.at(&crds.path) {
            let Cause::File { path, .. } = &suspect.cause else {
                continue;
            };
            let bytes = files.today.read(path).unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            if text.contains(of.kind.as_str()) && text.contains(of.group.as_str()) {
                suspects.add(suspect);
            }
        }
    }
}
