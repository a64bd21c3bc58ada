//! Finds the same change in many objects.

use std::collections::HashMap;
use std::slice::Chunks;
use std::sync::Arc;

use rayon::prelude::*;

use super::lines::{self, Line, LongValues, Sign};
use super::odd_ones::{self, Group};
use super::{Detail, drift, placeholders};
use crate::compare::{Action, Change};

/// Fewer objects than this are listed one by one.
pub const LEAST_FOLDED: usize = 3;
/// A field that changes in more rare ways than this is shown through examples.
const MOST_VARIANTS: usize = 12;
/// A way is rare if fewer than one in this many of the field's edits go that way.
const RARITY: usize = 5;
/// How many changes get their lines at a time. Equal lines are then kept once, so this bounds the memory.
const BATCH_SIZE: usize = 1024;

/// Lines that hold for each of some changes.
#[derive(Default)]
pub struct Bundle {
    /// Indexes of changes, in order.
    pub members: Vec<usize>,
    pub lines: Vec<Line>,
    /// Whether some of the lines are only an example.
    pub is_abridged: bool,
}

/// Every field of every edited object ends up in exactly one bundle. In a brief report, a bundle may only give an
/// example.
pub fn edits(changes: &[Change], detail: Detail) -> Vec<Bundle> {
    let edited: Vec<usize> = (0..changes.len())
        .filter(|index| changes[*index].difference.is_some())
        .collect();
    if detail == Detail::Full {
        return one_bundle_each(changes, &edited);
    }
    let mut fields = EditedFields::of(changes, &edited);
    fields.choose_variants();
    let lumps = if detail == Detail::Brief {
        fields.lumps()
    } else {
        Lumps::new()
    };
    merge_equal_members(fields.bundles(changes, &lumps))
}

/// All the members as one chunk if there are at least `least`, or else a chunk for each.
pub fn together_or_apart<T>(members: &[T], least: usize) -> Chunks<'_, T> {
    let size = if members.len() < least {
        1
    } else {
        members.len()
    };
    members.chunks(size)
}

/// One way in which a field changes. Edits fold if theirs are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    /// Tells a rename from a plain edit.
    action: Action,
    is_moved: bool,
    lines: Arc<[Line]>,
}

/// A position in `EditedFields::variants`.
type VariantId = usize;

/// The fields that are shown only through an example, by their positions in `EditedFields::fields`.
type Lumps = HashMap<usize, Lump>;

struct Lump {
    /// The position of the field that stands for the group.
    example: usize,
    group: Arc<Group>,
}

/// One changed field of one object, with its variants either as values or by their ids.
struct EditedField<V> {
    /// The index of the change.
    change: usize,
    exact: V,
    /// With placeholders for the object's own names.
    general: V,
}

/// What the variants of one field have in common.
#[derive(PartialEq, Eq, Hash)]
struct FieldKey<'a> {
    action: Action,
    is_moved: bool,
    /// `None` for a bare move or rename, as is the path.
    sign: Option<Sign>,
    path: Option<&'a str>,
}

/// The bundle that an edited field goes to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum BundleKey {
    /// With the edits of its field that look alike. One example stands for all.
    Lump { example: usize },
    /// With the other objects that change in the same way.
    Alike(VariantId),
    /// With the other fields of its object that fold with nothing.
    Object { change: usize },
}

/// Every changed field of a plan.
#[derive(Default)]
struct EditedFields {
    fields: Vec<EditedField<VariantId>>,
    variants: Vec<Variant>,
    ids: HashMap<Variant, VariantId>,
    /// For each field, the variant by which it folds.
    chosen: Vec<VariantId>,
    /// For each variant, how many fields fold by it.
    uses: Vec<usize>,
}

impl EditedFields {
    fn of(changes: &[Change], edited: &[usize]) -> EditedFields {
        let mut all = EditedFields::default();
        for batch in edited.chunks(BATCH_SIZE) {
            let fields: Vec<EditedField<Variant>> = batch
                .par_iter()
                .flat_map_iter(|index| edited_fields(&changes[*index], *index))
                .collect();
            for field in fields {
                let general = all.intern(field.general);
                let exact = all.intern(field.exact);
                all.fields.push(EditedField {
                    change: field.change,
                    exact,
                    general,
                });
            }
        }
        all
    }

    fn intern(&mut self, variant: Variant) -> VariantId {
        let unused = self.variants.len();
        let id = *self.ids.entry(variant.clone()).or_insert(unused);
        if id == unused {
            self.variants.push(variant);
        }
        id
    }

    /// A field keeps its object's names, unless it folds with more others without them.
    fn choose_variants(&mut self) {
        let exact_uses = self.count(self.fields.iter().map(|field| field.exact));
        let general_uses = self.count(self.fields.iter().map(|field| field.general));
        for field in &self.fields {
            if general_uses[field.general] > exact_uses[field.exact] {
                self.chosen.push(field.general);
            } else {
                self.chosen.push(field.exact);
            }
        }
        self.uses = self.count(self.chosen.iter().copied());
    }

    /// How often each variant is among `ids`.
    fn count(&self, ids: impl Iterator<Item = VariantId>) -> Vec<usize> {
        let mut counts = vec![0; self.variants.len()];
        for id in ids {
            counts[id] += 1;
        }
        counts
    }

