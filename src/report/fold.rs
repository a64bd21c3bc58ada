//! Finds the same change in many objects.

use std::collections::HashMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::lines::{self, Line, Sign};
use crate::plan::{Action, Change};

/// Fewer objects than this are listed one by one.
pub const LEAST_FOLDED: usize = 3;
/// A field that changes in more ways than this is shown once for its rarer ones, with an example.
const MOST_VARIANTS: usize = 12;

/// Lines that hold for each of some changes.
pub struct Bundle {
    /// Indexes of changes, in order.
    pub members: Vec<usize>,
    pub lines: Vec<Line>,
}

/// What must be equal for two changes to fold: whether they are a rename or a move, and their lines.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key(Action, bool, Arc<[Line]>);

/// Every field of every edited object ends up in exactly one bundle. With `lump`, a bundle may only give an example.
pub fn edits(changes: &[Change], fold: bool, lump: bool) -> Vec<Bundle> {
    let edited = || {
        changes
            .iter()
            .enumerate()
            .filter(|(_, change)| change.difference.is_some())
    };
    if !fold {
        return edited()
            .map(|(index, change)| Bundle {
                members: vec![index],
                lines: parts(change, true).concat(),
            })
            .collect();
    }
    let (mut numbers, mut keys, mut atoms) = (HashMap::new(), Vec::new(), Vec::new());
    for batch in edited().collect::<Vec<_>>().chunks(1024) {
        let keyed = |(index, change): &(usize, &Change)| {
            let key =
                |lines: Vec<Line>| Key(change.action, change.moved_from().is_some(), lines.into());
            parts(change, false)
                .into_iter()
                .map(|lines| (*index, [key(anonymous(change, &lines)), key(lines)]))
                .collect::<Vec<_>>()
        };
        for (index, both) in batch.par_iter().flat_map_iter(keyed).collect::<Vec<_>>() {
            let mut number = |key: Key| {
                *numbers
                    .entry(key.clone())
                    .or_insert_with(|| (keys.len(), keys.push(key)).0)
            };
            let [general, exact] = both.map(&mut number);
            atoms.push(Atom {
                change: index,
                exact,
                general,
            });
        }
    }
    let (exact_sizes, general_sizes) = (
        sizes(atoms.iter().map(|atom| atom.exact), keys.len()),
        sizes(atoms.iter().map(|atom| atom.general), keys.len()),
    );
    let chosen = |atom: &Atom| {
        if general_sizes[atom.general] > exact_sizes[atom.exact] {
            atom.general
        } else {
            atom.exact
        }
    };
    let chosen_sizes = sizes(atoms.iter().map(chosen), keys.len());
    let varied = if lump {
        varied(&atoms, &keys, &chosen, &chosen_sizes)
    } else {
        HashMap::new()
    };
    // Folded atoms gather by their key, and the others by their object.
    let (mut bundles, mut places): (Vec<Bundle>, HashMap<(u8, usize), usize>) = Default::default();
    for atom in &atoms {
        let (place, shown) = match varied.get(&chosen(atom)) {
            Some(first) => ((0, *first), atom.exact),
            None if chosen_sizes[chosen(atom)] >= LEAST_FOLDED => ((1, chosen(atom)), chosen(atom)),
            None => ((2, atom.change), atom.exact),
        };
        let at = *places.entry(place).or_insert_with(|| {
            (
                bundles.len(),
                bundles.push(Bundle {
                    members: Vec::new(),
                    lines: Vec::new(),
                }),
            )
                .0
        });
        let bundle = &mut bundles[at];
        if place.0 == 0 && bundle.members.is_empty() {
            bundle.lines.push(Sign::Remark.line(format!(
                "the values differ; in {}:",
                changes[atom.change].id()
            )));
        }
        if place.0 == 2 || bundle.members.is_empty() {
            bundle.lines.extend(keys[shown].2.iter().cloned());
        }
        if bundle.members.last() != Some(&atom.change) {
            bundle.members.push(atom.change);
        }
    }
    merge_equal_members(bundles)
}

