//! Writes rows as lines. One that does not hold for all the environments says for which it does.

use super::rows::{Row, Variant};
use crate::report::block::LONGEST_LINE;
use crate::report::environments::{FEW, Names, within};
use crate::report::lines::line_diff::SharedEnds;
use crate::report::lines::{Line, Sign};
use crate::text::shorten;

/// Stands in a line for the part that is listed below it.
const GAP: &str = "‹differs›";
/// How long a line with several such parts may grow.
const WIDTH: usize = 100;
/// A longer mark is not repeated on each line of a run.
const LONGEST_REPEATED_MARK: usize = 40;
/// How much is kept at either end of a long start that the variants of a line share.
const KEPT_OF_SHARED_START: usize = 60;

#[derive(Default)]
pub struct Marked {
    pub lines: Vec<Line>,
    pub is_cut: bool,
}

/// No row may be empty.
pub fn lines(rows: Vec<Row>, among: &Names) -> Marked {
    let mut marked = Marked::default();
    let mut pending: Vec<Variant> = Vec::new();
    for mut row in rows {
        let template = take_template(&mut row);
        marked.is_cut |= shorten_lines(&mut row);
        let Some(template) = template else {
            pending.extend(row);
            continue;
        };
        let mut template = vec![template];
        marked.is_cut |= shorten_lines(&mut template);
        let text = &template[0].line.text;
        let indent = " ".repeat(text.len() - text.trim_start().len() + 2);
        pending.extend(template);
        marked.add_runs(&std::mem::take(&mut pending), among);
        marked.add_values(&row, &indent, among);
    }
    marked.add_runs(&pending, among);
    marked
}

/// The same for the variants of a title or a remark.
pub fn texts(row: Row, among: &Names) -> Vec<String> {
    if let [only] = &row[..] {
        return vec![with_mark(only, among)];
    }
    let lines = lines(vec![row], among).lines.into_iter();
    lines
        .map(|line| line.text.trim_start().to_owned())
        .collect()
}

fn with_mark(variant: &Variant, among: &Names) -> String {
    if variant.environments.len() == among.len() {
        return variant.line.text.clone();
    }
    let mark = within(&variant.environments, among);
    format!("{}  [{mark}]", variant.line.text)
}

impl Marked {
    fn add_runs(&mut self, variants: &[Variant], among: &Names) {
        for run in variants.chunk_by(|a, b| a.environments == b.environments) {
            let environments = &run[0].environments;
            let is_partial = environments.len() < among.len();
            let mark = within(environments, among);
            if is_partial && run.len() > 2 && mark.len() > LONGEST_REPEATED_MARK {
                let remark = format!("[the next {} lines: {mark}]", run.len());
                self.lines.push(Sign::Remark.line(remark));
                let lines = run.iter().map(|variant| variant.line.clone());
                self.lines.extend(lines);
                continue;
            }
            for variant in run {
                let text = with_mark(variant, among);
                self.lines.push(variant.line.sign.line(text));
            }
        }
    }

    /// As many to a line as fit.
    fn add_values(&mut self, values: &[Variant], indent: &str, among: &Names) {
        let mut packed: Vec<String> = Vec::new();
        for value in values {
            let mark = within(&value.environments, among);
            let item = format!("{} [{mark}]", value.line.text);
            match packed.last_mut() {
                Some(last) if last.len() + item.len() < WIDTH => *last += &format!("   {item}"),
                _ => packed.push(format!("{indent}{item}")),
            }
        }
        let sign = values[0].line.sign;
        let lines = packed.into_iter().map(|text| sign.line(text));
        self.lines.extend(lines);
    }
}

/// Of a row with many variants, gives the words that they share at either end. The row keeps what is between.
fn take_template<'a>(row: &mut Row<'a>) -> Option<Variant<'a>> {
    if row.len() <= FEW {
        return None;
    }
    let words: Vec<Vec<&str>> = row
        .iter()
        .map(|variant| variant.line.text.split(' ').collect())
        .collect();
    let shared = shared_ends(&words);
    let first = &words[0];
    let mut template = first[..shared.start].to_vec();
    template.push(GAP);
    template.extend(&first[first.len() - shared.end..]);
    let template = template.join(" ");
    let middles: Vec<String> = words
        .iter()
        .map(|own| shared.middle(own).join(" "))
        .collect();
    let is_unreadable = |middle: &String| middle.is_empty() || middle.trim() != middle;
    if template.trim() == GAP || middles.iter().any(is_unreadable) {
        return None;
    }
    let mut environments = Names::new();
    for (variant, middle) in row.iter_mut().zip(middles) {
        variant.line.text = middle;
        environments.extend(&variant.environments);
    }
    Some(Variant {
        line: row[0].line.sign.line(template),
        environments,
    })
}

/// What all of some sequences share.
fn shared_ends<T: PartialEq>(all: &[Vec<T>]) -> SharedEnds {
    let first = &all[0];
    let starts = all.iter().map(|own| SharedEnds::of(first, own).start);
    let start = starts.min().unwrap_or(0);
    let mut end = first.len() - start;
    for own in all {
        let backwards = first[start..].iter().rev().zip(own[start..].iter().rev());
        end = end.min(backwards.take_while(|(a, b)| a == b).count());
    }
    SharedEnds { start, end }
}

/// Cuts long lines so that their difference stays in sight. Says whether it cut anything.
fn shorten_lines(row: &mut Row) -> bool {
    let is_long = |variant: &Variant| variant.line.text.chars().count() > LONGEST_LINE;
    if !row.iter().any(is_long) {
        return false;
    }
    let texts: Vec<Vec<char>> = row
        .iter()
        .map(|variant| variant.line.text.chars().collect())
        .collect();
    let shared = shared_ends(&texts).start;
    for (variant, text) in row.iter_mut().zip(&texts) {
        if texts.len() > 1 && shared > 2 * KEPT_OF_SHARED_START {
            let start = String::from_iter(&text[..KEPT_OF_SHARED_START]);
            let rest = String::from_iter(&text[shared - KEPT_OF_SHARED_START..]);
            variant.line.text = format!("{start}…{rest}");
        }
        variant.line.text = shorten(&variant.line.text, LONGEST_LINE);
    }
    true
}
