//! The fields in which new objects of one name differ. An example or a summary would hide those.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use crate::compare::Change;
use crate::report::block::ChangeBlock;
use crate::report::fold::LEAST_FOLDED;
use crate::report::gather::gather;
use crate::report::lines::{Line, Sign};
use crate::report::phrases::{more, name_some};
use crate::report::shown::Successions;
use crate::report::{odd_ones, placeholders, wrap};
use crate::text::{listing, shorten};
use crate::value::{FieldPath, Step, Value, from_json};
use crate::yaml;

/// What at most one in this many objects has is rare.
const RARITY: usize = 3;
/// Of fewer values that all differ, none looks odd.
const LEAST_FOR_PATTERN: usize = 13;
const MOST_BLOCKS: usize = 12;
const MOST_LINES: usize = 8;
const MOST_NAMES: usize = 3;
const LONGEST_VALUE: usize = 200;
/// Of more values than this in one field, only the first few are named.
const MOST_VALUES: usize = 12;
const LONGEST_LISTED_VALUE: usize = 100;
const LONGEST_LINE: usize = 200;
/// How many objects are parsed at a time. Equal texts are then kept once, so this bounds the memory.
const BATCH_SIZE: usize = 256;

#[derive(Default)]
pub struct Differences<'a> {
    /// A block for each way in which some members stand out, the rarest first.
    pub odd_ones: Vec<ChangeBlock<'a>>,
    /// Remarks on the fields in which too many differ for any to stand out.
    pub spread: Vec<Line>,
}

pub fn compare<'a>(members: &[&'a Change], successions: &Successions<'a>) -> Differences<'a> {
    if members.len() < LEAST_FOLDED {
        return Differences::default();
    }
    let census = Census::of(members, successions);
    Differences {
        odd_ones: odd_blocks(members, &census),
        spread: census.spread(),
    }
}

fn odd_blocks<'a>(members: &[&'a Change], census: &Census) -> Vec<ChangeBlock<'a>> {
    let mut oddities: BTreeMap<usize, Vec<Oddity>> = BTreeMap::new();
    for oddity in census.rare_values().into_iter().chain(census.gaps()) {
        oddities.entry(oddity.member).or_default().push(oddity);
    }
    let mut outliers = Vec::new();
    for (member, oddities) in oddities {
        outliers.push(Outlier::new(members[member], oddities));
    }
    let mut ways = gather(outliers, |outlier| outlier.general_lines());
    ways.sort_by_key(|way| way[0].oddities[0].company);
    let left_out = ways.split_off(ways.len().min(MOST_BLOCKS));
    let mut blocks: Vec<ChangeBlock> = ways.iter().map(|way| block_of_way(way)).collect();
    if !left_out.is_empty() {
        blocks.push(block_of_rest(left_out.into_iter().flatten().collect()));
    }
    blocks
}

/// A scalar, an empty collection or one line of a text, with its texts either as strings or by their ids.
struct Leaf<T> {
    path: T,
    /// The path without saying which item of a list.
    field: T,
    /// The same for the mapping that holds the field.
    holder: T,
    value: T,
    /// The field with its value.
    exact: T,
    /// The same, with placeholders for the object's own names in the value.
    general: T,
}

/// A position in `Census::texts`.
type TextId = usize;

/// The leaves of each member, and how many members have each.
#[derive(Default)]
struct Census {
    leaves: Vec<Vec<Leaf<TextId>>>,
    texts: Vec<String>,
    ids: HashMap<String, TextId>,
    /// By `Leaf::exact` and by `Leaf::general`.
    with_value: HashMap<TextId, usize>,
    with_field: HashMap<TextId, usize>,
}

#[derive(Clone, Copy)]
struct Sighting<'c> {
    member: usize,
    leaf: &'c Leaf<TextId>,
}

/// Something that a member has or lacks, unlike most.
struct Oddity<'c> {
    member: usize,
    field: &'c str,
    line: Line,
    /// How many members stand out in this field.
    company: usize,
}

struct Outlier<'a, 'c> {
    change: &'a Change,
    /// The rarest first. Never empty.
    oddities: Vec<Oddity<'c>>,
}

