//! The labels and annotations that change with each version of a chart, and that do nothing by themselves.

use crate::compare::{APP_VERSION_LABEL, CHART_LABELS, SelectedLabels};
use crate::diff::FieldChange;
use crate::value::Step;

/// The annotations in which generators of CRDs record their versions.
const GENERATOR_VERSIONS: [&str; 2] = [
    "controller-gen.kubebuilder.io/version",
    "operator.prometheus.io/version",
];
/// A checksum has at least as many hex digits as Adler-32 has.
const SHORTEST_CHECKSUM: usize = 8;

/// A label or an annotation of an object or of its template for pods or jobs.
pub struct Stamp<'a> {
    pub is_label: bool,
    pub key: &'a str,
}

impl<'a> Stamp<'a> {
    /// A claim's template does not count, since the server refuses any change to it.
    pub fn of(field: &'a FieldChange) -> Option<Stamp<'a>> {
        let [
            above @ ..,
            Step::Key(metadata),
            Step::Key(holder),
            Step::Key(key),
        ] = &field.path.0[..]
        else {
            return None;
        };
        let is_stamp = metadata == "metadata"
            && (holder == "labels" || holder == "annotations")
            && above.iter().all(leads_to_template);
        is_stamp.then_some(Stamp {
            is_label: holder == "labels",
            key,
        })
    }
}

fn leads_to_template(step: &Step) -> bool {
    match step {
        Step::Key(key) => matches!(key.as_str(), "spec" | "template" | "jobTemplate"),
        _ => false,
    }
}

pub fn is_churn(field: &FieldChange, selected: &SelectedLabels) -> bool {
    let Some(Stamp { is_label, key }) = Stamp::of(field) else {
        return false;
    };
    if is_label {
        return selected.is_idle(field);
    }
    CHART_LABELS.contains(&key)
        || key == APP_VERSION_LABEL
        || GENERATOR_VERSIONS.contains(&key)
        || is_checksum(key, field)
}

fn is_checksum(key: &str, field: &FieldChange) -> bool {
    let key = key.to_ascii_lowercase();
    if key.starts_with("checksum/") {
        return true;
    }
    let is_hex = |text: &str| {
        text.len() >= SHORTEST_CHECKSUM && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let mut values = field.before.iter().chain(&field.after);
    (key.contains("checksum") || key.contains("hash")) && values.all(|value| is_hex(value.text()))
}
