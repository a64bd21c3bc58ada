//! Evens out what differs between environments' lines only because one has a longer name or value than another.

use std::collections::HashSet;

use super::Part;
use crate::report::lines::line_diff::SharedEnds;
use crate::report::lines::{Line, Sign};
use crate::report::placeholders::{ENVIRONMENT, for_environment};

/// How much is left of what two long values share, with an environment's name counted as one character.
const SHARED_CHARACTERS: usize = 20;
/// That character. It is for private use, and so in no name.
const NAME: &str = "\u{E000}";

/// The lines of each part, which must be an edit.
pub fn even_lines(parts: &[Part]) -> Vec<Vec<Line>> {
    let mut long_labels = HashSet::new();
    for line in parts.iter().flat_map(|part| &part.block.lines) {
        if line.sign == Sign::Changed {
            long_labels.extend(line.text.strip_suffix(':'));
        }
    }
    let mut all = Vec::new();
    for part in parts {
        let mut lines = Vec::new();
        for line in &part.block.lines {
            match on_three_lines(line, &long_labels) {
                Some(three) => lines.extend(three),
                None => lines.push(line.clone()),
            }
            if let [.., old, new] = &mut lines[..]
                && old.sign == Sign::Removed
                && new.sign == Sign::Added
            {
                trim_evenly(old, new, part.environment());
            }
        }
        all.push(lines);
    }
    all
}

/// `label: old → new` as it is written where the values are longer, if some environment has it so.
fn on_three_lines(line: &Line, long_labels: &HashSet<&str>) -> Option<[Line; 3]> {
    let (label, values) = line.text.split_once(": ")?;
    let (old, new) = values.split_once(" → ")?;
    if line.sign != Sign::Changed || !long_labels.contains(label) || new.contains(" → ") {
        return None;
    }
    Some([
        Sign::Changed.line(format!("{label}:")),
        Sign::Removed.line(format!("  {old}")),
        Sign::Added.line(format!("  {new}")),
    ])
}

/// Trims two trimmed values some more, to a place that does not depend on the length of the environment's name.
fn trim_evenly(old: &mut Line, new: &mut Line, environment: &str) {
    let characters = |line: &Line| -> Vec<char> {
        let general = for_environment(&line.text, environment);
        general.replace(ENVIRONMENT, NAME).chars().collect()
    };
    let is_trimmed_at_start = old.text.trim_start().starts_with('…');
    let is_trimmed_at_end = old.text.ends_with('…');
    if !is_trimmed_at_start && !is_trimmed_at_end {
        return;
    }
    let old_characters = characters(old);
    let new_characters = characters(new);
    let shared = SharedEnds::of(&old_characters, &new_characters);
    let mut cut = SharedEnds { start: 0, end: 0 };
    if is_trimmed_at_start {
        cut.start = shared.start.saturating_sub(SHARED_CHARACTERS);
    }
    if is_trimmed_at_end {
        cut.end = shared.end.saturating_sub(SHARED_CHARACTERS);
    }
    let before = if cut.start > 0 { "  …" } else { "" };
    let after = if cut.end > 0 { "…" } else { "" };
    for (line, own) in [(old, old_characters), (new, new_characters)] {
        let middle = String::from_iter(cut.middle(&own)).replace(NAME, environment);
        line.text = format!("{before}{middle}{after}");
    }
}
