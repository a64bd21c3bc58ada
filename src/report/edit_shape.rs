//! What some signed lines take out of a value and put into it, word by word.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashSet};

use similar::DiffTag;

use super::lines::line_diff::SharedEnds;
use super::lines::{Line, Sign};
use crate::quantity::Quantity;
use crate::sequence;

/// The most tokens to search, in both values together. A longer stretch counts as replaced whole.
const MOST_SEARCHED_TOKENS: usize = 400;
/// A longer edit is not quoted.
const LONGEST_QUOTED: usize = 60;
/// How long Git abbreviates a commit.
const SHORT_HASH: usize = 7;

/// Equal for `web:1 → web:2` and `api:1 → api:2`.
#[derive(PartialEq, Eq, Hash)]
pub struct Edit<'a> {
    replacements: Vec<Replacement<'a>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Replacement<'a> {
    /// The punctuation before it, which tells an image's tag from its name.
    lead: &'a str,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    is_whole_value: bool,
}

/// A token of an edit, without what is its object's own.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Piece<'a> {
    Literal(&'a str),
    Letters,
    Number,
    /// Such as a hash or a version.
    LettersAndDigits,
    /// Stands between what goes and what comes.
    Arrow(Option<Trend>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Trend {
    /// Which number of a version is the first to differ.
    place: usize,
    direction: Ordering,
}

/// A number that an edit puts in.
pub struct NewNumber<'a> {
    pub text: &'a str,
    pub size: f64,
    /// Of the number whose place it takes.
    pub old_size: Option<f64>,
}

impl<'a> Edit<'a> {
    pub fn of(lines: &'a [Line]) -> Edit<'a> {
        let mut old = Vec::new();
        let mut new = Vec::new();
        for line in lines {
            match line.sign {
                Sign::Removed => push_line(&mut old, &line.text),
                Sign::Added | Sign::Remark => push_line(&mut new, &line.text),
                Sign::Changed => {
                    if let Some((_label, values)) = line.text.split_once(": ")
                        && let Some((before, after)) = values.split_once(" → ")
                    {
                        push_line(&mut old, before);
                        push_line(&mut new, after);
                    }
                }
                Sign::Context => {}
            }
        }
        Edit {
            replacements: replacements(&old, &new),
        }
    }

    /// Each word that goes or comes.
    pub fn words(&self) -> HashSet<&'a str> {
        let mut words = HashSet::new();
        for replacement in &self.replacements {
            let tokens = replacement.old.iter().chain(&replacement.new);
            words.extend(tokens.filter(|token| is_word(token)));
        }
        words
    }

    /// The edit with only the sort of each word, but for those in `common`.
    pub fn pattern(&self, common: &HashSet<&str>) -> Vec<Piece<'a>> {
        let mut pieces = Vec::new();
        for replacement in &self.replacements {
            pieces.push(Piece::Literal(replacement.lead));
            pieces.extend(
                replacement
                    .old
                    .iter()
                    .map(|token| replacement.piece(token, common)),
            );
            pieces.push(Piece::Arrow(replacement.trend()));
            pieces.extend(
                replacement
                    .new
                    .iter()
                    .map(|token| replacement.piece(token, common)),
            );
        }
        pieces
    }

    /// What is left of a pattern for texts of any length: the words that it keeps, and where its numbers go.
    pub fn gist(&self, common: &HashSet<&str>) -> BTreeSet<Piece<'a>> {
        let mut pieces = BTreeSet::new();
        for replacement in &self.replacements {
            if let Some(trend) = replacement.trend() {
                pieces.insert(Piece::Arrow(Some(trend)));
            }
            for token in &replacement.new {
                if is_word(token) && is_telling(token, common) {
                    pieces.insert(Piece::Literal(token));
                }
            }
        }
        pieces
    }

    pub fn new_numbers(&self) -> Vec<NewNumber<'a>> {
        let mut numbers = Vec::new();
        for replacement in self.replacements.iter().filter(|one| !one.is_of_commits()) {
            let old_size = match replacement.old[..] {
                [only] => size(only),
                _ => None,
            };
            for &text in &replacement.new {
                if let Some(size) = size(text) {
                    numbers.push(NewNumber {
                        text,
                        size,
                        old_size,
                    });
                }
            }
        }
        numbers
    }

    /// The new value, if it is just a number that takes another's place.
    pub fn only_number(&self) -> Option<NewNumber<'a>> {
        match &self.replacements[..] {
            [only] if only.is_whole_value && only.new.len() == 1 => self.new_numbers().pop(),
            _ => None,
        }
    }

    /// Such as `:1 → :2`, if it is short.
    pub fn quoted(&self) -> Option<String> {
        let mut parts = Vec::new();
        for Replacement { lead, old, new, .. } in &self.replacements {
            let old = old.concat();
            let new = new.concat();
            parts.push(if old.is_empty() {
                format!("gains {new}")
            } else if new.is_empty() {
                format!("loses {old}")
            } else {
                format!("has {lead}{old} → {lead}{new}")
            });
        }
        let text = parts.join(" and ");
        let is_short = text.len() <= LONGEST_QUOTED && !text.contains('\n');
        (is_short && !text.is_empty()).then_some(text)
    }
}

