//! One entry for the matching blocks of several environments.

use std::collections::{BTreeMap, HashMap};

use super::Part;
use super::matching::Match;
use super::rows::{self, Column, Row, Variant};
use crate::compare::Change;
use crate::object::Id;
use crate::report::block::{LONGEST_LINE, MOST_BLOCK_LINES};
use crate::report::cut::kept_edits;
use crate::report::environments::{self, Names, within};
use crate::report::line_diff::SharedEnds;
use crate::report::lines::{Line, Sign};
use crate::report::phrases::{more, name_many};
use crate::report::placeholders::for_environment;
use crate::report::section::Entry;
use crate::text::{shorten, thousands};

/// What differs between environments is the last to be cut, so it has a limit of its own.
const MOST_DIFFERING_LINES: usize = 300;
/// If the objects are spread over the environments in more ways than this, they are only counted.
const MOST_SPREADS: usize = 4;
const MOST_NAMES: usize = 3;
/// A longer mark is not repeated on each line of a run.
const LONGEST_REPEATED_MARK: usize = 40;
/// How much is kept at either end of a long start that the variants of a line share.
const KEPT_OF_SHARED_START: usize = 60;

pub struct Merged<'a> {
    pub entry: Entry<'a>,
    pub is_abridged: bool,
}

pub fn entry<'a>(found: &Match<'a>) -> Merged<'a> {
    let members = found.parts.iter().flat_map(|part| &part.block.members);
    let mut merged = Merged {
        entry: Entry {
            sign: found.parts[0].block.sign,
            title: String::new(),
            members: members.copied().collect(),
            lines: Vec::new(),
        },
        is_abridged: false,
    };
    // A summary names its objects in its lines.
    let is_summary = found.parts[0].block.is_summary();
    if is_summary || has_the_same_objects(&found.parts) {
        merged.add_title_of_each(found);
    } else {
        merged.add_title_of_all(found);
    }
    let columns: Vec<Column> = found
        .parts
        .iter()
        .map(|part| Column {
            environment: part.environment(),
            lines: &part.block.lines,
        })
        .collect();
    merged.add_rows(rows::align(&columns), &found.environments);
    merged
}

/// A text with the environments for which it holds, unless those are all.
pub fn marked(variant: &Variant, among: &Names) -> String {
    if variant.environments.len() == among.len() {
        return variant.line.text.clone();
    }
    let mark = within(&variant.environments, among);
    format!("{}  [{mark}]", variant.line.text)
}

fn has_the_same_objects(parts: &[Part]) -> bool {
    let exact = super::objects(&parts[..1]);
    if parts.iter().all(|part| super::objects([part]) == exact) {
        return true;
    }
    let general = general_ids(&parts[0]);
    parts.iter().all(|part| general_ids(part) == general)
}

fn general_ids(part: &Part) -> Vec<String> {
    let ids = part
        .block
        .members
        .iter()
        .map(|change| change.id().in_full());
    let mut ids: Vec<String> = ids
        .map(|id| for_environment(&id, part.environment()))
        .collect();
    ids.sort();
    ids
}

/// One object, and the environments in which the entry holds for it.
struct Spread<'a> {
    change: &'a Change,
    environments: Names<'a>,
}

impl<'a> Merged<'a> {
    /// Titles may differ in an object's earlier name, or in its file.
    fn add_title_of_each(&mut self, found: &Match<'a>) {
        let parts = found.parts.iter();
        let titles = rows::variants(parts.map(|part| (part.environment(), part.block.title())));
        self.entry.title = marked(&titles[0], &found.environments);
        for other in &titles[1..] {
            self.remark(marked(other, &found.environments));
        }
    }

    fn add_title_of_all(&mut self, found: &Match<'a>) {
        let spreads = spreads(found);
        let mut all = found.parts[0].block.clone();
        all.members = spreads.iter().map(|spread| spread.change).collect();
        self.entry.title = all.title();

        let mut partial: BTreeMap<&Names, Vec<&Change>> = BTreeMap::new();
        for spread in &spreads {
            if spread.environments.len() < found.environments.len() {
                let changes = partial.entry(&spread.environments).or_default();
                changes.push(spread.change);
            }
        }
        if partial.len() > MOST_SPREADS {
            self.remark(count_in_each(&found.parts));
            self.is_abridged = true;
            return;
        }
        let mut partial: Vec<_> = partial.into_iter().collect();
        partial.sort_by_key(|(names, _)| environments::order(names));
        for (names, changes) in partial {
            let objects = match &changes[..] {
                [only] => only.id().to_string(),
                _ => name_many(&changes, MOST_NAMES),
            };
            let place = within(names, &found.environments);
            let only = if place.starts_with("in ") {
                "only "
            } else {
                ""
            };
            self.remark(format!("{only}{place}: {objects}"));
        }
    }