impl Census {
    fn of<'a>(members: &[&'a Change], successions: &Successions<'a>) -> Census {
        let mut census = Census::default();
        for batch in members.chunks(BATCH_SIZE) {
            let all_leaves: Vec<Vec<Leaf<String>>> = batch
                .par_iter()
                .map(|change| leaves_of(change, successions))
                .collect();
            for leaves in all_leaves {
                census.add_member(leaves);
            }
        }
        census
    }

    fn add_member(&mut self, leaves: Vec<Leaf<String>>) {
        let mut interned = Vec::new();
        for leaf in leaves {
            interned.push(Leaf {
                path: self.intern(leaf.path),
                field: self.intern(leaf.field),
                holder: self.intern(leaf.holder),
                value: self.intern(leaf.value),
                exact: self.intern(leaf.exact),
                general: self.intern(leaf.general),
            });
        }
        for value in values_in(&interned) {
            *self.with_value.entry(value).or_default() += 1;
        }
        for field in leaves_by_field(&interned).into_keys() {
            *self.with_field.entry(field).or_default() += 1;
        }
        self.leaves.push(interned);
    }

    fn intern(&mut self, text: String) -> TextId {
        if let Some(id) = self.ids.get(&text) {
            return *id;
        }
        let id = self.texts.len();
        self.texts.push(text.clone());
        self.ids.insert(text, id);
        id
    }

    fn is_rare(&self, members: usize) -> bool {
        members * RARITY <= self.leaves.len()
    }

    /// A leaf keeps its object's names, unless more members share it without them.
    fn commoner_form(&self, leaf: &Leaf<TextId>) -> TextId {
        if self.with_value[&leaf.general] > self.with_value[&leaf.exact] {
            leaf.general
        } else {
            leaf.exact
        }
    }

    /// The leaves that a fitting number of members share, by field.
    fn sightings(&self, fits: impl Fn(usize) -> bool) -> BTreeMap<TextId, Vec<Sighting<'_>>> {
        let mut by_field: BTreeMap<TextId, Vec<Sighting>> = BTreeMap::new();
        for (member, leaves) in self.leaves.iter().enumerate() {
            for leaf in leaves {
                if !fits(self.with_value[&self.commoner_form(leaf)]) {
                    continue;
                }
                // Each member may have keys of its own in a mapping, as it may have values.
                let is_own_key = self.with_field[&leaf.field] == 1;
                let field = if is_own_key { leaf.holder } else { leaf.field };
                let sightings = by_field.entry(field).or_default();
                sightings.push(Sighting { member, leaf });
            }
        }
        by_field
    }

    /// The values of each field on which the members do not agree.
    fn spread(&self) -> Vec<Line> {
        let total = self.leaves.len();
        let mut by_field = self.sightings(|members| !self.is_rare(total - members));
        by_field.retain(|_, sightings| !self.is_rare(count_members(sightings)));
        let mut lines = Vec::new();
        for (field, sightings) in by_field.iter().take(MOST_LINES) {
            let field = &self.texts[*field];
            let values = self.list_values(field, sightings);
            let sentence = format!("they differ in {field}: {values}");
            for (index, part) in wrap(&sentence, LONGEST_LINE).into_iter().enumerate() {
                let indent = if index == 0 { "" } else { "  " };
                lines.push(Sign::Remark.line(format!("{indent}{part}")));
            }
        }
        if by_field.len() > MOST_LINES {
            let rest = more(by_field.len() - MOST_LINES, "field");
            lines.push(Sign::Remark.line(format!("they differ in {rest}")));
        }
        lines
    }

    fn list_values(&self, field: &str, sightings: &[Sighting]) -> String {
        let prefix = format!("{field}: ");
        let mut forms = BTreeSet::new();
        for sighting in sightings {
            forms.insert(self.commoner_form(sighting.leaf));
        }
        let mut values = Vec::new();
        for form in forms {
            let text = &self.texts[form];
            // A key of a member's own keeps its path.
            let value = text.strip_prefix(&prefix).unwrap_or(text);
            values.push(shorten(value, LONGEST_LISTED_VALUE));
        }
        let most = if values.len() > MOST_VALUES {
            MOST_NAMES
        } else {
            MOST_VALUES
        };
        listing(values.into_iter(), most)
    }

    /// The values that few members have, in the fields where the others agree.
    fn rare_values(&self) -> Vec<Oddity<'_>> {
        let by_field = self.sightings(|members| self.is_rare(members));
        let mut oddities = Vec::new();
        for mut sightings in by_field.into_values() {
            if !self.is_rare(count_members(&sightings)) {
                let mut odd = self.in_longer_lists(&sightings);
                let longer: HashSet<usize> = odd.iter().map(|one| one.member).collect();
                sightings.retain(|one| !longer.contains(&one.member));
                odd.extend(self.out_of_pattern(&sightings));
                sightings = odd;
            }
            let company = count_members(&sightings);
            for Sighting { member, leaf } in sightings {
                let value = shorten(&self.texts[leaf.value], LONGEST_VALUE);
                oddities.push(Oddity {
                    member,
                    field: &self.texts[leaf.field],
                    line: Sign::Added.line(format!("{}: {value}", self.texts[leaf.path])),
                    company,
                });
            }
        }
        oddities
    }

    /// Where each member has values of its own, those of the few that have more of them, such as one more subject.
    fn in_longer_lists<'c>(&self, sightings: &[Sighting<'c>]) -> Vec<Sighting<'c>> {
        let lists: Vec<&[Sighting]> = sightings.chunk_by(|a, b| a.member == b.member).collect();
        let mut lengths: Vec<usize> = lists.iter().map(|list| list.len()).collect();
        lengths.sort_unstable();
        let usual = lengths[lengths.len() / 2];
        if !self.is_rare(lengths.iter().filter(|length| **length != usual).count()) {
            return Vec::new();
        }
        let longer = lists.into_iter().filter(|list| list.len() > usual);
        longer.flatten().copied().collect()
    }

    /// Where each member has a value of its own, those that do not look like the others'.
    fn out_of_pattern<'c>(&self, sightings: &[Sighting<'c>]) -> Vec<Sighting<'c>> {
        if sightings.len() < LEAST_FOR_PATTERN {
            return Vec::new();
        }
        let mut lines = Vec::new();
        for sighting in sightings {
            lines.push([Sign::Added.line(&self.texts[sighting.leaf.value])]);
        }
        let entries: Vec<&[Line]> = lines.iter().map(|line| &line[..]).collect();
        let groups = odd_ones::group(&entries, 1);
        let others = sightings.len() - groups[0].members.len();
        if others * RARITY > sightings.len() {
            return Vec::new();
        }
        let mut odd = Vec::new();
        for group in groups {
            if group.members.len() < LEAST_FOLDED {
                odd.extend(group.members.iter().map(|index| sightings[*index]));
            }
        }
        odd
    }

    /// The values and the fields that few members lack.
    fn gaps(&self) -> Vec<Oddity<'_>> {
        let total = self.leaves.len();
        let is_usual = |members: usize| members < total && self.is_rare(total - members);
        // Each with its field.
        let mut usual_values: BTreeMap<TextId, TextId> = BTreeMap::new();
        let mut usual_fields = BTreeSet::new();
        for leaf in self.leaves.iter().flatten() {
            let value = self.commoner_form(leaf);
            if is_usual(self.with_value[&value]) {
                usual_values.insert(value, leaf.field);
            }
            if is_usual(self.with_field[&leaf.field]) {
                usual_fields.insert(leaf.field);
            }
        }
        for field in usual_values.values() {
            usual_fields.remove(field);
        }
        let mut oddities = Vec::new();
        for (member, leaves) in self.leaves.iter().enumerate() {
            let values = values_in(leaves);
            let fields = leaves_by_field(leaves);
            for (value, field) in &usual_values {
                // The value that it has instead says enough.
                let is_replaced = match fields.get(field).map(Vec::as_slice) {
                    Some([only]) => self.is_rare(self.with_value[&self.commoner_form(only)]),
                    _ => false,
                };
                if !values.contains(value) && !is_replaced {
                    let company = total - self.with_value[value];
                    oddities.push(self.gap(member, *field, *value, company));
                }
            }
            for field in &usual_fields {
                if !fields.contains_key(field) {
                    let company = total - self.with_field[field];
                    oddities.push(self.gap(member, *field, *field, company));
                }
            }
        }
        oddities
    }

    fn gap(&self, member: usize, field: TextId, missing: TextId, company: usize) -> Oddity<'_> {
        let missing = shorten(&self.texts[missing], LONGEST_VALUE);
        Oddity {
            member,
            field: &self.texts[field],
            line: Sign::Remark.line(format!("lacks {missing}")),
            company,
        }
    }
}

