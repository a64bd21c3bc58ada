//! The copy of a chart that Helm is given.

use std::collections::BTreeSet;
use std::io;

use super::chart::Files;
use super::pins::{Clock, Pins};
use super::role::Role;
use super::survey::DEEPEST_ARCHIVE;
use super::{archive, values_schema};
use crate::value::Value;

const PRELUDE: &str = include_str!("prelude.tpl");

/// All that makes the copy differ from the chart.
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a> {
    pub clock: Clock,
    /// Whether the chart is shown the next patch release of Helm.
    pub is_other_helm: bool,
    /// Whether `.Release.Revision` is that of a later upgrade.
    pub is_later_revision: bool,
    pub is_upgrade: bool,
    pub checks_values: bool,
    /// How many Helm is given.
    pub api_versions: usize,
    pub loose_actions: &'a BTreeSet<String>,
}

impl Changes<'_> {
    pub fn apply(&self, files: &mut Files) -> io::Result<()> {
        let depth = self.rewrite(files, 0)?;
        // Helm runs the template with the longest path first.
        let path = format!("templates/{}beget", "z/".repeat(depth));
        files.insert(path, self.prelude().into_bytes());
        Ok(())
    }

    /// Gives the most parts that any path has, through the archives.
    fn rewrite(&self, files: &mut Files, archives_around: usize) -> io::Result<usize> {
        files.retain(|path, bytes| Role::of(path) != Role::Schema || self.keeps_schema(bytes));
        let mut most_parts = 0;
        for (path, bytes) in files {
            let mut parts = path.split('/').count();
            match Role::of(path) {
                Role::Template => edit_text(bytes, |text| self.pins().apply(text)),
                Role::Crds => edit_text(bytes, without_source_comments),
                Role::Archive if archives_around < DEEPEST_ARCHIVE => {
                    // Helm will say what is wrong with it, unless it is ignored.
                    if let Ok(mut inner) = archive::unpack(bytes) {
                        parts += self.rewrite(&mut inner, archives_around + 1)?;
                        *bytes = archive::pack(&inner)?;
                    }
                }
                _ => {}
            }
            most_parts = most_parts.max(parts);
        }
        Ok(most_parts)
    }

    fn keeps_schema(&self, schema: &[u8]) -> bool {
        self.checks_values && !values_schema::is_remote(schema)
    }

    fn pins(&self) -> Pins {
        Pins {
            clock: self.clock,
            has_loose_actions: !self.loose_actions.is_empty(),
        }
    }

    fn prelude(&self) -> String {
        let mut pairs = Vec::new();
        for action in self.loose_actions {
            let words: Vec<&str> = action.split_ascii_whitespace().collect();
            pairs.push(literal(&words.join(" ")));
            pairs.push(literal(&self.pins().apply(action)));
        }
        PRELUDE
            .replace("%CLOCK%", self.clock.expression())
            .replace("%API_VERSIONS%", &self.api_versions.to_string())
            .replace("%IS_OTHER_HELM%", &self.is_other_helm.to_string())
            .replace("%IS_LATER_REVISION%", &self.is_later_revision.to_string())
            .replace("%IS_UPGRADE%", &self.is_upgrade.to_string())
            .replace("%LOOSE_ACTIONS%", &pairs.join(" "))
    }
}

/// A string in JSON is one in Go too.
fn literal(text: &str) -> String {
    Value::from(text).to_string()
}

/// Bytes that are not UTF-8 stay as they are, unless the text needs an edit.
fn edit_text(bytes: &mut Vec<u8>, edit: impl Fn(&str) -> String) {
    let text = String::from_utf8_lossy(bytes);
    let edited = edit(&text);
    if edited != text {
        *bytes = edited.into_bytes();
    }
}

/// CRDs that were made by `helm template` would pass for the output of templates.
fn without_source_comments(text: &str) -> String {
    text.replace("\n# Source: ", "\n# source: ")
}