impl Replacement<'_> {
    /// Whether it is from one short hash of a commit to another, as in a tag. Some of those have only digits.
    fn is_of_commits(&self) -> bool {
        let is_hash = |tokens: &[&str]| match tokens {
            [only] => only.len() == SHORT_HASH && only.bytes().all(|byte| byte.is_ascii_hexdigit()),
            _ => false,
        };
        matches!(self.lead, ":" | "-") && is_hash(&self.old) && is_hash(&self.new)
    }

    fn piece<'t>(&self, token: &'t str, common: &HashSet<&str>) -> Piece<'t> {
        if !is_word(token) || is_telling(token, common) {
            Piece::Literal(token)
        } else if self.is_of_commits() {
            Piece::LettersAndDigits
        } else if size(token).is_some() {
            Piece::Number
        } else if token.contains(|c: char| c.is_ascii_digit()) {
            Piece::LettersAndDigits
        } else {
            Piece::Letters
        }
    }

    /// Where a number or a version goes.
    fn trend(&self) -> Option<Trend> {
        let ([old], [new]) = (&self.old[..], &self.new[..]) else {
            return None;
        };
        if self.is_of_commits() {
            return None;
        }
        let as_numbers = Trend::of_numbers(old, new);
        let as_versions = Trend::of_versions(old, new);
        // Within a text, 1.9 → 1.10 is more likely a version that rises than a number that falls.
        if self.is_whole_value {
            as_numbers.or(as_versions)
        } else {
            as_versions.or(as_numbers)
        }
    }
}

impl Trend {
    fn of_numbers(old: &str, new: &str) -> Option<Trend> {
        Some(Trend {
            place: 0,
            direction: size(new)?.total_cmp(&size(old)?),
        })
    }

    fn of_versions(old: &str, new: &str) -> Option<Trend> {
        let old = version(old)?;
        let new = version(new)?;
        Some(Trend {
            place: SharedEnds::of(&old, &new).start,
            direction: new.cmp(&old),
        })
    }
}

/// Whether a word is more than one value among many.
fn is_telling(word: &str, common: &HashSet<&str>) -> bool {
    common.contains(word) || matches!(word, "0" | "true" | "false" | "null" | "latest")
}

fn is_word(token: &str) -> bool {
    token.starts_with(char::is_alphanumeric)
}

/// Of a number or a quantity. A word with an exponent is more likely a hash.
fn size(word: &str) -> Option<f64> {
    if !word.starts_with(|c: char| c.is_ascii_digit()) || word.contains('e') {
        return None;
    }
    Quantity::parse(word).map(Quantity::as_f64)
}

/// The numbers of a word such as `v1.12.0`.
fn version(word: &str) -> Option<Vec<u64>> {
    let digits = word.strip_prefix('v').unwrap_or(word);
    digits.split('.').map(|part| part.parse().ok()).collect()
}

fn push_line<'a>(all: &mut Vec<&'a str>, text: &'a str) {
    if !all.is_empty() {
        all.push("\n");
    }
    // YAML quotes one hash and not the next.
    let words = tokens(text.trim_start()).into_iter();
    all.extend(words.filter(|token| *token != "\""));
}

pub fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(token_length(text));
        tokens.push(token);
        text = rest;
    }
    tokens
}

/// A token is a word or one other character. A point between two digits is part of its word.
fn token_length(text: &str) -> usize {
    let is_digit = |c: char| c.is_ascii_digit();
    for (index, c) in text.char_indices() {
        let is_point = c == '.'
            && text[..index].ends_with(is_digit)
            && text[index + 1..].starts_with(is_digit);
        if !c.is_alphanumeric() && !is_point {
            return if index == 0 { c.len_utf8() } else { index };
        }
    }
    text.len()
}

fn replacements<'a>(old: &[&'a str], new: &[&'a str]) -> Vec<Replacement<'a>> {
    let replacement = |start: usize, removed: &[&'a str], added: &[&'a str]| Replacement {
        lead: match old[..start].last() {
            Some(token) if !is_word(token) => token.trim(),
            _ => "",
        },
        old: removed.to_vec(),
        new: added.to_vec(),
        is_whole_value: removed.len() == old.len() && added.len() == new.len(),
    };
    let shared = SharedEnds::of(old, new);
    let removed = shared.middle(old);
    let added = shared.middle(new);
    if removed.len() + added.len() > MOST_SEARCHED_TOKENS {
        return vec![replacement(shared.start, removed, added)];
    }
    let mut found = Vec::new();
    for step in sequence::diff(removed, added) {
        if step.tag() != DiffTag::Equal {
            let start = shared.start + step.old_range().start;
            found.push(replacement(
                start,
                &removed[step.old_range()],
                &added[step.new_range()],
            ));
        }
    }
    found
}
