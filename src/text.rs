//! English and other text: counts, lists, and guesses at what a typo meant.

use std::cell::OnceCell;
use std::cmp::Ordering;

/// The longest name that Kubernetes gives an object.
pub const LONGEST_NAME: usize = 253;
/// How many of [`Choices`] on each side of a word are compared with it.
const NEIGHBOURS: usize = 50;

/// As `str::split_once`, for an ASCII separator in a short text, where that takes longer to set up than to search.
#[inline]
pub fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}

/// As `str::split_terminator('\n')`, in half the time.
pub struct Lines<'a>(pub &'a str);

impl<'a> Iterator for Lines<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let rest = self.0;
        let Some(end) = memchr::memchr(b'\n', rest.as_bytes()) else {
            self.0 = "";
            return (!rest.is_empty()).then_some(rest);
        };
        self.0 = &rest[end + 1..];
        Some(&rest[..end])
    }
}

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
        nearest(word, candidates.chain(around(by_ending, by_end)).copied())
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

/// `a, b, c and 5 more`. One name too many is shown, as "and 1 more" would take as much room.
pub fn listing(names: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let total = names.len();
    if total <= most + 1 {
        return names.collect::<Vec<_>>().join(", ");
    }
    let shown = names.take(most).collect::<Vec<_>>().join(", ");
    format!("{shown} and {} more", thousands(total - most))
}

/// `a, b and c`, or `a, b or c`.
pub fn joined(names: &[impl AsRef<str>], conjunction: &str) -> String {
    let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
    match &names[..] {
        [] | [_] => names.concat(),
        [others @ .., last] => format!("{} {conjunction} {last}", others.join(", ")),
    }
}

/// A key by which `e2` comes before `e10`.
pub fn natural_order(name: &str) -> impl Ord {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    (stem, name.len(), name)
}

/// `1 object`, `3,000 Ingresses`.
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        format!("1 {noun}")
    } else {
        format!("{} {}", thousands(number), plural(noun))
    }
}

pub fn plural(noun: &str) -> String {
    // The name of this kind is a plural already.
    if noun == "Endpoints" {
        return noun.into();
    }
    if let Some(stem) = noun.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'o', 'u'])
    {
        return format!("{stem}ies");
    }
    if noun.ends_with(['s', 'x']) || noun.ends_with("ch") || noun.ends_with("sh") {
        return format!("{noun}es");
    }
    format!("{noun}s")
}

pub fn capitalized(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

/// `1,234,567`.
pub fn thousands(number: usize) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", thousands(number / 1000), number % 1000)
    }
}

/// Cuts a text to `most` characters, with an ellipsis.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// An I/O error without its number. The standard library gives the system's words only with the number after them.
pub fn reason(error: &std::io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.into(),
        None => text,
    }
}

/// Takes `user:password@` out of every URL in a text.
///
/// It does not use the `url` crate. That cannot find where a URL ends in free text such as Git's stderr, respells what
/// it parses, and would leave the password in a URL that it refuses.
pub fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let mut cleaned = parts.next().unwrap_or_default().to_owned();
    for after_scheme in parts {
        let authority = after_scheme
            .split(['/', ' ', '\n'])
            .next()
            .unwrap_or_default();
        let host_start = match authority.rfind('@') {
            Some(at) => at + 1,
            None => 0,
        };
        cleaned.push_str("://");
        cleaned.push_str(&after_scheme[host_start..]);
    }
    cleaned
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_those_of_the_standard_library() {
        for text in ["", "\n", "a", "a\n", "a\n\né", "\n\na\r\n"] {
            assert!(Lines(text).eq(text.split_terminator('\n')), "{text:?}");
        }
    }

    #[test]
    fn a_typo_is_found_among_thousands_of_names_wherever_it_is() {
        let names: Vec<String> = (0..5000).map(|index| format!("web-{index}")).collect();
        let choices = Choices::new(names.iter().map(String::as_str).collect());
        let cases = [
            ("web-1234x", Some("web-1234")),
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

    #[test]
    fn a_listing_never_ends_with_one_more() {
        let cases = [
            (2, "0, 1"),
            (3, "0, 1, 2"),
            (4, "0, 1 and 2 more"),
            (1007, "0, 1 and 1,005 more"),
        ];
        for (total, expected) in cases {
            assert_eq!(listing((0..total).map(|n| n.to_string()), 2), expected);
        }
    }

    #[test]
    fn kinds_have_their_plurals() {
        let cases = [
            ("Pod", "Pods"),
            ("Ingress", "Ingresses"),
            ("NetworkPolicy", "NetworkPolicies"),
            ("Gateway", "Gateways"),
            ("Endpoints", "Endpoints"),
        ];
        for (noun, expected) in cases {
            assert_eq!(plural(noun), expected);
        }
    }

    #[test]
    fn a_reason_has_no_error_number() {
        let error = std::io::Error::from_raw_os_error(2);
        assert_eq!(reason(&error), "No such file or directory");
    }

    #[test]
    fn only_credentials_leave_a_text() {
        let cases = [
            (
                "two URLs",
                "'https://a:b@X.test:443' or ssh://git@y.test/r",
                "'https://X.test:443' or ssh://y.test/r",
            ),
            (
                "an @ in the password",
                "https://a:b@c@x.test/",
                "https://x.test/",
            ),
            (
                "an @ in the path",
                "https://x.test/a@b",
                "https://x.test/a@b",
            ),
            (
                "an @ after the URL",
                "https://x.test for a@b",
                "https://x.test for a@b",
            ),
            (
                "a URL that is not valid",
                "https://a:b@x.test:port",
                "https://x.test:port",
            ),
        ];
        for (name, text, expected) in cases {
            assert_eq!(without_credentials(text), expected, "{name}");
        }
    }
}
