//! The fields of a kustomization, and of its plugins' settings, that name a file or a folder.

use crate::value::Value;

const LISTS_OF_PLUGINS: [&str; 3] = ["generators", "transformers", "validators"];

/// What Kustomize reads a file or a folder for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Resource,
    Component,
    /// The settings of a built-in generator or transformer.
    Plugin,
    Patch,
    /// An env file of a `secretGenerator`.
    SecretEnv,
    Other,
}

pub struct Reference<'a> {
    pub field: &'a Value,
    pub path: &'a str,
    pub role: Role,
}

#[derive(Default)]
struct References<'a>(Vec<Reference<'a>>);

pub fn in_kustomization(kustomization: &Value) -> Vec<Reference<'_>> {
    let field = |name| field_of(kustomization, name);
    let mut found = References::default();
    found.add_all(field("resources"), Role::Resource);
    found.add_all(field("bases"), Role::Resource);
    found.add_all(field("components"), Role::Component);
    found.add_all(field("crds"), Role::Other);
    found.add_all(field("configurations"), Role::Other);
    found.add_paths_among_documents(field("patchesStrategicMerge"), Role::Patch);
    for list in LISTS_OF_PLUGINS {
        found.add_paths_among_documents(field(list), Role::Plugin);
    }
    found.add_path_of_each(field("patches"), Role::Patch);
    found.add_path_of_each(field("patchesJson6902"), Role::Patch);
    found.add_path_of_each(field("replacements"), Role::Other);
    found.add(&field("openapi")["path"], Role::Other);
    for generator in field("configMapGenerator").items() {
        found.add_generator(generator, Role::Other);
    }
    for generator in field("secretGenerator").items() {
        found.add_generator(generator, Role::SecretEnv);
    }
    found.0
}

/// They count from the folder of the kustomization that lists the plugin.
pub fn in_plugin(settings: &Value) -> Vec<Reference<'_>> {
    let field = |name| field_of(settings, name);
    let mut found = References::default();
    match settings["kind"].text() {
        "PatchTransformer" | "PatchJson6902Transformer" => found.add(field("path"), Role::Patch),
        "PatchStrategicMergeTransformer" => {
            found.add_paths_among_documents(field("paths"), Role::Patch);
        }
        "ReplacementTransformer" => found.add_path_of_each(field("replacements"), Role::Other),
        "ValueAddTransformer" => found.add(field("targetFilePath"), Role::Other),
        "ConfigMapGenerator" | "SecretGenerator" => found.add_generator(settings, Role::Other),
        _ => {}
    }
    found.0
}

/// The settings that a kustomization holds in place of a path.
pub fn inline_plugins(kustomization: &Value) -> Vec<&Value> {
    let mut inline = Vec::new();
    for list in LISTS_OF_PLUGINS {
        let items = field_of(kustomization, list).items();
        inline.extend(items.iter().filter(|item| is_document(item.text())));
    }
    inline
}

/// Kustomize takes a key in any case.
pub fn field_of<'a>(mapping: &'a Value, name: &str) -> &'a Value {
    let mut entries = mapping.entries().iter().rev();
    match entries.find(|(key, _)| key.eq_ignore_ascii_case(name)) {
        Some((_, value)) => value,
        None => &Value::Null,
    }
}

fn is_document(text: &str) -> bool {
    text.contains('\n') || text.trim_start().starts_with('{')
}

impl<'a> References<'a> {
    fn add(&mut self, field: &'a Value, role: Role) {
        let path = field.text();
        if !path.is_empty() {
            self.0.push(Reference { field, path, role });
        }
    }

    fn add_all(&mut self, list: &'a Value, role: Role) {
        for item in list.items() {
            self.add(item, role);
        }
    }

    fn add_paths_among_documents(&mut self, list: &'a Value, role: Role) {
        for item in list.items() {
            if !is_document(item.text()) {
                self.add(item, role);
            }
        }
    }

    fn add_path_of_each(&mut self, list: &'a Value, role: Role) {
        for item in list.items() {
            self.add(field_of(item, "path"), role);
        }
    }

    fn add_generator(&mut self, generator: &'a Value, role_of_envs: Role) {
        self.add_all(field_of(generator, "envs"), role_of_envs);
        self.add(field_of(generator, "env"), role_of_envs);
        for field in field_of(generator, "files").items() {
            let Some(entry) = field.as_str() else {
                continue;
            };
            self.0.push(Reference {
                field,
                path: entry.split_once('=').map_or(entry, |(_key, path)| path),
                role: Role::Other,
            });
        }
    }
}