fn values_in(leaves: &[Leaf<TextId>]) -> HashSet<TextId> {
    let mut values = HashSet::new();
    for leaf in leaves {
        values.insert(leaf.exact);
        values.insert(leaf.general);
    }
    values
}

fn leaves_by_field(leaves: &[Leaf<TextId>]) -> HashMap<TextId, Vec<&Leaf<TextId>>> {
    let mut by_field: HashMap<TextId, Vec<_>> = HashMap::new();
    for leaf in leaves {
        by_field.entry(leaf.field).or_default().push(leaf);
    }
    by_field
}

fn count_members(sightings: &[Sighting]) -> usize {
    let members: HashSet<usize> = sightings.iter().map(|one| one.member).collect();
    members.len()
}

/// Without the name and the namespace, which a title has.
fn leaves_of<'a>(change: &'a Change, successions: &Successions<'a>) -> Vec<Leaf<String>> {
    let mut object = successions.value(change);
    if let Some(metadata) = object.get_mut("metadata") {
        metadata.remove("name");
        metadata.remove("namespace");
    }
    let mut leaves = Vec::new();
    add_leaves(change, &mut FieldPath::default(), &object, &mut leaves);
    leaves.retain(|leaf| leaf.path != "metadata");
    leaves
}

fn add_leaves(change: &Change, path: &mut FieldPath, tree: &Value, leaves: &mut Vec<Leaf<String>>) {
    for (key, value) in tree.entries() {
        path.0.push(Step::Key(key.clone()));
        add_leaves(change, path, value, leaves);
        path.0.pop();
    }
    for (index, item) in tree.items().iter().enumerate() {
        path.0.push(match item["name"].as_str() {
            Some(name) => Step::Item(format!("name={name}").into()),
            None => Step::Index(index),
        });
        add_leaves(change, path, item, leaves);
        path.0.pop();
    }
    if tree.text().starts_with('{')
        && let Ok(json) = from_json(tree.text().as_bytes())
    {
        add_leaves(change, path, &json, leaves);
    } else if tree.text().contains('\n') {
        for line in tree.text().lines() {
            leaves.push(leaf(change, path, line.into()));
        }
    } else if tree.is_scalar() {
        leaves.push(leaf(change, path, yaml::emit_scalar(tree)));
    } else if tree.entries().is_empty() && tree.items().is_empty() {
        leaves.push(leaf(change, path, tree.to_string()));
    }
}

