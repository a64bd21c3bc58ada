//! A changed field, or a whole object, as signed lines.

mod excerpts;
pub mod line_diff;
pub mod places;

use std::cmp::Reverse;
use std::fmt;

use self::line_diff::{HunkLine, SharedEnds};
use crate::diff::FieldChange;
use crate::value::{FieldPath, Value};
use crate::yaml;

/// Beyond this, the old and the new value each get a line.
const LONGEST_PAIR: usize = 90;
/// In a text of several lines, a longer line than this is trimmed if another takes its place.
const LONGEST_UNTRIMMED: usize = 200;
/// Among so many lines that come, a long one that goes looks for the one that takes its place.
const MOST_SEARCHED_LINES: usize = 50;
const CONTEXT_LINES: usize = 2;
/// Before the lines of a text.
const INDENT: &str = "  ";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub sign: Sign,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Sign {
    Removed,
    Changed,
    Added,
    Context,
    /// The report's own words.
    Remark,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LongValues {
    Whole,
    /// To where the old and the new one differ.
    Trimmed,
}

impl Sign {
    pub fn symbol(self) -> char {
        match self {
            Sign::Removed => '-',
            Sign::Changed => '~',
            Sign::Added => '+',
            Sign::Context | Sign::Remark => ' ',
        }
    }

    pub fn line(self, text: impl Into<String>) -> Line {
        Line {
            sign: self,
            text: text.into(),
        }
    }
}

impl Line {
    /// Whether it has a field's path, and is not a part of the value below one.
    pub fn starts_field(&self) -> bool {
        self.sign != Sign::Remark && !self.is_indented()
    }

    pub fn is_indented(&self) -> bool {
        self.text.starts_with(' ')
    }

    /// An edit of a text is some lines that go, and then some that come.
    pub fn is_in_one_edit_with(&self, next: &Line) -> bool {
        self.sign == next.sign || (self.sign == Sign::Removed && next.sign == Sign::Added)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.sign.symbol(), self.text)
    }
}

pub fn of_field(field: &FieldChange, long_values: LongValues) -> Vec<Line> {
    let mut lines = without_position(field, long_values);
    if let Some(position) = &field.position {
        places::mark(&mut lines, &places::describe(position));
    }
    lines
}

pub fn without_position(field: &FieldChange, long_values: LongValues) -> Vec<Line> {
    let path = &field.path;
    match (&field.before, &field.after) {
        (Some(old), Some(new)) if field.reordered => {
            reordering(field, item_names(old), item_names(new), long_values)
        }
        _ if field.reformatted && long_values == LongValues::Trimmed => {
            let text = format!("{path} is reformatted: the same JSON, written differently");
            vec![Sign::Changed.line(text)]
        }
        (Some(Value::Str(old)), Some(Value::Str(new)))
            if old.contains('\n') || new.contains('\n') =>
        {
            edited_text(path, old, new, long_values)
        }
        (Some(old), Some(new)) if old.is_scalar() && new.is_scalar() => old_and_new(
            path,
            yaml::emit_scalar(old),
            yaml::emit_scalar(new),
            long_values,
        ),
        (old, new) => {
            let mut lines = Vec::new();
            if let Some(old) = old {
                lines.extend(whole_value(Sign::Removed, path, old));
            }
            if let Some(new) = new {
                lines.extend(whole_value(Sign::Added, path, new));
            }
            lines
        }
    }
}

/// An object's file without the comments at its top.
pub fn of_object(sign: Sign, file: &str) -> Vec<Line> {
    file.lines()
        .skip_while(|line| line.starts_with('#'))
        .map(|line| sign.line(line))
        .collect()
}

fn item_names(list: &Value) -> String {
    let names: Vec<String> = list.items().iter().map(places::item_name).collect();
    // An item with several keys has commas in its name.
    let has_commas = names.iter().any(|name| name.contains(','));
    names.join(if has_commas { "; " } else { ", " })
}

/// Both orders if they are short, and otherwise the items that move.
fn reordering(field: &FieldChange, old: String, new: String, long_values: LongValues) -> Vec<Line> {
    let label = format!("{} is reordered", field.path);
    if old.len() + new.len() <= LONGEST_PAIR || long_values == LongValues::Whole {
        return old_and_new(&label, old, new, long_values);
    }
    let mut lines = vec![Sign::Changed.line(format!("{label}:"))];
    for moved in field.moves() {
        let item = places::item_name(moved.item);
        let place = places::describe(&moved.position);
        lines.push(Sign::Changed.line(format!("  {item} now comes {place}")));
    }
    lines
}

/// `label: old → new`, or lines of their own for the values if that would be long.
fn old_and_new(
    label: &dyn fmt::Display,
    old: String,
    new: String,
    long_values: LongValues,
) -> Vec<Line> {
    if old.len() + new.len() <= LONGEST_PAIR {
        return vec![Sign::Changed.line(format!("{label}: {old} → {new}"))];
    }
    let excerpts = match long_values {
        LongValues::Trimmed => excerpts::of(&old, &new),
        LongValues::Whole => vec![excerpts::Excerpt { old, new }],
    };
    let mut lines = vec![Sign::Changed.line(format!("{label}:"))];
    for excerpt in excerpts {
        lines.push(Sign::Removed.line(format!("  {}", excerpt.old)));
        lines.push(Sign::Added.line(format!("  {}", excerpt.new)));
    }
    lines
}

