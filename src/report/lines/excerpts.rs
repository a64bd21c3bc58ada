//! Two long values, cut down to where they differ.

use std::ops::Range;

use similar::DiffTag;

use super::line_diff::SharedEnds;
use crate::report::edit_shape::tokens;
use crate::sequence;

/// How much of what two long values share is shown around a difference, in characters.
const CONTEXT: usize = 40;
/// Differences that are close together share an excerpt until it has this many characters.
const LONG_EXCERPT: usize = 160;
/// Two random texts have fewer characters in a row in common.
const LEAST_SHARED: usize = 8;
/// Of both values together. A longer stretch is one excerpt.
const MOST_SEARCHED_CHARACTERS: usize = 100_000;

pub struct Excerpt {
    pub old: String,
    pub new: String,
}

/// The characters of each value that a difference takes up.
struct Stretch {
    old: Range<usize>,
    new: Range<usize>,
}

/// One for each difference, or for several that are close together.
pub fn of(old: &str, new: &str) -> Vec<Excerpt> {
    let old: Vec<char> = old.chars().collect();
    let new: Vec<char> = new.chars().collect();
    let shared = SharedEnds::of(&old, &new);
    let whole = Stretch {
        old: shared.start..old.len() - shared.end,
        new: shared.start..new.len() - shared.end,
    };
    let is_searchable = whole.old.len() + whole.new.len() <= MOST_SEARCHED_CHARACTERS;
    let stretches = if whole.is_long() && is_searchable {
        differences(&old, &new, &whole)
    } else {
        vec![whole]
    };
    stretches
        .iter()
        .map(|stretch| Excerpt {
            old: with_context(&old, &stretch.old),
            new: with_context(&new, &stretch.new),
        })
        .collect()
}

impl Stretch {
    fn is_long(&self) -> bool {
        self.old.len().max(self.new.len()) > LONG_EXCERPT
    }
}

fn differences(old: &[char], new: &[char], within: &Stretch) -> Vec<Stretch> {
    let old_text: String = old[within.old.clone()].iter().collect();
    let new_text: String = new[within.new.clone()].iter().collect();
    let old_tokens = tokens(&old_text);
    let new_tokens = tokens(&new_text);
    let mut stretches: Vec<Stretch> = Vec::new();
    let mut old_start = within.old.start;
    let mut new_start = within.new.start;
    for step in sequence::diff(&old_tokens, &new_tokens) {
        let here = Stretch {
            old: old_start..old_start + characters(&old_tokens[step.old_range()]),
            new: new_start..new_start + characters(&new_tokens[step.new_range()]),
        };
        old_start = here.old.end;
        new_start = here.new.end;
        if step.tag() == DiffTag::Equal {
            continue;
        }
        match stretches.last_mut() {
            Some(last) if are_together(last, &here) => {
                last.old.end = here.old.end;
                last.new.end = here.new.end;
            }
            _ => stretches.push(here),
        }
    }
    stretches
}

fn characters(tokens: &[&str]) -> usize {
    tokens.iter().map(|token| token.chars().count()).sum()
}

fn are_together(first: &Stretch, second: &Stretch) -> bool {
    let between = second.old.start - first.old.end;
    let both = Stretch {
        old: first.old.start..second.old.end,
        new: first.new.start..second.new.end,
    };
    between < LEAST_SHARED || (between <= 2 * CONTEXT && !both.is_long())
}

fn with_context(text: &[char], range: &Range<usize>) -> String {
    let cut_before = length_to_cut(range.start);
    let cut_after = length_to_cut(text.len() - range.end);
    let mut kept = String::new();
    if cut_before > 0 {
        kept.push('…');
    }
    kept.extend(&text[cut_before..text.len() - cut_after]);
    if cut_after > 0 {
        kept.push('…');
    }
    kept
}

/// A cut is worth its ellipsis only if it takes more than it leaves.
fn length_to_cut(length: usize) -> usize {
    if length > 2 * CONTEXT {
        length - CONTEXT
    } else {
        0
    }
}