fn leaf(change: &Change, path: &FieldPath, value: String) -> Leaf<String> {
    let mut keys = path.clone();
    keys.0.retain(|step| matches!(step, Step::Key(_)));
    let field = keys.to_string();
    keys.0.pop();
    Leaf {
        path: path.to_string(),
        holder: keys.to_string(),
        exact: format!("{field}: {value}"),
        general: format!("{field}: {}", placeholders::in_text(change, &value)),
        field,
        value,
    }
}

impl<'a, 'c> Outlier<'a, 'c> {
    fn new(change: &'a Change, mut oddities: Vec<Oddity<'c>>) -> Outlier<'a, 'c> {
        oddities.sort_by_key(|oddity| oddity.company);
        Outlier { change, oddities }
    }

    fn lines(&self) -> Vec<Line> {
        self.oddities.iter().map(|one| one.line.clone()).collect()
    }

    fn general_lines(&self) -> Vec<Line> {
        placeholders::for_names(self.change, &self.lines())
    }
}

/// For outliers that have the same lines but for their names.
fn block_of_way<'a>(way: &[Outlier<'a, '_>]) -> ChangeBlock<'a> {
    let mut lines = way[0].lines();
    if way.iter().any(|outlier| outlier.lines() != lines) {
        lines = way[0].general_lines();
    }
    if lines.len() > MOST_LINES {
        let rest = lines.split_off(MOST_LINES - 1);
        lines.push(Sign::Remark.line(format!("… and {}", more(rest.len(), "line"))));
    }
    block(way, lines)
}

fn block_of_rest<'a>(outliers: Vec<Outlier<'a, '_>>) -> ChangeBlock<'a> {
    let oddities = outliers.iter().flat_map(|outlier| &outlier.oddities);
    let fields: BTreeSet<&str> = oddities.map(|oddity| oddity.field).collect();
    let fields = listing(fields.into_iter().map(String::from), MOST_NAMES);
    block(&outliers, vec![Sign::Remark.line(format!("in {fields}"))])
}

fn block<'a>(outliers: &[Outlier<'a, '_>], lines: Vec<Line>) -> ChangeBlock<'a> {
    let members: Vec<&Change> = outliers.iter().map(|outlier| outlier.change).collect();
    let heading = format!("{}, unlike the others", name_some(&members, MOST_NAMES));
    ChangeBlock::summary(Sign::Added, heading, members, lines)
}
