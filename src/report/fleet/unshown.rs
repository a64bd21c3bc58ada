//! What differs between environments in new objects whose text an entry does not show.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::Part;
use super::matching::Match;
use super::rows::{self, Column, Row};
use crate::compare::Change;
use crate::report::environments::Names;
use crate::report::lines::{self, Line, Sign};
use crate::report::placeholders::{for_environment, for_parent};
use crate::report::shown::Successions;

/// Each environment's, by its name.
pub type AllSuccessions<'a> = HashMap<&'a str, Successions<'a>>;

/// Lines of the objects' texts, each after its object's name. Those with the fewest variants come first. A difference
/// is left out if `shown`, the entry's own rows, has the same words for the same environments.
pub fn differences<'a>(found: &Match<'a>, shown: &[Row], all: &AllSuccessions<'a>) -> Vec<Row<'a>> {
    if !found.parts.iter().all(lacks_text) {
        return Vec::new();
    }
    let known = differing_words(shown, &found.environments);
    let mut seen: HashSet<Vec<(String, Names)>> = HashSet::new();
    let mut differences = Vec::new();
    for copies in copies_of_each_object(found) {
        let (environment, change) = copies[0];
        for mut row in differing_rows(&copies, all) {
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
            if copies[1].1.id() != change.id() {
                name = for_environment(&name, environment);
            }
            for variant in &mut row {
                variant.line.text = format!("  {name}: {}", variant.line.text.trim_start());
            }
            differences.push(row);
        }
    }
    differences.sort_by_key(Vec::len);
    differences
}

fn lacks_text(part: &Part) -> bool {
    let block = &part.block;
    block.sign == Sign::Added && (block.is_summary() || block.is_folded() || block.lines.is_empty())
}

/// One object's change in each environment that has it.
type Copies<'a> = Vec<(&'a str, &'a Change)>;

/// Only the objects that several environments have.
fn copies_of_each_object<'a>(found: &Match<'a>) -> Vec<Copies<'a>> {
    let mut by_id: BTreeMap<String, Copies> = BTreeMap::new();
    for part in &found.parts {
        for change in &part.block.members {
            let copies = by_id.entry(change.id().in_full()).or_default();
            copies.push((part.environment(), change));
        }
    }
    let mut shared = Vec::new();
    let mut named_after_environment: BTreeMap<String, Copies> = BTreeMap::new();
    for (id, copies) in by_id {
        if let [(environment, _)] = copies[..] {
            let general = for_environment(&id, environment);
            let others = named_after_environment.entry(general).or_default();
            others.extend(copies);
        } else {
            shared.push(copies);
        }
    }
    shared.extend(named_after_environment.into_values());
    shared.retain(|copies| copies.len() > 1);
    shared
}

fn differing_rows<'a>(copies: &Copies<'a>, all: &AllSuccessions<'a>) -> Vec<Row<'a>> {
    let texts: Vec<String> = copies
        .iter()
        .map(|(environment, change)| all[environment].text(change))
        .collect();
    if texts.iter().all(|text| *text == texts[0]) {
        return Vec::new();
    }
    let files: Vec<Vec<Line>> = texts
        .iter()
        .map(|text| lines::of_object(Sign::Added, text))
        .collect();
    let columns: Vec<Column> = copies
        .iter()
        .zip(&files)
        .map(|((environment, _), lines)| Column { environment, lines })
        .collect();
    let mut rows = rows::align(&columns);
    rows.retain(|row| row[0].environments.len() < copies.len());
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
