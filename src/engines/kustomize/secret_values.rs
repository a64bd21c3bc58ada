//! Finds the values of the Secrets that a kustomization reads or generates, since Kustomize quotes them when it fails.

use std::collections::BTreeSet;

use super::FILE_NAMES;
use crate::secrets::{self, Values};
use crate::tree::{self, Entry, Tree, join};
use crate::value::Value;
use crate::yaml::{self, Duplicates};

/// What cannot be read is passed over. Kustomize has failed already, and says why.
pub fn values_below(tree: &dyn Tree, folder: &str) -> Values {
    let mut reader = Reader {
        tree,
        seen: BTreeSet::new(),
        values: Values::default(),
    };
    reader.follow(folder);
    reader.values
}

struct Reader<'a> {
    tree: &'a dyn Tree,
    seen: BTreeSet<String>,
    values: Values,
}

impl Reader<'_> {
    fn follow(&mut self, path: &str) {
        let Ok(resolved) = tree::resolve(self.tree, path) else {
            return;
        };
        if !self.seen.insert(resolved.path.clone()) {
            return;
        }
        if resolved.entry != Entry::Folder {
            self.values.add_secrets_in_text(&self.text(path));
            return;
        }
        for name in FILE_NAMES {
            let text = self.text(&join(&resolved.path, name));
            self.values.add_secrets_in_text(&text);
            for document in yaml::read_text(name, &text, Duplicates::Warn, &mut Vec::new()) {
                self.kustomization(&resolved.path, &document.value);
            }
        }
    }

    fn kustomization(&mut self, folder: &str, kustomization: &Value) {
        self.values.add_secrets_in(kustomization);
        for generator in kustomization["secretGenerator"].items() {
            for file in generator["files"].items() {
                self.generators_file(folder, file.text());
            }
            for file in generator["envs"].items() {
                self.generators_file(folder, file.text());
            }
            self.generators_file(folder, generator["env"].text());
        }
        for (_, list) in kustomization.entries() {
            for item in list.items() {
                let path = join(folder, item.as_str().unwrap_or(item["path"].text()));
                if secrets::is_secret_kind(item["target"]["kind"].text()) {
                    self.values.add_content(&self.text(&path));
                }
                self.follow(&path);
            }
        }
    }

    /// `entry` is a path, or `KEY=path`.
    fn generators_file(&mut self, folder: &str, entry: &str) {
        let path = entry.split_once('=').map_or(entry, |(_, path)| path);
        self.values.add_content(&self.text(&join(folder, path)));
    }

    fn text(&self, path: &str) -> String {
        let bytes = tree::read_inside(self.tree, path).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
