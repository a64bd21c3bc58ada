//! English and other text: counts, lists, and guesses at what a typo meant.

mod typos;

pub use typos::{Choices, is_near, is_within_edits, nearest};

/// The longest name that Kubernetes gives an object.
pub const LONGEST_NAME: usize = 253;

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
