//! A changed field, or a whole object, as signed lines.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::diff::FieldChange;
use crate::plan::OwnedManifest;
use crate::value::{FieldPath, Value};
use crate::yaml;

/// Beyond this, the old and the new value each get a line.
const LONGEST_PAIR: usize = 90;
/// How much of what two long values share is shown around their difference.
const SHARED_CHARACTERS: usize = 40;
const CONTEXT_LINES: usize = 2;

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

impl Sign {
    pub fn symbol(self) -> char {
        ['-', '~', '+', ' ', ' '][self as usize]
    }

    pub fn line(self, text: impl Into<String>) -> Line {
        Line {
            sign: self,
            text: text.into(),
        }
    }
}

/// With `whole`, long values are not trimmed to where they differ.
pub fn of_field(field: &FieldChange, whole: bool) -> Vec<Line> {
    let (path, is_scalar) = (&field.path, |value: &Value| {
        !matches!(value, Value::List(_) | Value::Map(_))
    });
    let heading = || Sign::Changed.line(format!("{path}:"));
    let pair = |label: &str, old: String, new: String| {
        if old.len() + new.len() <= LONGEST_PAIR {
            return vec![Sign::Changed.line(format!("{path}{label}: {old} → {new}"))];
        }
        let (old, new) = if whole {
            (old, new)
        } else {
            trimmed(&old, &new)
        };
        vec![
            Sign::Changed.line(format!("{path}{label}:")),
            Sign::Removed.line(format!("  {old}")),
            Sign::Added.line(format!("  {new}")),
        ]
    };
    match (&field.before, &field.after) {
        (Some(old), Some(new)) if field.reordered => {
            let names = |list: &Value| {
                list.items()
                    .iter()
                    .map(|item| item.as_str().map_or_else(|| item.to_string(), String::from))
                    .collect::<Vec<_>>()
                    .join(", ")
            };
            pair(" is reordered", names(old), names(new))
        }
        (Some(Value::Str(old)), Some(Value::Str(new)))
            if old.contains('\n') || new.contains('\n') =>
        {
            [heading()]
                .into_iter()
                .chain(hunks(old, new, whole))
                .collect()
        }
        (Some(old), Some(new)) if is_scalar(old) && is_scalar(new) => {
            pair("", yaml::emit_scalar(old), yaml::emit_scalar(new))
        }
        (old, new) => [(Sign::Removed, old), (Sign::Added, new)]
            .into_iter()
            .flat_map(|(sign, value)| value.iter().flat_map(move |value| entry(sign, path, value)))
            .collect(),
    }
}

pub fn of_object(sign: Sign, side: &OwnedManifest) -> Vec<Line> {
    masked_text(side, None)
        .lines()
        .skip_while(|line| line.starts_with('#'))
        .map(|line| sign.line(line))
        .collect()
}

/// An object's file, or for a Secret, what may be shown of it.
pub fn masked_text(side: &OwnedManifest, earlier: Option<&OwnedManifest>) -> String {
    match side.id.of.is_secret() {
        true => yaml::emit(&crate::secrets::mask(
            &side.object(),
            earlier.map(OwnedManifest::object).as_ref(),
        )),
        false => side.text(),
    }
}

fn entry(sign: Sign, path: &FieldPath, value: &Value) -> Vec<Line> {
    let text = yaml::emit(&[("_", value.clone())].into_iter().collect());
    let indent = if value.items().is_empty() { "" } else { "  " };
    let line = |(index, line): (usize, &str)| match line.split_once(':').filter(|_| index == 0) {
        Some((_, rest)) => sign.line(format!("{path}:{rest}")),
        None => sign.line(format!("{indent}{line}")),
    };
    text.lines().enumerate().map(line).collect()
}

/// Gives up on the shortest diff, rather than on the report, if two large texts share little.
pub fn line_diff<'t>(old: &'t str, new: &'t str) -> TextDiff<'t, 't, str> {
    TextDiff::configure()
        .timeout(Duration::from_secs(5))
        .diff_lines(old, new)
}

fn hunks(old: &str, new: &str, whole: bool) -> Vec<Line> {
    let (diff, mut lines) = (line_diff(old, new), Vec::new());
    for (index, hunk) in diff.grouped_ops(CONTEXT_LINES).iter().enumerate() {
        lines.extend((index > 0).then(|| Sign::Remark.line("  …")));
        for change in hunk.iter().flat_map(|step| diff.iter_changes(step)) {
            let text = change.value().strip_suffix('\n');
            let bare = text.unwrap_or(change.value());
            let unseen = match change.tag() {
                ChangeTag::Equal => "",
                _ if text.is_none() && old.ends_with('\n') != new.ends_with('\n') => {
                    " (no line end)"
                }
                _ if bare.ends_with([' ', '\t']) => "␤",
                _ => "",
            };
            let sign = match change.tag() {
                ChangeTag::Equal => Sign::Context,
                ChangeTag::Delete => Sign::Removed,
                ChangeTag::Insert => Sign::Added,
            };
            lines.push(sign.line(format!("  {bare}{unseen}")));
            if let [
                ..,
                old @ Line {
                    sign: Sign::Removed,
                    ..
                },
                new @ Line {
                    sign: Sign::Added, ..
                },
            ] = &mut lines[..]
                && !whole
                && old.text.len() > 200
            {
                (old.text, new.text) = trimmed(&old.text, &new.text);
            }
        }
    }
    lines
}

/// Two texts without most of what they share at either end.
fn trimmed(old: &str, new: &str) -> (String, String) {
    let (old, new): (Vec<char>, Vec<char>) = (old.chars().collect(), new.chars().collect());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    let spare = |shared: usize| {
        if shared > 2 * SHARED_CHARACTERS {
            shared - SHARED_CHARACTERS
        } else {
            0
        }
    };
    let dots = |cut: usize| if cut > 0 { "…" } else { "" };
    let (start, end) = (spare(start), spare(end));
    let cut = |text: &[char]| {
        format!(
            "{}{}{}",
            dots(start),
            String::from_iter(&text[start..text.len() - end]),
            dots(end)
        )
    };
    (cut(&old), cut(&new))
}
