//! Finds the same change in many objects.

use std::collections::HashMap;
use std::slice::Chunks;
use std::sync::Arc;

use rayon::prelude::*;

use super::gather::gather;
use super::lines::places::{self, Places};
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
    let mut fields = EditedFields::of(changes, &edited, detail);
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
    /// Where it enters its list, if the variants leave that out.
    place: Option<Box<Place>>,
}

/// In a brief report, an item that enters many lists folds even where its neighbours differ.
struct Place {
    exact: String,
    general: String,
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
    fn of(changes: &[Change], edited: &[usize], detail: Detail) -> EditedFields {
        let mut all = EditedFields::default();
        for batch in edited.chunks(BATCH_SIZE) {
            let fields: Vec<EditedField<Variant>> = batch
                .par_iter()
                .flat_map_iter(|index| edited_fields(&changes[*index], *index, detail))
                .collect();
            for field in fields {
                let general = all.intern(field.general);
                let exact = all.intern(field.exact);
                all.fields.push(EditedField {
                    change: field.change,
                    exact,
                    general,
                    place: field.place,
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
        let bundle_key = |index: &usize| match lumps.get(index) {
            Some(lump) => BundleKey::Lump {
                example: lump.example,
            },
            None if self.uses[self.chosen[*index]] >= LEAST_FOLDED => {
                BundleKey::Alike(self.chosen[*index])
            }
            None => BundleKey::Object {
                change: self.fields[*index].change,
            },
        };
        let mut bundles = Vec::new();
        for indexes in gather(0..self.fields.len(), bundle_key) {
            let fields: Vec<&EditedField<VariantId>> =
                indexes.iter().map(|index| &self.fields[*index]).collect();
            let mut bundle = Bundle {
                members: fields.iter().map(|field| field.change).collect(),
                ..Bundle::default()
            };
            bundle.members.dedup();
            match bundle_key(&indexes[0]) {
                BundleKey::Lump { example } => {
                    let holder = changes[fields[0].change].id();
                    let mut lines = self.variants[fields[0].exact].lines.to_vec();
                    places_of(&fields, changes).write(&mut lines);
                    bundle.lines.extend(lumps[&example].group.remark(holder));
                    bundle.lines.extend(lines);
                    bundle.is_abridged = true;
                }
                BundleKey::Alike(id) => {
                    bundle.lines = self.variants[id].lines.to_vec();
                    bundle.is_abridged = places_of(&fields, changes).write(&mut bundle.lines);
                }
                BundleKey::Object { .. } => {
                    bundle.lines = fields
                        .iter()
                        .flat_map(|field| self.own_lines(field))
                        .collect();
                }
            }
            bundles.push(bundle);
        }
        bundles
    }

    fn own_lines(&self, field: &EditedField<VariantId>) -> Vec<Line> {
        let mut lines = self.variants[field.exact].lines.to_vec();
        if let Some(place) = &field.place {
            places::mark(&mut lines, &place.exact);
        }
        lines
    }
}

/// With placeholders, if that makes them fewer.
fn places_of<'a>(fields: &[&EditedField<VariantId>], changes: &'a [Change]) -> Places<'a> {
    let mut exact = Places::default();
    let mut general = Places::default();
    for field in fields {
        if let Some(place) = &field.place {
            let holder = changes[field.change].id();
            exact.add(&place.exact, holder);
            general.add(&place.general, holder);
        }
    }
    if general.count() < exact.count() {
        general
    } else {
        exact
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
    let mut bundles = Vec::new();
    for &index in edited {
        let fields = shown_fields(&changes[index], Detail::Full);
        bundles.push(Bundle {
            members: vec![index],
            lines: fields.into_iter().flat_map(|field| field.lines).collect(),
            is_abridged: false,
        });
    }
    bundles
}

fn edited_fields(change: &Change, index: usize, detail: Detail) -> Vec<EditedField<Variant>> {
    let mut fields = Vec::new();
    for ShownField { lines, place } in shown_fields(change, detail) {
        let place = place.map(|exact| Place {
            general: placeholders::in_text(change, &exact),
            exact,
        });
        fields.push(EditedField {
            change: index,
            general: Variant::new(change, placeholders::for_names(change, &lines)),
            exact: Variant::new(change, lines),
            place: place.map(Box::new),
        });
    }
    fields
}

#[derive(Default)]
struct ShownField {
    lines: Vec<Line>,
    /// Where it enters its list, if the lines leave that out.
    place: Option<String>,
}

/// A bare move or rename counts as one field with no lines.
fn shown_fields(change: &Change, detail: Detail) -> Vec<ShownField> {
    let mut fields = Vec::new();
    for (index, field) in change.fields().iter().enumerate() {
        let is_in_title = change.renamed_from().is_some() && field.path == "metadata.name".into();
        if is_in_title {
            continue;
        }
        let mut shown = ShownField::default();
        match detail {
            Detail::Brief => {
                shown.lines = lines::without_position(field, LongValues::Trimmed);
                shown.place = field.position.as_ref().map(places::describe);
            }
            Detail::Folded => shown.lines = lines::of_field(field, LongValues::Trimmed),
            Detail::Full => shown.lines = lines::of_field(field, LongValues::Whole),
        }
        shown.lines.extend(drift::remark_on_field(change, index));
        fields.push(shown);
    }
    if fields.is_empty() {
        fields.push(ShownField::default());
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