    fn add_rows(&mut self, mut rows: Vec<Row>, among: &Names) {
        let total: usize = rows.iter().map(Vec::len).sum();
        cut(&mut rows, among, self.entry.sign);
        let kept: usize = rows.iter().map(Vec::len).sum();
        for row in &mut rows {
            self.is_abridged |= shorten_lines(row);
        }
        let stretches = rows.split(Vec::is_empty).filter(|rows| !rows.is_empty());
        for (index, stretch) in stretches.enumerate() {
            if index > 0 {
                self.remark("…".into());
            }
            let variants: Vec<&Variant> = stretch.iter().flatten().collect();
            for run in variants.chunk_by(|a, b| a.environments == b.environments) {
                self.add_run(run, among);
            }
        }
        if kept < total {
            self.remark(format!("… and {}", more(total - kept, "line")));
            self.is_abridged = true;
        }
    }

    /// Lines that hold for the same environments.
    fn add_run(&mut self, run: &[&Variant], among: &Names) {
        let environments = &run[0].environments;
        if run.len() > 2 && environments.len() < among.len() {
            let mark = within(environments, among);
            if mark.len() > LONGEST_REPEATED_MARK {
                self.remark(format!("[the next {} lines: {mark}]", run.len()));
                let lines = run.iter().map(|variant| variant.line.clone());
                self.entry.lines.extend(lines);
                return;
            }
        }
        for variant in run {
            let line = variant.line.sign.line(marked(variant, among));
            self.entry.lines.push(line);
        }
    }

    fn remark(&mut self, text: String) {
        self.entry.lines.push(Sign::Remark.line(text));
    }
}

/// In the order in which the objects first appear.
fn spreads<'a>(found: &Match<'a>) -> Vec<Spread<'a>> {
    let mut spreads: Vec<Spread> = Vec::new();
    let mut positions: HashMap<&Id, usize> = HashMap::new();
    for part in &found.parts {
        for change in &part.block.members {
            let position = *positions.entry(change.id()).or_insert(spreads.len());
            if position == spreads.len() {
                spreads.push(Spread {
                    change,
                    environments: Names::new(),
                });
            }
            spreads[position].environments.insert(part.environment());
        }
    }
    spreads
}

fn count_in_each(parts: &[Part]) -> String {
    let numbers = parts.iter().map(|part| part.block.members.len());
    let least = thousands(numbers.clone().min().unwrap_or_default());
    let most = thousands(numbers.max().unwrap_or_default());
    if least == most {
        format!("each environment has {most} of these")
    } else {
        format!("each environment has {least} to {most} of these")
    }
}

/// Takes out what does not fit, which may leave a row empty. The lines with the fewest variants are kept first, as
/// the odd one out is among those.
fn cut(rows: &mut [Row], among: &Names, sign: Sign) {
    let (mut common, mut differing): (Vec<&mut Row>, Vec<&mut Row>) = rows
        .iter_mut()
        .partition(|row| row[0].environments.len() == among.len());
    if common.len() > MOST_BLOCK_LINES {
        let lines: Vec<Line> = common.iter().map(|row| row[0].line.clone()).collect();
        let kept = if sign == Sign::Changed {
            kept_edits(&lines, MOST_BLOCK_LINES)
        } else {
            (0..MOST_BLOCK_LINES - 1).collect()
        };
        for (index, row) in common.iter_mut().enumerate() {
            if !kept.contains(&index) {
                row.clear();
            }
        }
    }
    differing.sort_by_key(|row| row.len());
    let mut room = MOST_DIFFERING_LINES;
    for row in differing {
        // The rarest variants are at the end.
        let surplus = row.len().saturating_sub(room);
        row.drain(..surplus);
        room -= row.len();
    }
}

/// Cuts long lines so that their difference stays in sight. Says whether it cut anything.
fn shorten_lines(row: &mut Row) -> bool {
    let is_long = |line: &Line| line.text.chars().count() > LONGEST_LINE;
    if !row.iter().any(|variant| is_long(&variant.line)) {
        return false;
    }
    let texts: Vec<Vec<char>> = row
        .iter()
        .map(|variant| variant.line.text.chars().collect())
        .collect();
    let others = texts[1..].iter();
    let shared_starts = others.map(|text| SharedEnds::of(&texts[0], text).start);
    let shared = shared_starts.min().unwrap_or(0);
    for (variant, text) in row.iter_mut().zip(&texts) {
        if shared > 2 * KEPT_OF_SHARED_START {
            let start = String::from_iter(&text[..KEPT_OF_SHARED_START]);
            let rest = String::from_iter(&text[shared - KEPT_OF_SHARED_START..]);
            variant.line.text = format!("{start}…{rest}");
        }
        variant.line.text = shorten(&variant.line.text, LONGEST_LINE);
    }
    true
}
