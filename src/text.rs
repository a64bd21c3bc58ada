//! English and other text: counts, lists, and guesses at what a typo meant.

/// The longest name that Kubernetes gives an object.
const LONGEST_NAME: usize = 253;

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
    let word = word.to_lowercase();
    let distance = |candidate: &str| strsim::osa_distance(&word, &candidate.to_lowercase());
    let closest = candidates
        .into_iter()
        .min_by_key(|candidate| (distance(candidate), *candidate))?;
    if distance(closest) > most_edits {
        return None;
    }
    Some(closest)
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
