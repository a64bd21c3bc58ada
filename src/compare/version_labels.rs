//! The labels that a chart stamps with its version, and whether anything selects by them.

use std::collections::HashSet;

use rayon::prelude::*;

use super::Change;
use crate::diff::FieldChange;
use crate::rendered::{Family, Rendered, objects_in};
use crate::value::{Step, Value};

pub const CHART_LABELS: [&str; 2] = ["helm.sh/chart", "chart"];
pub const APP_VERSION_LABEL: &str = "app.kubernetes.io/version";

/// Those among the version labels that a selector in the environment asks for.
#[derive(Default)]
pub struct SelectedLabels(HashSet<Selected>);

#[derive(PartialEq, Eq, Hash)]
struct Selected {
    key: &'static str,
    /// `None` if the selector is anything but a plain match.
    value: Option<Value>,
}

impl SelectedLabels {
    /// It reads the environment only if such a label changes.
    pub(super) fn among(wanted: &Rendered, changes: &[Change]) -> SelectedLabels {
        let mut fields = changes.iter().flat_map(Change::fields);
        if !fields.any(|field| version_label(field).is_some()) {
            return SelectedLabels::default();
        }
        SelectedLabels(
            wanted
                .families
                .par_iter()
                .flat_map_iter(selected_in)
                .collect(),
        )
    }

    /// Whether a field is a version label that means nothing to any selector, before or after.
    pub fn is_idle(&self, field: &FieldChange) -> bool {
        let Some(key) = version_label(field) else {
            return false;
        };
        let values = [None, field.before.clone(), field.after.clone()];
        !values
            .into_iter()
            .any(|value| self.0.contains(&Selected { key, value }))
    }
}

fn version_label(field: &FieldChange) -> Option<&'static str> {
    match &field.path.0[..] {
        [.., Step::Key(holder), Step::Key(key)] if holder == "labels" => known(key),
        _ => None,
    }
}

fn known(key: &str) -> Option<&'static str> {
    let mut labels = CHART_LABELS.into_iter().chain([APP_VERSION_LABEL]);
    labels.find(|label| *label == key)
}

fn selected_in(family: &Family) -> Vec<Selected> {
    let mut selected = Vec::new();
    for file in &family.files.unpack().files {
        let has_selector = file.text.contains("elector") || file.text.contains("matchLabels");
        let has_label = file.text.contains("chart") || file.text.contains(APP_VERSION_LABEL);
        if !has_selector || !has_label || file.name.starts_with("customresourcedefinition") {
            continue;
        }
        for object in objects_in(&file.text) {
            collect(&object.value, false, &mut selected);
        }
    }
    selected
}

fn collect(tree: &Value, is_in_selector: bool, selected: &mut Vec<Selected>) {
    for item in tree.items() {
        collect(item, is_in_selector, selected);
    }
    if is_in_selector && let Some(key) = known(tree["key"].text()) {
        selected.push(Selected { key, value: None });
    }
    for (field, value) in tree.entries() {
        if is_in_selector && let Some(key) = known(field) {
            let value = Some(value.clone());
            selected.push(Selected { key, value });
        }
        let is_selector =
            field.ends_with("elector") || field.ends_with("electors") || field == "matchLabels";
        collect(value, is_in_selector || is_selector, selected);
    }
}
