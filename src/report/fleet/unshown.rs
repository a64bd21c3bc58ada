//! What differs between environments in objects that an entry only sums up, or shows through an example.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Part;
use super::matching::Match;
use super::rows::{self, Column, Row};
use crate::compare::Change;
use crate::report::environments::Names;
use crate::report::lines::{self, Line, LongValues, Sign};
use crate::report::placeholders::{for_environment, for_parent};
use crate::report::shown::Successions;

/// Each environment's, by its name.
pub type AllSuccessions<'a> = HashMap<&'a str, Successions<'a>>;

/// Such lines, each after its object's name. Those with the fewest variants come first. A difference
/// is left out if `shown`, the entry's own rows, has the same words for the same environments.
pub fn differences<'a>(found: &Match<'a>, shown: &[Row], all: &AllSuccessions<'a>) -> Vec<Row<'a>> {
    if !found.parts.iter().any(lacks_lines) {
        return Vec::new();
    }
    let known = differing_words(shown, &found.environments);
    let mut seen: HashSet<Vec<(String, Names)>> = HashSet::new();
    let mut differences = Vec::new();
    for instances in instances_of_each_object(found) {
        let Instance { part, change } = instances[0];
        for mut row in differing_rows(&instances, all) {
            if is_told(&row, &known) {
                continue;
            }
            // Many tenants tend to differ in the same way.
            let general = row.iter().map(|variant| {
                let text = for_parent(change, &variant.line.text);
                (text, variant.environments.clone())
            });
            if !seen.insert(general.collect()) {
                continue;
            }
            let mut name = change.id().to_string();
            if instances[1].change.id() != change.id() {
                name = for_environment(&name, part.environment());
            }
            for variant in &mut row {
                variant.line.text = format!("  {name}: {}", variant.line.text.trim_start());
            }
            differences.push(row);
        }
    }
    differences.sort_by_key(Vec::len);
    by_turns(differences)
}

/// The sets of environments take turns, so that the many lines of one do not crowd out the only line of another.
fn by_turns(rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    let mut turns_taken: HashMap<Vec<Names>, usize> = HashMap::new();
    let mut by_turn: BTreeMap<usize, Vec<Row>> = BTreeMap::new();
    for row in rows {
        let sets = row.iter().map(|variant| variant.environments.clone());
        let turn = turns_taken.entry(sets.collect()).or_default();
        by_turn.entry(*turn).or_default().push(row);
        *turn += 1;
    }
    by_turn.into_values().flatten().collect()
}

fn lacks_lines(part: &Part) -> bool {
    let block = &part.block;
    match block.sign {
        Sign::Added => part.is_summarised || block.is_folded(),
        Sign::Changed => part.is_summarised,
        _ => false,
    }
}

/// An object in one of the environments.
#[derive(Clone, Copy)]
struct Instance<'a, 'p> {
    part: &'p Part<'a>,
    change: &'a Change,
}

/// Only the objects that several environments have.
fn instances_of_each_object<'a, 'p>(found: &'p Match<'a>) -> Vec<Vec<Instance<'a, 'p>>> {
    let mut by_id: BTreeMap<String, Vec<Instance>> = BTreeMap::new();
    for part in &found.parts {
        for change in &part.block.members {
            let instances = by_id.entry(change.id().in_full()).or_default();
            instances.push(Instance { part, change });
        }
    }
    let mut shared = Vec::new();
    let mut named_after_environment: BTreeMap<String, Vec<Instance>> = BTreeMap::new();
    for (id, instances) in by_id {
        if let [only] = instances[..] {
            let general = for_environment(&id, only.part.environment());
            let others = named_after_environment.entry(general).or_default();
            others.push(only);
        } else {
            shared.push(instances);
        }
    }
    shared.extend(named_after_environment.into_values());
    shared.retain(|instances| instances.len() > 1);
    shared
}

impl<'a> Instance<'a, '_> {
    /// What the block would say of this object alone.
    fn lines(self, all: &AllSuccessions<'a>) -> Vec<Line> {
        if self.part.block.sign == Sign::Added {
            let text = all[self.part.environment()].text(self.change);
            return lines::of_object(Sign::Added, &text);
        }
        let mut own = Vec::new();
        for field in self.change.fields() {
            // Its other fields are in other blocks.
            let path = field.path.to_string();
            let mut shown = self.part.block.lines.iter();
            if shown.any(|line| line.text.starts_with(&path)) {
                own.extend(lines::of_field(field, LongValues::Trimmed));
            }
        }
        own
    }
}

fn differing_rows<'a>(instances: &[Instance<'a, '_>], all: &AllSuccessions<'a>) -> Vec<Row<'a>> {
    let all_lines: Vec<Vec<Line>> = instances.iter().map(|one| one.lines(all)).collect();
    if all_lines.iter().all(|lines| *lines == all_lines[0]) {
        return Vec::new();
    }
    let mut rows = rows::align(&Column::zip(
        instances.iter().map(|one| one.part.environment()),
        &all_lines,
    ));
    rows.retain(|row| row[0].environments.len() < instances.len());
    // The lines below such a key say more.
    rows.retain(|row| !row[0].line.text.ends_with(':'));
    rows
}

/// For each environment, the words of its lines that not all the others have there.
fn differing_words<'r>(rows: &'r [Row], among: &Names) -> HashMap<&'r str, HashSet<&'r str>> {
    let mut by_environment: HashMap<&str, HashSet<&str>> = HashMap::new();
    for row in rows {
        if row[0].environments.len() == among.len() {
            continue;
        }
        for (variant, own) in row.iter().zip(own_words(row)) {
            for environment in &variant.environments {
                by_environment.entry(environment).or_default().extend(&own);
            }
        }
    }
    by_environment
}

fn is_told(row: &Row, known: &HashMap<&str, HashSet<&str>>) -> bool {
    let own = own_words(row);
    // Such lines differ in their punctuation or their order.
    if own.iter().all(HashSet::is_empty) {
        return false;
    }
    let nothing = HashSet::new();
    row.iter().zip(own).all(|(variant, own)| {
        let mut environments = variant.environments.iter();
        environments.all(|name| own.is_subset(known.get(name).unwrap_or(&nothing)))
    })
}

/// The words of each variant, without those that all of several have.
fn own_words<'r>(row: &'r Row) -> Vec<HashSet<&'r str>> {
    let mut all: Vec<HashSet<&str>> = Vec::new();
    for variant in row {
        let words = variant.line.text.split(|c: char| !c.is_alphanumeric());
        all.push(words.filter(|word| !word.is_empty()).collect());
    }
    if all.len() == 1 {
        return all;
    }
    let mut common = all[0].clone();
    common.retain(|word| all.iter().all(|words| words.contains(word)));
    all.iter().map(|words| words - &common).collect()
}