    /// Groups the rare edits of each field that changes in very many ways. The odd ones among them get no lump.
    fn lumps(&self) -> Lumps {
        let mut by_field: HashMap<FieldKey, Vec<usize>> = HashMap::new();
        for (index, field) in self.fields.iter().enumerate() {
            let key = self.variants[field.general].field_key();
            by_field.entry(key).or_default().push(index);
        }
        let mut lumps = Lumps::new();
        for mut fields in by_field.into_values() {
            let total = fields.len();
            fields.retain(|index| self.uses[self.chosen[*index]] * RARITY < total);
            let entries: Vec<&[Line]> = fields.iter().map(|index| self.compared(*index)).collect();
            for group in odd_ones::group(&entries, MOST_VARIANTS) {
                if group.likeness.is_none() {
                    continue;
                }
                let example = fields[group.members[0]];
                let group = Arc::new(group);
                for member in &group.members {
                    let group = group.clone();
                    lumps.insert(fields[*member], Lump { example, group });
                }
            }
        }
        lumps
    }

    /// The lines by which a field is compared with others. One that folds with none goes without its object's names.
    fn compared(&self, index: usize) -> &[Line] {
        let chosen = self.chosen[index];
        if self.uses[chosen] > 1 {
            &self.variants[chosen].lines
        } else {
            &self.variants[self.fields[index].general].lines
        }
    }

    /// In the order of their first fields.
    fn bundles(&self, changes: &[Change], lumps: &Lumps) -> Vec<Bundle> {
        let mut bundles: Vec<Bundle> = Vec::new();
        let mut positions: HashMap<BundleKey, usize> = HashMap::new();
        for (index, field) in self.fields.iter().enumerate() {
            let chosen = self.chosen[index];
            let key = match lumps.get(&index) {
                Some(lump) => BundleKey::Lump {
                    example: lump.example,
                },
                None if self.uses[chosen] >= LEAST_FOLDED => BundleKey::Alike(chosen),
                None => BundleKey::Object {
                    change: field.change,
                },
            };
            let position = *positions.entry(key).or_insert(bundles.len());
            let is_first = position == bundles.len();
            if is_first {
                bundles.push(Bundle::default());
            }
            let bundle = &mut bundles[position];
            let exact_lines = &self.variants[field.exact].lines;
            match key {
                BundleKey::Lump { example } if is_first => {
                    let holder = changes[field.change].id();
                    bundle.lines.extend(lumps[&example].group.remark(holder));
                    bundle.is_abridged = true;
                    bundle.lines.extend_from_slice(exact_lines);
                }
                BundleKey::Alike(id) if is_first => {
                    bundle.lines.extend_from_slice(&self.variants[id].lines);
                }
                BundleKey::Lump { .. } | BundleKey::Alike(_) => {}
                BundleKey::Object { .. } => bundle.lines.extend_from_slice(exact_lines),
            }
            if bundle.members.last() != Some(&field.change) {
                bundle.members.push(field.change);
            }
        }
        bundles
    }
}

impl Variant {
    fn new(change: &Change, lines: Vec<Line>) -> Variant {
        Variant {
            action: change.action,
            is_moved: change.moved_from().is_some(),
            lines: lines.into(),
        }
    }

    /// The path is taken from the first line, where it has its placeholders.
    fn field_key(&self) -> FieldKey<'_> {
        let first = self.lines.first();
        FieldKey {
            action: self.action,
            is_moved: self.is_moved,
            sign: first.map(|line| line.sign),
            path: first.and_then(|line| line.text.split(": ").next()),
        }
    }
}

fn one_bundle_each(changes: &[Change], edited: &[usize]) -> Vec<Bundle> {
    edited
        .iter()
        .map(|index| Bundle {
            members: vec![*index],
            lines: lines_by_field(&changes[*index], LongValues::Whole).concat(),
            is_abridged: false,
        })
        .collect()
}

fn edited_fields(change: &Change, index: usize) -> Vec<EditedField<Variant>> {
    lines_by_field(change, LongValues::Trimmed)
        .into_iter()
        .map(|lines| EditedField {
            change: index,
            general: Variant::new(change, placeholders::for_names(change, &lines)),
            exact: Variant::new(change, lines),
        })
        .collect()
}

/// The lines of each changed field. A bare move or rename counts as one field with no lines.
fn lines_by_field(change: &Change, long_values: LongValues) -> Vec<Vec<Line>> {
    let mut fields = Vec::new();
    for (position, field) in change.fields().iter().enumerate() {
        let is_in_title = change.renamed_from().is_some() && field.path == "metadata.name".into();
        if !is_in_title {
            let mut lines = lines::of_field(field, long_values);
            lines.extend(drift::remark_on_field(change, position));
            fields.push(lines);
        }
    }
    if fields.is_empty() {
        fields.push(Vec::new());
    }
    fields
}

fn merge_equal_members(bundles: Vec<Bundle>) -> Vec<Bundle> {
    let mut merged: Vec<Bundle> = Vec::new();
    let mut positions: HashMap<Vec<usize>, usize> = HashMap::new();
    for bundle in bundles {
        if let Some(position) = positions.get(&bundle.members) {
            let earlier = &mut merged[*position];
            // What holds for all goes above an example, where it cannot be taken for a part of it.
            if earlier.is_abridged && !bundle.is_abridged {
                earlier.lines.splice(0..0, bundle.lines);
            } else {
                earlier.lines.extend(bundle.lines);
            }
            earlier.is_abridged |= bundle.is_abridged;
        } else {
            positions.insert(bundle.members.clone(), merged.len());
            merged.push(bundle);
        }
    }
    merged
}
