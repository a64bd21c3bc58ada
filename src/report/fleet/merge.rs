//! One entry for the matching blocks of several environments.

use super::matching::Match;
use super::rows::{self, Column, Row};
use super::unshown::{self, AllSuccessions};
use super::{Part, layout, marks, members};
use crate::report::added_removed::FOR_EXAMPLE;
use crate::report::block::MOST_BLOCK_LINES;
use crate::report::cut::kept_edits;
use crate::report::environments::Names;
use crate::report::lines::{Line, Sign};
use crate::report::phrases::more;
use crate::report::placeholders::for_names;
use crate::report::section::Entry;

/// What differs between environments is the last to be cut, so it has a limit of its own.
const MOST_DIFFERING_LINES: usize = 400;
/// How many differences are taken from texts that the entry does not show.
const MOST_UNSHOWN: usize = 4;

pub struct Merged<'a> {
    pub entry: Entry<'a>,
    pub is_abridged: bool,
}

pub fn entry<'a>(found: &Match<'a>, successions: &AllSuccessions<'a>) -> Merged<'a> {
    let first = &found.parts[0].block;
    let among = &found.environments;
    let members = found.parts.iter().flat_map(|part| &part.block.members);
    let mut merged = Merged {
        entry: Entry {
            sign: first.sign,
            title: String::new(),
            members: members.copied().collect(),
            lines: Vec::new(),
        },
        is_abridged: false,
    };
    // A summary names its objects in its lines.
    if first.is_summary() || members::are_the_same(&found.parts) {
        merged.add_title_of_each(found);
    } else {
        merged.add_title_of_all(found);
    }
    let mut rows = aligned_lines(&found.parts);
    let unshown = unshown::differences(found, &rows, successions);
    let mut cut_lines = cut_differing(&mut rows, among);
    if !first.is_summary() {
        cut_lines += cut_common(&mut rows, among, first.sign);
    }
    merged.add_rows(rows, among);
    if cut_lines > 0 {
        merged.remark(format!("… and {}", more(cut_lines, "line")));
        merged.is_abridged = true;
    }
    merged.add_unshown(unshown, among);
    merged
}

impl<'a> Merged<'a> {
    /// Titles may differ in an object's earlier name, or in its file.
    fn add_title_of_each(&mut self, found: &Match<'a>) {
        let parts = found.parts.iter();
        let titles = rows::variants(parts.map(|part| (part.environment(), part.block.title())));
        let mut titles = marks::texts(titles, &found.environments).into_iter();
        self.entry.title = titles.next().unwrap_or_default();
        for other in titles {
            self.remark(other);
        }
    }

    fn add_title_of_all(&mut self, found: &Match<'a>) {
        let members = members::of(found);
        let mut all = found.parts[0].block.clone();
        all.members = members.iter().map(|member| member.change).collect();
        self.entry.title = all.title();
        let remarks = members::remarks(&members, found);
        self.is_abridged |= remarks.is_abridged;
        for sentence in remarks.sentences {
            self.remark(sentence);
        }
    }

    /// An empty row is one that was cut.
    fn add_rows(&mut self, rows: Vec<Row>, among: &Names) {
        let mut stretches: Vec<Vec<Row>> = vec![Vec::new()];
        for row in rows {
            match stretches.last_mut() {
                Some(stretch) if !row.is_empty() => stretch.push(row),
                _ => stretches.push(Vec::new()),
            }
        }
        stretches.retain(|stretch| !stretch.is_empty());
        for (index, stretch) in stretches.into_iter().enumerate() {
            if index > 0 {
                self.remark("…".into());
            }
            let marked = marks::lines(stretch, among);
            self.entry.lines.extend(marked.lines);
            self.is_abridged |= marked.is_cut;
        }
    }

    fn add_unshown(&mut self, mut rows: Vec<Row>, among: &Names) {
        if rows.is_empty() {
            return;
        }
        let left_out = rows.split_off(rows.len().min(MOST_UNSHOWN));
        self.remark("the environments also differ in:".into());
        self.add_rows(rows, among);
        if !left_out.is_empty() {
            self.remark(format!("  … and {}", more(left_out.len(), "line")));
            self.is_abridged = true;
        }
    }

    fn remark(&mut self, text: String) {
        self.entry.lines.push(Sign::Remark.line(text));
    }
}

fn aligned_lines<'a>(parts: &[Part<'a>]) -> Vec<Row<'a>> {
    let all_lines = if parts[0].block.sign == Sign::Changed {
        layout::even_lines(parts)
    } else {
        lines_of_whole_objects(parts)
    };
    rows::align(&Column::zip(
        parts.iter().map(Part::environment),
        &all_lines,
    ))
}

fn lines_of_whole_objects(parts: &[Part]) -> Vec<Vec<Line>> {
    let example = parts[0].block.first().id();
    let is_one_example = parts.iter().all(|part| part.block.first().id() == example);
    let mut all_lines = Vec::new();
    for part in parts {
        let block = &part.block;
        if block.is_folded() && !block.is_summary() && !is_one_example {
            all_lines.push(example_without_names(part));
        } else {
            all_lines.push(block.lines.clone());
        }
    }
    all_lines
}

/// That environments take different tenants for their example is no difference between them.
fn example_without_names(part: &Part) -> Vec<Line> {
    let mut lines = for_names(part.block.first(), &part.block.lines);
    for line in &mut lines {
        if line.sign == Sign::Remark && line.text.starts_with(FOR_EXAMPLE) {
            line.text = "for example, the first in each environment:".into();
        }
    }
    lines
}

/// Empties the rows that all environments share, beyond the size of a block. Gives their number.
fn cut_common(rows: &mut [Row], among: &Names, sign: Sign) -> usize {
    let mut common: Vec<&mut Row> = rows.iter_mut().collect();
    common.retain(|row| is_common(row, among));
    if common.len() <= MOST_BLOCK_LINES {
        return 0;
    }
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
    common.len() - kept.len()
}

/// The same for the other rows. Those with the fewest variants are kept first, as the odd one out is among them.
fn cut_differing(rows: &mut [Row], among: &Names) -> usize {
    let mut differing: Vec<&mut Row> = rows.iter_mut().collect();
    differing.retain(|row| !is_common(row, among));
    differing.sort_by_key(|row| row.len());
    let mut room = MOST_DIFFERING_LINES;
    let mut cut_lines = 0;
    for row in differing {
        // The rarest variants are at the end.
        let surplus = row.len().saturating_sub(room);
        row.drain(..surplus);
        room -= row.len();
        cut_lines += surplus;
    }
    cut_lines
}

fn is_common(row: &Row, among: &Names) -> bool {
    matches!(&row[..], [only] if only.environments.len() == among.len())
}
