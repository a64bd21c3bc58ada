//! Guesses at what a mistyped name meant.

use std::cell::OnceCell;
use std::cmp::Ordering;

use super::LONGEST_NAME;

/// How many of [`Choices`] on each side of a word are compared with it.
const NEIGHBOURS: usize = 50;

/// Whether two words are within two edits, whatever their case.
pub fn is_near(a: &str, b: &str) -> bool {
    a.len().abs_diff(b.len()) <= 2
        && strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase()) <= 2
}

/// The candidate that `word` is most likely a typo of, if any is close enough. Of equals, the first in the alphabet.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_NAME {
        return None;
    }
    let most_edits = (word.len() / 3).clamp(1, 3);
    let mut closest: Option<(usize, &str)> = None;
    for candidate in candidates {
        let to_beat = closest.map_or(most_edits, |(edits, _)| edits);
        if !is_within_edits(word, candidate, to_beat) {
            continue;
        }
        let fewer = (0..to_beat).find(|edits| is_within_edits(word, candidate, *edits));
        let edits = fewer.unwrap_or(to_beat);
        if closest.is_none_or(|best| (edits, candidate) < best) {
            closest = Some((edits, candidate));
        }
    }
    closest.map(|(_, candidate)| candidate)
}

/// Names that many words are looked up among, such as all the Services of a namespace.
pub struct Choices<'a> {
    sorted: Vec<&'a str>,
    /// Sorted by their last character first. It is made for the first word that is not among them.
    by_ending: OnceCell<Vec<&'a str>>,
}

impl<'a> Choices<'a> {
    pub fn new(mut names: Vec<&'a str>) -> Choices<'a> {
        names.sort_unstable();
        names.dedup();
        Choices {
            sorted: names,
            by_ending: OnceCell::new(),
        }
    }

    pub fn sorted(&self) -> &[&'a str] {
        &self.sorted
    }

    pub fn has(&self, word: &str) -> bool {
        self.sorted.binary_search(&word).is_ok()
    }

    /// As [`nearest`]. A typo leaves a name's start or its end alone, so only those that are most alike there are tried.
    pub fn nearest(&self, word: &str) -> Option<&'a str> {
        let by_ending = self.by_ending.get_or_init(|| {
            let mut names = self.sorted.clone();
            names.sort_unstable_by(|one, other| order_by_ending(one, other));
            names
        });
        let by_start = self.sorted.partition_point(|name| *name < word);
        let by_end = by_ending.partition_point(|name| order_by_ending(name, word).is_lt());
        let candidates = around(&self.sorted, by_start).iter();
        let candidates = candidates.chain(around(by_ending, by_end));
        // A name comes before all that start with it, which may be many.
        let (last, _) = word.char_indices().next_back()?;
        let shorter = self.sorted.binary_search(&&word[..last]).ok();
        nearest(
            word,
            candidates.copied().chain(shorter.map(|at| self.sorted[at])),
        )
    }
}

fn order_by_ending(one: &str, other: &str) -> Ordering {
    one.bytes().rev().cmp(other.bytes().rev())
}

fn around<T>(all: &[T], position: usize) -> &[T] {
    let start = position.saturating_sub(NEIGHBOURS);
    let end = all.len().min(position + NEIGHBOURS);
    &all[start..end]
}

/// Whether so many edits make one word of another, whatever their case. Swapping two neighbours is one edit.
///
/// Unlike working out the distance, this takes time in proportion to the shorter word, and mostly far less.
pub fn is_within_edits(a: &str, b: &str, edits: usize) -> bool {
    if a.len().abs_diff(b.len()) > edits * char::MAX_LEN_UTF8 {
        return false;
    }
    let same = a
        .chars()
        .zip(b.chars())
        .take_while(|(one, other)| one.eq_ignore_ascii_case(other));
    let prefix: usize = same.map(|(one, _)| one.len_utf8()).sum();
    let a = &a[prefix..];
    let b = &b[prefix..];
    if a.is_empty() || b.is_empty() {
        return a.chars().count() + b.chars().count() <= edits;
    }
    let Some(left) = edits.checked_sub(1) else {
        return false;
    };
    let rest_of_a = after_first(a);
    let rest_of_b = after_first(b);
    let is_swap = start_alike(a, rest_of_b) && start_alike(b, rest_of_a);
    is_within_edits(rest_of_a, rest_of_b, left)
        || is_within_edits(rest_of_a, b, left)
        || is_within_edits(a, rest_of_b, left)
        || (is_swap && is_within_edits(after_first(rest_of_a), after_first(rest_of_b), left))
}

fn after_first(text: &str) -> &str {
    let mut characters = text.chars();
    characters.next();
    characters.as_str()
}

fn start_alike(a: &str, b: &str) -> bool {
    match (a.chars().next(), b.chars().next()) {
        (Some(one), Some(other)) => one.eq_ignore_ascii_case(&other),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_typo_is_found_among_thousands_of_names_wherever_it_is() {
        let names: Vec<String> = (0..5000).map(|index| format!("web-{index}")).collect();
        let choices = Choices::new(names.iter().map(String::as_str).collect());
        let cases = [
            ("web-1234x", Some("web-1234")),
            ("web-1x", Some("web-1")),
            ("wbe-1234", Some("web-1234")),
            ("xweb-4999", Some("web-4999")),
            ("web_2500", Some("web-2500")),
            ("web-1x234", Some("web-1234")),
            ("database", None),
        ];
        for (word, expected) in cases {
            assert_eq!(choices.nearest(word), expected, "{word}");
        }
    }

    #[test]
    fn a_longer_word_may_be_further_from_what_it_meant() {
        let candidates = ["replicas", "port", "part"];
        let cases = [
            ("swapped letters", "prot", Some("port")),
            ("another case", "PORT", Some("port")),
            ("a tie", "pert", Some("part")),
            ("two edits in a short word", "pxxt", None),
            ("two edits in a long word", "replika", Some("replicas")),
        ];
        for (name, word, expected) in cases {
            assert_eq!(nearest(word, candidates), expected, "{name}");
        }
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn edits_are_counted_as_another_library_does(a in "[abé]{0,6}", b in "[abé]{0,6}", edits in 0..4usize) {
            assert_eq!(is_within_edits(&a, &b, edits), strsim::osa_distance(&a, &b) <= edits);
        }
    }
}