/// One changed field of one object, with the numbers of its two keys.
struct Atom {
    change: usize,
    exact: usize,
    /// With the object's own names taken out.
    general: usize,
}

fn sizes(numbers: impl Iterator<Item = usize>, keys: usize) -> Vec<usize> {
    let mut sizes = vec![0; keys];
    numbers.for_each(|number| sizes[number] += 1);
    sizes
}

/// The keys of fields that change in very many ways, each with the first key of its field. The commonest stay out.
fn varied(
    atoms: &[Atom],
    keys: &[Key],
    chosen: &dyn Fn(&Atom) -> usize,
    sizes: &[usize],
) -> HashMap<usize, usize> {
    let (mut by_field, mut seen): (HashMap<_, Vec<usize>>, _) =
        (HashMap::new(), vec![false; keys.len()]);
    for atom in atoms
        .iter()
        .filter(|atom| !std::mem::replace(&mut seen[chosen(atom)], true))
    {
        let Key(action, is_moved, lines) = &keys[atom.general];
        let field = lines
            .first()
            .map(|line| (line.sign, line.text.split(": ").next()));
        by_field
            .entry((action, is_moved, field))
            .or_default()
            .push(chosen(atom));
    }
    let lumped = |mut variants: Vec<usize>| {
        let total: usize = variants.iter().map(|key| sizes[*key]).sum();
        variants.retain(|key| sizes[*key] * 5 < total);
        variants
            .iter()
            .map(|key| (*key, variants[0]))
            .filter(|_| variants.len() > MOST_VARIANTS)
            .collect::<Vec<_>>()
    };
    by_field.into_values().flat_map(lumped).collect()
}

fn merge_equal_members(bundles: Vec<Bundle>) -> Vec<Bundle> {
    let (mut merged, mut places): (Vec<Bundle>, HashMap<Vec<usize>, usize>) = Default::default();
    for bundle in bundles {
        match *places.entry(bundle.members.clone()).or_insert(merged.len()) {
            at if at < merged.len() => merged[at].lines.extend(bundle.lines),
            _ => merged.push(bundle),
        }
    }
    merged
}

/// The lines of each changed field. A bare move or rename has one part with none.
fn parts(change: &Change, whole: bool) -> Vec<Vec<Line>> {
    let is_new_name = |field: &&crate::diff::FieldChange| {
        change.renamed_from().is_some() && field.path == "metadata.name".into()
    };
    let parts: Vec<Vec<Line>> = change
        .fields()
        .iter()
        .filter(|field| !is_new_name(field))
        .map(|field| lines::of_field(field, whole))
        .collect();
    if parts.is_empty() {
        vec![Vec::new()]
    } else {
        parts
    }
}

/// Lines with a placeholder for each whole word that is the name of the object, its namespace or its parent.
fn anonymous(change: &Change, lines: &[Line]) -> Vec<Line> {
    let (id, parent) = (
        change.id(),
        change
            .owner()
            .parent
            .as_ref()
            .map_or("", |parent| &parent.name),
    );
    let mut names = [
        (parent, "‹parent›"),
        (&id.namespace, "‹namespace›"),
        (&id.name, "‹name›"),
    ];
    names.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let replace = |line: &Line| {
        let (mut out, mut rest) = (String::with_capacity(line.text.len()), line.text.as_str());
        while let Some(first) = rest.chars().next() {
            let starts_word = |name: &str| {
                !name.is_empty()
                    && rest
                        .strip_prefix(name)
                        .is_some_and(|after| !after.starts_with(char::is_alphanumeric))
            };
            let word = rest
                .find(|c: char| !c.is_alphanumeric())
                .unwrap_or(rest.len())
                .max(first.len_utf8());
            let (taken, shown) = names
                .iter()
                .find(|(name, _)| starts_word(name))
                .map_or((word, &rest[..word]), |(name, mark)| (name.len(), mark));
            out.push_str(shown);
            rest = &rest[taken..];
        }
        line.sign.line(out)
    };
    lines.iter().map(replace).collect()
}
