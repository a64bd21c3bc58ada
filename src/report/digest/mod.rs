//! Says in a line what would take pages as fields: a chart's new version, its churn, and the schema of a large CRD.

mod chart;
mod churn;
mod crd;
mod documents;
mod images;

use std::collections::BTreeMap;

use super::block::ShownBlock;
use super::lines::{self, LongValues};
use crate::compare::{Change, Difference};
use crate::diff::FieldChange;
use crate::plan::Plan;

pub use crd::is_large_crd;

pub struct Digest<'a> {
    pub blocks: Vec<ShownBlock<'a>>,
    /// The edits of which something is left to show.
    pub originals: Vec<&'a Change>,
    /// For each of those, a copy with only the fields that no block stands for.
    pub remainders: Vec<Change>,
}

/// A change with the fields that are still to be shown.
struct Edit<'a> {
    change: &'a Change,
    fields: Vec<&'a FieldChange>,
}

impl<'a> Digest<'a> {
    /// `None` if there is nothing to shorten.
    pub fn of(plan: &'a Plan) -> Option<Digest<'a>> {
        let mut families: BTreeMap<&str, Vec<Edit>> = BTreeMap::new();
        for change in &plan.changes {
            let fields = change.fields().iter().collect();
            let family = families.entry(&change.owner().path).or_default();
            family.push(Edit { change, fields });
        }
        let mut leads = Vec::new();
        let mut blocks = Vec::new();
        for family in families.values_mut() {
            let lead = chart::take_lead(family, &plan.selected_labels);
            let crds = crd::take_block(family, lead.is_some());
            blocks.extend(crds.map(ShownBlock::abridged));
            if let Some(lead) = lead {
                blocks.extend(documents::take_block(family).map(ShownBlock::abridged));
                leads.push(lead);
            }
        }
        blocks.extend(chart::blocks(leads));
        if blocks.is_empty() {
            return None;
        }
        let mut digest = Digest {
            blocks,
            originals: Vec::new(),
            remainders: Vec::new(),
        };
        for edit in families.into_values().flatten() {
            if let Some(remainder) = edit.remainder() {
                digest.originals.push(edit.change);
                digest.remainders.push(remainder);
            }
        }
        Some(digest)
    }
}

impl<'a> Edit<'a> {
    /// Takes fields out of those to be shown.
    fn take(&mut self, is_meant: impl Fn(&FieldChange) -> bool) -> Vec<&'a FieldChange> {
        self.fields
            .extract_if(.., |field| is_meant(field))
            .collect()
    }

    /// How many lines some of its fields would take.
    fn length(&self, is_meant: impl Fn(&FieldChange) -> bool) -> usize {
        let meant = self.fields.iter().filter(|field| is_meant(field));
        meant
            .map(|field| lines::of_field(field, LongValues::Trimmed).len())
            .sum()
    }

    fn remainder(&self) -> Option<Change> {
        let change = self.change;
        let difference = change.difference.as_ref()?;
        let is_said = self.fields.is_empty() && !difference.fields.is_empty();
        if is_said && change.moved_from().is_none() {
            return None;
        }
        Some(Change {
            action: change.action,
            object: change.object.clone(),
            risks: change.risks.clone(),
            difference: Some(Box::new(Difference {
                before: difference.before.clone(),
                fields: self.fields.iter().copied().cloned().collect(),
            })),
            explanations: None,
            drift: None,
        })
    }
}
