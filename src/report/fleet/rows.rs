//! Lays the lines of several environments side by side, so that what they share is there once.

use std::collections::{BTreeMap, HashMap};

use similar::DiffOp;

use crate::report::environments::{self, Names};
use crate::report::lines::{Line, Sign};
use crate::report::placeholders::for_environment;
use crate::sequence;

/// With more lines than this in two lists together, only those at the same position are compared.
const MOST_SEARCHED_LINES: usize = 20_000;

/// One environment's lines.
pub struct Column<'a, 'l> {
    pub environment: &'a str,
    pub lines: &'l [Line],
}

impl<'a, 'l> Column<'a, 'l> {
    pub fn zip(names: impl Iterator<Item = &'a str>, all_lines: &'l [Vec<Line>]) -> Vec<Self> {
        names
            .zip(all_lines)
            .map(|(environment, lines)| Column { environment, lines })
            .collect()
    }
}

/// A line, and the environments that have it.
pub struct Variant<'a> {
    pub line: Line,
    pub environments: Names<'a>,
}

/// The lines that stand in the same place, the commonest first. An environment has at most one of them.
pub type Row<'a> = Vec<Variant<'a>>;

/// Read from the top, the variants that name an environment are exactly its lines.
pub fn align<'a>(columns: &[Column<'a, '_>]) -> Vec<Row<'a>> {
    let mut distinct: Vec<(Vec<Line>, Names)> = generalise(columns).into_iter().collect();
    distinct.sort_by(|(_, a), (_, b)| environments::compare(a, b));
    let mut rows = Vec::new();
    for (lines, environments) in distinct {
        rows = add(rows, lines, &environments);
    }
    for row in &mut rows {
        sort(row);
    }
    rows
}

/// The different texts among one for each environment, as remarks.
pub fn variants<'a>(texts: impl IntoIterator<Item = (&'a str, String)>) -> Row<'a> {
    let lines: BTreeMap<&str, [Line; 1]> = texts
        .into_iter()
        .map(|(environment, text)| (environment, [Sign::Remark.line(text)]))
        .collect();
    let columns: Vec<Column> = lines
        .iter()
        .map(|(environment, lines)| Column { environment, lines })
        .collect();
    let mut row = Row::new();
    for (mut lines, environments) in generalise(&columns) {
        let line = lines.remove(0);
        row.push(Variant { line, environments });
    }
    sort(&mut row);
    row
}

fn sort(row: &mut Row) {
    row.sort_by(|a, b| environments::compare(&a.environments, &b.environments));
}

/// The different lists of lines. A line keeps its environment's name, unless more environments have it without.
fn generalise<'a>(columns: &[Column<'a, '_>]) -> HashMap<Vec<Line>, Names<'a>> {
    let general =
        |line: &Line, environment| line.sign.line(for_environment(&line.text, environment));
    let mut exact_uses: HashMap<&Line, Names> = HashMap::new();
    let mut general_uses: HashMap<Line, Names> = HashMap::new();
    for &Column { environment, lines } in columns {
        for line in lines {
            exact_uses.entry(line).or_default().insert(environment);
            let uses = general_uses.entry(general(line, environment));
            uses.or_default().insert(environment);
        }
    }
    let mut distinct: HashMap<Vec<Line>, Names> = HashMap::new();
    for &Column { environment, lines } in columns {
        let mut chosen = Vec::new();
        for line in lines {
            let without_name = general(line, environment);
            if general_uses[&without_name].len() > exact_uses[line].len() {
                chosen.push(without_name);
            } else {
                chosen.push(line.clone());
            }
        }
        distinct.entry(chosen).or_default().insert(environment);
    }
    distinct
}

/// Where a line of a new list goes.
struct Pair {
    row: usize,
    line: usize,
}

fn add<'a>(rows: Vec<Row<'a>>, lines: Vec<Line>, environments: &Names<'a>) -> Vec<Row<'a>> {
    let commonest: Vec<&Line> = rows.iter().map(|row| &row[0].line).collect();
    let pairs = pair_lines(&commonest, &lines.iter().collect::<Vec<_>>());
    let variant = |line| Variant {
        line,
        environments: environments.clone(),
    };
    let mut merged = Vec::new();
    let mut rows = rows.into_iter();
    let mut lines = lines.into_iter();
    let mut next = Pair { row: 0, line: 0 };
    for pair in pairs {
        merged.extend(rows.by_ref().take(pair.row - next.row));
        let unpaired = lines.by_ref().take(pair.line - next.line);
        merged.extend(unpaired.map(|line| vec![variant(line)]));
        let mut row = rows.next().expect("a pair has a row");
        let line = lines.next().expect("a pair has a line");
        match row.iter_mut().find(|known| known.line == line) {
            Some(known) => known.environments.extend(environments),
            None => row.push(variant(line)),
        }
        merged.push(row);
        next = Pair {
            row: pair.row + 1,
            line: pair.line + 1,
        };
    }
    merged.extend(rows);
    merged.extend(lines.map(|line| vec![variant(line)]));
    merged
}

/// Equal lines are paired first, and then, between those, the lines that set the same key.
fn pair_lines(old: &[&Line], new: &[&Line]) -> Vec<Pair> {
    let mut equal = equal_items(&texts(old), &texts(new));
    equal.push(Pair {
        row: old.len(),
        line: new.len(),
    });
    let mut pairs = Vec::new();
    let mut next = Pair { row: 0, line: 0 };
    for anchor in equal {
        let old_keys = keys(&old[next.row..anchor.row]);
        let new_keys = keys(&new[next.line..anchor.line]);
        for pair in equal_items(&old_keys, &new_keys) {
            pairs.push(Pair {
                row: next.row + pair.row,
                line: next.line + pair.line,
            });
        }
        next = Pair {
            row: anchor.row + 1,
            line: anchor.line + 1,
        };
        pairs.push(anchor);
    }
    // The last anchor only marked the end.
    pairs.pop();
    pairs
}

#[derive(PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Signed<'l> {
    sign: Sign,
    text: &'l str,
}

fn texts<'l>(lines: &[&'l Line]) -> Vec<Signed<'l>> {
    let signed = |line: &&'l Line| Signed {
        sign: line.sign,
        text: &line.text,
    };
    lines.iter().map(signed).collect()
}

/// What stands before each line's value. A line with no key has only its indentation.
fn keys<'l>(lines: &[&'l Line]) -> Vec<Signed<'l>> {
    let mut keys = texts(lines);
    for key in &mut keys {
        if let Some((before, _)) = key.text.split_once(": ") {
            key.text = before;
        } else if !key.text.ends_with(':') {
            key.text = &key.text[..key.text.len() - key.text.trim_start().len()];
        }
    }
    keys
}

fn equal_items(old: &[Signed], new: &[Signed]) -> Vec<Pair> {
    if old.is_empty() || new.is_empty() {
        return Vec::new();
    }
    if old.len() + new.len() > MOST_SEARCHED_LINES {
        let same = (0..old.len().min(new.len())).filter(|index| old[*index] == new[*index]);
        return same.map(|row| Pair { row, line: row }).collect();
    }
    let mut pairs = Vec::new();
    for step in sequence::diff(old, new) {
        if let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = step
        {
            pairs.extend((0..len).map(|offset| Pair {
                row: old_index + offset,
                line: new_index + offset,
            }));
        }
    }
    pairs
}
