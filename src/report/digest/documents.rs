//! The dashboards and alerts of a chart, whose changes would otherwise crowd out those of its workloads.

use std::collections::BTreeSet;

use super::Edit;
use crate::report::block::ChangeBlock;
use crate::report::lines::Sign;
use crate::text::{count, listing};
use crate::value::FieldPath;

/// While one parent's changes have no more lines than this, all are shown.
const MOST_LINES_OF_FAMILY: usize = 150;
const MOST_LINES_OF_DOCUMENT: usize = 6;
const MOST_PLACES: usize = 3;

/// A line for each long change to a document. What those lines stand for is taken out of the edits.
pub fn take_block<'a>(family: &mut [Edit<'a>]) -> Option<ChangeBlock<'a>> {
    let total: usize = family.iter().map(|edit| edit.length(|_| true)).sum();
    if total <= MOST_LINES_OF_FAMILY {
        return None;
    }
    let mut members = Vec::new();
    let mut lines = Vec::new();
    for edit in family {
        let change = edit.change;
        let Some(body) = body_of_document(edit) else {
            continue;
        };
        let length = edit.length(|field| field.path.starts_with(body));
        if length <= MOST_LINES_OF_DOCUMENT {
            continue;
        }
        let mut places = BTreeSet::new();
        for field in edit.take(|field| field.path.starts_with(body)) {
            let top = field.path.0.iter().take(2).cloned().collect();
            places.insert(FieldPath(top).to_string());
        }
        let places = listing(places.into_iter(), MOST_PLACES);
        let length = count(length, "line");
        lines.push(Sign::Changed.line(format!("{}: {length} in {places}", change.id())));
        members.push(change);
    }
    if members.is_empty() {
        return None;
    }
    let heading = "dashboards and alerts, summarised".into();
    Some(ChangeBlock::summary(Sign::Changed, heading, members, lines))
}

/// The field that holds the document. Any other ConfigMap may configure a workload, so it is shown.
fn body_of_document(edit: &Edit) -> Option<&'static str> {
    let change = edit.change;
    if !change.risks.is_empty() || change.difference.is_none() {
        return None;
    }
    let of = &change.id().of;
    if of.is("PrometheusRule.monitoring.coreos.com") || of.kind == "GrafanaDashboard" {
        return Some("spec");
    }
    if !of.is("ConfigMap") {
        return None;
    }
    let object = change.object.object();
    let mut labels = object.value.at("metadata.labels").entries().iter();
    labels
        .any(|(key, _)| key.contains("dashboard"))
        .then_some("data")
}