/// A value as YAML, with its path for a key.
fn whole_value(sign: Sign, path: &FieldPath, value: &Value) -> Vec<Line> {
    // The emitter could quote the path, so it gets a plain key that the path then replaces.
    let mapping: Value = [("_", value.clone())].into_iter().collect();
    let text = yaml::emit(&mapping);
    // It writes a list's dashes in the column of its key.
    let indent = if value.items().is_empty() { "" } else { "  " };
    let mut lines = Vec::new();
    for line in text.lines() {
        if lines.is_empty()
            && let Some((_key, rest)) = line.split_once(':')
        {
            lines.push(sign.line(format!("{path}:{rest}")));
        } else {
            lines.push(sign.line(format!("{indent}{line}")));
        }
    }
    lines
}

/// A string of several lines, as the hunks in which it changes.
fn edited_text(path: &FieldPath, old: &str, new: &str, long_values: LongValues) -> Vec<Line> {
    let last_line_end_changes = old.ends_with('\n') != new.ends_with('\n');
    let mut lines = vec![Sign::Changed.line(format!("{path}:"))];
    for (index, hunk) in line_diff::hunks(old, new, CONTEXT_LINES).iter().enumerate() {
        if index > 0 {
            lines.push(Sign::Remark.line("  …"));
        }
        for &HunkLine { sign, text } in &hunk.lines {
            let bare = text.strip_suffix('\n').unwrap_or(text);
            // Marks a difference that could not be seen otherwise.
            let mark = if sign == Sign::Context {
                ""
            } else if last_line_end_changes && !text.ends_with('\n') {
                " (no line end)"
            } else if bare.ends_with([' ', '\t']) {
                "␤"
            } else {
                ""
            };
            lines.push(sign.line(format!("{INDENT}{bare}{mark}")));
        }
    }
    if long_values == LongValues::Whole {
        return lines;
    }
    lines
        .chunk_by(Line::is_in_one_edit_with)
        .flat_map(trim_replacements)
        .collect()
}

/// Takes some lines that go and those that then come. A long one and its successor are cut to where they differ.
fn trim_replacements(run: &[Line]) -> Vec<Line> {
    let (removed, added) = run.split_at(run.partition_point(|line| line.sign == Sign::Removed));
    let mut parts: Vec<Vec<Line>> = run.iter().map(|line| vec![line.clone()]).collect();
    let mut next = 0;
    for (index, old) in removed.iter().enumerate() {
        if old.text.len() <= LONGEST_UNTRIMMED {
            continue;
        }
        let Some(found) = most_alike(old, &added[next..]) else {
            continue;
        };
        let successor = next + found;
        next = successor + 1;
        let excerpts = excerpts::of(
            &old.text[INDENT.len()..],
            &added[successor].text[INDENT.len()..],
        );
        parts[index].clear();
        parts[removed.len() + successor].clear();
        for excerpt in excerpts {
            parts[index].push(Sign::Removed.line(format!("{INDENT}{}", excerpt.old)));
            parts[removed.len() + successor]
                .push(Sign::Added.line(format!("{INDENT}{}", excerpt.new)));
        }
    }
    parts.concat()
}

/// The first of the lines that share the most with `old` at their ends.
fn most_alike(old: &Line, candidates: &[Line]) -> Option<usize> {
    (0..candidates.len().min(MOST_SEARCHED_LINES)).min_by_key(|index| {
        let shared = SharedEnds::of(old.text.as_bytes(), candidates[*index].text.as_bytes());
        Reverse(shared.start + shared.end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    fn shown(before: Value, after: Value, long_values: LongValues) -> String {
        let field = FieldChange {
            path: "a".into(),
            before: Some(before),
            after: Some(after),
            ..FieldChange::default()
        };
        let lines = of_field(&field, long_values);
        lines.iter().map(|line| format!("{line}\n")).collect()
    }

    #[test]
    fn a_field_is_shown_by_the_types_of_its_values() {
        let cases = [
            ("scalars", value!(1), value!("1"), "~ a: 1 → \"1\"\n"),
            (
                "a mapping for a list",
                value!(["x"]),
                value!({"k": "v"}),
                "- a:\n-   - x\n+ a:\n+   k: v\n",
            ),
            (
                "two hunks",
                value!("a\n1\n2\n3\n4\n5\na\n"),
                value!("1\n2\n3\n4\n5\n"),
                "~ a:\n-   a\n    1\n    2\n    …\n    4\n    5\n-   a\n",
            ),
            (
                "a lost line end",
                value!("x\n"),
                value!("x"),
                "~ a:\n-   x\n+   x (no line end)\n",
            ),
            (
                "a space at the end",
                value!("x\n"),
                value!("x \n"),
                "~ a:\n-   x\n+   x ␤\n",
            ),
        ];
        for (case, before, after, expected) in cases {
            assert_eq!(
                shown(before, after, LongValues::Trimmed),
                expected,
                "{case}"
            );
        }
    }

    #[test]
    fn only_a_long_shared_end_is_trimmed() {
        let long = "x".repeat(81);
        let short = "z".repeat(80);
        let kept = "x".repeat(40);
        let text = |middle: &str| Value::from(format!("{long}{middle}{short}"));
        assert_eq!(
            shown(text("a"), text("b"), LongValues::Trimmed),
            format!("~ a:\n-   …{kept}a{short}\n+   …{kept}b{short}\n")
        );
        assert_eq!(
            shown(text("a"), text("b"), LongValues::Whole),
            format!("~ a:\n-   {long}a{short}\n+   {long}b{short}\n")
        );
    }
}
